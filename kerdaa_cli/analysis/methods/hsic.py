"""`--method hsic`."""

from kerdaa_cli.analysis.differences import Differences
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.methods import add_correlations
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.stats.dependence.hsic import hsic
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.permutation.pvalues import omnibus

MEASURE = "normalised_hsic"


def run(pairing: Pairing, plan: Plan, findings: Findings) -> None:
    add_correlations("hsic", MEASURE, hsic(pairing), findings)


def compare(problem: Differences, findings: Findings) -> None:
    if problem.model.gradient:
        outcomes = problem.trend(curved=True)
        findings.add("hsic", [*outcomes, omnibus(outcomes)] if len(outcomes) > 1 else outcomes)
    else:
        add_correlations("hsic", MEASURE, problem.checked(hsic(problem.headline)), findings)
    problem.add_terms("hsic", findings, curved=True)
    if problem.terms and not problem.model.gradient and problem.cells.crossed:
        for outcome in hsic(problem.multiway):
            findings.add_row("hsic", outcome, component="multiway")
