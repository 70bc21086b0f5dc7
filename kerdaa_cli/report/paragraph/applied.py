"""The methods that were applied, and what they corrected for."""

from kerdaa_cli.plan.catalogue import (
    CALIBRATED,
    CAUCHY,
    KERNEL_HSIC,
    UNBIASED_HSIC,
    Method,
)
from kerdaa_cli.report.paragraph.default_test import calibrated
from kerdaa_cli.report.summaries.common import plan_of
from kerdaa_cli.report.summary import having
from kerdaa_cli.results import Result

RANKED_SUM = "ranking the sum of their reciprocal p-values among the permutations"


def applied(result: Result, question: str, *, trend: bool = False) -> list[str]:
    sentences = []
    for number, method in enumerate(plan_of(result).settings.methods):
        lead = "We also applied" if number else f"We tested {question} with"
        title = (
            f"the {UNBIASED_HSIC} under a linear kernel" if trend and method is KERNEL_HSIC else method.title
        )
        sentences += [f"{lead} {title}.", *method.details, *corrections(result, method)]
        if method is CALIBRATED:
            sentences += calibrated(result)
        elif method is KERNEL_HSIC and not trend:
            permuted = having(result.results, method=method.name, p_source="permutation")
            sentences.append(f"The two kernels were combined by {RANKED_SUM if permuted else CAUCHY}.")
    if having(result.results, p_source="pearson3", component="dependence"):
        sentences.append(
            "In place of permutations, p-values were approximated by a Pearson type III curve with the "
            "statistic's exact first three permutation moments (Kazi-Aoual et al., 1995)."
        )
    return sentences


def corrections(result: Result, method: Method | None = None) -> list[str]:
    plan = plan_of(result)
    return [correction.value for correction in plan.corrections(method or plan.settings.methods[0])]


def pairwise(result: Result) -> list[str]:
    if not result.options.get("pairwise"):
        return []
    return [
        "Every two groups were compared, with the tables prepared afresh for each comparison, and the "
        "p-values were corrected over the comparisons (Holm, 1979)."
    ]
