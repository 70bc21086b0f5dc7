"""Whether a sample column holds quantities or levels, and the numbers that its cells stand for."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np

from kerdaa_cli.data.formats.cells import NUMBERS, local_numbers, read_cell
from kerdaa_cli.errors import InputError, listed

# A level needs a few samples, or whole ages in a small study would be levels too.
_SAMPLES_PER_LEVEL = 3
_FEW_LEVELS = 12
# Whole ages seldom fall on so few values, with so many samples at each, as plate numbers do.
_MOST_PLATES, _SAMPLES_PER_PLATE = 30, 8

_WITH_UNIT = re.compile(
    r"([+−-]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][+-]?\d+)?) ?((?:[%°]|[^\W\d_])[^\d]*(?<![ -])[23]?)"
)
_DATE = re.compile(
    r"(\d{1,4}([-/.])\d\d?\2\d{1,4}|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9} \d\d?, \d{4})"
    r"(?:[ T](\d\d?):(\d\d)(?::[\d.]+)?(?:Z|[+-][\d:]+)?)?"
)
_DATE_FORMATS = (
    "%Y-%m-%d",
    *(f"{start}-{year}" for start in ("%d-%m", "%m-%d", "%d-%b", "%d-%B") for year in ("%Y", "%y")),
    "%b-%d,-%Y",
    "%B-%d,-%Y",
)
EPOCH = datetime(1970, 1, 1)


def is_quantity(cell: str) -> bool:
    """Whether a cell is a number, alone or with a unit, or a date."""
    return is_date(cell) or _split(cell) is not None


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def are_few(distinct: int, samples: int) -> bool:
    """Whether values repeat as levels do."""
    return distinct <= min(_FEW_LEVELS, samples / _SAMPLES_PER_LEVEL)


def are_codes(cells: Sequence[str]) -> bool:
    """Whether quantities are few whole numbers or dates, as those of batches, plates and visits are."""
    distinct = set(cells)
    if _SAMPLES_PER_LEVEL * len(distinct) > len(cells):
        return False
    few = len(distinct) <= max(_FEW_LEVELS, min(_MOST_PLATES, len(cells) / _SAMPLES_PER_PLATE))
    if all(map(is_date, distinct)):
        return few
    numbers = [read_cell((_split(cell) or [cell])[0])[0] for cell in distinct]
    # However many batches there are, they are numbered from the start.
    counted = min(numbers) in (0, 1) and max(numbers) <= 1.25 * len(numbers)
    return all(number.is_integer() for number in numbers) and (few or counted)


def units(cells: Sequence[str]) -> list[str]:
    """The different units among quantities."""
    found = (parts[1] for cell in dict.fromkeys(cells) if not is_date(cell) and (parts := _split(cell)))
    return list({unit.casefold().rstrip("s.") or unit: unit for unit in found if unit}.values())


def quantities(cells: Sequence[str], place: Callable[[int], str]) -> np.ndarray:
    """The cells' numbers, without their unit. A date is its days since `EPOCH`."""
    if all(map(is_date, cells)):
        return _days(cells, place)
    parts = [_split(cell) for cell in cells]
    if None in parts:
        stray = parts.index(None)
        raise InputError(
            f'{place(stray)} has "{cells[stray]}" among numbers.',
            "Put a number there, or leave the cell empty to drop the sample. "
            "If the values are levels, name the column in --categorical.",
        )
    if len(found := units(cells)) > 1:
        other = next(row for row, part in enumerate(parts) if part and part[1] == found[1])
        raise InputError(
            f'{place(other)} has "{cells[other]}", so the column mixes units: {listed(found)}.',
            "Use one unit. If the values are levels, name the column in --categorical.",
        )
    values = local_numbers([part[0] for part in parts if part], place)
    if not np.isfinite(values).all():
        raise InputError(
            f"{place(int(np.isfinite(values).argmin()))} is not a finite number.",
            "Correct it, or leave it empty.",
        )
    return values


def _split(cell: str) -> tuple[str, str] | None:
    """A quantity's number and unit."""
    if read_cell(cell)[1] in NUMBERS and not cell.endswith("%"):
        return cell, ""
    match = _WITH_UNIT.fullmatch(cell)
    return (match[1], match[2]) if match and read_cell(match[1])[1] in NUMBERS else None


def _days(cells: Sequence[str], place: Callable[[int], str]) -> np.ndarray:
    """Dates that share one format, which the cells themselves must settle."""
    parts = {cell: match for cell in cells if (match := _DATE.fullmatch(cell))}
    readings = []
    for form in _DATE_FORMATS:
        if form.startswith("%m") and "." in parts[cells[0]][1]:
            continue  # with points, the day comes first everywhere
        with suppress(ValueError):
            readings.append({cell: _day(match, form) for cell, match in parts.items()})
    if not readings or any(reading != readings[0] for reading in readings):
        problem = "could have the day or the month first" if readings else "are not all dates of one format"
        raise InputError(
            f'{place(0)} has "{cells[0]}", and the dates of that column {problem}.',
            "Write dates as in 2024-01-31. If they are levels, name the column in --categorical.",
        )
    return np.array([readings[0][cell] for cell in cells])


def _day(date: re.Match[str], form: str) -> float:
    time = timedelta(hours=int(date[3] or 0), minutes=int(date[4] or 0))
    return (datetime.strptime(re.sub("[/. ]", "-", date[1]), form) + time - EPOCH) / timedelta(days=1)
