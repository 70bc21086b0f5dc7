"""Projecting covariates out of tables and kernels."""

import numpy as np

from kerdaa_cli.stats.centring import u_centre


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


def remove_projector(kernel: np.ndarray, q: np.ndarray) -> np.ndarray:
    """K − U·ΣK∘U/ΣU² in place, where U is the U-centred residual projector.

    Any two tables of residuals look alike, since both inherit the projection. This takes that share out.
    """
    u = u_centre(q @ q.T)
    size = np.vdot(u, u)
    if size > 1e-18:
        u *= np.vdot(kernel, u) / size
        kernel -= u
    return kernel
