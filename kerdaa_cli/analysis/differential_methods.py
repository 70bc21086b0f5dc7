"""The methods of `kerdaa test`. Each adds its rows, effects and notes to the findings."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from kerdaa_cli.analysis.checks import refuse_design, second_table
from kerdaa_cli.analysis.comparison import Comparison, require_two_groups
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.settings import require_permutations
from kerdaa_cli.stats.differential import calibrated, rank_pairs
from kerdaa_cli.stats.differential.dcoxs import dcoxs
from kerdaa_cli.stats.differential.normal_fit import NORMAL
from kerdaa_cli.stats.differential.song_wu import song_wu

Z_95 = NORMAL.inv_cdf(0.975)


def calibrated_kernels(c: Comparison) -> dict[str, calibrated.KernelResult]:
    return calibrated.kernel_components(c.x, c.y, c.alignment)


def _calibrated(c: Comparison, findings: Findings) -> None:
    if not c.design.permutations:
        refuse_design(c.study, "--permutations 0", "the normal limit assumes independent, unadjusted samples")
        require_two_groups(c.study, ", or leave out --permutations 0")
    results = calibrated_kernels(c)
    if c.design.permutations:
        findings.add("calibrated", calibrated.combine(results, _pairs(c, findings)))
    else:
        findings.add("calibrated", calibrated.normal_limit(results))
        findings.notes.append(
            "Without permutations only the strength component ran, by its normal limit. "
            "That is conservative and has less power."
        )
    for kernel, result in results.items():
        _add_dependence(findings, kernel, result.dependence, c.levels)


def _pairs(c: Comparison, findings: Findings) -> np.ndarray | None:
    tables = c.study.x, second_table(c.study)
    if not (c.x.has_features and c.y.has_features):
        reason = "it needs features, not distances"
    elif c.units.min() < rank_pairs.MIN_GROUP:
        reason = (
            f"a group has fewer than {rank_pairs.MIN_GROUP} {'subjects' if c.study.subject else 'samples'}"
        )
    else:
        x, y = (
            rank_pairs.ranked(c.rankable(side), table.prevalence, c.groups)
            for side, table in enumerate(tables)
        )
        if len(x.columns) and len(y.columns):
            null, leading = calibrated.pairs_component(x, y, c.alignment)
            findings.diagnostics["leading_pairs"] = [
                {
                    "x_feature": tables[0].features[pair.x_column],
                    "y_feature": tables[1].features[pair.y_column],
                    "correlations": dict(zip(c.levels, pair.correlations.tolist(), strict=True)),
                    "statistic": pair.statistic,
                }
                for pair in leading
            ]
            return null
        reason = "a table has no feature that is non-zero in half of the samples and varies in every group"
    findings.notes.append(f"The pairs component was left out: {reason}.")
    return None


def _add_dependence(
    findings: Findings, kernel: str, d: calibrated.Dependence, levels: tuple[str, ...]
) -> None:
    def add(measure: str, estimate: float, variance: float, **about: str) -> None:
        margin = Z_95 * float(np.sqrt(variance))
        interval = {"lower": float(estimate - margin), "upper": float(estimate + margin)}
        findings.add_effect("calibrated", measure, estimate, kernel=kernel, **about, **interval)

    for g, level in enumerate(levels):
        add("hsic", d.hsic[g], d.variance[g], group=level)
        findings.add_effect("calibrated", "normalised_hsic", d.normalised[g], kernel=kernel, group=level)
    for a, b in combinations(range(len(levels)), 2):
        difference = d.hsic[a] - d.hsic[b]
        add("hsic_difference", difference, d.variance[a] + d.variance[b], group=levels[a], minus=levels[b])


def _song_wu(c: Comparison, findings: Findings) -> None:
    refuse_design(c.study, "song-wu", "its normal limit assumes independent, unadjusted samples")
    require_two_groups(c.study, ", or use --method calibrated")
    outcomes, hsic = song_wu(c.x, c.y, c.labellings)
    findings.add("song-wu", outcomes)
    for kernel, values in hsic.items():
        for level, value in zip(c.levels, values, strict=True):
            findings.add_effect("song-wu", "biased_hsic", value, kernel=kernel, group=level)
    findings.notes.append(
        "song-wu is here to reproduce published analyses: "
        "it rejects true nulls when groups differ in size or scale."
    )


def _dcoxs(c: Comparison, findings: Findings) -> None:
    require_permutations("dcoxs", c.design.permutations)
    reason = "the distances of both tables would inherit the projection"
    refuse_design(c.study, "dcoxs", reason, ["--subject", "--strata"])
    outcome, correlations = dcoxs(*c.tables, c.labellings)
    findings.add("dcoxs", [outcome])
    for level, r in zip(c.levels, correlations, strict=True):
        findings.add_effect("dcoxs", "correlation_of_distances", r, kernel="euclidean", group=level)


METHODS: dict[str, Callable[[Comparison, Findings], None]] = {
    "calibrated": _calibrated,
    "song-wu": _song_wu,
    "dcoxs": _dcoxs,
}
