"""The test of one source of variation, with every other one held fixed or fitted.

A factor's main effect is tested by relabelling, as the design allows. An interaction or a trend is a
statement about means alone, which no exchange of labels leaves as it is. Those flip the residuals' signs.
All use the linear kernel: effects that add up in the table do not add up in any other.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.stats.dependence.linear_model import Hypothesis, Model, Source
from kerdaa_cli.stats.dependence.permanova import generalised_trace
from kerdaa_cli.stats.dependence.sign_flips import Flips, flipped
from kerdaa_cli.stats.dependence.units import NOTHING, Evened, Units
from kerdaa_cli.stats.geometry.centring import norm
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import Design, Labellings, constant_within, firsts
from kerdaa_cli.stats.permutation.precision import Precision, Statistic, evaluate
from kerdaa_cli.stats.permutation.pvalues import Outcome, omnibus, permuted
from kerdaa_cli.stats.permutation.terms import Term

FEWEST_IN_A_SERIES = 3
COLLINEAR = 1e-3  # of one sample's weight: a contrast that keeps less lies in the nuisance


class Tested(NamedTuple):
    """The outcomes, which are none if too few units differ, and the arrangements that they share."""

    outcomes: list[Outcome]
    draws: Labellings | Flips


@dataclass(frozen=True, eq=False)
class TermTests:
    """`points` are centred features, or their Gram matrix. Each test runs once, whichever methods ask."""

    points: Points
    model: Model
    design: Design
    _flipped: dict[Source, Outcome | None] = field(default_factory=dict, init=False)
    _relabelled: dict[Term, Outcome | None] = field(default_factory=dict, init=False)

    @cached_property
    def flips(self) -> Flips:
        return Flips.of(Units.of(self.design), self.model.full, self.design.permutations, self.design.seed)

    def of_means(self, source: Source, *, curved: bool = False) -> Tested:
        """Whether the source moves the mean. If `curved`, a gradient may do so along a parabola too."""
        if source not in self._flipped:
            self._flipped[source] = flipped(self.points, self.model.hypothesis(source), self.flips, "linear")
        outcomes = [self._flipped[source]]
        if outcomes[0] and curved and self.model.follows_gradient(source):
            hypothesis = self.model.with_parabola(self.model.hypothesis(source))
            outcomes.append(flipped(self.points, hypothesis, self.flips, "quadratic"))
        return Tested(list(filter(None, outcomes)), self.flips)

    def of_term(self, term: Term, *, curved: bool = False) -> Tested:
        """Labels cannot be exchanged at one value of a gradient, so beside one every term flips signs."""
        main = len(term.members) == 1 and self.model.gradient is None and self.design.permutations
        if not (main and (labellings := self._labellings(*term.members))):
            return self.of_means(term, curved=curved)
        if term not in self._relabelled:
            models = self.model.hypothesis(term), self.model.bases(term)[0]
            self._relabelled[term] = relabelled(self.points, *models, labellings, self.flips.units)
        return Tested(
            self.checked(term, list(filter(None, [self._relabelled[term]])), labellings), labellings
        )

    def checked(
        self, term: Term, outcomes: list[Outcome], labellings: Labellings, kernel: Points | None = None
    ) -> list[Outcome]:
        """Relabelled outcomes, with no p-value below that of the signs, unless that is at its own floor.

        Moving labels among three visits or more assumes that any two are equally alike, but near ones are
        more so. The signs leave each subject's series whole. `kernel` is for an outcome under a Gaussian one.
        """
        if labellings.subjects is None or labellings.blocks is None:
            return outcomes
        if np.bincount(labellings.subjects[firsts(labellings.blocks)]).max() < FEWEST_IN_A_SERIES:
            return outcomes
        signs = self.of_means(term).outcomes
        if kernel and signs and (own := flipped(kernel, self.model.hypothesis(term), self.flips, "gaussian")):
            signs = [*signs, own, omnibus([*signs, own])]
        least = {o.kernel: o.p_value for o in signs if o.p_value > self.flips.smallest_p()}
        return [replace(o, p_value=max(o.p_value, least.get(o.kernel, 0))) for o in outcomes]

    def _labellings(self, place: int) -> Labellings | None:
        """Within the levels of the other factors. Whole subjects take their visits with them."""
        design, factors = self.design, [variable.codes for variable in self.model.variables]
        own, subjects = factors.pop(place), design.subject_codes
        if constant_within(own, subjects).all():
            factors = [codes for codes in factors if constant_within(codes, subjects).all()]
        strata = reduce(_crossed, factors, design.stratum_codes)
        try:
            return replace(design, strata=strata).labellings([own])
        except InputError:  # the other factors leave nothing to exchange
            return None


def _crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def relabelled(
    points: Points, hypothesis: Hypothesis, reduced: np.ndarray, labellings: Labellings, units: Units
) -> Outcome | None:
    """The sum of squares that each labelling adds to the reduced model, less each unit's product with itself.

    The statistic is in standard deviations of its null. None where too few units are left to compare.
    """
    units, points, spreads, _, nuisance = Evened.of(points, hypothesis, units, reduced)
    total, gram = np.abs(points.squared_norms()).sum(), units.cleared(points, nuisance)
    del points  # which can be as large as the Gram matrix
    if not (size := norm(gram)) > NOTHING * total:
        return None
    gram /= size
    groups = np.arange(len(labellings.cells) - 1)[:, None, None]  # the last one says nothing new
    least = COLLINEAR * float(np.mean(units.levelled(spreads) ** 2))

    def prepare(dtype: Precision) -> Statistic:
        k, q, r, scales = (a.astype(dtype, copy=False) for a in (gram, reduced, nuisance, spreads.T))

        def statistic(labels: np.ndarray) -> np.ndarray:
            z = (labels == groups).astype(dtype).reshape(-1, len(k))
            z -= (z @ q) @ q.T
            z = np.multiply(units.levelled(z.T).T, scales, out=z)
            z -= (z @ r) @ r.T
            contrasts, images = (a.reshape(len(groups), *labels.shape) for a in (z, z @ k))
            squares, products = (
                np.vecdot(contrasts[:, None], a).T.astype(float) for a in (images, contrasts)
            )
            return generalised_trace(squares, products, least)

        return statistic

    null = evaluate(prepare, labellings, "terms")
    spread = float(null.std())
    return permuted("linear", "dependence", (null - null.mean()) / spread) if spread > NOTHING else None
