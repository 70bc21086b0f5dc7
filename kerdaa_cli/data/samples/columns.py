"""Sample columns: finding them by name, and what their cells say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

import numpy as np

from kerdaa_cli.data.formats.cells import NUMBER, composed, folded
from kerdaa_cli.data.formats.sheet import counting
from kerdaa_cli.data.samples.join import Part
from kerdaa_cli.data.tools import qiime
from kerdaa_cli.errors import InputError, listed


class Declared(Enum):
    """What an option or the file says that a column is."""

    CATEGORICAL = "categorical"
    NUMERIC = "numeric"


@dataclass(frozen=True, eq=False)
class Column:
    """One cell of text for each joined sample. An empty cell is missing."""

    name: str
    origin: str
    cells: Sequence[str]
    declared: Declared | None = None
    literal: bool = False  # its format says that NA is a label
    merged: Sequence[Sequence[str]] = ()  # the levels that --levels made into one

    def __str__(self) -> str:
        return self.name if self.name == self.origin else f'{self.origin}: column "{self.name}"'

    @cached_property
    def plain(self) -> np.ndarray | None:
        """The cells' values if all are plain finite numbers or empty, which need no closer look."""
        if not all(NUMBER.fullmatch(cell) for cell in self.cells if cell):
            return None
        values = np.array([float(cell or 0) for cell in self.cells])
        return values if np.isfinite(values).all() else None

    def at(self, rows: np.ndarray) -> list[str]:
        return [self.cells[row] for row in rows.tolist()]

    def without(self, words: Sequence[str]) -> "Column":
        """The column with these words as missing."""
        return replace(self, cells=["" if cell in words else cell for cell in self.cells])


def column_of(part: Part, variable: int, name: str | None = None) -> Column:
    view = part.view
    column = Column(name or view.variables[variable], view.name, composed(view.cells(variable, part.samples)))
    if view.transposed or not qiime.is_metadata(view.sheet.header, view.sheet.remarks):
        return column
    kind = qiime.declared_type(view.sheet, variable)
    column = replace(column, declared=Declared(kind) if kind else None, literal=True)
    return column.without(qiime.missing_terms(view.sheet, variable))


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
