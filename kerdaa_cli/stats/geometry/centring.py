"""Double centring and U-centring, of a whole symmetric matrix or of its blocks.

A matrix may be in single precision. Its sums are taken in double, and no copy of it is made.
"""

import math
from typing import TypeVar

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.runtime.work import spans
from kerdaa_cli.stats.geometry.triangle import Tile, Triangle

Symmetric = TypeVar("Symmetric", np.ndarray, Triangle)

TILE_CELLS = 1 << 16


def one_hot(codes: np.ndarray) -> np.ndarray:
    """An indicator column for each code."""
    return (codes[:, None] == np.arange(codes.max() + 1)).astype(float)


def row_tiles(matrix: np.ndarray) -> list[slice]:
    """Runs of rows that stay in the processor's cache."""
    return spans(len(matrix), TILE_CELLS // matrix.shape[1])


def double_centre(matrix: Symmetric, groups: np.ndarray | None = None) -> Symmetric:
    """H·K·H in place, where H centres each group."""
    return _centre(matrix, groups, unbiased=False)


def u_centre(matrix: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """U-centre each group's own block and double-centre the others, in place. Every row then sums to 0."""
    np.fill_diagonal(matrix, 0)
    np.fill_diagonal(_centre(matrix, groups, unbiased=True), 0)
    return matrix


def project_out(matrix: np.ndarray, q: np.ndarray, masked: tuple[np.ndarray, ...]) -> np.ndarray:
    """R(K − Σ)R in place, with R = I − QQᵀ, and Σ so filled in the `masked` cells that they become 0.

    U-centring is the case of an intercept and the diagonal. Whatever those cells held, such as a sample's
    own noise or a subject's effect, leaves no trace in the others. They come in the order of their rows.
    """
    i, j = masked
    starts = np.flatnonzero(np.diff(i, prepend=-1))
    left, right = q[i], q[j]

    def half(times_q: np.ndarray) -> np.ndarray:  # A, such that RMR = M − AQᵀ − QAᵀ
        return times_q - q @ (q.T @ times_q) / 2

    def cleared(cells: np.ndarray, a: np.ndarray) -> np.ndarray:
        return cells - np.vecdot(a[i], right) - np.vecdot(left, a[j])

    cells, a = matrix[i, j].astype(float), half(_times(matrix, q))
    rest = cleared(cells, a)
    enough = 1e-6 * np.linalg.norm(rest)
    for _ in range(100):  # zeroing and projecting in turns
        cells -= rest
        a -= half(np.add.reduceat(rest[:, None] * right, starts))
        rest = cleared(cells, a)
        if np.linalg.norm(rest) <= enough:
            break
    matrix[i, j] = cells
    return _subtract(matrix, a, q)


def _centre(matrix: Symmetric, groups: np.ndarray | None, *, unbiased: bool) -> Symmetric:
    codes = np.zeros(len(matrix), dtype=int) if groups is None else groups
    z = one_hot(codes)
    n = z.sum(axis=0)
    row_sums = _times(matrix, z)
    own = np.eye(len(n)) * unbiased
    row_divisor = n - 2 * own
    grand = (z.T @ row_sums) / (row_divisor * (n[:, None] - own))
    return _subtract(matrix, row_sums / row_divisor[codes] - grand[codes] / 2, z)


def _times(matrix: Symmetric, right: np.ndarray) -> np.ndarray:
    if isinstance(matrix, Triangle):
        return matrix @ right
    return np.concatenate([matrix[rows].astype(float, copy=False) @ right for rows in row_tiles(matrix)])


def _subtract(matrix: Symmetric, a: np.ndarray, b: np.ndarray) -> Symmetric:
    """M − ABᵀ − BAᵀ in place."""
    left, right = np.hstack([a, b]), np.hstack([b, a]).T

    def subtract(tile: Tile) -> None:
        np.subtract(tile.values, left[tile.rows] @ right[:, tile.columns], out=tile.values)

    if isinstance(matrix, Triangle):
        matrix.each(subtract)
    else:
        for rows in row_tiles(matrix):
            subtract(Tile(rows, slice(None), matrix[rows]))
    return matrix


def norm(matrix: Symmetric) -> float:
    """The root of the sum of squares."""
    if isinstance(matrix, Triangle):
        return math.sqrt(matrix.sum_of_squares())
    tiles = (matrix[rows].astype(float, copy=False) for rows in row_tiles(matrix))
    return math.sqrt(sum(np.vdot(tile, tile) for tile in tiles))


def normalise(centred: Symmetric, before: float, name: str) -> float:
    """Scale a centred kernel to unit norm in place, and return its norm. `before` is the uncentred norm."""
    size = norm(centred)
    if not size > max(1e-10, 8 * float(np.finfo(centred.dtype).eps)) * before:
        raise InputError(
            f"{name}: the samples are all equally far apart, or only one differs from the rest, "
            "so the statistic is undefined.",
            "Use a table with more variation between samples.",
        )
    centred *= 1 / size
    return size
