"""`--method mgc`."""

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.methods import add_correlations
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.stats.dependence.mgc import mgc
from kerdaa_cli.stats.dependence.pairing import Pairing


def run(pairing: Pairing, plan: Plan, findings: Findings) -> None:
    found = mgc(pairing)
    add_correlations("mgc", "multiscale_correlation", [found.outcome], findings)
    findings.arrays["", "mgc", "map"] = found.correlations
    findings.diagnostics["mgc"] = [{"optimal_scale": found.scale, "scales": found.correlations.shape}]
