"""Multiscale graph correlation (Vogelstein and others, 2019)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import label
from scipy.special import betaincinv

from kerdaa_cli.runtime.work import run, spans
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.permutation.pvalues import Outcome, permuted


@dataclass(frozen=True, eq=False)
class Multiscale:
    outcome: Outcome
    scale: tuple[int, int]  # the numbers of nearest neighbours in X and in Y, a sample itself included
    correlations: np.ndarray  # at every scale


class Side:
    """One table's centred distances and their ranks, between distinct rows that occur `counts` times."""

    def __init__(self, distances: np.ndarray, counts: np.ndarray) -> None:
        self.counts, n = counts, counts.sum()
        self.centred = distances - counts @ distances / (n - 1)
        self.ranks = _dense_ranks(distances)
        self.scales = int(self.ranks.max()) + 1
        weighted = (np.outer(counts, counts) - np.diag(counts)) * self.centred
        self.means = self._cumulative(self.ranks, weighted) / n
        variance = self._cumulative(np.maximum(self.ranks, self.ranks.T), weighted * self.centred.T)
        variance -= self.means**2
        self.inverse = 1 / np.sqrt(np.where(variance > 1e-14 * abs(variance[-1]), variance, np.inf))

    def _cumulative(self, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.bincount(ranks.ravel(), weights.ravel(), self.scales).cumsum()


def _dense_ranks(distances: np.ndarray) -> np.ndarray:
    """Within each column of a symmetric matrix, from 0."""
    order = np.argsort(distances, axis=1)
    ordered = np.take_along_axis(distances, order, axis=1)
    ranks = np.zeros(distances.shape, dtype=np.int32)
    np.put_along_axis(ranks, order[:, 1:], (ordered[:, 1:] != ordered[:, :-1]).cumsum(axis=1), axis=1)
    return ranks.T


def mgc(pairing: Pairing) -> Multiscale:
    """Centring and ranking are done once; a permutation only moves them."""
    n, draws = len(pairing.x), pairing.draws
    x = Side(pairing.x.exact_distances(), np.ones(n, dtype=int))
    y_distances = pairing.y.exact_distances()
    y = Side(y_distances, np.bincount(pairing.observed, minlength=len(y_distances)))
    # Transposed, as the formula pairs Pᵢⱼ with Qⱼᵢ. P's zero diagonal serves for both.
    p, offsets = x.centred.T.copy(), np.multiply(x.ranks.T, y.scales, dtype=np.intp, order="C")
    np.fill_diagonal(p, 0)
    y_ranks = np.ascontiguousarray(y.ranks)
    shape = (n - 1) * (n - 4) / 4 - 0.5
    threshold = 2 * betaincinv(shape, shape, 1 - 0.02 / (n - 1)) - 1

    def local_correlations(rows: np.ndarray) -> np.ndarray:
        counts = np.bincount(rows, minlength=len(y_distances))
        own = y if np.array_equal(counts, y.counts) else Side(y_distances, counts)
        products = own.centred.take(rows, axis=0).take(rows, axis=1, mode="wrap")
        products *= p
        cells = offsets + y_ranks.take(rows, axis=0).take(rows, axis=1, mode="wrap")
        local: np.ndarray = np.bincount(cells.ravel(), products.ravel(), x.scales * y.scales)
        local = local.reshape(x.scales, y.scales)
        np.cumsum(local, axis=0, out=local)
        np.cumsum(local, axis=1, out=local)
        local -= np.outer(x.means, own.means)
        local *= x.inverse[:, None]
        local *= own.inverse
        return np.minimum(local, 1, out=local)

    def batch(span: slice) -> list[float]:
        return [
            _smoothed(local_correlations(rows), threshold)[0] for rows in draws.rows(span.start, span.stop)
        ]

    null = np.concatenate(list(run(batch, spans(len(draws), max(2**21 // n**2, 1)), "mgc")))
    observed = local_correlations(pairing.observed)
    return Multiscale(permuted("distance", "dependence", null), _smoothed(observed, threshold)[1], observed)


def _smoothed(local: np.ndarray, threshold: float) -> tuple[float, tuple[int, int]]:
    """The maximum over the largest region above the threshold, if it is large enough; else the last cell."""
    rows, columns = local.shape
    needed = math.ceil(0.02 * max(rows, columns)) * min(rows, columns)
    above = local > max(threshold, local[-1, -1] + 1e-12)
    if np.count_nonzero(above) >= needed:
        regions = label(above)[0]
        areas = np.bincount(regions[above])
        if areas.max() >= needed:
            inside = np.flatnonzero(regions == areas.argmax())[::-1]  # a tie goes to the larger scale
            row, column = divmod(int(inside[local.take(inside).argmax()]), columns)
            return float(local[row, column]), (row + 1, column + 1)
    return float(local[-1, -1]), (rows, columns)
