"""Kernels, each made in place from squared distances.

Centring removes any term that depends on the row or the column alone, so −½·D² serves as the linear
kernel, and −D as the kernel whose HSIC is the distance covariance.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.geometry.triangle import Tile, Triangle


def bandwidth(squared: np.ndarray | Triangle) -> float:
    """The median off-diagonal squared distance or, if that is 0, the median of the positive ones."""
    pairs = (squared if isinstance(squared, Triangle) else Triangle.of(squared)).above_diagonal()
    median = _median(pairs)
    if median > 0:
        return median
    positive = pairs[pairs > 0]
    return _median(positive) if positive.size else 1.0


def _median(values: np.ndarray) -> float:
    # NumPy partitions at one index several times faster than at the two that its own median asks for.
    middle = len(values) // 2
    values.partition(middle)
    return float(values[middle] if len(values) % 2 else (values[middle] + values[:middle].max(initial=0)) / 2)


def gaussian(squared: np.ndarray, s: float | None = None) -> np.ndarray:
    """exp(−d² / 2s), with the median bandwidth unless `s` is given."""
    _clip(squared)
    squared *= -0.5 / (s or bandwidth(squared))
    return np.exp(squared, out=squared)


def linear(squared: np.ndarray) -> np.ndarray:
    squared *= -0.5
    return squared


def distance(squared: np.ndarray) -> np.ndarray:
    _clip(squared)
    np.sqrt(squared, out=squared)
    return np.negative(squared, out=squared)


def _clip(squared: np.ndarray) -> None:
    if squared.min() < 0:  # which is rare, and several times quicker to find out than to mend
        np.maximum(squared, 0, out=squared)


KERNELS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "gaussian": gaussian,
    "linear": linear,
    "distance": distance,
}
BOTH = ("gaussian", "linear")


def kernels(points: Points, names: Sequence[str] = BOTH, dtype: DTypeLike = float) -> Iterator[np.ndarray]:
    """The named kernels, one at a time, from one computation of the distances.

    They are computed in double precision, and stored in `dtype`. Until the last, half a matrix is kept.
    """
    squared = [points.squared_triangle()]  # a list, so that the last kernel can let go of it
    for name in names:
        kernel = kernel_of(squared[0], name)
        yield (squared.pop() if name == names[-1] else squared[0]).whole(kernel, dtype)


def kernel_of(squared: Triangle, name: str) -> Callable[[Tile], np.ndarray]:
    """The named kernel at a tile of these squared distances, as a new array."""
    kernel = partial(gaussian, s=bandwidth(squared)) if name == "gaussian" else KERNELS[name]
    return lambda tile: kernel(tile.values.copy())
