"""Removing the differences in location and scale that would pass for a difference in association."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.stats.adjustment.correction_kinds import Correction
from kerdaa_cli.stats.adjustment.corrections import split_surplus
from kerdaa_cli.stats.adjustment.covariates import basis, residuals
from kerdaa_cli.stats.geometry.centring import normalise, one_hot, project_out, u_centre
from kerdaa_cli.stats.geometry.kernels import kernels
from kerdaa_cli.stats.geometry.points import Points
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

    def contrasts(self, term: Term) -> np.ndarray:
        """Over the cells' Fisher-transformed correlations."""
        cells = [variable.take(firsts(self.groups)) for variable in self.variables]
        return term.contrasts(cells, np.bincount(self.groups) - 3.0)

    @cached_property
    def nuisance(self) -> np.ndarray | None:
        return nuisance(self.groups, self.design)

    @cached_property
    def labellings(self) -> Labellings:
        plain = self.design.labellings([variable.codes for variable in self.variables])
        if Correction.SPLIT_SURPLUS not in self.design.corrections:
            return plain
        return replace(plain, surplus=split_surplus(plain, self._slopes))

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
        same = design.subject_codes[:, None] == design.subject_codes
        if Correction.MATCHED_ENTRIES in design.corrections:
            strata = design.stratum_codes
            same |= (strata[:, None] == strata) & ~np.isin(strata, design.centred_strata)
        return np.nonzero(same)

    def kernels(self, points: Points) -> Iterator[tuple[np.ndarray, float]]:
        """Each kernel of the aligned points, centred by blocks and of mean square 1, and its former scale."""
        scaled = self.design.strata if Correction.STRATUM_SCALE in self.design.corrections else None
        aligned, scale = align(points, self.groups, scaled)
        for kernel in kernels(aligned):
            before = float(np.linalg.norm(kernel))
            if self.related is not None:
                # Both tables inherit the projection, most in the group whose covariates vary most.
                inherited = [] if self.nuisance is None else [scale * self.nuisance]
                project_out(kernel, basis(one_hot(self.groups), *inherited), self.related)
            norm = normalise(u_centre(kernel, self.groups), before, points.name)
            kernel *= len(kernel)
            yield kernel, norm / len(kernel)


def nuisance(groups: np.ndarray, design: Design) -> np.ndarray | None:
    """A basis of the covariates and strata, or None without them.

    The groups are fitted with them: otherwise a shift between groups would leak into a covariate that
    tracks the group, and from there into both tables.
    """
    columns = design.nuisance_columns
    return basis(one_hot(groups), *columns) if columns else None


def align(points: Points, groups: np.ndarray, strata: np.ndarray | None = None) -> tuple[Points, np.ndarray]:
    """Give each group mean 0 and total unbiased variance 1, and large strata a common scale.

    Also returns the column that the rows were multiplied by.
    """
    z = one_hot(groups)
    sizes = z.sum(axis=0)
    centred = points.mapped(lambda values: values - ((z.T @ values) / sizes[:, None])[groups])
    norms = centred.squared_norms()
    if not (norms @ z > 1e-24 * np.abs(points.squared_norms()) @ z).all():
        raise InputError(
            f"{points.name}: the table is constant within one of the groups, so it has no association there.",
            "Check the group column, and that the table holds measurements for every group.",
        )
    weights = np.ones(len(groups))
    # Groups and strata overlap unevenly, so their scales are fitted in turns.
    for _ in range(1 if strata is None else 10):
        if strata is not None:
            weights /= _relative_spread(norms * weights, strata)
        weights /= ((norms * weights) @ z / (sizes - 1))[groups]
    scale = np.sqrt(weights)[:, None]
    return centred.mapped(lambda values: values * scale), scale


def _relative_spread(norms: np.ndarray, strata: np.ndarray) -> np.ndarray:
    sizes = np.bincount(strata)
    spread = np.bincount(strata, weights=norms) / sizes / norms.mean()
    return np.where((sizes >= SCALED_STRATUM) & (spread > 1e-12), spread, 1)[strata]
