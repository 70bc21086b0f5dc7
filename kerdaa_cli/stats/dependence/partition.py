"""The summed squares of a table by source: the analysis of variance that vegan's adonis2 gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.stats.dependence.linear_model import EVERY_TERM, Model, Source, beyond, explained
from kerdaa_cli.stats.dependence.units import Units
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.terms import span

NOTHING_LEFT = 1e-12  # of the total


class Share(NamedTuple):
    """A row of the table. The residual has no F."""

    df: int
    sum_of_squares: float
    r_squared: float
    partial_r_squared: float | None = None
    f: float | None = None


@dataclass(frozen=True, eq=False)
class Partition:
    """`points` and `total` are what `compact` gives.

    With `subjects`, a source that varies mostly within them is fitted after them, and set against the
    residual that they leave.
    """

    points: Points
    total: float
    model: Model
    subjects: Units | None = None

    def r_squared(self, source: Source) -> float:
        within = self._within(source)
        return explained(self.points, within if within.size else self.model.added(source))

    def share(self, source: Source) -> Share:
        within, r2 = self._within(source), self.r_squared(source)
        if within.size and self._within_residual:
            return self._against(within.shape[1], r2, self._within_residual)
        return self._against(self.model.added(source).shape[1], r2, self._residual)

    def remainder(self) -> tuple[Share | None, Share]:
        """What the model leaves: the subjects' share, if any term is fitted after them, and the residual."""
        whole, within = self._residual, self._within_residual
        if within and whole.df > within.df and any(self._within(term).size for term in self.model.terms):
            return self._against(whole.df - within.df, whole.r_squared - within.r_squared, within), within
        return None, whole

    def _against(self, df: int, r2: float, left: Share) -> Share:
        f = r2 / df / (left.r_squared / left.df)
        return Share(df, r2 * self.total, r2, r2 / (r2 + left.r_squared), f)

    def _within(self, source: Source) -> np.ndarray:
        """A basis of what the source adds to the subjects. It is empty unless the source lies within them."""
        reduced, added = self.model.bases(source)
        if self.subjects and self._within_residual:
            parts = map(self.model.added, self.model.terms) if source == EVERY_TERM else [added]
            if all(np.sum(self.subjects.centred(part) ** 2) >= part.shape[1] / 2 for part in parts):
                return beyond(self.subjects.centred(added), span(self.subjects.centred(reduced)))
        return added[:, :0]

    @cached_property
    def _residual(self) -> Share:
        left = 1 - explained(self.points, self.model.full)
        if not left > NOTHING_LEFT:
            raise InputError(
                f"{self.points.name}: the table is constant within every group, so F is undefined.",
                "Use --method hsic, and check that the table does not hold the group itself.",
            )
        return Share(len(self.points) - self.model.full.shape[1], left * self.total, left)

    @cached_property
    def _within_residual(self) -> Share | None:
        if not self.subjects:
            return None
        left, df = self.subjects.within(self.points, self.model.full)
        return Share(df, left * self.total, left) if df and left > NOTHING_LEFT else None
