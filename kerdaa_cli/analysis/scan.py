"""Which features, or sets of features, are associated with the other table, or changed their association?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kerdaa_cli.analysis.checks import (
    design_of,
    exchanged,
    points_of,
    require_features,
    require_room,
    second_table,
)
from kerdaa_cli.analysis.comparison import comparison, require_two_groups
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.independence import exchanged_rows, require_samples
from kerdaa_cli.analysis.settings import Settings, require_permutations, settings
from kerdaa_cli.analysis.untested import add_untested, varying, with_tied_zeros
from kerdaa_cli.data.layouts.sets import read_sets
from kerdaa_cli.data.load import load_study
from kerdaa_cli.data.study import Study, Table
from kerdaa_cli.errors import InputError, listed, require_choice
from kerdaa_cli.options import takes
from kerdaa_cli.requests import ScanRequest
from kerdaa_cli.results import Result
from kerdaa_cli.runtime.cores import on_threads
from kerdaa_cli.runtime.work import THREADS, spans
from kerdaa_cli.runtime.workers import distribute, require_workers
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.discovery.feature_tests import AssociationTest, ChangeTest
from kerdaa_cli.stats.geometry.points import Points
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
    exchanged: str


@takes(ScanRequest)
def scan(request: ScanRequest) -> Result:
    """Test each feature of table `by` against the whole of the other table, as `kerdaa scan` does."""
    group, by, sets, workers, scheduler, permutations, seed, threads = (
        request.group,
        request.by,
        request.sets,
        request.workers,
        request.scheduler,
        request.permutations,
        request.seed,
        request.threads,
    )
    method = "hsic" if group is None else "calibrated"
    chosen = settings(method, [method], permutations, seed)
    require_permutations("scan", chosen.permutations)
    require_choice("--by", by, ("x", "y"))
    require_workers(workers, scheduler)
    named = None if sets is None else read_sets(sets)
    findings, noun = Findings(), "feature" if named is None else "set"
    with on_threads(threads):
        study = with_tied_zeros(load_study(request), by)
        table = {"x": study.x, "y": second_table(study)}[by]
        require_features(table, f"scan --by {by}")
        if study.groups:
            require_two_groups(study)
        units, reasons = _testable(study, table, _units(table, named, findings))
        most = replace(chosen, permutations=most_permutations(chosen.permutations, len(units)))
        require_room(study, MATRICES + MATRICES_PER_THREAD * THREADS.get(), most.permutations * THREADS.get())
        job, columns = _prepare(study, by, most, findings), list(units.values())
        tasks = [columns[span] for span in spans(len(columns), TESTS_PER_TASK)]
        done = distribute(
            _test_each, job, tasks, workers=workers, scheduler=scheduler, threads=threads, label=f"{noun}s"
        )
        outcomes = dict(zip(units, [outcome for task in done for outcome in task], strict=True))
    reasons |= {name: "with too little variation" for name, outcome in outcomes.items() if outcome is None}
    tested = {name: outcome for name, outcome in outcomes.items() if outcome is not None}
    if not tested:
        raise InputError(
            f"{table.source.name}: no {noun} can be tested ({listed(dict.fromkeys(reasons.values()))}).",
            "Check the table, the group column and any covariates.",
        )
    add_untested(findings, by, noun, reasons)
    findings.rows = _rows(job.test.components, tested)
    for row in findings.rows if named else ():
        row["features"] = len(units[row["feature"]])
        row["missing"] = len((named or {})[row["feature"]]) - row["features"]
    findings.diagnostics["tests"] = [{"tested": len(tested), "reported": len(tested)}]
    findings.add_scheme(job.test.draws, job.exchanged, len(job.test.draws) - 1)
    return findings.result("scan", study, chosen, by=by, sets=named)


def _units(
    table: Table, sets: Mapping[str, Sequence[str]] | None, findings: Findings
) -> dict[str, list[int]]:
    """The columns of each test."""
    columns = {feature: column for column, feature in enumerate(table.features)}
    if sets is None:
        return {feature: [column] for feature, column in columns.items()}
    units = {name: sorted(columns[f] for f in features if f in columns) for name, features in sets.items()}
    missing = list(dict.fromkeys(f for features in sets.values() for f in features if f not in columns))
    if not any(units.values()):
        raise InputError(
            f"No member of the sets is a feature of {table.source.name}. "
            f"The sets name {listed(missing, 3)}, and the table has {listed(table.features, 3)}.",
            "Use the table's names in the sets, and check that --by names the right table.",
        )
    findings.diagnostics["missing_members"] = [{"feature": feature} for feature in missing]
    if missing:
        findings.notes.append(
            f"Set members that are not in {table.source.name}, or were dropped from it: "
            f"{len(missing):,} ({listed(missing, 3)}). Their sets were tested without them."
        )
    return units


def _testable(
    study: Study, table: Table, units: Mapping[str, list[int]]
) -> tuple[dict[str, list[int]], dict[str, str]]:
    """Those that vary within each group, and the reason for each of the others."""
    varies = varying(table.values, study.groups[0].codes if study.groups else np.zeros(len(study.ids), int))
    reasons = {
        name: "constant within a group" if columns else "with no member in the table"
        for name, columns in units.items()
        if not varies[columns].any()
    }
    return {name: columns for name, columns in units.items() if name not in reasons}, reasons


def _prepare(study: Study, by: str, chosen: Settings, findings: Findings) -> Scan:
    if study.groups:
        c = comparison(study, chosen)
        c.report(findings)
        whole, scanned = (c.x, c.rankable(1)) if by == "y" else (c.y, c.rankable(0))
        return Scan(ChangeTest(whole, c.alignment), scanned.values, exchanged(study))
    require_samples(study)
    x, y, design = points_of(study.x), points_of(second_table(study)), design_of(study, chosen)
    pairing = Pairing(x, y, design) if by == "y" else Pairing(y, x, design)
    return Scan(AssociationTest(pairing), pairing.y.values, exchanged_rows(design))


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
