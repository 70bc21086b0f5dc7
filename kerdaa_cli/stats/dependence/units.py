"""The independent units of a design, and how a test allows for each one's likeness to itself."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kerdaa_cli.stats.dependence.linear_model import Hypothesis, beyond, explained
from kerdaa_cli.stats.geometry.centring import project_out
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import FITTED_STRATUM, Design, members
from kerdaa_cli.stats.permutation.terms import span

PRIOR = 0.1  # in degrees of freedom: the pooled variance's weight in each row's own
NOTHING = 1e-10  # of the sums of squares at hand: what rounding leaves
LARGEST_RATIO = 1e4  # beyond it, a unit's samples are duplicates, and their differences mere rounding


@dataclass(frozen=True, eq=False)
class Units:
    """A code for each row. `ratio` is the variance between units over that within them."""

    codes: np.ndarray
    ratio: float = 0

    @classmethod
    def of(cls, design: Design) -> "Units":
        """Subjects, or else samples. Those of a matched set are one unit."""
        codes = design.subject_codes.copy()
        if design.strata is not None:
            for rows, count in zip(members(design.strata), design.units(design.strata), strict=True):
                if count < FITTED_STRATUM:
                    codes[np.isin(codes, codes[rows])] = codes[rows[0]]
        return cls(np.unique(codes, return_inverse=True)[1])

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes)

    def __len__(self) -> int:
        return len(self.sizes)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """A row for each unit."""
        order, starts = np.argsort(self.codes, kind="stable"), self.sizes.cumsum() - self.sizes
        if len(self) == len(order):
            return values[order]
        sums = values[order[starts]]
        # Several times quicker than reduceat along a first axis.
        for place in range(1, self.sizes.max()):
            longer = np.flatnonzero(self.sizes > place)
            sums[longer] += values[order[starts[longer] + place]]
        return sums

    def centred(self, values: np.ndarray) -> np.ndarray:
        return values - (self.sums(values) / self.sizes[:, None])[self.codes]

    def within(self, points: Points, q: np.ndarray) -> tuple[float, int]:
        """The sum of squares and the degrees of freedom that the units' means and the basis q leave."""
        fitted = span(self.centred(q))
        left = points.squared_norms().sum() - points.mapped(self.sums).squared_norms() @ (1 / self.sizes)
        return float(left - explained(points, fitted)), len(q) - len(self) - fitted.shape[1]

    def fitted(self, points: Points, q: np.ndarray) -> "Units":
        """With the ratio that the residuals from q show, by the method of moments."""
        n = len(q)
        if len(self) == n:
            return self
        squares, freedom = self.within(points, q)
        if not 0 < freedom < n - q.shape[1]:
            return self
        within, left = max(squares / freedom, 1e-300), points.squared_norms().sum() - explained(points, q)
        between = max(left - within * (n - q.shape[1]), 0) / (n - np.sum(self.sums(q) ** 2))
        return replace(self, ratio=float(min(between, LARGEST_RATIO * within) / within))

    def levelled(self, values: np.ndarray) -> np.ndarray:
        """V^−½·values: each unit's mean is shrunk until it varies no more than a difference within it.

        Otherwise the units' own levels would drown an effect within them.
        """
        if not self.ratio:
            return values
        removed = (1 - (1 + self.sizes * self.ratio) ** -0.5) / self.sizes
        return values - (removed[:, None] * self.sums(values))[self.codes]

    def cleared(self, points: Points, nuisance: np.ndarray) -> np.ndarray:
        """A Gram matrix without the nuisance, and with 0 within each unit.

        If the mean lies in the nuisance, every entry has the expectation 0, whatever the units' spreads.
        """
        gram = points.values @ points.values.T if points.has_features else points.values.copy()
        own = np.nonzero(self.codes[:, None] == self.codes)
        project_out(gram, nuisance, own)[own] = 0
        return gram


class Evened(NamedTuple):
    """Points and a hypothesis whose rows are made alike: first levelled, then divided by their `spreads`.

    So the nuisance is fitted with each row weighted by its precision. Otherwise a small and variable cell
    would leave its noise in the other cells' residuals, and stand out against any resampling that breaks it
    up. `tested` still gives the unweighted contrasts, as a weight from few samples is too noisy for those.
    """

    units: Units
    points: Points
    spreads: np.ndarray
    tested: np.ndarray
    nuisance: np.ndarray

    @classmethod
    def of(cls, points: Points, hypothesis: Hypothesis, units: Units, varying: np.ndarray) -> "Evened":
        """The logarithm of the spread may follow the basis `varying`."""
        units = units.fitted(points, hypothesis.nuisance)
        points, nuisance = points.mapped(units.levelled), span(units.levelled(hypothesis.nuisance))
        tested = beyond(units.levelled(hypothesis.tested), nuisance)
        spreads = _spreads(points, np.hstack([tested, nuisance]), varying)
        return cls(units, _divided(points, spreads), spreads, tested * spreads, span(nuisance / spreads))


def _divided(points: Points, column: np.ndarray) -> Points:
    values = points.values / column
    if not points.has_features:
        values /= column.T
    return replace(points, values=values)


def _spreads(points: Points, q: np.ndarray, varying: np.ndarray) -> np.ndarray:
    """A column of standard deviations about the basis q, whose logarithms lie in `varying`."""
    values = points.values
    if points.has_features:
        fitted = q.T @ values
        along, inner = values @ fitted.T, fitted @ fitted.T
    else:
        along = values @ q
        inner = q.T @ along
    squares = (points.squared_norms() - np.vecdot(2 * along - q @ inner, q)).clip(0)
    freedom = 1 - np.vecdot(q, q)
    if not (squares.sum() > NOTHING * np.abs(points.squared_norms()).sum() and freedom.sum() > 1 / 2):
        return np.ones((len(q), 1))
    logs = np.log((squares * freedom.sum() / squares.sum() + PRIOR) / (freedom + PRIOR))
    return np.exp(varying @ (varying.T @ logs) / 2)[:, None]
