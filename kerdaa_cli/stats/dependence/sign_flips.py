"""A test of means that holds whatever the spreads: the residuals of whole units change sign at random.

The statistic is the sum of squares along the tested contrasts, less each unit's product with itself. Every
unit keeps its own spread and its own samples, which a relabelling would hand to another group.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kerdaa_cli.runtime.work import run, spans
from kerdaa_cli.stats.dependence.linear_model import Hypothesis
from kerdaa_cli.stats.dependence.pearson3 import pearson3_tail
from kerdaa_cli.stats.dependence.units import NOTHING, Evened, Units
from kerdaa_cli.stats.geometry.centring import TILE_CELLS
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.pvalues import Outcome, permuted

MOST_SIGNS = 128  # more units share them, which costs as little power as a t test's 127 degrees of freedom
WORTH_CONDENSING = 2  # times as many rows as a bundle would keep


@dataclass(frozen=True, eq=False)
class Flips:
    """A list of signs for each bundle of units. The first list is the observed one, and changes none."""

    units: Units
    bundles: Units
    permutations: int
    seed: int

    @classmethod
    def of(cls, units: Units, model: np.ndarray, permutations: int, seed: int) -> "Flips":
        """The units that weigh most in the model, such as those of a small group, go to different bundles."""
        weights = np.bincount(units.codes, np.vecdot(model, model)).round(9)
        places = np.argsort(np.argsort(-weights, kind="stable"))
        return cls(units, Units(places[units.codes] % MOST_SIGNS), permutations, seed)

    @property
    def distinct(self) -> int:
        """Changing every sign changes nothing."""
        return 2 ** (len(self.bundles) - 1)

    def __len__(self) -> int:
        return min(self.distinct, self.permutations + 1)

    def smallest_p(self) -> float:
        return 1 / len(self)

    @cached_property
    def _bits(self) -> np.ndarray:
        if len(self) == self.distinct:
            return np.arange(len(self), dtype="<u8")[:, None].view(np.uint8)
        return np.random.default_rng([self.seed, 5]).integers(
            256, size=(len(self), MOST_SIGNS // 8), dtype=np.uint8
        )

    def signs(self, rows: slice) -> np.ndarray:
        bits = np.unpackbits(self._bits[rows], axis=1, count=len(self.bundles), bitorder="little")
        return (1 - 2 * bits.view(np.int8)).astype(np.float32)


def flipped(points: Points, hypothesis: Hypothesis, flips: Flips, kernel: str) -> Outcome | None:
    """For features or a Gram matrix. The statistic is in standard deviations of its null.

    None where too few units are left to compare. Without permutations, the null's moments give the p-value.
    """
    if not hypothesis.tested.size:
        return None
    products, leverages = unit_products(points, hypothesis, flips)
    # Residuals vary less than errors do. The second term is what emptying the units' own entries takes.
    shrinkage = ((1 - leverages) ** 2 - 3 * leverages / len(products)).clip(0.01) ** 0.25
    errors = products / np.outer(shrinkage, shrinkage)
    deviation = float(np.sqrt(2 * np.vdot(errors, errors)))
    if not deviation > NOTHING:
        return None
    errors /= deviation
    z = float(products.sum() / deviation)
    if not flips.permutations:
        skewness = 8 * float(np.vdot(errors, errors @ errors))
        return Outcome(kernel, "dependence", z, pearson3_tail(z, skewness), "pearson3")
    single = errors.astype(np.float32)

    def batch(rows: slice) -> np.ndarray:
        signs = flips.signs(rows)
        return np.vecdot(signs @ single, signs)

    null = np.concatenate(list(run(batch, spans(len(flips), 1024))), dtype=float)
    null[0] = z
    return permuted(kernel, "dependence", null)


def unit_products(points: Points, hypothesis: Hypothesis, flips: Flips) -> tuple[np.ndarray, np.ndarray]:
    """What each two bundles add to the statistic, and the share of each one's part that the nuisance fits."""
    even = Evened.of(points, hypothesis, flips.units, np.hstack(hypothesis))
    tested, nuisance = even.tested, even.nuisance
    condensed = _Condensed(flips.bundles, np.hstack([tested, nuisance]))
    points = even.points.mapped(condensed)
    tested, nuisance, bundles = condensed(tested), condensed(nuisance), condensed.bundles
    weights = np.vecdot(tested, tested)

    def summed(rows_of: Callable[[slice], np.ndarray]) -> np.ndarray:
        """A matrix times the projector on the tested contrasts, summed over each two bundles."""
        tiles = spans(len(tested), TILE_CELLS // len(tested))
        return bundles.sums(
            np.hstack([bundles.sums((rows_of(t) * (tested[t] @ tested.T)).T) for t in tiles]).T
        )

    largest = np.abs(points.squared_norms()).max() * weights.max()
    leverages = summed(lambda rows: nuisance[rows] @ nuisance.T).diagonal() / bundles.sums(weights).clip(
        1e-12
    )
    return summed(bundles.cleared(points, nuisance).__getitem__) / (largest or 1), leverages


class _Condensed:
    """A map to fewer rows: those of a large bundle, along the model's columns. The test uses no others."""

    def __init__(self, bundles: Units, model: np.ndarray) -> None:
        large = bundles.sizes > WORTH_CONDENSING * model.shape[1]
        self.kept = np.flatnonzero(~large[bundles.codes])
        order, starts = np.argsort(bundles.codes, kind="stable"), bundles.sizes.cumsum() - bundles.sizes
        alike = {size: np.flatnonzero(bundles.sizes == size) for size in np.unique(bundles.sizes[large])}
        self.rows = [order[starts[own, None] + np.arange(size)] for size, own in alike.items()]
        self.axes = [np.linalg.qr(model[rows])[0].swapaxes(1, 2) for rows in self.rows]
        codes = (own.repeat(model.shape[1]) for own in alike.values())
        self.bundles = Units(np.concatenate([bundles.codes[self.kept], *codes]))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if not self.rows:
            return values
        stacks = (axes @ values[rows] for rows, axes in zip(self.rows, self.axes, strict=True))
        return np.vstack([values[self.kept], *(stack.reshape(-1, values.shape[1]) for stack in stacks)])
