"""The default method of `kerdaa test`."""

from functools import partial

import numpy as np

from benchmarks.markdown import table
from benchmarks.size.sources import KIM, SINHA, random_groups, simulated
from kerdaa_cli.analysis.staging import analyse_draw
from kerdaa_cli.simulation.model import Draw

SIZES = [(100, 100), (30, 70), (15, 60), (10, 12), (5, 30)]
BOUNDS = {0.05: 0.065, 0.01: 0.018}  # at each level
KINDS = {
    "independent, normal": {},
    "independent, log-normal": {"margin": "log-normal"},
    "correlation 0.8 in both": {"dependence": 0.8},
}
MOVED = {"one group shifted by 3": {"shift": 3, "y_shift": 3}, "one group scaled by 2": {"scale": 2}}


def _sine(sizes):
    def draw(rng):
        x = rng.normal(size=(sum(sizes), 5))
        return Draw(x, np.sin(x), (np.repeat([0, 1], sizes),))

    return draw


def _related(sizes, group):
    """X and Y are independent. In one group, the features of each table share a factor."""

    def draw(rng):
        groups = np.repeat([0, 1], sizes)
        x, y = (
            rng.normal(size=(2, len(groups), 50))
            + rng.normal(size=(2, len(groups), 1)) * (groups == group)[:, None]
        )
        return Draw(x, y, (groups,))

    return draw


def default(run):
    """A row's last column is the highest rate of any one component, at any of the sizes."""

    def row(name, sources, transform="none"):
        cells, worst = [], {}
        for sizes, source in zip(SIZES, sources, strict=True):
            if source is None:
                cells.append("–")
                continue
            overall, parts = run.components(f"{name} {sizes}", partial(_analyse, source, transform), 2000)
            rates = (run.rate(f"{name} {sizes}", overall, alpha, high=high) for alpha, high in BOUNDS.items())
            cells.append("{} ({})".format(*rates))
            worst |= {f"{part} {sizes}": p for part, p in parts.items()}
        part = max(worst, key=lambda part: np.mean(worst[part] <= 0.05))
        return [name, *cells, run.rate(f"{name}, {part}", worst[part], high=0.075)]

    nulls = {f"{kind}, {p} features": {**KINDS[kind], "features": p} for kind in KINDS for p in (2, 50, 300)}
    nulls |= {
        f"{kind}, correlation 0.4, 10 features": {**MOVED[kind], "dependence": 0.4, "features": 10}
        for kind in MOVED
    }
    rows = [
        row(name, [simulated("groups", samples=sizes, **null) for sizes in SIZES])
        for name, null in nulls.items()
    ]
    rows.append(row("Y = sin(X) in both, 5 features", map(_sine, SIZES)))
    for group, which in enumerate(("first", "second")):
        rows.append(
            row(f"features related in the {which} group only", [_related(sizes, group) for sizes in SIZES])
        )
    for study, available in ((SINHA, 131), (KIM, 240)):
        sources = [random_groups(study, sizes) if sum(sizes) <= available else None for sizes in SIZES]
        rows.append(row(f"random groups of {study.partition('_')[0]}", sources, "auto"))
    return table(["True null", *(f"{m}/{n}" for m, n in SIZES), "Worst component"], rows)


def _analyse(source, transform, rng, **settings):
    return analyse_draw("test", source(rng), transform=transform, **settings)


def sparse(run):
    """One correlation goes from −0.7 to 0.7, among 22,500 pairs that do not change."""
    rows = []
    for size in (50, 100):
        source, name = simulated("planted-pairs", samples=size, effect=1.4), f"one reversed pair, {size}"
        found = [
            run.rate(f"{name}, {method}", run.p_values(name, "test", source, 200, method=method))
            for method in ("calibrated", "song-wu")
        ]
        rows.append([f"{size}/{size}", *found])
    return table(["Samples", "Found by the default", "By `song-wu`"], rows)
