"""A statistic of every feature pair, against the null of all pairs pooled.

Pairs come in tiles, and only counts leave a tile, so memory does not grow with pairs × relabellings.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np

from kerdaa_cli.runtime.work import run, spans
from kerdaa_cli.stats.discovery.pair_statistics import RANKED_CELLS, Tile, TileStatistic
from kerdaa_cli.stats.permutation.design import Labellings, Orders

TILE_SIDE = 512  # features
PART_COST = 5 * 10**9  # in multiplications: a fraction of a second
STEPS = 256  # for each unit of the statistic, at which the pooled null is counted
TIE = 1e-5  # single precision errs by less

Part = tuple[Tile, slice]  # a tile and a run of relabellings


class Tables(Protocol):
    """A table of tests, such as X's features by Y's. The observed statistics are multiplied by `discount`."""

    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def draws(self) -> Labellings | Orders: ...
    @property
    def discount(self) -> float: ...
    def cost(self, p: int, q: int) -> int:
        """Of one draw for a tile of that shape, in multiplications."""

    def batch(self, p: int, q: int) -> int:
        """How many draws such a tile takes at once."""

    def on(self, tile: Tile) -> TileStatistic: ...


@dataclass(frozen=True, eq=False)
class Observed:
    """The leading pairs, the largest first, and how many of all pairs lie at each step."""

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


def _tiles(tables: Tables) -> list[Tile]:
    return list(product(spans(tables.shape[0], TILE_SIDE), spans(tables.shape[1], TILE_SIDE)))


def observe(tables: Tables, top: int) -> Observed:
    """The `top` largest statistics: reported in double precision, but compared as the null is made."""
    labels, q, factor = tables.draws.rows(0, 1), tables.shape[1], tables.discount

    def both(tile: Tile) -> list[np.ndarray]:
        statistic, (i, j) = tables.on(tile), np.ogrid[tile]
        exact, single = (
            np.concatenate([z.ravel() for *_, z in statistic(labels, dtype)])
            for dtype in (np.float64, np.float32)
        )
        return [(i * q + j).ravel(), exact, factor * np.abs(single)]

    kept: list[list[np.ndarray]] = []
    histogram = np.zeros(1, dtype=int)
    for found in run(both, _tiles(tables), "observed pairs"):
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


def task_bytes(tables: Tables) -> int:
    """What one part holds at its peak: its tile's features, and their ranks under a batch of draws."""
    features = sum(min(side, TILE_SIDE) for side in tables.shape)
    return 80 * features * tables.draws.rows(0, 1).shape[1] + 24 * RANKED_CELLS


def parts(tables: Tables) -> list[Part]:
    """The work on the null, cut by the problem's shape alone."""
    cost = tables.cost(*(min(side, TILE_SIDE) for side in tables.shape))
    length = max(PART_COST // cost, 256, len(tables.draws) * len(_tiles(tables)) // 10**5)
    return list(product(_tiles(tables), spans(len(tables.draws), length, start=1)))


def count(observed: Observed, part: Part) -> Counts:
    """Relabel one tile, and count."""
    (tile, span), tables = part, observed.tables
    statistic, (p, q) = tables.on(tile), (side.stop - side.start for side in tile)
    i, j = observed.i - tile[0].start, observed.j - tile[1].start
    pairs = np.flatnonzero((i >= 0) & (i < p) & (j >= 0) & (observed.j < tile[1].stop))
    pairs = pairs[np.lexsort((j[pairs], i[pairs]))]
    i, j, floors = i[pairs], j[pairs], observed.floors[pairs]
    labels = tables.draws.rows(span.start, span.stop)
    reached, largest = np.zeros(len(pairs), dtype=int), np.zeros(len(labels), np.float32)
    histogram = np.zeros(1, dtype=int)
    for batch in spans(len(labels), tables.batch(p, q)):
        for draws, rows, z in statistic(labels[batch], np.float32):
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
    total = len(observed.tables.draws)
    reached, largest = np.ones(len(observed.i), dtype=int), np.zeros(total, np.float32)
    largest[0], histogram = np.inf, observed.histogram.copy()
    for (_, span), counts in counted:
        reached[counts.pairs] += counts.reached
        np.maximum(largest[span], counts.largest, out=largest[span])
        histogram = _added(histogram, counts.histogram)
    rates = _false_shares(histogram, observed.histogram, total)
    familywise = (total - np.searchsorted(np.sort(largest), observed.floors)) / total
    return reached / total, np.maximum(rates[observed.steps], reached / total), familywise


def pooled_q_values(statistics: np.ndarray) -> np.ndarray:
    """The same for tests whose statistics are all in hand: a row for each draw, the observed first."""
    steps = _steps(statistics.clip(0, 100)).reshape(statistics.shape)
    return _false_shares(np.bincount(steps.ravel()), np.bincount(steps[0]), len(steps))[steps[0]]


def _false_shares(everything: np.ndarray, observed: np.ndarray, draws: int) -> np.ndarray:
    """The least rate at each step or below it, from histograms of all draws and of the observed one."""
    null, seen = (counts[::-1].cumsum()[::-1] for counts in (everything, observed))
    return np.minimum.accumulate(null[: len(seen)] / (draws * seen))
