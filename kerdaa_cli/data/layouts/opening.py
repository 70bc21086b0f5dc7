"""A path or an object to a sheet. The first bytes say what holds the cells, so extensions do not matter."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from kerdaa_cli.data.formats import biom
from kerdaa_cli.data.formats.containers import inside, read_bytes, reading
from kerdaa_cli.data.formats.delimited import from_lines, from_rows, without_margins
from kerdaa_cli.data.formats.lines import (
    PROBED_LINES,
    SEPARATORS,
    Bytes,
    Line,
    cells_of,
    line_of,
    split_lines,
)
from kerdaa_cli.data.formats.parquet import from_parquet
from kerdaa_cli.data.formats.paths import is_path, split_worksheet
from kerdaa_cli.data.formats.sheet import Sheet, from_memory
from kerdaa_cli.data.formats.workbook import JOINER, Workbook
from kerdaa_cli.data.layouts.headings import matching
from kerdaa_cli.data.layouts.layout import Export, Layout, Row
from kerdaa_cli.data.limits import require_room
from kerdaa_cli.data.study import Source
from kerdaa_cli.data.tools import known
from kerdaa_cli.errors import InputError

_PROBED_COLUMNS = 60


@dataclass(frozen=True)
class _Text:
    """The lines of a text file or of a worksheet."""

    lines: Sequence[Line]
    joiner: str
    source: Source
    part: str | None = None
    book: Workbook | None = None

    def rows(self) -> list[Row]:
        return [cells_of(line.text, self.joiner) for line in self.lines]


def open_sheet(value: Any, name: str, *, ragged: bool = False) -> Sheet:
    """The sheet of a path or of an object in memory, which messages call `name`."""
    opened = _open(os.fsdecode(value)) if is_path(value) else from_memory(value, name)
    return _with_layout(opened) if isinstance(opened, Sheet) else _from_text(opened, ragged)


def open_rows(path: str) -> tuple[list[Row], Source]:
    """The cells of a file that need not have a header, nor rows of one length."""
    opened = _open(path)
    if isinstance(opened, Sheet):
        return [list(opened.header), *map(opened.row, range(opened.height))], opened.source
    return opened.rows(), opened.source


def _open(name: str) -> Sheet | _Text:
    path, part = split_worksheet(name)
    data, source = read_bytes(path, known.ARCHIVED_TABLES)
    if data[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return _worksheet(Workbook(data, source.name), inside(source, "workbook"), part)
    if sheet := _binary(data, source):
        _refuse_part(source, part)
        return sheet
    lines, joiner, separator = split_lines(data, source.name)
    source = inside(source, "text")
    source = replace(source, reading={**source.reading, "separator": SEPARATORS[separator]})
    return _Text(without_margins(lines, joiner, source.name), joiner, source, part)


def _binary(data: Bytes, source: Source) -> Sheet | None:
    if data[:4] == b"PAR1":
        return from_parquet(data, inside(source, "Parquet"))
    if data[:4] == b"\x89HDF":
        with reading(source.name, "BIOM"):
            return biom.from_hdf5(bytes(data), inside(source, "BIOM 2"))
    if re.match(rb'\s*\{\s*"', data):
        with reading(source.name, "BIOM"):
            return biom.from_json(bytes(data), inside(source, "BIOM 1"))
    if saved := re.match(rb"(RD[XAB]\d\n)?[XB]\n(\0\0\0[\2\3]|[\2\3]\0\0\0)", data):
        load = f'x <- get(load("{source.name}"))' if saved[1] else f'x <- readRDS("{source.name}")'
        raise InputError(
            f"{source.name} holds an R object, which only R can read.",
            f'Export it in R: {load}; write.csv(x, "table.csv"). Of a phyloseq object, write otu_table(x), '
            "and tax_table(x) for --x-annotations. Of a SummarizedExperiment, write assay(x) and rowData(x).",
        )
    return None


def _worksheet(book: Workbook, source: Source, wanted: str | None) -> _Text:
    if wanted is not None:
        title = book.named(wanted)
    elif layout := next((one for one in known.LAYOUTS if matching(one.worksheets, book.tables)), None):
        titles = [book.tables[place] for place in matching(layout.worksheets, book.tables)]
        title = book.only(titles, f"is from {layout.name}, and has several sheets of measurements")
    else:
        title = book.only(book.tables, "has several sheets")
    source = replace(source, reading={**source.reading, "sheet": title})
    return _Text(without_margins(book.lines(title), JOINER, source.name), JOINER, source, book=book)


def _from_text(text: _Text, ragged: bool) -> Sheet:
    starts = (
        line.text.split(text.joiner, _PROBED_COLUMNS)[:_PROBED_COLUMNS] for line in text.lines[:PROBED_LINES]
    )
    export = known.export_of([list(map(str.strip, cells)) for cells in starts])
    if export and (not text.part or export[0].has_parts) and (sheet := _tidied(text, *export)):
        return sheet
    _refuse_part(text.source, text.part)
    return _with_layout(
        from_lines(text.lines, text.joiner, text.source, ragged=ragged, commented=known.commented)
    )


def _tidied(text: _Text, layout: Layout, position: int) -> Sheet | None:
    """The sheet of a tool whose file has more than a header over rows."""
    source, joiner, book = text.source, text.joiner, text.book
    require_room(sum(line.end - line.start for line in text.lines), f"{source.name}: reading its lines")

    def worksheet(wanted: str) -> list[Row]:
        titles = list(book.sheets) if book else []
        found = [book.lines(titles[place]) for place in matching(wanted, titles)] if book else []
        return [cells_of(line.text, JOINER) for line in found[0]] if found else []

    def sheet_of(header: Row, rows: Iterable[Row], source: Source) -> Sheet:
        lines = [line_of(number, row, joiner) for number, row in enumerate(rows, 2) if any(row)]
        return from_rows(header, lines, joiner, source, ragged=True)

    rows = (cells_of(line.text, joiner) for line in text.lines)
    *above, header = islice(rows, position + 1)
    assert layout.tidy
    tidied = layout.tidy(Export(source.name, above, header, rows, text.part, worksheet))
    if tidied is None:
        return None
    source = replace(source, reading={**source.reading, "header_line": text.lines[position].number})
    about = tidied.annotations
    return replace(
        sheet_of(tidied.header, tidied.rows, source),
        layout=layout,
        labels=tidied.labels,
        described=tidied.described,
        annotations=sheet_of(about[0], about[1:], source) if any(map(any, about[1:])) else None,
    )


def _with_layout(sheet: Sheet) -> Sheet:
    return sheet if sheet.positional else replace(sheet, layout=known.layout_of(sheet.header))


def _refuse_part(source: Source, part: str | None) -> None:
    if part:
        raise InputError(f'{source.name} has no sheets or parts, so it has no "{part}".', f'Drop "#{part}".')
