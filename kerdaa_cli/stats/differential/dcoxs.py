"""dCoxS: the change between groups in the correlation of X's distances with Y's."""

from itertools import combinations

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.stats.geometry.kernels import distance
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.block_sums import BlockSums, Indicators
from kerdaa_cli.stats.permutation.design import Labellings, members
from kerdaa_cli.stats.permutation.precision import Precision, Statistic, evaluate
from kerdaa_cli.stats.permutation.pvalues import Outcome, permuted

CLIP = 1 - 1e-12


def dcoxs(x: Points, y: Points, labellings: Labellings) -> tuple[Outcome, np.ndarray]:
    """Fisher's z for the two correlations (the largest, for more groups), and each group's correlation."""
    observed, count = labellings.observed, len(labellings.cells)
    a, b = _standardised(x, observed), _standardised(y, observed)
    correlations = []

    def prepare(dtype: Precision) -> Statistic:
        sums = [BlockSums(a, dtype), BlockSums(b, dtype)]
        sums += [BlockSums(left * right, dtype) for left, right in ((a, a), (b, b), (a, b))]

        def correlate(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            z = Indicators(labels, observed, count, dtype)
            cells = (z.sizes * (z.sizes - 1))[z.place]
            ea, eb, eaa, ebb, eab = (total(z)[z.place, z.place] / cells for total in sums)
            va, vb = eaa - ea * ea, ebb - eb * eb
            spread = np.where((va > 1e-12) & (vb > 1e-12), va * vb, np.inf)
            return ((eab - ea * eb) / np.sqrt(spread)).clip(-CLIP, CLIP), cells / 2

        def statistic(labels: np.ndarray) -> np.ndarray:
            r, pairs = correlate(labels)
            fisher = np.arctanh(r)
            comparisons = combinations(range(count), 2)
            z = [
                (fisher[i] - fisher[j]) / np.sqrt(1 / (pairs[i] - 3) + 1 / (pairs[j] - 3))
                for i, j in comparisons
            ]
            return z[0] if count == 2 else np.abs(z).max(axis=0)

        correlations.append(correlate(observed[None])[0][:, 0])
        return statistic

    null = evaluate(prepare, labellings, "distances")
    return permuted("euclidean", "strength", null, two_sided=True), correlations[-1]


def _standardised(points: Points, groups: np.ndarray) -> np.ndarray:
    """Distances with mean 0 and variance 1 off the diagonal, so that their moments do not cancel."""
    matrix = distance(points.squared_distances())
    for own in members(groups):
        within = matrix[np.ix_(own, own)][np.triu_indices(len(own), 1)]
        if not np.ptp(within) > 1e-9 * np.abs(within).max():
            raise InputError(
                f"{points.name}: the distances are constant within a group, so they have no correlation.",
                "Check the group column, and that the table holds measurements for every group.",
            )
    n = len(matrix)
    matrix -= matrix.sum() / (n * (n - 1))
    np.fill_diagonal(matrix, 0)
    matrix *= n / np.linalg.norm(matrix)
    return matrix
