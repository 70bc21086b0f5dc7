"""Removing the differences in location and scale that would pass for a difference in association."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kerdaa_cli.stats.adjustment.correction_kinds import Correction
from kerdaa_cli.stats.adjustment.corrections import split_surplus, visit_surplus
from kerdaa_cli.stats.adjustment.covariates import basis, residuals
from kerdaa_cli.stats.adjustment.partial_ranks import Rankable
from kerdaa_cli.stats.geometry.centring import norm, one_hot, project_out, u_centre
from kerdaa_cli.stats.permutation.contrasts import Contrasts
from kerdaa_cli.stats.permutation.design import SCALED_STRATUM, Design, Labellings, firsts, observed_cells
from kerdaa_cli.stats.permutation.terms import Term, Variable


@dataclass(frozen=True, eq=False)
class Alignment:
    """How one comparison of groups prepares its tables, kernels and relabellings."""

    variables: Sequence[Variable]
    design: Design

    @cached_property
    def groups(self) -> np.ndarray:
        """Each row's cell. Every combination of levels occurs."""
        return observed_cells([variable.codes for variable in self.variables])[1]

    def contrasts(self, *terms: Term) -> Contrasts:
        cells = [variable.take(firsts(self.groups)) for variable in self.variables]
        matrices = [term.contrasts(cells, np.bincount(self.groups) - 3.0) for term in terms]
        return Contrasts(matrices, self.labellings, self.design)

    @cached_property
    def nuisance(self) -> np.ndarray | None:
        return nuisance(self.groups, self.design)

    @cached_property
    def labellings(self) -> Labellings:
        plain = self.design.labellings([variable.codes for variable in self.variables])
        surplus = visit_surplus(plain) if Correction.VISIT_SURPLUS in self.design.corrections else 1
        if Correction.SPLIT_SURPLUS in self.design.corrections:
            surplus *= split_surplus(plain, self._slopes, self.design)
        return replace(plain, surplus=surplus)

    @cached_property
    def information(self) -> np.ndarray | float:
        """The share of each sample's variance that the covariates and strata leave."""
        return 1 if self.nuisance is None else 1 - np.vecdot(self._slopes, self._slopes)

    @cached_property
    def _slopes(self) -> np.ndarray:
        """A basis of what the nuisance adds to the groups."""
        assert self.nuisance is not None
        added = residuals(self.nuisance, basis(one_hot(self.groups)))
        vectors, sizes, _ = np.linalg.svd(added, full_matrices=False)
        return vectors[:, sizes > 1e-8]

    @cached_property
    def related(self) -> tuple[np.ndarray, ...] | None:
        """The kernel entries within a subject or a matched pair, where a design needs them left out.

        Like the diagonal, they are large whether or not the tables are associated.
        """
        design = self.design
        if not design.corrections & {
            Correction.SUBJECT_ENTRIES,
            Correction.MATCHED_ENTRIES,
            Correction.CLEARED_KERNELS,
        }:
            return None
        return np.nonzero(design.related[:, None] == design.related)

    def centred(self, kernel: np.ndarray) -> np.ndarray:
        """In place: cleared of the design, centred by blocks, and of mean square 1."""
        before = norm(kernel)
        if self.related is not None:
            # Both tables inherit the projection, most in the group whose covariates vary most.
            project_out(
                kernel, basis(one_hot(self.groups)) if self.nuisance is None else self.nuisance, self.related
            )
        size = norm(u_centre(kernel, self.groups))
        kernel *= len(kernel) / size if size > 1e-6 * before else 0
        return kernel


def nuisance(groups: np.ndarray, design: Design) -> np.ndarray | None:
    """A basis of the covariates and strata, or None without them.

    The groups are fitted with them: otherwise a shift between groups would leak into a covariate that
    tracks the group, and from there into both tables.
    """
    columns = design.nuisance_columns
    return basis(one_hot(groups), *columns) if columns else None


def on_one_scale(table: Rankable, groups: np.ndarray, strata: np.ndarray) -> Rankable:
    """Residuals with a common scale in the large strata. Features that are adjusted as ranks are left.

    Ranks within a group would otherwise squeeze a quiet stratum most where the group has most of a noisy one.
    """
    free = np.ones(table.values.shape[1], dtype=bool) if table.offsets is None else ~table.offsets.any(axis=0)
    squares = np.nan_to_num(table.values[:, free] ** 2)
    norms = squares @ (1 / squares.sum(axis=0).clip(1e-300))
    if not norms.any():
        return table
    weights = np.ones(len(groups))
    for _ in range(10):  # groups and strata overlap unevenly, so their scales are fitted in turns
        weights /= _relative_spread(norms * weights, groups, 1)
        weights /= _relative_spread(norms * weights, strata, SCALED_STRATUM)
    return replace(table, values=np.where(free, table.values * np.sqrt(weights)[:, None], table.values))


def _relative_spread(norms: np.ndarray, strata: np.ndarray, least: int) -> np.ndarray:
    sizes = np.bincount(strata)
    spread = np.bincount(strata, weights=norms) / sizes / norms.mean()
    return np.where((sizes >= least) & (spread > 1e-12), spread, 1)[strata]
