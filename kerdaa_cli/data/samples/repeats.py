"""Samples that share a subject, a cage or a household, which the options must account for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from kerdaa_cli.data.formats.cells import MISSING_WORDS
from kerdaa_cli.data.samples.columns import Column, column_of
from kerdaa_cli.data.samples.join import Part
from kerdaa_cli.data.samples.roles import Roles, as_argument, placeholders
from kerdaa_cli.errors import InputError

# A `kind` alone may as well head a few categories, such as the kind of animal or a family history.
_HEADING = re.compile(
    r"(?i)(host[ ._-]?|study[ ._-]?)?"
    r"(subject|subj|participant|patient|individual|donor|volunteer|mouse|(host|pt)(?=[ ._-]?id)"
    r"|(?P<kind>person|animal|infant|child|rat)|(?P<cluster>cage|litter|tank|pen|household|(?P<kin>family)))"
    r"[ ._-]*((?P<id>id|identifier)|(no|nr|num)\.?|number|#|code|name)?"
)
_MOST_KINDS = 3
_NO_UNIT = {"yes", "no", "true", "false", "not applicable", "not collected", "not provided", "missing"}


def unit_columns(parts: Sequence[Part], metadata: Part | None) -> list[Column]:
    """The columns whose names say that they identify subjects, or clusters of them."""
    found = [
        (part, column_of(part, variable))
        for part in parts
        for variable, name in part.view.variables.items()
        if _HEADING.fullmatch(name)
    ]
    # Among features, TANK may be the gene.
    return [
        column
        for part, column in found
        if part is metadata or not is_cluster(column) or column.plain is None or _numbers_clusters(column)
    ]


def _numbers_clusters(column: Column) -> bool:
    cells = list(filter(None, column.cells))
    return bool(cells) and not column.name.isupper() and all(map(str.isdecimal, cells))


def is_cluster(column: Column) -> bool:
    heading = _HEADING.fullmatch(column.name)
    return bool(heading and heading["cluster"])


def refuse_unknown_subjects(column: Column, rows: np.ndarray) -> None:
    for word, count in placeholders(column, rows).items():
        if count > 1:
            raise InputError(
                f'{column} has "{word}" for {count:,} samples, which would make them one subject.',
                "Give each its subject's ID, or leave those cells empty to drop the samples. "
                f'If a subject is really called "{word}", rename it.',
            )


def objections(units: Sequence[Column], roles: Roles, rows: np.ndarray) -> Iterator[InputError]:
    """Why these samples, or their subjects, are not independent. Clusters, which hold subjects, first."""
    compared = {column.name for column in roles.groups}
    for column in sorted(units, key=is_cluster, reverse=True):
        if column.name in compared or _holds_kinds(column):
            continue
        members = _members(column, rows)
        if is_cluster(column):
            if objection := _cluster_objection(column, members, roles, rows):
                yield objection
        elif not roles.subject and (samples := sum(map(len, members))) > len(members):
            yield InputError(
                f"{column} shows repeated samples: {samples:,} samples come from {len(members):,} subjects. "
                "Treating them as independent gives p-values that are too small.",
                f"Pass --subject {as_argument(column.name)}, or --independent if the samples really are "
                "independent.",
            )


def _holds_kinds(column: Column) -> bool:
    heading = _HEADING.fullmatch(column.name)
    doubtful = heading and (heading["kind"] or heading["kin"]) and not heading["id"]
    return bool(doubtful) and len(set(column.cells).difference(MISSING_WORDS)) <= _MOST_KINDS


def _members(column: Column, rows: np.ndarray) -> list[list[int]]:
    """The rows of each of the column's values."""
    members = defaultdict(list)
    for row, cell in zip(rows.tolist(), column.at(rows), strict=True):
        if cell not in MISSING_WORDS and cell.lower() not in _NO_UNIT:
            members[cell].append(row)
    return list(members.values())


def _varied(column: Column, members: Sequence[list[int]]) -> list[list[int]]:
    """Those of the members within which the column varies."""
    return [rows for rows in members if len({column.cells[row] for row in rows}) > 1]


def _cluster_objection(
    column: Column, clusters: Sequence[list[int]], roles: Roles, rows: np.ndarray
) -> InputError | None:
    shared = _varied(roles.subject, clusters) if roles.subject else [own for own in clusters if len(own) > 1]
    if (
        not shared
        or len(clusters) < 2
        or (roles.strata and not _varied(column, _members(roles.strata, rows)))
    ):
        return None
    subjects = _members(roles.subject, rows) if roles.subject else []
    compared = [*roles.groups, *filter(None, [roles.along])]
    between = [other for other in compared if not _varied(other, subjects)]
    if compared and not between:
        return None  # each subject is compared with itself
    # Strata can only compare what varies within them.
    spanning = bool(between) and all(
        2 * sum(map(len, _varied(other, shared))) > len(rows) for other in between
    )
    adjusted = column.name in {covariate.name for covariate in roles.covariates}
    if adjusted and all(_varied(other, shared) for other in between):
        return None
    option = f"{'--strata' if spanning else '--subject'} {as_argument(column.name)}"
    if replaced := (column if adjusted else None if spanning else roles.subject):
        option += f" in place of {'--adjust' if adjusted else '--subject'} {as_argument(replaced.name)}"
    return InputError(
        f"{column} repeats: {sum(map(len, clusters)):,} samples share {len(clusters):,} of its values. "
        "Samples that share one are alike, so treating them as independent gives wrong p-values.",
        f"Pass {option}, or --independent if they really are independent.",
    )
