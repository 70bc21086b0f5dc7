"""The classical F tests: MANOVA by Pillai's trace, and an ANOVA for each feature."""

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.stats.adjustment.covariates import basis, residuals
from kerdaa_cli.stats.dependence.linear_model import Hypothesis
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.pvalues import SMALLEST, Outcome


def f_tail(f: np.ndarray | float, numerator: float, denominator: float) -> np.ndarray:
    from scipy.special import fdtrc

    return np.maximum(fdtrc(numerator, denominator, f), SMALLEST)


def manova(table: Points, hypothesis: Hypothesis) -> tuple[Outcome, float]:
    """Pillai's trace with its F approximation, and partial η². Collinear features count once."""
    (tested, nuisance), features, name = hypothesis, table.values.shape[1], table.name
    q, error = hypothesis.freedom
    if features >= error:
        raise InputError(
            f"{name}: manova needs fewer features than samples minus groups ({error:,}), "
            f"and has {features:,}.",
            "Use --method hsic or --method permanova, which have no such limit.",
        )
    space = basis(residuals(table.values, nuisance))
    p = space.shape[1] - 1
    trace = float(np.sum((tested.T @ space) ** 2))
    s = min(p, q)
    if not s - trace > 1e-10:
        raise InputError(
            f"{name}: a combination of features is constant within every group, so manova's F is undefined.",
            "Use --method hsic, and check that the table does not hold the group itself.",
        )
    numerator, denominator = s * max(p, q), s * (error - p + s)
    f = denominator / numerator * max(trace, 0) / (s - trace)
    return Outcome("linear", "dependence", trace, float(f_tail(f, numerator, denominator)), "f"), trace / s


def anova(
    table: Points, hypothesis: Hypothesis, features: tuple[str, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each feature's F, its p-value and its partial η²."""
    values = residuals(table.values, hypothesis.nuisance)
    fitted, left = hypothesis.tested.T @ values, residuals(values, hypothesis.tested)
    between, within = np.vecdot(fitted.T, fitted.T), np.vecdot(left.T, left.T)
    if not within.all():
        raise InputError(
            f'{table.name}: "{features[int(within.argmin())]}" is constant within every group, '
            "or fixed by the covariates, so its F is undefined.",
            "Remove that feature.",
        )
    q, error = hypothesis.freedom
    f = (between / q) / (within / error)
    return f, f_tail(f, q, error), between / (between + within)
