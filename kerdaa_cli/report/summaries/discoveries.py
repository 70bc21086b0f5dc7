"""Wording that the commands with many tests share."""

from collections.abc import Mapping
from dataclasses import replace

from kerdaa_cli.report.summary import LEADING_ROWS, MAX_ROWS, TextTable, text_table
from kerdaa_cli.report.text import shown
from kerdaa_cli.results import Result, Row

FDR = 0.1


def discoveries(result: Result) -> list[Row]:
    return [row for row in result.results if row["q_value"] <= FDR]


def nothing_found(result: Result, noun: str, claim: str) -> list[str]:
    tested, least = result.diagnostics["tests"][0]["tested"], min(row["q_value"] for row in result.results)
    return [
        f"There is no clear evidence that any {noun} {claim}: of {tested:,} tested, "
        f"the smallest q-value is {shown(least)}.",
        "That does not rule it out: with many tests, a small study can miss a real effect.",
    ]


def leading_table(result: Result, title: str, columns: Mapping[str, str]) -> TextTable:
    """The leading rows, down to the last discovery."""
    rows = result.results[:MAX_ROWS]
    last = max((place for place, row in enumerate(rows, 1) if row["q_value"] <= FDR), default=0)
    return replace(text_table(title, rows[: max(last, LEADING_ROWS)], columns), total=len(result.results))
