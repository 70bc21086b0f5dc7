"""`--method kmerf`."""

import numpy as np

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.methods import add_correlations
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.stats.dependence.kmerf import kmerf
from kerdaa_cli.stats.dependence.pairing import Pairing


def run(pairing: Pairing, plan: Plan, findings: Findings) -> None:
    outcome, importances, half = kmerf(pairing)
    if not any(row["permutations"] for row in findings.rows):
        findings.draws = half.draws
    add_correlations("kmerf", "distance_correlation", [outcome], findings)
    for column in np.argsort(-importances, kind="stable"):
        findings.add_effect("kmerf", "importance", importances[column], feature=plan.study.x.features[column])
