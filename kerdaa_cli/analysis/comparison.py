"""A study made ready for a comparison of the X–Y association between its groups."""

from dataclasses import dataclass, replace
from functools import cached_property
from shlex import quote

import numpy as np

from kerdaa_cli.analysis.balancing import UNEVEN_VISITS
from kerdaa_cli.analysis.checks import (
    design_of,
    points_of,
    require_groups,
    require_residual,
    require_sizes,
    require_unconfounded,
    second_table,
)
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.settings import Settings
from kerdaa_cli.data.study import Factor, Study
from kerdaa_cli.errors import InputError, listed
from kerdaa_cli.stats.adjustment.alignment import Alignment
from kerdaa_cli.stats.adjustment.covariates import residual_points
from kerdaa_cli.stats.adjustment.partial_ranks import Rankable, adjusted
from kerdaa_cli.stats.adjustment.thinning import even_visits
from kerdaa_cli.stats.differential.calibrated import MIN_GROUP
from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import Design, Labellings, constant_within

FEW_SUBJECTS = 20  # below this, centring on a group's mean absorbs too much of each subject's own effect


@dataclass(frozen=True, eq=False)
class Comparison:
    """The tables have a row for each subject where those are few. X and Y are free of the nuisance."""

    study: Study
    tables: tuple[Points, Points]
    groups: np.ndarray
    design: Design
    units: np.ndarray  # the independent subjects, or else samples, in each group
    averaged: int = 0  # the samples that went into subjects' rows

    @property
    def levels(self) -> tuple[str, ...]:
        return self.study.groups[0].levels

    @cached_property
    def x(self) -> Points:
        return residual_points(self.tables[0], self.alignment.nuisance)

    @cached_property
    def y(self) -> Points:
        return residual_points(self.tables[1], self.alignment.nuisance)

    def rankable(self, side: int) -> Rankable:
        """The features of X (0) or Y (1), free of covariates and strata in a way that suits ranks."""
        values, q = self.tables[side].values, self.alignment.nuisance
        return Rankable(values) if q is None else adjusted(values, self.groups, q)

    @cached_property
    def alignment(self) -> Alignment:
        return Alignment(self.groups, self.design)

    @property
    def labellings(self) -> Labellings:
        return self.alignment.labellings

    def report(self, findings: Findings) -> None:
        """Say what became of the samples, if they were averaged."""
        if not self.averaged:
            return
        findings.add_reduction("averaging", self.averaged - len(self.groups))
        findings.notes.append(
            f"A group has fewer than {FEW_SUBJECTS} subjects, so each subject's samples were averaged into "
            f"one row ({len(self.groups)} rows from {self.averaged} samples)."
        )
        if unused := len(self.study.ids) - self.averaged:
            findings.add_reduction("visits", unused)
            findings.notes.append(f"{unused:,} samples were left out at random, because {UNEVEN_VISITS}.")


def single_factor(study: Study) -> Factor:
    require_groups(study)
    if len(study.groups) > 1:
        raise InputError("Associations are compared by one group column.", "Give --group once.")
    return study.groups[0]


def require_two_groups(study: Study, more: str = "") -> None:
    """`more` names the other choices that the command has."""
    factor = single_factor(study)
    if len(factor.levels) > 2:
        sizes = (f"{level} ({size})" for level, size in zip(factor.levels, factor.sizes, strict=True))
        raise InputError(
            f"{factor.place} has {len(factor.levels)} groups: {listed(sizes)}.",
            f"Choose two with --levels {quote(','.join(factor.levels[:2]))}{more}.",
        )


def comparison(study: Study, settings: Settings) -> Comparison:
    factor, y_table = single_factor(study), second_table(study)
    groups, design = factor.codes, design_of(study, settings)
    subjects = design.subject_codes
    units = np.bincount(groups[np.unique(subjects * len(factor.levels) + groups, return_index=True)[1]])
    require_sizes(factor, units, MIN_GROUP, "samples" if design.subjects is None else "subjects")
    require_unconfounded(study)
    if design.restricted:
        design.labellings([groups])  # refuses a group that is confounded with the strata
    c = Comparison(study, (points_of(study.x), points_of(y_table)), groups, design, units)
    if design.subjects is not None and units.min() < FEW_SUBJECTS:
        fixed = constant_within(groups, subjects)
        if fixed.all():
            c = _averaged(c)
            require_residual(study, c.design)
        elif (np.bincount(subjects)[fixed] > 1).any():
            raise InputError(
                "The design is mixed: some subjects change group, and others have several samples in one "
                f"group. That can be tested with {FEW_SUBJECTS} subjects a group, but one has {units.min()}.",
                "Keep one kind of subject with --where.",
            )
    return c


def _averaged(whole: Comparison) -> Comparison:
    """A mean of more samples is less noisy, so the groups must average equally many."""
    design = whole.design
    used = even_visits(whole.groups, design)
    weights = one_hot(design.subject_codes).T * used
    weights /= weights.sum(axis=1, keepdims=True)
    # Strata within subjects, such as visits, are effects to remove, though no longer blocks to permute in.
    columns = [] if design.covariates is None else [design.covariates]
    if design.strata is not None and not constant_within(design.strata, design.subject_codes).all():
        columns += design.fitted_strata()
    covariates = weights @ np.hstack(columns) if columns else None

    def means(values: np.ndarray) -> np.ndarray:
        lowest = values.min(axis=0)  # so that means of zeros stay tied to the last bit
        return weights @ (values - lowest) + lowest

    strata = None if design.strata is None else design.subject_strata()
    return replace(
        whole,
        tables=(whole.tables[0].mapped(means), whole.tables[1].mapped(means)),
        groups=whole.groups[weights.argmax(axis=1)],
        design=Design(len(weights), design.permutations, design.seed, strata=strata, covariates=covariates),
        averaged=int(used.sum()),
    )
