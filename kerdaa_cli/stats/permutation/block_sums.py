"""Sums over groups for a batch of labellings, as products with their indicator matrices."""

from itertools import groupby

import numpy as np

from kerdaa_cli.stats.geometry.triangle import Triangle
from kerdaa_cli.stats.permutation.precision import Precision


class Indicators:
    """`u[g, b, i]` is 1 where labelling b puts sample i in group g.

    The largest observed group is found by subtraction from the total: that saves one product, and it is
    the group that loses the least precision by it.
    """

    def __init__(self, labels: np.ndarray, observed: np.ndarray, groups: int, dtype: Precision) -> None:
        self.order = np.argsort(np.bincount(observed, minlength=groups), kind="stable")
        self.place = np.argsort(self.order)  # of each group in `u`
        self.u = np.empty((groups, *labels.shape), dtype)
        np.equal(labels, self.order.astype(labels.dtype)[:, None, None], out=self.u)
        self.direct = self.u[:-1].reshape(-1, labels.shape[1])
        self.sizes = (self.u @ np.ones(labels.shape[1], dtype)).astype(float)

    def times(
        self, matrix: np.ndarray, total: np.ndarray | float, through: np.ndarray | None = None
    ) -> np.ndarray:
        """u·matrix for each group and labelling, given its `total` over the groups.

        For u·A·matrix, pass `direct`·A as `through`.
        """
        product = np.empty((*self.u.shape[:2], matrix.shape[1]), self.u.dtype)
        left = self.direct if through is None else through
        np.matmul(left, matrix, out=product[:-1].reshape(len(left), -1))
        return completed(product, total)

    def within(self, rows: np.ndarray) -> np.ndarray:
        """Σᵢ u[g, b, i]·rows[g, b, i], in double precision."""
        return np.vecdot(self.u, rows).astype(float)

    def across(self, rows: np.ndarray) -> np.ndarray:
        """Σᵢ u[g, b, i]·rows[h, b, i] at [g, h, b], in double precision."""
        return np.vecdot(self.u[:, None], rows).astype(float)


def completed(parts: np.ndarray, total: np.ndarray | float) -> np.ndarray:
    """Fill in the last of some parts, from their total."""
    np.subtract(total, parts[0], out=parts[-1])
    for part in parts[1:-1]:
        parts[-1] -= part
    return parts


class BlockSums:
    """ZᵀKZ for a symmetric K, from one triangle alone."""

    def __init__(self, matrix: np.ndarray | Triangle, dtype: Precision) -> None:
        triangle = matrix if isinstance(matrix, Triangle) else Triangle.of(matrix)
        self.row_sums = triangle @ np.ones(len(triangle))
        self.panels = []
        for rows, band in groupby(triangle.tiles, key=lambda tile: tile.rows):
            panel = np.hstack([tile.values for tile in band], dtype=dtype)
            panel[:, : len(panel)] /= 2
            self.panels.append((rows, panel.T))

    def __call__(self, z: Indicators) -> np.ndarray:
        """The sum of K over the rows of group g and the columns of group h, at [g, h, b]."""
        product = np.empty_like(z.direct)
        for columns, panel in self.panels:
            np.matmul(z.direct[:, columns.start :], panel, out=product[:, columns])
        half = np.vecdot(z.u[:-1, None], product.reshape(z.u[:-1].shape))
        sums = np.empty((len(z.u), *z.sizes.shape))
        sums[:-1, :-1] = half + half.swapaxes(0, 1)
        completed(sums[:-1].swapaxes(0, 1), z.u[:-1] @ self.row_sums.astype(z.u.dtype))
        sums[-1, :-1] = sums[:-1, -1]
        sums[-1, -1] = self.row_sums.sum() - sums[:-1].sum(axis=(0, 1)) - sums[-1, :-1].sum(axis=0)
        return sums
