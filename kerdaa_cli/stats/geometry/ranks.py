"""Mid-ranks. (Importing scipy.stats for them would take longer than a whole small analysis.)"""

import numpy as np

from kerdaa_cli.stats.permutation.design import members


def mid_ranks(rows: np.ndarray) -> np.ndarray:
    """The ranks within each row, from 0, with ties at their mean."""
    n = rows.shape[1]
    order = np.argsort(rows, axis=1) + n * np.arange(len(rows))[:, None]
    ordered = rows.take(order)
    starts = np.ones(rows.shape, dtype=bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=starts[:, 1:])
    ranks = np.empty(rows.size)
    if starts.all():
        ranks[order] = np.arange(n)
    else:
        first = np.flatnonzero(starts)
        lengths = np.diff(first, append=rows.size)
        ranks[order.ravel()] = np.repeat(first % n + (lengths - 1) / 2, lengths)
    return ranks.reshape(rows.shape)


def group_ranks(values: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Features in rows: some samples' ranks, with NaN where unmeasured, and how many have each feature."""
    rows = np.ascontiguousarray(values[own].T)
    gaps = np.isnan(rows)
    ranks = mid_ranks(rows)  # NaN sorts last, so it moves no other rank
    ranks[gaps] = np.nan
    return ranks, len(own) - gaps.sum(axis=1, keepdims=True)


def scaled_ranks(values: np.ndarray, groups: np.ndarray, offsets: np.ndarray | None = None) -> np.ndarray:
    """Features in rows, ranked within each group to mean 0 and mean square 1, or 0 where constant or NaN.

    `offsets` are subtracted from the ranks, in units of the group's size.
    """
    scaled = np.empty(values.shape[::-1])
    for own in members(groups):
        ranks, size = group_ranks(values, own)
        measured, size = ~np.isnan(ranks), size.clip(1)
        ranks = np.where(measured, ranks - (size - 1) / 2, 0)
        if offsets is not None:
            shifts = offsets[own].T * measured
            ranks -= (
                (size * shifts - shifts.sum(axis=1, keepdims=True))
                * measured
                * ranks.any(axis=1, keepdims=True)
            )
        spread = np.sqrt(np.vecdot(ranks, ranks)[:, None] / size)
        scaled[:, own] = ranks / np.where(spread > 0, spread, 1)
    return scaled
