"""Song and Wu's Tables I and II, and their Figures 2 and 3."""

from itertools import pairwise

from benchmarks.markdown import table
from benchmarks.validation.page import by_method, figure, names, paragraph, verdict
from benchmarks.validation.runs import CLEAR, Runs, above, gap, inflated, rate

METHODS = ("calibrated", "song-wu", "dcoxs")
TABLE_DATASETS = 1000
CURVE_DATASETS = 300
HIGH_POWER = 0.8

# Each setting's name, its published sizes for song-wu and dcoxs, and the values of ρ for its curve.
SETTINGS = {
    "song-wu-normal": ("Normal", (0.047, 0.038), (0.3, 0.5, 0.6, 0.7, 0.8, 0.9)),
    "song-wu-lognormal": ("Log-normal", (0.045, 0.047), (0.3, 0.5, 0.6, 0.7, 0.8, 0.9)),
    "song-wu-case1": ("Case 1", (0.048, 0.040), (0.15, 0.3, 0.4, 0.45, 0.55)),
    "song-wu-case2": ("Case 2", (0.054, 0.043), (0.15, 0.3, 0.4, 0.45, 0.55)),
    "song-wu-case3": ("Case 3", (0.046, 0.047), (0.1, 0.15, 0.2, 0.3, 0.4)),
    "song-wu-case4": ("Case 4", (0.052, 0.064), (5, 10, 20, 30, 40)),
}


def _sizes(runs: Runs, scenario: str) -> list:
    return runs.power(scenario, ("song-wu", "dcoxs", "calibrated"), TABLE_DATASETS, effect=0)


def tables(runs: Runs) -> list[str]:
    rows, gaps = [], []
    for scenario, (name, published, _) in SETTINGS.items():
        *ours, default = _sizes(runs, scenario)
        cells = []
        for row, theirs in zip(ours, published, strict=True):
            gaps.append(abs(gap(row, rate(theirs * TABLE_DATASETS, TABLE_DATASETS))))
            cells += [f"{theirs:.3f}", f"{row['power']:.3f}"]
        rows.append(["II" if "Case" in name else "I", name, *cells, f"{default['power']:.3f}"])
    headers = ["Table", "Setting", "`song-wu`, published", "here", "`dcoxs`, published", "here", "default"]
    return [
        "## Song and Wu: size",
        paragraph(
            f"""Tables I and II of *Multivariate Differential Association Analysis* give the share of true
            nulls that are rejected, with 100 samples a group and 50 features a table. Each figure here is
            from {runs.count(TABLE_DATASETS):,} data sets, and each of theirs from {TABLE_DATASETS:,}."""
        ),
        table(headers, rows),
        paragraph(
            f"""Of the {len(gaps)} published sizes, {sum(size <= 1.96 for size in gaps)} are within Monte
            Carlo error of those here (1.96 standard errors of the difference, about 0.02). The largest
            difference is {max(gaps):.1f} standard errors."""
        ),
    ]


def figures(runs: Runs) -> list[str]:
    curves = {}
    for scenario, (name, _, effects) in SETTINGS.items():
        rows = runs.power(scenario, METHODS, CURVE_DATASETS, effect=runs.thinned(effects))
        found = by_method([*_sizes(runs, scenario), *rows], "effect")
        curves[name] = {method: found[method] for method in METHODS}
    ours = {name: [row for _, row in found["song-wu"]] for name, found in curves.items()}
    rises = {
        name: above(rows[-1], rows[0]) and all(gap(later, row) > -CLEAR for row, later in pairwise(rows))
        for name, rows in ours.items()
    }
    high = {name: rows[-1]["power"] >= HIGH_POWER for name, rows in ours.items() if "Case" in name}
    baseline = {name: found["dcoxs"][-1][1] for name, found in curves.items()}
    beaten = {name: above(ours[name][-1], row) for name, row in baseline.items()}
    seen = [f"{name} ({row['power']:.2f})" for name, row in baseline.items() if inflated(row)]
    claims = [
        ("The power of `song-wu` rises with ρ", rises, "It does in {}."),
        ("It has high power in Setting 2", high, f"It reaches {HIGH_POWER} in {{}}."),
        ("dCoxS does poorly", beaten, "At the largest ρ, `song-wu` is clearly ahead of it in {}."),
    ]
    rows = [[claim, verdict(list(held.values())), text.format(_where(held))] for claim, held, text in claims]
    return [
        "## Song and Wu: power",
        paragraph(
            f"""Their Figure 2 is the first two panels, and their Figure 3 the other four. The default,
            `calibrated`, is added. Each point is {runs.count(CURVE_DATASETS)} data sets, and ρ = 0 is the
            table above. The paper prints no numbers for these curves, so they are compared with its text."""
        ),
        figure(runs, "song-wu", "Power by ρ in six settings", [(n, "ρ", c) for n, c in curves.items()], 3),
        table(["The paper says", "Here", "Evidence"], rows),
        paragraph(
            f"At the largest ρ, `dcoxs` rejects clearly more often than α in: {names(seen)}.",
            f"""The paper does not say how Y depends on X in Case 4. Under [the reading
            here](simulation.md#song-and-wu), `song-wu` reaches {ours["Case 4"][-1]["power"]:.2f}, and another
            reading could give another curve.""",
        ),
    ]


def _where(held: dict[str, bool]) -> str:
    missed = [name for name, holds in held.items() if not holds]
    if not missed:
        return f"all {len(held)} settings"
    return f"{names([name for name in held if held[name]])}, but not in {names(missed)}"
