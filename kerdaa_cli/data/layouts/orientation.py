"""The ways in which a sheet could hold samples: in rows, under one of its columns, or in columns."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kerdaa_cli.data.formats.cells import WORD, composed, folded, read_cell
from kerdaa_cli.data.formats.sheet import Sheet, counting
from kerdaa_cli.data.layouts import headings
from kerdaa_cli.data.layouts.headings import PLAIN_TABLE, Layout, layout_of, matching
from kerdaa_cli.data.study import Source
from kerdaa_cli.errors import InputError

# How likely a view is before any IDs are compared. The join multiplies these by the share of IDs that match.
NAMED = 1.0  # a column headed like "sample_id", or a tool's own layout
FIRST = 0.8  # the first column, or the header
OTHER = 0.4  # another column of text
NUMBERED = 0.25  # whole numbers after row numbers
COUNTER = 0.2  # row numbers
UNLIKELY = 0.05  # against the table's own words
SHADOWED = 0.01  # a DataFrame's row numbers, although it has a column of IDs
_SEARCHED_COLUMNS = 100


@dataclass(frozen=True, eq=False)
class View:
    """A sheet seen as samples by variables. A variable is a feature or a sample column."""

    sheet: Sheet
    ids: Sequence[str]
    places: np.ndarray  # each sample's row in the sheet, or its column if `transposed`
    key: int | None = None  # the column of sample IDs, or of variable names if `transposed`
    transposed: bool = False
    layout: Layout = PLAIN_TABLE
    weight: float = FIRST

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
        if self.sheet.indexed or _is_counter(self.sheet):
            skipped.add(0)
        if self.sheet.indexed and self.key and header[0]:
            skipped.remove(0)
        return {position: name for position, name in enumerate(header) if position not in skipped}

    def cells(self, variable: int, samples: np.ndarray) -> list[str]:
        """One variable of some samples, as text."""
        cells = self.sheet.row(variable) if self.transposed else self.sheet.column(variable)
        return [cells[place] for place in self.places[samples].tolist()]

    def block(self, variables: np.ndarray, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Copies of the values and the kinds, with samples in rows."""
        places = self.places[samples]
        if self.transposed:
            values, kinds = (part[variables].T[places] for part in self.sheet.parsed)
        else:
            values, kinds = (part[places] for part in self.sheet.parsed)
            if len(variables) < values.shape[1]:
                values, kinds = values.take(variables, axis=1), kinds.take(variables, axis=1)
        return np.ascontiguousarray(values), kinds

    def block_text(self, variables: np.ndarray, samples: np.ndarray) -> list[str]:
        """The cells of `block` as text, sample after sample."""
        places = self.places[samples]
        rows, columns = (variables, places) if self.transposed else (places, variables)
        text = np.array([self.sheet.row(row) for row in rows.tolist()], object)[:, columns]
        return list((text.T if self.transposed else text).flat)

    def source(self, **more: object) -> Source:
        """The sheet's source, with how it was read."""
        header = self.sheet.header
        reading = {**self.sheet.source.reading, "samples": len(self.ids)}
        if not self.sheet.positional:
            used = {self.key, *(self.places.tolist() if self.transposed else self.variables)}
            reading |= {
                "layout": self.layout.name,
                "orientation": "samples in columns" if self.transposed else "samples in rows",
                "id_column": None if self.transposed else header[self.key or 0],
                "annotation": [name for position, name in enumerate(header) if name and position not in used],
            }
        return replace(self.sheet.source, reading=reading | more)


def only_view(sheet: Sheet) -> View:
    """Samples in rows, named by the first column, or by position in an array."""
    if sheet.positional:
        return View(sheet, counting(sheet.height), np.arange(sheet.height))
    return _in_rows(sheet, 0, PLAIN_TABLE, FIRST)


def possible_views(sheet: Sheet, wanted: Collection[str] = ()) -> list[View]:
    """Every view that could be meant. `wanted` are the folded names of sample columns that it may hold."""
    if not sheet.height or len(sheet.header) < (1 if sheet.positional else 2):
        problem = "has only one column" if sheet.height and not sheet.indexed else "is empty"
        raise InputError(
            f"{sheet.source.name} {problem}.",
            "A table needs sample IDs and at least one more column, separated by commas, tabs or semicolons.",
        )
    if sheet.positional:
        return [only_view(sheet)]
    layout = layout_of(sheet.header)
    if layout.samples_in == "rows":
        views = [_in_rows(sheet, matching(layout.keys[0], sheet.header)[0], layout, NAMED)]
    elif layout.samples_in == "columns":
        views = [_in_columns(sheet, layout, NAMED)]
        if sheet.indexed:  # a tool's table keeps its corner heading when pandas transposes it
            views.append(_in_rows(sheet, 0, PLAIN_TABLE, UNLIKELY))
    else:
        views = list(_plain_views(sheet, wanted))
    return [spelling for view in views for spelling in _spellings(view)]


def _plain_views(sheet: Sheet, wanted: Collection[str]) -> Iterator[View]:
    across = _in_columns(sheet, PLAIN_TABLE, FIRST)
    lie = _apparent_orientation(across, wanted)
    for key, weight in _id_columns(sheet).items():
        yield _in_rows(sheet, key, PLAIN_TABLE, min(weight, UNLIKELY) if lie == "columns" else weight)
    if lie == "rows" or (lie is None and sheet.source.path is None):
        across = replace(across, weight=UNLIKELY)
    yield across


def _id_columns(sheet: Sheet) -> dict[int, float]:
    """The columns that could hold sample IDs, with their weights."""
    header, last = sheet.header, sheet.row(sheet.height - 1)
    in_memory = sheet.source.path is None

    def distinct(position: int) -> float:
        return len(set(sheet.column(position))) / sheet.height

    weights = {0: FIRST}
    for position, heading in enumerate(header):
        if min(position, len(header) - position) >= _SEARCHED_COLUMNS:
            continue
        if headings.SAMPLE_HEADING.fullmatch(heading):
            weights[position] = NAMED
        elif position and (read_cell(last[position])[1] == WORD or headings.ID_HEADING.fullmatch(heading)):
            weights |= {position: OTHER} if distinct(position) > 0.5 else {}
    if not _is_counter(sheet):
        return weights
    weights[0] = COUNTER
    if weights.get(1) == OTHER and distinct(1) > 0.9:
        weights[1] = FIRST
    if max(weights.values()) >= FIRST:
        # Row numbers beside real IDs would join by position.
        del weights[0]
        return weights | ({0: SHADOWED} if in_memory else {})
    if 1 not in weights and not in_memory and all(map(str.isdecimal, sheet.column(1))) and distinct(1) == 1:
        weights[1] = NUMBERED
    return weights


def _apparent_orientation(across: View, wanted: Collection[str]) -> str | None:
    """Where the samples seem to lie, from the table's own words."""
    header, names = across.sheet.header, list(across.variables.values())
    corner = header[across.key or 0]
    if wanted and any(folded(name) in wanted for name in header[1:]):
        return "rows"
    if any(folded(name) in wanted for name in names[:_SEARCHED_COLUMNS]) or names[0].lower() in (
        "label",
        "class",
    ):
        return "columns"  # as MetaboAnalyst writes it, under the heading "Sample"
    if headings.FEATURE_HEADING.fullmatch(corner) or re.match(r"[a-z]__", names[-1]):
        return "columns"
    if headings.SAMPLE_HEADING.fullmatch(corner) or re.match(r"[a-z]__", header[len(header) // 2]):
        return "rows"
    return None


def _is_counter(sheet: Sheet) -> bool:
    """Whether the first column looks like the row numbers of R or pandas."""
    return bool(headings.COUNTER_HEADING.fullmatch(sheet.header[0])) and all(
        map(str.isdecimal, sheet.column(0))
    )


def _holds_names(sheet: Sheet, position: int) -> bool:
    """Whether a column is text that tells most rows apart."""
    names = {cell for cell in sheet.column(position) if read_cell(cell)[1] == WORD}
    return len(names) > 0.9 * sheet.height


def _in_rows(sheet: Sheet, key: int, layout: Layout, weight: float) -> View:
    return View(sheet, composed(sheet.column(key)), np.arange(sheet.height), key, False, layout, weight)


def _in_columns(sheet: Sheet, layout: Layout, weight: float) -> View:
    header = sheet.header
    counter = _is_counter(sheet)
    if keys := [found for heading in layout.keys for found in matching(heading, header)]:
        key, first = keys[0], int(counter or sheet.indexed)
    else:
        key = int(counter and (_holds_names(sheet, 1) or bool(headings.FEATURE_HEADING.fullmatch(header[1]))))
        first = key + 1
    if layout.annotation_ends:
        first = max([first - 1, *matching(layout.annotation_ends, header)]) + 1
    is_annotation = headings.pattern(f"{layout.annotation}|{headings.FEATURE_ANNOTATION}").fullmatch
    ids = {
        position: name
        for position, name in enumerate(header[first:], first)
        if position != key and not is_annotation(name)
    }
    for ending in layout.measures:
        if found := {
            position: name[: -len(ending)] for position, name in ids.items() if name.lower().endswith(ending)
        }:
            ids = found
            break
    return View(sheet, composed(list(ids.values())), np.array(list(ids), int), key, True, layout, weight)


def with_first_column(view: View) -> View:
    """A transposed view whose first column has turned out to be a sample, not the features' names."""
    sheet = view.sheet
    key = next((place for place in view.places[::-1][:5].tolist() if _holds_names(sheet, place)), None)
    key = next(iter(matching(headings.FEATURE_HEADING, sheet.header)), key)
    return replace(view, ids=[sheet.header[0], *view.ids], places=np.r_[0, view.places], key=key)


def _spellings(view: View) -> list[View]:
    """The view with its IDs as written and, if a tool added to them, without that."""
    if not any(headings.ID_SUFFIX.search(name) for name in view.ids[:20]):
        return [view]
    bare = replace(view, ids=[headings.ID_SUFFIX.sub("", name) for name in view.ids])
    return [view, bare] if view.layout is PLAIN_TABLE else [bare, view]
