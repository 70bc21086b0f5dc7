"""The slides' three-sample form of the 20 dependence functions: by sample size, dimension and angle."""

from benchmarks.markdown import table
from benchmarks.validation.page import Curve, by_method, figure, names, paragraph, verdict
from benchmarks.validation.runs import Runs, above, inflated, pooled
from kerdaa_cli.report.summary import having
from kerdaa_cli.results import Row
from kerdaa_cli.simulation.shapes import SHAPES

DATASETS = {"hsic": 100, "dcorr": 100, "mgc": 30, "kmerf": 8, "manova": 100}
MEANS_ONLY = "kmerf"  # too few data sets for a curve of one function
SAMPLES = 30

# What varies, its axis label, its values, and what stays fixed.
SWEEPS = {
    "samples": ("samples a group", (10, 20, 35, 60), {}),
    "features": ("dimension p", (2, 5, 10), {"samples": SAMPLES, "noise": 0}),
    "effect": ("angle", (0, 15, 45, 90), {"samples": SAMPLES}),
}


def _sweep(runs: Runs, along: str) -> list[Row]:
    _, values, fixed = SWEEPS[along]
    grid = {along: runs.thinned(values), **fixed}
    # With a seed for each function, their data sets are independent and can be pooled.
    return [
        row
        for seed, shape in runs.thinned(list(enumerate(SHAPES)))
        for method, count in DATASETS.items()
        for row in runs.power("rotated", [method], count, shape=shape, seed=seed, **grid)
    ]


def _means(rows: list[Row], along: str) -> dict[str, Curve]:
    values = dict.fromkeys(row[along] for row in rows)
    return {
        method: [(value, pooled(having(rows, method=method, **{along: value}))) for value in values]
        for method in DATASETS
    }


def _by_shape(runs: Runs, rows: list[Row], along: str) -> str:
    shown = [row for row in rows if row["method"] != MEANS_ONLY]
    shapes, label = dict.fromkeys(row["shape"] for row in rows), SWEEPS[along][0]
    panels = [(shape, label, by_method(having(shown, shape=shape), along)) for shape in shapes]
    name = label.split()[0]
    return figure(runs, f"rotated-{name}", f"Power by {label}, for each function", panels, 5)


def rotated(runs: Runs) -> list[str]:
    found = {along: _sweep(runs, along) for along in SWEEPS}
    means = {along: _means(rows, along) for along, rows in found.items()}
    panels = [("Mean of the functions", SWEEPS[along][0], curves) for along, curves in means.items()]
    alternatives = {along: [row for row in rows if row["effect"]] for along, rows in found.items()}
    everything = [row for rows in alternatives.values() for row in rows]
    shapes = list(dict.fromkeys(row["shape"] for row in everything))
    rows, ahead, oversized = [], {}, []
    for method in DATASETS:
        ours, theirs = (
            [pooled(having(rows, method=name)) for rows in alternatives.values()]
            for name in (method, "manova")
        )
        each = [
            [pooled(having(everything, method=m, shape=shape)) for m in (method, "manova")]
            for shape in shapes
        ]
        ahead[method] = all(map(above, ours, theirs))
        null = pooled(having(found["effect"], method=method, effect=0))
        oversized += [f"`{method}`"] * inflated(null)
        wins, losses = sum(above(a, b) for a, b in each), sum(above(b, a) for a, b in each)
        record = "" if method == "manova" else f"{wins} ahead, {losses} behind"
        powers = (f"{row['power']:.2f}" for row in ours)
        rows.append([f"`{method}`", runs.count(DATASETS[method]), f"{null['power']:.3f}", *powers, record])
    del ahead["manova"]
    undefined = sum(row["undefined"] for rows in found.values() for row in rows)
    headers = [
        "Method",
        "Data sets a point",
        "Size",
        "By samples",
        "By dimension",
        "By angle",
        "Functions, against `manova`",
    ]
    return [
        "## Panda and others: twenty functions, rotated",
        paragraph(
            f"""Three groups come from one dependence function, and two are turned in opposite directions.
            Unless it is what varies, the angle is 90°, p is 1 and a group has {SAMPLES} samples. The sweep by
            dimension has no added noise. The table gives mean power over the {len(shapes)} functions, and the
            size at angle 0. Data sets without a p-value: {undefined}."""
        ),
        figure(runs, "rotated", "Mean power by sample size, dimension and angle", panels, 3),
        table(headers, rows),
        paragraph(
            f"""**The independence tests beat MANOVA away from its assumptions:
            {verdict(list(ahead.values())).lower()}.** Clearly ahead of `manova` on average in all three
            sweeps: {names([f"`{m}`" for m in ahead if ahead[m]])}. Clearly above α at angle 0:
            {names(oversized)}. Many of the functions are centred on the origin, where a rotation leaves the
            means alone, so `manova` has nothing to find in them."""
        ),
        paragraph(f"Each function follows, without `{MEANS_ONLY}`, which has too few data sets for that."),
        *(_by_shape(runs, rows, along) for along, rows in found.items()),
    ]
