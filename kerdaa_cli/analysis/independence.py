"""Are two tables associated at all?"""

from kerdaa_cli.analysis.checks import design_of, points_of, require_sizes, second_table
from kerdaa_cli.analysis.dependence_methods import INDEPENDENCE, check
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.parts import group_cells, naming
from kerdaa_cli.analysis.settings import Settings, settings
from kerdaa_cli.data.load import load_study
from kerdaa_cli.data.samples.subset import select
from kerdaa_cli.data.study import Study
from kerdaa_cli.errors import InputError
from kerdaa_cli.options import takes
from kerdaa_cli.requests import IndependenceRequest
from kerdaa_cli.results import Result
from kerdaa_cli.runtime.cores import on_threads
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.permutation.design import Design

MIN_SAMPLES = 5


@takes(IndependenceRequest)
def independence(request: IndependenceRequest) -> Result:
    """Test whether X and Y are associated, as `kerdaa hsic` does. With `group`, within each group."""
    method, permutations, seed, threads = request.method, request.permutations, request.seed, request.threads
    chosen = settings(method, INDEPENDENCE, permutations, seed)
    with on_threads(threads):
        study = load_study(request)
        second_table(study)
        findings = Findings() if study.groups else _analyse(study, chosen)
        for factor in study.groups:
            require_sizes(factor, factor.sizes, MIN_SAMPLES)
        for name, rows in group_cells(study).items() if study.groups else ():
            with naming(f'Group "{name}"'):
                findings.merge(_analyse(select(study, rows), chosen), "group", name)
    return findings.result("hsic", study, chosen)


def require_samples(study: Study) -> None:
    if len(study.ids) < MIN_SAMPLES:
        raise InputError(
            f"{study.x.source.name}: the test needs {MIN_SAMPLES} samples, and has {len(study.ids)}.",
            "Check that the sample IDs match between the files, and check --where.",
        )


def _analyse(study: Study, chosen: Settings) -> Findings:
    require_samples(study)
    check(INDEPENDENCE, study, chosen)
    design = design_of(study, chosen)
    pairing = Pairing(points_of(study.x), points_of(second_table(study)), design)
    findings = Findings()
    for method in chosen.methods:
        INDEPENDENCE[method].run(pairing, study, findings)
    findings.add_scheme(pairing.draws, exchanged_rows(design))
    return findings


def exchanged_rows(design: Design) -> str:
    """What a permutation of Y against X moves, in words."""
    among = "samples" if design.subjects is None else "whole subjects with equally many samples"
    return f"rows of Y among {among}" + ("" if design.strata is None else ", within strata")
