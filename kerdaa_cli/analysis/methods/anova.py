"""`--method anova`."""

import numpy as np

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.stats.dependence.f_tests import anova
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.permutation.pvalues import Outcome, q_values


def run(pairing: Pairing, plan: Plan, findings: Findings) -> None:
    features = plan.study.x.features
    f, p, eta_squared = anova(pairing, features)
    if len(p) == 1:
        findings.headlines["anova"] = float(p[0])
    columns = np.column_stack([f, p, q_values(p), eta_squared]).tolist()
    for feature, (statistic, p_value, q_value, effect) in zip(features, columns, strict=True):
        outcome = Outcome("linear", "dependence", statistic, p_value, "f")
        findings.add_row("anova", outcome, feature=feature, q_value=q_value)
        findings.add_effect("anova", "eta_squared", effect, feature=feature)
