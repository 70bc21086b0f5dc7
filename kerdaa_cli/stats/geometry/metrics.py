"""Inner products and distances between the rows of a table."""

from itertools import product

import numpy as np

from kerdaa_cli.runtime.work import run, spans
from kerdaa_cli.stats.geometry.triangle import Triangle

CACHED_CELLS = 1 << 16
BLOCK_CELLS = 1 << 20  # of the features that every row goes through before the next ones
SPARSE = 0.35  # the share of cells that are not 0, below which it pays to visit only those


def inner_products(features: np.ndarray) -> Triangle:
    return Triangle.build(len(features), lambda a, b: features[a] @ features[b].T, "distances")


def pairwise(features: np.ndarray, metric: str) -> Triangle:
    """SciPy's distances, summed feature by feature, in tiles whose rows stay in the cache."""
    from scipy.spatial.distance import cdist

    features = np.ascontiguousarray(features)
    side = int(np.clip(CACHED_CELLS // features.shape[1], 16, 128))
    return Triangle.build(
        len(features), lambda a, b: cdist(features[a], features[b], metric), "distances", side
    )


def bray_curtis(values: np.ndarray) -> np.ndarray:
    """Σ|a − b| / Σ(a + b), for values that are not negative."""
    if np.count_nonzero(values) > SPARSE * values.size:
        totals = values.sum(axis=1)
        return pairwise(values, "cityblock").whole(lambda tile: tile.values / tile.both(totals))
    minima = _summed_minima(values)
    totals = minima.diagonal()
    return minima.whole(lambda tile: (tile.both(totals) - 2 * tile.values) / tile.both(totals))


def _summed_minima(values: np.ndarray) -> Triangle:
    """Σ min(a, b), over the features that a has. Terms are added in one order, so equal rows tie exactly."""
    n = len(values)
    sums = np.zeros((n, n))
    blocks = [np.ascontiguousarray(values[:, span].T) for span in spans(values.shape[1], BLOCK_CELLS // n)]

    def add(rows: slice) -> None:
        for block, i in product(blocks, range(rows.start, rows.stop)):
            start = min(i, n - 2)  # NumPy would sum a lone column in another order
            present = block[:, i].nonzero()[0]
            others = block[present, start:]
            sums[i, start:] += np.minimum(others, block[present, i, None], out=others).sum(axis=0)

    list(run(add, spans(n, 64), "distances"))
    return Triangle.of(sums).mapped(lambda t: t.values if t.mirrored else np.maximum(t.values, t.values.T))


def jaccard(values: np.ndarray) -> np.ndarray:
    """The share of the features in either sample that are not in both."""
    shared = inner_products((values != 0).astype(np.float32))
    present = shared.diagonal().astype(float)
    return shared.whole(lambda tile: 1 - tile.values / (tile.both(present) - tile.values))
