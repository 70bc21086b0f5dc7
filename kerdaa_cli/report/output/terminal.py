"""The summary on a terminal."""

from rich.cells import cell_len
from rich.text import Text

from kerdaa_cli.report.facts import preparation
from kerdaa_cli.report.summary import LEADING_ROWS, Summary, TextTable
from kerdaa_cli.report.text import printable
from kerdaa_cli.results import Result


def to_text(result: Result, summary: Summary) -> Text:
    """Styled lines. Nothing is wrapped or cut, so no name and no digit is lost in a narrow window."""
    facts = preparation(result)
    width = max((len(label) for label, _ in facts), default=0)
    blocks = [
        [_line(summary.question, "bold")],
        [_line(f"{label:{width}}  ", "dim") + _line(text) for label, text in facts],
        *(table_lines(table) for table in summary.tables if table.rows),
        [_line(sentence, "" if number else "bold") for number, sentence in enumerate(summary.answer)],
    ]
    return Text("\n\n").join(Text("\n").join(block) for block in blocks if block)


def table_lines(table: TextTable) -> list[Text]:
    title, rows = table.title, table.rows
    if table.total > LEADING_ROWS:
        title += f" (first {LEADING_ROWS}; --format tsv gives {table.total:,})"
        rows = rows[:LEADING_ROWS]
    cells = [[printable(cell) for cell in row] for row in (table.headers, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def aligned(row: list[str]) -> str:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = (
            gap + c if right else c + gap for c, gap, right in zip(row, gaps, table.numeric, strict=True)
        )
        return "  " + "  ".join(padded).rstrip()

    return [_line(title), _line(aligned(cells[0]), "dim"), *(_line(aligned(row)) for row in cells[1:])]


def _line(text: str, style: str = "") -> Text:
    return Text.assemble((printable(text), style))
