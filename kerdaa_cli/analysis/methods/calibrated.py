"""`--method calibrated`."""

from itertools import combinations

import numpy as np

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.problems import Comparison
from kerdaa_cli.plan.caveats import Concern
from kerdaa_cli.plan.checks import table_of
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.stats.differential import calibrated, rank_pairs
from kerdaa_cli.stats.differential.normal_fit import NORMAL

Z_95 = NORMAL.inv_cdf(0.975)


def run(c: Comparison, plan: Plan, findings: Findings) -> None:
    results = calibrated.kernel_components(c.x, c.y, c.alignment)
    if plan.design.permutations:
        findings.add("calibrated", calibrated.combine(results, _pairs(c, findings)))
    else:
        findings.add("calibrated", calibrated.normal_limit(results))
        findings.caveats.append(Concern.STRENGTH_ALONE.about())
    for kernel, result in results.items():
        _add_dependence(findings, kernel, result.dependence, c.levels)


def _pairs(c: Comparison, findings: Findings) -> np.ndarray | None:
    tables = c.plan.study.x, table_of(c.plan.study, "y")
    units = "subjects" if c.plan.study.subject else "samples"
    if not (c.x.has_features and c.y.has_features):
        reason = "it needs features, not distances"
    elif c.plan.design.units(c.groups).min() < rank_pairs.FEWEST_FOR_FIXED_RANKS:
        reason = f"a group has fewer than {rank_pairs.FEWEST_FOR_FIXED_RANKS} {units}"
    else:
        x, y = (
            rank_pairs.ranked(c.rankable(side), table.prevalence, c.groups)
            for side, table in zip("xy", tables, strict=True)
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
    findings.caveats.append(Concern.NO_PAIRS.about(reason=reason))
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
