"""`--method anova`."""

import numpy as np

from kerdaa_cli.analysis.differences import Differences
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.stats.dependence.f_tests import anova
from kerdaa_cli.stats.permutation.pvalues import Outcome, q_values


def compare(problem: Differences, findings: Findings) -> None:
    """False discovery rates are over the features, for each term on its own."""
    features = problem.plan.study.x.features
    for hypothesis, about in problem.hypotheses():
        f, p, eta_squared = anova(problem.cells.table, hypothesis, features)
        if len(p) == 1 and not about:
            findings.headlines["anova"] = float(p[0])
        columns = np.column_stack([f, p, q_values(p), eta_squared]).tolist()
        for feature, (statistic, p_value, q_value, effect) in zip(features, columns, strict=True):
            outcome = Outcome("linear", "dependence", statistic, p_value, "f")
            findings.add_row("anova", outcome, **about, feature=feature, q_value=q_value)
            findings.add_effect("anova", "eta_squared", effect, **about, feature=feature)
