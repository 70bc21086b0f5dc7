"""The tail of Σ K∘(PLPᵀ) from its exact first three permutation moments (Kazi-Aoual and others, 1995)."""

import math

import numpy as np

from kerdaa_cli.runtime.work import run, spans
from kerdaa_cli.stats.geometry.centring import row_tiles
from kerdaa_cli.stats.permutation.pvalues import SMALLEST

TILE = 256

# Three index pairs can overlap in eight ways. For each: its distinct indices, its number of orderings, and
# its sum as a multiple of Σk³ and of trace(K³), which is all that is left when rows sum to 0.
OVERLAPS = (
    (2, 4, 1, 0),  # one pair three times
    (3, 24, -1, 0),  # a pair twice, and one that touches it
    (3, 8, 0, 1),  # a triangle
    (4, 6, 2, 0),  # a pair twice, and one apart
    (4, 8, 2, 0),  # a star
    (4, 24, 1, -1),  # a path
    (5, 12, -4, 2),  # two that touch, and one apart
    (6, 1, 16, -8),  # all apart
)


def moments(k: np.ndarray, l: np.ndarray) -> tuple[float, float]:
    """The variance and the third moment, for U-centred matrices. The mean is 0."""
    n = len(k)
    (k_cubes, k_trace), (l_cubes, l_trace) = ((_sum_of_cubes(m), _cubed_trace(m)) for m in (k, l))
    third = sum(
        orderings * (a * k_cubes + b * k_trace) * (a * l_cubes + b * l_trace) / float(math.perm(n, indices))
        for indices, orderings, a, b in OVERLAPS
        if indices <= n
    )
    return float(2 * np.vdot(k, k) * np.vdot(l, l) / (n * (n - 3))), float(third)


def _sum_of_cubes(m: np.ndarray) -> float:
    return sum(float(np.vdot(m[rows], m[rows] ** 2)) for rows in row_tiles(m))


def _cubed_trace(m: np.ndarray) -> float:
    """trace(M³), by the sum over triangles of indices. Each is counted from the tile of its lowest corner."""
    if len(m) <= TILE:
        return float(np.vdot(m, m @ m.T))
    single = m.astype(np.float32)  # which moves the skewness by under a millionth

    def from_tile(rows: slice) -> float:
        own, beyond = single[rows, rows], single[rows, rows.stop :]
        total = np.sum(own * (own @ own + 3 * (beyond @ beyond.T)), dtype=float)
        # The other two corners lie beyond the tile. One triangle of them stands for both.
        for columns in spans(len(m), TILE, rows.stop):
            near, far = single[rows, columns], single[rows, columns.stop :]
            paths = near @ single[columns, columns] + 2 * (far @ single[columns, columns.stop :].T)
            total += 3 * np.sum(near * paths, dtype=float)
        return float(total)

    return sum(run(from_tile, spans(len(m), TILE), "moments"))


def pearson3_p(k: np.ndarray, l: np.ndarray) -> float:
    """The upper tail of the observed Σ K∘L under a Pearson type III curve."""
    variance, third = moments(k, l)
    return pearson3_tail(np.vdot(k, l) / math.sqrt(variance), third / variance**1.5)


def pearson3_tail(z: float, skewness: float) -> float:
    from scipy.special import gammaincc, ndtr

    if skewness < 1e-4:  # skewed to the left, the curve would end and give 0; the normal tail is heavier
        return max(float(ndtr(-z)), SMALLEST)
    shape = 4 / skewness**2
    return max(float(gammaincc(shape, max(shape + z * math.sqrt(shape), 0))), SMALLEST)
