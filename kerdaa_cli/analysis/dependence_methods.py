"""The methods of `kerdaa hsic` and `kerdaa ksample`. Each adds what it finds to the findings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kerdaa_cli.analysis.checks import refuse_design, require_features, require_room
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.settings import Settings, require_permutations
from kerdaa_cli.data.study import Study
from kerdaa_cli.runtime.work import THREADS
from kerdaa_cli.stats.dependence import f_tests, hsic
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.dependence.permanova import permanova
from kerdaa_cli.stats.permutation.pvalues import Outcome, q_values

APPROXIMATE_BELOW = 0.01  # Pearson III


@dataclass(frozen=True)
class Method:
    """`null` is "moments" where the permutation moments can stand in for the permutations."""

    run: Callable[[Pairing, Study, Findings], None]
    null: Literal["permutation", "moments", "f"] = "permutation"
    needs_features: bool = False
    adjusts: bool = True
    matrices: int = 6  # of N×N, at its peak
    matrices_per_thread: int = 0


def check(methods: Mapping[str, Method], study: Study, chosen: Settings) -> None:
    """Refuse what any of the methods cannot do, before the first one starts."""
    for name in chosen.methods:
        method = methods[name]
        if method.needs_features:
            require_features(study.x, name)
        if method.null == "f":
            refuse_design(study, name, "an F test assumes independent samples", ["--adjust"])
        elif method.null == "permutation":
            require_permutations(name, chosen.permutations)
        if not method.adjusts:
            reason = "it would take the projection that both sides inherit for dependence"
            refuse_design(study, name, reason, ["--subject", "--strata"])
        if not chosen.permutations:
            allowed = ["--adjust"] * (method.null == "f")
            refuse_design(study, "--permutations 0", "the moments assume exchangeable samples", allowed)
        require_room(study, method.matrices + method.matrices_per_thread * THREADS.get(), chosen.permutations)


def _add_correlations(method: str, measure: str, outcomes: Sequence[Outcome], findings: Findings) -> None:
    findings.add(method, outcomes)
    for outcome in outcomes:
        if outcome.component == "dependence":
            findings.add_effect(method, measure, outcome.statistic, kernel=outcome.kernel)
    if any(o.p_source == "pearson3" and o.p_value < APPROXIMATE_BELOW for o in outcomes):
        findings.notes.append(
            f"Pearson III p-values below {APPROXIMATE_BELOW} are approximate: on skewed data they can be "
            "2 times too small at 0.001, and 5 times at 0.0001."
        )


def _hsic(pairing: Pairing, study: Study, findings: Findings) -> None:
    _add_correlations("hsic", "normalised_hsic", hsic.hsic(pairing), findings)


def _dcorr(pairing: Pairing, study: Study, findings: Findings) -> None:
    _add_correlations("dcorr", "distance_correlation", [hsic.dcorr(pairing)], findings)


def _mgc(pairing: Pairing, study: Study, findings: Findings) -> None:
    from kerdaa_cli.stats.dependence.mgc import mgc

    found = mgc(pairing)
    _add_correlations("mgc", "multiscale_correlation", [found.outcome], findings)
    findings.arrays["", "mgc", "map"] = found.correlations
    findings.diagnostics["mgc"] = [{"optimal_scale": found.scale, "scales": found.correlations.shape}]


def _kmerf(pairing: Pairing, study: Study, findings: Findings) -> None:
    from kerdaa_cli.stats.dependence.kmerf import kmerf

    outcome, importances, half = kmerf(pairing)
    if not any(row["permutations"] for row in findings.rows):
        findings.draws = half.draws
    _add_correlations("kmerf", "distance_correlation", [outcome], findings)
    for column in np.argsort(-importances, kind="stable"):
        findings.add_effect("kmerf", "importance", importances[column], feature=study.x.features[column])
    findings.notes.append("kmerf fitted its forest on one half of the samples and tested on the other half.")


def _permanova(pairing: Pairing, study: Study, findings: Findings) -> None:
    outcome, r2 = permanova(pairing)
    findings.add("permanova", [outcome])
    findings.add_effect("permanova", "r2", r2)


def _manova(pairing: Pairing, study: Study, findings: Findings) -> None:
    outcome, eta_squared = f_tests.manova(pairing)
    findings.add("manova", [outcome])
    findings.add_effect("manova", "eta_squared", eta_squared)


def _anova(pairing: Pairing, study: Study, findings: Findings) -> None:
    f, p, eta_squared = f_tests.anova(pairing, study.x.features)
    findings.headlines.append(float(p[0]) if len(p) == 1 else None)
    columns = np.column_stack([f, p, q_values(p), eta_squared]).tolist()
    for feature, (statistic, p_value, q_value, effect) in zip(study.x.features, columns, strict=True):
        outcome = Outcome("linear", "dependence", statistic, p_value, "f")
        findings.add_row("anova", outcome, feature=feature, q_value=q_value)
        findings.add_effect("anova", "eta_squared", effect, feature=feature)


INDEPENDENCE = {
    "hsic": Method(_hsic, null="moments"),
    "dcorr": Method(_dcorr, null="moments"),
    "mgc": Method(_mgc, adjusts=False, matrices=11, matrices_per_thread=5),
    "kmerf": Method(_kmerf, needs_features=True, adjusts=False, matrices=4),
}
K_SAMPLE = INDEPENDENCE | {
    "permanova": Method(_permanova, matrices=4),
    "manova": Method(_manova, null="f", needs_features=True, matrices=2),
    "anova": Method(_anova, null="f", needs_features=True, matrices=2),
}
