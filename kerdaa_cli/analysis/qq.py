"""Can the normal approximation be trusted on these data?"""

from dataclasses import replace
from typing import Any

import numpy as np

from kerdaa_cli.analysis.checks import design_options, exchanged, require_room
from kerdaa_cli.analysis.comparison import Comparison, comparison, require_two_groups
from kerdaa_cli.analysis.differential import MATRICES
from kerdaa_cli.analysis.differential_methods import METHODS, calibrated_kernels
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.qq_entries import qq_entry
from kerdaa_cli.analysis.settings import settings
from kerdaa_cli.data.load import load_study
from kerdaa_cli.errors import require_whole
from kerdaa_cli.options import takes
from kerdaa_cli.requests import QqRequest
from kerdaa_cli.results import Result
from kerdaa_cli.runtime.cores import on_threads
from kerdaa_cli.stats.differential.normal_fit import band, plotting_probabilities, quantiles

COVERED = ("song-wu", "calibrated")
MIN_PERMUTATIONS = 99


@takes(QqRequest)
def qq(request: QqRequest) -> Result:
    """The permuted standardised statistics against the normal, as `kerdaa qq` gives them."""
    method, permutations, seed, threads = request.method, request.permutations, request.seed, request.threads
    chosen = settings(method or COVERED, COVERED, permutations, seed)
    require_whole("--permutations", permutations, MIN_PERMUTATIONS)
    with on_threads(threads):
        study = load_study(request)
        require_two_groups(study)
        require_room(study, MATRICES, chosen.permutations)
        c = comparison(study, chosen)
        findings = Findings()
        c.report(findings)
        if not method and design_options(study):
            chosen = replace(chosen, methods=("calibrated",))
            findings.notes.append("song-wu was left out, because it cannot respect the design.")
        for name in chosen.methods:
            for kernel, values in _strengths(c, name).items():
                findings.arrays["", name, kernel] = values
                findings.diagnostics.setdefault("qq", []).append(qq_entry(name, kernel, values))
                findings.rows += _rows(name, kernel, values[1:])
    findings.add_scheme(c.labellings, exchanged(study), len(c.labellings) - 1)
    return findings.result("qq", study, chosen)


def _strengths(c: Comparison, method: str) -> dict[str, np.ndarray]:
    if method == "calibrated":
        return {kernel: result.strength for kernel, result in calibrated_kernels(c).items()}
    found = Findings()
    METHODS[method](c, found)
    return {kernel: values for (_, _, kernel), values in found.arrays.items()}


def _rows(method: str, kernel: str, null: np.ndarray) -> list[dict[str, Any]]:
    probabilities = plotting_probabilities(len(null))
    names = ("probability", "theoretical", "observed", "lower", "upper")
    table = np.column_stack([probabilities, *quantiles(null, probabilities), *band(len(null), probabilities)])
    return [
        {"method": method, "kernel": kernel, **dict(zip(names, row, strict=True))} for row in table.tolist()
    ]
