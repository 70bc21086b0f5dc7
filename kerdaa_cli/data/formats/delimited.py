"""Delimited text to a sheet: the separator, the header, and the rows under it."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from kerdaa_cli.data.formats.bulk import read_rows
from kerdaa_cli.data.formats.cells import WORD, read_cell
from kerdaa_cli.data.formats.sheet import Sheet
from kerdaa_cli.data.layouts.headings import FEATURE_HEADING, ID_HEADING, SAMPLE_HEADING
from kerdaa_cli.data.layouts.qiime import is_metadata
from kerdaa_cli.data.limits import require_cells
from kerdaa_cli.data.study import Source
from kerdaa_cli.errors import InputError
from kerdaa_cli.runtime.memory import require_memory

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}
# Stands between the cells of a row once its quotes are gone. No text holds it.
JOINER = "\0"
_PROBED_LINES = 40

Line = tuple[int, str]  # its number in the file, and its cells with a separator between them


def text_lines(data: bytes, name: str) -> list[str]:
    """The lines of UTF-8 text."""
    remedy = 'Save it as UTF-8 text ("CSV UTF-8" in Excel), xlsx, Parquet or BIOM.'
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}: line {line} is not in the UTF-8 encoding.", remedy) from error
    if JOINER in text:
        raise InputError(f"{name} is not text in the UTF-8 encoding.", remedy)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > 2**25:
        require_memory(3 * len(text) + 150 * text.count("\n"), f"{name}: reading its lines")
    # `find` leaps to the end of a long line, where `split` would look at each character.
    lines, start = [], 0
    while (end := text.find("\n", start)) >= 0:
        lines.append(text[start:end])
        start = end + 1
    return [*lines, text[start:]]


def split_lines(lines: Sequence[str], name: str) -> tuple[list[Line], str, str]:
    """The numbered rows without their quotes, what now stands between cells, and the file's separator."""
    separator = _separator(lines)
    if separator != " " and not any('"' in line for line in lines):
        return list(enumerate(lines, 1)), separator, separator
    # A quote in a comment opens no cell.
    ready = (line.replace('"', "") if line.startswith("# ") else line for line in lines)
    reader = csv.reader(
        (line.strip(" ") + "\n" for line in ready), delimiter=separator, skipinitialspace=True
    )
    rows: list[Line] = []
    start = 1
    try:
        for cells in reader:
            if any(cell.count(separator) >= len(cells) for cell in cells if "\n" in cell):
                raise csv.Error
            rows.append((start, JOINER.join(cells)))
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}: a quote on line {start} is never closed.", "Close or remove it."
        ) from error
    return rows, JOINER, separator


def from_text(data: bytes, source: Source, *, ragged: bool) -> Sheet:
    rows, joiner, separator = split_lines(text_lines(data, source.name), source.name)
    source = replace(source, reading={**source.reading, "separator": SEPARATORS[separator]})
    return from_lines(rows, joiner, source, ragged=ragged)


def from_lines(lines: Sequence[Line], joiner: str, source: Source, *, ragged: bool) -> Sheet:
    """The table among titles, comments and blank lines. With `ragged`, rows may omit empty last cells."""
    name, blank = source.name, joiner + " \t\u00a0"
    lines = [line for line in lines if line[1].lstrip(blank)]
    if not lines:
        raise InputError(f"{name} is empty.", "Check that the step that wrote it finished.")
    if all(text.startswith(joiner) for _, text in lines):
        margin = min(len(text) - len(text.lstrip(joiner)) for _, text in lines)
        lines = [(number, text[margin:]) for number, text in lines]
    start = _header_position(lines, joiner)
    header = _cells(lines[start][1], joiner)
    remarks = [_cells(text, joiner) for _, text in lines[start + 1 : start + 4] if text.startswith("#")]
    body = _without_remarks(lines[start:], joiner, header, is_metadata(header, remarks))
    if not body:
        raise InputError(f"{name} has a header and no rows.", "Check that the step that wrote it finished.")
    require_cells(name, len(body), len(header))
    header, rows = _rectangle(header, body, joiner, name, ragged)

    def column(position: int) -> list[str]:
        after = len(header) - position
        if position < after:
            return [row.split(joiner, position + 1)[position].strip() for row in rows]
        return [row.rsplit(joiner, after)[-after].strip() for row in rows]

    reading = {**source.reading, "header_line": lines[start][0], "lines_skipped": len(lines) - len(rows) - 1}
    return Sheet(
        replace(source, reading=reading),
        header,
        len(rows),
        column,
        lambda position: _cells(rows[position], joiner),
        partial(read_rows, rows, joiner, len(header)),
        remarks=remarks,
    )


def _cells(text: str, joiner: str) -> list[str]:
    return [cell.strip() for cell in text.split(joiner)]


def _separator(lines: Sequence[str]) -> str:
    """The separator that gives the most lines the same number of cells, give or take one."""
    probe = [re.sub(r'"[^"]*"', "q", line) for line in islice(filter(str.strip, lines), _PROBED_LINES)]
    # The last of the leading comments may be the header.
    start = next((position for position, line in enumerate(probe) if not line.startswith("#")), 0)
    plain = [line for line in probe if not line.startswith("#")] or probe
    probe = [*probe[max(0, start - 1) : start], *plain]
    if 2 * sum("\t" in line for line in plain) >= len(plain):
        return "\t"

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in probe if separator in line)
        return max((counts[count - 1] + counts[count] + counts[count + 1] for count in counts), default=0)

    # Names and titles are full of spaces, so those separate only where nothing else does.
    best = max("\t;,|", key=agreement)
    return best if 2 * agreement(best) >= min(len(probe), agreement(" ")) else " "


def _header_position(lines: Sequence[Line], joiner: str) -> int:
    """The first line that is about as wide as the table, and is neither a title nor a comment."""
    probe = [text.rstrip(joiner + " ") for _, text in lines[:_PROBED_LINES]]
    plain = [text for text in probe if not text.startswith("#")] or probe
    width = Counter(_width(text, joiner) for text in reversed(plain)).most_common(1)[0][0]

    def names_ids(text: str) -> bool:
        first = text.partition(joiner)[0].strip()
        return joiner in text and bool(SAMPLE_HEADING.fullmatch(first) or FEATURE_HEADING.fullmatch(first))

    for position, text in enumerate(probe[:-1]):
        cells, below = _cells(text, joiner), probe[position + 1]
        filled = sum(map(bool, cells))
        if len(cells) < width - 1 or 2 * filled < width:
            continue
        if names_ids(text) and len(cells) >= width:
            return position
        if text.startswith("#"):
            has_numbers = any(read_cell(cell)[1] != WORD for cell in _cells(plain[0], joiner) if cell)
            if len(cells) >= width and below == plain[0] and has_numbers and not names_ids(below):
                return position
            continue
        adjacent = lines[position + 1][0] == lines[position][0] + 1
        if filled >= width or (not names_ids(below) and (len(cells) >= width or adjacent)):
            return position
    return next((position for position, text in enumerate(probe) if not text.startswith("#")), 0)


def _without_remarks(lines: Sequence[Line], joiner: str, header: Sequence[str], qiime: bool) -> list[Line]:
    """The rows under the header, without comments, repeats of the header, and notes below the table."""
    # Elsewhere than in QIIME 2's metadata, an ID or a feature's name may start with "#".

    def filled(text: str) -> int:
        return sum(map(bool, _cells(text, joiner)))

    def is_comment(text: str) -> bool:
        return text.startswith("#") and (qiime or filled(text) == 1 or text.count(joiner) < len(header) - 2)

    body = [line for line in lines[1:] if line[1] != lines[0][1] and not is_comment(line[1])]
    for position in range(len(body) - 1, 0, -1):
        if 2 * filled(body[position][1]) > max(2, len(header) - 1):
            break
        if body[position][0] > body[position - 1][0] + 1 and filled(body[position][1]) == 1:
            return body[:position]
    return body


def _rectangle(
    header: list[str], body: Sequence[Line], joiner: str, name: str, ragged: bool
) -> tuple[list[str], list[str]]:
    """The header and the rows, all of one width."""
    widths = [_width(text, joiner) for _, text in body]
    named = max(position for position, cell in enumerate(header, 1) if cell or position == 1)
    if Counter(widths).most_common(1)[0][0] == len(header) + 1 and _has_row_names(header, body, joiner):
        header, named = ["", *header], named + 1
    rows = []
    for (number, text), width in zip(body, widths, strict=True):
        if width == named:
            rows.append(text)
            continue
        kept, *extra = text.rsplit(joiner, max(0, width - named))
        if any(map(str.strip, extra)) or (width < named and not ragged):
            raise InputError(
                f'{name}: line {number} ("{text.partition(joiner)[0][:40]}") has {width:,} cells, '
                f"and the header names {named:,}.",
                "Give every column a heading, quote any cell that holds the separator, "
                "and check that the file is complete.",
            )
        rows.append(kept + joiner * (named - width))
    return header[:named], rows


def _has_row_names(header: Sequence[str], body: Sequence[Line], joiner: str) -> bool:
    """Whether the rows' one extra cell is their first, as R gives its row names no heading."""
    if 2 * sum(bool(text.rpartition(joiner)[2].strip()) for _, text in body) <= len(body):
        return False
    if not SAMPLE_HEADING.fullmatch(header[0]) and not ID_HEADING.fullmatch(header[0]):
        return True
    starts = (text.split(joiner, 2) for _, text in body)
    return all(cells[0].isdecimal() or cells[:1] == cells[1:2] for cells in starts)


def _width(text: str, joiner: str) -> int:
    if len(text) < 4000:
        return text.count(joiner) + 1
    return (
        int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord(joiner))) + 1
    )  # five times as fast
