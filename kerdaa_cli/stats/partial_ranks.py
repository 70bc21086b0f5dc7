"""Removing covariates and strata from features that are then ranked.

Ranks magnify whatever orders values that were tied or close. Plain residuals would be ordered there by the
covariates, alike in every feature, and that would pass for a correlation.
"""

import numpy as np

from kerdaa_cli.stats.covariates import residuals
from kerdaa_cli.stats.design import members
from kerdaa_cli.stats.ranks import mid_ranks

TIED = 0.2  # of a group, on one value


def rankable_residuals(
    values: np.ndarray, groups: np.ndarray, q: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Residuals from the basis q, which holds the groups, with each group weighted by its own precision."""
    left = residuals(_untied(values, groups, rng), q)
    for own in members(groups):
        inside = np.isin(np.arange(len(groups)), own)
        # In this rotation of the basis, the normal equations for one group against the rest are diagonal.
        shares, axes = np.linalg.eigh(q[inside].T @ q[inside])
        rotated = q @ axes
        ours, theirs = (np.mean(left[rows] ** 2, axis=0) for rows in (inside, ~inside))
        weight = ((theirs + 1e-300) / (ours + 1e-300)).clip(1e-4, 1e4)
        moments = rotated.T @ np.where(inside[:, None], left * weight, left)
        left -= rotated @ (moments / (1 + np.outer(shares, weight - 1)))
    return left


def _untied(values: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A feature with many ties becomes its ranks in each group, with the ties in a random order."""
    tied = np.zeros(values.shape[1], dtype=bool)
    for own in members(groups):
        ordered, run = np.sort(values[own], axis=0), max(int(TIED * len(own)), 1)
        tied |= (ordered[run:] == ordered[:-run]).any(axis=0)
    values = values.copy()
    for own in members(groups):
        ranks = mid_ranks(np.ascontiguousarray(values[np.ix_(own, tied)].T))
        values[np.ix_(own, tied)] = mid_ranks(ranks + rng.random(ranks.shape) / 4).T / len(own)
    return values
