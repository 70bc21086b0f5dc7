"""An independence problem, and the reduction of a k-sample problem to one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kerdaa_cli.stats.adjustment.corrections import widened
from kerdaa_cli.stats.adjustment.covariates import basis, inherited, residual_points
from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import Design, Labellings, Orders
from kerdaa_cli.stats.permutation.gram_products import compact


@dataclass(frozen=True, eq=False)
class Pairing:
    """X against a second table, or against group labels.

    Either way, a draw gives each sample a row of `y`. For labels, `y` has one row for each combination of
    levels: the factors' one-hot columns side by side or, if they are `crossed`, a column of its own.
    """

    table: Points
    other: Points | Sequence[np.ndarray]
    design: Design
    crossed: bool = False

    @cached_property
    def draws(self) -> Orders | Labellings:
        if isinstance(self.other, Points):
            return self.design.orders()
        labellings = self.design.labellings(self.other)
        return (
            replace(labellings, cells=np.arange(len(labellings.cells))[:, None])
            if self.crossed
            else labellings
        )

    @property
    def labellings(self) -> Labellings:
        assert isinstance(self.draws, Labellings)
        return self.draws

    @property
    def observed(self) -> np.ndarray:
        return np.arange(len(self.table)) if isinstance(self.other, Points) else self.labellings.observed

    @cached_property
    def covariates(self) -> np.ndarray | None:
        """A basis of the covariates and the strata.

        Permuting within strata is exact either way, but a batch effect that is left in can cancel a real
        one, and would bias the covariates' slopes.
        """
        columns = self.design.nuisance_columns
        return basis(*columns) if columns else None

    @cached_property
    def inherited(self) -> list[np.ndarray]:
        q, tables = self.covariates, isinstance(self.other, Points) and self.design.covariates is not None
        return [] if q is None else inherited(q, self.design.subjects if tables else None, curved=tables)

    @cached_property
    def x(self) -> Points:
        return residual_points(self.table, self.covariates)

    @cached_property
    def y(self) -> Points:
        if isinstance(self.other, Points):
            return residual_points(self.other, self.covariates)
        return Points(np.hstack([one_hot(codes) for codes in self.labellings.cells.T]), name="the groups")

    @cached_property
    def compact_x(self) -> tuple[Points, float]:
        return compact(self.x)

    def widened(self, null: np.ndarray) -> np.ndarray:
        return widened(null, self.design)

    def take(self, rows: np.ndarray) -> "Pairing":
        other = self.other.take(rows) if isinstance(self.other, Points) else [f[rows] for f in self.other]
        return replace(self, table=self.table.take(rows), other=other, design=self.design.take(rows))

    def label_products(self, u: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """ZᵀRZ at [b, g, h]: the indicators' inner products, once the mean and any covariates are out."""
        n = len(self.table)
        fitted = sizes[..., None] / np.sqrt(n) if self.covariates is None else u @ self.covariates
        fitted = fitted.swapaxes(0, 1)
        return sizes.T[..., None] * np.eye(len(sizes)) - fitted @ fitted.swapaxes(1, 2)
