"""Which features or sets changed their association with a whole table: the default test, a feature at a time.

A feature is followed against its prediction from the table. A link that reverses leaves no prediction, so it
is also followed against its likeliest partners there, and against the table's leading axes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kerdaa_cli.stats.adjustment.alignment import Alignment
from kerdaa_cli.stats.differential import influence
from kerdaa_cli.stats.differential.calibrated import kernels_of
from kerdaa_cli.stats.differential.evidence import LARGEST_EXPONENT
from kerdaa_cli.stats.differential.modules import Columns, common_features, with_sets
from kerdaa_cli.stats.differential.scores import Scores, standardised
from kerdaa_cli.stats.differential.screen import partners, reversal_scores
from kerdaa_cli.stats.discovery.pair_statistics import Tile, TileStatistic
from kerdaa_cli.stats.geometry.ordination import leading_spectrum
from kerdaa_cli.stats.permutation.contrasts import Contrasts
from kerdaa_cli.stats.permutation.design import Labellings
from kerdaa_cli.stats.permutation.precision import Precision

AXES = 2
# The prior shares of the prediction, the most correlated partner, the likeliest reversal, and the axes.
PRIORS = np.array([0.88, 0.04, 0.05, *[0.03 / AXES] * AXES])
OWN_SCORE = 0.6  # a set's prior share for its joint score; its members have the rest


@dataclass(frozen=True, eq=False)
class Followed:
    """The scanned columns, what each is followed against, and the tests."""

    columns: Columns
    predicted: np.ndarray
    others: Columns  # the whole table's features, then its axes
    partners: np.ndarray  # at [way, column]: rows of `others`
    rows: np.ndarray  # each unit's own column
    tests: "FeatureChanges"

    def own_values(self) -> np.ndarray:
        """Each unit's scores, with NaN where a feature was not measured."""
        gaps = np.zeros(self.columns.values.shape, dtype=bool)
        gaps[: len(self.columns.features)] = np.isnan(self.columns.scores.quantiles)
        return np.where(gaps, np.nan, self.columns.values)[self.rows]

    def clearest(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each unit: its clearest z-score, whether that is its link's, and its clearest partner."""
        observed = self.tests.draws.observed[None]
        z = np.array(
            [way.observed(self.tests.contrasts, observed)[:, 0, self.rows] for way in self.tests.ways]
        )
        signed, units = z[:, 0] if z.shape[1] == 1 else np.linalg.norm(z, axis=1), np.arange(len(self.rows))
        scores = signed**2 / 2 + np.log(PRIORS)[:, None]
        best = scores.argmax(axis=0)
        return signed[best, units], best == 0, self.partners[scores[1:3].argmax(axis=0), self.rows]


@dataclass(frozen=True, eq=False)
class FeatureChanges:
    """Each unit's evidence, on the scale of a z-score. They form one column of `all_pairs`' table."""

    ways: Sequence[influence.Influence]
    units: Sequence[np.ndarray]  # the columns of each: its own, then any members
    contrasts: Contrasts
    discount: float = 1

    @property
    def draws(self) -> Labellings:
        return self.contrasts.labellings

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.units), 1

    def cost(self, p: int, q: int) -> int:
        return len(self.ways) * p * (len(self.draws.observed) + 100) * len(self.contrasts.terms[0])

    def batch(self, p: int, q: int) -> int:
        return max(256 // len(self.contrasts.terms[0]), 8)

    def on(self, tile: Tile) -> TileStatistic:
        units = self.units[tile[0]]
        columns, sizes = np.concatenate(units), np.array([len(unit) for unit in units])
        starts = np.cumsum(sizes) - sizes
        shares = np.repeat((1 - OWN_SCORE) / (sizes - 1).clip(1), sizes).astype(np.float32)
        shares[starts] = np.where(sizes > 1, OWN_SCORE, 1)
        ways = [way.take(columns) for way in self.ways]

        def evidence(z: Iterator[np.ndarray]) -> np.ndarray:
            total: np.ndarray | float = 0
            for scores, prior in zip(z, PRIORS.tolist(), strict=True):
                (squares,) = self.contrasts.squares(scores)
                squares *= 0.5
                limit = LARGEST_EXPONENT if squares.dtype == np.float32 else 700
                total += prior * np.exp(np.minimum(squares, limit, out=squares), out=squares)
            if len(columns) > len(units):
                total = np.add.reduceat(total * shares, starts, axis=1)
            return np.sqrt(2 * np.log(total).clip(0))

        def statistic(labels: np.ndarray, dtype: Precision) -> Iterator[tuple[slice, slice, np.ndarray]]:
            weights, own = self.contrasts.weights(labels), self.draws.same_split(labels)
            values = evidence(way.relabelled(weights, slice(None)) for way in ways).astype(dtype, copy=False)
            if own.any():
                values[own] = evidence(way.observed(self.contrasts, labels[own]) for way in ways)
            yield slice(0, len(labels)), slice(0, len(units)), values[..., None]

        return statistic


def followed(
    scanned: Scores, whole: Scores, units: Sequence[np.ndarray], alignment: Alignment, contrasts: Contrasts
) -> Followed:
    """`units` lists the rows of `scanned` in each test."""
    groups, sets = alignment.groups, [unit for unit in units if len(unit) > 1]
    columns = with_sets(scanned, sets, groups)
    numbers = iter(range(len(scanned.values), len(columns.values)))
    owned = [np.r_[next(numbers), unit] if len(unit) > 1 else unit for unit in units]
    kernel = alignment.centred(next(kernels_of(whole, ["gaussian"])))
    predicted = influence.predictions(columns.values, kernel, groups)
    features = common_features(whole)
    axes = np.resize(leading_spectrum(kernel, AXES)[1].T, (AXES, len(groups)))
    others = Columns(whole, features, standardised(np.vstack([whole.values[features], axes]), groups), [])
    a, b = columns.values, others.values[: len(features)]
    chosen = np.array(
        [
            partners(a * alignment.information, b)[0],
            partners(reversal_scores(a), reversal_scores(b))[0],
            *(np.full(len(a), len(features) + axis) for axis in range(AXES)),
        ]
    )
    ways = [influence.of_links(columns, predicted, kernel, contrasts)]
    ways += [influence.of_pairs(columns, others, np.arange(len(a)), j, contrasts) for j in chosen]
    rows = np.array([unit[0] for unit in owned])
    return Followed(columns, predicted, others, chosen, rows, FeatureChanges(ways, owned, contrasts))
