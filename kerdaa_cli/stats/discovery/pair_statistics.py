"""What `pairs` computes for a tile of feature pairs: their Spearman correlation, or its change."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from kerdaa_cli.runtime.work import spans
from kerdaa_cli.stats.adjustment.partial_ranks import Rankable
from kerdaa_cli.stats.discovery.reranking import GroupRanks, Reranker, common_scale
from kerdaa_cli.stats.permutation.design import Labellings, Orders
from kerdaa_cli.stats.permutation.precision import Precision

CACHED_CELLS = 1 << 16  # statistics in hand at once
RANKED_CELLS = 1 << 22  # samples × features × labellings in hand at once
DAMPING = 0.5  # gives sparse features about a normal tail near z = 5
CLIP = 0.9999
FEWEST_SHARED = 5  # samples of a group that have both features, or else the pair's statistic is 0

Tile = tuple[slice, slice]
# Draws in rows → the statistics at [b, i, j], for runs of those draws and of the tile's rows.
TileStatistic = Callable[[np.ndarray, Precision], Iterator[tuple[slice, slice, np.ndarray]]]


def damping(tied: np.ndarray, size: np.ndarray) -> np.ndarray:
    """1 without ties, and less where most samples share a value. A correlation is shrunk by its root.

    A few non-zero values can coincide by chance, far more often than Fisher's z expects. That tail grows
    as γ²/√g, where γ is the feature's skewness, which is about that of the indicator of its largest tie.
    """
    tied, g = tied.astype(float), size.clip(1).astype(float)  # as small integers, their squares overflow
    squared_skewness = (tied - 1).clip(0) ** 2 / (g * (g - tied).clip(1))
    return 1 / (1 + DAMPING * squared_skewness / np.sqrt(g))


class _Fisher:
    """2·atanh r within one group, for the first `p` features against the rest, and the samples behind it."""

    def __init__(self, group: GroupRanks, damped: np.ndarray, p: int, dtype: Precision) -> None:
        ranks = group.ranks.astype(dtype)
        self.x, self.y = ranks[..., :p].swapaxes(1, 2), ranks[..., p:]
        self.size, self.present = group.sizes[:, :1, None].astype(dtype), None
        if group.present is None:
            damped = damped / np.einsum("bif,bif->bf", ranks, ranks).clip(1)
        else:
            present = group.present.astype(dtype)
            self.present = present[..., :p].swapaxes(1, 2), present[..., p:]
            self.y_squares = self.y**2
        weights = np.sqrt(damped).astype(dtype, order="C")
        self.x_weights, self.y_weights = weights[:, :p, None], weights[:, None, p:]

    def __call__(self, draws: slice, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        x, y, g = self.x[draws, rows], self.y[draws], self.size[draws]
        r = x @ y
        if self.present is not None:  # every sum runs over the samples that have both features
            has_x, has_y = self.present[0][draws, rows], self.present[1][draws]
            g = (has_x @ has_y).clip(2)
            sum_x, sum_y = x @ has_y, has_x @ y
            r -= sum_x * sum_y / g
            r /= np.sqrt(
                (x**2 @ has_y - sum_x**2 / g).clip(1) * (has_x @ self.y_squares[draws] - sum_y**2 / g).clip(1)
            )
        r *= self.x_weights[draws, rows]
        r *= self.y_weights[draws]
        # Perfect agreement counts as half a step beyond the nearest value that untied ranks can give.
        limit = np.minimum(1 - 6 / (g**3 - g).clip(6), CLIP)
        r.clip(-limit, limit, out=r)
        below = 1 - r
        r += 1
        r /= below
        return np.log(r, out=r), np.where(g >= FEWEST_SHARED, g - 3, 1e-12)


def _runs(draws: int, p: int, q: int) -> Iterator[tuple[slice, slice]]:
    return product(spans(draws, CACHED_CELLS // (p * q)), spans(p, CACHED_CELLS // q))


@dataclass(frozen=True, eq=False)
class _TwoTables:
    """X and Y with features in rows."""

    x: np.ndarray
    y: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.x), len(self.y)

    def cost(self, p: int, q: int) -> int:
        n = self.x.shape[1]
        return p * q * (n + 200) + 150 * n * (p + q)  # the products, the statistics and the ranks

    def batch(self, p: int, q: int) -> int:
        return int(np.clip(RANKED_CELLS // (self.x.shape[1] * (p + q)), 4, 256))


@dataclass(frozen=True, eq=False)
class Changes(_TwoTables):
    """Fisher's z for a contrast of the groups' correlations or, with none, the root of their χ².

    X and Y have features in rows, on a common scale, and are ranked afresh for each relabelling.
    """

    draws: Labellings
    contrast: np.ndarray | None
    discount: float = 1
    offsets: tuple[np.ndarray, np.ndarray] | None = None

    @classmethod
    def of(
        cls, x: Rankable, y: Rankable, draws: Labellings, contrasts: np.ndarray, discount: float
    ) -> "Changes":
        r, s = (common_scale(table.values, draws.observed) for table in (x, y))
        u, v = (np.zeros_like(t.values.T) if t.offsets is None else t.offsets.T for t in (x, y))
        offsets = None if x.offsets is None and y.offsets is None else (u, v)
        return cls(r, s, draws, contrasts[0] if len(contrasts) == 1 else None, discount, offsets)

    def on(self, tile: Tile) -> TileStatistic:
        def stacked(x: np.ndarray, y: np.ndarray) -> np.ndarray:
            return np.concatenate([x[tile[0]], y[tile[1]]])

        reranker = Reranker(stacked(self.x, self.y), stacked(*self.offsets) if self.offsets else None)
        p, q = (side.stop - side.start for side in tile)

        def statistic(labels: np.ndarray, dtype: Precision) -> Iterator[tuple[slice, slice, np.ndarray]]:
            groups = [reranker(labels == code) for code in range(len(self.draws.cells))]
            # A group with fewer zeros is damped as much as the mixed groups, so that equal r stay equal.
            ties = (
                damping(np.maximum(g.largest_tie, reranker.tied_share * g.sizes), g.sizes) for g in groups
            )
            damped = np.min(list(ties), axis=0)
            fishers = [_Fisher(group, damped, p, dtype) for group in groups]
            for draws, rows in _runs(len(labels), p, q):
                yield (
                    draws,
                    rows,
                    self._combined(*zip(*(fisher(draws, rows) for fisher in fishers), strict=True)),
                )

        return statistic

    def _combined(self, doubled: tuple[np.ndarray, ...], weights: tuple[np.ndarray, ...]) -> np.ndarray:
        if self.contrast is None:
            mean = sum(map(np.multiply, weights, doubled)) / sum(weights)
            return np.sqrt(sum(w / 4 * (f - mean) ** 2 for f, w in zip(doubled, weights, strict=True)))
        contrast = self.contrast.tolist()
        scale = 0.5 / np.sqrt(sum(c * c / w for c, w in zip(contrast, weights, strict=True)))
        z = np.multiply(doubled[0], contrast[0] * scale, out=doubled[0])
        for f, c in zip(doubled[1:], contrast[1:], strict=True):
            z += np.multiply(f, c * scale, out=f)
        return z


@dataclass(frozen=True, eq=False)
class Correlations(_TwoTables):
    """Fisher's z for each pair's correlation. X and Y hold fixed ranks in rows, with NaN where unmeasured."""

    draws: Orders
    damped: tuple[np.ndarray, np.ndarray]
    discount: float = 1

    @classmethod
    def of(cls, x: Rankable, y: Rankable, draws: Orders, discount: float) -> "Correlations":
        def damped(table: Rankable) -> np.ndarray:
            found = Reranker(table.values.T)(np.ones((1, len(table.values)), dtype=bool))
            return damping(found.largest_tie, found.sizes)[0]

        # Spread as ranks are, since a sum of squares below 1 counts as none.
        r, s = (len(t.values) * t.scaled(np.zeros(len(t.values), int)) + 0 * t.values.T for t in (x, y))
        return cls(r, s, draws, (damped(x), damped(y)), discount)

    def on(self, tile: Tile) -> TileStatistic:
        x, y = self.x[tile[0]].T, self.y[tile[1]].T
        damped = np.concatenate([side[own] for side, own in zip(self.damped, tile, strict=True)])
        gaps = bool(np.isnan(x).any() or np.isnan(y).any())

        def statistic(orders: np.ndarray, dtype: Precision) -> Iterator[tuple[slice, slice, np.ndarray]]:
            ranks = np.empty((len(orders), len(x), len(damped)), dtype)
            ranks[..., : x.shape[1]], ranks[..., x.shape[1] :] = x, y.astype(dtype)[orders]
            present = ~np.isnan(ranks) if gaps else None
            sizes = np.full((len(orders), 1), len(x))
            group = GroupRanks(np.nan_to_num(ranks, copy=False) if gaps else ranks, sizes, sizes, present)
            fisher = _Fisher(group, np.tile(damped, (len(orders), 1)), x.shape[1], dtype)
            for draws, rows in _runs(len(orders), x.shape[1], y.shape[1]):
                doubled, weight = fisher(draws, rows)
                yield draws, rows, np.multiply(doubled, np.sqrt(weight) / 2, out=doubled)

        return statistic
