"""From the input options to a Study."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kerdaa_cli.data.formats.cells import MISSING_WORDS, folded
from kerdaa_cli.data.formats.containers import is_path, open_sheet
from kerdaa_cli.data.formats.sheet import Sheet
from kerdaa_cli.data.inputs import Inputs
from kerdaa_cli.data.layouts.distances import distance_view, measure_distances, refuse_distances
from kerdaa_cli.data.layouts.orientation import only_view, possible_views
from kerdaa_cli.data.preparation.features import NAMED, measure, without_copies
from kerdaa_cli.data.preparation.taxonomy import rank_named, require_ranked
from kerdaa_cli.data.preparation.transforms import choose_transform, holds_counts, prepare
from kerdaa_cli.data.samples import columns
from kerdaa_cli.data.samples.columns import Column
from kerdaa_cli.data.samples.join import Joined, Part, join
from kerdaa_cli.data.study import Dropped, Measured, Recipe, Study
from kerdaa_cli.data.validation import check_options, conditions, sample_columns
from kerdaa_cli.errors import InputError

_ROLES = ("group", "subject", "strata", "adjust")


@dataclass(eq=False)
class _Samples:
    """The joined samples that are still in use, and those that have been dropped."""

    ids: Sequence[str]
    rows: np.ndarray
    dropped: list[Dropped]

    def drop(self, unwanted: Iterable[bool], reason: str, remedy: str = "Check the sample columns.") -> None:
        mask = np.fromiter(unwanted, bool, len(self.rows))
        self.dropped += [Dropped(self.ids[row], reason) for row in self.rows[mask]]
        self.rows = self.rows[~mask]
        self.require_some(remedy)

    def require_some(self, remedy: str) -> None:
        if len(self.rows) < 2:
            reasons = Counter(entry.reason for entry in self.dropped)
            dropped = "".join(f" Dropped {count:,}: {reason}." for reason, count in reasons.items())
            left = "Only one sample is" if len(self.rows) else "No sample is"
            raise InputError(f"{left} left.{dropped}", remedy)

    def used(self) -> tuple[str, ...]:
        return tuple(self.ids if len(self.rows) == len(self.ids) else [self.ids[row] for row in self.rows])


def load_study(inputs: Inputs, *, composition: str = "clr", check_subjects: bool = True) -> Study:
    """Read, join, filter and transform. `composition` is the transform that `auto` picks for one."""
    check_options(inputs)
    rank = None if inputs.rank is None else rank_named(str(inputs.rank))
    joined, tables, roles, filters = _gather(inputs)
    samples = _Samples(joined.ids, np.arange(len(joined.ids)), list(joined.dropped))
    samples.require_some("Check the sample IDs.")
    where = _apply_where(samples, filters)
    levels = _apply_levels(samples, roles["group"], inputs)
    numeric = _drop_incomplete(samples, roles)

    sheet = tables.pop("metadata", None)
    subjects = columns.subject_columns([sheet, *tables.values()] if sheet else list(tables.values()))
    named = [*(column for role in _ROLES for column in roles[role]), *(column for column, _ in filters)]
    read = _measure(tables, samples, _reserved(named, subjects, sheet, tables), rank)
    recipes = {side: _recipe(inputs, side, table, composition) for side, table in read.items()}
    if inputs.missing == "drop-samples":
        read = _drop_samples_with_gaps(samples, read)

    rows, ids = samples.rows, samples.used()
    notes = [*joined.notes, *(note for table in read.values() for note in table.notes)]
    for column in roles["subject"]:
        columns.refuse_unknown_subjects(column, rows)
    for column in (*roles["subject"], *roles["strata"], *roles["adjust"]):
        notes += columns.placeholder_notes(column, rows)
    groups = [
        columns.as_factor(column, rows, None if place else levels)
        for place, column in enumerate(roles["group"])
    ]
    if not roles["subject"] and not inputs.independent:
        compared = {column.name for column in roles["group"]}
        for column in subjects:
            if column.name not in compared and (objection := columns.repeated_subjects(column, rows)):
                if check_subjects:
                    raise objection
                notes.append(f"{objection.problem} {objection.remedy}")
    prepared = {side: prepare(table, ids, recipes[side]) for side, table in read.items()}
    names = {role: [column.name for column in roles[role]] for role in _ROLES}
    return Study(
        ids=ids,
        x=prepared["x"],
        y=prepared.get("y"),
        groups=tuple(groups),
        subject=columns.as_factor(roles["subject"][0], rows) if roles["subject"] else None,
        strata=columns.as_factor(roles["strata"][0], rows) if roles["strata"] else None,
        covariates=tuple(
            columns.as_covariate(column, rows, joined.ids, numeric[column]) for column in roles["adjust"]
        ),
        metadata=sheet.view.source() if sheet else None,
        dropped=tuple(samples.dropped),
        notes=tuple(notes),
        options={
            "group": names["group"],
            "levels": levels,
            "where": where,
            "missing": inputs.missing,
            "min_prevalence": float(inputs.min_prevalence),
            "rank": rank,
            "subject": next(iter(names["subject"]), None),
            "strata": next(iter(names["strata"]), None),
            "adjust": names["adjust"],
            "independent": bool(inputs.independent),
        },
    )


def _open_tables(inputs: Inputs) -> dict[str, Sheet]:
    """The sheets of X, Y and the metadata. A file that is named twice is read once."""
    sheets: dict[str, Sheet] = {}
    files: dict[str, Sheet] = {}
    for key in ("x", "x_distances", "y", "y_distances", "metadata"):
        if (value := getattr(inputs, key, None)) is not None:
            sheet = files.get(str(value)) if is_path(value) else None
            sheets[key] = sheet or open_sheet(value, key, ragged=key == "metadata")
            if is_path(value):
                files[str(value)] = sheets[key]
    return sheets


def _gather(
    inputs: Inputs,
) -> tuple[Joined, dict[str, Part], dict[str, list[Column]], list[tuple[Column, list[str]]]]:
    """The join, its tables, the sample columns of each role, and the columns and values of `where`."""
    where = conditions(inputs.where)
    sheets = _open_tables(inputs)
    lengths = [sheet.height for sheet in sheets.values()]
    asked = {role: sample_columns(getattr(inputs, role), role, lengths) for role in _ROLES}
    entries = [entry for role in _ROLES for entry in asked[role]]
    names = [*(entry for entry in entries if isinstance(entry, str)), *(name for name, _ in where)]
    wanted = {folded(name) for name in names}
    views = []
    for key, sheet in sheets.items():
        if key in ("x", "y"):
            refuse_distances(sheet, key)
        held = wanted if key == "metadata" or "metadata" not in sheets else ()
        views.append([distance_view(sheet)] if key.endswith("distances") else possible_views(sheet, held))
    joined = join(views, [only_view(entry) for entry in entries if isinstance(entry, Sheet)])
    tables = dict(zip(sheets, joined.parts, strict=False))
    vectors = iter(joined.parts[len(sheets) :])
    holders = [tables[key] for key in ("metadata", "x", "y") if key in tables]
    holders = [part for part in holders if part is tables.get("metadata") or not part.view.sheet.positional]

    def find(name: str) -> Column:
        return columns.require_column(name, holders, has_metadata="metadata" in sheets)

    def resolve(entry: str | Sheet, role: str) -> list[Column]:
        if isinstance(entry, str):
            several = role == "adjust" and "," in entry and not columns.find_column(entry, holders)
            return (
                [find(name.strip()) for name in entry.split(",") if name.strip()]
                if several
                else [find(entry)]
            )
        return columns.columns_given(next(vectors))

    roles = {role: [column for entry in asked[role] for column in resolve(entry, role)] for role in _ROLES}
    for role in ("subject", "strata"):
        if len(roles[role]) > 1:
            raise InputError(f"--{role} takes one column, not {len(roles[role])}.", "Combine them into one.")
    for role, found in roles.items():
        if len({(column.name, *column.cells) for column in found}) < len(found):
            raise InputError(f"--{role} names a column twice.", "Name each column once.")
    return joined, tables, roles, [(find(name), values) for name, values in where]


def _apply_where(samples: _Samples, filters: Sequence[tuple[Column, list[str]]]) -> list[str]:
    """Keep the samples with one of each column's values. Returns the conditions as the data spell them."""
    merged: dict[str, tuple[Column, list[str]]] = {}
    for column, values in filters:
        merged.setdefault(column.name, (column, []))[1].extend(values)
    everyone, spelled = samples.rows, []
    for column, values in merged.values():
        kept = columns.pick_levels(column, everyone, values, "--where")
        spelled += [f"{column.name}={value}" for value in kept]
        samples.drop(
            (cell not in kept for cell in column.at(samples.rows)), f"{column.name} not {' or '.join(kept)}"
        )
    return spelled


def _apply_levels(samples: _Samples, groups: Sequence[Column], inputs: Inputs) -> list[str] | None:
    if inputs.levels is None:
        return None
    if not groups:
        raise InputError("--levels needs a group column.", "Pass --group as well.")
    column = groups[0]
    levels = columns.pick_levels(column, samples.rows, inputs.levels, "--levels")
    if not levels or len(set(levels)) < len(levels):
        raise InputError("--levels must name each level once.", "Write it as in --levels treated,control.")
    samples.drop(
        (cell not in ("", *levels) for cell in column.at(samples.rows)), f"{column.name} not in --levels"
    )
    return levels


def _drop_incomplete(samples: _Samples, roles: Mapping[str, Sequence[Column]]) -> dict[Column, bool]:
    """Drop the samples that lack a sample column's value. Returns which covariates are numeric."""
    numeric = {}
    for role in _ROLES:
        for column in roles[role]:
            numeric[column] = role == "adjust" and columns.is_numeric(column, samples.rows, samples.ids)
            absent = MISSING_WORDS if numeric[column] else ("",)
            samples.drop([cell in absent for cell in column.at(samples.rows)], f"no value for {column.name}")
    return numeric


def _reserved(
    named: Sequence[Column], subjects: Sequence[Column], sheet: Part | None, tables: Mapping[str, Part]
) -> dict[str, str]:
    """The folded names that cannot be features, and why."""
    reserved = {folded(column.name): "a subject ID" for column in subjects}
    reserved |= {folded(column.name): NAMED for column in named if not column.name.isdecimal()}
    if sheet and all(part.view.sheet is not sheet.view.sheet for part in tables.values()):
        names = [name for name in sheet.view.variables.values() if name and not name.isdecimal()]
        reserved |= dict.fromkeys(map(folded, names), f"also in {sheet.view.name}")
    return reserved


def _measure(
    tables: Mapping[str, Part], samples: _Samples, reserved: Mapping[str, str], rank: str | None
) -> dict[str, Measured]:
    """X and Y as read, by side."""
    read = {}
    for key, part in tables.items():
        used = part.samples[samples.rows]
        distances = key.endswith("distances")
        read[key[0]] = (
            measure_distances(part.view, used) if distances else measure(part.view, used, reserved, rank)
        )
    if len(read) == 2 and not any(part.view.sheet.positional for part in tables.values()):
        read["x"], read["y"] = without_copies(read["x"], read["y"])
    require_ranked(list(read.values()), rank)
    return read


def _recipe(inputs: Inputs, side: str, table: Measured, composition: str) -> Recipe:
    if not table.features:
        return Recipe("none", "it is a distance matrix", "precomputed")
    transform, reason, metric = (
        getattr(inputs, f"{side}_transform"),
        "as asked",
        getattr(inputs, f"{side}_metric"),
    )
    counts = holds_counts(table)
    if transform == "auto":
        transform, reason = choose_transform(table, counts, metric, composition)
    return Recipe(transform, reason, metric, inputs.missing, inputs.min_prevalence, counts)


def _drop_samples_with_gaps(samples: _Samples, read: Mapping[str, Measured]) -> dict[str, Measured]:
    before, remedy = samples.rows, "Choose another --missing: half-min, zero or drop-features."
    for table in read.values():
        absent = np.isnan(table.values)
        # A feature that no sample has is dropped instead.
        gaps = absent[:, ~absent.all(axis=0)].any(axis=1)
        samples.drop(gaps[np.isin(before, samples.rows)], f"missing cells in {table.source.name}", remedy)
    return {side: table.take(np.flatnonzero(np.isin(before, samples.rows))) for side, table in read.items()}
