"""Σ K∘(PLPᵀ) for many permutations P, as one matrix product.

With permutations σᵢ of K and τⱼ of L, cell (i, j) is the statistic at σᵢ⁻¹τⱼ. Every cell is exchangeable
with the observed one, (0, 0), so the test is exact; and B cells need only 2√B gathers of N² entries.
"""

import math

import numpy as np

from kerdaa_cli.runtime.work import run, spans
from kerdaa_cli.stats.permutation.design import Orders
from kerdaa_cli.stats.permutation.precision import Precision, settle, undecided

TILE_CELLS = 1 << 15  # of one permuted matrix
BUFFER_CELLS = 1 << 23  # of all of them on one side
COPIED_CELLS = 1 << 26  # a larger kernel is rounded row by row, which is slower but needs no copy of it


def grid_size(permutations: int) -> int:
    """The number of permutations, rounded up to a square minus one."""
    return (math.isqrt(permutations) + 1) ** 2 - 1


def grid_products(k: np.ndarray, l: np.ndarray, orders: Orders, label: str) -> np.ndarray:
    """One inner product for each of the orders: all of them if they are few, or else a square grid."""
    if orders.shuffle.exact:
        own, batches = orders.rows(0, 1), spans(len(orders), 512)
        return np.concatenate(
            [_products(k, l, own, orders.rows(s.start, s.stop), np.float64)[0] for s in batches]
        )
    side = math.isqrt(len(orders))
    drawn = orders.rows(0, 2 * side - 1)
    left, right = drawn[:side], np.delete(drawn, slice(1, side), axis=0)
    values = _products(k, l, left, right, np.float32, label).ravel()
    close = undecided(values)
    if settle(values, close, _exact(k, l, left, right, close)):
        return values
    return _products(k, l, left, right, np.float64, label).ravel()


def _exact(
    k: np.ndarray, l: np.ndarray, left: np.ndarray, right: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    """Some cells of the grid in double precision. The first is the observed one, which needs no gather."""
    values = np.full(len(cells), np.vdot(k, l))
    if len(cells) > 1:
        (rows, i), (columns, j) = (
            np.unique(at, return_inverse=True) for at in np.divmod(cells[1:], len(right))
        )
        values[1:] = _products(k, l, left[rows], right[columns], np.float64)[i, j]
    return values


def _products(
    k: np.ndarray, l: np.ndarray, left: np.ndarray, right: np.ndarray, dtype: Precision, label: str = ""
) -> np.ndarray:
    n = len(k)
    if n * n <= COPIED_CELLS:
        k, l = k.astype(dtype, copy=False), l.astype(dtype, copy=False)
    height = min(TILE_CELLS, BUFFER_CELLS // max(len(left), len(right))) // n

    def tile(rows: slice) -> np.ndarray:
        # Rows from the diagonal rightwards stand for their mirror image too, but for the square on it.
        a, b = _gathered(k, left, rows, dtype), _gathered(l, right, rows, dtype)
        a[:, :, : a.shape[1]] /= 2
        return a.reshape(len(a), -1) @ b.reshape(len(b), -1).T

    total = np.zeros((len(left), len(right)))
    for part in run(tile, spans(n, min(height, 64)), label):
        total += part
    return 2 * total


def _gathered(matrix: np.ndarray, orders: np.ndarray, rows: slice, dtype: Precision) -> np.ndarray:
    tiles = np.empty((len(orders), rows.stop - rows.start, len(matrix) - rows.start), dtype)
    for order, tile in zip(orders, tiles, strict=True):
        # The indices are known to be in range, and NumPy would buffer its output to check them.
        whole_rows = matrix.take(order[rows], axis=0).astype(dtype, copy=False)
        whole_rows.take(order[rows.start :], axis=1, out=tile, mode="wrap")
    return tiles
