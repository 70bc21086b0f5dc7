"""Sample columns: finding them by name, and reading them as factors, covariates and filters."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from kerdaa_cli.data.formats.cells import (
    MISSING_WORDS,
    WORD,
    as_text,
    composed,
    folded,
    local_numbers,
    read_cells,
)
from kerdaa_cli.data.formats.sheet import counting
from kerdaa_cli.data.samples.join import Part
from kerdaa_cli.data.study import Covariate, Factor
from kerdaa_cli.errors import InputError, listed

_SUBJECT_HEADING = re.compile(
    r"(?i)(host[ ._-]?|study[ ._-]?)?"
    r"(subject|subj|participant|patient|individual|donor|volunteer|mouse"
    r"|(?P<kind>person|animal|infant|child|rat)|(host|pt)(?=[ ._-]?id))"
    r"[ ._-]*((?P<id>id|identifier)|(no|nr|num)\.?|number|#|code|name)?"
)
_NOT_A_SUBJECT = {"yes", "no", "true", "false", "not applicable", "not collected", "not provided", "missing"}


@dataclass(frozen=True, eq=False)
class Column:
    """One cell of text for each joined sample. An empty cell is missing."""

    name: str
    origin: str
    cells: Sequence[str]

    def __str__(self) -> str:
        return self.name if self.name == self.origin else f'{self.origin}: column "{self.name}"'

    def at(self, rows: np.ndarray) -> list[str]:
        return [self.cells[row] for row in rows.tolist()]


def column_of(part: Part, variable: int, name: str | None = None) -> Column:
    cells = composed(part.view.cells(variable, part.samples))
    return Column(name or part.view.variables[variable], part.view.name, cells)


def columns_given(part: Part) -> list[Column]:
    """The columns of a vector, an array or a DataFrame that was passed in place of names."""
    view = part.view
    names = view.variables
    if view.sheet.header == counting(len(names)):
        names = {place: view.name if len(names) == 1 else f"{view.name} {place + 1}" for place in names}
    return [column_of(part, variable, name) for variable, name in names.items()]


def find_column(name: str, parts: Sequence[Part]) -> Column | None:
    """The column of that name in the first input that has it. Letter case matters only if it must."""
    for part in parts:
        view = part.view
        names = view.variables if view.transposed else dict(enumerate(view.sheet.header))
        found = [variable for variable, heading in names.items() if heading == name]
        found = found or [variable for variable, heading in names.items() if folded(heading) == folded(name)]
        columns = [column_of(part, variable, names[variable]) for variable in found]
        if any(column.cells != columns[0].cells for column in columns):
            raise InputError(
                f'{view.name} has {len(found)} different columns named "{name}".', "Rename all but one."
            )
        if columns:
            return columns[0]
    return None


def require_column(name: str, parts: Sequence[Part], *, has_metadata: bool) -> Column:
    if column := find_column(name, parts):
        return column
    if has_metadata:
        view = parts[0].view
        raise InputError(
            f'{view.name} has no column "{name}".', f"Its columns are: {listed(view.variables.values(), 40)}."
        )
    known = " ".join(f"{part.view.name} has {listed(part.view.variables.values(), 6)}." for part in parts)
    raise InputError(f'There is no column "{name}". {known}'.strip(), "Pass the sample sheet as --metadata.")


def pick_levels(column: Column, rows: np.ndarray, wanted: str | Iterable[object], option: str) -> list[str]:
    """The column's own spellings of the wanted values. In one string, commas part them."""
    present = sorted(set(column.at(rows)) - {""})
    spellings: dict[str, list[str]] = {}
    for level in present:
        spellings.setdefault(folded(level), []).append(level)
    names = (
        _split_levels(wanted, spellings) if isinstance(wanted, str) else [as_text(name) for name in wanted]
    )
    picked = []
    for name in composed(names):
        found = spellings.get(folded(name), [])
        if not found:
            raise InputError(
                f'{column} has no sample with "{name}" ({option}).', f"It has: {listed(present, 20)}."
            )
        if len(found) > 1 and not set(found) <= set(names):
            raise _two_spellings(column, found)
        picked.append(name if name in found else found[0])
    return picked


def _split_levels(text: str, known: Collection[str]) -> list[str]:
    """Split at commas, but keep together the longest run of pieces that is a level."""
    pieces, names = text.split(","), []
    while pieces:
        length = next((n for n in range(len(pieces), 1, -1) if folded(",".join(pieces[:n])) in known), 1)
        names.append(",".join(pieces[:length]).strip())
        del pieces[:length]
    return names


def _two_spellings(column: Column, spellings: Sequence[str]) -> InputError:
    quoted = " and ".join(f'"{spelling}"' for spelling in spellings)
    return InputError(
        f"{column} has {quoted}, which differ only in letter case, spacing or a final point.",
        "If they are the same, spell them alike. If they are different groups, name each in --levels.",
    )


def as_factor(column: Column, rows: np.ndarray, order: Sequence[str] | None = None) -> Factor:
    """The column's levels in these rows, in `order` or else sorted as text."""
    cells = column.at(rows)
    present = set(cells)
    levels = tuple(order or sorted(present))
    if lost := [level for level in levels if level not in present]:
        raise InputError(
            f'{column}: no sample with "{lost[0]}" is left.', "They all have missing values. Check them."
        )
    if order is None:
        for key, count in Counter(map(folded, levels)).items():
            if count > 1:
                raise _two_spellings(column, [level for level in levels if folded(level) == key])
    codes = {level: code for code, level in enumerate(levels)}
    return Factor(column.name, levels, np.array([codes[cell] for cell in cells], np.intp), str(column))


def is_numeric(column: Column, rows: np.ndarray, ids: Sequence[str]) -> bool:
    """Whether a covariate holds numbers. Numbers with stray text among them are refused."""
    filled = [row for row in rows.tolist() if column.cells[row] not in MISSING_WORDS]
    cells = [column.cells[row] for row in filled]
    words = read_cells(cells)[1] == WORD
    # A few codes such as 1, 2 and 2b are categories.
    if words.any() and 2 * words.sum() <= len(cells) and not _few_codes(cells):
        stray = int(words.argmax())
        raise InputError(
            f'{column} holds numbers, but sample {ids[filled[stray]]} has "{cells[stray]}".',
            "Put a number there, or leave the cell empty to drop the sample.",
        )
    return not words.any()


def _few_codes(cells: Sequence[str]) -> bool:
    counts = Counter(cells)
    return len(counts) <= 4 and min(counts.values()) >= 0.2 * len(cells)


def as_covariate(column: Column, rows: np.ndarray, ids: Sequence[str], numeric: bool) -> Covariate:
    if not numeric:
        return Covariate(column.name, indicators(as_factor(column, rows).codes), categorical=True)
    values = local_numbers(column.at(rows), lambda cell: f"{column}, sample {ids[rows[cell]]}")
    if not np.isfinite(values).all():
        sample = ids[rows[np.isfinite(values).argmin()]]
        raise InputError(
            f"{column} is not a finite number for sample {sample}.", "Correct it, or leave it empty."
        )
    return Covariate(column.name, values[:, None], categorical=False)


def indicators(codes: np.ndarray) -> np.ndarray:
    """A 0/1 column for each code in use but the first."""
    return (codes[:, None] == np.unique(codes)[1:]).astype(float)


def subject_columns(parts: Sequence[Part]) -> list[Column]:
    """The columns whose names say that they identify subjects."""
    return [
        column_of(part, variable)
        for part in parts
        for variable, name in part.view.variables.items()
        if _SUBJECT_HEADING.fullmatch(name)
    ]


def _placeholders(column: Column, rows: np.ndarray) -> Counter[str]:
    return Counter(cell for cell in column.at(rows) if cell in MISSING_WORDS)


def placeholder_notes(column: Column, rows: np.ndarray) -> list[str]:
    """A word such as NA is a label like any other, which may not be what was meant."""
    return [
        f'{column}: "{word}" is taken as a label, not as missing, in {count:,} of the samples. '
        "To drop them, leave those cells empty."
        for word, count in _placeholders(column, rows).items()
    ]


def refuse_unknown_subjects(column: Column, rows: np.ndarray) -> None:
    for word, count in _placeholders(column, rows).items():
        if count > 1:
            raise InputError(
                f'{column} has "{word}" for {count:,} samples, which would make them one subject.',
                "Give each its subject's ID, or leave those cells empty to drop the samples. "
                f'If a subject is really called "{word}", rename it.',
            )


def repeated_subjects(column: Column, rows: np.ndarray) -> InputError | None:
    """The objection to treating these samples as independent, if the column's values repeat."""
    counts = Counter(
        cell for cell in column.at(rows) if cell not in MISSING_WORDS and cell.lower() not in _NOT_A_SUBJECT
    )
    if len(counts) == counts.total():
        return None
    heading = _SUBJECT_HEADING.fullmatch(column.name)
    if heading and heading["kind"] and not heading["id"] and len(set(column.cells) - {*MISSING_WORDS}) <= 3:
        return None  # categories, such as the kind of animal
    option = column.name if re.fullmatch(r"[\w.-]+", column.name) else f'"{column.name}"'
    return InputError(
        f"{column} shows repeated samples: {counts.total():,} samples come from {len(counts):,} subjects. "
        "Treating them as independent gives p-values that are too small.",
        f"Pass --subject {option}, or --independent if the samples really are independent.",
    )
