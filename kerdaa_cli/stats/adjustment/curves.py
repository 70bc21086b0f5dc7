"""Smooth curves for numeric covariates.

What a straight line leaves of a curved effect is common to both tables, and largest in the group whose
covariate varies most. It passes for an association, for a change in one, and for a shift.
"""

from collections.abc import Sequence

import numpy as np

from kerdaa_cli.stats.adjustment.covariates import basis, residuals

CUBIC = 3  # degrees of freedom, which every covariate gets if the samples allow
RICHER = (5, 8, 12)  # those that it gets where the tables show that they need them
UNITS_FOR_CUBIC = 10  # independent samples for each degree of freedom beyond the straight lines
UNITS_FOR_RICHER = 4
MISFIT = 1.5  # the mean square that a richer curve explains, over the residual one


def spline(values: np.ndarray, freedom: int) -> np.ndarray:
    """That many columns: a line, a parabola, a cubic, or a cubic spline with knots at the quantiles."""
    t = (values - np.median(values)) / (np.ptp(values) or 1)
    knots = np.quantile(t, np.linspace(0, 1, max(freedom - 1, 2))[1:-1])
    # Each piece lies on the short side of its knot, which keeps it apart from the cubic itself.
    pieces = ((t[:, None] - knots) * np.sign(2 * knots - t.min() - t.max())).clip(0) ** 3
    return np.column_stack([t[:, None] ** np.arange(1, min(freedom, CUBIC) + 1), pieces])


def freedom_for(
    numeric: Sequence[np.ndarray], fixed: Sequence[np.ndarray], tables: Sequence[np.ndarray], units: int
) -> int:
    """The degrees of freedom of each covariate's curve. `fixed` is all else that the model holds."""

    def affordable(units_each: int) -> int:
        return 1 + units // (units_each * len(numeric))

    def model(freedom: int) -> np.ndarray:
        return basis(*fixed, *(spline(values, freedom) for values in numeric))

    chosen = min(CUBIC, affordable(UNITS_FOR_CUBIC))
    steps = [freedom for freedom in (2, CUBIC, *RICHER) if chosen < freedom <= affordable(UNITS_FOR_RICHER)]
    current = model(chosen)
    for freedom in steps:
        richer = model(freedom)
        if any(_fits_better(table, current, richer) for table in tables):
            chosen, current = freedom, richer
    return chosen


def _fits_better(table: np.ndarray, current: np.ndarray, richer: np.ndarray) -> bool:
    """By the F ratio of the richer model, pooled over the features with each at variance 1."""
    added, left = richer.shape[1] - current.shape[1], len(table) - richer.shape[1]
    if added < 1 or left < added:
        return False
    rest = residuals(table, current)
    totals = np.vecdot(rest.T, rest.T)
    if not totals.any():
        return False
    share = float(np.mean(np.sum((richer.T @ rest) ** 2, axis=0)[totals > 0] / totals[totals > 0]))
    chance = 1 + 3 * np.sqrt(2 / (added * table.shape[1]))
    return bool(share / added > max(MISFIT, chance) * (1 - share) / left)
