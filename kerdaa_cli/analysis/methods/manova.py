"""`--method manova`."""

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.stats.dependence.f_tests import manova
from kerdaa_cli.stats.dependence.pairing import Pairing


def run(pairing: Pairing, plan: Plan, findings: Findings) -> None:
    outcome, eta_squared = manova(pairing)
    findings.add("manova", [outcome])
    findings.add_effect("manova", "eta_squared", eta_squared)
