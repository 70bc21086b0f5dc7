"""Kernels, each made in place from squared distances.

Centring removes any term that depends on the row or the column alone, so −½·D² serves as the linear
kernel, and −D as the kernel whose HSIC is the distance covariance.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from kerdaa_cli.stats.geometry.points import Points


def bandwidth(squared: np.ndarray) -> float:
    """The median off-diagonal squared distance or, if that is 0, the median of the positive ones."""
    n = len(squared)
    pairs = squared[np.arange(n)[:, None] < np.arange(n)]
    median = _median(pairs)
    if median > 0:
        return median
    positive = pairs[pairs > 0]
    return _median(positive) if positive.size else 1.0


def _median(values: np.ndarray) -> float:
    # NumPy partitions at one index several times faster than at the two that its own median asks for.
    middle = len(values) // 2
    values.partition(middle)
    return float(values[middle] if len(values) % 2 else (values[middle] + values[:middle].max()) / 2)


def gaussian(squared: np.ndarray, s: float | None = None) -> np.ndarray:
    """exp(−d² / 2s), with the median bandwidth unless `s` is given."""
    np.maximum(squared, 0, out=squared)
    squared *= -0.5 / (s or bandwidth(squared))
    return np.exp(squared, out=squared)


def linear(squared: np.ndarray) -> np.ndarray:
    squared *= -0.5
    return squared


def distance(squared: np.ndarray) -> np.ndarray:
    np.sqrt(np.maximum(squared, 0, out=squared), out=squared)
    return np.negative(squared, out=squared)


KERNELS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "gaussian": gaussian,
    "linear": linear,
    "distance": distance,
}
BOTH = ("gaussian", "linear")


def kernels(points: Points, names: Sequence[str] = BOTH) -> Iterator[np.ndarray]:
    """The named kernels, one at a time, from one computation of the distances."""
    squared = points.squared_distances()
    for name in names:
        yield KERNELS[name](squared if name == names[-1] else squared.copy())
