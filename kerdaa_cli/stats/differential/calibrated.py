"""The default test of differential association, at three scales. The one that finds a change names it.

Each component is a log likelihood ratio for every labelling. The omnibus ranks their weighted sum.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kerdaa_cli.stats.adjustment.alignment import Alignment
from kerdaa_cli.stats.differential import influence
from kerdaa_cli.stats.differential.evidence import Family, log_ratios
from kerdaa_cli.stats.differential.modules import Columns, common_features, with_modules
from kerdaa_cli.stats.differential.pattern import Pattern, normal_scores
from kerdaa_cli.stats.differential.scores import Scores, standardised
from kerdaa_cli.stats.differential.screen import Screened, screen
from kerdaa_cli.stats.differential.strength import Strength, levelled
from kerdaa_cli.stats.geometry.kernels import BOTH, kernels
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.contrasts import Contrasts
from kerdaa_cli.stats.permutation.pvalues import Outcome, cauchy, normal_p

# Each component's prior share. They were chosen on changes planted in public studies.
STRENGTH = {"gaussian": 0.23, "linear": 0.005}
PATTERN = {"gaussian": 0.01, "linear": 0.005}
FEATURES, PAIRS, CLEAR_PAIRS = 0.645, 0.09, 0.015
MOST_COLUMNS = 20_000  # features of a table: beyond this, its best-linked ones
DOUBLE_PRECISION_UP_TO = 2000  # samples. Relabellings always run in single precision.
TIE = 1e-4  # single precision errs by less in any of these statistics


@dataclass(frozen=True, eq=False)
class Side:
    """A table's columns, and their predictions from the other table."""

    columns: Columns
    predicted: np.ndarray
    links: Family


@dataclass(frozen=True, eq=False)
class Calibrated:
    """Arrays have a row for each labelling, the observed one first, and a column for each term."""

    contrasts: Contrasts
    strengths: dict[str, Strength]
    strength: dict[str, np.ndarray]  # by kernel: a z-score for each contrast
    pattern: dict[str, np.ndarray]
    sides: tuple[Side, Side]
    screened: Screened
    pair_family: Family
    features: np.ndarray
    pairs: np.ndarray
    largest: np.ndarray  # the largest score of any one column or pair

    def outcomes(self, term: int) -> list[Outcome]:
        """Each component, each kernel's two together, and the omnibus last."""
        found, ratios, rows = [], [self.features[:, term], self.pairs[:, term]], self.contrasts.rows[term]
        for kernel in BOTH:
            z, u = self.strength[kernel], normal_scores(self.pattern[kernel][:, term])
            strength = np.log(STRENGTH[kernel]) + log_ratios(self.contrasts, z.T.copy())[term]
            ratios.append(np.logaddexp(strength, np.log(PATTERN[kernel]) + (u * np.abs(u) - 1) / 2))
            signed = z[:, rows.start] if len(z.T[rows]) == 1 else np.linalg.norm(z[:, rows], axis=1)
            found += [
                _ranked(kernel, "strength", signed, two_sided=True),
                _ranked(kernel, "pattern", self.pattern[kernel][:, term]),
                _ranked(kernel, "combined", ratios[-1]),
            ]
        return [
            *found,
            _ranked("gaussian", "features", ratios[0] - np.log(FEATURES)),
            _ranked("spearman", "pairs", ratios[1] - np.log(PAIRS + CLEAR_PAIRS)),
            _ranked("omnibus", "combined", np.logaddexp.reduce(ratios)),
        ]


def reaching(null: np.ndarray, values: np.ndarray | float) -> np.ndarray:
    """The share of labellings that reach each value. Near-ties count against it."""
    if not np.isfinite(null).all():
        raise FloatingPointError("a statistic is not finite, so it has no p-value")
    return 1 - np.searchsorted(np.sort(null), values - TIE * (1 + np.abs(values))) / len(null)


def _ranked(kernel: str, component: str, values: np.ndarray, *, two_sided: bool = False) -> Outcome:
    sizes = np.abs(values) if two_sided else values
    count = round(float(reaching(sizes, sizes[0])) * len(values))
    return Outcome(kernel, component, float(values[0]), count / len(values), null=values)


def precision(samples: int) -> type[np.floating]:
    return np.float64 if samples <= DOUBLE_PRECISION_UP_TO else np.float32


def kernels_of(scores: Scores, names: Sequence[str]) -> Iterator[np.ndarray]:
    return kernels(Points(scores.values.T), names, precision(scores.values.shape[1]))


def strengths_of(
    x: Scores, y: Scores, alignment: Alignment, contrasts: Contrasts
) -> Iterator[tuple[str, Strength, np.ndarray, np.ndarray]]:
    """Under each kernel, with the two centred kernels. The Gaussian one leaves more behind, so it is last."""
    names = BOTH[::-1]
    from_x, from_y = kernels_of(x, names), kernels_of(y, names)
    for name in names:
        k, l = next(from_x), next(from_y)
        if name == "gaussian":
            strength = Strength.of(alignment.centred(levelled(k)), alignment.centred(levelled(l)), contrasts)
        k, l = alignment.centred(k), alignment.centred(l)
        yield name, strength if name == "gaussian" else Strength.of(k, l, contrasts), k, l
        del k, l


def normal_limit(
    x: Scores, y: Scores, alignment: Alignment, contrasts: Contrasts
) -> tuple[list[Outcome], Strength]:
    """Strength alone, without relabelling."""
    strengths = {name: strength for name, strength, _, _ in strengths_of(x, y, alignment, contrasts)}
    observed = {name: float(strengths[name](alignment.groups[None], True)[0, 0]) for name in BOTH}
    outcomes = [Outcome(name, "strength", z, normal_p(z), "normal") for name, z in observed.items()]
    return [*outcomes, cauchy(outcomes)], strengths["gaussian"]


def calibrated(x: Scores, y: Scores, alignment: Alignment, contrasts: Contrasts) -> Calibrated:
    strengths, z, patterns, sides = {}, {}, {}, []
    for name, strength, k, l in strengths_of(x, y, alignment, contrasts):
        values = _kernel_components(strength, k, l, f"{name} kernel")
        strengths[name], (z[name], patterns[name]) = strength, np.hsplit(values, [contrasts.rows[-1].stop])
        if name == "gaussian":
            sides = [_side(x, l, contrasts), _side(y, k, contrasts)]
        del k, l
    screened = screen(sides[0].columns, sides[1].columns, alignment.information)
    families = [
        sides[0].links,
        sides[1].links,
        *_pair_families(sides[0].columns, sides[1].columns, screened, contrasts),
    ]

    def statistic(labels: np.ndarray, own: bool) -> np.ndarray:
        weights = None if own else contrasts.weights(labels)
        return np.stack([family.evidence(contrasts, labels, weights) for family in families], axis=1)

    sums, largest = contrasts.each(statistic, "features and pairs").transpose(3, 1, 0, 2)
    return Calibrated(
        contrasts,
        strengths,
        z,
        patterns,
        (sides[0], sides[1]),
        screened,
        families[2],
        np.logaddexp(*sums[:2]),
        np.logaddexp.reduce(sums[2:]),
        largest[:3].max(axis=0),
    )


def _kernel_components(strength: Strength, k: np.ndarray, l: np.ndarray, label: str) -> np.ndarray:
    quick = Pattern(k, l, strength.contrasts, np.float32)
    exact = quick if k.dtype == np.float32 else Pattern(k, l, strength.contrasts, np.float64)

    def statistic(labels: np.ndarray, own: bool) -> np.ndarray:
        return np.hstack([strength(labels, own), (exact if own else quick)(labels, own)])

    return strength.contrasts.each(statistic, label)


def _side(scores: Scores, other: np.ndarray, contrasts: Contrasts) -> Side:
    groups, features = contrasts.labellings.observed, common_features(scores)
    values = standardised(scores.values[features].astype(other.dtype), groups)
    predicted = influence.predictions(values, other, groups)
    links = np.vecdot(predicted, values)
    kept = np.sort(np.argsort(-links, kind="stable")[:MOST_COLUMNS])
    columns = with_modules(scores, features[kept], links[kept], groups, other.dtype.type)
    predicted = predicted[kept]
    if columns.modules:
        predicted = np.vstack([predicted, influence.predictions(columns.values[len(kept) :], other, groups)])
    followed = influence.of_links(columns, predicted, other, contrasts)
    priors = FEATURES / 2 * columns.priors / columns.priors.sum()
    return Side(columns, predicted, Family(followed, np.where(followed.pooled > 0, priors, 1e-20)))


def _pair_families(x: Columns, y: Columns, screened: Screened, contrasts: Contrasts) -> list[Family]:
    """Each screened pair on its own, then the mean change of those that are clearly correlated."""
    followed = influence.of_pairs(x, y, screened.i, screened.j, contrasts)
    t = np.abs(followed.pooled) * np.sqrt(x.values.shape[1])
    # A pair that is correlated in one group alone is correlated in all samples too, if less.
    halves = (
        screened.of_features * np.minimum(t, 4) ** 4 + 1e-9,
        screened.of_columns * np.sqrt(x.priors[screened.i] * y.priors[screened.j]),
    )
    families = [Family(followed, np.sum([PAIRS / 2 * half / half.sum() for half in halves], axis=0))]
    clear = screened.of_features & (t**2 > 2 * np.log(max(len(x.features) * len(y.features), 100)))
    signs = np.sign(followed.pooled) * clear
    total = signs.astype(np.float32) @ followed.mixed
    if (spread := float(total.std())) > 1e-6:
        mixed, means = total[None] / spread, followed.means @ signs[:, None] / spread
        one = replace(followed, mixed=mixed, means=means, scales=contrasts.design_scales(mixed))
        families.append(Family(replace(one, excess=followed.excess[:, :1]), np.array([CLEAR_PAIRS])))
    return families
