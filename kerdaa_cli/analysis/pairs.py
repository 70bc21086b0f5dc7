"""Which feature pairs changed?"""

from dataclasses import replace
from typing import Any

import numpy as np

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.problems import Comparison, points_of, varying
from kerdaa_cli.data.load import load_study
from kerdaa_cli.data.study import Table
from kerdaa_cli.errors import InputError
from kerdaa_cli.options import takes
from kerdaa_cli.plan import checks
from kerdaa_cli.plan.resolve import resolve
from kerdaa_cli.requests import PairsRequest
from kerdaa_cli.results import FeatureView, Result, study_tables
from kerdaa_cli.rows import PairRow
from kerdaa_cli.runtime.cores import on_threads
from kerdaa_cli.runtime.memory import require_memory
from kerdaa_cli.runtime.work import THREADS, spans
from kerdaa_cli.runtime.workers import distribute, require_workers
from kerdaa_cli.stats.adjustment.partial_ranks import Rankable
from kerdaa_cli.stats.discovery import all_pairs
from kerdaa_cli.stats.permutation.design import members

MAX_PAIRS = 10**9
ROW_BYTES = 4000  # as a row of the result, and again in a report
VIEWED = 10  # of each table's leading features are kept for figures


@takes(PairsRequest)
def pairs(request: PairsRequest) -> Result[PairRow]:
    """Test each X × Y feature pair for a change in Spearman correlation, as `kerdaa pairs` does.

    The `top` largest changes are returned. Their error rates allow for every pair that was tested.
    """
    require_workers(request.workers, request.scheduler)
    with on_threads(request.threads):
        study = load_study(request)
        checks.require_two_groups(study)
        plan = resolve(study, request.settings())
        c, findings = Comparison(plan), Findings.of(plan)
        r, s = c.rankable("x"), c.rankable("y")
        x, y = plan.study.x, checks.table_of(plan.study, "y")
        columns = _testable(c, "x", x, r, findings), _testable(c, "y", y, s, findings)
        tested = len(columns[0]) * len(columns[1])
        kept = min(int(request.top) or tested, tested)
        _require_room(c, tested, kept)
        tables = all_pairs.Tables.of(r.take(columns[0]), s.take(columns[1]), c.labellings)
        observed, parts = all_pairs.observe(tables, kept), all_pairs.parts(tables)
        counts = distribute(
            all_pairs.count,
            observed,
            parts,
            workers=request.workers,
            scheduler=request.scheduler,
            threads=request.threads,
            label="feature pairs",
        )
        rates = all_pairs.error_rates(observed, zip(parts, counts, strict=True))
        i, j = columns[0][observed.i], columns[1][observed.j]
        findings.rows = _rows(c, (r, s), i, j, observed.statistics, rates)
    findings.diagnostics["tests"] = [{"tested": tested, "reported": kept}]
    findings.add_scheme(c.labellings, plan.exchange, len(c.labellings) - 1)
    views = (_view(c, table, features, leading) for table, features, leading in ((x, r, i), (y, s, j)))
    return replace(
        findings.result("pairs", plan, top=int(request.top)), views=dict(zip("xy", views, strict=True))
    )


def _view(c: Comparison, table: Table, features: Rankable, columns: np.ndarray) -> FeatureView:
    leading = list(dict.fromkeys(columns.tolist()))[:VIEWED]
    own = features.take(leading)
    return FeatureView(
        [table.features[column] for column in leading], own.values, own.scaled(c.groups).T, c.groups
    )


def _testable(c: Comparison, side: str, table: Table, tested: Rankable, findings: Findings) -> np.ndarray:
    """The columns that have a correlation in both groups."""
    varies = varying(points_of(c.plan, side, singly=True).values, c.groups) & varying(tested.values, c.groups)
    if not varies.any():
        raise InputError(
            f"{table.source.name}: no feature varies within both groups, so no correlations can be compared.",
            "Check the group column, and that the table holds measurements for both groups.",
        )
    constant = (table.features[column] for column in np.flatnonzero(~varies))
    findings.add_untested(side, "feature", dict.fromkeys(constant, "constant within a group"))
    return np.flatnonzero(varies)


def _require_room(c: Comparison, tested: int, kept: int) -> None:
    if tested > MAX_PAIRS:
        raise InputError(
            f"The tables make {tested:,} feature pairs, and the limit is {MAX_PAIRS:,}.",
            "Use fewer features, with --min-prevalence or --rank.",
        )
    tables, n = sum(table.values.nbytes for table in study_tables(c.plan.study).values()), len(c.groups)
    tile = 160 * n * min(tables // (8 * n), 2 * all_pairs.TILE_SIDE)
    needed = 6 * tables + THREADS.get() * tile + 12 * len(c.labellings) + ROW_BYTES * kept
    require_memory(needed, f"Reporting {kept:,} pairs (--top) with {len(c.labellings) - 1:,} permutations")


def _rows(
    c: Comparison,
    tables: tuple[Rankable, ...],
    i: np.ndarray,
    j: np.ndarray,
    statistics: np.ndarray,
    rates: tuple[np.ndarray, ...],
) -> list[dict[str, Any]]:
    x, y = c.plan.study.x, checks.table_of(c.plan.study, "y")
    r, s = (table.scaled(c.groups) for table in tables)
    a, b = (_correlations(r[:, own], s[:, own], i, j) for own in members(c.groups))
    numbers = {
        "correlation_a": a,
        "correlation_b": b,
        "difference": a - b,
        "statistic": statistics,
        **dict(zip(("p_value", "q_value", "p_familywise"), rates, strict=True)),
        "x_prevalence": x.prevalence[i],
        "y_prevalence": y.prevalence[j],
    }
    return [
        {
            "x_feature": x.features[first],
            "y_feature": y.features[second],
            **dict(zip(numbers, row, strict=True)),
        }
        for first, second, row in zip(i, j, np.column_stack(list(numbers.values())).tolist(), strict=True)
    ]


def _correlations(r: np.ndarray, s: np.ndarray, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """Of rows i of r with rows j of s, which are scaled ranks."""
    sums = np.concatenate([np.vecdot(r[i[rows]], s[j[rows]]) for rows in spans(len(i), 1024)])
    return (sums / r.shape[1]).clip(-1, 1)
