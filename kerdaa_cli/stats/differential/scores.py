"""Features as ranks within each group, with one distribution in every group.

Groups differ in how abundant, how variable and how often detected a feature is. None of that is a change of
association, and none of it is left in these scores.
"""

from dataclasses import dataclass

import numpy as np

from kerdaa_cli.stats.adjustment.covariates import residuals
from kerdaa_cli.stats.adjustment.partial_ranks import Rankable
from kerdaa_cli.stats.geometry.ranks import group_ranks
from kerdaa_cli.stats.permutation.design import members

HIGHEST_FLOOR = 0.9  # a feature with a larger share of one group at its lowest value has too few others


@dataclass(frozen=True, eq=False)
class Scores:
    """Features in rows. Each has its pooled variance in every group, so a rare feature weighs little."""

    values: np.ndarray
    columns: np.ndarray  # of the table
    floors: np.ndarray  # the share of each group that is tied at the bottom
    spreads: np.ndarray  # the standard deviation of the quantiles
    quantiles: np.ndarray  # 0 at the floor, and NaN where unmeasured


def scores_of(table: Rankable, groups: np.ndarray, q: np.ndarray | None) -> Scores:
    """Those of the features that vary in every group, free of the basis q, ordered by their values."""
    owned = members(groups)
    quantiles, floors = np.empty(table.values.shape[::-1]), np.zeros(table.values.shape[1])
    for own in owned:
        ranks, size = group_ranks(table.values, own)
        quantiles[:, own] = (ranks + 0.5) / size.clip(1)
        lowest = np.fmin.reduce(ranks, axis=1)  # the mid-rank of k tied values is (k − 1)/2
        floors = np.fmax(floors, np.where(lowest > 0, (2 * lowest + 1) / size[:, 0].clip(1), 0))
    values, varies = np.empty(quantiles.shape), np.ones(len(floors), dtype=bool)
    spreads = np.empty((len(owned), len(floors)))
    for own, spread in zip(owned, spreads, strict=True):
        u = quantiles[:, own]
        under, gaps = u <= floors[:, None], np.isnan(u)
        quantiles[:, own] = np.where(under, 0, u)
        u = np.where(under, _mean(u, under), u)
        varies &= np.fmax.reduce(u, axis=1) - np.fmin.reduce(u, axis=1) > 1e-9
        if table.offsets is not None:
            u -= table.offsets[own].T
        u = np.where(gaps, 0, u - _mean(u, ~gaps))
        spread[:] = np.vecdot(u, u)
        values[:, own] = u / np.sqrt(spread.clip(1e-30) / (len(own) - 1))[:, None]
    pooled = np.sqrt(spreads.sum(axis=0) / len(groups))
    values *= pooled[:, None]
    varies &= (spreads > 1e-12).all(axis=0)
    kept = np.flatnonzero(varies & (floors <= max(HIGHEST_FLOOR, floors[varies].min(initial=1))))
    # Ranks tie in many later choices, and the order of the table's columns must decide none of them.
    kept = kept[
        np.argsort(np.vecdot(values, np.cos(np.arange(len(groups)) ** 2))[kept].round(9), kind="stable")
    ]
    values = values[kept] if q is None else np.ascontiguousarray(residuals(values[kept].T, q).T)
    return Scores(values, kept, floors[kept], pooled[kept], quantiles[kept].astype(np.float32))


def _mean(rows: np.ndarray, counted: np.ndarray) -> np.ndarray:
    return np.sum(rows, axis=1, where=counted, keepdims=True) / counted.sum(axis=1, keepdims=True).clip(1)


def standardised(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """With mean 0 and mean square 1 in every group, or 0 where constant."""
    z = (groups == np.arange(groups.max() + 1)[:, None]).astype(rows.dtype)
    means = z.T / z.sum(axis=1)
    centred = rows - rows @ means @ z
    squares = centred**2 @ means
    centred *= np.where(squares > 1e-12 * squares.max(axis=1, keepdims=True), squares, np.inf) ** -0.5 @ z
    return centred
