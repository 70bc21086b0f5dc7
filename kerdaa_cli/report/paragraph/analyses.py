"""The part of the methods paragraph that says which tests a command ran."""

import math
from collections.abc import Callable

from kerdaa_cli.plan.catalogue import (
    CALIBRATED,
    CAUCHY,
    HSIC,
    KERNEL_HSIC,
    KERNELS,
    METHODS,
    Method,
)
from kerdaa_cli.report.summaries.common import plan_of, study_of
from kerdaa_cli.report.summary import having
from kerdaa_cli.report.text import counted
from kerdaa_cli.results import Result, study_tables
from kerdaa_cli.stats.permutation.sequential import ENOUGH

RANKED_SUM = "ranking the sum of their reciprocal p-values among the permutations"


def _applied(result: Result, question: str, *, combined: bool = True) -> list[str]:
    sentences = []
    for number, method in enumerate(plan_of(result).settings.methods):
        lead = "We also applied" if number else f"We tested {question} with"
        sentences += [f"{lead} {method.title}.", *method.details, *_corrections(result, method)]
        if method is CALIBRATED:
            sentences += _calibrated(result)
        elif method is KERNEL_HSIC and combined:
            permuted = having(result.results, method=method.name, p_source="permutation")
            sentences.append(f"The two kernels were combined by {RANKED_SUM if permuted else CAUCHY}.")
    if having(result.results, p_source="pearson3", component="dependence"):
        sentences.append(
            "In place of permutations, p-values were approximated by a Pearson type III curve with the "
            "statistic's exact first three permutation moments (Kazi-Aoual et al., 1995)."
        )
    return sentences


def _corrections(result: Result, method: Method | None = None) -> list[str]:
    plan = plan_of(result)
    return [correction.value for correction in plan.corrections(method or plan.settings.methods[0])]


def _test(result: Result) -> list[str]:
    sentences = _applied(result, "whether the X–Y association differs between groups")
    if len(plan_of(result).terms) > 1:
        sentences.append(
            "Each main effect and interaction was a contrast of the groups, adjusted for the others (type "
            "II)."
        )
    return sentences + _pairwise(result)


def _calibrated(result: Result) -> list[str]:
    strength = "how well each sample's neighbours in X agree with its neighbours in Y"
    sentences = [_ranked(result), *_contrast(result)]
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


def _ranked(result: Result) -> str:
    study = study_of(result)
    distances = any(table.metric != "euclidean" for table in study_tables(study).values())
    what = "Features, and for distances the leading principal coordinates," if distances else "Features"
    return (
        f"{what} were ranked within each group, with the same share of the lowest values tied in every group."
    )


def _contrast(result: Result) -> list[str]:
    """How the groups' correlations became one statistic."""
    plan, sentences = plan_of(result), []
    for variable in (variable for variable in plan.variables if variable.gradient):
        sentences.append(
            f"The samples were grouped by {variable.name} ({'; '.join(variable.levels)}), and the trend "
            "was the "
            "weighted slope of the groups' values over its standard error (two-sided)."
        )
    if math.prod(len(variable.levels) for variable in plan.variables) == 2:
        sentences.append("The statistic was their difference over its standard error (two-sided).")
    elif not all(variable.gradient for variable in plan.variables):
        sentences.append("The statistic for all groups at once was the χ² of their differences.")
    return sentences


def _pairwise(result: Result) -> list[str]:
    if not result.options.get("pairwise"):
        return []
    return [
        "Every two groups were compared, with the tables prepared afresh for each comparison, and the "
        "p-values were corrected over the comparisons (Holm, 1979)."
    ]


def _hsic(result: Result) -> list[str]:
    sentences = _applied(result, "whether X and Y are associated")
    if study_of(result).groups:
        sentences.append(
            "Each group was prepared and tested on its own, with no correction for the number of groups."
        )
    return sentences


def _ksample(result: Result) -> list[str]:
    plan, study = plan_of(result), study_of(result)
    questions = ["X differs between groups"] if study.groups else []
    if study.along:
        questions.append(f"the mean of X changes along {study.along.name}")
    sentences = _applied(result, f"whether {' or '.join(questions)}", combined=not study.along)
    if not study.along and any(method.uses_labels for method in plan.settings.methods):
        sentences.append(
            "A measure of dependence compares groups by testing X against their one-hot labels "
            "(Panda et al., 2019)."
        )
    sentences += _terms(result)
    if having(result.results, component="location"):
        subject = "Each test of the mean" if study.along else "The test for a shift of the centroids"
        flips = "changed the signs of the units' residuals (Wu, 1986)"
        if having(result.results, component="location", p_source="pearson3"):
            flips = "used the moments of that under random signs of the units' residuals"
        sentences.append(
            f"{subject} took the sum of squares less each independent unit's product with itself, and "
            f"{flips}, which allows for unequal spreads."
        )
    for row in having(result.results, component="dispersion")[:1]:
        source = "the F distribution" if row["p_source"] == "f" else "permutations"
        sentences.append(
            "Dispersion was compared by an analysis of variance of the distances to the group centroids "
            f"(Anderson, 2006), corrected for group size, with a p-value from {source}."
        )
    return sentences + _pairwise(result)


def _terms(result: Result) -> list[str]:
    plan, rows = plan_of(result), [row for row in result.results if "term" in row]
    sentences = []
    if having(result.results, kernel="quadratic"):
        sentences.append(
            "Along a gradient, HSIC used the linear kernel of X alone, against a straight line and against a "
            "parabola, and the two tests were combined."
        )
    if len(plan.variables) > 1 and rows:
        sentences.append("Each term was adjusted for all others that do not contain it (type II).")
    if len(plan.variables) > 1 and not plan.exchange.signs and any("exchanged" in row for row in rows):
        sentences.append(
            "A main effect's sum of squares was ranked among permutations of its labels within the levels of "
            "the other factors, among subjects or within them as the factor varied. Interactions were tested "
            "as shifts of the centroids."
        )
    return sentences


def _qq(result: Result) -> list[str]:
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


def _pairs(result: Result) -> list[str]:
    pairs = f"For each of {counted(result.diagnostics['tests'][0]['tested'], 'pair')} of an X and a Y feature"
    shrunk = "shrinking the correlations of features that were mostly tied, as by zeros"
    if plan_of(result).variables:
        sentences = [
            f"{pairs}, we compared the Fisher-transformed Spearman correlations, {shrunk}.",
            *_contrast(result),
            "Features were replaced by their quantiles within each group, and ranked afresh for every "
            "permutation.",
        ]
    else:
        sentences = [f"{pairs}, we tested the Fisher-transformed Spearman correlation (two-sided), {shrunk}."]
    return [
        *sentences,
        *_corrections(result),
        "False discovery rates were estimated from the permuted statistics of all pairs pooled, and "
        "family-wise p-values from each permutation's largest statistic (Westfall and Young, 1993).",
    ]


def _scan(result: Result) -> list[str]:
    scanned, whole = ("X", "Y") if result.options["by"] == "x" else ("Y", "X")
    noun = "feature set" if result.options["sets"] else "feature"
    tested = f"We tested each of {counted(result.diagnostics['tests'][0]['tested'], noun)} of {scanned}"
    if plan_of(result).variables:
        sentences = [
            f"{tested} for a change in its association with the whole of {whole}.",
            _ranked(result),
            f"We compared its correlation with its prediction from a Gaussian kernel of {whole}, with its "
            f"likeliest partners in {whole}, and with the leading axes of {whole}, and averaged the "
            "likelihood ratios.",
            *_contrast(result),
            *_corrections(result),
        ]
    else:
        sentences = [
            f"{tested} for association with the whole of {whole}, by the {HSIC} between a Gaussian kernel "
            f"of {whole} and polynomials of the feature's ranks.",
            f"A test stopped early once more than {ENOUGH} arrangements were as extreme as the observed "
            "one (Besag and Clifford, 1991).",
        ]
    return [
        *sentences,
        "False discovery rates were estimated from the permuted statistics of all tests pooled.",
    ]


def _power(result: Result) -> list[str]:
    options = result.options
    fixed = ", ".join(f"{name} = {value}" for name, value in options["parameters"].items())
    permuted = f" Permutation tests were run with {options['permutations']:,} permutations requested."
    sentences = [
        f"At each setting we simulated {counted(options['datasets'], 'data set')} from kerdaa's scenario "
        f"{options['scenario']}{f' ({fixed})' * bool(fixed)}, with seed {options['seed']}.",
        f"Each was analysed as by kerdaa {options['question']} (transform: {options['transform']}), "
        f"using {'; and '.join(METHODS[method].title for method in options['methods'])}.",
        f"Power is the share of data sets rejected at the level {options['alpha']:g}, with a 95% score "
        "interval (Wilson, 1927)." + permuted * bool(options["permutations"]),
    ]
    if not options["permutations"]:
        sentences.append("P-values came from each method's approximation, without permutations.")
    if any(row["undefined"] for row in result.results):
        sentences.append("A data set for which a method had no p-value counted as not rejected.")
    return sentences


TESTS: dict[str, Callable[[Result], list[str]]] = {
    "test": _test,
    "hsic": _hsic,
    "ksample": _ksample,
    "qq": _qq,
    "pairs": _pairs,
    "scan": _scan,
    "power": _power,
    "inspect": lambda result: ["No test was run."],
}
