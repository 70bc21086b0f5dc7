"""Principal coordinates."""

import numpy as np

from kerdaa_cli.stats.geometry.points import Points


def principal_coordinates(points: Points, axes: int) -> tuple[np.ndarray, np.ndarray]:
    """The samples on at most that many leading axes, and each axis's share of the total variance."""
    narrow = points.has_features and points.values.shape[1] < len(points)
    centred = points.values - points.values.mean(axis=0) if narrow else None
    matrix = points.gram() if centred is None else centred.T @ centred
    sizes, vectors = _leading(matrix, axes)
    keep = sizes > 1e-10 * sizes[0]
    sizes, vectors = sizes[keep], vectors[:, keep]
    coordinates = vectors * np.sqrt(sizes) if centred is None else centred @ vectors
    extreme = coordinates[np.abs(coordinates).argmax(axis=0), np.arange(len(sizes))]
    return coordinates * np.sign(extreme), sizes / np.trace(matrix)


def _leading(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    if len(matrix) <= max(500, 5 * count):
        sizes, vectors = np.linalg.eigh(matrix)
    else:
        from scipy.sparse.linalg import eigsh

        sizes, vectors = eigsh(matrix, count, which="LA", v0=np.cos(np.arange(len(matrix))), tol=1e-6)
    return sizes[::-1][:count], vectors[:, ::-1][:, :count]
