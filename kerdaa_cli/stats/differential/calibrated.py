"""The default test of differential association: strength, pattern and pairs, combined by relabelling."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from kerdaa_cli.stats.adjustment.alignment import Alignment
from kerdaa_cli.stats.differential.contrast import Contrast, floored_variance
from kerdaa_cli.stats.differential.rank_pairs import CLIP, PairChanges, Ranked, fisher_scale, screen
from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.geometry.kernels import BOTH
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import Labellings, members
from kerdaa_cli.stats.permutation.precision import evaluate
from kerdaa_cli.stats.permutation.pvalues import Outcome, cauchy, normal_p, permuted, tail_shares


@dataclass(frozen=True, eq=False)
class Dependence:
    """Each group's unbiased HSIC under one kernel, its jackknife variance and its normalised form."""

    hsic: np.ndarray
    variance: np.ndarray
    normalised: np.ndarray


@dataclass(frozen=True, eq=False)
class KernelResult:
    strength: np.ndarray
    pattern: np.ndarray
    dependence: Dependence


@dataclass(frozen=True, eq=False)
class LeadingPair:
    x_column: int
    y_column: int
    correlations: np.ndarray  # in each group
    statistic: float


def kernel_components(x: Points, y: Points, alignment: Alignment) -> dict[str, KernelResult]:
    """Strength and pattern of two tables under both kernels, for every labelling."""
    from_x, from_y = alignment.kernels(x), alignment.kernels(y)
    return {name: _one_kernel(name, *next(from_x), *next(from_y), alignment.labellings) for name in BOTH}


def _one_kernel(
    name: str, k: np.ndarray, k_scale: float, l: np.ndarray, l_scale: float, labellings: Labellings
) -> KernelResult:
    strength, pattern = evaluate(partial(Contrast, k, l, labellings), labellings, f"{name} kernel").T
    return KernelResult(
        strength, pattern, _dependence(Contrast(k, l, labellings, np.float64), k_scale * l_scale)
    )


def _dependence(contrast: Contrast, scale: float) -> Dependence:
    groups, subjects = contrast.labellings.observed, contrast.labellings.subjects
    sums = contrast.sums(groups[None])
    hsic, left_out, g = (part[sums.z.place, 0] for part in (sums.hsic, sums.left_out, sums.z.sizes))
    if subjects is not None:  # a subject's samples are left out together
        left_out = np.array([np.bincount(subjects, weights=row) for row in left_out])
    variance = floored_variance((g - 1) / g * np.vecdot(left_out, left_out), g, len(groups))
    z = one_hot(groups)
    k_squares, l_squares = (
        np.array([np.einsum("ij,ij,j->", rows, rows, z[:, code]) for code, rows in _own_rows(kernel, groups)])
        for kernel in (contrast.k, contrast.l)
    )
    spread = np.sqrt(k_squares * l_squares) / (g * (g - 3))
    normalised = np.divide(hsic, spread, out=np.zeros(len(g)), where=spread > 1e-10)
    return Dependence(hsic * scale, variance * scale**2, normalised)


def _own_rows(kernel: np.ndarray, groups: np.ndarray) -> "enumerate[np.ndarray]":
    return enumerate(kernel[own] for own in members(groups))


def pairs_component(x: Ranked, y: Ranked, alignment: Alignment) -> tuple[np.ndarray, list[LeadingPair]]:
    """The largest change of a pair for every labelling, and the five largest observed ones."""
    labellings = alignment.labellings
    i, j = screen(x.ranks, y.ranks, alignment.information)
    values = evaluate(partial(PairChanges, x.ranks, y.ranks, (i, j), labellings), labellings, "feature pairs")
    z = one_hot(labellings.observed)
    sizes = z.sum(axis=0)
    r = (x.ranks[i] * y.ranks[j]) @ z / sizes
    fisher = np.arctanh(r.clip(-CLIP, CLIP)).T
    comparisons = combinations(range(len(sizes)), 2)
    change = np.max(
        [abs(fisher[a] - fisher[b]) / fisher_scale(sizes[a], sizes[b]) for a, b in comparisons], 0
    )
    top = np.argsort(-change, kind="stable")[:5]
    return values, [LeadingPair(x.columns[i[t]], y.columns[j[t]], r[t], float(change[t])) for t in top]


def combine(results: dict[str, KernelResult], pairs: np.ndarray | None) -> list[Outcome]:
    """Each component, each kernel's 1/p_strength + 1/p_pattern, and their sum with 2/p_pairs."""
    outcomes, scores = [], []
    for name, result in results.items():
        scores.append(1 / tail_shares(np.abs(result.strength)) + 1 / tail_shares(result.pattern))
        outcomes += [
            permuted(name, "strength", result.strength, two_sided=True),
            permuted(name, "pattern", result.pattern),
            permuted(name, "combined", scores[-1]),
        ]
    if pairs is not None:
        scores.append(2 / tail_shares(pairs))
        outcomes.append(permuted("spearman", "pairs", pairs))
    return [*outcomes, permuted("omnibus", "combined", np.sum(scores, axis=0))]


def normal_limit(results: dict[str, KernelResult]) -> list[Outcome]:
    """Strength alone, without relabelling."""
    observed = {name: float(result.strength[0]) for name, result in results.items()}
    outcomes = [Outcome(name, "strength", z, normal_p(z), "normal") for name, z in observed.items()]
    return [*outcomes, cauchy(outcomes)]
