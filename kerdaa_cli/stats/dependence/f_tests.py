"""The classical F tests: MANOVA by Pillai's trace, and an ANOVA for each feature."""

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.stats.adjustment.covariates import basis, residuals
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.permutation.pvalues import SMALLEST, Outcome


def model_bases(pairing: Pairing) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal bases of the model without the groups, and with each factor added."""
    n = len(pairing.table)
    reduced = np.full((n, 1), n**-0.5) if pairing.covariates is None else pairing.covariates
    labels = pairing.y.values[pairing.observed]
    return reduced, basis(labels) if pairing.covariates is None else basis(reduced, labels)


def f_tail(f: np.ndarray | float, numerator: float, denominator: float) -> np.ndarray:
    from scipy.special import fdtrc

    return np.maximum(fdtrc(numerator, denominator, f), SMALLEST)


def manova(pairing: Pairing) -> tuple[Outcome, float]:
    """Pillai's trace with its F approximation, and partial η². Collinear features count once."""
    reduced, full = model_bases(pairing)
    (n, features), name = pairing.table.values.shape, pairing.table.name
    q, error = full.shape[1] - reduced.shape[1], n - full.shape[1]
    if features >= error:
        raise InputError(
            f"{name}: manova needs fewer features than samples minus groups ({error:,}), "
            f"and has {features:,}.",
            "Use --method hsic or --method permanova, which have no such limit.",
        )
    space = basis(residuals(pairing.table.values, reduced))
    p = space.shape[1] - 1
    trace = float(np.sum((full.T @ space) ** 2)) - 1  # both bases hold the intercept
    s = min(p, q)
    if not s - trace > 1e-10:
        raise InputError(
            f"{name}: a combination of features is constant within every group, so manova's F is undefined.",
            "Use --method hsic, and check that the table does not hold the group itself.",
        )
    numerator, denominator = s * max(p, q), s * (error - p + s)
    f = denominator / numerator * max(trace, 0) / (s - trace)
    return Outcome("linear", "dependence", trace, float(f_tail(f, numerator, denominator)), "f"), trace / s


def anova(pairing: Pairing, features: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each feature's F, its p-value and its partial η²."""
    reduced, full = model_bases(pairing)
    values = residuals(pairing.table.values, reduced)
    fitted, left = full.T @ values, residuals(values, full)
    between, within = np.vecdot(fitted.T, fitted.T), np.vecdot(left.T, left.T)
    if not within.all():
        raise InputError(
            f'{pairing.table.name}: "{features[int(within.argmin())]}" is constant within every group, '
            "or fixed by the covariates, so its F is undefined.",
            "Remove that feature.",
        )
    q, error = full.shape[1] - reduced.shape[1], len(values) - full.shape[1]
    f = (between / q) / (within / error)
    return f, f_tail(f, q, error), between / (between + within)
