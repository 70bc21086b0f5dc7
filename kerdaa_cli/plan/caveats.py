"""What a reader must know about a result, as values: a kind of concern, and its facts."""

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple


class Concern(Enum):
    """Each value is the note's text, with a field for each fact."""

    SONG_WU = (
        "song-wu is here to reproduce published analyses: it rejects true nulls when groups differ in "
        "size or scale."
    )
    HALVED = "kmerf fitted its forest on one half of the samples and tested on the other half."
    METHOD_LEFT_OUT = "{method} was left out, because it cannot respect the design."
    AVERAGED = (
        "A group has fewer than {few} subjects, so each subject's samples in a group were averaged into "
        "one row "
        "({rows} rows from {samples} samples)."
    )
    UNEVEN_VISITS = (
        "{samples:,} samples were left out at random, because the groups differ in the number of samples a "
        "subject, which would pass for a difference between them."
    )
    UNEVEN_DEPTH = (
        "Sequencing depth differs {where}, which would pass for a difference in composition, so "
        "{share:.0%} of the reads were dropped at random to even it out. --keep-reads keeps them all."
    )
    UNEVEN_GAPS = (
        "Some features were assayed in more of one group's samples, which would pass for a difference, so "
        "{cells:,} of their values were left out at random."
    )
    SCARCE_FEATURES = (
        "Features that were measured in fewer than {least} samples of a group were left out: {count:,}."
    )
    GAP_CLASSES = (
        "Samples were exchanged only with others that lack the same features, and were centred with them."
    )
    COVARIATE_GAPS = (
        "This rests on {used:,} samples: the others were dropped because they have no value for {names}."
    )
    FEW_ARRANGEMENTS = (
        "The design allows only {arrangements:,} arrangements, so no p-value can be below {least:.3g}."
    )
    FEW_PERMUTATIONS = "With {permutations} permutations, no p-value can be below {least:.3g}."
    HOLM_OUT_OF_REACH = (
        "With {count:,} comparisons, Holm's correction cannot go below {least:.3g}, so no two groups could "
        "be found to differ, however far apart they are. {remedy}."
    )
    NO_TERMS = "{method} has no table of terms: it tests all factors at once. The default method has one."
    NO_INTERACTIONS = "Interactions were left out, because too few combinations of levels have replicates."
    ALIASED = "Not tested, because the other terms leave nothing of them: {terms}."
    TOO_FEW_UNITS = "There is no test of {what}: too few independent samples differ."
    STRENGTH_ALONE = (
        "Without permutations only the strength component ran, by its normal limit. "
        "That is conservative and has less power."
    )
    NO_DISPERSION = "Spread was not compared: {reason}."
    PEARSON = (
        "Pearson III p-values below {level} are approximate: on skewed data they can be 2 times too small at "
        "0.001, and 5 times at 0.0001."
    )
    UNTESTED = "Not tested: {count} of {table}, {reason} ({names})."
    MISSING_MEMBERS = (
        "Set members that are not in {table}, or were dropped from it: {count:,} ({names}). "
        "Their sets were tested without them."
    )

    def about(self, **facts: object) -> "Caveat":
        return Caveat(self, facts)


# These are part of the answer, so --quiet does not hide them.
DECISIVE = {Concern.SONG_WU, Concern.COVARIATE_GAPS, Concern.HOLM_OUT_OF_REACH}


class Caveat(NamedTuple):
    """`part` names the group or the comparison that it is about, if it is not about them all."""

    concern: Concern
    facts: Mapping[str, object]
    part: str = ""

    @property
    def decisive(self) -> bool:
        return self.concern in DECISIVE

    def __str__(self) -> str:
        text = self.concern.value.format(**self.facts)
        return f"{self.part}: {text}" if self.part else text
