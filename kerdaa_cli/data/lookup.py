"""Open the inputs, join them, and look up the sample columns that the options name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kerdaa_cli.data.formats.cells import folded
from kerdaa_cli.data.formats.paths import is_path
from kerdaa_cli.data.formats.sheet import Sheet
from kerdaa_cli.data.inputs import Inputs
from kerdaa_cli.data.layouts.distances import distance_view, refuse_distances
from kerdaa_cli.data.layouts.opening import open_sheet
from kerdaa_cli.data.layouts.orientation import only_view, possible_views
from kerdaa_cli.data.samples.columns import Column, Declared, columns_given, find_column, require_column
from kerdaa_cli.data.samples.filters import Condition, conditions
from kerdaa_cli.data.samples.join import Joined, Part, join
from kerdaa_cli.data.validation import names_in, sample_columns
from kerdaa_cli.errors import InputError

_ROLES = ("group", "along", "subject", "strata", "adjust")


@dataclass(frozen=True, eq=False)
class Found:
    joined: Joined
    tables: Mapping[str, Part]  # by side
    metadata: Part | None
    holders: Sequence[Part]  # the inputs that can have sample columns, in the order of search
    columns: Mapping[str, list[Column]]  # by option
    filters: Sequence[tuple[Column, Condition]]


def _open(inputs: Inputs) -> dict[str, Sheet]:
    """The sheets of X, Y and the metadata. A file that is named twice is read once."""
    given = {asked.side: (asked.option, asked.given) for asked in inputs.tables}
    if inputs.metadata is not None:
        given["metadata"] = ("metadata", inputs.metadata)
    turned = {asked.side for asked in inputs.tables if asked.samples_in == "columns"}
    sheets: dict[str, Sheet] = {}
    files: dict[str, Sheet] = {}
    for key, (name, value) in given.items():
        sheet = files.get(str(value)) if is_path(value) else None
        sheets[key] = sheet or open_sheet(value, name, ragged=key == "metadata")
        if key in turned and sheets[key].positional:
            sheets[key] = open_sheet(np.transpose(value), name)  # type: ignore[arg-type]
        if is_path(value):
            files[str(value)] = sheets[key]
    return sheets


def look_up(inputs: Inputs) -> Found:
    where = conditions(inputs.where)
    sheets = _open(inputs)
    lengths = [sheet.height for sheet in sheets.values()]
    asked = {role: sample_columns(getattr(inputs, role), role, lengths) for role in _ROLES}
    entries = [entry for role in _ROLES for entry in asked[role]]
    names = [*(entry for entry in entries if isinstance(entry, str)), *(one.column for one in where)]
    wanted = {folded(name) for name in names}
    views = []
    for table in inputs.tables:
        if table.distances is None:
            sheet, held = sheets[table.side], () if "metadata" in sheets else wanted
            refuse_distances(sheet, table.side)
            views.append(possible_views(sheet, held, table.samples_in, table.id_column))
        else:
            views.append([distance_view(sheets[table.side])])
    if "metadata" in sheets:
        views.append(possible_views(sheets["metadata"], wanted))
    joined = join(views, [only_view(entry) for entry in entries if isinstance(entry, Sheet)])
    parts = dict(zip(sheets, joined.parts, strict=False))
    vectors = iter(joined.parts[len(sheets) :])
    labelled = [parts[table.side] for table in inputs.tables if table.distances is None]
    holders = [parts["metadata"]] if "metadata" in parts else []
    holders += [part for part in labelled if not part.view.sheet.positional]

    def find(name: str) -> Column:
        return require_column(name, holders, has_metadata="metadata" in sheets)

    def resolve(entry: str | Sheet, role: str) -> list[Column]:
        if not isinstance(entry, str):
            return columns_given(next(vectors))
        several = role == "adjust" and "," in entry and not find_column(entry, holders)
        return list(map(find, names_in(entry))) if several else [find(entry)]

    found = {role: [column for entry in asked[role] for column in resolve(entry, role)] for role in _ROLES}
    for role, columns in found.items():
        if role in ("along", "subject", "strata") and len(columns) > 1:
            raise InputError(f"--{role} takes one column, not {len(columns)}.", "Combine them into one.")
        if len(columns) > 1 and len({(column.name, *column.cells) for column in columns}) < len(columns):
            raise InputError(f"--{role} names a column twice.", "Name each column once.")
    metadata, filters = parts.pop("metadata", None), [(find(one.column), one) for one in where]
    return Found(joined, parts, metadata, holders, _declared(found, inputs, find), filters)


def _declared(
    found: Mapping[str, list[Column]], inputs: Inputs, find: Callable[[str], Column]
) -> dict[str, list[Column]]:
    """The columns, with what --categorical and --numeric say of them."""
    in_use = {folded(column.name) for columns in found.values() for column in columns}
    kinds: dict[str, Declared] = {}
    for kind in Declared:
        for name in names_in(getattr(inputs, kind.value), in_use):
            if folded(name) not in in_use:
                find(name)
            if kinds.setdefault(folded(name), kind) is not kind:
                raise InputError(f'"{name}" is in both --categorical and --numeric.', "Name it in one.")
    return {
        role: [
            replace(column, declared=kinds.get(folded(column.name), column.declared)) for column in columns
        ]
        for role, columns in found.items()
    }
