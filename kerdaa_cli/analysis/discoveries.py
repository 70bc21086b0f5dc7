"""What the commands with many tests share: which features have a test, and several comparisons."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.problems import Ranking, features_of
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.requests import DiscoveryRequest
from kerdaa_cli.runtime.work import Item, Value
from kerdaa_cli.runtime.workers import Shared, distribute
from kerdaa_cli.stats.permutation.design import members


def testable(ranking: Ranking, side: str) -> dict[int, str]:
    """The columns that have no test, with the reason for each."""
    given, adjusted = features_of(ranking.plan, side), ranking.rankable(side).values
    varies = np.ones(given.shape[1], dtype=bool)
    for values in (given, adjusted):
        for own in members(ranking.groups):
            varies &= np.fmax.reduce(values[own]) > np.fmin.reduce(values[own])
    scarce = np.isnan(given).all(axis=0)
    return {
        column: "measured too seldom in a group" if scarce[column] else "constant within a group"
        for column in np.flatnonzero(~varies).tolist()
    }


def across_comparisons(findings: Findings, plan: Plan) -> Findings:
    """A comparison's q-values allow for its own tests. `q_bonferroni` allows for all comparisons."""
    for row in findings.rows:
        if "comparison" in row:
            row["q_bonferroni"] = min(row["q_value"] * len(plan.parts), 1.0)
    return findings


def distributed(
    request: DiscoveryRequest,
    task: Callable[[Shared, Item], Value],
    shared: Shared,
    items: Sequence[Item],
    label: str,
    task_bytes: int,
) -> Iterator[Value]:
    """The tasks' values, from wherever the request says to run them."""
    return distribute(
        task,
        shared,
        items,
        label=label,
        task_bytes=task_bytes,
        workers=request.workers,
        scheduler=request.scheduler,
        threads=request.threads,
    )
