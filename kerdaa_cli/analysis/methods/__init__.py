"""A module for each method of `test`, `hsic` and `ksample`. Its `run` adds what it finds to the findings."""

from collections.abc import Sequence

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.plan.caveats import Concern
from kerdaa_cli.stats.permutation.pvalues import Outcome

APPROXIMATE_BELOW = 0.01  # Pearson III


def add_correlations(method: str, measure: str, outcomes: Sequence[Outcome], findings: Findings) -> None:
    """The rows of a method whose statistic is its own effect size."""
    findings.add(method, outcomes)
    for outcome in outcomes:
        if outcome.component == "dependence":
            findings.add_effect(method, measure, outcome.statistic, kernel=outcome.kernel)
    if any(o.p_source == "pearson3" and o.p_value < APPROXIMATE_BELOW for o in outcomes):
        findings.caveats.append(Concern.PEARSON.about(level=APPROXIMATE_BELOW))
