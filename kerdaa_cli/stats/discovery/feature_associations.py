"""Which features depend on a whole table: HSIC of its Gaussian kernel and polynomials of each one's ranks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kerdaa_cli.runtime.work import spans
from kerdaa_cli.stats.adjustment.covariates import basis, projected, residuals
from kerdaa_cli.stats.differential.modules import joint_score
from kerdaa_cli.stats.discovery.all_pairs import pooled_q_values
from kerdaa_cli.stats.geometry.kernels import gaussian
from kerdaa_cli.stats.geometry.ordination import leading_spectrum
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import Orders
from kerdaa_cli.stats.permutation.sequential import Stopped, stop_early

DEGREES = 3
COMPONENTS = ("linear", "gaussian")  # the kernels that they stand for: a monotone link, and a curved one
WEIGHTS = np.array([[1, 0, 0], [0, 1, 0.5]], np.float32)  # of the degrees, in each component
HANDICAPS = np.array([0, 1.2])  # in standard deviations of the null, as most links are monotone
MOST_AXES = 256
USUAL_AXES = 48
SAMPLES_AN_AXIS = 10  # beyond the usual ones: with fewer, a link to so faint an axis could not be found
KEPT, NEARLY_ALL = 0.95, 0.9999  # shares of the statistic's variance under the null
GATHERED_CELLS = 1 << 19


def leading_axes(kernel: np.ndarray) -> np.ndarray:
    """A, such that AAᵀ is the kernel but for directions that hardly move Σ K∘L."""
    sizes, vectors = leading_spectrum(kernel, MOST_AXES)
    most, nearly_all = (
        np.searchsorted(np.cumsum(sizes**2), np.array([KEPT, NEARLY_ALL]) * (sizes @ sizes)) + 1
    )
    count = max(min(most, len(kernel) // SAMPLES_AN_AXIS), min(nearly_all, USUAL_AXES))
    return vectors[:, :count] * np.sqrt(sizes[:count] / np.linalg.norm(sizes))


def polynomials(ranks: np.ndarray, measured: np.ndarray, q: np.ndarray) -> np.ndarray:
    """At [sample, feature, degree]: orthonormal, free of q, and 0 where ties leave no such degree."""
    found: list[np.ndarray] = []
    for degree in range(1, DEGREES + 1):
        power = ranks**degree
        power -= measured * (power.sum(axis=0) / measured.sum(axis=0).clip(1))
        power = residuals(power, q)
        for lower in found:
            power -= lower * np.vecdot(lower.T, power.T)
        norms = np.linalg.norm(power, axis=0)
        found.append(power / np.where(norms > 1e-6, norms, np.inf))
    return np.stack(found, axis=2)


@dataclass(frozen=True, eq=False)
class Associations:
    """Residuals are permuted and adjusted afresh (Freedman and Lane, 1983)."""

    axes: np.ndarray
    q: np.ndarray
    maps: np.ndarray
    draws: Orders

    @classmethod
    def of(
        cls, whole: Points, ranks: np.ndarray, measured: np.ndarray, q: np.ndarray | None, draws: Orders
    ) -> "Associations":
        """`ranks` are scaled, with a column for each feature."""
        q = basis(np.ones(len(whole))) if q is None else q
        axes = leading_axes(projected(gaussian(whole.squared_distances()), q))
        return cls(axes, q, polynomials(ranks, measured, q).astype(np.float32), draws)

    def scores(self, units: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
        """In rows: each unit's ranks or joint score, and its prediction from the other samples."""
        own = np.array([joint_score(self.maps[:, unit, 0].T) for unit in units], float)
        predicted = own @ self.axes @ self.axes.T - own * np.vecdot(self.axes, self.axes)
        return np.where(own == 0, np.nan, own), residuals(predicted.T, self.q).T

    def task_bytes(self, features: int) -> int:
        return 80 * features * len(self.draws) + 16 * GATHERED_CELLS + 12 * features * len(self.maps)

    def __call__(self, units: Sequence[Sequence[int]]) -> Stopped:
        """The tests of some features, or of sets of them, whose statistic is the sum of their members'."""
        both, r = np.hstack([self.axes, self.q]).T.astype(np.float32), self.axes.shape[1]

        def statistics(active: np.ndarray, draws: slice) -> np.ndarray:
            columns = np.concatenate([units[unit] for unit in active])
            starts = np.cumsum([0, *(len(units[unit]) for unit in active[:-1])])
            maps, found = self.maps[:, columns].reshape(len(self.maps), -1), []
            batches = (self.draws.rows(run.start, run.stop) for run in spans(draws.stop, 128, draws.start))
            for orders in (b[run] for b in batches for run in spans(len(b), GATHERED_CELLS // maps.size)):
                moved = maps[orders.T]
                products = both @ moved.reshape(len(maps), -1)
                explained, fitted = (
                    np.einsum("ij,ij->j", part, part) for part in (products[:r], products[r:])
                )
                explained /= (1 - fitted).clip(1e-3)
                each = (explained.reshape(-1, DEGREES) @ WEIGHTS.T).reshape(-1, len(columns), len(WEIGHTS))
                found.append(np.add.reduceat(each, starts, axis=1))
            return np.concatenate(found)

        return stop_early(statistics, len(units), self.draws.shuffle, HANDICAPS)


class Tested(NamedTuple):
    statistics: np.ndarray  # in standard deviations of the null
    p_values: np.ndarray
    q_values: np.ndarray
    permutations: np.ndarray
    components: np.ndarray


def tested(batches: Iterable[Stopped]) -> Tested:
    """Every test has the first look, so those draws are a fair sample of the null of all tests pooled."""
    p_values, permutations, components, first = (np.hstack(part) for part in zip(*batches, strict=True))
    return Tested(first[0], p_values, np.maximum(pooled_q_values(first), p_values), permutations, components)
