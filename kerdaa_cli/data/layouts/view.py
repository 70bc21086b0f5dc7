"""A sheet seen as samples by variables."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kerdaa_cli.data.blocks import is_fraction, row_spans
from kerdaa_cli.data.formats.sheet import Sheet
from kerdaa_cli.data.layouts import headings
from kerdaa_cli.data.layouts.headings import matching
from kerdaa_cli.data.layouts.layout import PLAIN_TABLE, Layout
from kerdaa_cli.data.limits import require_table
from kerdaa_cli.data.study import Source

_LARGE_TABLE = 2**22  # cells, from which counts are held in half the memory


@dataclass(frozen=True, eq=False)
class View:
    """A sheet seen as samples by variables. A variable is a feature or a sample column."""

    sheet: Sheet
    ids: Sequence[str]
    places: np.ndarray  # each sample's row in the sheet, or its column if `transposed`
    key: int | None = None  # the column of sample IDs, or of variable names if `transposed`
    transposed: bool = False
    layout: Layout = PLAIN_TABLE
    weight: float = 1.0  # how likely it is before any IDs are compared
    id_row: int | None = None  # the variable that gives the IDs if `transposed`, where the header does not

    @property
    def name(self) -> str:
        return self.sheet.source.name

    @cached_property
    def variables(self) -> dict[int, str]:
        """Each variable's name, by its column in the sheet, or its row if `transposed`."""
        header = self.sheet.header
        if self.sheet.positional:
            return dict(enumerate(header))
        if self.transposed:
            keys = [found for key in self.layout.keys for found in matching(key, header)]
            names = [""] * self.sheet.height
            for key in keys or ([] if self.key is None else [self.key]):
                names = [name or other for name, other in zip(names, self.sheet.column(key), strict=True)]
            return {row: name or f"row {row + 1}" for row, name in enumerate(names)}
        skipped = {self.key, *matching(self.layout.annotation, header)}
        if self.sheet.indexed or has_row_numbers(self.sheet):
            skipped.add(0)
        if self.sheet.indexed and self.key and header[0]:
            skipped.remove(0)
        return {position: name for position, name in enumerate(header) if position not in skipped}

    @property
    def labels(self) -> Mapping[int, str]:
        """The variables that the sheet knows to measure nothing, and why."""
        return self.sheet.labels if self.transposed == bool(self.sheet.described) else {}

    def cells(self, variable: int, samples: np.ndarray) -> list[str]:
        """One variable of some samples, as text."""
        cells = self.sheet.row(variable) if self.transposed else self.sheet.column(variable)
        return [cells[place] for place in self.places[samples].tolist()]

    def block(self, variables: np.ndarray, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values and the kinds, with samples in rows. They are copies, but for the whole of an array."""
        places, shape = self.places[samples], (len(samples), len(variables))
        if self.sheet.positional and shape == (self.sheet.height, len(self.sheet.header)) and _is_run(places):
            return self.sheet.parsed
        whole, whole_kinds = (part.T if self.transposed else part for part in self.sheet.parsed)
        compact = math.prod(shape) > _LARGE_TABLE and all(
            _fits_counts(part) for _, part in _parts(whole, places, variables)
        )
        require_table(self.name, shape, 6 if compact else 10)
        values, kinds = np.empty(shape, np.int32 if compact else float), np.zeros(shape, np.uint8)
        for place, part in _parts(whole, places, variables):
            values[place] = part
        if not compact and np.isnan(values.min(initial=0)):  # a cell that is not plain has no value
            for place, part in _parts(whole_kinds, places, variables):
                kinds[place] = part
        return values, kinds

    def block_text(self, variables: np.ndarray, samples: np.ndarray) -> list[str]:
        """The cells of `block` as text, sample after sample."""
        places = self.places[samples]
        rows, columns = (variables, places) if self.transposed else (places, variables)
        text = np.array([self.sheet.row(row) for row in rows.tolist()], object)[:, columns]
        return list((text.T if self.transposed else text).flat)

    @property
    def _id_name(self) -> str | None:
        return None if self.id_row is None else self.variables[self.id_row]

    def source(self, **more: object) -> Source:
        """The sheet's source, with how it was read."""
        header = self.sheet.header
        reading = {**self.sheet.source.reading, "samples": len(self.ids)}
        if not self.sheet.positional:
            used = {self.key, *(self.places.tolist() if self.transposed else self.variables)}
            reading |= {
                "layout": self.layout.name,
                "orientation": "samples in columns" if self.transposed else "samples in rows",
                "id_column": self._id_name if self.transposed else header[self.key or 0],
                "annotation": [name for position, name in enumerate(header) if name and position not in used],
            }
        return replace(self.sheet.source, reading=reading | more)


def _parts(whole: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> Iterator[tuple[Any, np.ndarray]]:
    """Some rows and columns of an array, in parts that each lie together in its memory, with their places."""
    if whole.strides[0] < whole.strides[1]:
        return (((slice(None), span), part.T) for span, part in _parts(whole.T, columns, rows))
    spans = row_spans(len(rows), len(columns))
    if _is_run(rows) and _is_run(columns):
        return ((span, whole[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1][span]) for span in spans)
    if _is_run(columns):
        return ((span, whole[rows[span], columns[0] : columns[-1] + 1]) for span in spans)
    if 4 * len(columns) > whole.shape[1]:
        return ((span, whole[rows[span]].take(columns, axis=1)) for span in spans)
    return ((span, whole[np.ix_(rows[span], columns)]) for span in spans)


def _is_run(places: np.ndarray) -> bool:
    return bool(len(places) and (places[1:] - places[:-1] == 1).all())


def _fits_counts(values: np.ndarray) -> bool:
    return bool(values.min() >= 0 and values.max() < 2**31 and not is_fraction(values).any())


def has_row_numbers(sheet: Sheet) -> bool:
    """Whether the first column looks like the row numbers of R or pandas."""
    return bool(headings.COUNTER_HEADING.fullmatch(sheet.header[0])) and all(
        map(str.isdecimal, sheet.column(0))
    )
