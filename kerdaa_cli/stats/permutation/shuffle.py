"""Rearrangements of values within blocks: random ones, or all of them where they are few."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

MANY = 10**15


@dataclass(frozen=True, eq=False)
class Shuffle:
    """A numbered list of rearrangements. Number 0 is the observed one.

    Each is a function of the seed and its number alone, so any batch can be made anywhere, in any order.
    """

    values: np.ndarray
    blocks: np.ndarray
    permutations: int
    seed: int

    @cached_property
    def _order(self) -> np.ndarray:
        return np.lexsort((self.values, self.blocks))

    @cached_property
    def _mixed_blocks(self) -> list[np.ndarray]:
        """The positions of each block that holds different values, in order of value."""
        blocks = np.split(self._order, np.flatnonzero(np.diff(self.blocks[self._order])) + 1)
        return [block for block in blocks if self.values[block[0]] != self.values[block[-1]]]

    @cached_property
    def distinct(self) -> int:
        """The number of different rearrangements, up to MANY."""
        total = 1
        for block in self._mixed_blocks:
            total *= _arrangements(np.unique(self.values[block], return_counts=True)[1])
            if total >= MANY:
                return MANY
        return total

    @property
    def exact(self) -> bool:
        return self.distinct <= self.permutations + 1

    def __len__(self) -> int:
        return min(self.distinct, self.permutations + 1)

    def rows(self, start: int, stop: int) -> np.ndarray:
        """Rearrangements `start` to `stop`, a row each."""
        return self._enumerated(np.arange(start, stop)) if self.exact else self._random(start, stop)

    def _random(self, start: int, stop: int) -> np.ndarray:
        # One integer sort does it all: the block in the high bits, then random bits, then the value.
        n = len(self.values)
        order = np.argsort(self.blocks, kind="stable")
        low, high = int(self.values.max()).bit_length(), int(self.blocks.max()).bit_length()
        fixed = self.values[order].astype(np.uint64)
        if high:
            fixed |= self.blocks[order].astype(np.uint64) << np.uint64(64 - high)
        keys = np.random.PCG64(self.seed).advance(int(start) * n).random_raw((stop - start, n))
        keys &= np.uint64((1 << (64 - high)) - (1 << low))
        keys |= fixed
        keys.sort(axis=1)
        keys &= np.uint64((1 << low) - 1)
        rows = keys.view(np.int64)
        if high:
            rows = rows.take(np.argsort(order), axis=1)
        if start == 0:
            rows[0] = self.values
        return rows

    def _enumerated(self, numbers: np.ndarray) -> np.ndarray:
        rows = np.tile(self.values, (len(numbers), 1))
        everyone = np.arange(len(numbers))
        for block in self._mixed_blocks:
            symbols, counts = np.unique(self.values[block], return_counts=True)
            ways = np.full(len(numbers), _arrangements(counts))
            numbers, rank = np.divmod(numbers, ways)
            left = np.tile(counts, (len(numbers), 1))
            for filled, position in enumerate(block):
                starting_with = ways[:, None] * left // (len(block) - filled)
                ends = starting_with.cumsum(axis=1)
                chosen = (rank[:, None] >= ends).sum(axis=1)
                ways = starting_with[everyone, chosen]
                rank -= ends[everyone, chosen] - ways
                left[everyone, chosen] -= 1
                rows[:, position] = symbols[chosen]
        return rows


def _arrangements(counts: np.ndarray) -> int:
    """The multinomial coefficient, up to MANY."""
    total, placed = 1, 0
    for count in counts.tolist():
        placed += count
        total *= math.comb(placed, count)
        if total >= MANY:
            return MANY
    return total
