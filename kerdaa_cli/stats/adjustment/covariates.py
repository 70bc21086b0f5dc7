"""Projecting covariates out of tables and kernels."""

from collections.abc import Sequence

import numpy as np

from kerdaa_cli.stats.geometry.centring import u_centre
from kerdaa_cli.stats.geometry.kernels import gaussian
from kerdaa_cli.stats.geometry.points import Points


def basis(*columns: np.ndarray) -> np.ndarray:
    """An orthonormal basis of the intercept and the given columns, whatever their units."""
    stacked = np.column_stack(columns).astype(float)
    stacked = stacked[:, np.ptp(stacked, axis=0) > 1e-11 * np.abs(stacked).max(axis=0)]
    stacked -= stacked.mean(axis=0)
    stacked = np.column_stack([np.ones(len(stacked)), stacked])
    vectors, sizes, _ = np.linalg.svd(stacked / np.linalg.norm(stacked, axis=0), full_matrices=False)
    return vectors[:, sizes > 1e-8]


def residuals(values: np.ndarray, q: np.ndarray) -> np.ndarray:
    """R·values, with R = I − QQᵀ. A column that the covariates explain in full becomes exactly 0."""
    left = values - q @ (q.T @ values)
    left[:, np.vecdot(left.T, left.T) <= 1e-22 * np.vecdot(values.T, values.T)] = 0
    return left


def residual_points(points: Points, q: np.ndarray | None) -> Points:
    """The points with the basis projected out, if there is one."""
    return points if q is None else points.mapped(lambda values: residuals(values, q))


def projected(kernel: np.ndarray, covariates: np.ndarray | None) -> np.ndarray:
    """R·K·R, whose block sums are the sums of K against adjusted labels."""
    return kernel if covariates is None else residuals(residuals(kernel, covariates).T, covariates)


def inherited(q: np.ndarray, subjects: np.ndarray | None, *, curved: bool) -> list[np.ndarray]:
    """What every kernel of residuals has in common, as U-centred matrices that are orthonormal.

    That is the projector R and, with S marking the pairs of samples from one subject, RSR. With
    `curved`, it is also the Gaussian kernel of R, which that of many noisy features approaches.
    """
    shapes = [q @ q.T]
    if subjects is not None:
        same = (subjects[:, None] == subjects) * 1.0
        shapes.append(projected(same, q))
    if curved:
        shapes.append(gaussian(Points(np.eye(len(q)) - shapes[0], "gram").squared_distances()))
    found: list[np.ndarray] = []
    for shape in shapes:
        size = np.linalg.norm(without(u_centre(shape), found))
        if size > 1e-9:
            found.append(shape / size)
    return found


def without(kernel: np.ndarray, shapes: Sequence[np.ndarray]) -> np.ndarray:
    """K − Σ U·ΣK∘U in place. Any two tables of residuals look alike until those shares are out."""
    for u in shapes:
        kernel -= np.vdot(kernel, u) * u
    return kernel
