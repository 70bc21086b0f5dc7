"""Which features, or sets of features, are associated with the other table, or changed their association?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.problems import Comparison, features_of, points_of
from kerdaa_cli.data.load import load_study
from kerdaa_cli.data.naming.sets import FeatureSets, feature_sets
from kerdaa_cli.data.study import Table
from kerdaa_cli.errors import InputError, listed
from kerdaa_cli.options import takes
from kerdaa_cli.plan import checks
from kerdaa_cli.plan.caveats import Concern
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.plan.resolve import resolve
from kerdaa_cli.requests import (
    ScanRequest,
)
from kerdaa_cli.results import Result
from kerdaa_cli.rows import ScanRow
from kerdaa_cli.runtime.cores import on_threads
from kerdaa_cli.runtime.work import THREADS, spans
from kerdaa_cli.runtime.workers import distribute, require_workers
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.discovery.feature_tests import AssociationTest, ChangeTest
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import members
from kerdaa_cli.stats.permutation.pvalues import q_values
from kerdaa_cli.stats.permutation.sequential import Stopped, most_permutations

MATRICES = 4  # of N×N, for the whole table
MATRICES_PER_THREAD = 14
TESTS_PER_TASK = 4


@dataclass(frozen=True, eq=False)
class Scan:
    """The test, and the table whose columns it is given, free of covariates."""

    test: ChangeTest | AssociationTest
    values: np.ndarray


@takes(ScanRequest)
def scan(request: ScanRequest) -> Result[ScanRow]:
    """Test each feature of table `by` against the whole of the other table, as `kerdaa scan` does.

    With `group` it tests for a change in the association, and without, for the association.
    """
    by = request.by
    require_workers(request.workers, request.scheduler)
    noun = "feature" if request.sets is None else "set"
    with on_threads(request.threads):
        study = load_study(request)
        if study.groups:
            checks.require_two_groups(study)
        plan = resolve(study, request.settings())
        table, findings = checks.table_of(plan.study, by), Findings.of(plan)
        checks.require_features(table, f"scan --by {by}")
        named = None if request.sets is None else feature_sets(request.sets, table)
        units, reasons = _testable(plan, by, _units(table, named, findings))
        most = most_permutations(request.permutations, len(units))
        checks.require_room(study, MATRICES + MATRICES_PER_THREAD * THREADS.get(), most * THREADS.get())
        job, columns = (
            _prepare(replace(plan, design=replace(plan.design, permutations=most)), by),
            list(units.values()),
        )
        tasks = [columns[span] for span in spans(len(columns), TESTS_PER_TASK)]
        done = distribute(
            _test_each,
            job,
            tasks,
            workers=request.workers,
            scheduler=request.scheduler,
            threads=request.threads,
            label=f"{noun}s",
        )
        outcomes = dict(zip(units, [outcome for task in done for outcome in task], strict=True))
    reasons |= {name: "with too little variation" for name, outcome in outcomes.items() if outcome is None}
    tested = {name: outcome for name, outcome in outcomes.items() if outcome is not None}
    if not tested:
        raise InputError(
            f"{table.source.name}: no {noun} can be tested ({listed(dict.fromkeys(reasons.values()))}).",
            "Check the table, the group column and any covariates.",
        )
    findings.add_untested(by, noun, reasons)
    findings.rows = _rows(job.test.components, tested)
    for row in findings.rows if named else ():
        row["features"] = len(units[row["feature"]])
        row["missing"] = len(named.missing[row["feature"]]) if named else 0
    findings.diagnostics["tests"] = [{"tested": len(tested), "reported": len(tested)}]
    findings.add_scheme(job.test.draws, plan.exchange, len(job.test.draws) - 1)
    return findings.result("scan", plan, by=by, sets=named and named.members)


def _units(table: Table, sets: FeatureSets | None, findings: Findings) -> Mapping[str, list[int]]:
    """The columns of each test."""
    if sets is None:
        return {feature: [column] for column, feature in enumerate(table.features)}
    units, missing = sets.columns, sets.all_missing
    findings.diagnostics["missing_members"] = [{"feature": feature} for feature in missing]
    if missing:
        findings.caveats.append(
            Concern.MISSING_MEMBERS.about(
                table=table.source.name, count=len(missing), names=listed(missing, 3)
            )
        )
    return units


def _testable(
    plan: Plan, by: str, units: Mapping[str, list[int]]
) -> tuple[dict[str, list[int]], dict[str, str]]:
    """Those that vary within each group, and the reason for each of the others."""
    varies = varying(
        features_of(plan, by),
        plan.factors[0] if plan.factors else np.zeros(plan.design.size, int),
    )
    reasons = {
        name: "constant within a group" if columns else "with no member in the table"
        for name, columns in units.items()
        if not varies[columns].any()
    }
    return {name: columns for name, columns in units.items() if name not in reasons}, reasons


def varying(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.min([np.ptp(values[own], axis=0) for own in members(groups)], axis=0) > 0


def _prepare(plan: Plan, by: str) -> Scan:
    if plan.factors:
        c = Comparison(plan)
        return Scan(ChangeTest(c.x if by == "y" else c.y, c.alignment), c.rankable(by).values)
    pairing = Pairing(points_of(plan, "x" if by == "y" else "y"), Points(features_of(plan, by)), plan.design)
    return Scan(AssociationTest(pairing), pairing.y.values)


def _test_each(job: Scan, units: Sequence[list[int]]) -> list[Stopped | None]:
    """None where the statistic is undefined, as for a feature that differs in one sample alone."""
    outcomes: list[Stopped | None] = []
    for columns in units:
        try:
            outcomes.append(job.test(Points(job.values[:, columns])))
        except InputError:
            outcomes.append(None)
    return outcomes


def _rows(components: Sequence[tuple[str, str]], tested: Mapping[str, Stopped]) -> list[dict[str, Any]]:
    """The smallest p-value first. A row's statistic is that of its clearest component."""
    rows = []
    q = q_values(np.array([outcome.p_value for outcome in tested.values()]))
    for (name, outcome), q_value in zip(tested.items(), q.tolist(), strict=True):
        leading = np.lexsort((-np.abs(outcome.statistics), outcome.p_values))[0]
        rows.append(
            {
                "feature": name,
                "kernel": components[leading][0],
                "component": components[leading][1],
                "statistic": float(outcome.statistics[leading]),
                "p_value": outcome.p_value,
                "q_value": q_value,
                "permutations": outcome.permutations,
            }
        )
    return sorted(rows, key=lambda row: (row["p_value"], -abs(row["statistic"])))
