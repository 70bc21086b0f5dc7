"""Multiscale graph correlation (Vogelstein and others, 2019)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from kerdaa_cli.runtime.work import run, spans
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.dependence.scale_map import Moments, ScaleMap
from kerdaa_cli.stats.geometry.centring import row_tiles
from kerdaa_cli.stats.permutation.pvalues import Outcome, permuted

BATCH_CELLS = 1 << 23


@dataclass(frozen=True, eq=False)
class Multiscale:
    outcome: Outcome
    scale: tuple[int, int]  # the numbers of nearest neighbours in X and in Y, a sample itself included
    correlations: np.ndarray  # at every scale


def mgc(pairing: Pairing) -> Multiscale:
    """Centring and ranking are done once; a permutation only moves them."""
    n, draws = len(pairing.x), pairing.draws
    y_distances = pairing.y.exact_distances()
    y_ranks, y_counts = _dense_ranks(y_distances), np.bincount(pairing.observed, minlength=len(y_distances))
    y = _centred(y_distances, y_ranks, y_counts)
    width = int(y_ranks.max()) + 1
    p, offsets, x = _fixed_side(pairing.x.exact_distances(), width)
    tiles = row_tiles(p)
    shape = (n - 1) * (n - 4) / 4 - 0.5
    threshold = 2 * betaincinv(shape, shape, 1 - 0.02 / (n - 1)) - 1

    def moved(table: np.ndarray, rows: np.ndarray) -> Iterator[np.ndarray]:
        """table[rows][:, rows], tile by tile."""
        if len(table) < n:  # of group labels
            wide = table.take(rows, axis=1)
            return (wide.take(rows[tile], axis=0) for tile in tiles)
        return (table.take(rows[tile], axis=0).take(rows, axis=1, mode="wrap") for tile in tiles)

    def fill(local: ScaleMap, rows: np.ndarray) -> Moments:
        """Put a draw's products into the map, and give Y's moments under that draw."""
        counts = np.bincount(rows, minlength=len(y_counts))
        q, moments = y if (counts == y_counts).all() else _centred(y_distances, y_ranks, counts)
        local.sums.fill(0)
        for tile, products, ranks in zip(tiles, moved(q, rows), moved(y_ranks, rows), strict=True):
            products *= p[tile]
            np.add.at(local.sums.ravel(), (offsets[tile] + ranks).ravel(), products.ravel())
        return moments

    def batch(span: slice) -> list[float]:
        local = ScaleMap(x, width)
        return [local.smoothed(fill(local, rows), threshold)[0] for rows in draws.rows(span.start, span.stop)]

    null = np.concatenate(list(run(batch, spans(len(draws), BATCH_CELLS // n**2), "mgc")))
    observed = ScaleMap(x, width)
    moments = fill(observed, pairing.observed)
    scale = observed.smoothed(moments, threshold)[1]
    return Multiscale(permuted("distance", "dependence", null), scale, observed.rows(moments, 0, n))


def _fixed_side(distances: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray, Moments]:
    """X's centred distances, where the row of each one's rank starts in the map, and X's moments."""
    n, ranks = len(distances), _dense_ranks(distances)
    centred, moments = _centred(distances, ranks, np.ones(n, dtype=int))
    # Transposed, as the formula pairs Pᵢⱼ with Qⱼᵢ. P's zero diagonal serves for both.
    p = centred.T.copy()
    np.fill_diagonal(p, 0)
    return p, np.multiply(ranks.T, width, dtype=np.min_scalar_type(n * width), order="C"), moments


def _centred(distances: np.ndarray, ranks: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, Moments]:
    """For the distances between distinct rows that occur `counts` times."""
    n, scales = counts.sum(), int(ranks.max()) + 1
    centred = distances - counts @ distances / (n - 1)
    sums, squares = np.zeros((2, scales))
    for rows in row_tiles(centred):
        own = np.arange(rows.start, rows.stop)[:, None] == np.arange(len(counts))
        weighted = counts[rows, None] * (counts - own) * centred[rows]
        outer = np.maximum(ranks[rows], ranks[:, rows].T)
        sums += np.bincount(ranks[rows].ravel(), weighted.ravel(), scales)
        squares += np.bincount(outer.ravel(), (weighted * centred[:, rows].T).ravel(), scales)
    means = sums.cumsum() / n
    variance = squares.cumsum() - means**2
    inverse = 1 / np.sqrt(np.where(variance > 1e-14 * abs(variance[-1]), variance, np.inf))
    return centred, Moments(means, inverse)


def _dense_ranks(distances: np.ndarray) -> np.ndarray:
    """Within each column of a symmetric matrix, from 0. The fewer their bytes, the more stay in the cache."""
    ranks = np.zeros(distances.shape, dtype=np.min_scalar_type(len(distances)))
    for rows in row_tiles(distances):
        order = np.argsort(distances[rows], axis=1)
        ordered = np.take_along_axis(distances[rows], order, axis=1)
        rises = ordered[:, 1:] != ordered[:, :-1]
        np.put_along_axis(ranks[rows], order[:, 1:], rises.cumsum(axis=1), axis=1)
    return np.ascontiguousarray(ranks.T)
