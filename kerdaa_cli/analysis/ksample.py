"""Does a table differ between groups?"""

import numpy as np

from kerdaa_cli.analysis.balancing import with_even_depth, with_even_visits
from kerdaa_cli.analysis.checks import (
    design_of,
    exchanged,
    points_of,
    require_groups,
    require_sizes,
    require_unconfounded,
)
from kerdaa_cli.analysis.dependence_methods import K_SAMPLE, check
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.independence import require_samples
from kerdaa_cli.analysis.parts import add_pairwise, group_cells
from kerdaa_cli.analysis.settings import Settings, settings
from kerdaa_cli.data.load import load_study
from kerdaa_cli.data.study import Study
from kerdaa_cli.options import takes
from kerdaa_cli.requests import KsampleRequest
from kerdaa_cli.results import Result
from kerdaa_cli.runtime.cores import on_threads
from kerdaa_cli.stats.dependence.dispersion import dispersion
from kerdaa_cli.stats.dependence.pairing import Pairing

MIN_GROUP = 2


@takes(KsampleRequest)
def ksample(request: KsampleRequest) -> Result:
    """Test whether X differs between groups, as `kerdaa ksample` does."""
    method, pairwise, permutations, seed, threads = (
        request.method,
        request.pairwise,
        request.permutations,
        request.seed,
        request.threads,
    )
    chosen = settings(method, K_SAMPLE, permutations, seed)
    with on_threads(threads):
        study = load_study(request, composition="hellinger")
        require_groups(study)
        automatic = request.x_transform == "auto"

        whole, findings = _analyse(study, chosen, automatic)
        if pairwise:
            add_pairwise(findings, study, lambda pair: _analyse(pair, chosen, automatic)[1])
    return findings.result("ksample", whole, chosen, pairwise=pairwise)


def _analyse(study: Study, chosen: Settings, may_thin: bool) -> tuple[Study, Findings]:
    """The study as it was tested, and what was found."""
    findings = Findings()
    study = with_even_visits(study, chosen, findings)
    if may_thin:
        study = with_even_depth(study, chosen, findings)
    for factor in study.groups:
        require_sizes(factor, factor.sizes, MIN_GROUP)
    require_samples(study)
    check(K_SAMPLE, study, chosen)
    require_unconfounded(study)
    factors = [factor.codes for factor in study.groups if len(factor.levels) > 1]
    pairing = Pairing(points_of(study.x), factors, design_of(study, chosen))
    draws = pairing.draws  # a design with nothing to permute is refused first
    for method in chosen.methods:
        K_SAMPLE[method].run(pairing, study, findings)
    _add_dispersion(pairing, study, chosen.methods[0], findings)
    findings.add_scheme(draws, exchanged(study))
    return study, findings


def _add_dispersion(pairing: Pairing, study: Study, method: str, findings: Findings) -> None:
    found = dispersion(pairing)
    findings.arrays["", "", "dispersion"] = found.distances
    if found.outcome:
        findings.add_row(method, found.outcome)
    else:
        findings.notes.append(f"Spread was not compared: {found.obstacle}.")
    for name, rows in group_cells(study).items():
        findings.add_effect(method, "distance_to_centroid", np.mean(found.distances[rows]), group=name)
