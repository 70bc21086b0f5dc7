"""The sentences for `pairs` and `scan`."""

from kerdaa_cli.plan.catalogue import (
    HSIC,
)
from kerdaa_cli.report.paragraph.applied import corrections
from kerdaa_cli.report.paragraph.default_test import contrast, ranked
from kerdaa_cli.report.summaries.common import plan_of
from kerdaa_cli.report.text import counted
from kerdaa_cli.results import Result
from kerdaa_cli.stats.permutation.sequential import ENOUGH


def of_pairs(result: Result) -> list[str]:
    pairs = f"For each of {counted(result.diagnostics['tests'][0]['tested'], 'pair')} of an X and a Y feature"
    shrunk = "shrinking the correlations of features that were mostly tied, as by zeros"
    if plan_of(result).variables:
        sentences = [
            f"{pairs}, we compared the Fisher-transformed Spearman correlations, {shrunk}.",
            *contrast(result),
            "Features were replaced by their quantiles within each group, and ranked afresh for every "
            "permutation.",
        ]
    else:
        sentences = [f"{pairs}, we tested the Fisher-transformed Spearman correlation (two-sided), {shrunk}."]
    return [
        *sentences,
        *corrections(result),
        "False discovery rates were estimated from the permuted statistics of all pairs pooled, and "
        "family-wise p-values from each permutation's largest statistic (Westfall and Young, 1993).",
    ]


def of_scan(result: Result) -> list[str]:
    scanned, whole = ("X", "Y") if result.options["by"] == "x" else ("Y", "X")
    noun = "feature set" if result.options["sets"] else "feature"
    tested = f"We tested each of {counted(result.diagnostics['tests'][0]['tested'], noun)} of {scanned}"
    if plan_of(result).variables:
        sentences = [
            f"{tested} for a change in its association with the whole of {whole}.",
            ranked(result),
            f"We compared its correlation with its prediction from a Gaussian kernel of {whole}, with its "
            f"likeliest partners in {whole}, and with the leading axes of {whole}, and averaged the "
            "likelihood ratios.",
            *contrast(result),
            *corrections(result),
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
