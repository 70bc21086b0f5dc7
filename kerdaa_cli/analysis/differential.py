"""Does the association between two tables differ between groups?"""

from dataclasses import replace
from shlex import quote

from kerdaa_cli.analysis.checks import exchanged, require_room
from kerdaa_cli.analysis.comparison import comparison, require_two_groups, single_factor
from kerdaa_cli.analysis.differential_methods import METHODS
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.parts import add_pairwise
from kerdaa_cli.analysis.qq_entries import qq_entry
from kerdaa_cli.analysis.settings import Settings, settings
from kerdaa_cli.data.load import load_study
from kerdaa_cli.data.study import Study
from kerdaa_cli.options import takes
from kerdaa_cli.requests import DifferenceRequest
from kerdaa_cli.results import Result
from kerdaa_cli.runtime.cores import on_threads

MATRICES = 8


@takes(DifferenceRequest)
def differential_association(request: DifferenceRequest) -> Result:
    """Test whether the X–Y association differs between groups, as `kerdaa test` does."""
    method, pairwise, permutations, seed, threads = (
        request.method,
        request.pairwise,
        request.permutations,
        request.seed,
        request.threads,
    )
    chosen = settings(method, METHODS, permutations, seed)
    with on_threads(threads):
        study = load_study(request)
        levels = single_factor(study).levels
        if not (pairwise or request.levels is not None):
            everything = (
                f" (--levels {quote(','.join(levels))})" if len(levels) < 9 else " by naming them all"
            )
            require_two_groups(study, f", test all at once{everything}, or compare every two with --pairwise")
        require_room(study, MATRICES, chosen.permutations)
        findings = _overall(study, chosen) if pairwise and len(levels) > 2 else analyse(study, chosen)
        if pairwise:
            add_pairwise(findings, study, lambda pair: analyse(pair, chosen))
    return findings.result("test", study, chosen, pairwise=pairwise)


def _overall(study: Study, chosen: Settings) -> Findings:
    """The test of all groups at once, by those methods that have one."""
    able = tuple(method for method in chosen.methods if method != "song-wu" and chosen.permutations)
    findings = analyse(study, replace(chosen, methods=able))
    if chosen.methods[0] not in able:
        findings.headlines.insert(0, None)
    return findings


def analyse(study: Study, chosen: Settings) -> Findings:
    c = comparison(study, chosen)
    findings = Findings()
    c.report(findings)
    for method in chosen.methods:
        METHODS[method](c, findings)
    findings.add_scheme(c.labellings, exchanged(study))
    if len(c.levels) == 2:
        standardised = {key: null for key, null in findings.arrays.items() if key[1] != "dcoxs"}
        findings.diagnostics["qq"] = [qq_entry(*key[1:], null) for key, null in standardised.items()]
    return findings
