"""Unbiased normalised HSIC, and distance correlation, which is HSIC for the distance kernel."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from kerdaa_cli.stats.adjustment.covariates import projected, without
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.dependence.pearson3 import pearson3_p
from kerdaa_cli.stats.geometry.centring import norm, normalise, u_centre
from kerdaa_cli.stats.geometry.kernels import BOTH, KERNELS, bandwidth, gaussian, kernels
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.block_sums import BlockSums, Indicators
from kerdaa_cli.stats.permutation.permuted_products import grid_products, grid_size
from kerdaa_cli.stats.permutation.precision import Precision, Statistic, evaluate
from kerdaa_cli.stats.permutation.pvalues import Outcome, omnibus, permuted


def hsic(pairing: Pairing) -> list[Outcome]:
    """The Gaussian and linear kernels, and their omnibus."""
    outcomes = list(_correlations(pairing, BOTH))
    return [*outcomes, omnibus(outcomes)]


def dcorr(pairing: Pairing) -> Outcome:
    """Bias-corrected distance correlation."""
    return next(_correlations(pairing, ("distance",)))


def unit_kernel(kernel: np.ndarray, inherited: Sequence[np.ndarray], name: str) -> np.ndarray:
    """U-centre a kernel in place, clear it of the covariates' projection, and scale it to norm 1."""
    before = norm(kernel)
    u_centre(kernel)
    normalise(without(kernel, inherited), before, name)
    return kernel


def _correlations(pairing: Pairing, names: Sequence[str]) -> Iterator[Outcome]:
    design, q, shared = pairing.design, pairing.covariates, pairing.inherited
    labelled = not isinstance(pairing.other, Points)
    from_x = kernels(pairing.x, names)
    from_y = _label_kernels(pairing, names) if labelled else kernels(pairing.y, names)
    for name in names:
        k, l = unit_kernel(next(from_x), shared, pairing.x.name), next(from_y)
        if not design.permutations:
            if labelled:
                l = l.take(pairing.observed, axis=1).take(pairing.observed, axis=0)
            l = unit_kernel(l, shared, pairing.y.name)
            yield Outcome(name, "dependence", float(np.vdot(k, l)), pearson3_p(k, l), "pearson3")
        elif labelled:
            yield permuted(name, "dependence", _against_labels(projected(k, q), l, pairing, f"{name} kernel"))
        else:
            orders = replace(design, permutations=grid_size(design.permutations)).orders()
            null = grid_products(k, unit_kernel(l, shared, pairing.y.name), orders, f"{name} kernel")
            yield permuted(name, "dependence", pairing.widened(null))
        del k, l


def _label_kernels(pairing: Pairing, names: Sequence[str]) -> Iterator[np.ndarray]:
    """Kernels between the combinations of levels, with 0 on the diagonal."""
    for name in names:
        squared = pairing.y.squared_distances()
        if name == "gaussian" and len(pairing.labellings.cells.T) > 1:
            yield gaussian(squared, bandwidth(squared[np.ix_(pairing.observed, pairing.observed)])) - 1
        else:  # for one factor every kernel says only "same" or "different", whatever its bandwidth
            table = KERNELS[name](squared)
            yield table - table[0, 0]


def _against_labels(k: np.ndarray, table: np.ndarray, pairing: Pairing, label: str) -> np.ndarray:
    """Σ K∘L / ‖L‖ for L = Z·table·Zᵀ, from the block sums ZᵀKZ."""
    labellings, n = pairing.labellings, len(k)

    def prepare(dtype: Precision) -> Statistic:
        block_sums = BlockSums(k, dtype)

        def statistic(labels: np.ndarray) -> np.ndarray:
            z = Indicators(labels, labellings.observed, len(table), dtype)
            t, g = table[np.ix_(z.order, z.order)], z.sizes
            if pairing.covariates is None:
                rows = t @ g
                squares = (g * (t**2 @ g - 2 * rows**2 / (n - 2))).sum(axis=0)
                squares += (g * rows).sum(axis=0) ** 2 / ((n - 1) * (n - 2))
            else:
                weighted = t @ pairing.label_products(z.u, g)
                squares = np.einsum("bgh,bhg->b", weighted, weighted)
            return np.einsum("gh,ghb->b", t, block_sums(z)) / np.sqrt(
                np.where(squares > 1e-6, squares, np.inf)
            )

        return statistic

    return evaluate(prepare, labellings, label)
