"""A plan as the arrays that the statistics take."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.plan.checks import table_of
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.plan.variables import cell_names
from kerdaa_cli.results import FeatureView
from kerdaa_cli.stats.adjustment.alignment import Alignment, on_one_scale
from kerdaa_cli.stats.adjustment.correction_kinds import Correction
from kerdaa_cli.stats.adjustment.covariates import basis, residual_points
from kerdaa_cli.stats.adjustment.gaps import filled
from kerdaa_cli.stats.adjustment.partial_ranks import Rankable, adjusted
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.differential.scores import Scores, scores_of
from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.geometry.ordination import principal_coordinates
from kerdaa_cli.stats.geometry.points import Points, measured
from kerdaa_cli.stats.permutation.design import Labellings

COORDINATES = 40


def features_of(plan: Plan, side: str, *, tied: bool = True) -> np.ndarray:
    """The features of X or Y for each row, with NaN where they are unmeasured."""
    table = table_of(plan.study, side)
    values = table.values
    if tied and side in plan.tied_zeros and table.zeros is not None:
        values = np.where(table.zeros, values.min(axis=0), values)
    if plan.averaging is not None:
        counted = np.ones((len(values), 1)) if table.unmeasured is None else ~table.unmeasured
        rows, lowest = one_hot(plan.averaging).T, values.min(axis=0)  # so that means of zeros stay tied
        values = rows @ ((values - lowest) * counted) / (rows @ counted).clip(1) + lowest
    return np.where(plan.unmeasured[side], np.nan, values) if side in plan.unmeasured else values


def points_of(plan: Plan, side: str) -> Points:
    """The rows of X or Y as whole points."""
    table, name = table_of(plan.study, side), table_of(plan.study, side).source.name
    if plan.averaging is not None and table.metric != "euclidean":
        weights = one_hot(plan.averaging).T / np.bincount(plan.averaging)[:, None]
        return measured(table.values, table.metric, name).mapped(lambda values: weights @ values)
    values = features_of(plan, side, tied=False)
    if side in plan.unmeasured:  # other metrics take no negative values, which a prediction can be
        values = filled(values, _nuisance(plan) if table.metric == "euclidean" else None)
    return measured(values, table.metric, name)


def _nuisance(plan: Plan) -> np.ndarray | None:
    columns = plan.design.nuisance_columns
    return basis(*columns) if columns else None


def pairing_of(plan: Plan) -> Pairing:
    """X against the group labels where there are any, and else against Y."""
    return Pairing(points_of(plan, "x"), plan.factors or points_of(plan, "y"), plan.design)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Single features, to be ranked among all rows."""

    plan: Plan
    _rankable: dict[str, Rankable] = field(default_factory=dict)

    @property
    def groups(self) -> np.ndarray:
        return np.zeros(self.plan.design.size, dtype=int)

    @property
    def levels(self) -> tuple[str, ...]:
        return ()

    @property
    def nuisance(self) -> np.ndarray | None:
        return _nuisance(self.plan)

    def rankable(self, side: str) -> Rankable:
        """The features of X or Y, free of covariates and strata in a way that suits ranks."""
        if side not in self._rankable:
            design, q = self.plan.design, self.nuisance
            values = features_of(self.plan, side) if self._has_features(side) else self._coordinates(side)
            table = Rankable(values) if q is None else adjusted(values, self.groups, q)
            if self.plan.variables and Correction.STRATUM_SCALE in design.corrections:
                table = on_one_scale(table, self.groups, design.stratum_codes)
            self._rankable[side] = table
        return self._rankable[side]

    def names(self, side: str) -> Sequence[str]:
        if self._has_features(side):
            return table_of(self.plan.study, side).features
        return [f"principal coordinate {axis + 1} of {side.upper()}" for axis in range(COORDINATES)]

    def _has_features(self, side: str) -> bool:
        return table_of(self.plan.study, side).metric == "euclidean"

    def _coordinates(self, side: str) -> np.ndarray:
        """What stands in for the features of a table of distances. A shift between groups is no axis."""
        q = basis(one_hot(self.groups)) if self.nuisance is None else self.nuisance
        return principal_coordinates(residual_points(points_of(self.plan, side), q), COORDINATES)[0]

    def view(self, side: str, columns: Sequence[int]) -> FeatureView:
        own, names = self.rankable(side).take(list(columns)), self.names(side)
        return FeatureView([names[c] for c in columns], own.values, own.scaled(self.groups).T, self.groups)


class Comparison(Ranking):
    """A comparison of the X–Y association between cells. `x` and `y` are free of the nuisance."""

    @cached_property
    def alignment(self) -> Alignment:
        return Alignment(self.plan.variables, self.plan.design)

    @property
    def labellings(self) -> Labellings:
        return self.alignment.labellings

    @property
    def groups(self) -> np.ndarray:
        return self.alignment.groups

    @cached_property
    def levels(self) -> tuple[str, ...]:
        return cell_names(self.plan.variables, self.labellings.cells)

    @property
    def nuisance(self) -> np.ndarray | None:
        return self.alignment.nuisance

    def scores(self, side: str) -> Scores:
        table = self.rankable(side)
        scores = scores_of(table, self.groups, self.nuisance)
        if not scores.values.any():
            raise InputError(
                f"{table_of(self.plan.study, side).source.name}: the table is constant within one of the "
                "groups, so it has no association there.",
                "Check the group column, and that the table holds measurements for every group.",
            )
        if self._has_features(side):
            return scores
        spreads = table.values.std(axis=0)[scores.columns]  # which ranks would make all alike
        return replace(scores, values=scores.values * (spreads / spreads.max())[:, None])

    @cached_property
    def x(self) -> Points:
        return residual_points(points_of(self.plan, "x"), self.nuisance)

    @cached_property
    def y(self) -> Points:
        return residual_points(points_of(self.plan, "y"), self.nuisance)


def ranking_of(plan: Plan) -> Ranking:
    return Comparison(plan) if plan.variables else Ranking(plan)
