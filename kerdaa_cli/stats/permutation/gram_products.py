"""Products of group indicators with the Gram matrix, through the features where that is cheaper."""

from functools import cached_property

import numpy as np

from kerdaa_cli.stats.geometry.centring import normalise
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.block_sums import BlockSums, Indicators
from kerdaa_cli.stats.permutation.precision import Precision


def compact(points: Points) -> tuple[Points, float]:
    """Centred points, as few features or as their Gram matrix G, with trace(G) = 1; and the old trace."""
    if points.has_features and 2 * points.values.shape[1] <= len(points):
        centred = points.values - points.values.mean(axis=0)
        norm = normalise(centred, float(np.linalg.norm(points.values)) * 1e-4, points.name)
        return Points(centred, name=points.name), norm**2
    gram = points.gram()
    norm = normalise(gram, 0, points.name)
    trace = float(np.trace(gram))
    gram /= trace
    return Points(gram, "gram", points.name), norm * trace


class GramProducts:
    """For points from `compact`."""

    def __init__(self, points: Points, dtype: Precision) -> None:
        self.points, self.dtype = points, dtype

    @cached_property
    def _values(self) -> np.ndarray:
        return self.points.values.astype(self.dtype, copy=False)

    @cached_property
    def _block_sums(self) -> BlockSums:
        return BlockSums(self.points.values, self.dtype)

    def rows(self, z: Indicators) -> np.ndarray:
        """u·G at [g, b, i]."""
        if not self.points.has_features:
            return z.times(self._values, 0)
        return z.times(self._values.T, 0, through=z.direct @ self._values)

    def sums(self, z: Indicators) -> np.ndarray:
        """ZᵀGZ at [g, h, b]."""
        if not self.points.has_features:
            return self._block_sums(z)
        totals = z.times(self._values, 0)
        return np.vecdot(totals[:, None], totals).astype(float)
