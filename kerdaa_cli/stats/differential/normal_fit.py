"""How well the normal curve fits a permuted standardised statistic."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

NORMAL = NormalDist()
TAILS = (0.05, 0.01)
TAIL_FACTOR = 1.5  # how far a tail rate may be from the nominal one, beyond Monte Carlo error
MAX_GAP = 0.03  # how far the two distribution functions may be apart, beyond Monte Carlo error


@dataclass(frozen=True)
class Fit:
    """`tail_rates` are the shares beyond the normal's two-sided TAILS points."""

    tail_rates: tuple[float, ...]
    gap: float
    verdict: str  # "fits", "heavier", "lighter" or "shape"


def quantiles(null: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The normal's quantiles and the permuted statistic's."""
    theoretical = np.array([NORMAL.inv_cdf(p) for p in probabilities])
    return theoretical, np.interp(probabilities * (len(null) + 1), np.arange(1, len(null) + 1), np.sort(null))


def plotting_probabilities(count: int, points: int = 201) -> np.ndarray:
    """Those of the order statistics, thinned to even steps along the normal axis."""
    end = NORMAL.inv_cdf(count / (count + 1))
    ranks = [round(NORMAL.cdf(z) * (count + 1)) for z in np.linspace(-end, end, points)]
    return np.unique(np.clip(ranks, 1, count)) / (count + 1)


def band(count: int, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each order statistic of `count` normal draws falls 95% of the time."""
    from scipy.special import betaincinv, ndtri

    rank = probabilities * (count + 1)
    lower, upper = (ndtri(betaincinv(rank, count + 1 - rank, level)) for level in (0.025, 0.975))
    return lower, upper


def fit(null: np.ndarray) -> Fit:
    count = len(null)
    rates = tuple(float(np.mean(np.abs(null) > NORMAL.inv_cdf(1 - tail / 2))) for tail in TAILS)
    grid = np.linspace(-3, 3, 61)
    gap = float(np.abs(np.searchsorted(np.sort(null), grid) / count - [NORMAL.cdf(z) for z in grid]).max())
    tails = [(rate, tail, 2 * math.sqrt(tail / count)) for rate, tail in zip(rates, TAILS, strict=True)]
    if any(rate - error > tail * TAIL_FACTOR for rate, tail, error in tails):
        verdict = "heavier"
    elif any(rate + error < tail / TAIL_FACTOR for rate, tail, error in tails):
        verdict = "lighter"
    else:
        verdict = "shape" if gap > MAX_GAP + 1.36 / math.sqrt(count) else "fits"
    return Fit(rates, gap, verdict)
