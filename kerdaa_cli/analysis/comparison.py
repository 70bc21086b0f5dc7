"""A study made ready for a comparison of the X–Y association between its groups."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kerdaa_cli.analysis.designs import (
    design_of,
    points_of,
    require_groups,
    require_sizes,
    require_unconfounded,
    second_table,
)
from kerdaa_cli.analysis.settings import Settings
from kerdaa_cli.data.study import Factor, Study
from kerdaa_cli.errors import InputError, listed
from kerdaa_cli.stats.alignment import align, without_nuisance
from kerdaa_cli.stats.calibrated import MIN_GROUP
from kerdaa_cli.stats.centring import one_hot
from kerdaa_cli.stats.design import Design, Labellings, constant_within
from kerdaa_cli.stats.points import Points

FEW_SUBJECTS = 20  # below this, centring on a group's mean absorbs too much of each subject's own effect


@dataclass(frozen=True, eq=False)
class Comparison:
    """X and Y are free of covariates and strata, and have a row for each subject where those are few."""

    study: Study
    x: Points
    y: Points
    groups: np.ndarray
    design: Design
    units: np.ndarray  # the independent subjects, or else samples, in each group
    notes: tuple[str, ...] = ()

    @property
    def levels(self) -> tuple[str, ...]:
        return self.study.groups[0].levels

    @cached_property
    def labellings(self) -> Labellings:
        return self.design.labellings([self.groups])

    def aligned(self, points: Points) -> Points:
        return align(points, self.groups, self.design.strata)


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
            f"Choose two with --levels {','.join(factor.levels[:2])}{more}.",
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
    x, y = (without_nuisance(points_of(table), groups, design) for table in (study.x, y_table))
    whole = Comparison(study, x, y, groups, design, units)
    if design.subjects is None or units.min() >= FEW_SUBJECTS:
        return whole
    fixed = constant_within(groups, subjects)
    if fixed.all():
        return _averaged(whole)
    if (np.bincount(subjects)[fixed] > 1).any():
        raise InputError(
            "The design is mixed: some subjects change group, and others have several samples in one group. "
            f"That can be tested with {FEW_SUBJECTS} subjects a group, but one has {units.min()}.",
            "Keep one kind of subject with --where.",
        )
    return whole


def _averaged(whole: Comparison) -> Comparison:
    design = whole.design
    weights = one_hot(design.subject_codes).T
    weights /= weights.sum(axis=1, keepdims=True)
    x, y = (points.mapped(weights.__matmul__) for points in (whole.x, whole.y))
    strata = None if design.strata is None else design.subject_strata()
    note = (
        f"A group has fewer than {FEW_SUBJECTS} subjects, so each subject's samples were averaged into "
        f"one row ({len(weights)} rows from {design.size} samples)."
    )
    return replace(
        whole,
        x=x,
        y=y,
        groups=whole.groups[weights.argmax(axis=1)],
        design=Design(len(weights), design.permutations, design.seed, strata=strata),
        notes=(note,),
    )
