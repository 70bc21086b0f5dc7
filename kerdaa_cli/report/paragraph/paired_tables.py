"""The sentences for `test`, `qq` and `hsic`."""

from kerdaa_cli.plan.catalogue import (
    KERNELS,
    METHODS,
)
from kerdaa_cli.report.paragraph.applied import applied, pairwise
from kerdaa_cli.report.summaries.common import plan_of, study_of
from kerdaa_cli.report.text import counted
from kerdaa_cli.results import Result


def of_test(result: Result) -> list[str]:
    study = study_of(result)
    ways = ["differs between groups"] if study.groups else []
    if study.along:
        ways.append(f"changes along {study.along.name}")
    sentences = applied(result, f"whether the X–Y association {' or '.join(ways)}")
    if len(plan_of(result).terms) > 1:
        sentences.append(
            "Each main effect and interaction was a contrast of the groups, adjusted for the others "
            "(type II)."
        )
    if others := sum(row["p_value"] is not None for row in result.sensitivity[1:]):
        sentences.append(
            f"As a check, we repeated the test under {counted(others, 'other preparation')} of the data, "
            "each with another transform, filter or distance, or without the most influential samples."
        )
    return sentences + pairwise(result)


def of_qq(result: Result) -> list[str]:
    statistics = {
        "song-wu": f"the standardised statistic of {METHODS['song-wu'].title}",
        "calibrated": "the strength statistic of kerdaa's calibrated test, "
        "a standardised difference in how well the samples' neighbours in X and in Y agree",
    }
    return [
        f"Under {KERNELS}, we compared with the standard normal the permutation distribution of "
        + ", and that of ".join(statistics[method] for method in result.options["methods"])
        + ".",
        "The comparison used quantile–quantile plots with pointwise 95% bands, the shares of permutations "
        "beyond the normal's two-sided 5% and 1% points, and the largest gap between the two distribution "
        "functions.",
    ]


def of_hsic(result: Result) -> list[str]:
    sentences = applied(result, "whether X and Y are associated")
    if study_of(result).groups:
        sentences.append(
            "Each group was prepared and tested on its own, with no correction for the number of groups."
        )
    return sentences
