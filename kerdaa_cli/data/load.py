"""From the input options to a Study.

Every decision that depends on the samples in use is taken in `assemble`, which `select` runs too.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kerdaa_cli.data.gather import Gathered, gather
from kerdaa_cli.data.inputs import Inputs
from kerdaa_cli.data.naming.taxonomy import at_rank, require_ranked
from kerdaa_cli.data.preparation import auto, missing_cells, screening
from kerdaa_cli.data.preparation.formulas import CLOSING
from kerdaa_cli.data.preparation.transforms import prepare
from kerdaa_cli.data.samples.filters import Samples
from kerdaa_cli.data.samples.repeats import objections, refuse_unknown_subjects
from kerdaa_cli.data.samples.roles import (
    Roles,
    as_along,
    as_covariate,
    as_factor,
    as_groups,
    placeholder_notes,
)
from kerdaa_cli.data.study import Measured, Recipe, Study
from kerdaa_cli.errors import InputError


@dataclass(frozen=True, eq=False)
class Origin:
    """What a study was made from, and how."""

    gathered: Gathered
    composition: str
    inspecting: bool


def load_study(inputs: Inputs, *, composition: str = "clr", inspecting: bool = False) -> Study:
    """Read, join, filter and transform. `composition` is the transform that `auto` picks for one.

    When `inspecting`, what would stop a test to ask the user, such as missing cells, is a note instead.
    """
    gathered = gather(inputs)
    samples = Samples(gathered.ids, gathered.rows, list(gathered.dropped))
    study = assemble(Origin(gathered, composition, inspecting), samples)
    roles = gathered.roles
    if roles.levels:
        column = roles.groups[0] if roles.groups else roles.along
        assert column is not None
        present = set(column.at(samples.rows))
        if lost := [level for level in roles.levels if level not in present]:
            raise InputError(
                f'{column}: no sample with "{lost[0]}" is left.', "They all have missing values. Check them."
            )
    return study


def assemble(origin: Origin, samples: Samples) -> Study:
    gathered, roles, notes = origin.gathered, origin.gathered.roles, list(origin.gathered.notes)

    def stop(objection: InputError | None) -> None:
        if objection and not origin.inspecting:
            raise objection
        if objection:
            notes.append(f"{objection.problem} {objection.remedy}")

    tables = _tables(gathered, samples.rows, stop)
    notes += [note for table in tables.values() for note in table.notes]
    recipes = {}
    for side, table in tables.items():
        recipes[side] = asked = gathered.asked[side]
        if table.features:
            recipes[side] = auto.settled(asked, table, origin.composition)
        if table.features and asked.transform == "auto":
            stop(auto.doubt(table, recipes[side], origin.composition, side))
        if objection := missing_cells.objection(table, samples.used(), recipes[side].missing):
            stop(objection)
            recipes[side] = replace(recipes[side], missing="shown")
    tables = _drop_samples_with_gaps(samples, tables, recipes)

    rows, ids = samples.rows, samples.used()
    if roles.subject:
        refuse_unknown_subjects(roles.subject, rows)
    for column in filter(None, (roles.subject, roles.strata, *roles.covariates)):
        notes += placeholder_notes(column, rows)
    orders: list[Sequence[str] | None] = [roles.levels, *[None] * len(roles.groups)]
    groups = [as_groups(column, rows, order) for column, order in zip(roles.groups, orders, strict=False)]
    for objection in objections(gathered.units, roles, rows):
        stop(objection)
    prepared = {side: prepare(table, ids, recipes[side]) for side, table in tables.items()}
    return Study(
        ids=ids,
        x=prepared["x"],
        y=prepared.get("y"),
        groups=tuple(groups),
        subject=as_factor(roles.subject, rows) if roles.subject else None,
        strata=as_factor(roles.strata, rows) if roles.strata else None,
        covariates=tuple(as_covariate(column, rows, gathered.ids) for column in roles.covariates),
        along=as_along(roles.along, rows, gathered.ids, orders[len(groups)]) if roles.along else None,
        covariate_gaps=_covariate_gaps(roles, gathered.incomplete, rows),
        metadata=gathered.metadata,
        dropped=tuple(samples.dropped),
        notes=tuple(notes),
        options=gathered.options,
        origin=origin,
    )


def _tables(
    gathered: Gathered, rows: np.ndarray, stop: Callable[[InputError | None], None]
) -> dict[str, Measured]:
    """X and Y of these samples, with only their measurements, at the chosen rank."""
    tables = {
        side: table.take(np.searchsorted(gathered.rows, rows)) for side, table in gathered.tables.items()
    }
    screened = [side for side, table in tables.items() if table.labelled and table.features]
    if len(screened) == 2:
        tables["x"], tables["y"] = screening.without_copies(tables["x"], tables["y"])
    groups = {column.name: column.at(rows) for column in gathered.roles.groups} if screened else {}
    for side, table in tables.items():
        if not table.features:
            continue
        transform = gathered.asked[side].transform
        stop(screening.code_objection(table, side))
        if table.labelled:
            table = screening.without_group_labels(table, groups)
        if table.labelled and transform in ("auto", *CLOSING):
            table = screening.without_decimals(table)
        if transform in ("auto", "log", *CLOSING):
            table = screening.with_small_negatives_low(table)
        tables[side] = at_rank(auto.as_community(table), gathered.rank)
    require_ranked(list(tables.values()), gathered.rank)
    return tables


def _drop_samples_with_gaps(
    samples: Samples, tables: Mapping[str, Measured], recipes: Mapping[str, Recipe]
) -> dict[str, Measured]:
    before = samples.rows
    for side, table in tables.items():
        if (lost := missing_cells.lost_samples(table, recipes[side].missing)).any():
            reason = f"missing cells in {table.source.name}"
            samples.drop(lost[np.isin(before, samples.rows)], reason, missing_cells.CHOOSE_ANOTHER)
    return {side: table.take(np.searchsorted(before, samples.rows)) for side, table in tables.items()}


def _covariate_gaps(roles: Roles, incomplete: np.ndarray, rows: np.ndarray) -> dict[str, int]:
    """How many samples of the groups in use each covariate lacks."""
    for column in roles.groups if len(incomplete) else ():
        incomplete = incomplete[np.isin(column.at(incomplete), column.at(rows))]
    counts = {column.name: column.at(incomplete).count("") for column in roles.covariates}
    return {name: count for name, count in counts.items() if count}
