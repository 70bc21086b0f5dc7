"""The linear model of a k-sample problem: what each source adds, and the null of its test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kerdaa_cli.stats.adjustment.covariates import basis
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.terms import Term, Variable, span, terms_of

Source = Term | str  # of variation: a term, or the name of a covariate or of the strata
EVERY_TERM = Term()


class Hypothesis(NamedTuple):
    """Two orthonormal bases. Under the null the mean lies in `nuisance`, and has no part along `tested`."""

    tested: np.ndarray
    nuisance: np.ndarray

    @property
    def freedom(self) -> tuple[int, int]:
        """The degrees of freedom that are tested, and those of the residual."""
        n, tested = self.tested.shape
        return tested, n - tested - self.nuisance.shape[1]


@dataclass(frozen=True, eq=False)
class Model:
    """`fixed` holds the columns of each covariate, and of the strata, by name.

    `bends` are what a smooth curve adds to a gradient's straight line. An `additive` model has main effects
    alone.
    """

    variables: Sequence[Variable]
    fixed: Mapping[str, np.ndarray] = field(default_factory=dict)
    bends: Sequence[np.ndarray] = ()
    additive: bool = False
    _known: dict[Source, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict, init=False)

    @property
    def terms(self) -> list[Term]:
        return [term for term in terms_of(len(self.variables)) if len(term.members) == 1 or not self.additive]

    @cached_property
    def gradient(self) -> Term | None:
        return next((Term((place,)) for place, v in enumerate(self.variables) if v.gradient), None)

    def follows_gradient(self, source: Source) -> bool:
        """Whether the gradient's own effect is part of the source."""
        return self.gradient is not None and source in (self.gradient, EVERY_TERM)

    @cached_property
    def full(self) -> np.ndarray:
        """A basis of every term and all that is fixed."""
        return np.hstack(self.bases(EVERY_TERM))

    def added(self, source: Source) -> np.ndarray:
        """A basis of what the source adds to all that does not contain it (type II)."""
        return self.bases(source)[1]

    def bases(self, source: Source) -> tuple[np.ndarray, np.ndarray]:
        """Of the model without the source, and of what that adds."""
        if source not in self._known:
            fixed = [columns for name, columns in self.fixed.items() if name != source]
            if isinstance(source, str):
                reduced, full = basis(*fixed, EVERY_TERM.models(self.variables, self.terms)[1]), self.full
            else:
                reduced, full = (basis(*fixed, m) for m in source.models(self.variables, self.terms))
            self._known[source] = reduced, beyond(full, reduced)
        return self._known[source]

    def hypothesis(self, source: Source = EVERY_TERM) -> Hypothesis:
        """That the source adds nothing, whatever the other terms do, its own interactions included.

        A gradient's curve would pass for an effect of groups that lie on different stretches of it. So the
        tests of the other sources fit that curve first.
        """
        (reduced, tested), whole = self.bases(source), self.full
        if self.bends and not self.follows_gradient(source):
            tested, whole = beyond(tested, basis(reduced, *self.bends)), basis(whole, *self.bends)
        return Hypothesis(tested, beyond(whole, tested))

    def with_parabola(self, hypothesis: Hypothesis) -> Hypothesis:
        """Also that the mean does not rise and fall along the gradient."""
        squares = basis(*(variable.columns**2 for variable in self.variables if variable.gradient))
        return hypothesis._replace(tested=np.hstack([hypothesis.tested, beyond(squares, self.full)]))


def explained(points: Points, q: np.ndarray) -> float:
    """trace(QᵀGQ): the sum of squares that lies in a basis, for features or a Gram matrix."""
    return float(np.sum((q.T @ points.values) ** 2) if points.has_features else np.vdot(q, points.values @ q))


def beyond(columns: np.ndarray, q: np.ndarray) -> np.ndarray:
    """A basis of what the columns add to the basis q."""
    return span(columns - q @ (q.T @ columns))
