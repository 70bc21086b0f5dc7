"""The corrections that a design can call for. `Design.corrections` says which of them it does."""

from enum import Enum


class Correction(Enum):
    """Each value says what is done, as a methods section would."""

    SUBJECT_ENTRIES = "Kernel entries between two samples of one subject were left out."
    MATCHED_ENTRIES = "Kernel entries between two samples of one matched set were left out."
    CLEARED_KERNELS = "The kernels were cleared of what any two tables of such residuals have in common."
    STRATUM_SCALE = "Large strata were brought to a common scale."
    SPLIT_SURPLUS = (
        "The observed statistics were shrunk to allow for the degrees of freedom that the adjustment took."
    )
    VISIT_SURPLUS = "The observed statistics were shrunk where one group's subjects had more samples."
    SUBJECT_DISCOUNT = (
        "The observed statistics were shrunk to allow for ranking within groups of few subjects."
    )
    WIDENED_NULL = (
        "The null distribution was widened to allow for the degrees of freedom that the covariates took."
    )
