"""`--method manova`."""

from kerdaa_cli.analysis.differences import Differences
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.stats.dependence.f_tests import manova


def compare(problem: Differences, findings: Findings) -> None:
    for hypothesis, about in problem.hypotheses():
        outcome, eta_squared = manova(problem.cells.table, hypothesis)
        findings.headlines.setdefault("manova", outcome.p_value)
        findings.add_row("manova", outcome, **about)
        findings.add_effect("manova", "eta_squared", eta_squared, **about)
