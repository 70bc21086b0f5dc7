"""`--method dcorr`."""

from kerdaa_cli.analysis.differences import Differences
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.methods import add_correlations
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.stats.dependence.hsic import dcorr
from kerdaa_cli.stats.dependence.pairing import Pairing


def run(pairing: Pairing, plan: Plan, findings: Findings) -> None:
    add_correlations("dcorr", "distance_correlation", [dcorr(pairing)], findings)


def compare(problem: Differences, findings: Findings) -> None:
    run(problem.multiway, problem.plan, findings)
    problem.add_terms("dcorr", findings)
