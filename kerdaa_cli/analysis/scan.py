"""Which features, or sets of features, are associated with the other table, or changed their association?"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from kerdaa_cli.analysis.discoveries import across_comparisons, distributed
from kerdaa_cli.analysis.execution import carry_out
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.problems import Comparison, Ranking, points_of, ranking_of
from kerdaa_cli.analysis.scan_units import Units, units_of
from kerdaa_cli.data.load import load_study
from kerdaa_cli.options import takes
from kerdaa_cli.plan import checks
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.plan.resolve import resolve
from kerdaa_cli.requests import (
    ScanRequest,
)
from kerdaa_cli.results import ChangeView, Result
from kerdaa_cli.rows import ScanRow
from kerdaa_cli.runtime.cores import on_threads
from kerdaa_cli.runtime.work import spans
from kerdaa_cli.runtime.workers import require_workers
from kerdaa_cli.stats.adjustment.covariates import residual_points
from kerdaa_cli.stats.adjustment.partial_ranks import spearman
from kerdaa_cli.stats.differential.naming import correlations
from kerdaa_cli.stats.discovery import all_pairs, feature_changes
from kerdaa_cli.stats.discovery.feature_associations import COMPONENTS, Associations, tested
from kerdaa_cli.stats.permutation.terms import Term

FEATURES_PER_TASK = 256
VIEWED = 6  # of the leading rows keep their samples' scores, for figures

Columns = dict[str, list[Any]]


@takes(ScanRequest)
def scan(request: ScanRequest) -> Result[ScanRow]:
    """Test each feature of table `by` against the whole of the other table, as `kerdaa scan` does.

    With `group` or `along` it tests for a change in the association, and without, for the association.
    """
    require_workers(request.workers, request.scheduler)
    with on_threads(request.threads):
        plan = resolve(load_study(request), request.settings())
        checks.require_features(checks.table_of(plan.study, request.by), f"scan --by {request.by}")
        sets: list[Any] = []
        findings = across_comparisons(carry_out(plan, partial(_analyse, request, sets)), plan)
    return findings.result("scan", plan, by=request.by, sets=sets[0], pairwise=request.pairwise)


def _analyse(request: ScanRequest, sets: list[Any], plan: Plan, findings: Findings) -> None:
    ranking = ranking_of(plan)
    units = units_of(ranking, request.by, request.sets, findings)
    sets.append(units.members)
    if isinstance(ranking, Comparison):
        columns, views = _changes(request, ranking, units, findings)
    else:
        columns, views = _associations(request, ranking, units, findings)
    columns = {"feature": list(units.columns), **columns, **units.described()}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    order = sorted(
        range(len(rows)), key=lambda n: (rows[n]["p_value"], rows[n]["q_value"], -abs(rows[n]["statistic"]))
    )
    findings.rows, findings.scores = [rows[n] for n in order], [views(n) for n in order[:VIEWED]]
    findings.diagnostics["tests"] = [{"tested": len(rows), "reported": len(rows)}]


def _changes(
    request: ScanRequest, c: Comparison, units: Units, findings: Findings
) -> tuple[Columns, Callable[[int], ChangeView]]:
    other, scores = "x" if request.by == "y" else "y", units.scores
    contrasts, rows_of = (
        c.alignment.contrasts(Term()),
        dict(zip(scores.columns.tolist(), range(len(scores.columns)), strict=True)),
    )
    owned = [np.array([rows_of[column] for column in columns]) for columns in units.columns.values()]
    found = feature_changes.followed(scores, c.scores(other), owned, c.alignment, contrasts)
    observed, parts = all_pairs.observe(found.tests, len(owned)), all_pairs.parts(found.tests)
    counts = distributed(
        request, all_pairs.count, observed, parts, f"{units.noun}s", all_pairs.task_bytes(found.tests)
    )
    rates = all_pairs.error_rates(observed, zip(parts, counts, strict=True))
    p_values, q_values, familywise = (values[np.argsort(observed.i)].tolist() for values in rates)
    findings.add_scheme(c.labellings, c.plan.exchange, len(c.labellings) - 1)
    statistics, by_link, partners = found.clearest()
    own, predicted = found.own_values(), found.predicted[found.rows]
    links = correlations(own, predicted, c.groups, c.plan.design)[0]
    with_partner = correlations(own, found.others.values[partners], c.groups, c.plan.design)[0]
    partners = found.others.scores.columns[found.others.features[partners]]
    if units.members is None:  # as `pairs` gives them
        features = np.concatenate(list(units.columns.values()))
        with_partner = spearman(c.rankable(request.by), c.rankable(other), features, partners, c.groups)
    columns: Columns = {
        "kernel": ["gaussian" if link else "spearman" for link in by_link],
        "component": ["features" if link else "pairs" for link in by_link],
        "statistic": statistics.tolist(),
        "p_value": p_values,
        "q_value": q_values,
        "p_familywise": familywise,
        "permutations": [len(c.labellings) - 1] * len(owned),
        "links": [dict(zip(c.levels, row, strict=True)) for row in links.tolist()],
        "partner": [c.names(other)[column] for column in partners],
        "correlations": [dict(zip(c.levels, row, strict=True)) for row in with_partner.tolist()],
    }

    def view(n: int) -> ChangeView:
        against = predicted[n] if by_link[n] else c.view(other, [partners[n]]).ranks[:, 0]
        return _view(request.by, own[n], against, c.groups)

    return columns, view


def _associations(
    request: ScanRequest, ranking: Ranking, units: Units, findings: Findings
) -> tuple[Columns, Callable[[int], ChangeView]]:
    plan, table = ranking.plan, ranking.rankable(request.by)
    whole = residual_points(points_of(plan, "x" if request.by == "y" else "y"), ranking.nuisance)
    draws, owned = plan.design.orders(), list(units.columns.values())
    tests = Associations.of(
        whole, table.scaled(ranking.groups).T, ~np.isnan(table.values), ranking.nuisance, draws
    )
    tasks = [owned[span] for span in spans(len(owned), FEATURES_PER_TASK // max(map(len, owned)))]
    found = tested(
        distributed(
            request,
            Associations.__call__,
            tests,
            tasks,
            f"{units.noun}s",
            tests.task_bytes(FEATURES_PER_TASK),
        )
    )
    findings.add_scheme(draws, plan.exchange, len(draws) - 1)
    own, predicted = tests.scores(owned)
    columns: Columns = {
        "kernel": [COMPONENTS[component] for component in found.components],
        "component": ["dependence"] * len(owned),
        "statistic": found.statistics.tolist(),
        "p_value": found.p_values.tolist(),
        "q_value": found.q_values.tolist(),
        "permutations": found.permutations.tolist(),
        "link": correlations(own, predicted, ranking.groups, plan.design)[0][:, 0].tolist(),
    }
    return columns, lambda n: _view(request.by, own[n], predicted[n], ranking.groups)


def _view(by: str, own: np.ndarray, other: np.ndarray, groups: np.ndarray) -> ChangeView:
    return ChangeView(own, other, groups) if by == "x" else ChangeView(other, own, groups)
