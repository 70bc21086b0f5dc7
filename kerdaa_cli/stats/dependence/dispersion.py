"""Whether groups differ in spread: an ANOVA of the distances to each group's centroid (Anderson, 2006).

A small group lies closer to its own centroid, which with many features passes for a difference in spread.
So the p-value rests on distances times √(n/(n−1)), and every relabelling gets its own centroids.
"""

from dataclasses import dataclass, replace

import numpy as np

from kerdaa_cli.stats.dependence.f_tests import f_tail
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.permutation.block_sums import Indicators
from kerdaa_cli.stats.permutation.gram_products import GramProducts
from kerdaa_cli.stats.permutation.precision import Precision, Statistic, evaluate
from kerdaa_cli.stats.permutation.pvalues import Outcome, permuted

F_GROUP = 10  # in a smaller group the distances depend on each other too much for the F distribution


@dataclass(frozen=True, eq=False)
class Dispersion:
    outcome: Outcome | None
    distances: np.ndarray
    obstacle: str = ""  # why there is no outcome
    between: np.ndarray | None = None  # each labelling's share of squares between groups, found on the way


def dispersion(pairing: Pairing) -> Dispersion:
    """The statistic is the plain F, as vegan's betadisper gives it."""
    (points, trace), labellings = pairing.compact_x, pairing.labellings
    observed, norms = labellings.observed, points.squared_norms()

    def distances(labels: np.ndarray, products: GramProducts) -> tuple[Indicators, np.ndarray, np.ndarray]:
        z = Indicators(labels, observed, len(labellings.cells), products.dtype)
        g, terms = z.sizes.clip(1), products.rows(z)
        between = z.within(terms) / g
        terms -= (between / 2).astype(products.dtype)[..., None]
        terms *= (-2 / g).astype(products.dtype)[..., None]
        squared = np.einsum("gbi,gbi->bi", z.u, terms)
        squared += norms.astype(products.dtype)
        return z, np.sqrt(squared.clip(0, out=squared), out=squared), between.sum(axis=0)

    def prepare(dtype: Precision) -> Statistic:
        products = GramProducts(points, dtype)

        def statistic(labels: np.ndarray) -> np.ndarray:
            z, own, between = distances(labels, products)
            return np.column_stack([_explained(z, own, corrected=True), between])

        return statistic

    z, own, _ = distances(observed[None], GramProducts(points, np.float64))
    result = own[0] * np.sqrt(trace)
    if pairing.design.covariates is not None:
        return Dispersion(None, result, "covariates can change it, and adjusting removes only their means")
    groups = int(np.count_nonzero(z.sizes))
    plain, corrected = (float(_explained(z, own, corrected=flag)[0]) for flag in (False, True))
    if not (0 < corrected < 1 - 1e-10 and plain < 1 - 1e-10):
        return Dispersion(None, result, "the distances to the centroids do not vary")
    degrees = groups - 1, len(observed) - groups
    f, corrected_f = (share / (1 - share) * degrees[1] / degrees[0] for share in (plain, corrected))
    if len(labellings) == 1:
        if z.sizes[z.sizes > 0].min() < F_GROUP:
            return Dispersion(None, result, f"without permutations, it needs {F_GROUP} samples in each group")
        return Dispersion(
            Outcome("distance", "dispersion", f, float(f_tail(corrected_f, *degrees)), "f"), result
        )
    null, between = evaluate(prepare, labellings, "dispersion").T
    return Dispersion(replace(permuted("distance", "dispersion", null), statistic=f), result, between=between)


def _explained(z: Indicators, distances: np.ndarray, *, corrected: bool) -> np.ndarray:
    """The share of the distances' variance that lies between groups, which orders labellings as F does."""
    g = z.sizes.clip(1)
    origin = float(distances[0].mean())  # near every distance, so that the sums of squares do not cancel
    shifted = distances - origin
    mean = z.within(shifted) / g
    within = z.within(np.square(shifted, out=shifted)) - g * mean**2
    factor = g / (g - 1).clip(1) if corrected else 1
    mean = (mean + origin) * np.sqrt(factor)
    between = (z.sizes * (mean - (z.sizes * mean).sum(axis=0) / distances.shape[1]) ** 2).sum(axis=0)
    total = between + (within * factor).sum(axis=0)
    return np.where(total > 1e-14, between.clip(1e-300) / total.clip(1e-14), 0)
