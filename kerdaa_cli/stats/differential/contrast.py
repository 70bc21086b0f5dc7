"""Strength and pattern: how the dependence between two fixed kernels differs between groups."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from kerdaa_cli.stats.permutation.block_sums import BlockSums, Indicators
from kerdaa_cli.stats.permutation.design import Labellings
from kerdaa_cli.stats.permutation.precision import Precision


def unbiased_hsic(t: np.ndarray, a: np.ndarray, b: np.ndarray, c: np.ndarray, g: np.ndarray) -> np.ndarray:
    """From a group's t = uᵀMu, a = uᵀKu, b = uᵀLu, c = Σ u∘Ku∘Lu and size g."""
    return (t + a * b / ((g - 1) * (g - 2)) - 2 * c / (g - 2)) / (g * (g - 3))


def floored_variance(jackknife: np.ndarray, g: np.ndarray, n: int) -> np.ndarray:
    """max(v − d, d). The jackknife counts d, the variance under independence, twice."""
    d = 2 * (n / (n - 3)) ** 2 / (g * (g - 3))  # S_K = S_L = N/(N−3) for kernels of mean square 1
    return np.maximum(jackknife - d, d)


@dataclass(frozen=True, eq=False)
class GroupSums:
    """For each group and labelling, in the order of `z`."""

    z: Indicators
    hsic: np.ndarray
    left_out: np.ndarray  # h₋ᵢ − h for the group's own samples, and 0 for the others
    cross: np.ndarray  # the inner product of two groups' cross-covariance operators, at [g, h, b]


class Contrast:
    """K and L are centred by blocks, so their rows sum to 0, and have mean square 1."""

    def __init__(self, k: np.ndarray, l: np.ndarray, labellings: Labellings, dtype: Precision) -> None:
        self.labellings, self.dtype = labellings, dtype
        self.k, self.l = k.astype(dtype, copy=False), l.astype(dtype, copy=False)
        self.m = self.k * self.l
        self.m_total = self.m.sum(axis=0, dtype=float).astype(dtype)
        self.m_squared = BlockSums(self.m * self.m, dtype)
        self.kl = None
        if len(labellings.cells) == 2 and dtype is np.float32 and len(labellings) > 2 * len(k):
            self.kl = self.k @ self.l
            self.kl += self.kl.T

    def sums(self, labels: np.ndarray) -> GroupSums:
        z = Indicators(labels, self.labellings.observed, len(self.labellings.cells), self.dtype)
        g = z.sizes
        ku, lu, mu = z.times(self.k, 0), z.times(self.l, 0), z.times(self.m, self.m_total)
        both = ku * lu
        t, a, b, c = z.across(mu), z.across(ku), z.across(lu), z.across(both)
        own = (np.arange(len(g)),) * 2
        hsic = unbiased_hsic(t[own], a[own], b[own], c[own], g)
        rows, columns = g[:, None], g[None]
        cross = t - c / columns - c.swapaxes(0, 1) / rows + a * b / (rows * columns)
        cross /= (rows - 1) * (columns - 1)

        def each(value: np.ndarray) -> np.ndarray:
            return value.astype(self.dtype)[..., None]

        # The terms of h₋ᵢ that depend on i, times (g−1)(g−3)(g−4)/2. The h₋ᵢ average to h, so centring
        # these terms gives h₋ᵢ − h with no cancellation.
        ku *= z.u
        lu *= z.u
        terms = self._second_order(ku, lu, z)
        for term, weight in (
            (both, g / (g - 2)),
            (mu, 2 - g),
            (ku, b[own] / (2 - g)),
            (lu, a[own] / (2 - g)),
        ):
            term *= each(weight)
            terms += term
        terms -= each(z.within(terms) / g)
        terms *= z.u
        terms *= each(2 / ((g - 1) * (g - 3) * (g - 4)))
        return GroupSums(z, hsic, terms, cross)

    def _second_order(self, ku: np.ndarray, lu: np.ndarray, z: Indicators) -> np.ndarray:
        """K(u∘Lu) + L(u∘Ku). For two groups, A's less B's is (KL + LK)z, which saves one product in four."""
        terms = np.empty_like(ku)
        for g in range(len(ku) if self.kl is None else 1):
            np.add(lu[g] @ self.k, ku[g] @ self.l, out=terms[g])
        if self.kl is not None:
            np.subtract(terms[0], z.direct @ self.kl, out=terms[1])
        return terms

    def __call__(self, labels: np.ndarray) -> np.ndarray:
        """Strength and pattern in two columns. With more than two groups, the largest over their pairs."""
        sums = self.sums(labels)
        g, h = sums.z.sizes, sums.hsic
        variance = floored_variance((g - 1) / g * np.vecdot(sums.left_out, sums.left_out), g, labels.shape[1])
        squares = self.m_squared(sums.z)
        # Centring shrank the observed blocks, so that split's noise is scaled back up.
        shrunk = self.labellings.same_split(labels)
        own = (g * np.where(shrunk, g - 3, g - 1)) ** -2
        other = np.where(shrunk, g - 1, g) ** -2
        strengths, patterns = [], []
        for i, j in combinations(sums.z.place, 2):
            noise = 2 * squares[i, i] * own[i] + 2 * squares[j, j] * own[j]
            noise += 4 * squares[i, j] * other[i] * other[j]
            strengths.append((h[i] - h[j]) / np.sqrt(variance[i] + variance[j]))
            patterns.append((h[i] + h[j] - 2 * sums.cross[i, j]) / np.sqrt(noise.clip(1e-30)))
        strength = strengths[0] if len(strengths) == 1 else np.abs(strengths).max(axis=0)
        # Both are quadratic in the covariances, so their spread grows as the covariances' variance does.
        return (
            np.column_stack([strength, np.max(patterns, axis=0)])
            / np.where(shrunk, self.labellings.surplus, 1)[:, None]
        )
