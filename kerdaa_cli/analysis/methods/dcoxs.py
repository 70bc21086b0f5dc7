"""`--method dcoxs`."""

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.problems import Comparison, points_of
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.stats.differential.dcoxs import dcoxs


def run(c: Comparison, plan: Plan, findings: Findings) -> None:
    outcome, correlations = dcoxs(points_of(plan, "x"), points_of(plan, "y"), c.labellings)
    findings.add("dcoxs", [outcome])
    for level, r in zip(c.levels, correlations, strict=True):
        findings.add_effect("dcoxs", "correlation_of_distances", r, kernel="euclidean", group=level)
