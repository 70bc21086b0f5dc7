"""Ordinary designs that give false findings unless they are handled, put to every command that they touch."""

from functools import partial

import numpy as np

import kerdaa_cli as kerdaa
from benchmarks.markdown import table

FEATURES = 20
AS_GIVEN = {"x_transform": "none", "y_transform": "none"}
# What each command finds, as a correlation of X's features with Y's in the two groups, and a shift of Y.
EFFECTS = {
    "test": ((0.1, 0.8), 0),
    "pairs": ((0, 0.8), 0),
    "scan": ((0, 0.8), 0),
    "hsic": ((0.4, 0.4), 0),
    "ksample": ((0, 0), 0.6),
    "pairs alone": ((0.6, 0.6), 0),
    "scan alone": ((0.6, 0.6), 0),
}
NULLS = {command: ((0.4, 0.4) if command in ("test", "pairs", "scan") else (0, 0), 0) for command in EFFECTS}


def p_value(command, study, **settings):
    """For `pairs` and `scan`, the smallest q-value: under a true null, any discovery is a false one."""
    options = AS_GIVEN | study | settings
    if command == "ksample":  # of Y, which has the gaps
        y, _ = options.pop("y"), options.pop("y_transform")
        return kerdaa.ksample(**options | {"x": y}).p_value
    if command == "test":
        return kerdaa.differential_association(**options).p_value
    if command == "hsic" or command.endswith("alone"):
        del options["group"]
    if command == "hsic":
        return kerdaa.independence(**options).p_value
    rows = kerdaa.pairs(**options, top=20) if command.startswith("pairs") else kerdaa.scan(**options)
    return min(row["q_value"] for row in rows.results)


def tables(rng, group, truth, *levels):
    """Each level codes samples that share a random effect, as a subject's or an aliquot's do."""
    correlations, shift = truth
    x, noise = sum(
        rng.normal(size=(2, codes.max() + 1, FEATURES))[:, codes]
        for codes in (np.arange(len(group)), *levels)
    )
    rho, spread = np.array(correlations)[group, None], np.sqrt(1 + len(levels))
    return {
        "x": x / spread,
        "y": (rho * x + np.sqrt(1 - rho**2) * noise) / spread + shift * group[:, None],
        "group": group,
    }


def moved(rng, study, effect):
    """Both tables follow this effect, each feature with a slope of its own."""
    return study | {side: study[side] + np.outer(effect, rng.normal(size=FEATURES)) for side in "xy"}


def replicates(rng, truth, subjects, counts=(3, 3)):
    aliquot = np.repeat(np.arange(2 * subjects), counts * subjects)
    return tables(rng, aliquot % 2, truth, aliquot, aliquot // 2) | {"subject": aliquot // 2}


def batch_codes(rng, truth):
    """The codes' order is not that of their effects, and the second group lies mostly in the outer ones."""
    group = np.repeat([0, 1], 40)
    batch = np.repeat([1, 2, 3, 4, 1, 2, 3, 4], [5, 15, 15, 5, 15, 5, 5, 15])
    return moved(rng, tables(rng, group, truth), np.array([0, 2, -1, -2, 1])[batch]) | {"adjust": batch}


def curved(rng, truth, shape, size=40, spread=2.5):
    group = np.repeat([0, 1], size)
    age = rng.normal(size=2 * size) * np.where(group, spread, 1)
    return moved(rng, tables(rng, group, truth), shape(age) / shape(age).std()) | {"adjust": age}


def cages(rng, truth):
    cage = np.repeat(np.arange(20), 4)
    return tables(rng, cage // 10, truth, cage) | {"subject": cage}


def strata_and_covariate(rng, truth):
    group, site = np.repeat([0, 1, 0, 1], [30, 10, 10, 30]), np.repeat([0, 1], 40)
    age = rng.normal(size=80) * (1 + group) + group + site
    return moved(rng, moved(rng, tables(rng, group, truth), age), 2 * site) | {"adjust": age, "strata": site}


def unassayed(rng, truth, scattered=False):
    """Twelve features of Y are lacking in a tenth of one group and in half of the other.

    A panel is lacking at one visit, which also shifts X.
    """
    study = tables(rng, np.repeat([0, 1], 50), truth)
    gaps = rng.random((100, 12 if scattered else 1)) < np.repeat([0.1, 0.5], 50)[:, None]
    study["y"][:, :12] = np.where(gaps, np.nan, study["y"][:, :12])
    if not scattered and not any(truth[0]):
        study["x"] += gaps
    return study | {"missing": "unmeasured"}


TRAPS = {
    "Three replicates before and three after, 12 subjects": partial(replicates, subjects=12),
    "The same, 25 subjects": partial(replicates, subjects=25),
    "Four replicates before and one after, 25 subjects": partial(replicates, subjects=25, counts=(4, 1)),
    "A batch coded 1 to 4": batch_codes,
    "A covariate with a U-shaped effect, more spread in one group": partial(curved, shape=np.square),
    "The same, with a wave-shaped effect": partial(curved, shape=np.sin),
    "The same, with an effect that levels off": partial(curved, shape=np.tanh),
    "Cages inside groups, as `--subject`": cages,
    "`--strata` with `--adjust`": strata_and_covariate,
    "A panel that was not assayed at one visit": unassayed,
    "Scattered cells that were not assayed": partial(unassayed, scattered=True),
}
HEADERS = ["Design", *(f"`{c.split()[0]}`{' without groups' if ' ' in c else ''}" for c in EFFECTS)]


def _rate(run, name, command, trap, truth, datasets, high=1.0, **options):
    def analyse(rng, **settings):
        return p_value(command, trap(rng, truth), **settings | options)

    return run.rate(
        f"{name}, {command}", np.array(run.results(f"{name} {command}", analyse, datasets)), high=high
    )


def traps(run):
    rows = [
        [name, *(_rate(run, name, c, trap, NULLS[c], 1000, 0.075) for c in NULLS)]
        for name, trap in TRAPS.items()
    ]
    return table(HEADERS, rows)


def traps_power(run):
    rows = [
        [name, *(_rate(run, name, c, trap, EFFECTS[c], 100) for c in EFFECTS)] for name, trap in TRAPS.items()
    ]
    return table(HEADERS, rows)


def curve_cost(run):
    """The covariate's effect is a straight line, and the finding is faint enough to be missed at times."""
    faint = {"test": ((0.2, 0.52), 0), "hsic": ((0.13, 0.13), 0), "ksample": ((0, 0), 0.22)}
    trap = partial(curved, shape=np.negative, spread=1)
    rows = [
        [
            f"`{command}`",
            *(_rate(run, "line", command, trap, truth, 1000, straight=way) for way in (True, False)),
        ]
        for command, truth in faint.items()
    ]
    return table(["Command", "Found with `--straight`", "Found with the default curve"], rows)
