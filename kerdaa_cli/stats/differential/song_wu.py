"""Song and Wu's test of equal HSIC in two groups (Multivariate Differential Association Analysis)."""

import math

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.stats.geometry.centring import double_centre, normalise, one_hot
from kerdaa_cli.stats.geometry.kernels import BOTH, kernels
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.block_sums import BlockSums, Indicators
from kerdaa_cli.stats.permutation.design import Labellings
from kerdaa_cli.stats.permutation.precision import Precision, Statistic, evaluate
from kerdaa_cli.stats.permutation.pvalues import Outcome, cauchy, normal_p, permuted


def permutation_variance(products: np.ndarray, m: int, n: int) -> float:
    """Lemma 1, for M with a zero diagonal. B and C run over distinct indices."""
    rows = products.sum(axis=1)
    a = float(np.vdot(products, products))
    b = float(rows @ rows) - a
    c = float(rows.sum()) ** 2 - 2 * a - 4 * b

    def group(x: int) -> float:
        f1, f2, f3 = (math.perm(x, r) / math.perm(m + n, r) for r in (2, 3, 4))
        return (2 * a * f1 + 4 * b * f2 + c * f3) / (x * (x - 1)) ** 2

    return group(m) + group(n) - 2 * c / math.perm(m + n, 4)


def song_wu(x: Points, y: Points, labellings: Labellings) -> tuple[list[Outcome], dict[str, np.ndarray]]:
    """Algorithm 1, then the same by permutation; and each group's HSIC, as in Tables III and IV."""
    groups = labellings.observed
    z = one_hot(groups)
    m, n = np.bincount(groups).tolist()
    weights = np.array([1 / (m * (m - 1)), -1 / (n * (n - 1))])
    by_normal, by_permutation, hsic = [], [], {}
    for name, k, l in zip(BOTH, kernels(x), kernels(y), strict=True):
        scale = 1.0
        for kernel, table in ((k, x), (l, y)):
            before = float(np.linalg.norm(kernel))
            scale *= normalise(double_centre(kernel, groups), before, table.name)
        products = np.multiply(k, l, out=k)
        diagonal = products.diagonal() @ z
        np.fill_diagonal(products, 0)
        within = np.vecdot(z.T, z.T @ products)
        hsic[name] = scale * (within + diagonal) / np.array([m, n]) ** 2
        variance = permutation_variance(products, m, n)
        if not variance > 1e-30 / (m + n) ** 6:
            raise InputError(
                f"{x.name} and {y.name} never vary in the same samples, so the statistic is undefined.",
                "Use tables with more variation between samples.",
            )
        standardised = weights / math.sqrt(variance)
        observed = float(within @ standardised)
        by_normal.append(Outcome(name, "strength", observed, normal_p(observed), "normal"))
        if len(labellings) > 1:
            null = _relabelled(products, standardised, labellings, f"{name} kernel")
            by_permutation.append(permuted(name, "strength", null, two_sided=True))
    return [o for part in (by_normal, by_permutation) if part for o in (*part, cauchy(part))], hsic


def _relabelled(products: np.ndarray, weights: np.ndarray, labellings: Labellings, label: str) -> np.ndarray:
    def prepare(dtype: Precision) -> Statistic:
        block_sums = BlockSums(products, dtype)

        def statistic(labels: np.ndarray) -> np.ndarray:
            z = Indicators(labels, labellings.observed, 2, dtype)
            return weights @ block_sums(z)[z.place, z.place]

        return statistic

    return evaluate(prepare, labellings, label)
