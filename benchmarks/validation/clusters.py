"""The slides' Gaussian clusters: by separation and dimension, multiway and multilevel."""

from collections.abc import Sequence

from benchmarks.markdown import table
from benchmarks.validation.page import by_method, curve, figure, names, paragraph, verdict
from benchmarks.validation.runs import Runs, above, inflated, pooled
from kerdaa_cli.report.summary import having
from kerdaa_cli.results import Row

DATASETS = {"hsic": 400, "dcorr": 400, "mgc": 60, "kmerf": 40, "manova": 400}
DESIGN_DATASETS = 600
SCENARIOS = {"gaussian-one": "One different", "gaussian-all": "All different"}
SEPARATIONS = (0, 0.2, 0.35, 0.5, 0.7)
DIMENSIONS = (2, 10, 25, 50, 100)
MULTIWAY = (0, 0.15, 0.3, 0.45, 0.6)
MULTILEVEL = (0, 0.1, 0.2, 0.3, 0.45)


def _sweep(runs: Runs, scenario: str, **values: object) -> list[Row]:
    return [row for name, count in DATASETS.items() for row in runs.power(scenario, [name], count, **values)]


def gaussians(runs: Runs) -> list[str]:
    effects, features = runs.thinned(SEPARATIONS[1:]), runs.thinned(DIMENSIONS)
    null = _sweep(runs, "gaussian-none", features=features)
    apart = {name: _sweep(runs, name, effect=effects) for name in SCENARIOS}
    wide = {name: _sweep(runs, name, effect=0.5, features=features) for name in SCENARIOS}
    start = having(null, features=DIMENSIONS[0])
    panels = [
        *(
            (title, "separation ε", by_method([*start, *apart[name]], "effect"))
            for name, title in SCENARIOS.items()
        ),
        ("None different", "features", by_method(null, "features")),
        *(
            (f"{title}, ε = 0.5", "features", by_method(wide[name], "features"))
            for name, title in SCENARIOS.items()
        ),
    ]
    groups = {
        "size": null,
        "by separation": [row for rows in apart.values() for row in rows],
        "by dimension": [row for rows in wide.values() for row in rows],
    }
    means = {
        method: {key: pooled(having(rows, method=method)) for key, rows in groups.items()}
        for method in DATASETS
    }
    rows = [
        [f"`{method}`", runs.count(DATASETS[method]), *(f"{row['power']:.3f}" for row in found.values())]
        for method, found in means.items()
    ]
    behind = {
        key: [f"`{method}`" for method, found in means.items() if above(means["manova"][key], found[key])]
        for key in list(groups)[1:]
    }
    held = [f"`{method}`" not in losers for losers in behind.values() for method in ("dcorr", "mgc", "kmerf")]
    return [
        "## Panda and others: Gaussian clusters",
        paragraph(
            """The slides *Nonparametric MANOVA via Independence Testing* (2022) give their results as
            figures, so their conclusions are checked here, and not their numbers. Three clusters of 100 meet
            MANOVA's assumptions. With none different, separation has no meaning, so that setting is shown by
            dimension and as ε = 0. The table averages over the points of each kind."""
        ),
        figure(runs, "gaussians", "Power by separation and by dimension", panels, 3),
        table(["Method", "Data sets a point", "Size", "Power by separation", "Power by dimension"], rows),
        paragraph(
            f"**As good as MANOVA or better, on MANOVA's own ground: {verdict(held).lower()}.**",
            *(f"Clearly behind `manova` {key}: {names(losers)}." for key, losers in behind.items()),
            f"""Clearly above α on the null:
            {names([f"`{m}`" for m, found in means.items() if inflated(found["size"])])}. `kmerf` fits its
            forest on half of the samples and tests on the other half, which keeps its p-value valid and costs
            power.""",
        ),
    ]


def designs(runs: Runs) -> list[str]:
    effects = runs.thinned(MULTIWAY)
    rows = runs.power("multiway", ["dcorr"], DESIGN_DATASETS, effect=effects, labels=["multiway", "one-way"])
    multiway, one_way = (having(rows, labels=labels) for labels in ("multiway", "one-way"))
    shifts = runs.thinned(MULTILEVEL)
    whole = runs.power("multilevel", ["dcorr"], DESIGN_DATASETS, effect=shifts)
    ignoring = {"method": "dcorr", "subject": None}
    ignored = [
        {
            **_only_test(runs.components("multilevel", DESIGN_DATASETS, ignoring, effect=shift)),
            "effect": shift,
        }
        for shift in shifts
    ]
    ways = {"multiway labels": curve(multiway, "effect"), "one-way labels": curve(one_way, "effect")}
    levels = {"subjects permuted": curve(whole, "effect"), "subjects ignored": curve(ignored, "effect")}
    panels = [
        ("Multiway", "ε, between the clusters that differ in both factors", ways),
        ("Multilevel", "shift ε", levels),
    ]
    valid = [not inflated(whole[0]), above(whole[-1], whole[0])]
    return [
        "## Panda and others: multiway and multilevel",
        paragraph(f"Both panels use `dcorr`, with {runs.count(DESIGN_DATASETS)} data sets a point."),
        figure(runs, "designs", "Multiway and multilevel power", panels, 2),
        paragraph(
            f"""**Multiway labels add power when the multiway effect is strong:
            {verdict([above(multiway[-1], one_way[-1])]).lower()}.** Two clusters are each 0.3 from a third,
            so no point is a null. At ε = {effects[-1]}, multiway labels reject {multiway[-1]["power"]:.2f}
            and one-way labels {one_way[-1]["power"]:.2f}. Multiway labels are clearly ahead at
            {_effects(multiway, one_way)}, and clearly behind at {_effects(one_way, multiway)}."""
        ),
        paragraph(
            f"""**Multilevel data can be tested: {verdict([all(valid)]).lower()}.** With two close samples
            from each of 200 subjects, permuting whole subjects (`--subject`) rejects {whole[0]["power"]:.3f}
            of true nulls, and has power {whole[-1]["power"]:.2f} at ε = {shifts[-1]}. Ignoring the subjects
            rejects {ignored[0]["power"]:.3f} of true nulls."""
        ),
    ]


def _only_test(rates: dict[str, Row]) -> Row:
    (found,) = (row for name, row in rates.items() if name.endswith("/dependence"))
    return found


def _effects(ahead: Sequence[Row], behind: Sequence[Row]) -> str:
    found = [f"{a['effect']:g}" for a, b in zip(ahead, behind, strict=True) if above(a, b)]
    return f"ε = {names(found)}" if found else "no ε"
