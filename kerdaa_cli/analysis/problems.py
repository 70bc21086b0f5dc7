"""A plan as the arrays that the statistics take."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kerdaa_cli.plan.checks import table_of
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.stats.adjustment.alignment import Alignment
from kerdaa_cli.stats.adjustment.covariates import residual_points
from kerdaa_cli.stats.adjustment.partial_ranks import Rankable, adjusted
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.geometry.points import Points, measured
from kerdaa_cli.stats.permutation.design import Labellings, members


def points_of(plan: Plan, side: str, *, singly: bool = False) -> Points:
    """The rows of X or Y. Features that are to be tested `singly` have their zeros tied."""
    table = table_of(plan.study, side)
    values = table.values
    if singly and side in plan.tied_zeros and table.zeros is not None:
        values = np.where(table.zeros, values.min(axis=0), values)
    points = measured(values, table.metric, table.source.name)
    if plan.averaging is None:
        return points
    weights = one_hot(plan.averaging).T
    weights /= weights.sum(axis=1, keepdims=True)

    def means(values: np.ndarray) -> np.ndarray:
        lowest = values.min(axis=0)  # so that means of zeros stay tied to the last bit
        return weights @ (values - lowest) + lowest

    return points.mapped(means)


def pairing_of(plan: Plan) -> Pairing:
    """X against the group labels where there are any, and else against Y."""
    return Pairing(points_of(plan, "x"), plan.factors or points_of(plan, "y"), plan.design)


def varying(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each column, whether it varies within every group."""
    return np.min([np.ptp(values[own], axis=0) for own in members(groups)], axis=0) > 0


@dataclass(frozen=True, eq=False)
class Comparison:
    """A comparison of the X–Y association between groups. `x` and `y` are free of the nuisance."""

    plan: Plan

    @property
    def groups(self) -> np.ndarray:
        return self.plan.factors[0]

    @property
    def levels(self) -> tuple[str, ...]:
        return self.plan.study.groups[0].levels

    @cached_property
    def x(self) -> Points:
        return residual_points(points_of(self.plan, "x"), self.alignment.nuisance)

    @cached_property
    def y(self) -> Points:
        return residual_points(points_of(self.plan, "y"), self.alignment.nuisance)

    def rankable(self, side: str) -> Rankable:
        """The features of X or Y, free of covariates and strata in a way that suits ranks."""
        values, q = points_of(self.plan, side, singly=True).values, self.alignment.nuisance
        return Rankable(values) if q is None else adjusted(values, self.groups, q)

    @cached_property
    def alignment(self) -> Alignment:
        return Alignment(self.groups, self.plan.design)

    @property
    def labellings(self) -> Labellings:
        return self.alignment.labellings
