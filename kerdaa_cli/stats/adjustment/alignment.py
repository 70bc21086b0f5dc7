"""Removing the differences in location and scale that would pass for a difference in association."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.stats.adjustment.correction import Correction
from kerdaa_cli.stats.adjustment.covariates import basis, projected, residuals
from kerdaa_cli.stats.geometry.centring import normalise, one_hot, project_out, u_centre
from kerdaa_cli.stats.geometry.kernels import kernels
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import SCALED_STRATUM, Design, Labellings

SAMPLED = 64  # labellings, for the surplus


@dataclass(frozen=True, eq=False)
class Alignment:
    """How one comparison of groups prepares its tables, kernels and relabellings."""

    groups: np.ndarray
    design: Design

    @cached_property
    def nuisance(self) -> np.ndarray | None:
        return nuisance(self.groups, self.design)

    @cached_property
    def labellings(self) -> Labellings:
        plain = self.design.labellings([self.groups])
        if Correction.SPLIT_SURPLUS not in self.design.corrections:
            return plain
        return replace(plain, surplus=_surplus(plain, self._slopes))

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


def _surplus(labellings: Labellings, q: np.ndarray) -> float:
    """How many times more a difference of covariances varies for the observed groups than for mixed ones.

    Residuals that share a fitted effect carry less information together than apart, and a relabelling
    parts them. With Σ the covariance of the rows, the variance of Σ w·x·y is wᵀ(Σ∘Σ)w.
    """
    observed, n = labellings.observed, len(labellings.observed)
    units = np.arange(n) if labellings.subjects is None else labellings.subjects
    plain = ((units[:, None] == units) & (observed[:, None] == observed)) * 1.0
    steps = np.unique(np.linspace(0, len(labellings) - 1, SAMPLED + 1).astype(int))
    labels = np.concatenate([labellings.rows(step, step + 1) for step in steps])
    z = (labels == np.arange(observed.max() + 1)[:, None, None]) * 1.0

    def variances(covariance: np.ndarray) -> np.ndarray:
        w = z / (z @ covariance.diagonal()).clip(1e-9)[..., None]
        spread = w @ covariance**2
        return np.array(
            [np.vecdot(w[a] - w[b], spread[a] - spread[b]) for a, b in combinations(range(len(z)), 2)]
        )

    ratios = variances(projected(plain, q)) / variances(plain)
    return float(max((ratios[:, 0] / ratios.mean(axis=1)).max(), 1))
