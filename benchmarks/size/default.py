"""The default method of `kerdaa test`."""

from benchmarks.markdown import table
from benchmarks.size.sources import KIM, SINHA, random_groups, simulated

SIZES = [(100, 100), (30, 70), (15, 60), (10, 12), (5, 30)]
KINDS = {
    "independent, normal": {},
    "independent, log-normal": {"margin": "log-normal"},
    "correlation 0.8 in both": {"dependence": 0.8},
}
MOVED = {"one group shifted by 3": {"shift": 3, "y_shift": 3}, "one group scaled by 2": {"scale": 2}}


def default(run):
    def cell(name, sizes, source, **options):
        name = f"{name} {sizes}"
        p = run.p_values(name, "test", source, 2000, **options)
        return f"{run.rate(name, p, 0.05, high=0.075)}, {run.rate(name, p, 0.01, high=0.02)}"

    nulls = {f"{kind}, {p} features": {**KINDS[kind], "features": p} for kind in KINDS for p in (2, 50, 300)}
    nulls |= {
        f"{kind}, correlation 0.4, 10 features": {**MOVED[kind], "dependence": 0.4, "features": 10}
        for kind in MOVED
    }
    rows = [
        [name, *(cell(name, sizes, simulated("groups", samples=sizes, **null)) for sizes in SIZES)]
        for name, null in nulls.items()
    ]
    for study, available in ((SINHA, 131), (KIM, 240)):
        cells = [
            cell(study, sizes, random_groups(study, sizes), transform="auto")
            if sum(sizes) <= available
            else "–"
            for sizes in SIZES
        ]
        rows.append([f"random groups of {study}", *cells])
    return table(["True null", *(f"{m}/{n}" for m, n in SIZES)], rows)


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
