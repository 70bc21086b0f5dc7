"""Does a table differ between groups?"""

import numpy as np

from kerdaa_cli.analysis.execution import carry_out, run_methods
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.problems import pairing_of
from kerdaa_cli.data.load import load_study
from kerdaa_cli.options import takes
from kerdaa_cli.plan.caveats import Concern
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.plan.resolve import group_cells, resolve
from kerdaa_cli.requests import KsampleRequest
from kerdaa_cli.results import Result
from kerdaa_cli.rows import TestRow
from kerdaa_cli.runtime.cores import on_threads
from kerdaa_cli.stats.dependence.dispersion import dispersion
from kerdaa_cli.stats.dependence.pairing import Pairing

COMPOSITION = "hellinger"  # what `auto` means for one: unlike clr, it gives rare taxa little weight


@takes(KsampleRequest)
def ksample(request: KsampleRequest) -> Result[TestRow]:
    """Test whether X differs between groups, as `kerdaa ksample` does."""
    with on_threads(request.threads):
        plan = resolve(load_study(request, composition=COMPOSITION), request.settings())
        return carry_out(plan, _analyse).result("ksample", plan, pairwise=request.pairwise)


def _analyse(plan: Plan, findings: Findings) -> None:
    pairing = pairing_of(plan)
    run_methods(plan, pairing, findings)
    _add_dispersion(pairing, plan, findings)
    findings.add_scheme(pairing.draws, plan.exchange)


def _add_dispersion(pairing: Pairing, plan: Plan, findings: Findings) -> None:
    found, method = dispersion(pairing), plan.methods[0].name
    findings.arrays["", "", "dispersion"] = found.distances
    if found.outcome:
        findings.add_row(method, found.outcome)
    else:
        findings.caveats.append(Concern.NO_DISPERSION.about(reason=found.obstacle))
    for name, rows in group_cells(plan.study).items():
        findings.add_effect(method, "distance_to_centroid", np.mean(found.distances[rows]), group=name)
