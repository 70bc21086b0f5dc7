"""The default beside song-wu: on true nulls, and where each has more power."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

import kerdaa_cli as kerdaa
from benchmarks.markdown import table
from benchmarks.validation.page import names, paragraph
from benchmarks.validation.runs import ALPHA, PERMUTATIONS, Runs, above, gap, inflated, rate
from kerdaa_cli.analysis.power import dataset
from kerdaa_cli.analysis.staging import analyse_draw
from kerdaa_cli.results import Row
from kerdaa_cli.simulation.model import Draw, group_codes
from kerdaa_cli.simulation.scenarios import configure

METHODS = ("song-wu", "calibrated")
NULL_DATASETS = 1000
POWER_DATASETS = {"song-wu": 3000, "calibrated": 500}
SINHA = "SINHA_CRC_2016"

NULLS = {
    "100/100 samples, 50 features a table (the paper's setting)": {"samples": 100},
    "30/70 samples, 50 features": {"samples": "30/70"},
    "45/50 samples, 300 features (near the paper's own study)": {"samples": "45/50", "features": 300},
    "30/70 samples, 300 features": {"samples": "30/70", "features": 300},
    "70/30 samples, 50 features, B's values doubled": {"samples": "70/30", "scale": 2},
}
# The last pair is the power of both methods in a plain implementation that was written before this one.
ALTERNATIVES = {
    "Setting 1, normal": ("song-wu-normal", 0.7, (0.28, 0.89)),
    "Setting 1, log-normal": ("song-wu-lognormal", 0.7, (0.15, 0.89)),
    "Case 1": ("song-wu-case1", 0.45, (0.61, 0.97)),
    "Case 2": ("song-wu-case2", 0.45, (0.31, 0.96)),
    "Case 3": ("song-wu-case3", 0.2, (0.67, 0.58)),
    "Case 4": ("song-wu-case4", 30, None),
}
COMPONENTS = {"strength": "gaussian/strength", "pattern": "gaussian/pattern", "pairs": "spearman/pairs"}
ASSUMED_DATASETS = 500  # behind the earlier figures


def _rates(draws: Iterable[tuple[Draw, int]], transform: str) -> list[Row]:
    permutations = {"song-wu": 0, "calibrated": PERMUTATIONS}
    p_values = [
        [
            analyse_draw(
                "test", draw, transform=transform, method=name, permutations=count, seed=seed, threads=1
            ).p_value
            for name, count in permutations.items()
        ]
        for draw, seed in draws
    ]
    return [rate(count, len(p_values)) for count in (np.array(p_values) <= ALPHA).sum(axis=0)]


def random_groups(study: Path, datasets: int) -> list[Row]:
    """Groups of 15 and 45, drawn at random from a real study."""
    x, y = (kerdaa.read_table(study / name) for name in ("genera.tsv", "mtb.tsv"))
    x, y, group = x.to_numpy(), y.loc[x.index].to_numpy(), group_codes((15, 45))
    rng = np.random.default_rng(0)
    chosen = (rng.choice(len(x), len(group), replace=False) for _ in range(datasets))
    return _rates(((Draw(x[rows], y[rows], (group,)), seed) for seed, rows in enumerate(chosen)), "auto")


def unlinked(scenario: str, effect: float, datasets: int) -> list[Row]:
    """X and Y from different data sets: each keeps its own correlations, and neither group has a link."""
    setting = configure(scenario, effect=effect)
    pairs = ((dataset(setting, 0, number), dataset(setting, 1, number)[0]) for number in range(datasets))
    return _rates(((replace(draw, y=other.y), seed) for (draw, seed), other in pairs), "none")


def size(runs: Runs) -> list[str]:
    found = {
        name: runs.power("groups", METHODS, NULL_DATASETS, effect=0, **values)
        for name, values in NULLS.items()
    }
    count = runs.count(NULL_DATASETS)
    name = "100/100 samples, 50 features, correlated within each table in B alone"
    found[name] = runs.kept(unlinked, "song-wu-normal", 0.7, count)
    if runs.studies:
        name = "Random groups of 15 and 45 from [a real study](#a-worked-analysis)"
        found[name] = runs.kept(random_groups, runs.studies / SINHA, count)
    rows = [[name, *map(_marked, pair)] for name, pair in found.items()]
    summaries = [
        f"""{label} rejects {min(row["power"] for row in column):.1%} to
        {max(row["power"] for row in column):.1%}, and is clearly above α on {sum(map(inflated, column))} of
        the {len(column)}."""
        for label, column in zip(("`song-wu`", "The default"), zip(*found.values(), strict=True), strict=True)
    ]
    return [
        "## Why `song-wu` is not the default",
        paragraph(
            f"""In every row the association is the same in both groups, so a valid test rejects {ALPHA:.0%}
            of the {count:,} data sets. The simulated X and Y are normal and independent of each other. Bold
            rates are clearly above α."""
        ),
        table(["True null", "`song-wu`", "default"], rows),
        paragraph(
            *summaries,
            """`song-wu` centres its kernels with the observed labels, which biases the statistic when the
            groups differ in size or scale. The default's null is approximate too: [size.md](size.md) measures
            it widely.""",
        ),
    ]


def _marked(row: Row) -> str:
    return f"**{row['power']:.3f}**" if inflated(row) else f"{row['power']:.3f}"


def power(runs: Runs) -> list[str]:
    rows, wins, losses, gaps, by_pairs, kernels_behind = [], [], [], [], [], []
    for name, (scenario, effect, earlier) in ALTERNATIVES.items():
        (published,) = runs.power(scenario, ["song-wu"], POWER_DATASETS["song-wu"], effect=effect)
        parts = runs.components(scenario, POWER_DATASETS["calibrated"], {}, effect=effect)
        default, alone = parts["omnibus/combined"], [parts[key] for key in COMPONENTS.values()]
        wins += [name] * above(default, published)
        losses += [name] * above(published, default)
        by_pairs += [name] * all(above(alone[-1], part) for part in alone[:-1])
        kernels_behind += [name] * above(published, parts["gaussian/combined"])
        for ours, theirs in zip((published, default), earlier or (), strict=False):
            gaps.append(
                (abs(ours["power"] - theirs), gap(ours, rate(theirs * ASSUMED_DATASETS, ASSUMED_DATASETS)))
            )
        before = " and ".join(f"{value:.2f}" for value in earlier or ())
        rows.append([name, effect, *(f"{row['power']:.2f}" for row in (published, default, *alone)), before])
    headers = ["Setting", "ρ", "`song-wu`", "default", *(f"its {name}" for name in COMPONENTS), "plain code"]
    false_share = runs.kept(unlinked, "song-wu-normal", 0.7, runs.count(NULL_DATASETS))[0]["power"]
    return [
        "## The default's power beside `song-wu`",
        paragraph(
            f"""There are 100 samples a group and 50 features a table, with
            {runs.count(POWER_DATASETS["song-wu"]):,} data sets for `song-wu` and
            {runs.count(POWER_DATASETS["calibrated"])} for the default. Three columns give the default's
            components alone, the first two with the Gaussian kernel."""
        ),
        table(headers, rows),
        paragraph(
            f"The default clearly wins in {names(wins)}. It clearly loses in {names(losses)}.",
            f"""Its pairs component, which looks for a few changed feature pairs, is clearly its best in
            {names(by_pairs)}. That component is left out for distance matrices and for groups under 20. The
            default's Gaussian kernel without it, strength and pattern combined, is clearly behind `song-wu`
            in {names(kernels_behind)}.""",
        ),
        paragraph(
            f"""Not all of these rejections are detections. In Setting 1, ρ also correlates the features
            within each table. With those correlations kept and the link between X and Y removed, `song-wu`
            still rejects {false_share:.2f} of normal data sets: that is the null "correlated within each
            table" above."""
        ),
        paragraph(
            f"""The last column is `song-wu` and the default in a plain implementation that preceded this one,
            on other data sets. The largest of the {len(gaps)} differences is {max(gaps)[0]:.2f}. If its
            figures came from {ASSUMED_DATASETS} data sets each, which was not recorded,
            {sum(abs(z) <= 1.96 for _, z in gaps)} are within Monte Carlo error, and the furthest is
            {max(abs(z) for _, z in gaps):.1f} standard errors away."""
        ),
    ]
