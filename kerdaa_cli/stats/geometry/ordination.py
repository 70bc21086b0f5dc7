"""Principal coordinates."""

import numpy as np

from kerdaa_cli.stats.geometry.points import Points

ITERATIONS = 5


def principal_coordinates(points: Points, axes: int) -> tuple[np.ndarray, np.ndarray]:
    """The samples on at most that many leading axes, and each axis's share of the total variance."""
    narrow = points.has_features and points.values.shape[1] < len(points)
    centred = points.values - points.values.mean(axis=0) if narrow else None
    matrix = points.gram() if centred is None else centred.T @ centred
    sizes, vectors = leading_spectrum(matrix, axes)
    keep = sizes > 1e-10 * sizes[0]
    sizes, vectors = sizes[keep], vectors[:, keep]
    coordinates = vectors * np.sqrt(sizes) if centred is None else centred @ vectors
    extreme = coordinates[np.abs(coordinates).argmax(axis=0), np.arange(len(sizes))]
    return coordinates * np.sign(extreme), sizes / np.trace(matrix)


def leading_spectrum(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of a symmetric matrix, not below 0, and their vectors in columns.

    Those of a large matrix come from subspace iteration, and are exact only where they stand apart.
    """
    width = count + 16
    if len(matrix) <= max(400, 2 * width):
        sizes, vectors = np.linalg.eigh(matrix.astype(float))
    else:
        product = np.random.default_rng(0).normal(size=(len(matrix), width))
        for _ in range(ITERATIONS):
            product = (matrix @ (space := np.linalg.qr(product)[0]).astype(matrix.dtype)).astype(float)
        sizes, rotation = np.linalg.eigh(space.T @ product)
        vectors = space @ rotation
    return sizes[::-1][:count].clip(0), vectors[:, ::-1][:, :count]
