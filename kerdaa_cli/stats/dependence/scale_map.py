"""MGC's map of local correlations, and its smoothed maximum."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import label

from kerdaa_cli.stats.geometry.centring import row_tiles

REGION_SHARE = 0.02  # of the longer side of the map, times the shorter: the least area that counts
LONG_ROW = 200  # from which adding row to row is faster than NumPy's running sum down the columns
ROUNDING = 1e-9  # between two orders of adding the same sums


@dataclass(frozen=True, eq=False)
class Moments:
    """One table's mean and 1/SD at each scale, or 0 where it does not vary."""

    means: np.ndarray
    inverse: np.ndarray


class ScaleMap:
    """The standardised running totals of `sums`, which holds the products at each pair of ranks.

    The correlations are computed only where they matter, which under most permutations is nearly nowhere.
    """

    def __init__(self, x: Moments, width: int) -> None:
        self.x, height = x, len(x.means)
        self.needed = math.ceil(REGION_SHARE * max(height, width)) * min(height, width)
        # A region of that area does not fit between rows that are `step` apart.
        self.step = math.ceil(self.needed / width)
        self._strips = np.zeros((math.ceil(height / self.step), self.step, width))
        self._ends = np.minimum(self.step * np.arange(1, len(self._strips) + 1), height) - 1
        self.sums = self._strips.reshape(-1, width)[:height]

    def rows(self, y: Moments, start: int, stop: int) -> np.ndarray:
        """The correlations at a run of X's scales, and all of Y's."""
        parts = self.sums[start:stop].copy()
        parts[0] += self.sums[:start].sum(axis=0)
        return self._correlations(parts, slice(start, stop), y)

    def smoothed(self, y: Moments, threshold: float) -> tuple[float, tuple[int, int]]:
        """The maximum of the largest region above the threshold, if that counts; else the last cell."""
        sampled = self._correlations(self._strips.sum(axis=1), self._ends, y)
        last = float(sampled[-1, -1])
        floor = max(threshold, last + 1e-12)
        if sampled.max() > floor - ROUNDING:
            crossed = np.flatnonzero(sampled.max(axis=1) > floor - ROUNDING).tolist()
            start = crossed[0] * self.step
            if peak := _peak(self.rows(y, start, (crossed[-1] + 2) * self.step), floor, self.needed):
                value, row, column = peak
                return value, (start + row + 1, column + 1)
        return last, self.sums.shape

    def _correlations(self, parts: np.ndarray, scales: slice | np.ndarray, y: Moments) -> np.ndarray:
        """In place, from the sums that each of those scales of X adds to the one before."""
        if parts.shape[1] < LONG_ROW:
            parts.cumsum(axis=0, out=parts)
        else:
            for before, row in pairwise(parts):
                row += before
        means, inverse = self.x.means[scales, None], self.x.inverse[scales, None]
        for tile in row_tiles(parts):
            local = parts[tile]
            local.cumsum(axis=1, out=local)
            local -= means[tile] * y.means
            local *= inverse[tile]
            local *= y.inverse
            local[local > 1] = 1
        return parts


def _peak(local: np.ndarray, floor: float, needed: int) -> tuple[float, int, int] | None:
    """The maximum and its place in the largest region above the floor, if that has the needed area."""
    above = local > floor
    if np.count_nonzero(above) < needed:
        return None
    regions = label(above)[0]
    areas = np.bincount(regions[above])
    if areas.max() < needed:
        return None
    inside = np.flatnonzero(regions == areas.argmax())[::-1]  # a tie goes to the larger scale
    row, column = divmod(int(inside[local.take(inside).argmax()]), local.shape[1])
    return float(local[row, column]), row, column
