"""The Gaussian clusters of Panda and others: three-sample, multiway and multilevel."""

import math

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.simulation.model import (
    Draw,
    Parameter,
    Scenario,
    Setting,
    Sizes,
    effect_parameter,
    feature_count,
    group_codes,
)


def _clusters(rng: np.random.Generator, group: np.ndarray, centres: np.ndarray, features: int) -> np.ndarray:
    """Standard normal rows, moved to their group's centre in the first two features."""
    x = rng.standard_normal((len(group), features))
    x[:, :2] += centres[group]
    return x


def _triangle(base: float, side: float) -> np.ndarray:
    """Three centres: the first at the origin and `side` from the others, which are `base` apart."""
    height = math.sqrt(side**2 - base**2 / 4)
    return np.array([[0, 0], [-base / 2, -height], [base / 2, -height]])


def none_different(rng: np.random.Generator, sizes: Sizes, effect: float, *, features: int) -> Draw:
    return one_different(rng, sizes, 0, features=features)


def one_different(rng: np.random.Generator, sizes: Sizes, effect: float, *, features: int) -> Draw:
    group = group_codes(sizes)
    return Draw(_clusters(rng, group, np.array([[0, 0], [0, 0], [0, effect]]), features), factors=(group,))


def all_different(rng: np.random.Generator, sizes: Sizes, effect: float, *, features: int) -> Draw:
    group = group_codes(sizes)
    centres = _triangle(effect, effect)
    return Draw(_clusters(rng, group, centres - centres.mean(axis=0), features), factors=(group,))


def multiway(
    rng: np.random.Generator, sizes: Sizes, effect: float, *, features: int, separation: float, labels: str
) -> Draw:
    """The second and third clusters each differ from the first in one factor, and from each other in both."""
    group = group_codes(sizes)
    factors = ((group == 1).astype(int), (group == 2).astype(int)) if labels == "multiway" else (group,)
    return Draw(_clusters(rng, group, _triangle(effect, separation), features), factors=factors)


def multilevel(
    rng: np.random.Generator, sizes: Sizes, effect: float, *, features: int, visits: int, spread: float
) -> Draw:
    """Two clusters of subjects, each subject measured several times close to its own mean."""
    group = group_codes(sizes)
    means = _clusters(rng, group, np.array([[0, 0], [effect, effect]]), features)
    subject = np.repeat(np.arange(len(group)), visits)
    return Draw(rng.normal(means[subject], spread), factors=(group[subject],), subject=subject)


def _check_triangle(setting: Setting) -> None:
    separation = setting.parameters["separation"]
    if setting.effect > 2 * separation:
        raise InputError(
            f"Two clusters that are {separation:g} from a third cannot be {setting.effect:g} apart.",
            "Keep effect at most twice the separation.",
        )


_FEATURES = feature_count(2, "features; all but the first two are noise", low=2)

SCENARIOS = (
    *(
        Scenario(name, description, "ksample", generate, effect, (_FEATURES,), groups=3)
        for name, description, generate, effect in (
            (
                "gaussian-none",
                "Three equal Gaussians",
                none_different,
                effect_parameter(0, "has no influence"),
            ),
            (
                "gaussian-one",
                "Three Gaussians, one apart from the others",
                one_different,
                effect_parameter(0.5, "distance of C's mean from the others"),
            ),
            (
                "gaussian-all",
                "Three Gaussians, all equally far apart",
                all_different,
                effect_parameter(0.5, "distance between any two means"),
            ),
        )
    ),
    Scenario(
        "multiway",
        "Three Gaussians labelled by two factors",
        "ksample",
        multiway,
        effect_parameter(0.5, "distance between the two clusters that differ in both factors"),
        (
            _FEATURES,
            Parameter("separation", 0.3, "distance between clusters that differ in one factor"),
            Parameter(
                "labels", "multiway", "two factors, or one of three levels", choices=("multiway", "one-way")
            ),
        ),
        groups=3,
        check=_check_triangle,
    ),
    Scenario(
        "multilevel",
        "Two Gaussians of subjects with close repeats; samples counts subjects",
        "ksample",
        multilevel,
        effect_parameter(0.5, "B's shift in each of the first two features"),
        (
            _FEATURES,
            Parameter("visits", 2, "samples of each subject", 1, 1000),
            Parameter("spread", 0.1, "standard deviation within a subject"),
        ),
    ),
)
