"""The kernel tests of one whole table against each of many small ones, with the whole table prepared once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product

import numpy as np

from kerdaa_cli.runtime.work import spans
from kerdaa_cli.stats.adjustment.alignment import Alignment
from kerdaa_cli.stats.adjustment.covariates import residual_points
from kerdaa_cli.stats.dependence.hsic import unit_kernel
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.differential.contrast import Contrast
from kerdaa_cli.stats.discovery.reranking import matched_ranks
from kerdaa_cli.stats.geometry.kernels import BOTH, kernels
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import Labellings
from kerdaa_cli.stats.permutation.permuted_products import grid_products, grid_size
from kerdaa_cli.stats.permutation.precision import evaluate
from kerdaa_cli.stats.permutation.sequential import Stopped, looks, stop_early

KEPT_CELLS = 1 << 24  # of relabellings. The few tests that go beyond them draw the rest as they need them.


@dataclass(frozen=True, eq=False, kw_only=True)
class _Window(Labellings):
    """The observed labelling, then relabellings `first` to `last`, from `kept` as far as that goes."""

    kept: np.ndarray
    first: int
    last: int

    def __len__(self) -> int:
        return 1 + self.last - self.first

    def rows(self, start: int, stop: int) -> np.ndarray:
        low, high = self.first - 1 + start, self.first - 1 + stop
        rows = self.kept[low:high].copy() if high <= len(self.kept) else super().rows(low, high)
        if start == 0:
            rows[0] = self.observed
        return rows


class ChangeTest:
    """The calibrated test's strength and pattern under both kernels, of features ranked in each group."""

    components = tuple(product(BOTH, ("strength", "pattern")))

    def __init__(self, whole: Points, alignment: Alignment) -> None:
        self.alignment, self.groups, self.draws = alignment, alignment.groups, alignment.labellings
        self.kernels = self._kernels(whole)
        exact, total = self.draws.shuffle.exact, len(self.draws)
        batches = spans(total if exact else min(total, KEPT_CELLS // len(self.groups)), 1024)
        self.kept = np.concatenate([self.draws.rows(s.start, s.stop).astype(np.int8) for s in batches])
        if exact:  # the first few must be a fair sample of them all
            np.random.default_rng(alignment.design.seed).shuffle(self.kept[1:])

    def __call__(self, part: Points) -> Stopped:
        return stop_early(self._nulls(part), [name == "strength" for _, name in self.components])

    def _kernels(self, points: Points) -> list[np.ndarray]:
        return [kernel for kernel, _ in self.alignment.kernels(points)]

    def _nulls(self, part: Points) -> Iterator[np.ndarray]:
        # In a single feature, an outlier or more zeros in one group would pass for a change in association.
        ranks = replace(part, values=matched_ranks(part.values, self.groups))
        ranked = residual_points(ranks, self.alignment.nuisance)
        both = zip(self.kernels, self._kernels(ranked), strict=True)
        contrasts: list[Callable[..., Contrast]] = [
            cache(partial(Contrast, k, l, self.draws)) for k, l in both
        ]
        d, null = self.draws, np.empty((1, len(self.components)))
        for look in looks(len(d)):
            window = _Window(
                d.observed,
                d.cells,
                d.shuffle,
                d.subjects,
                d.blocks,
                d.surplus,
                kept=self.kept,
                first=len(null),
                last=look,
            )
            values = np.hstack([evaluate(contrast, window, "") for contrast in contrasts])
            null = np.vstack([values[:1], null[1:], values[1:]])
            yield null


class AssociationTest:
    """Normalised HSIC under both kernels. Each look is a grid of permutations of its own."""

    components = tuple(product(BOTH, ("dependence",)))

    def __init__(self, pairing: Pairing) -> None:
        design = replace(pairing.design, permutations=grid_size(pairing.design.permutations))
        self.pairing, self.draws = pairing, design.orders()
        self.kernels = self._kernels(pairing.x)
        self.orders = [replace(design, permutations=n - 1).orders() for n in looks(len(self.draws))]

    def __call__(self, part: Points) -> Stopped:
        both = list(zip(self.kernels, self._kernels(part), strict=True))
        nulls = (
            np.column_stack([grid_products(k, l, orders, "") for k, l in both]) for orders in self.orders
        )
        return stop_early(map(self.pairing.widened, nulls), [False] * len(both))

    def _kernels(self, points: Points) -> list[np.ndarray]:
        return [unit_kernel(kernel, self.pairing.inherited, points.name) for kernel in kernels(points)]
