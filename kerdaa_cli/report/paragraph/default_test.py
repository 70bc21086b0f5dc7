"""The default test, and the ranks and contrasts that `pairs` and `scan` share with it."""

import math

from kerdaa_cli.plan.catalogue import (
    CALIBRATED,
    CAUCHY,
    KERNELS,
)
from kerdaa_cli.report.summaries.common import plan_of, study_of
from kerdaa_cli.report.summary import having
from kerdaa_cli.results import Result, study_tables


def calibrated(result: Result) -> list[str]:
    strength = "how well each sample's neighbours in X agree with its neighbours in Y"
    sentences = [ranked(result), *contrast(result)]
    if not having(result.results, method=CALIBRATED.name, component="pattern"):
        return [
            *sentences,
            f"Under {KERNELS}, we compared the groups in {strength}, by Welch's t and its normal "
            f"approximation (two-sided), and combined the two p-values by {CAUCHY}.",
        ]
    return [
        *sentences,
        f"Under {KERNELS}, we compared the groups' strength of association ({strength}) and their pattern "
        "(the squared distance between their cross-covariance operators).",
        "Each table's features were joined into modules by average linkage, without the group labels. We "
        "compared the correlation of every feature and module with its prediction from the other table, "
        "and with its most correlated partners there.",
        "A weighted sum of the components' likelihood ratios was ranked among the permutations to give "
        "the overall p-value, which is approximate because the ranking uses the group labels.",
        "Changes were named by family-wise p-values from each permutation's largest ratio (Westfall and "
        "Young, 1993).",
    ]


def ranked(result: Result) -> str:
    study = study_of(result)
    distances = any(table.metric != "euclidean" for table in study_tables(study).values())
    what = "Features, and for distances the leading principal coordinates," if distances else "Features"
    return (
        f"{what} were ranked within each group, with the same share of the lowest values tied in every group."
    )


def contrast(result: Result) -> list[str]:
    """How the groups' correlations became one statistic."""
    plan, sentences = plan_of(result), []
    for variable in (variable for variable in plan.variables if variable.gradient):
        sentences.append(
            f"The samples were grouped by {variable.name} ({'; '.join(variable.levels)}), and the trend "
            "was the weighted slope of the groups' values over its standard error (two-sided)."
        )
    if math.prod(len(variable.levels) for variable in plan.variables) == 2:
        sentences.append("The statistic was their difference over its standard error (two-sided).")
    elif not all(variable.gradient for variable in plan.variables):
        sentences.append("The statistic for all groups at once was the χ² of their differences.")
    return sentences
