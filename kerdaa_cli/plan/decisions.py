"""The Plan, and the values that it is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Literal, NamedTuple

import numpy as np

from kerdaa_cli.data.study import Study
from kerdaa_cli.plan.catalogue import Method, Question, Settings
from kerdaa_cli.plan.caveats import Caveat
from kerdaa_cli.stats.adjustment.correction_kinds import Correction
from kerdaa_cli.stats.permutation.design import Design
from kerdaa_cli.stats.permutation.terms import Term, Variable, terms_of

FEW_SUBJECTS = 20  # below this, centring on a group's mean absorbs too much of each subject's own effect


class Exchange(NamedTuple):
    """What a permutation moves: the group labels, or else the rows of Y against those of X.

    With `signs` nothing moves: the residuals change sign.
    """

    labels: bool
    among_subjects: bool
    within_subjects: bool
    within_strata: bool
    signs: bool = False

    @classmethod
    def of_signs(cls, design: Design) -> "Exchange":
        return cls(False, design.subjects is not None, False, False, signs=True)

    @property
    def brief(self) -> str:
        """How labels move, for a table."""
        if self.signs:
            return "signs of residuals"
        ways = {"among whole subjects": self.among_subjects, "within subjects": self.within_subjects}
        return " and ".join(way for way in ways if ways[way]) or "among samples"

    def __str__(self) -> str:
        if self.signs:
            moved = f"the signs of {'whole subjects' if self.among_subjects else 'the samples'}' residuals"
        elif self.labels:
            moved = f"group labels {self.brief}"
        elif self.among_subjects:
            moved = "rows of Y among whole subjects with equally many samples"
        else:
            moved = "rows of Y among samples"
        return f"{moved}, within strata" if self.within_strata else moved


class Projection(NamedTuple):
    """What is projected out of the tables: covariates by name, and the means of some of the strata."""

    covariates: tuple[str, ...]
    curves: tuple[str, ...]  # those of them that are numbers
    curve_freedom: int  # of each such curve: 1 is a straight line
    strata: int
    centred_strata: int


class Loss(Enum):
    """Why some of the data were given up. Each value says so as a methods section would."""

    VISITS = (
        "Where the groups differed in the number of samples a subject, samples were left out at random until "
        "they did not."
    )
    AVERAGING = (
        f"Where a group had fewer than {FEW_SUBJECTS} subjects, each one's samples in a group were averaged."
    )
    GAPS = (
        "Where a feature was measured in a larger share of one group, values were left out at random "
        "until the "
        "shares were equal."
    )
    DEPTH = (
        "Where sequencing depth differed among the samples compared, reads were dropped at random before the "
        "transformation, until it did not."
    )


class Reduction(NamedTuple):
    kind: Loss
    removed: int  # samples, rows, reads or cells


class Part(NamedTuple):
    """A group, or a comparison of two, that is analysed on its own."""

    key: Literal["group", "comparison"]
    name: str
    plan: "Plan"


@dataclass(frozen=True, eq=False)
class Plan:
    """One analysis. `study` holds the samples and reads that are tested, and `design` describes its rows.

    A row is a sample or, with `averaging`, the mean of a subject's samples in a group. `methods` run on all
    rows together, and are none where only the `parts` are tested.
    """

    settings: Settings
    methods: tuple[Method, ...]
    study: Study
    design: Design
    variables: tuple[
        Variable, ...
    ]  # the factors and the gradient that are compared, with a value for each row
    exchange: Exchange
    projection: Projection
    averaging: np.ndarray | None = None  # the row that each sample goes into
    tied_zeros: tuple[str, ...] = ()  # the tables whose zeros are tied wherever a feature stands alone
    unmeasured: Mapping[str, np.ndarray] = field(
        default_factory=dict
    )  # by table, the rows without each feature
    reductions: tuple[Reduction, ...] = ()
    caveats: tuple[Caveat, ...] = ()
    parts: tuple[Part, ...] = ()

    @property
    def question(self) -> Question:
        return self.settings.question

    @property
    def factors(self) -> tuple[np.ndarray, ...]:
        return tuple(variable.codes for variable in self.variables)

    @property
    def terms(self) -> list[Term]:
        """Those that get a row of their own. One factor needs none: its test is the overall test."""
        plain = len(self.variables) == 1 and not self.variables[0].gradient
        return [] if plain else terms_of(len(self.variables))

    @property
    def tested(self) -> list["Plan"]:
        """This plan and its parts, as far as they run any method."""
        return [plan for plan in (self, *(part.plan for part in self.parts)) if plan.methods]

    def reduced(self, reduction: Reduction, caveat: Caveat) -> "Plan":
        return replace(self, reductions=(*self.reductions, reduction), caveats=(*self.caveats, caveat))

    def corrections(self, method: Method) -> list[Correction]:
        """What the method does about the design, here or in any part."""
        needed = {c for plan in self.tested if method in plan.methods for c in plan.design.corrections}
        if self.variables:
            needed -= {Correction.WIDENED_NULL}
        else:  # the others are about a split into groups
            needed &= {Correction.WIDENED_NULL, Correction.CLEARED_KERNELS}
        return [correction for correction in method.corrections if correction in needed]
