"""The largest change in a feature pair's rank correlation between groups."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from kerdaa_cli.runtime.work import run, spans
from kerdaa_cli.stats.adjustment.partial_ranks import Rankable
from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.permutation.block_sums import Indicators, completed
from kerdaa_cli.stats.permutation.design import Labellings, numbered
from kerdaa_cli.stats.permutation.precision import Precision

FEWEST_FOR_FIXED_RANKS = 20  # below this, Spearman's far tail is heavier than that of its relabellings
MIN_PREVALENCE = 0.5
KEPT_PER_SCORE = 2500
CLIP = 0.9999


@dataclass(frozen=True, eq=False)
class Ranked:
    """The features that can enter a pair: their columns in the table, and their scaled ranks in rows."""

    columns: np.ndarray
    ranks: np.ndarray


def ranked(table: Rankable, prevalence: np.ndarray, groups: np.ndarray) -> Ranked:
    """The features that are non-zero in half of the samples and vary in every group."""
    columns = np.flatnonzero(prevalence >= MIN_PREVALENCE)
    ranks = table.take(columns).scaled(groups)
    varies = (np.abs(ranks) @ one_hot(groups) > 0).all(axis=1)
    return Ranked(columns[varies], ranks[varies])


def screen(r: np.ndarray, s: np.ndarray, weights: np.ndarray | float = 1) -> tuple[np.ndarray, np.ndarray]:
    """The pairs to follow, as rows of r and of s, chosen without the labels.

    |Σ r·s| finds pairs that are correlated, and Σ (r²−1)(s²−1) those whose correlation reverses. Samples are
    weighted by their information, or the first score would favour pairs that stray in the noisier group.
    """
    if len(r) * len(s) <= 2 * KEPT_PER_SCORE:
        return np.divmod(np.arange(len(r) * len(s)), len(s))
    kept = np.union1d(_largest(r * weights, s, absolute=True), _largest(r * r - 1, s * s - 1, absolute=False))
    i, j = np.divmod(kept, len(s))
    if len(kept) > 4 * KEPT_PER_SCORE:  # ties among copies of a feature: one copy stands for them all
        copies = numbered(map(bytes, r))[i] * len(s) + numbered(map(bytes, s))[j]
        first = np.unique(copies, return_index=True)[1]
        i, j = i[first], j[first]
    return i, j


def _largest(r: np.ndarray, s: np.ndarray, *, absolute: bool) -> np.ndarray:
    places, scores, floor = np.empty(0, dtype=int), np.empty(0), -np.inf
    tiles = spans(len(r), max((1 << 18) // len(s), 128))
    for rows, tile in zip(tiles, run(lambda rows: (r[rows] @ s.T).ravel(), tiles, "screening"), strict=True):
        if absolute:
            np.abs(tile, out=tile)
        new = np.flatnonzero(tile >= floor)
        places, scores = np.append(places, new + rows.start * len(s)), np.append(scores, tile[new])
        if len(scores) > KEPT_PER_SCORE:
            floor = np.partition(scores, -KEPT_PER_SCORE)[-KEPT_PER_SCORE] - 1e-11 * r.shape[1]
            places, scores = places[scores >= floor], scores[scores >= floor]
    return places


def fisher_scale(m: np.ndarray, n: np.ndarray) -> np.ndarray:
    """The standard error of the difference between two Fisher-transformed correlations."""
    return np.sqrt(1 / (m - 3) + 1 / (n - 3))


def _group_sums(rows: np.ndarray, totals: np.ndarray, z: Indicators) -> np.ndarray:
    """Each row's sum at [g, row, b]. Labellings run along the last axis so that rows gather quickly."""
    sums = np.empty((len(z.u), len(rows), z.u.shape[1]), rows.dtype)
    np.matmul(rows, z.u[:-1].swapaxes(1, 2), out=sums[:-1])
    return completed(sums, totals[:, None])


class Moments:
    """Features' sums and spreads within each group of a batch of labellings, at [g, feature, b]."""

    def __init__(self, ranks: np.ndarray, z: Indicators) -> None:
        squares = ranks * ranks
        self.mean = _group_sums(ranks, ranks.sum(axis=1), z)  # times the root of the group's size
        self.mean /= np.sqrt(z.sizes).astype(ranks.dtype)[:, None]
        spread = _group_sums(squares, squares.sum(axis=1), z)
        spread -= self.mean * self.mean
        spread[spread < 1e-6 * ranks.shape[1]] = np.inf  # a constant feature has correlation 0
        self.inverse = np.reciprocal(np.sqrt(spread, out=spread), out=spread)


class PairChanges:
    """max |atanh r_A − atanh r_B| / its standard error, over given pairs of fixed ranks."""

    def __init__(
        self,
        r: np.ndarray,
        s: np.ndarray,
        pairs: tuple[np.ndarray, ...],
        labellings: Labellings,
        dtype: Precision,
    ) -> None:
        self.labellings, self.dtype = labellings, dtype
        (x, self.i), (y, j) = (np.unique(side, return_inverse=True) for side in pairs)
        self.j = j + len(x)
        self.ranks = np.concatenate([r[x], s[y]]).astype(dtype)
        self.products = self.ranks[self.i]
        self.products *= self.ranks[self.j]
        self.totals = self.products.sum(axis=1)

    def __call__(self, labels: np.ndarray) -> np.ndarray:
        z = Indicators(labels, self.labellings.observed, len(self.labellings.cells), self.dtype)
        moments = Moments(self.ranks, z)
        comparisons = list(combinations(range(len(z.u)), 2))
        largest = np.ones((len(comparisons), len(labels)))
        for block in spans(len(self.i), 1024):
            sums = _group_sums(self.products[block], self.totals[block], z)
            for tile in spans(sums.shape[1], (1 << 15) // len(labels)):
                r = self._correlations(sums[:, tile], moments, self.i[block][tile], self.j[block][tile])
                # exp(2·atanh r) = (1 + r)/(1 − r), so only the winner needs a logarithm.
                below = 1 - r
                r += 1
                r /= below
                for best, (a, b) in zip(largest, comparisons, strict=True):
                    ratio = r[a] / r[b]
                    np.maximum(best, np.maximum(ratio.max(axis=0), 1 / ratio.min(axis=0)), out=best)
        scales = np.array([fisher_scale(z.sizes[a], z.sizes[b]) for a, b in comparisons])
        scales *= np.where(self.labellings.same_split(labels), np.sqrt(self.labellings.surplus), 1)
        return (np.log(largest) / (2 * scales)).max(axis=0)

    @staticmethod
    def _correlations(sums: np.ndarray, moments: Moments, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        means = moments.mean.take(i, axis=1)
        means *= moments.mean.take(j, axis=1)
        r = np.subtract(sums, means, out=means)
        r *= moments.inverse.take(i, axis=1)
        r *= moments.inverse.take(j, axis=1)
        return r.clip(-CLIP, CLIP, out=r)
