"""Does a table differ between groups, or change along a gradient?"""

import numpy as np

from kerdaa_cli.analysis.differences import Differences
from kerdaa_cli.analysis.execution import carry_out, module_of
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.data.load import load_study
from kerdaa_cli.options import takes
from kerdaa_cli.plan.caveats import Concern
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.plan.resolve import group_cells, resolve
from kerdaa_cli.requests import KsampleRequest
from kerdaa_cli.results import Result
from kerdaa_cli.rows import TestRow
from kerdaa_cli.runtime.cores import on_threads

COMPOSITION = "hellinger"  # what `auto` means for one: unlike clr, it gives rare taxa little weight


@takes(KsampleRequest)
def ksample(request: KsampleRequest) -> Result[TestRow]:
    """Test whether X differs between groups, or changes along a gradient, as `kerdaa ksample` does."""

    def analyse(own: Plan, findings: Findings) -> None:
        _analyse(Differences(own, pair=own is not plan), findings)

    with on_threads(request.threads):
        plan = resolve(load_study(request, composition=COMPOSITION), request.settings())
        return carry_out(plan, analyse).result("ksample", plan, pairwise=request.pairwise)


def _analyse(problem: Differences, findings: Findings) -> None:
    plan, first = problem.plan, problem.plan.methods[0].name
    for method in plan.methods:
        if method.tabulates:
            module_of(method).compare(problem, findings)
        else:
            module_of(method).run(problem.multiway, plan, findings)
    _explain_terms(problem, findings)
    _add_location(problem, first, findings)
    if plan.exchange.signs:
        findings.add_scheme(problem.tests.flips, plan.exchange)
    else:
        _add_dispersion(problem, first, findings)
        labels = problem.multiway if plan.methods[0].multiway else problem.cells
        findings.add_scheme(labels.draws, plan.exchange)


def _explain_terms(problem: Differences, findings: Findings) -> None:
    """Say why a term that users would expect has no row."""
    if problem.pair or not problem.plan.terms:
        return
    findings.caveats += [
        Concern.NO_TERMS.about(method=m.name) for m in problem.plan.methods if not m.tabulates
    ]
    if problem.model.additive:
        findings.caveats.append(Concern.NO_INTERACTIONS.about())
    if aliased := [problem.name(term) for term in problem.model.terms if term not in problem.terms]:
        findings.caveats.append(Concern.ALIASED.about(terms=", ".join(aliased)))


def _add_location(problem: Differences, method: str, findings: Findings) -> None:
    if outcomes := problem.tests.of_means(problem.overall).outcomes:
        findings.add_row(method, outcomes[0], component="location")
    else:
        findings.caveats.append(Concern.TOO_FEW_UNITS.about(what="location"))


def _add_dispersion(problem: Differences, method: str, findings: Findings) -> None:
    found = problem.spread
    findings.arrays["", "", "dispersion"] = found.distances
    if found.outcome:
        findings.add_row(method, found.outcome)
    else:
        findings.caveats.append(Concern.NO_DISPERSION.about(reason=found.obstacle))
    for name, rows in group_cells(problem.plan.study).items():
        findings.add_effect(method, "distance_to_centroid", np.mean(found.distances[rows]), group=name)
