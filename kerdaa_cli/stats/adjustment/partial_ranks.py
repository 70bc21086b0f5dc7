"""Removing covariates and strata from features that are then ranked.

Ranks magnify whatever orders values that were tied or close. Plain residuals would be ordered there by the
covariates, alike in every feature, and that would pass for a correlation. So a feature with many ties is
ranked first and adjusted afterwards, as in a partial Spearman correlation.
"""

from dataclasses import dataclass, replace

import numpy as np

from kerdaa_cli.runtime.work import spans
from kerdaa_cli.stats.adjustment.covariates import basis, residuals
from kerdaa_cli.stats.adjustment.gaps import patterns
from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.geometry.ranks import mid_ranks, scaled_ranks
from kerdaa_cli.stats.permutation.design import members

TIED = 0.2  # of a group, on one value


@dataclass(frozen=True, eq=False)
class Rankable:
    """Features in columns, NaN where unmeasured, and what to subtract from their quantiles."""

    values: np.ndarray
    offsets: np.ndarray | None = None

    def take(self, columns: np.ndarray | list[int]) -> "Rankable":
        return Rankable(self.values[:, columns], None if self.offsets is None else self.offsets[:, columns])

    def scaled(self, groups: np.ndarray) -> np.ndarray:
        return scaled_ranks(self.values, groups, self.offsets)


def adjusted(values: np.ndarray, groups: np.ndarray, q: np.ndarray) -> Rankable:
    """Free of the basis q, which holds the groups. A feature is fitted on the samples that have it."""
    if not np.isnan(values.min()):
        return _adjusted(values, groups, q)
    result, offsets = values.copy(), np.zeros(values.shape)
    for rows, columns in patterns(np.isnan(values)):
        if len(rows):
            cells = np.ix_(rows, columns)
            part = _adjusted(values[cells], groups[rows], basis(q[rows]))
            result[cells], offsets[cells] = part.values, 0 if part.offsets is None else part.offsets
    return Rankable(result, offsets if offsets.any() else None)


def spearman(x: Rankable, y: Rankable, i: np.ndarray, j: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The correlation of columns i of x with columns j of y, at [pair, group], in the samples with both."""
    z, found = one_hot(groups), []
    (left, i), (right, j) = np.unique(i, return_inverse=True), np.unique(j, return_inverse=True)
    x, y = x.take(left), y.take(right)
    r, s = x.scaled(groups), y.scaled(groups)
    for run in spans(len(i), 1024):
        a, b = r[i[run]], s[j[run]]
        gaps = np.isnan(x.values[:, i[run]] + y.values[:, j[run]])
        if gaps.any():
            both = x.take(i[run]), y.take(j[run])
            a, b = (replace(t, values=np.where(gaps, np.nan, t.values)).scaled(groups) for t in both)
        found.append(np.vecdot((a * b)[:, None], z.T) / (~gaps.T @ z).clip(1))
    return np.concatenate(found).clip(-1, 1)


def _adjusted(values: np.ndarray, groups: np.ndarray, q: np.ndarray) -> Rankable:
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
    for group in range(groups.max() + 1 if groups.any() else 0):
        inside = groups == group
        # In this rotation of the basis, the normal equations for one group against the rest are diagonal.
        shares, axes = np.linalg.eigh(q[inside].T @ q[inside])
        rotated = q @ axes
        ours, theirs = (np.mean(left[rows] ** 2, axis=0) for rows in (inside, ~inside))
        weight = ((theirs + 1e-300) / (ours + 1e-300)).clip(1e-4, 1e4)
        moments = rotated.T @ np.where(inside[:, None], left * weight, left)
        left -= rotated @ (moments / (1 + np.outer(shares, weight - 1)))
    return left
