"""Lines of cells to a sheet: the header among titles and comments, and the rows under it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

from kerdaa_cli.data.formats.cells import WORD, read_cell
from kerdaa_cli.data.formats.lines import PROBED_LINES, Line, cell_of, cells_of
from kerdaa_cli.data.formats.numerals import read_rows, settled_mark
from kerdaa_cli.data.formats.sheet import Sheet
from kerdaa_cli.data.layouts.headings import FEATURE_HEADING, ID_HEADING, SAMPLE_HEADING
from kerdaa_cli.data.limits import require_cells
from kerdaa_cli.data.study import Source
from kerdaa_cli.errors import InputError

# Whether every row that starts with "#" is a comment, given the header and such rows just under it.
Commented = Callable[[Sequence[str], Sequence[Sequence[str]]], bool]


def without_margins(lines: Sequence[Line], joiner: str, name: str) -> list[Line]:
    """The lines that are not blank, without any empty columns on their left."""
    blank = joiner + " \t\u00a0"
    lines = [line for line in lines if line.head.lstrip(blank) or line.text.lstrip(blank)]
    if not lines:
        raise InputError(f"{name} is empty.", "Check that the step that wrote it finished.")
    if not all(line.head.startswith(joiner) for line in lines):
        return lines
    margin = min(len(line.head) - len(line.head.lstrip(joiner)) for line in lines)
    return [line._replace(head=line.head[margin:], width=line.width - margin) for line in lines]


def from_lines(
    lines: Sequence[Line], joiner: str, source: Source, *, ragged: bool, commented: Commented
) -> Sheet:
    """The table among titles and comments. With `ragged`, rows may omit empty last cells."""
    start = _header_position(lines, joiner)
    header = cells_of(lines[start].text, joiner)
    remarks = [
        cells_of(line.text, joiner) for line in lines[start + 1 : start + 4] if line.head.startswith("#")
    ]
    body = _without_remarks(lines[start:], joiner, commented(header, remarks))
    reading = {
        **source.reading,
        "header_line": lines[start].number,
        "lines_skipped": len(lines) - len(body) - 1,
    }
    return replace(from_rows(header, body, joiner, replace(source, reading=reading), ragged), remarks=remarks)


def from_rows(header: list[str], body: Sequence[Line], joiner: str, source: Source, ragged: bool) -> Sheet:
    if not body:
        raise InputError(
            f"{source.name} has a header and no rows.", "Check that the step that wrote it finished."
        )
    require_cells(source.name, len(body), len(header))
    header, rows = _rectangle(header, body, joiner, source.name, ragged)

    @cache
    def column(position: int) -> list[str]:
        after = len(header) - position
        if position >= after:
            return [cell_of(row.text.rsplit(joiner, after)[-after], joiner) for row in rows]
        texts = (row.head if not position or row.head.count(joiner) >= position else row.text for row in rows)
        return [cell_of(text.split(joiner, position + 1)[position], joiner) for text in texts]

    mark = settled_mark(rows, joiner) if joiner != "," else None
    return Sheet(
        source,
        header,
        len(rows),
        column,
        lambda position: cells_of(rows[position].text, joiner),
        partial(read_rows, rows, joiner, mark, source.name),
        # Where semicolons part the cells, a point is as likely to group digits.
        doubt_points=joiner == ";" and not mark and any("." in row.text for row in rows),
    )


def _header_position(lines: Sequence[Line], joiner: str) -> int:
    """The first line that is about as wide as the table, and is neither a title nor a comment."""
    probe = [line.text.rstrip(joiner + " ") for line in lines[:PROBED_LINES]]
    plain = [text for text in probe if not text.startswith("#")] or probe
    width = Counter(text.count(joiner) + 1 for text in reversed(plain)).most_common(1)[0][0]

    def names_ids(text: str) -> bool:
        first = text.partition(joiner)[0].strip()
        return joiner in text and bool(SAMPLE_HEADING.fullmatch(first) or FEATURE_HEADING.fullmatch(first))

    for position, text in enumerate(probe[:-1]):
        cells, below = cells_of(text, joiner), probe[position + 1]
        filled = sum(map(bool, cells))
        if len(cells) < width - 1 or 2 * filled < width:
            continue
        if names_ids(text) and len(cells) >= width:
            return position
        if text.startswith("#"):
            has_numbers = any(read_cell(cell)[1] != WORD for cell in cells_of(plain[0], joiner) if cell)
            if len(cells) >= width and below == plain[0] and has_numbers and not names_ids(below):
                return position
            continue
        adjacent = lines[position + 1].number == lines[position].number + 1
        if filled >= width or (not names_ids(below) and (len(cells) >= width or adjacent)):
            return position
    return next((position for position, text in enumerate(probe) if not text.startswith("#")), 0)


def _without_remarks(lines: Sequence[Line], joiner: str, commented: bool) -> list[Line]:
    """The rows under the header, without comments, repeats of the header, and notes below the table."""
    header = lines[0]

    def filled(line: Line) -> int:
        return sum(map(bool, cells_of(line.text, joiner)))

    def is_remark(line: Line) -> bool:
        # In most formats, an ID or a feature's name may start with "#".
        if line.head.startswith("#") and (commented or filled(line) == 1 or line.width < header.width - 1):
            return True
        return line.head == header.head and line.text == header.text

    body = [line for line in lines[1:] if not is_remark(line)]
    for position in range(len(body) - 1, 0, -1):
        if 2 * filled(body[position]) > max(2, header.width - 1):
            break
        if body[position].number > body[position - 1].number + 1 and filled(body[position]) == 1:
            return body[:position]
    return body


def _rectangle(
    header: list[str], body: Sequence[Line], joiner: str, name: str, ragged: bool
) -> tuple[list[str], list[Line]]:
    """The header and the rows, all of one width."""
    named = max(position for position, cell in enumerate(header, 1) if cell or position == 1)
    usual = Counter(line.width for line in body).most_common(1)[0][0]
    if usual == len(header) + 1 and _has_row_names(header, body, joiner):
        header, named = ["", *header], named + 1

    def fitted(line: Line) -> Line:
        kept, *extra = line.text.rsplit(joiner, max(0, line.width - named))
        if any(map(str.strip, extra)) or (line.width < named and not ragged):
            raise InputError(
                f'{name}: line {line.number} ("{cells_of(line.head, joiner)[0][:40]}") has {line.width:,} '
                "cells, "
                f"and the header names {named:,}.",
                "Give every column a heading, quote any cell that holds the separator, "
                "and check that the file is complete.",
            )
        if extra and len(kept) > len(line.head):
            return line._replace(width=named, end=line.end - len(joiner.join(["", *extra]).encode()))
        return Line(line.number, kept + joiner * (named - line.width), named)

    return header[:named], [line if line.width == named else fitted(line) for line in body]


def _has_row_names(header: Sequence[str], body: Sequence[Line], joiner: str) -> bool:
    """Whether the rows' one extra cell is their first, as R gives its row names no heading."""
    if 2 * sum(bool(line.text.rpartition(joiner)[2].strip()) for line in body) <= len(body):
        return False
    if not SAMPLE_HEADING.fullmatch(header[0]) and not ID_HEADING.fullmatch(header[0]):
        return True
    starts = (line.head.split(joiner, 2) for line in body)
    return all(cells[0].isdecimal() or cells[:1] == cells[1:2] for cells in starts)
