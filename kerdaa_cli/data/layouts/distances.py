"""Labelled distance matrices."""

import numpy as np

from kerdaa_cli.data.formats.cells import composed, read_cell
from kerdaa_cli.data.formats.sheet import Sheet
from kerdaa_cli.data.layouts.orientation import only_view
from kerdaa_cli.data.layouts.view import View
from kerdaa_cli.data.limits import require_shape
from kerdaa_cli.data.preparation.numbers import numbers
from kerdaa_cli.data.study import Measured
from kerdaa_cli.errors import InputError

_ROUNDING = 1e-6  # as a share of the largest distance


def distance_view(sheet: Sheet) -> View:
    """The view of a square matrix whose rows and columns name the same samples."""
    view = only_view(sheet)
    # Without labels, the first row and column match as well, and meet in a zero.
    unlabelled = not sheet.positional and read_cell(sheet.header[0])[0] == 0
    if unlabelled or _columns_by_row(sheet) is None:
        shape = f"{sheet.height:,} rows and {len(sheet.header) - (not sheet.positional):,} columns"
        raise InputError(
            f"{view.name} is not a labelled square distance matrix: its {shape} "
            "do not name the same samples, once each.",
            "Put the sample IDs in the first row and in the first column, as QIIME 2 and scikit-bio do.",
        )
    require_shape(view.name, sheet.height, 0)
    return view


def measure_distances(view: View, samples: np.ndarray) -> Measured:
    """The distances among some samples, checked."""
    columns = _columns_by_row(view.sheet)
    assert columns is not None
    ordered = np.sort(columns[view.places[samples]])
    matrix = numbers(view, ordered, samples)[0].take(
        np.searchsorted(ordered, columns[view.places[samples]]), axis=1
    )

    def refuse(faulty: np.ndarray, what: str) -> None:
        if faulty.any():
            row, column = divmod(int(faulty.argmax()), len(matrix))
            raise InputError(
                f"{view.name}: the distance matrix {what}, first from sample {view.ids[samples[row]]} to "
                f"{view.ids[samples[column]]}.",
                "Pass a full, symmetric matrix of distances with zeros on its diagonal, not similarities.",
            )

    refuse(np.isnan(matrix), "has missing cells")
    tolerance = _ROUNDING * np.abs(matrix).max()
    refuse(matrix < -tolerance, "has negative values")
    refuse(np.diag(matrix.diagonal() > tolerance), "has a diagonal that is not zero")
    refuse(np.abs(matrix - matrix.T) > tolerance, "is not symmetric")
    matrix = np.maximum((matrix + matrix.T) / 2, 0)
    np.fill_diagonal(matrix, 0)
    return Measured(view.source(features=0), matrix, (), ())


def refuse_distances(sheet: Sheet, side: str) -> None:
    """Refuse a distance matrix that was given as a feature table."""
    columns = _columns_by_row(sheet)
    if columns is None or len(columns) < 3:
        return
    matrix = sheet.parsed[0][:, columns]
    hollow = not np.nan_to_num(matrix.diagonal()).any() and matrix.any()
    # An array has no labels to go by, so it must be symmetric as well.
    unlabelled = sheet.positional or (sheet.indexed and not sheet.header[0] and sheet.header[1] == "0")
    if hollow and (not unlabelled or np.allclose(matrix, matrix.T)):
        raise InputError(
            f"{sheet.source.name} is a distance matrix, not a feature table.",
            f"Pass it as --{side}-distances.",
        )


def _columns_by_row(sheet: Sheet) -> np.ndarray | None:
    """For each row, the column of the same sample. None unless they pair off."""
    if sheet.height != len(sheet.header) - (not sheet.positional) or not sheet.height:
        return None
    if sheet.positional:
        return np.arange(sheet.height)
    columns = {name: position for position, name in enumerate(composed(sheet.header[1:]), 1)}
    ids = composed(sheet.column(0))
    return np.array([columns[name] for name in ids]) if sorted(ids) == sorted(columns) else None
