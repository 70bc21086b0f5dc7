"""A symmetric matrix kept as the tiles of its upper triangle: half the memory, and half the arithmetic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from kerdaa_cli.runtime.work import Item, Value, run, spans

SIDE = 240  # a tile stays in the cache, and is large enough for BLAS to run at its full rate
TILES_PER_TASK = 4


class Tile(NamedTuple):
    rows: slice
    columns: slice
    values: np.ndarray

    @property
    def mirrored(self) -> bool:
        """Whether it stands for its transpose too. A tile on the diagonal is whole."""
        return self.rows != self.columns

    def both(self, terms: np.ndarray) -> np.ndarray:
        """For each cell, its row's term plus its column's."""
        return terms[self.rows, None] + terms[self.columns]


@dataclass(frozen=True, eq=False)
class Triangle:
    size: int
    tiles: list[Tile]

    @classmethod
    def build(
        cls, size: int, make: Callable[[slice, slice], np.ndarray], label: str = "", side: int = 0
    ) -> "Triangle":
        """`make` gives the matrix at some rows and columns."""
        bands = spans(size, side or SIDE)
        places = [(rows, columns) for i, rows in enumerate(bands) for columns in bands[i:]]
        return cls(size, _each(lambda place: Tile(*place, make(*place)), places, label))

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Triangle":
        """A view of a whole matrix."""
        return cls.build(len(matrix), lambda rows, columns: matrix[rows, columns])

    def __len__(self) -> int:
        return self.size

    @property
    def dtype(self) -> np.dtype:
        return self.tiles[0].values.dtype

    def each(self, action: Callable[[Tile], Value]) -> list[Value]:
        """The action's value for each tile, on the job's threads."""
        return _each(action, self.tiles)

    def mapped(self, function: Callable[[Tile], np.ndarray]) -> "Triangle":
        """The triangle of the function's values."""
        return Triangle(self.size, self.each(lambda tile: tile._replace(values=function(tile))))

    def whole(
        self, function: Callable[[Tile], np.ndarray] | None = None, dtype: DTypeLike = float
    ) -> np.ndarray:
        """The matrix, or a function of it. It shares no memory with the tiles."""
        matrix = np.empty((self.size, self.size), dtype)

        def fill(tile: Tile) -> None:
            matrix[tile.rows, tile.columns] = values = function(tile) if function else tile.values
            if tile.mirrored:
                matrix[tile.columns, tile.rows] = values.T

        self.each(fill)
        return matrix

    def diagonal(self) -> np.ndarray:
        return np.concatenate([tile.values.diagonal() for tile in self.tiles if not tile.mirrored])

    def clear_diagonal(self) -> None:
        for tile in self.tiles:
            if not tile.mirrored:
                np.fill_diagonal(tile.values, 0)

    def above_diagonal(self) -> np.ndarray:
        """A copy of the entries for each pair of samples, in no particular order."""
        side = len(self.tiles[0].values)
        above = np.arange(side)[:, None] < np.arange(side)
        parts = [
            values if rows != columns else values[above[: len(values), : len(values)]]
            for rows, columns, values in self.tiles
        ]
        return np.concatenate(parts, axis=None)

    def sum_of_squares(self) -> float:
        return sum((1 + tile.mirrored) * float(np.vdot(tile.values, tile.values)) for tile in self.tiles)

    def __imul__(self, factor: "float | Triangle") -> "Triangle":
        for i, tile in enumerate(self.tiles):
            other = factor.tiles[i].values if isinstance(factor, Triangle) else factor
            np.multiply(tile.values, other, out=tile.values)
        return self

    def __matmul__(self, right: np.ndarray) -> np.ndarray:
        # Column by column: for a few, that is twice as fast as one product, which would pack each tile first.
        vectors = np.ascontiguousarray(right.T)[..., None]
        product = np.zeros(vectors.shape)
        for tile in self.tiles:
            product[..., tile.rows, :] += tile.values @ vectors[..., tile.columns, :]
            if tile.mirrored:
                product[..., tile.columns, :] += tile.values.T @ vectors[..., tile.rows, :]
        return product[..., 0].T


def _each(action: Callable[[Item], Value], items: Sequence[Item], label: str = "") -> list[Value]:
    batches = run(
        lambda span: [action(item) for item in items[span]], spans(len(items), TILES_PER_TASK), label
    )
    return [value for batch in batches for value in batch]
