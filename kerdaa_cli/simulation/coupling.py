"""The pieces that the scenarios for size studies share: subjects, margins, and a Y that follows X."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.simulation.model import Parameter, Setting, Sizes, effect_parameter, group_codes

_ZERO_HEAVY_LIMIT = NormalDist().inv_cdf(0.6)

MARGINS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "normal": lambda z: z,
    "log-normal": np.exp,
    "tied": lambda z: np.digitize(z, [-1.5, -0.5, 0.5, 1.5]).astype(float),
    "zero-heavy": lambda z: np.exp(z) * (z > _ZERO_HEAVY_LIMIT),
}

CHANGE = effect_parameter(0.5, "added to dependence in the last group", -2, 2)
DEPENDENCE = Parameter("dependence", 0.0, "correlation of each X feature with its Y feature", -1, 1)
GROUPS = Parameter("groups", 2, "number of groups", 1, 26)
MARGIN = Parameter("margin", "normal", "distribution of each feature", choices=tuple(MARGINS))
VISITS = Parameter("visits", 4, "fewest samples of a subject", 1, 1000)
EXTRA_VISITS = Parameter("extra_visits", 0, "a subject has 0 to this many more, at random", 0, 1000)
SUBJECT_SHARE = Parameter("subject_share", 0.7, "share of the variance that lies between subjects", 0, 1)


@dataclass(frozen=True, eq=False)
class Layout:
    """Each sample's group and subject, and how alike the samples of one subject are."""

    group: np.ndarray
    subject: np.ndarray | None = None
    subject_share: float = 0

    @property
    def last(self) -> np.ndarray:
        """A column that marks the last group's samples."""
        return (self.group == self.group.max())[:, None]

    def normal(self, rng: np.random.Generator, features: int, correlation: float = 0) -> np.ndarray:
        """Standard normal features, any two with this correlation, and with the subjects' effects."""
        values = rng.standard_normal((len(self.group), features))
        if self.subject is not None:
            effects = rng.standard_normal((self.subject.max() + 1, features))
            values = follow(effects[self.subject], values, np.sqrt(self.subject_share))
        return follow(self.normal(rng, 1), values, np.sqrt(correlation)) if correlation else values


def follow(leader: np.ndarray, noise: np.ndarray, correlation: float | np.ndarray) -> np.ndarray:
    """Values of unit variance that have this correlation with the leader."""
    return correlation * leader + np.sqrt(1 - correlation**2) * noise


def repeated(rng: np.random.Generator, sizes: Sizes, visits: int, extra_visits: int, share: float) -> Layout:
    """Groups of whole subjects, each with `visits` to `visits + extra_visits` samples."""
    group = group_codes(sizes)
    subject = np.repeat(np.arange(len(group)), visits + rng.integers(extra_visits + 1, size=len(group)))
    return Layout(group[subject], subject, share)


def check_correlation(setting: Setting) -> None:
    total = setting.parameters["dependence"] + setting.effect
    if abs(total) > 1:
        raise InputError(
            f"dependence + effect is {total:g}, which is no correlation.", "Keep their sum between -1 and 1."
        )
