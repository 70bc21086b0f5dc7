"""Ranking features afresh within a group, for many relabellings, without sorting again."""

from dataclasses import dataclass

import numpy as np

from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.geometry.ranks import mid_ranks, scaled_ranks
from kerdaa_cli.stats.permutation.design import members


def _quantiles(values: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Features in rows: each value's quantile within its group, and whether it is the lowest there."""
    quantiles = np.empty(values.shape[::-1])
    lowest = np.empty(quantiles.shape, dtype=bool)
    for own in members(groups):
        ranks = mid_ranks(np.ascontiguousarray(values[own].T))
        quantiles[:, own] = (ranks + 0.5) / len(own)
        lowest[:, own] = ranks == ranks.min(axis=1, keepdims=True)
    return quantiles, lowest


def common_scale(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Features in rows, as quantiles within each of two groups.

    Each group keeps its own order and ties, and so its Spearman correlations, but a shift between the
    groups can no longer pass for a correlation once they are mixed.
    """
    quantiles, lowest = _quantiles(values, groups)
    # A tie between groups would make a mixed group's ranks coarser than the observed ones.
    quantiles += groups * (0.25 / len(groups) ** 2)
    # Zeros are one value in both groups, whatever their share in each.
    quantiles[lowest & (lowest.sum(axis=1, keepdims=True) > 2)] = 0
    return quantiles


def matched_ranks(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Scaled ranks in columns, with one distribution in every group.

    Where a group has more zeros, the same share of each other group's lowest values is tied too.
    """
    quantiles, lowest = _quantiles(values, groups)
    z = one_hot(groups)
    zeros = lowest @ z
    share = np.where(zeros > 1, zeros / z.sum(axis=0), 0).max(axis=1, keepdims=True)
    return scaled_ranks(np.maximum(quantiles, share).T, groups).T


@dataclass(frozen=True, eq=False)
class GroupRanks:
    """One group under a batch of labellings. Where it is smaller than in another labelling, ranks are 0."""

    ranks: np.ndarray  # at [b, member, feature]: twice the centred mid-ranks, less any offsets
    largest_tie: np.ndarray  # at [b, feature]
    sizes: np.ndarray  # at [b]


class Reranker:
    """A sample's rank in a group is a count of the members before it in the order of all samples."""

    def __init__(self, features: np.ndarray, offsets: np.ndarray | None = None) -> None:
        count, n = features.shape
        self.offsets = None if offsets is None else np.ascontiguousarray(offsets.T)
        self.order = np.argsort(features, axis=1).T.copy()
        below = np.empty((n, count), dtype=np.intp)
        through = np.empty_like(below)
        for column, feature in enumerate(features):
            ordered = feature[self.order[:, column]]
            below[:, column] = np.searchsorted(ordered, feature)
            through[:, column] = np.searchsorted(ordered, feature, side="right")
        self.tied_share = (through - below).max(axis=0) / n
        self.below, self.through = (places * count + np.arange(count) for places in (below, through))
        self.whole = np.min_scalar_type(-2 * n - 1)

    def __call__(self, inside: np.ndarray) -> GroupRanks:
        """`inside[b, i]` says whether labelling b puts sample i in the group."""
        n, count = self.order.shape
        sizes = inside.sum(axis=1)
        running = np.zeros((n + 1, count, len(inside)), self.whole)
        np.ascontiguousarray(inside.T, self.whole).take(self.order, axis=0, out=running[1:], mode="wrap")
        for place in range(1, n):  # several times faster than cumsum along a first axis
            running[place + 1] += running[place]
        below, through = (
            running.reshape(-1, len(inside)).take(at, axis=0) for at in (self.below, self.through)
        )
        largest_tie = (through - below).max(axis=0).T
        through += below
        sample, labelling = np.nonzero(inside.T)
        ranks = np.zeros((len(inside), sizes.max(), count), self.whole)
        seat = inside.cumsum(axis=1)[labelling, sample] - 1
        ranks[labelling, seat] = through[sample, :, labelling] - sizes.astype(self.whole)[labelling, None]
        if self.offsets is None:
            return GroupRanks(ranks, largest_tie, sizes)
        shifts = np.zeros(ranks.shape)
        shifts[labelling, seat] = self.offsets[sample] - (inside @ self.offsets / sizes[:, None])[labelling]
        shifts *= (-2 * sizes[:, None] * (largest_tie < sizes[:, None]))[:, None]
        shifts += ranks
        return GroupRanks(shifts, largest_tie, sizes)
