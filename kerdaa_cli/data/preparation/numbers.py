"""A view's cells as numbers, or a refusal that names the first one that cannot be."""

import numpy as np

from kerdaa_cli.data.blocks import blocks, count, is_fraction
from kerdaa_cli.data.formats.cells import BELOW, LOCAL, WORD, local_numbers
from kerdaa_cli.data.layouts.view import View
from kerdaa_cli.data.limits import BYTES_PER_OBJECT, require_table
from kerdaa_cli.errors import InputError

_LARGEST = 1e100  # beyond this, squares overflow


def numbers(view: View, variables: np.ndarray, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The cells as numbers, with NaN where one is missing, and any that say that they are below detection."""
    values, kinds = view.block(variables, samples)
    if not values.size:
        return values, None

    def place(cell: int) -> str:
        row, column = divmod(cell, len(variables))
        return f'{view.name}: sample {view.ids[samples[row]]}, column "{view.variables[variables[column]]}"'

    def refuse(faulty: np.ndarray, what: str, remedy: str) -> None:
        if faulty.any():
            cell, others = int(faulty.argmax()), int(faulty.sum()) - 1
            row, column = divmod(cell, len(variables))
            text = view.cells(variables[column], samples[row : row + 1])[0][:60]
            more = f" So are {others:,} more cells." if others else ""
            raise InputError(f'{place(cell)} holds "{text}", which is {what}.{more}', remedy)

    if odd := kinds.any():
        refuse(
            kinds == WORD,
            "not a number",
            "Put a number there, or leave it empty and choose --missing. To leave the feature or the sample "
            "out, name it in --x-exclude or --y-exclude.",
        )
    doubt_points = view.sheet.doubt_points or _could_be_thousands(view, variables, samples, values)
    if doubt_points or (odd and (kinds == LOCAL).any()):
        require_table(view.name, values.shape, BYTES_PER_OBJECT)
        text = view.block_text(variables, samples)
        values = local_numbers(text, place, doubt_points=doubt_points).reshape(values.shape)
        percents = np.array([cell.endswith("%") for cell in text]).reshape(values.shape)
        refuse(
            ~percents & percents.any(axis=0) & (np.abs(values) > 0),
            "without the percent sign that other cells of its column have",
            "Write them all alike.",
        )
    if np.fmax.reduce(values, axis=None) > _LARGEST or np.fmin.reduce(values, axis=None) < -_LARGEST:
        remedy = "Correct it. The log of a zero is a common cause."
        refuse(np.abs(values) > _LARGEST, "infinite or too large", remedy)
    if not odd or not (below := kinds == BELOW).any():
        return values, None
    values[below] = 0
    return values, below


def _could_be_thousands(view: View, variables: np.ndarray, samples: np.ndarray, values: np.ndarray) -> bool:
    """Whether a feature mixes the likes of 505 and 4.155, as counts do when points group their digits."""
    if "separator" not in view.sheet.source.reading or not count(values, is_fraction):
        return False
    for part in blocks(values):
        if ((part >= 1000) | ((part < 1) & (part != 0)) | (np.round(part, 3) > part)).any():
            return False
    fractions = is_fraction(values)
    mixed = np.flatnonzero((~fractions & (values > 0)).any(axis=0) & fractions.any(axis=0))
    return bool(len(mixed)) and any(
        cell.isdecimal() and int(cell) for cell in view.cells(variables[mixed[0]], samples)
    )
