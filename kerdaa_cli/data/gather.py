"""The first half of loading: read and join the inputs, and keep the samples that the options ask for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from kerdaa_cli.data.formats.cells import folded
from kerdaa_cli.data.formats.containers import is_path, open_sheet
from kerdaa_cli.data.formats.sheet import Sheet
from kerdaa_cli.data.inputs import Inputs, TableOptions
from kerdaa_cli.data.layouts.distances import distance_view, measure_distances, refuse_distances
from kerdaa_cli.data.layouts.orientation import only_view, possible_views
from kerdaa_cli.data.preparation.features import NAMED, Reserved, measure
from kerdaa_cli.data.preparation.taxonomy import rank_named
from kerdaa_cli.data.samples.columns import Column, Declared, columns_given, find_column, require_column
from kerdaa_cli.data.samples.filters import Condition, Samples, apply_levels, apply_where, conditions
from kerdaa_cli.data.samples.join import Joined, Part, join
from kerdaa_cli.data.samples.repeats import is_cluster, unit_columns
from kerdaa_cli.data.samples.roles import Roles, with_missing_labels, with_missing_numbers
from kerdaa_cli.data.study import Dropped, Measured, Recipe, Source
from kerdaa_cli.data.validation import check_options, names_in, sample_columns
from kerdaa_cli.errors import InputError

_ROLES = ("group", "along", "subject", "strata", "adjust")


@dataclass(frozen=True, eq=False)
class Gathered:
    """The inputs, before any decision that depends on which of these samples are analysed."""

    ids: Sequence[str]  # of all joined samples, which the columns follow
    rows: np.ndarray  # those in use, which the tables follow
    tables: Mapping[str, Measured]  # by side
    asked: Mapping[str, Recipe]  # by side, with "auto" still open
    roles: Roles
    units: Sequence[Column]  # that could make the samples dependent
    incomplete: np.ndarray  # the rows that a gap in a covariate cost
    rank: str | None
    metadata: Source | None
    dropped: Sequence[Dropped]
    notes: Sequence[str]
    options: Mapping[str, Any]


def gather(inputs: Inputs) -> Gathered:
    check_options(inputs)
    rank = None if inputs.rank is None else rank_named(str(inputs.rank))
    where = conditions(inputs.where)
    joined, parts, found, filters = _join(inputs, where)
    samples = Samples(joined.ids, np.arange(len(joined.ids)), list(joined.dropped))
    samples.require_some("Check the sample IDs.")
    spelled = apply_where(samples, filters)
    roles = _roles(samples, found, inputs.levels)
    incomplete = _drop_incomplete(samples, roles)

    sheet = parts.pop("metadata", None)
    units = unit_columns([sheet, *parts.values()] if sheet else list(parts.values()))
    if roles.subject and inputs.independent and not any(map(is_cluster, units)):
        raise InputError("--subject and --independent contradict each other.", "Pass one of them.")
    reserved = _reserved([*roles.columns, *(column for column, _ in filters)], units, sheet, parts)
    tables = {}
    for asked in inputs.tables:
        view, used = parts[asked.side].view, parts[asked.side].samples[samples.rows]
        distances = asked.distances is not None
        tables[asked.side] = measure_distances(view, used) if distances else measure(view, used, reserved)
    return Gathered(
        ids=joined.ids,
        rows=samples.rows,
        tables=tables,
        asked={asked.side: _recipe(asked, inputs, tables) for asked in inputs.tables},
        roles=roles,
        units=() if inputs.independent else units,
        incomplete=incomplete,
        rank=rank,
        metadata=sheet.view.source() if sheet else None,
        dropped=samples.dropped,
        notes=joined.notes,
        options={
            "group": [column.name for column in roles.groups],
            "along": roles.along and roles.along.name,
            "levels": roles.levels,
            "where": spelled,
            "missing": inputs.missing,
            "min_prevalence": float(inputs.min_prevalence),
            "rank": rank,
            "subject": roles.subject and roles.subject.name,
            "strata": roles.strata and roles.strata.name,
            "adjust": [column.name for column in roles.covariates],
            **{kind.value: names_in(getattr(inputs, kind.value)) for kind in Declared},
            "independent": bool(inputs.independent),
        },
    )


def _open(inputs: Inputs) -> dict[str, Sheet]:
    """The sheets of X, Y and the metadata. A file that is named twice is read once."""
    given = {asked.side: (asked.option, asked.given) for asked in inputs.tables}
    if inputs.metadata is not None:
        given["metadata"] = ("metadata", inputs.metadata)
    sheets: dict[str, Sheet] = {}
    files: dict[str, Sheet] = {}
    for key, (name, value) in given.items():
        sheet = files.get(str(value)) if is_path(value) else None
        sheets[key] = sheet or open_sheet(value, name, ragged=key == "metadata")
        if is_path(value):
            files[str(value)] = sheets[key]
    return sheets


def _join(
    inputs: Inputs, where: Sequence[Condition]
) -> tuple[Joined, dict[str, Part], dict[str, list[Column]], list[tuple[Column, Condition]]]:
    """The join, its tables, the sample columns of each role, and the column of each condition."""
    sheets = _open(inputs)
    lengths = [sheet.height for sheet in sheets.values()]
    asked = {role: sample_columns(getattr(inputs, role), role, lengths) for role in _ROLES}
    entries = [entry for role in _ROLES for entry in asked[role]]
    names = [*(entry for entry in entries if isinstance(entry, str)), *(one.column for one in where)]
    wanted = {folded(name) for name in names}
    views = []
    for table in inputs.tables:
        if table.distances is None:
            refuse_distances(sheets[table.side], table.side)
            views.append(possible_views(sheets[table.side], () if "metadata" in sheets else wanted))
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
    return joined, parts, _declared(found, inputs, find), [(find(one.column), one) for one in where]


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


def _roles(samples: Samples, found: Mapping[str, list[Column]], wanted: Any) -> Roles:
    """The columns with their missing values left empty. Drops the samples that `--levels` leaves out."""
    groups = list(map(with_missing_labels, found["group"]))
    along = list(map(with_missing_numbers, found["along"]))
    levels = None
    if wanted is not None and groups:
        groups[0], levels = apply_levels(samples, found["group"][0], wanted)
    elif wanted is not None and along:
        along[0], levels = apply_levels(samples, found["along"][0], wanted)
    elif wanted is not None:
        raise InputError("--levels needs a group column.", "Pass --group or --along as well.")
    return Roles(
        groups=groups,
        subject=next(iter(found["subject"]), None),
        strata=next(iter(found["strata"]), None),
        covariates=list(map(with_missing_numbers, found["adjust"])),
        along=next(iter(along), None),
        levels=levels,
    )


def _drop_incomplete(samples: Samples, roles: Roles) -> np.ndarray:
    """Drop the samples that lack a sample column's value. Returns those that lack only a covariate's."""
    incomplete = []
    for column in roles.columns:
        if "" in (cells := column.at(samples.rows)):
            empty = np.array([not cell for cell in cells])
            if column in roles.covariates:
                incomplete += samples.rows[empty].tolist()
            samples.drop(empty, f"no value for {column.name}")
    return np.array(incomplete, int)


def _reserved(
    named: Sequence[Column], units: Sequence[Column], sheet: Part | None, tables: Mapping[str, Part]
) -> Reserved:
    always = {folded(column.name): "a subject ID" for column in units}
    always |= {folded(column.name): NAMED for column in named if not column.name.isdecimal()}
    if not sheet or any(part.view.sheet is sheet.view.sheet for part in tables.values()):
        return Reserved(always)
    names = [name for name in sheet.view.variables.values() if name and not name.isdecimal()]
    return Reserved(always, dict.fromkeys(map(folded, names), f"also in {sheet.view.name}"))


def _recipe(asked: TableOptions, inputs: Inputs, tables: Mapping[str, Measured]) -> Recipe:
    names = [_file_name(table.source) for table in tables.values()]
    own = _file_name(tables[asked.side].source)
    name = asked.name or (own if own and names.count(own) == 1 else asked.side.upper())
    recipe = Recipe(asked.transform, "as asked", asked.metric, name=name, named=bool(asked.name))
    if asked.distances is not None:
        return replace(recipe, transform="none", reason="it is a distance matrix", metric="precomputed")
    return replace(recipe, missing=inputs.missing, min_prevalence=inputs.min_prevalence)


def _file_name(source: Source) -> str | None:
    """None for an array or a pipe."""
    path = source.path
    if path in (None, "-") or str(path).startswith(("/dev/fd/", "/dev/stdin", "/proc/")):
        return None
    return Path(str(path)).name
