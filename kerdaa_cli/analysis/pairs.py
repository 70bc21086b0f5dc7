"""Which feature pairs are correlated, or changed their correlation?"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from kerdaa_cli.analysis.discoveries import across_comparisons, distributed, testable
from kerdaa_cli.analysis.execution import carry_out
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.problems import Comparison, Ranking, ranking_of
from kerdaa_cli.data.load import load_study
from kerdaa_cli.errors import InputError
from kerdaa_cli.options import takes
from kerdaa_cli.plan import checks
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.plan.resolve import resolve
from kerdaa_cli.requests import (
    PairsRequest,
)
from kerdaa_cli.results import Result, study_tables
from kerdaa_cli.rows import PairRow
from kerdaa_cli.runtime.cores import on_threads
from kerdaa_cli.runtime.memory import require_memory
from kerdaa_cli.runtime.work import THREADS
from kerdaa_cli.runtime.workers import require_workers
from kerdaa_cli.stats.adjustment.corrections import lost_freedom, rank_discount
from kerdaa_cli.stats.adjustment.partial_ranks import spearman
from kerdaa_cli.stats.discovery import all_pairs
from kerdaa_cli.stats.discovery.pair_statistics import Changes, Correlations
from kerdaa_cli.stats.permutation.terms import Term

MAX_PAIRS = 10**9
ROW_BYTES = 4000  # as a row of the result, and again in a report
VIEWED = 10  # of each table's leading features are kept for figures


@takes(PairsRequest)
def pairs(request: PairsRequest) -> Result[PairRow]:
    """Test each X × Y feature pair's Spearman correlation, as `kerdaa pairs` does.

    With `group` or `along` it tests for a change in the correlation. The `top` clearest pairs are returned,
    and their error rates allow for every pair that was tested.
    """
    require_workers(request.workers, request.scheduler)
    with on_threads(request.threads):
        plan = resolve(load_study(request), request.settings())
        findings = across_comparisons(carry_out(plan, partial(_analyse, request)), plan)
    return findings.result("pairs", plan, top=int(request.top), pairwise=request.pairwise)


def _analyse(request: PairsRequest, plan: Plan, findings: Findings) -> None:
    ranking = ranking_of(plan)
    x, y = (_columns(ranking, side, findings) for side in "xy")
    tested = len(x) * len(y)
    kept = min(int(request.top) or tested, tested)
    _require_room(plan, tested, kept)
    r, s = ranking.rankable("x").take(x), ranking.rankable("y").take(y)
    tables: Changes | Correlations
    if isinstance(ranking, Comparison):
        contrasts = ranking.alignment.contrasts(Term()).terms[0]
        tables = Changes.of(r, s, ranking.labellings, contrasts, rank_discount(ranking.labellings))
    else:
        tables = Correlations.of(r, s, plan.design.orders(), lost_freedom(plan.design) ** -0.5)
    observed, parts = all_pairs.observe(tables, kept), all_pairs.parts(tables)
    counts = distributed(
        request, all_pairs.count, observed, parts, "feature pairs", all_pairs.task_bytes(tables)
    )
    rates = all_pairs.error_rates(observed, zip(parts, counts, strict=True))
    i, j = x[observed.i], y[observed.j]
    numbers = dict(
        zip(("statistic", "p_value", "q_value", "p_familywise"), (observed.statistics, *rates), strict=True)
    )
    findings.rows = _rows(ranking, i, j, numbers)
    findings.diagnostics["tests"] = [{"tested": tested, "reported": kept}]
    findings.add_scheme(tables.draws, plan.exchange, len(tables.draws) - 1)
    for side, columns in (("x", i), ("y", j)):
        findings.views[side] = ranking.view(side, list(dict.fromkeys(columns.tolist()))[:VIEWED])


def _columns(ranking: Ranking, side: str, findings: Findings) -> np.ndarray:
    """Those that have a correlation in every group."""
    table, reasons = checks.table_of(ranking.plan.study, side), testable(ranking, side)
    if len(reasons) == len(table.features):
        raise InputError(
            f"{table.source.name}: no feature varies within every group, so no correlations can be compared.",
            "Check the group column, and that the table holds measurements for every group.",
        )
    findings.add_untested(side, "feature", {table.features[column]: why for column, why in reasons.items()})
    return np.delete(np.arange(len(table.features)), list(reasons))


def _require_room(plan: Plan, tested: int, kept: int) -> None:
    if tested > MAX_PAIRS:
        raise InputError(
            f"The tables make {tested:,} feature pairs, and the limit is {MAX_PAIRS:,}.",
            "Use fewer features, with --min-prevalence or --rank.",
        )
    tables = sum(table.values.nbytes for table in study_tables(plan.study).values())
    n, permutations = plan.design.size, plan.design.permutations
    tile = 160 * n * min(tables // (8 * n), 2 * all_pairs.TILE_SIDE)
    needed = 6 * tables + THREADS.get() * tile + 12 * permutations + ROW_BYTES * kept
    require_memory(needed, f"Reporting {kept:,} pairs (--top) with {permutations:,} permutations")


def _rows(
    ranking: Ranking, i: np.ndarray, j: np.ndarray, tests: Mapping[str, np.ndarray]
) -> list[dict[str, Any]]:
    x, y = ranking.plan.study.x, checks.table_of(ranking.plan.study, "y")
    r = spearman(ranking.rankable("x"), ranking.rankable("y"), i, j, ranking.groups)
    columns: dict[str, list[Any]] = {
        "x_feature": [x.features[column] for column in i],
        "y_feature": [y.features[column] for column in j],
    }
    if not ranking.levels:
        columns["correlation"] = r[:, 0].tolist()
    elif len(ranking.levels) == 2:
        a, b = r.T
        columns |= {"correlation_a": a.tolist(), "correlation_b": b.tolist(), "difference": (a - b).tolist()}
    columns |= {name: values.tolist() for name, values in tests.items()}
    for side, table, own in (("x", x, i), ("y", y, j)):
        columns[f"{side}_prevalence"] = table.prevalence[own].tolist()
        columns[f"{side}_filled"] = table.filled_share[own].tolist()
    if ranking.levels:
        columns["correlations"] = [dict(zip(ranking.levels, row, strict=True)) for row in r.tolist()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
