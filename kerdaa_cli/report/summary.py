"""A result in words and small tables, for the terminal and the page alike.

All of it is plain text, which each of them escapes in its own way.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module

from kerdaa_cli.report.text import shown
from kerdaa_cli.results import ALPHA as ALPHA
from kerdaa_cli.results import Result, Row

LEADING_ROWS = 20  # of a long list, on a terminal
MAX_ROWS = 300  # of a table on a page


@dataclass(frozen=True)
class TextTable:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[bool]  # for each column
    total: int = 0  # where the rows only lead a longer list, its length


@dataclass(frozen=True)
class Summary:
    question: str
    answer: Sequence[str]  # sentences, the verdict first
    tables: Sequence[TextTable]


def summarise(result: Result) -> Summary:
    """Each command has a module in `summaries` that words its result."""
    summary = import_module(f"kerdaa_cli.report.summaries.{result.command}").summarise(result)
    return replace(summary, answer=[*summary.answer, *(str(c) for c in result.caveats if c.decisive)])


def text_table(title: str, rows: Sequence[Row], headers: Mapping[str, str]) -> TextTable:
    """The rows under a header for each key. A column that is empty throughout is left out."""
    keys = [key for key in headers if any(row.get(key) is not None for row in rows)]
    return TextTable(
        title,
        [headers[key] for key in keys],
        [[shown(row.get(key)) for key in keys] for row in rows],
        [any(isinstance(row.get(key), int | float) for row in rows) for key in keys],
    )


def having(rows: Iterable[Row], **values: object) -> list[Row]:
    """The rows with these values. None matches a row that lacks the key."""
    return [row for row in rows if all(row.get(key) == value for key, value in values.items())]
