"""P-values from permuted statistics, their combination, and corrections for several tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

SMALLEST = 1e-300


@dataclass(frozen=True, eq=False)
class Outcome:
    """One statistic and its p-value. `null` holds it for every labelling, the observed one first."""

    kernel: str
    component: str
    statistic: float
    p_value: float
    p_source: str = "permutation"
    null: np.ndarray | None = field(default=None, repr=False)


def tie_floor(values: np.ndarray) -> np.ndarray:
    """The least that still ties with each value. Statistics are standardised, hence the absolute term."""
    if not np.isfinite(values).all():
        raise FloatingPointError("a statistic is not finite, so it has no p-value")
    return values - (1e-9 * np.abs(values) + 1e-12)


def permutation_p(values: np.ndarray) -> float:
    """The share of all labellings that reach the first, the observed one, itself included."""
    return int(np.count_nonzero(values >= tie_floor(values)[0])) / len(values)


def tail_shares(values: np.ndarray) -> np.ndarray:
    """`permutation_p` for every labelling in turn."""
    order = np.argsort(values)
    ordered = values[order]
    shares = np.empty(len(values))
    shares[order] = (len(values) - np.searchsorted(ordered, tie_floor(ordered))) / len(values)
    return shares


def permuted(kernel: str, component: str, values: np.ndarray, *, two_sided: bool = False) -> Outcome:
    """The outcome of a statistic that is known for every labelling."""
    p_value = permutation_p(np.abs(values) if two_sided else values)
    return Outcome(kernel, component, float(values[0]), p_value, null=values)


def normal_p(z: float) -> float:
    """2Φ(−|z|)."""
    return max(math.erfc(abs(z) / math.sqrt(2)), SMALLEST)


def cauchy(outcomes: Sequence[Outcome]) -> Outcome:
    """The Cauchy combination, with Song and Wu's cap of 0.99.

    The cotangent and the two-argument arctangent keep their precision in the far tail.
    """
    statistic = sum(1 / math.tan(math.pi * min(o.p_value, 0.99)) for o in outcomes) / len(outcomes)
    return Outcome("omnibus", "combined", statistic, math.atan2(1, statistic) / math.pi, outcomes[0].p_source)


def omnibus(outcomes: Sequence[Outcome]) -> Outcome:
    """The sum of 1/p, ranked among the permutations that the outcomes share. Without any, the Cauchy rule."""
    shares = [1 / tail_shares(outcome.null) for outcome in outcomes if outcome.null is not None]
    return permuted("omnibus", "combined", np.sum(shares, axis=0)) if shares else cauchy(outcomes)


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Holm's step-down correction."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return corrected.clip(max=1)


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's false discovery rates."""
    from scipy.stats import false_discovery_control

    return np.atleast_1d(false_discovery_control(p_values))
