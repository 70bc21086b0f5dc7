"""The ways in which a sheet could hold samples: in rows, under one of its columns, or in columns."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from kerdaa_cli.data.formats.cells import WORD, composed, folded, read_cell
from kerdaa_cli.data.formats.sheet import Sheet, counting
from kerdaa_cli.data.layouts import headings
from kerdaa_cli.data.layouts.headings import matching
from kerdaa_cli.data.layouts.layout import PLAIN_TABLE, Layout
from kerdaa_cli.data.layouts.view import View, has_row_numbers
from kerdaa_cli.data.tools.known import ID_ENDING
from kerdaa_cli.errors import InputError, listed

# How likely a view is before any IDs are compared. The join multiplies these by the share of IDs that match.
NAMED = 1.0  # a column headed like "sample_id", or a tool's own layout
FIRST = 0.8  # the first column, or the header
OTHER = 0.4  # another column of text
NUMBERED = 0.25  # whole numbers after row numbers
COUNTER = 0.2  # row numbers
UNLIKELY = 0.05  # against the table's own words
SHADOWED = 0.01  # a DataFrame's row numbers, although it has a column of IDs
_SEARCHED_COLUMNS = 100
_FLOAT_ENDING = re.compile(r"(?<=\d)\.0+$")


def only_view(sheet: Sheet) -> View:
    """Samples in rows, named by the first column, or by position in an array."""
    if sheet.positional:
        return View(sheet, counting(sheet.height), np.arange(sheet.height), weight=FIRST)
    return _in_rows(sheet, 0, PLAIN_TABLE, FIRST)


def possible_views(
    sheet: Sheet, wanted: Collection[str] = (), samples_in: str | None = None, id_column: str | None = None
) -> list[View]:
    """Every view that could be meant. `wanted` are the folded names of sample columns that it may hold."""
    if not sheet.height or len(sheet.header) < (1 if sheet.positional else 2):
        problem = "has only one column" if sheet.height and not sheet.indexed else "is empty"
        raise InputError(
            f"{sheet.source.name} {problem}.",
            "A table needs sample IDs and at least one more column, separated by commas, tabs or semicolons.",
        )
    if sheet.positional:
        return [only_view(sheet)]
    layout = sheet.layout
    if samples_in and layout.samples_in not in (None, samples_in):
        layout = PLAIN_TABLE
    lie = samples_in or layout.samples_in
    if id_column is not None:
        views = _keyed(sheet, layout, lie, id_column)
    elif lie == "rows":
        views = [_in_rows(sheet, key, layout, weight) for key, weight in _keys(sheet, layout).items()]
    elif lie == "columns":
        across = _in_columns(sheet, layout, NAMED)
        views = [across, *(view for view in _by_attributes(across) if len(set(view.ids)) > len(view.ids) / 2)]
        if sheet.indexed and not samples_in:  # a tool's table keeps its corner when pandas transposes it
            views.append(_in_rows(sheet, 0, PLAIN_TABLE, UNLIKELY))
    else:
        views = list(_either_way(sheet, layout, wanted))
    return [spelling for view in views for spelling in _spellings(view)]


def _either_way(sheet: Sheet, layout: Layout, wanted: Collection[str]) -> Iterator[View]:
    across = _in_columns(sheet, layout, FIRST)
    lie = _apparent_orientation(across, wanted)
    for key, weight in _keys(sheet, layout).items():
        yield _in_rows(sheet, key, layout, min(weight, UNLIKELY) if lie == "columns" else weight)
    if lie == "rows" or (lie is None and sheet.source.path is None):
        across = replace(across, weight=UNLIKELY)
    yield across


def _keyed(sheet: Sheet, layout: Layout, lie: str | None, name: str) -> list[View]:
    """The views in which the named column identifies the rows, or a named row of attributes the columns."""
    across = [] if lie == "rows" else _by_attributes(_in_columns(sheet, layout, NAMED))
    if rows := [view for view in across if folded(view.variables[view.id_row or 0]) == folded(name)]:
        return rows
    key = next((place for place, heading in enumerate(sheet.header) if folded(heading) == folded(name)), None)
    if key is None:
        raise InputError(
            f'{sheet.source.name} has no column "{name}" to take IDs from.',
            f"Its columns are: {listed(filter(None, sheet.header), 20)}.",
        )
    views = [] if lie == "columns" else [_in_rows(sheet, key, layout, NAMED)]
    keyed = replace(layout, keys=(re.escape(sheet.header[key]),))
    return views if lie == "rows" else [*views, _in_columns(sheet, keyed, NAMED)]


def _by_attributes(across: View) -> list[View]:
    """The view with each row of sample attributes for its IDs."""
    everyone = np.arange(len(across.ids))
    return [
        replace(across, ids=composed(across.cells(row, everyone)), weight=OTHER, id_row=row)
        for row in across.labels
    ]


def _keys(sheet: Sheet, layout: Layout) -> dict[int, float]:
    """The columns that could hold sample IDs, with their weights. A tool's own come first."""
    own = [key for heading in layout.keys for key in matching(heading, sheet.header)]
    others = {key: min(weight, OTHER) if own else weight for key, weight in _id_columns(sheet).items()}
    return dict.fromkeys(own, NAMED) | {key: weight for key, weight in others.items() if key not in own}


def _id_columns(sheet: Sheet) -> dict[int, float]:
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
    if not has_row_numbers(sheet):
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
        return "columns"  # whatever the corner says, a row of labels shows it
    if headings.FEATURE_HEADING.fullmatch(corner) or re.match(r"[a-z]__", names[-1]):
        return "columns"
    if headings.SAMPLE_HEADING.fullmatch(corner) or re.match(r"[a-z]__", header[len(header) // 2]):
        return "rows"
    return None


def _holds_names(sheet: Sheet, position: int) -> bool:
    """Whether a column is text that tells most rows apart."""
    names = {cell for cell in sheet.column(position) if read_cell(cell)[1] == WORD}
    return len(names) > 0.9 * sheet.height


def _in_rows(sheet: Sheet, key: int, layout: Layout, weight: float) -> View:
    return View(sheet, composed(sheet.column(key)), np.arange(sheet.height), key, False, layout, weight)


def _in_columns(sheet: Sheet, layout: Layout, weight: float) -> View:
    header = sheet.header
    counter = has_row_numbers(sheet)
    if keys := [found for heading in layout.keys for found in matching(heading, header)]:
        key, first = keys[0], int(counter or sheet.indexed)
    else:
        key = int(counter and (_holds_names(sheet, 1) or bool(headings.FEATURE_HEADING.fullmatch(header[1]))))
        first = key + 1
    described = {
        key,
        *range(max(first, sheet.described)),
        *(layout.describes(sheet) if layout.describes else ()),
    }
    is_annotation = headings.pattern(f"{layout.annotation}|{headings.FEATURE_ANNOTATION}").fullmatch
    ids = {
        place: name for place, name in enumerate(header) if place not in described and not is_annotation(name)
    }
    for measure in map(headings.pattern, layout.measures):
        if found := {place: match[1] for place, name in ids.items() if (match := measure.fullmatch(name))}:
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
    first = [name for name in view.ids[:20] if name]
    if any(map(ID_ENDING.search, first)):
        bare = replace(view, ids=[ID_ENDING.sub("", name) for name in view.ids])
        return [view, bare] if view.layout is PLAIN_TABLE else [bare, view]
    # Whole numbers that passed through a column of floats.
    if first and 2 * sum(bool(_FLOAT_ENDING.search(name)) for name in first) > len(first):
        return [view, replace(view, ids=[_FLOAT_ENDING.sub("", name) for name in view.ids])]
    return [view]
