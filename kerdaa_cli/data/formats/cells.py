"""What one cell means: a number, a missing value or text."""

import math
import re
import string
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kerdaa_cli.errors import InputError

MISSING_WORDS = ("", "NA", "N/A", "#N/A", "NaN", "nan", "na", "n/a", "<NA>", "NULL", "null")

# The kinds of cell. A LOCAL number has a comma, grouped digits or a percent sign, and is read with its table.
# A cell that is BELOW says that it is below the limit of detection.
PLAIN, LOCAL, WORD, BELOW = 0, 1, 2, 3
NUMBERS = (PLAIN, LOCAL)

NUMBER = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf(inity)?|nan)", re.ASCII | re.IGNORECASE)
_LIMIT = r"(l?lo[dq]|m?dl|rl|(the )?(limit of )?(detection|quanti(fic|t)ation)( limit)?)"
_BELOW = re.compile(
    rf"(<=?|≤) ?(\d*[.,]?\d+(e-?\d+)?( ?[^\d\s]+)?|{_LIMIT})|(below |b){_LIMIT}|l?lo[dq]|b(lq|ql)"
    r"|n[./]? ?d\.?|n/f|(not |non-?|un)detect(ed|able)?",
    re.IGNORECASE,
)
_ONLY_WORDS_START = frozenset(string.ascii_letters).difference("bilnuBILNU")  # no pattern here starts so
_SPACES = " \u00a0\u202f"
_GROUPING = f"'’{_SPACES}"
_LOCAL_NUMBER = {
    mark: re.compile(
        rf"[+−-]?(([1-9]\d{{0,2}}([{other}{_GROUPING}]\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?([{_SPACES}]?%)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_TO_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-", **dict.fromkeys(f"{other}{_GROUPING}%")})
    for mark, other in (".,", ",.")
}


def as_text(value: Any) -> str:
    """A value as it would stand in a file. A missing one is empty, and 47.0 is "47"."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return ""
        return str(int(value)) if value.is_integer() and abs(float(value)) < 1e16 else str(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    text = str(value)
    return "" if text in ("None", "<NA>", "NaT") else text


def composed(cells: Sequence[str]) -> list[str]:
    """IDs or labels with their accents in one Unicode form, so that equal text compares equal."""
    return list(cells) if "".join(cells).isascii() else [unicodedata.normalize("NFC", cell) for cell in cells]


def folded(name: str) -> str:
    """A column name or a level without what typing varies: letter case, spacing, and a final "." or ".0"."""
    text = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text.removesuffix(".") or text


def read_cell(cell: str) -> tuple[float, int]:
    """A cell's value and kind. The value is NaN unless the cell is a plain number."""
    if cell[:1] in _ONLY_WORDS_START:
        return math.nan, WORD
    if NUMBER.fullmatch(cell):
        return float(cell), PLAIN
    if cell in MISSING_WORDS:
        return math.nan, PLAIN
    if _BELOW.fullmatch(cell):
        return math.nan, BELOW
    local = not cell[0].isalpha() and any(form.fullmatch(cell) for form in _LOCAL_NUMBER.values())
    return math.nan, LOCAL if local else WORD


def read_cells(cells: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The values and the kinds of cells."""
    codes = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    distinct = np.array(list(map(read_cell, codes))).reshape(-1, 2)
    places = np.fromiter(map(codes.__getitem__, cells), np.intp, len(cells))
    return distinct[places, 0], distinct[:, 1].astype(np.uint8)[places]


def decimal_marks(cell: str) -> str:
    """The decimal marks under which a cell is a number."""
    return "".join(mark for mark, form in _LOCAL_NUMBER.items() if form.fullmatch(cell))


def local_numbers(
    cells: Sequence[str], place: Callable[[int], str], *, doubt_points: bool = False
) -> np.ndarray:
    """Numbers that share one decimal mark, which the cells themselves must settle. "5%" is 5.

    "1,234" alone could be either a fraction or a thousand. With `doubt_points`, so could "1.234".
    """
    distinct = dict.fromkeys(cells)
    point, comma = (
        {cell: float(cell.translate(_TO_PLAIN[mark])) for cell in distinct if form.fullmatch(cell)}
        for mark, form in _LOCAL_NUMBER.items()
    )
    only_point = next((cell for cell in point if cell not in comma), None)
    only_comma = next((cell for cell in comma if cell not in point), None)
    if only_point and only_comma:
        raise InputError(
            f'{place(cells.index(only_comma))} has a decimal comma, "{only_comma}", but other cells have a '
            f'decimal point, such as "{only_point}".',
            "Use one decimal mark throughout.",
        )
    if not only_point and not only_comma:
        for cell in point:
            if point[cell] != comma[cell] and (doubt_points or "," in cell):
                raise InputError(
                    f'{place(cells.index(cell))} holds "{cell}", which is ambiguous: its mark could be a '
                    "decimal mark or a thousands separator.",
                    "Save the table with commas or tabs between cells, decimal points "
                    "and no thousands separators.",
                )
    values = comma if only_comma else point
    return np.array([values[cell] if cell in values else read_cell(cell)[0] for cell in cells])
