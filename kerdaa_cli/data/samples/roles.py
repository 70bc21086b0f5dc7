"""A sample column in its role: as groups, subjects or strata, as a covariate, or as a gradient."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from kerdaa_cli.data.formats.cells import MISSING_WORDS, folded
from kerdaa_cli.data.samples.columns import Column, Declared
from kerdaa_cli.data.samples.quantities import (
    EPOCH,
    are_codes,
    are_few,
    is_date,
    is_quantity,
    quantities,
    units,
)
from kerdaa_cli.data.study import Along, Covariate, Factor
from kerdaa_cli.errors import InputError, listed

_CROWDED = 2 / 3  # levels for each sample. Matched pairs have a half.
_FEWEST_GRADES = 5  # of a number that is taken for continuous
_MOST_GROUPS = 30


@dataclass(frozen=True, eq=False)
class Roles:
    """The sample columns that the options name."""

    groups: Sequence[Column] = ()
    subject: Column | None = None
    strata: Column | None = None
    covariates: Sequence[Column] = ()
    along: Column | None = None
    levels: Sequence[str] | None = None  # of the first group column, or else of `along`

    @property
    def columns(self) -> list[Column]:
        """All of them, with the covariates last."""
        return list(filter(None, (*self.groups, self.along, self.subject, self.strata, *self.covariates)))


def with_missing_labels(column: Column) -> Column:
    """A group column in which NA, beside two other groups or more, is missing."""
    labels = set(column.cells)
    if column.literal or len(labels.difference(MISSING_WORDS)) < 2:
        return column
    return column.without(MISSING_WORDS)


def with_missing_numbers(column: Column) -> Column:
    """A column in which NA is missing if most other cells are quantities."""
    filled = [cell for cell in column.cells if cell not in MISSING_WORDS]
    numbers = len(filled) < len(column.cells) and 2 * sum(map(is_quantity, filled)) >= len(filled)
    return column.without(MISSING_WORDS) if numbers else column


def as_factor(column: Column, rows: np.ndarray, order: Sequence[str] | None = None) -> Factor:
    """The column's levels in these rows, in `order` or else sorted as text."""
    cells = column.at(rows)
    present = set(cells)
    levels = tuple(sorted(present) if order is None else (level for level in order if level in present))
    if order is None:
        for key, count in Counter(map(folded, levels)).items():
            if count > 1:
                raise two_spellings(column, [level for level in levels if folded(level) == key])
    codes = {level: code for code, level in enumerate(levels)}
    return Factor(column.name, levels, np.array([codes[cell] for cell in cells], np.intp), str(column))


def two_spellings(column: Column, spellings: Sequence[str]) -> InputError:
    quoted = " and ".join(f'"{spelling}"' for spelling in spellings)
    return InputError(
        f"{column} has {quoted}, which differ only in letter case, spacing or a final point.",
        "If they are the same, spell them alike. If they are different groups, name each in --levels.",
    )


def as_groups(column: Column, rows: np.ndarray, order: Sequence[str] | None) -> Factor:
    factor = as_factor(column, rows, order)
    count = len(factor.levels)
    if order is not None or count < _FEWEST_GRADES:
        return factor
    if (
        (factor.sizes.min() == 1 or count > _MOST_GROUPS)
        and all(map(is_quantity, factor.levels))
        and _is_numeric(column, column.at(rows))
    ):
        raise InputError(
            f"{column} is a number with {count:,} different values, not a set of groups.",
            f"Pass it as --along {as_argument(column.name)}. "
            "If each value is a group, name it in --categorical.",
        )
    _refuse_crowded(factor, "Name the column that holds the groups.")
    return factor


def as_covariate(column: Column, rows: np.ndarray, ids: Sequence[str]) -> Covariate:
    if _is_numeric(column, column.at(rows)):
        return Covariate(column.name, numbers_of(column, rows, ids)[:, None], categorical=False)
    factor = as_factor(column, rows)
    _refuse_crowded(
        factor,
        "Adjusting for it would leave nothing to test. If it is a number, write it as one, or name it in "
        "--numeric. If it says which samples belong together, pass it as --subject.",
    )
    indicators = factor.codes[:, None] == np.arange(1, len(factor.levels))
    return Covariate(column.name, indicators.astype(float), categorical=True)


def as_along(column: Column, rows: np.ndarray, ids: Sequence[str], order: Sequence[str] | None) -> Along:
    cells = column.at(rows)
    if len(set(cells)) < 2:
        raise InputError(
            f'{column} has only one value, "{cells[0]}", among the samples in use.',
            "Name a column that varies, and check --levels and --where.",
        )
    if order is not None:
        return Along(
            column.name, str(column), np.array([order.index(cell) for cell in cells], float), (*order,)
        )
    if 2 * sum(map(is_quantity, cells)) < len(cells):
        raise InputError(
            f"{column} holds levels, not numbers: {listed(sorted(set(cells)))}.",
            "Give their order with --levels, and no --group.",
        )
    values = numbers_of(column, rows, ids)
    if not is_date(cells[0]):
        return Along(column.name, str(column), values, unit="".join(units(cells)))
    first = int(values.min() // 1)
    return Along(
        column.name, str(column), values - first, unit=f"days since {EPOCH + timedelta(first):%Y-%m-%d}"
    )


def numbers_of(column: Column, rows: np.ndarray, ids: Sequence[str]) -> np.ndarray:
    if column.plain is not None:
        return column.plain[rows]
    return quantities(column.at(rows), lambda cell: f"{column}, sample {ids[rows[cell]]}")


def as_argument(name: str) -> str:
    """A column's name as it is typed in a command."""
    return name if all(letter.isalnum() or letter in "_.-" for letter in name) else f'"{name}"'


def placeholder_notes(column: Column, rows: np.ndarray) -> list[str]:
    """A word such as NA is a label like any other, which may not be what was meant."""
    return [
        f'{column}: "{word}" is taken as a label, not as missing, in {count:,} of the samples. '
        "To drop them, leave those cells empty."
        for word, count in placeholders(column, rows).items()
    ]


def placeholders(column: Column, rows: np.ndarray) -> Counter[str]:
    return Counter(cell for cell in column.at(rows) if cell in MISSING_WORDS)


def _is_numeric(column: Column, cells: Sequence[str]) -> bool:
    """Whether the cells are meant as quantities. Reading them then refuses any stray word."""
    if column.declared:
        return column.declared is Declared.NUMERIC
    if column.plain is not None:
        return not are_codes(cells)
    numbers = [cell for cell in cells if is_quantity(cell)]
    if 2 * len(numbers) < len(cells) or are_codes(numbers):
        return False
    mixed = len(numbers) < len(cells) or len(units(numbers)) > 1
    return not (mixed and are_few(len(set(cells)), len(cells)))


def _refuse_crowded(factor: Factor, remedy: str) -> None:
    count, samples = len(factor.levels), len(factor.codes)
    if count >= _FEWEST_GRADES and count > _CROWDED * samples:
        raise InputError(
            f"{factor.place} has {count:,} levels for {samples:,} samples: {listed(factor.levels, 3)}.",
            remedy,
        )
