"""Mid-ranks. (Importing scipy.stats for them would take longer than a whole small analysis.)"""

import numpy as np

from kerdaa_cli.stats.permutation.design import members


def mid_ranks(rows: np.ndarray) -> np.ndarray:
    """The ranks within each row, from 0, with ties at their mean."""
    n = rows.shape[1]
    order = np.argsort(rows, axis=1) + n * np.arange(len(rows))[:, None]
    first, lengths = _runs(rows.take(order))
    ranks = np.empty(rows.size)
    if len(first) == rows.size:
        ranks[order] = np.arange(n)
    else:
        ranks[order.ravel()] = np.repeat(first % n + (lengths - 1) / 2, lengths)
    return ranks.reshape(rows.shape)


def tie_bounds(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's order, and for each value how many of its row lie below it, and how many up to it."""
    n = rows.shape[1]
    order = np.argsort(rows, axis=1).astype(np.int32)
    places = (order + n * np.arange(len(rows))[:, None]).ravel()
    first, lengths = _runs(rows.take(places).reshape(rows.shape))
    below, through = np.empty((2, rows.size), np.int32)
    below[places], through[places] = np.repeat(first % n, lengths), np.repeat(first % n + lengths, lengths)
    return order, below.reshape(rows.shape), through.reshape(rows.shape)


def _runs(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of equal values starts, in the flattened rows, and its length."""
    starts = np.ones(ordered.shape, dtype=bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=starts[:, 1:])
    first = np.flatnonzero(starts)
    return first, np.diff(first, append=ordered.size)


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
