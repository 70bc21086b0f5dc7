"""Ranking features afresh within a group, for many relabellings, without sorting again."""

from dataclasses import dataclass

import numpy as np

from kerdaa_cli.stats.geometry.ranks import group_ranks, tie_bounds
from kerdaa_cli.stats.permutation.design import members


def _quantiles(values: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Features in rows: each value's quantile within its group, and whether it is the lowest there."""
    quantiles = np.empty(values.shape[::-1])
    lowest = np.empty(quantiles.shape, dtype=bool)
    for own in members(groups):
        ranks, size = group_ranks(values, own)
        quantiles[:, own] = (ranks + 0.5) / size.clip(1)
        lowest[:, own] = ranks == np.fmin.reduce(ranks, axis=1, keepdims=True)
    return quantiles, lowest


def common_scale(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Features in rows, as quantiles within each group.

    Each group keeps its own order and ties, and so its Spearman correlations, but a shift between the
    groups can no longer pass for a correlation once they are mixed.
    """
    quantiles, lowest = _quantiles(values, groups)
    # A tie between groups would make a mixed group's ranks coarser than the observed ones.
    quantiles += groups * (0.25 / groups.max() / len(groups) ** 2)
    # Zeros are one value in all groups, whatever their share in each.
    quantiles[lowest & (lowest.sum(axis=1, keepdims=True) > groups.max() + 1)] = 0
    return quantiles


@dataclass(frozen=True, eq=False)
class GroupRanks:
    """One group under a batch of labellings. Where it is smaller than in another labelling, ranks are 0."""

    ranks: np.ndarray  # at [b, member, feature]: twice the centred mid-ranks, less any offsets
    largest_tie: np.ndarray  # at [b, feature]
    sizes: np.ndarray  # at [b, feature], or [b, 1] if every sample has every feature
    present: np.ndarray | None = None  # as `ranks`: whether the member has the feature


class Reranker:
    """A sample's rank in a group is a count of the members before it in the order of all samples."""

    def __init__(self, features: np.ndarray, offsets: np.ndarray | None = None) -> None:
        count, n = features.shape
        self.offsets = None if offsets is None else np.ascontiguousarray(offsets.T)
        self.order, below, through = (places.T.astype(np.intp, order="C") for places in tie_bounds(features))
        measured = ~np.isnan(features.T)
        self.measured = None if measured.all() else measured
        self.tied_share = ((through - below) * measured).max(axis=0) / measured.sum(axis=0).clip(1)
        self.below, self.through = (places * count + np.arange(count) for places in (below, through))
        self.whole = np.min_scalar_type(-2 * n - 1)

    def __call__(self, inside: np.ndarray) -> GroupRanks:
        """`inside[b, i]` says whether labelling b puts sample i in the group."""
        n, count = self.order.shape
        sizes = inside.sum(axis=1)
        running = np.zeros((n + 1, count, len(inside)), self.whole)
        np.ascontiguousarray(inside.T, self.whole).take(self.order, axis=0, out=running[1:], mode="wrap")
        if self.measured is not None:
            running[1:] *= np.take_along_axis(self.measured, self.order, axis=0)[..., None]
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
        counts = sizes[:, None] if self.measured is None else running[n].T.astype(int)
        ranks[labelling, seat] = through[sample, :, labelling] - counts.astype(self.whole)[labelling]
        present = None
        if self.measured is not None:
            present = np.zeros(ranks.shape, dtype=bool)
            present[labelling, seat] = self.measured[sample]
            ranks *= present
        if self.offsets is None:
            return GroupRanks(ranks, largest_tie, counts, present)
        shifts = np.zeros(ranks.shape)
        shifts[labelling, seat] = self.offsets[sample] - (inside @ self.offsets / counts.clip(1))[labelling]
        shifts *= (-2 * counts * (largest_tie < counts))[:, None]
        shifts += ranks
        return GroupRanks(shifts if present is None else shifts * present, largest_tie, counts, present)
