"""`--method hsic`."""

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.methods import add_correlations
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.stats.dependence.hsic import hsic
from kerdaa_cli.stats.dependence.pairing import Pairing


def run(pairing: Pairing, plan: Plan, findings: Findings) -> None:
    add_correlations("hsic", "normalised_hsic", hsic(pairing), findings)
