"""Removing covariates and strata from features that are then ranked.

Ranks magnify whatever orders values that were tied or close. Plain residuals would be ordered there by the
covariates, alike in every feature, and that would pass for a correlation. So a feature with many ties is
ranked first and adjusted afterwards, as in a partial Spearman correlation.
"""

from dataclasses import dataclass

import numpy as np

from kerdaa_cli.stats.adjustment.covariates import residuals
from kerdaa_cli.stats.geometry.ranks import mid_ranks, scaled_ranks
from kerdaa_cli.stats.permutation.design import members

TIED = 0.2  # of a group, on one value


@dataclass(frozen=True, eq=False)
class Rankable:
    """Features in columns, and what to subtract from their ranks, as a share of the group's size."""

    values: np.ndarray
    offsets: np.ndarray | None = None

    def take(self, columns: np.ndarray | list[int]) -> "Rankable":
        return Rankable(self.values[:, columns], None if self.offsets is None else self.offsets[:, columns])

    def scaled(self, groups: np.ndarray) -> np.ndarray:
        return scaled_ranks(self.values, groups, self.offsets)


def adjusted(values: np.ndarray, groups: np.ndarray, q: np.ndarray) -> Rankable:
    """Free of the basis q, which holds the groups."""
    tied = np.zeros(values.shape[1], dtype=bool)
    for own in members(groups):
        ordered, run = np.sort(values[own], axis=0), max(int(TIED * len(own)), 1)
        tied |= (ordered[run:] == ordered[:-run]).any(axis=0)
    fitted = values.copy()
    for own in members(groups):
        ranks = mid_ranks(np.ascontiguousarray(values[np.ix_(own, tied)].T))
        fitted[np.ix_(own, tied)] = (ranks.T + 0.5) / len(own) - 0.5
    left = _weighted_residuals(fitted, groups, q)
    return Rankable(np.where(tied, values, left), (fitted - left) * tied if tied.any() else None)


def _weighted_residuals(values: np.ndarray, groups: np.ndarray, q: np.ndarray) -> np.ndarray:
    """Each group counts by its precision, or a noisy group's chance slopes would swamp a quiet one."""
    left = residuals(values, q)
    for group in range(groups.max() + 1):
        inside = groups == group
        # In this rotation of the basis, the normal equations for one group against the rest are diagonal.
        shares, axes = np.linalg.eigh(q[inside].T @ q[inside])
        rotated = q @ axes
        ours, theirs = (np.mean(left[rows] ** 2, axis=0) for rows in (inside, ~inside))
        weight = ((theirs + 1e-300) / (ours + 1e-300)).clip(1e-4, 1e4)
        moments = rotated.T @ np.where(inside[:, None], left * weight, left)
        left -= rotated @ (moments / (1 + np.outer(shares, weight - 1)))
    return left
