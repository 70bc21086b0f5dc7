"""Removing the differences in location and scale that would pass for a difference in association."""

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.stats.centring import one_hot
from kerdaa_cli.stats.covariates import basis, residuals
from kerdaa_cli.stats.design import Design
from kerdaa_cli.stats.points import Points

SCALED_STRATUM = 10


def nuisance(groups: np.ndarray, design: Design) -> np.ndarray | None:
    """A basis of the covariates and strata, or None without them.

    The groups are fitted with them: otherwise a shift between groups would leak into a covariate that
    tracks the group, and from there into both tables.
    """
    columns = design.fitted_strata() + ([] if design.covariates is None else [design.covariates])
    return basis(one_hot(groups), *columns) if columns else None


def without_nuisance(points: Points, groups: np.ndarray, design: Design) -> Points:
    """The points with their covariates and strata projected out."""
    q = nuisance(groups, design)
    return points if q is None else points.mapped(lambda values: residuals(values, q))


def align(points: Points, groups: np.ndarray, strata: np.ndarray | None = None) -> Points:
    """Give each group mean 0 and total unbiased variance 1, and large strata a common scale."""
    z = one_hot(groups)
    sizes = z.sum(axis=0)
    centred = points.mapped(lambda values: values - ((z.T @ values) / sizes[:, None])[groups])
    norms = centred.squared_norms()
    if not (norms @ z > 1e-24 * np.abs(points.squared_norms()) @ z).all():
        raise InputError(
            f"{points.name}: the table is constant within one of the groups, so it has no association there.",
            "Check the group column, and that the table holds measurements for every group.",
        )
    weights = np.ones(len(groups))
    # Groups and strata overlap unevenly, so their scales are fitted in turns.
    for _ in range(1 if strata is None else 10):
        if strata is not None:
            weights /= _relative_spread(norms * weights, strata)
        weights /= ((norms * weights) @ z / (sizes - 1))[groups]
    scale = np.sqrt(weights)[:, None]
    return centred.mapped(lambda values: values * scale)


def _relative_spread(norms: np.ndarray, strata: np.ndarray) -> np.ndarray:
    sizes = np.bincount(strata)
    spread = np.bincount(strata, weights=norms) / sizes / norms.mean()
    return np.where((sizes >= SCALED_STRATUM) & (spread > 1e-12), spread, 1)[strata]
