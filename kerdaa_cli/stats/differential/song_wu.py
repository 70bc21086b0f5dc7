"""Song and Wu's test of equal HSIC in two groups (Multivariate Differential Association Analysis)."""

import math

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.stats.geometry.centring import double_centre, norm, normalise, one_hot
from kerdaa_cli.stats.geometry.kernels import BOTH, kernel_of
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.geometry.triangle import Triangle
from kerdaa_cli.stats.permutation.block_sums import BlockSums, Indicators
from kerdaa_cli.stats.permutation.design import Labellings
from kerdaa_cli.stats.permutation.precision import Precision, Statistic, evaluate
from kerdaa_cli.stats.permutation.pvalues import Outcome, cauchy, normal_p, permuted


def permutation_variance(products: Triangle, m: int, n: int) -> float:
    """Lemma 1, for M with a zero diagonal. B and C run over distinct indices."""
    rows = products @ np.ones(m + n)
    a = products.sum_of_squares()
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
    tables = [(table.squared_triangle(), table.name) for table in (x, y)]
    for name in BOTH:
        products, scale = _products(tables, name, groups)
        diagonal = products.diagonal() @ z
        products.clear_diagonal()
        within = np.vecdot(z.T, (products @ z).T)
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
        del products
    return [o for part in (by_normal, by_permutation) if part for o in (*part, cauchy(part))], hsic


def _products(tables: list[tuple[Triangle, str]], name: str, groups: np.ndarray) -> tuple[Triangle, float]:
    """K∘L from two tables' squared distances, each centred by blocks and of norm 1; and the former scale."""
    k, l = (squared.mapped(kernel_of(squared, name)) for squared, _ in tables)
    scale = 1.0
    for kernel, (_, table) in zip((k, l), tables, strict=True):
        before = norm(kernel)
        scale *= normalise(double_centre(kernel, groups), before, table)
    k *= l
    return k, scale


def _relabelled(products: Triangle, weights: np.ndarray, labellings: Labellings, label: str) -> np.ndarray:
    def prepare(dtype: Precision) -> Statistic:
        block_sums = BlockSums(products, dtype)

        def statistic(labels: np.ndarray) -> np.ndarray:
            z = Indicators(labels, labellings.observed, 2, dtype)
            return weights @ block_sums(z)[z.place, z.place]

        return statistic

    return evaluate(prepare, labellings, label)
