"""The one table of all methods, and what each can do. Importing it loads no NumPy.

A method of `test`, `hsic` or `ksample` is carried out by the module of its name in `analysis/methods/`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, Flag, auto
from typing import Literal, NamedTuple

from kerdaa_cli.plan.caveats import Concern
from kerdaa_cli.stats.adjustment.correction_kinds import Correction

TestMethod = Literal["calibrated", "song-wu", "dcoxs"]
QqMethod = Literal["song-wu", "calibrated"]
HsicMethod = Literal["hsic", "dcorr", "mgc", "kmerf"]
KsampleMethod = Literal[HsicMethod, "permanova", "manova", "anova"]


class Question(Enum):
    CHANGE = "Does the association of X and Y differ between groups?"
    ASSOCIATION = "Are X and Y associated at all?"
    DIFFERENCE = "Does X differ between groups?"


class Structure(Flag):
    """What a study's design can hold. Each is named after its option."""

    SUBJECT = auto()
    STRATA = auto()
    ADJUST = auto()


PLAIN, EXCHANGES, ANY = Structure(0), Structure.SUBJECT | Structure.STRATA, ~Structure(0)


class Null(Enum):
    """Where a method's headline p-value comes from."""

    PERMUTATION = auto()
    EITHER = auto()  # permutations or, without them, an approximation for plain designs
    FORMULA = auto()


@dataclass(frozen=True)
class Method:
    """`title` and `details` are for the methods paragraph. `limit` says why it respects no more."""

    name: str
    title: str
    details: tuple[str, ...] = ()
    command: str = ""  # what users call it, if that is not its name
    null: Null = Null.PERMUTATION
    respects: Structure = ANY
    limit: str = ""
    features: str = ""  # the tables that cannot be distances: "x", "y" or both
    many_groups: bool = True
    compares_cells: bool = True  # of several factors, or of a gradient
    pair_by_pair: bool = False  # so each pair can use all the samples that have it
    centres_strata: bool = True
    uses_labels: bool = False  # compares groups as a dependence on their labels
    tabulates: bool = True  # in ksample, it tests each term as well as all at once
    multiway: bool = False  # its overall test of several factors is that of Panda and others
    tests_trends: bool = True  # in the mean, so that a change in spread along a gradient is no finding
    corrections: tuple[Correction, ...] = ()  # those that it makes, where the design calls for them
    concern: Concern | None = None
    matrices: int = 6  # of N×N, at its peak
    matrices_per_thread: int = 0


HSIC = "Hilbert–Schmidt independence criterion (HSIC; Gretton et al., 2005)"
UNBIASED_HSIC = (
    "unbiased Hilbert–Schmidt independence criterion (HSIC; Gretton et al., 2005; Song et al., 2012)"
)
KERNELS = "a Gaussian kernel (median bandwidth) and a linear kernel"
CAUCHY = "the Cauchy rule (Liu and Xie, 2020)"
FDR = "false discovery rates (Benjamini and Hochberg, 1995)"
_INHERITED = "it would take the projection that both sides inherit for dependence"
_INDEPENDENT = "an F test assumes independent samples"

CALIBRATED = Method(
    "calibrated",
    "kerdaa's calibrated test, a modification of a published kernel test (Song and Wu, 2024)",
    null=Null.EITHER,
    corrections=(
        Correction.STRATUM_SCALE,
        Correction.SUBJECT_ENTRIES,
        Correction.MATCHED_ENTRIES,
        Correction.CLEARED_KERNELS,
        Correction.SPLIT_SURPLUS,
        Correction.VISIT_SURPLUS,
    ),
    matrices=8,
)
SPEARMAN = Method(
    "spearman",
    "Spearman's correlation",
    command="pairs",
    features="xy",
    pair_by_pair=True,
    corrections=(
        Correction.STRATUM_SCALE,
        Correction.SPLIT_SURPLUS,
        Correction.VISIT_SURPLUS,
        Correction.SUBJECT_DISCOUNT,
        Correction.WIDENED_NULL,
    ),
    matrices=0,
)
KERNEL_HSIC = Method(
    "hsic",
    f"the normalised, {UNBIASED_HSIC} under {KERNELS}",
    null=Null.EITHER,
    uses_labels=True,
    corrections=(Correction.CLEARED_KERNELS, Correction.WIDENED_NULL),
)
METHODS = {
    method.name: method
    for method in (
        CALIBRATED,
        Method(
            "song-wu",
            "the published kernel test (Song and Wu, 2024)",
            (
                f"It compares the groups' {HSIC} under {KERNELS}.",
                f"Its two-sided p-values came from the normal approximation and were combined by {CAUCHY}.",
            ),
            null=Null.FORMULA,
            respects=PLAIN,
            limit="its normal limit assumes independent, unadjusted samples",
            many_groups=False,
            compares_cells=False,
            concern=Concern.SONG_WU,
            matrices=8,
        ),
        Method(
            "dcoxs",
            "dCoxS (Cho et al., 2009)",
            (
                "Its statistic was the Fisher-transformed difference between groups in the correlation of "
                "X's pairwise distances with Y's, with a two-sided permutation p-value.",
            ),
            respects=EXCHANGES,
            limit="the distances of both tables would inherit the projection",
            compares_cells=False,
            centres_strata=False,
            matrices=8,
        ),
        SPEARMAN,
        KERNEL_HSIC,
        Method(
            "dcorr",
            "the bias-corrected distance correlation (Székely and Rizzo, 2014)",
            null=Null.EITHER,
            uses_labels=True,
            multiway=True,
            tests_trends=False,
            corrections=KERNEL_HSIC.corrections,
        ),
        Method(
            "mgc",
            "multiscale graph correlation (Vogelstein et al., 2019)",
            respects=EXCHANGES,
            limit=_INHERITED,
            uses_labels=True,
            tabulates=False,
            multiway=True,
            tests_trends=False,
            matrices=11,
            matrices_per_thread=5,
        ),
        Method(
            "kmerf",
            "KMERF (Panda et al., 2018), a distance correlation on the proximities of a random forest, "
            "which was fitted on one half of the samples and tested on the other",
            respects=EXCHANGES,
            limit=_INHERITED,
            features="x",
            uses_labels=True,
            tabulates=False,
            multiway=True,
            tests_trends=False,
            concern=Concern.HALVED,
            matrices=4,
        ),
        Method("permanova", "PERMANOVA (Anderson, 2001)", matrices=4),
        Method(
            "manova",
            "MANOVA, with the F approximation to Pillai's trace (Pillai, 1955)",
            null=Null.FORMULA,
            respects=Structure.ADJUST,
            limit=_INDEPENDENT,
            features="x",
            matrices=2,
        ),
        Method(
            "anova",
            f"an F test of each feature, with {FDR}",
            null=Null.FORMULA,
            respects=Structure.ADJUST,
            limit=_INDEPENDENT,
            features="x",
            matrices=2,
        ),
    )
}


class Settings(NamedTuple):
    """What a request asks of a plan, beside its inputs."""

    question: Question
    methods: tuple[Method, ...]
    permutations: int
    seed: int
    pairwise: bool = False
    all_groups: bool = False  # compare them at once, though they were not named
    evens_depth: bool = False
    straight: bool = False  # numeric covariates get lines, and no curves
    as_able: bool = False  # leave out the methods that cannot respect the design, and do not refuse


def methods_named(names: str | Sequence[str]) -> tuple[Method, ...]:
    """A method that is named twice runs once."""
    return tuple(METHODS[name] for name in dict.fromkeys([names] if isinstance(names, str) else names))
