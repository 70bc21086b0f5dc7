"""The pairs of columns to follow, chosen without the labels.

Each column keeps its own best partners. A screen for the best pairs overall would fill up with the
near-copies of one cluster.
"""

from typing import NamedTuple

import numpy as np

from kerdaa_cli.runtime.work import run, spans
from kerdaa_cli.stats.differential.modules import Columns

TILE_CELLS = 1 << 20


class Screened(NamedTuple):
    """Rows i of X with rows j of Y."""

    i: np.ndarray
    j: np.ndarray
    of_features: np.ndarray  # whether one is the other's most correlated feature
    of_columns: np.ndarray  # whether one is the other's most correlated column, or its likeliest reversal


def partners(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of a, the row of b with the largest product in size; and the same for each row of b."""
    a, b = a.astype(np.float32, copy=False), b.astype(np.float32, copy=False)

    def tile(rows: slice) -> tuple[np.ndarray, ...]:
        sizes = a[rows] @ b.T
        np.abs(sizes, out=sizes)
        best = sizes.max(axis=0)
        return sizes.argmax(axis=1), best, (sizes == best).argmax(axis=0) + rows.start

    found = list(run(tile, spans(len(a), max(TILE_CELLS // len(b), 128)), "screening"))
    of_a, sizes, of_b = zip(*found, strict=True)
    return np.concatenate(of_a), np.array(of_b)[np.argmax(sizes, axis=0), np.arange(len(b))]


def reversal_scores(rows: np.ndarray) -> np.ndarray:
    """Two columns whose correlation reverses between groups have correlated squares.

    They are not centred, so no product is negative, and all have the same sum.
    """
    return rows**2


def screen(x: Columns, y: Columns, information: np.ndarray | float = 1) -> Screened:
    """Samples count by their information, or this would favour pairs that stray in the noisier group."""
    width, weighted = len(y.values), (x.values * information).astype(x.values.dtype)

    def places(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        of_a, of_b = partners(a, b)
        return np.concatenate([np.arange(len(a)) * width + of_a, of_b * width + np.arange(len(b))])

    features = places(weighted[: len(x.features)], y.values[: len(y.features)])
    columns = np.concatenate(
        [places(weighted, y.values), places(*map(reversal_scores, (x.values, y.values)))]
    )
    chosen = np.union1d(features, columns)
    return Screened(*np.divmod(chosen, width), np.isin(chosen, features), np.isin(chosen, columns))
