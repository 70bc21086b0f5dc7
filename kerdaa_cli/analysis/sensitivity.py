"""`test --sensitivity`: the planned test again, under a fixed set of other reasonable preparations."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.problems import Comparison
from kerdaa_cli.data.preparation.formulas import CLOSING
from kerdaa_cli.data.samples.subset import prepared_otherwise, select
from kerdaa_cli.data.study import Study, Table
from kerdaa_cli.errors import InputError
from kerdaa_cli.plan.catalogue import CALIBRATED
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.plan.resolve import resolve
from kerdaa_cli.results import study_tables
from kerdaa_cli.rows import SensitivityRow
from kerdaa_cli.stats.differential.scores import standardised
from kerdaa_cli.stats.permutation.terms import Term

PREVALENCES = (0.25, 0.5)
FEWEST_PARTS = 5  # of a table whose samples are divided by their totals
INFLUENTIAL = 0.02  # the share of the samples to leave out


def sensitivity(
    study: Study, plan: Plan, findings: Findings, analyse: Callable[[Plan], Findings]
) -> list[SensitivityRow]:
    """The planned test first. Each row's options, added to the planned ones, give its p-value."""
    method = plan.settings.methods[0]
    settings = plan.settings._replace(methods=(method,), pairwise=False, all_groups=True)

    def row(preparation: str, options: dict[str, Any], make: Callable[[], Study]) -> SensitivityRow:
        try:
            p_value = analyse(resolve(make(), settings)).headlines[method.name]
        except InputError as error:
            return SensitivityRow(
                preparation=preparation, options=options, p_value=None, reason=error.problem
            )
        return SensitivityRow(preparation=preparation, options=options, p_value=p_value)

    rows = [SensitivityRow(preparation="as planned", options={}, p_value=findings.headlines[method.name])]
    for side, table in study_tables(study).items():
        # Ranks are all that the default sees of a table, unless something is projected out of it first.
        ranks_matter = method is not CALIBRATED or bool(plan.design.nuisance_columns)
        for words, changes in _alternatives(table, ranks_matter):
            options = {f"{side}_{name}": value for name, value in changes.items()}
            rows.append(
                row(f"{table.name} {words}", options, partial(prepared_otherwise, study, side, **changes))
            )
    left_out = _influential(plan, findings)
    findings.diagnostics["influential_samples"] = left_out
    kept = np.flatnonzero(~np.isin(study.ids, left_out))
    words = f"without the {len(left_out)} most influential samples"
    return [*rows, row(words, {"x_exclude": left_out}, partial(select, study, kept))]


def _alternatives(table: Table, ranks_matter: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    """Those that the table can take, and that would change it."""
    if table.read is None or not table.features:
        return
    transforms = {"rank": "as ranks"} if ranks_matter else {}
    metrics = {}
    if np.nanmin(table.read.values) >= 0 and len(table.features) >= FEWEST_PARTS:
        transforms |= {"clr": "as centred log-ratios", "hellinger": "as roots of shares"}
        if table.transform in CLOSING:
            metrics["bray-curtis"] = "by Bray–Curtis distances"
        if table.transform in CLOSING and table.zero_share:
            metrics["jaccard"] = "by presence and absence"
    for transform, words in transforms.items():
        if (transform, "euclidean") != (table.transform, table.metric):
            yield (
                words,
                {"transform": transform} | ({} if table.metric == "euclidean" else {"metric": "euclidean"}),
            )
    for metric, words in metrics.items():
        if metric != table.metric:
            yield words, {"transform": "relative", "metric": metric}
    kept = len(table.features)
    for least in PREVALENCES:
        if 0 < (count := int(np.count_nonzero(table.prevalence >= least))) < kept:
            kept = count
            yield f"without features in under {least:.0%} of samples", {"min_prevalence": least}


def _influential(plan: Plan, findings: Findings) -> list[str]:
    """The samples that move the clearest change most. For another method, those furthest out."""
    c = Comparison(plan)
    if findings.scores and plan.settings.methods[0] is CALIBRATED:
        a, b = standardised(np.nan_to_num(np.array(findings.scores[0][:2])), c.groups)
        own = (np.bincount(c.groups, a * b) / np.bincount(c.groups))[c.groups]
        weights = np.linalg.norm(c.alignment.contrasts(Term()).observed_weights, axis=0)
        sizes = np.abs(a * b - own / 2 * (a * a + b * b)) * weights
    else:
        sizes = c.x.gram().diagonal() * c.y.gram().diagonal()
    rows = np.argsort(-sizes, kind="stable")[: max(2, math.ceil(INFLUENTIAL * len(sizes)))]
    of_sample = np.arange(len(sizes)) if plan.averaging is None else plan.averaging
    return [plan.study.ids[sample] for row in rows for sample in np.flatnonzero(of_sample == row)]
