"""Wording that the commands with many tests share."""

from collections.abc import Mapping
from dataclasses import replace

from kerdaa_cli.report.summaries.common import grouped_table, plan_of
from kerdaa_cli.report.summary import LEADING_ROWS, MAX_ROWS, TextTable, having
from kerdaa_cli.report.text import counted, joined, shown
from kerdaa_cli.results import Result, Row

FDR = 0.1


def overall(result: Result) -> list[Row]:
    """The rows for all groups at once."""
    return having(result.results, comparison=None)


def by_comparison(result: Result, noun: str) -> list[str]:
    counts = {part.name: 0 for part in plan_of(result).parts}
    for row in result.results:
        if row.get("q_bonferroni", 1) <= FDR:
            counts[row["comparison"]] += 1
    each = joined([f"{counted(count, noun)} for {name}" for name, count in counts.items()])
    return [f"Two by two, and allowing for every comparison, the list has {each}."] if counts else []


def discoveries(result: Result) -> list[Row]:
    return [row for row in overall(result) if row["q_value"] <= FDR]


def nothing_found(result: Result, noun: str, claim: str) -> list[str]:
    tested, least = result.diagnostics["tests"][0]["tested"], min(row["q_value"] for row in overall(result))
    return [
        f"There is no clear evidence that any {noun} {claim}: of {tested:,} tested, "
        f"the smallest q-value is {shown(least)}.",
        "That does not rule it out: with many tests, a small study can miss a real effect.",
    ]


def leading_table(result: Result, title: str, columns: Mapping[str, str]) -> TextTable:
    """The leading rows, down to the last discovery."""
    rows = overall(result)[:MAX_ROWS]
    last = max((place for place, row in enumerate(rows, 1) if row["q_value"] <= FDR), default=0)
    table = grouped_table(result, title, rows[: max(last, LEADING_ROWS)], columns)
    return replace(table, total=len(result.results))
