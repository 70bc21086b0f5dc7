"""PERMANOVA (Anderson, 2001): the share of the summed squared distances that the groups explain."""

from dataclasses import replace

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.stats.adjustment.covariates import projected
from kerdaa_cli.stats.dependence.f_tests import model_bases
from kerdaa_cli.stats.dependence.hsic import unit_kernel
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.block_sums import Indicators
from kerdaa_cli.stats.permutation.gram_products import GramProducts
from kerdaa_cli.stats.permutation.precision import Precision, Statistic, evaluate
from kerdaa_cli.stats.permutation.pvalues import Outcome, permuted


def permanova(pairing: Pairing) -> tuple[Outcome, float]:
    """The pseudo-F of all factors together, and its R². With covariates or strata, both are partial."""
    points, _ = pairing.compact_x
    reduced, full = model_bases(pairing)
    r2 = float(_explained(points, pairing, np.float64)(pairing.observed[None])[0])
    if not 1 - r2 > 1e-12:
        raise InputError(
            f"{points.name}: the table is constant within every group, so the pseudo-F is undefined.",
            "Use --method hsic, and check that the table does not hold the group itself.",
        )
    f = (r2 / (full.shape[1] - reduced.shape[1])) / ((1 - r2) / (len(points) - full.shape[1]))
    if pairing.design.covariates is not None:
        # Adjusted labels weigh the samples unequally, most so for the observed labelling, which would then
        # stand out by the samples' own norms. Labellings are ranked without that diagonal.
        q = pairing.covariates
        points = Points(projected(unit_kernel(points.gram(), pairing.inherited, points.name), q), "gram")
    null = evaluate(lambda dtype: _explained(points, pairing, dtype), pairing.labellings, "permanova")
    return replace(permuted("distance", "dependence", null), statistic=f), r2


def _explained(points: Points, pairing: Pairing, dtype: Precision) -> Statistic:
    products, cells = GramProducts(points, dtype), pairing.labellings.cells

    def statistic(labels: np.ndarray) -> np.ndarray:
        z = Indicators(labels, pairing.observed, len(cells), dtype)
        sums = products.sums(z)
        if cells.shape[1] == 1 and pairing.covariates is None:
            return (sums.diagonal() / z.sizes.T).sum(axis=1)
        d = pairing.y.values[z.order]
        sizes, axes = np.linalg.eigh(d.T @ pairing.label_products(z.u, z.sizes) @ d)
        along = ((d @ axes) * (sums.transpose(2, 0, 1) @ d @ axes)).sum(axis=1)
        return (along / np.where(sizes > 1e-7, sizes, np.inf)).sum(axis=1)

    return statistic
