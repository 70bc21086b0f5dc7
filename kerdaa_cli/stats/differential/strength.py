"""Strength: whether samples' neighbours in X are their neighbours in Y more in one group than in another."""

from dataclasses import dataclass

import numpy as np

from kerdaa_cli.runtime.work import spans
from kerdaa_cli.stats.differential.influence import excess
from kerdaa_cli.stats.geometry.centring import double_centre, norm, row_tiles
from kerdaa_cli.stats.geometry.ordination import leading_spectrum
from kerdaa_cli.stats.permutation.contrasts import Contrasts
from kerdaa_cli.stats.permutation.design import members

LEVELLED_AXES = 48
BORROWED = 5  # degrees of freedom, for a cell's variance, from that of all samples
CONCAVITY = 0.3  # a sample that does not agree at all says more than one that agrees unusually well


def levelled(kernel: np.ndarray) -> np.ndarray:
    """A copy in which a leading direction of size s has the size s/(s + λ), with λ = tr K²/tr K.

    One dominant gradient would otherwise be all that two samples are compared by.
    """
    result = double_centre(kernel.copy())
    sizes, vectors = leading_spectrum(result, LEVELLED_AXES)
    ridge = norm(result) ** 2 / max(float(np.trace(result, dtype=float)), 1e-300)
    surplus = vectors * (sizes * (sizes - sizes[-1]) / (sizes + ridge + 1e-300))
    surplus, vectors = surplus.astype(result.dtype), vectors.astype(result.dtype)
    for rows in spans(len(result), 256):
        result[rows] -= surplus[rows] @ vectors.T
    return result


@dataclass(frozen=True, eq=False)
class Strength:
    """Each sample's agreement is the cosine of its row of K with its row of L."""

    agreements: np.ndarray
    scores: np.ndarray
    scales: np.ndarray  # for each contrast
    excess: np.ndarray
    contrasts: Contrasts

    @classmethod
    def of(cls, k: np.ndarray, l: np.ndarray, contrasts: Contrasts) -> "Strength":
        products, *squares = (np.vecdot(a, b).astype(float) for a, b in ((k, l), (k, k), (l, l)))
        norms = np.sqrt(squares[0] * squares[1]).clip(1e-30)
        agreements = products / norms
        scores = contrasts.within_strata(_unit(-np.exp(-CONCAVITY * _unit(agreements))))
        scales = contrasts.design_scales(scores[None])
        noise = excess(lambda rows: k[rows] * l[rows], row_tiles(k), norms, contrasts)
        return cls(
            agreements, scores, np.ones(len(noise)) if scales is None else scales[:, 0], noise, contrasts
        )

    def __call__(self, labels: np.ndarray, own: bool) -> np.ndarray:
        """Welch's t for each contrast of the cells' mean scores, as a normal score, at [b, contrast]."""
        cells = len(self.contrasts.labellings.cells)
        powers = np.column_stack([np.ones(len(self.scores)), self.scores, self.scores**2])
        sums = np.array([(labels == cell).astype(float) @ powers for cell in range(cells)])
        sizes, totals, squares = sums.transpose(2, 1, 0)
        sizes = sizes.clip(2)
        means = totals / sizes
        spreads = (squares - sizes * means**2).clip(1e-4)
        variances = spreads / (sizes - 1)
        if own:  # the scores of a small cell rest on each other, so they scatter less than their mean does
            variances = (
                np.maximum(variances, (spreads + BORROWED) / (sizes - 1 + BORROWED)) * sizes / (sizes - 1)
            )
        variances /= sizes
        contrasts = self.contrasts.whitened(variances)
        t = np.vecdot(contrasts, means[:, None]) * self.scales
        if own:
            t /= self.excess * np.sqrt(self.contrasts.labellings.surplus)
        shares = contrasts**2 * variances[:, None]
        freedom = 1 / np.vecdot(shares**2, 1 / (sizes[:, None] - 1))  # Satterthwaite's
        return np.sign(t) * np.sqrt((freedom - 0.5) * np.log1p(t**2 / freedom))

    def associations(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's association on the scale of a correlation, and its standard error.

        A sample is compared with those of every cell, so its agreement is about its own cell's correlation
        times the mean one. The cells are in the order of their mean scores, which is the test's.
        """
        design, groups = self.contrasts.design, self.contrasts.labellings.observed
        values = self.agreements.mean() + self.scores * self.agreements.std()

        def error(rows: np.ndarray) -> float:
            totals = np.bincount(design.subject_codes[rows], values[rows] - values[rows].mean())
            units = len(np.unique(design.subject_codes[rows]))
            # Each pair of samples counts in both of their agreements.
            return float(
                np.sqrt(totals @ totals * units / (units - 1) * (1 + len(rows) / len(values))) / len(rows)
            )

        pooled = np.sqrt(max(self.agreements.mean(), 2 * error(np.arange(len(values))), 1e-12))
        found = np.array([(values[own].mean(), error(own)) for own in members(groups)]) / pooled
        return found[:, 0], found[:, 1]


def _unit(values: np.ndarray) -> np.ndarray:
    """Values that differ by rounding alone become 0."""
    return (values - values.mean()) / max(float(values.std()), 1e-6)
