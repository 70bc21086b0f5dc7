"""Can the normal approximation be trusted on these data?"""

from dataclasses import replace
from typing import Any

import numpy as np

from kerdaa_cli.analysis.execution import carry_out, run_methods
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.problems import Comparison
from kerdaa_cli.analysis.qq_entries import qq_entry
from kerdaa_cli.data.load import load_study
from kerdaa_cli.options import takes
from kerdaa_cli.plan import checks
from kerdaa_cli.plan.catalogue import CALIBRATED
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.plan.resolve import resolve
from kerdaa_cli.requests import QqRequest
from kerdaa_cli.results import Result
from kerdaa_cli.rows import QqRow
from kerdaa_cli.runtime.cores import on_threads
from kerdaa_cli.stats.differential.calibrated import strengths_of
from kerdaa_cli.stats.differential.normal_fit import band, plotting_probabilities, quantiles
from kerdaa_cli.stats.geometry.kernels import BOTH
from kerdaa_cli.stats.permutation.terms import Term


@takes(QqRequest)
def qq(request: QqRequest) -> Result[QqRow]:
    """The permuted standardised statistics against the normal, as `kerdaa qq` gives them."""
    with on_threads(request.threads):
        study = load_study(request)
        checks.require_two_groups(study)
        plan = resolve(study, request.settings())
        return carry_out(plan, _analyse).result("qq", plan)


def _analyse(plan: Plan, findings: Findings) -> None:
    c = Comparison(plan)
    for method in plan.methods:
        if method is CALIBRATED:
            contrasts = c.alignment.contrasts(Term())
            strengths = strengths_of(c.scores("x"), c.scores("y"), c.alignment, contrasts)
            nulls = {
                name: contrasts.each(strength, f"{name} kernel")[:, 0] for name, strength, *_ in strengths
            }
        else:
            run_methods(replace(plan, methods=(method,)), c, found := Findings())
            nulls = {kernel: values for (_, _, kernel), values in found.arrays.items()}
        for kernel, values in sorted(nulls.items(), key=lambda item: BOTH.index(item[0])):
            findings.arrays["", method.name, kernel] = values
            findings.diagnostics.setdefault("qq", []).append(qq_entry(method.name, kernel, values))
            findings.rows += _rows(method.name, kernel, values[1:])
    findings.add_scheme(c.labellings, plan.exchange, len(c.labellings) - 1)


def _rows(method: str, kernel: str, null: np.ndarray) -> list[dict[str, Any]]:
    probabilities = plotting_probabilities(len(null))
    names = ("probability", "theoretical", "observed", "lower", "upper")
    table = np.column_stack([probabilities, *quantiles(null, probabilities), *band(len(null), probabilities)])
    return [
        {"method": method, "kernel": kernel, **dict(zip(names, row, strict=True))} for row in table.tolist()
    ]
