"""Are two tables associated at all?"""

from kerdaa_cli.analysis.execution import carry_out, run_methods
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.problems import pairing_of
from kerdaa_cli.data.load import load_study
from kerdaa_cli.options import takes
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.plan.resolve import resolve
from kerdaa_cli.requests import IndependenceRequest
from kerdaa_cli.results import Result
from kerdaa_cli.rows import TestRow
from kerdaa_cli.runtime.cores import on_threads


@takes(IndependenceRequest)
def independence(request: IndependenceRequest) -> Result[TestRow]:
    """Test whether X and Y are associated, as `kerdaa hsic` does. With `group`, within each group."""
    with on_threads(request.threads):
        plan = resolve(load_study(request), request.settings())
        return carry_out(plan, _analyse).result("hsic", plan)


def _analyse(plan: Plan, findings: Findings) -> None:
    pairing = pairing_of(plan)
    run_methods(plan, pairing, findings)
    findings.add_scheme(pairing.draws, plan.exchange)
