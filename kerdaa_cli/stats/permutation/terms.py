"""Differences, trends and interactions as one thing: what a fuller linear model adds to a reduced one."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from kerdaa_cli.stats.geometry.centring import one_hot


class Variable(NamedTuple):
    """A factor's codes, or a gradient's values. There is one for each row: a sample, or a cell of samples."""

    name: str
    values: np.ndarray
    gradient: bool = False
    levels: tuple[str, ...] = ()  # the names of its codes, where they have any

    @property
    def codes(self) -> np.ndarray:
        """From 0, in the order of the values."""
        return np.unique(self.values, return_inverse=True)[1] if self.gradient else self.values

    def take(self, rows: np.ndarray) -> "Variable":
        return self._replace(values=self.values[rows])

    @property
    def columns(self) -> np.ndarray:
        if self.gradient:
            return ((self.values - self.values.mean()) / np.ptp(self.values))[:, None]
        return one_hot(self.values)


class Term(NamedTuple):
    """A main effect or an interaction, by the places of its variables. With none, it is all terms at once."""

    members: tuple[int, ...] = ()

    def name(self, variables: Sequence[Variable]) -> str:
        return ":".join(variables[member].name for member in self.members)

    def models(
        self, variables: Sequence[Variable], fitted: Sequence["Term"] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """The model without the term and with it. Both hold every term that does not contain it (type II).

        The terms are those `fitted`, or else all.
        """
        every = [set(term.members) for term in fitted or terms_of(len(variables))]
        others = [members for members in every if not members >= set(self.members)]
        reduced = np.hstack(
            [np.ones((len(variables[0].values), 1)), *(_columns(variables, m) for m in others)]
        )
        own = [set(self.members)] if self.members else every
        return reduced, np.hstack([reduced, *(_columns(variables, members) for members in own)])

    def contrasts(self, variables: Sequence[Variable], weights: np.ndarray) -> np.ndarray:
        """A row for each degree of freedom. They turn values of variance 1/weight into independent z-scores.

        A single contrast is positive where the first level of a factor lies above the second, and where the
        values rise along a gradient.
        """
        roots = np.sqrt(weights)[:, None]
        reduced, full = (span(roots * model) for model in self.models(variables))
        added = span(full - reduced @ (reduced.T @ full)) * roots
        if added.shape[1] == 1:
            members = [variables[member] for member in self.members] or variables
            rising = np.prod([v.columns[:, 0] - v.columns[:, 0].mean() for v in members], axis=0)
            added *= np.copysign(1, rising @ added[:, 0])
        return added.T


def terms_of(variables: int) -> list[Term]:
    """Every main effect, then every interaction."""
    return [
        Term(members) for order in range(variables) for members in combinations(range(variables), order + 1)
    ]


def _columns(variables: Sequence[Variable], members: set[int]) -> np.ndarray:
    def crossed(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return (a[:, :, None] * b[:, None]).reshape(len(a), -1)

    return reduce(crossed, (variables[member].columns for member in sorted(members)))


def span(columns: np.ndarray) -> np.ndarray:
    """An orthonormal basis of columns whose norms are about 1."""
    vectors, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, sizes > 1e-8]
