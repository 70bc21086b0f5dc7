"""Does the association between two tables differ between groups?"""

from dataclasses import replace
from functools import partial
from typing import get_args

from kerdaa_cli.analysis.execution import carry_out, run_methods
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.problems import Comparison
from kerdaa_cli.analysis.qq_entries import qq_entry
from kerdaa_cli.analysis.sensitivity import sensitivity
from kerdaa_cli.data.load import load_study
from kerdaa_cli.errors import InputError
from kerdaa_cli.options import takes
from kerdaa_cli.plan.catalogue import QqMethod
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.plan.resolve import resolve
from kerdaa_cli.requests import DifferenceRequest
from kerdaa_cli.results import Result
from kerdaa_cli.rows import TestRow
from kerdaa_cli.runtime.cores import on_threads
from kerdaa_cli.stats.geometry.kernels import BOTH
from kerdaa_cli.stats.permutation.terms import Term


@takes(DifferenceRequest)
def differential_association(request: DifferenceRequest) -> Result[TestRow]:
    """Test whether the X–Y association differs between groups, as `kerdaa test` does.

    More than two groups need `levels` or `pairwise`.
    """
    with on_threads(request.threads):
        study = load_study(request)
        plan = resolve(study, request.settings())
        if request.sensitivity and plan.settings.methods[0] not in plan.methods:
            raise InputError(
                "--sensitivity repeats the overall test, and this method has none for more than two groups.",
                "Choose two with --levels, or use the default method with permutations.",
            )
        findings = carry_out(plan, _analyse)
        rows = (
            sensitivity(study, plan, findings, partial(carry_out, analyse=_analyse))
            if request.sensitivity
            else ()
        )
    return replace(findings.result("test", plan, pairwise=request.pairwise), sensitivity=rows)


def _analyse(plan: Plan, findings: Findings) -> None:
    c = Comparison(plan)
    run_methods(plan, c, findings)
    findings.add_scheme(c.labellings, plan.exchange)
    if len(c.alignment.contrasts(Term()).terms[0]) == 1:  # so the statistics have a sign
        standardised = {
            key: null
            for key, null in findings.arrays.items()
            if key[1] in get_args(QqMethod) and key[2] in BOTH
        }
        findings.diagnostics["qq"] = [qq_entry(*key[1:], null) for key, null in standardised.items()]
