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


def scaled_ranks(values: np.ndarray, groups: np.ndarray, offsets: np.ndarray | None = None) -> np.ndarray:
    """Features in rows, ranked within each group to mean 0 and mean square 1, or 0 where constant.

    `offsets` are subtracted from the ranks, in units of the group's size.
    """
    scaled = np.empty(values.shape[::-1])
    for own in members(groups):
        ranks = mid_ranks(np.ascontiguousarray(values[own].T)) - (len(own) - 1) / 2
        if offsets is not None:
            ranks -= len(own) * (offsets[own] - offsets[own].mean(axis=0)).T * ranks.any(axis=1)[:, None]
        spread = np.sqrt(np.vecdot(ranks, ranks) / len(own))
        scaled[:, own] = ranks / np.where(spread > 0, spread, 1)[:, None]
    return scaled
