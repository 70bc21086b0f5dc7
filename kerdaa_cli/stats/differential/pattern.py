"""Pattern: the squared distance between the groups' cross-covariance operators, over its standard error."""

import numpy as np

from kerdaa_cli.stats.permutation.block_sums import BlockSums, Indicators
from kerdaa_cli.stats.permutation.contrasts import Contrasts


def unbiased_hsic(t: np.ndarray, a: np.ndarray, b: np.ndarray, c: np.ndarray, g: np.ndarray) -> np.ndarray:
    """From a group's t = uᵀMu, a = uᵀKu, b = uᵀLu, c = Σ u∘Ku∘Lu and size g."""
    return (t + a * b / ((g - 1) * (g - 2)) - 2 * c / (g - 2)) / (g * (g - 3))


class Pattern:
    """K and L are centred by blocks, so their rows sum to 0, and have mean square 1."""

    def __init__(self, k: np.ndarray, l: np.ndarray, contrasts: Contrasts, dtype: type[np.floating]) -> None:
        self.contrasts, self.dtype = contrasts, dtype
        self.k, self.l = k.astype(dtype, copy=False), l.astype(dtype, copy=False)
        m = self.k * self.l
        self.m = BlockSums(m, dtype)
        self.m_squared = BlockSums(np.square(m, out=m), dtype)

    def __call__(self, labels: np.ndarray, own: bool) -> np.ndarray:
        """At [b, term]."""
        labellings = self.contrasts.labellings
        z = Indicators(labels, labellings.observed, len(labellings.cells), self.dtype)
        g = z.sizes.clip(4)
        ku, lu = z.times(self.k, 0), z.times(self.l, 0)
        t, a, b, c = self.m(z), z.across(ku), z.across(lu), z.across(ku * lu)
        same = (np.arange(len(g)),) * 2
        rows, columns = g[:, None], g[None]
        inner = (t - c / columns - c.swapaxes(0, 1) / rows + a * b / (rows * columns)) / (
            (rows - 1) * (columns - 1)
        )
        inner[same] = unbiased_hsic(t[same], a[same], b[same], c[same], g)
        # Centring shrank the observed blocks, so that split's noise is scaled back up.
        pairs = (rows - 1) * (columns - 1) if own else rows * columns
        pairs[same] = g * (g - 3) if own else g * (g - 1)
        noise = 2 * self.m_squared(z) / pairs**2
        contrasts, found = self.contrasts.whitened(1 / g[z.place].T)[..., z.order], []
        for term in self.contrasts.rows:
            form = np.einsum("bdg,bdh->ghb", contrasts[:, term], contrasts[:, term])
            found.append(
                (form * inner).sum(axis=(0, 1)) / np.sqrt((form**2 * noise).sum(axis=(0, 1)).clip(1e-30))
            )
        # It is quadratic in the covariances, so its spread grows as their variance does.
        return np.column_stack(found) / (labellings.surplus if own else 1)


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Wilson and Hilferty's, from three moments of the relabellings, which follow the observed value."""
    null = values[1:] if len(values) > 20 else values
    z = (values - null.mean()) / (null.std() or 1)
    skew = float(np.clip(np.mean(z[-len(null) :] ** 3), 0.1, 8**0.5))
    return 6 / skew * (np.cbrt(1 + skew * z / 2) - 1) + skew / 6
