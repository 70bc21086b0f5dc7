"""Rearrangements of values within blocks: random ones, or all of them where they are few."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

MANY = 10**15
RARE_TIES = 0.1  # of the rows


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
        n = len(self.values)
        order = np.argsort(self.blocks, kind="stable")
        low, high = int(self.values.max()).bit_length(), int(self.blocks.max()).bit_length()
        values, blocks = self.values[order], self.blocks[order]
        raw = np.random.PCG64(self.seed).advance(int(start) * n).random_raw((stop - start, n))
        if n * n / 2 ** (33 - low - high) < RARE_TIES:
            # Half of the bits sort twice as fast, and to the same order in a row where none of them tie.
            keys = _sorted_keys((raw >> np.uint64(32)).astype(np.uint32), values, blocks, low, high)
            tied = (keys[:, 1:] ^ keys[:, :-1]).min(axis=1) < 1 << low
            rows = (keys & ((1 << low) - 1)).astype(np.int64)
            rows[tied] = _sorted_keys(raw[tied], values, blocks, low, high) & ((1 << low) - 1)
        else:
            keys = _sorted_keys(raw, values, blocks, low, high)
            rows = np.bitwise_and(keys, (1 << low) - 1, out=keys).view(np.int64)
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


def _sorted_keys(keys: np.ndarray, values: np.ndarray, blocks: np.ndarray, low: int, high: int) -> np.ndarray:
    """In place: one sort of the block in the `high` bits, then random bits, then the value in the `low`."""
    shift = 8 * keys.itemsize - high
    keys &= (1 << shift) - (1 << low)
    keys |= values.astype(keys.dtype) | blocks.astype(keys.dtype) << shift
    keys.sort(axis=1)
    return keys


def _arrangements(counts: np.ndarray) -> int:
    """The multinomial coefficient, up to MANY."""
    total, placed = 1, 0
    for count in counts.tolist():
        placed += count
        total *= math.comb(placed, count)
        if total >= MANY:
            return MANY
    return total
