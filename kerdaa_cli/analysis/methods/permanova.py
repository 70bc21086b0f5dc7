"""`--method permanova`."""

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.dependence.permanova import permanova


def run(pairing: Pairing, plan: Plan, findings: Findings) -> None:
    outcome, r2 = permanova(pairing)
    findings.add("permanova", [outcome])
    findings.add_effect("permanova", "r2", r2)
