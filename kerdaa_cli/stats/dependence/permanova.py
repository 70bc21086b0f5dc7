"""PERMANOVA (Anderson, 2001): the share of the summed squared distances that the groups explain."""

import numpy as np

from kerdaa_cli.stats.adjustment.covariates import projected
from kerdaa_cli.stats.dependence.hsic import unit_kernel
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.block_sums import Indicators
from kerdaa_cli.stats.permutation.gram_products import GramProducts
from kerdaa_cli.stats.permutation.precision import Precision, Statistic, evaluate
from kerdaa_cli.stats.permutation.pvalues import Outcome, permuted


def permanova(pairing: Pairing, between: np.ndarray | None = None) -> Outcome:
    """The test of all factors together, by a statistic that orders the labellings as the pseudo-F does.

    `between` is each labelling's share of squares between the cells, if known. In a plain design that is it.
    """
    if between is not None and _is_plain(pairing):
        return permuted("distance", "dependence", between)
    points, q = pairing.compact_x[0], pairing.covariates
    if pairing.design.covariates is not None:
        # Adjusted labels weigh the samples unequally, most so for the observed labelling, which would then
        # stand out by the samples' own norms. Labellings are ranked without that diagonal.
        points = Points(projected(unit_kernel(points.gram(), pairing.inherited, points.name), q), "gram")
    null = evaluate(lambda dtype: _explained(points, pairing, dtype), pairing.labellings, "permanova")
    return permuted("distance", "dependence", null)


def _is_plain(pairing: Pairing) -> bool:
    return pairing.labellings.cells.shape[1] == 1 and pairing.covariates is None


def _explained(points: Points, pairing: Pairing, dtype: Precision) -> Statistic:
    products, cells = GramProducts(points, dtype), pairing.labellings.cells

    def statistic(labels: np.ndarray) -> np.ndarray:
        z = Indicators(labels, pairing.observed, len(cells), dtype)
        sums = products.sums(z)
        if _is_plain(pairing):
            return (sums.diagonal() / z.sizes.T.clip(1)).sum(axis=1)
        d = pairing.y.values[z.order]
        return generalised_trace(
            d.T @ sums.transpose(2, 0, 1) @ d, d.T @ pairing.label_products(z.u, z.sizes) @ d, 1e-7
        )

    return statistic


def generalised_trace(squares: np.ndarray, products: np.ndarray, least: float) -> np.ndarray:
    """trace(P⁺S) for a stack of each. An eigenvalue of P up to `least` is 0."""
    sizes, axes = np.linalg.eigh(products)
    return ((axes * (squares @ axes)).sum(axis=1) / np.where(sizes > least, sizes, np.inf)).sum(axis=1)
