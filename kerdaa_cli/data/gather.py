"""The first half of loading: read and join the inputs, and keep the samples that the options ask for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from kerdaa_cli.data.formats.cells import folded
from kerdaa_cli.data.formats.paths import is_path
from kerdaa_cli.data.inputs import Inputs, TableOptions
from kerdaa_cli.data.layouts.distances import measure_distances
from kerdaa_cli.data.layouts.opening import open_sheet
from kerdaa_cli.data.lookup import Found, look_up
from kerdaa_cli.data.naming.annotations import Annotated, annotate
from kerdaa_cli.data.naming.lineages import rank_named
from kerdaa_cli.data.picks import Picks, picked
from kerdaa_cli.data.preparation.features import NAMED, Rulings, measure
from kerdaa_cli.data.samples.columns import Column, Declared
from kerdaa_cli.data.samples.controls import controls, names_controls
from kerdaa_cli.data.samples.filters import Samples, apply_levels, apply_where
from kerdaa_cli.data.samples.join import Part
from kerdaa_cli.data.samples.repeats import is_cluster, unit_columns
from kerdaa_cli.data.samples.roles import Roles, with_missing_labels, with_missing_numbers
from kerdaa_cli.data.study import Dropped, Measured, Recipe, Source
from kerdaa_cli.data.validation import check_options, names_in
from kerdaa_cli.errors import InputError, listed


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


@dataclass(frozen=True, eq=False)
class _Side:
    """X or Y, before its cells are read."""

    asked: TableOptions
    part: Part
    about: Annotated
    excluded: Picks
    kept: Picks


def gather(inputs: Inputs) -> Gathered:
    check_options(inputs)
    rank = None if inputs.rank is None else rank_named(str(inputs.rank))
    found = look_up(inputs)
    joined, sides = found.joined, [_side(asked, found.tables[asked.side]) for asked in inputs.tables]
    samples = Samples(joined.ids, np.arange(len(joined.ids)), list(joined.dropped))
    sizes = (f"{part.view.name} has {len(part.view.ids):,}" for part in joined.parts)
    samples.require_some(f"A test needs several samples that are in every input, and {listed(sizes)}.")
    spelled = apply_where(samples, found.filters)
    notes = _drop_non_samples(samples, sides, found, inputs.levels)
    wider = samples.rows
    roles = _roles(samples, found.columns, inputs.levels)
    incomplete = _drop_incomplete(samples, roles)

    units = unit_columns(found.holders, found.metadata)
    if roles.subject and inputs.independent and not any(map(is_cluster, units)):
        raise InputError("--subject and --independent contradict each other.", "Pass one of them.")
    rulings = _rulings(found, roles, units)
    tables = {
        side.asked.side: _read(side, samples.rows, wider, rulings, inputs.missing_code) for side in sides
    }
    return Gathered(
        ids=joined.ids,
        rows=samples.rows,
        tables=tables,
        asked={asked.side: _recipe(asked, inputs, tables) for asked in inputs.tables},
        roles=roles,
        units=() if inputs.independent else units,
        incomplete=incomplete,
        rank=rank,
        metadata=found.metadata.view.source() if found.metadata else None,
        dropped=samples.dropped,
        notes=(*joined.notes, *notes),
        options={
            "group": [column.name for column in roles.groups],
            "along": roles.along and roles.along.name,
            "levels": roles.levels,
            "where": spelled,
            "missing": inputs.missing,
            "missing_code": inputs.missing_code,
            "min_prevalence": float(inputs.min_prevalence),
            "rank": rank,
            "subject": roles.subject and roles.subject.name,
            "strata": roles.strata and roles.strata.name,
            "adjust": [column.name for column in roles.covariates],
            **{kind.value: names_in(getattr(inputs, kind.value)) for kind in Declared},
            "independent": bool(inputs.independent),
            **{name: value for side in sides for name, value in _table_options(side.asked).items()},
        },
    )


def _side(asked: TableOptions, part: Part) -> _Side:
    view, given = part.view, asked.annotations
    about = annotate(
        view, None if given is None else open_sheet(given, f"{asked.side}_annotations", ragged=True)
    )
    excluded, kept = (
        picked(value, f"--{asked.side}-{option}", view, about.names)
        for option, value in (("exclude", asked.exclude), ("keep", asked.keep))
    )
    return _Side(asked, part, about, excluded, kept)


def _drop_non_samples(samples: Samples, sides: Sequence[_Side], found: Found, levels: Any) -> list[str]:
    """Drop what the user excludes, and blanks, pools and summaries. Returns a note for each kind of those."""
    for side in (side for side in sides if side.excluded.samples):
        unwanted = (samples.ids[row] in side.excluded.samples for row in samples.rows.tolist())
        samples.drop(unwanted, f"named in --{side.asked.side}-exclude")
    if not found.holders:
        return []
    tables = [side.part for side in sides if side.part in found.holders]
    reasons = controls(samples.ids, samples.rows, tables, found.holders, found.columns["group"])
    kept = {name for side in sides for name in side.kept.samples}
    # Controls that --where or --levels asks for by their label are wanted.
    labels = [(column, condition.values) for column, condition in found.filters if condition.relation == "="]
    labels += [(column, tuple(names_in(levels))) for column in found.columns["group"][:1]]
    asked = [(column, {folded(label) for label in own if names_controls(label)}) for column, own in labels]
    reasons = {
        row: why
        for row, why in reasons.items()
        if samples.ids[row] not in kept and not any(folded(column.cells[row]) in own for column, own in asked)
    }
    notes = []
    for why in dict.fromkeys(reasons.values()):
        names = [samples.ids[row] for row, own in reasons.items() if own == why]
        notes.append(f"Not used as a sample, being {why}: {listed(names)}. See --x-keep.")
        samples.drop((reasons.get(row) == why for row in samples.rows.tolist()), why)
    return notes


def _read(side: _Side, rows: np.ndarray, wider: np.ndarray, rulings: Rulings, code: float | None) -> Measured:
    view, samples = side.part.view, side.part.samples
    if side.asked.distances is not None:
        return measure_distances(view, samples[rows])
    excluded = dict.fromkeys(side.excluded.variables, f"named in --{side.asked.side}-exclude")
    rulings = replace(rulings, excluded=excluded, kept=side.kept.variables)
    table = measure(view, samples[rows], side.about, rulings, beside=samples[wider])
    if code is not None and (coded := table.values == code).any():
        return replace(table, values=np.where(coded, np.nan, table.values))
    return table


def _table_options(asked: TableOptions) -> dict[str, Any]:
    """Those that were given and that the table's own record does not show, as JSON values."""
    given = {
        "annotations": str(asked.annotations) if is_path(asked.annotations) else None,
        "exclude": names_in(asked.exclude) or None,
        "keep": names_in(asked.keep) or None,
        "min_prevalence": asked.min_prevalence,
        "min_abundance": asked.min_abundance or None,
    }
    return {f"{asked.side}_{name}": value for name, value in given.items() if value is not None}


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


def _rulings(found: Found, roles: Roles, units: Sequence[Column]) -> Rulings:
    named = [*roles.columns, *(column for column, _ in found.filters)]
    reserved = {folded(column.name): "a subject ID" for column in units}
    reserved |= {folded(column.name): NAMED for column in named if not column.name.isdecimal()}
    sheet = found.metadata.view if found.metadata else None
    if not sheet or any(part.view.sheet is sheet.sheet for part in found.tables.values()):
        return Rulings(reserved)
    names = [name for name in sheet.variables.values() if name and not name.isdecimal()]
    return Rulings(reserved, dict.fromkeys(map(folded, names), f"also in {sheet.name}"))


def _recipe(asked: TableOptions, inputs: Inputs, tables: Mapping[str, Measured]) -> Recipe:
    names = [_file_name(table.source) for table in tables.values()]
    own = _file_name(tables[asked.side].source)
    name = asked.name or (own if own and names.count(own) == 1 else asked.side.upper())
    recipe = Recipe(asked.transform, "as asked", asked.metric, name=name, named=bool(asked.name))
    if asked.distances is not None:
        return replace(recipe, transform="none", reason="it is a distance matrix", metric="precomputed")
    prevalence = inputs.min_prevalence if asked.min_prevalence is None else asked.min_prevalence
    return replace(
        recipe, missing=inputs.missing, min_prevalence=prevalence, min_abundance=asked.min_abundance
    )


def _file_name(source: Source) -> str | None:
    """None for an array or a pipe."""
    path = source.path
    if path in (None, "-") or str(path).startswith(("/dev/fd/", "/dev/stdin", "/proc/")):
        return None
    return Path(str(path)).name
