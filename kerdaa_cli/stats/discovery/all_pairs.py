"""The change in Spearman correlation of every feature pair, against the null of all pairs pooled.

Pairs come in tiles, and only counts leave a tile, so memory does not grow with pairs × relabellings.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from kerdaa_cli.runtime.work import run, spans
from kerdaa_cli.stats.adjustment.partial_ranks import Rankable
from kerdaa_cli.stats.differential.rank_pairs import CLIP, fisher_scale
from kerdaa_cli.stats.discovery.reranking import GroupRanks, Reranker, common_scale
from kerdaa_cli.stats.permutation.design import Labellings, members
from kerdaa_cli.stats.permutation.precision import Precision

TILE_SIDE = 512  # features
CACHED_CELLS = 1 << 16  # statistics in hand at once
RANKED_CELLS = 1 << 22  # samples × features × labellings in hand at once
PART_COST = 5 * 10**9  # in multiplications: a fraction of a second
STEPS = 256  # for each unit of the statistic, at which the pooled null is counted
DAMPING = 0.5  # gives sparse features about a normal tail near z = 5
TIE = 1e-5  # single precision errs by less

Tile = tuple[slice, slice]
Part = tuple[Tile, slice]  # a tile and a run of relabellings


@dataclass(frozen=True, eq=False)
class Tables:
    """X and Y with features in rows, on a common scale, and any offsets of their ranks."""

    x: np.ndarray
    y: np.ndarray
    labellings: Labellings
    offsets: tuple[np.ndarray, np.ndarray] | None = None

    @classmethod
    def of(cls, x: Rankable, y: Rankable, labellings: Labellings) -> "Tables":
        r, s = (common_scale(table.values, labellings.observed) for table in (x, y))
        if x.offsets is None and y.offsets is None:
            return cls(r, s, labellings)
        u, v = (np.zeros_like(t.values.T) if t.offsets is None else t.offsets.T for t in (x, y))
        return cls(r, s, labellings, (u, v))

    def tiles(self) -> list[Tile]:
        return list(product(spans(len(self.x), TILE_SIDE), spans(len(self.y), TILE_SIDE)))

    def reranker(self, tile: Tile) -> Reranker:
        def stacked(x: np.ndarray, y: np.ndarray) -> np.ndarray:
            return np.concatenate([x[tile[0]], y[tile[1]]])

        return Reranker(stacked(self.x, self.y), stacked(*self.offsets) if self.offsets else None)


@dataclass(frozen=True, eq=False)
class Observed:
    """The leading pairs, the largest change first, and how many of all pairs lie at each step."""

    tables: Tables
    i: np.ndarray
    j: np.ndarray
    statistics: np.ndarray
    floors: np.ndarray  # the least that a relabelled |statistic| must be to tie
    steps: np.ndarray
    histogram: np.ndarray


@dataclass(frozen=True, eq=False)
class Counts:
    """What one part adds to the null."""

    pairs: np.ndarray  # the leading pairs in this tile
    reached: np.ndarray  # how often each was reached
    largest: np.ndarray  # for each relabelling
    histogram: np.ndarray


def damping(group: GroupRanks, tied_share: np.ndarray) -> np.ndarray:
    """At [b, feature]: 1 without ties, and less for mostly zeros. A correlation is shrunk by its root.

    A few non-zero values can coincide by chance, far more often than Fisher's z expects. That tail grows
    as γ²/√g, where γ is the feature's skewness, which is about that of the indicator of its largest tie.
    """
    g = group.sizes[:, None]
    # The group with fewer zeros must be damped as much as the mixed groups that it is set against.
    tied = np.maximum(group.largest_tie, tied_share * g)
    squared_skewness = (tied - 1).clip(0) ** 2 / (g * (g - tied).clip(1))
    return 1 / (1 + DAMPING * squared_skewness / np.sqrt(g))


class _Odds:
    """exp(2·atanh r) = (1 + r)/(1 − r) within one group, for the first `p` features against the rest."""

    def __init__(self, group: GroupRanks, damped: np.ndarray, p: int, dtype: Precision) -> None:
        ranks, g = group.ranks.astype(dtype), group.sizes[:, None].astype(float)
        squares = np.einsum("bif,bif->bf", ranks, ranks).clip(1)
        weights = np.sqrt(damped / squares).astype(dtype, order="C")
        self.x, self.y = ranks[..., :p].swapaxes(1, 2), ranks[..., p:]
        self.x_weights, self.y_weights = weights[:, :p, None], weights[:, None, p:]
        # Perfect agreement counts as half a step beyond the nearest value that untied ranks can give.
        self.limits = np.minimum(1 - 6 / (g**3 - g), CLIP).astype(dtype)[..., None]

    def __call__(self, draws: slice, rows: slice) -> np.ndarray:
        r = self.x[draws, rows] @ self.y[draws]
        r *= self.x_weights[draws, rows]
        r *= self.y_weights[draws]
        r.clip(-self.limits[draws], self.limits[draws], out=r)
        below = 1 - r
        r += 1
        r /= below
        return r


def changes(
    reranker: Reranker, p: int, labels: np.ndarray, dtype: Precision = np.float32
) -> Iterator[tuple[slice, slice, np.ndarray]]:
    """(atanh r_A − atanh r_B) over its standard error, at [b, i, j], for runs of labellings and rows."""
    groups = [reranker(labels == code) for code in (0, 1)]
    damped = np.minimum(*(damping(group, reranker.tied_share) for group in groups))  # equal r stay equal
    a, b = (_Odds(group, damped, p, dtype) for group in groups)
    scales = (0.5 / fisher_scale(*(group.sizes for group in groups))).astype(dtype)[:, None, None]
    q = a.y.shape[2]
    for draws, rows in product(spans(len(labels), CACHED_CELLS // (p * q)), spans(p, CACHED_CELLS // q)):
        z = a(draws, rows)
        z /= b(draws, rows)
        np.log(z, out=z)
        z *= scales[draws]
        yield draws, rows, z


def discount(labellings: Labellings) -> float:
    """What the observed statistics are multiplied by before they are set against the null.

    Ranking within a group of G subjects takes a share 1/G of their variation out of the mixed groups.
    Where subjects have several samples, ranking afresh does not bring all of it back.
    """
    kept = 1.0
    if labellings.subjects is not None:
        kept -= 1 / min(len(np.unique(labellings.subjects[own])) for own in members(labellings.observed))
    return math.sqrt(kept / labellings.surplus)


def observe(tables: Tables, top: int) -> Observed:
    """The `top` largest changes. They are reported in double precision, but compared as the null is made."""
    labels, q, factor = tables.labellings.observed[None], len(tables.y), discount(tables.labellings)

    def both(tile: Tile) -> list[np.ndarray]:
        reranker, (i, j) = tables.reranker(tile), np.ogrid[tile]
        exact, single = (
            np.concatenate([z.ravel() for *_, z in changes(reranker, len(i), labels, dtype)])
            for dtype in (np.float64, np.float32)
        )
        return [(i * q + j).ravel(), exact, factor * np.abs(single)]

    kept: list[list[np.ndarray]] = []
    histogram = np.zeros(1, dtype=int)
    for found in run(both, tables.tiles(), "observed pairs"):
        histogram = _added(histogram, np.bincount(_steps(found[2])))
        kept.append(found)
        if sum(len(places) for places, *_ in kept) > 2 * top:
            kept = [_leading(kept, top)]
    places, statistics, sizes = _leading(kept, top)
    i, j = np.divmod(places, q)
    return Observed(tables, i, j, statistics, sizes - TIE * (1 + sizes), _steps(sizes), histogram)


def _leading(found: list[list[np.ndarray]], top: int) -> list[np.ndarray]:
    places, statistics, sizes = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.lexsort((places, -np.abs(statistics)))[:top]
    return [places[order], statistics[order], sizes[order]]


def _steps(sizes: np.ndarray) -> np.ndarray:
    return (sizes * STEPS).astype(np.intp).ravel()


def _added(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The sum of two histograms, in place of the longer one."""
    shorter, longer = sorted((first, second), key=len)
    longer[: len(shorter)] += shorter
    return longer


def parts(tables: Tables) -> list[Part]:
    """The work on the null, cut by the problem's shape alone."""
    n, p, q = tables.x.shape[1], min(len(tables.x), TILE_SIDE), min(len(tables.y), TILE_SIDE)
    cost = p * q * (n + 200) + 150 * n * (p + q)  # of one relabelling: its products, statistics and ranks
    length = max(PART_COST // cost, 256, len(tables.labellings) * len(tables.tiles()) // 10**5)
    return list(product(tables.tiles(), spans(len(tables.labellings), length, start=1)))


def count(observed: Observed, part: Part) -> Counts:
    """Relabel one tile, and count."""
    (tile, span), tables = part, observed.tables
    reranker, p = tables.reranker(tile), tile[0].stop - tile[0].start
    i, j = observed.i - tile[0].start, observed.j - tile[1].start
    pairs = np.flatnonzero((i >= 0) & (i < p) & (j >= 0) & (observed.j < tile[1].stop))
    pairs = pairs[np.lexsort((j[pairs], i[pairs]))]
    i, j, floors = i[pairs], j[pairs], observed.floors[pairs]
    labels = tables.labellings.rows(span.start, span.stop)
    reached, largest = np.zeros(len(pairs), dtype=int), np.zeros(len(labels), np.float32)
    histogram = np.zeros(1, dtype=int)
    for batch in spans(len(labels), int(np.clip(RANKED_CELLS // reranker.order.size, 4, 256))):
        for draws, rows, z in changes(reranker, p, labels[batch]):
            np.abs(z, out=z)
            so_far = largest[batch][draws]
            np.maximum(so_far, z.max(axis=(1, 2)), out=so_far)
            own = slice(*np.searchsorted(i, (rows.start, rows.stop)))
            reached[own] += (z[:, i[own] - rows.start, j[own]] >= floors[own]).sum(axis=0)
            histogram = _added(histogram, np.bincount(_steps(z)))
    return Counts(pairs, reached, largest, histogram)


def error_rates(observed: Observed, counted: Iterable[tuple[Part, Counts]]) -> tuple[np.ndarray, ...]:
    """The leading pairs' p-values, q-values and family-wise p-values. The observed labelling counts too.

    The false discovery rate at a threshold is the mean number of pairs that a labelling puts beyond it,
    over the number observed there. A q-value is the least such rate that takes in the pair, as with
    Benjamini and Hochberg, and is never below the pair's own p-value.
    """
    total = len(observed.tables.labellings)
    reached, largest = np.ones(len(observed.i), dtype=int), np.zeros(total, np.float32)
    largest[0], histogram = np.inf, observed.histogram.copy()
    for (_, span), counts in counted:
        reached[counts.pairs] += counts.reached
        np.maximum(largest[span], counts.largest, out=largest[span])
        histogram = _added(histogram, counts.histogram)
    null, seen = (counts[::-1].cumsum()[::-1] for counts in (histogram, observed.histogram))
    rates = np.minimum.accumulate(null[: len(seen)] / (total * seen))
    familywise = (total - np.searchsorted(np.sort(largest), observed.floors)) / total
    return reached / total, np.maximum(rates[observed.steps], reached / total), familywise
