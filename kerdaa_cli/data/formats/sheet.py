"""A sheet: a header over rows of cells, whichever file or object held them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from kerdaa_cli.data.formats.cells import as_text, read_cells
from kerdaa_cli.data.layouts.layout import ATTRIBUTE, PLAIN_TABLE, Layout
from kerdaa_cli.data.limits import require_cells, require_table
from kerdaa_cli.data.study import Source
from kerdaa_cli.errors import InputError
from kerdaa_cli.runtime.work import spans

_COPIED_CELLS = 2**21  # of a DataFrame, at a time


@dataclass(frozen=True, eq=False)
class Sheet:
    """Cells are turned into text or numbers only on demand, as most are wanted in just one form."""

    source: Source
    header: Sequence[str]
    height: int
    column: Callable[[int], list[str]]
    row: Callable[[int], list[str]]
    parse: Callable[[], tuple[np.ndarray, np.ndarray]]
    indexed: bool = False  # column 0 is a DataFrame's index
    positional: bool = False  # an array, which has no IDs
    doubt_points: bool = False  # "1.234" could be a thousand, unless other cells show that it is not
    layout: Layout = PLAIN_TABLE
    # The variables whose place or type says that they measure nothing, and why. They are columns, unless the
    # layout has samples in columns.
    labels: Mapping[int, str] = field(default_factory=dict)
    described: int = 0  # with samples in columns, how many columns surely come before them
    annotations: "Sheet | None" = None  # a table about the features, from the same file
    remarks: Sequence[Sequence[str]] = ()  # the comments just under the header

    @cached_property
    def parsed(self) -> tuple[np.ndarray, np.ndarray]:
        """Every cell's value and kind, as `read_cells` gives them."""
        return self.parse()


@lru_cache(maxsize=16)
def counting(count: int) -> tuple[str, ...]:
    """The names of an array's rows or columns: their positions."""
    return tuple(map(str, range(count)))


def is_pandas(value: Any) -> bool:
    return hasattr(value, "iloc")


def from_memory(value: Any, name: str) -> Sheet:
    """The sheet of a DataFrame, a Series, an array, a list, or a mapping of columns."""
    if isinstance(value, Mapping):
        import pandas as pd

        try:
            frame = pd.DataFrame(value)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} is not a table: {error}.", "Pass columns of equal length.") from error
        if not any(is_pandas(column) or isinstance(column, Mapping) for column in value.values()):
            return _from_array(frame.to_numpy(object), name, [as_text(label) for label in frame.columns])
        value = frame
    # Labelled types of other libraries, such as scikit-bio's DistanceMatrix, keep their labels.
    for method in ("to_data_frame", "to_pandas"):
        if not is_pandas(value) and hasattr(value, method):
            value = getattr(value, method)()
    if is_pandas(value):
        frame = value if value.ndim == 2 else value.to_frame(name if value.name is None else value.name)
        return from_frame(frame, Source(name, reading={"container": "DataFrame"}))
    return _from_array(value.toarray() if hasattr(value, "toarray") else value, name)


def from_frame(frame: Any, source: Source) -> Sheet:
    """A DataFrame's sheet, with its index first."""
    labels: set[int] = set()
    if frame.index.nlevels > 1:
        labels.update(range(1, frame.index.nlevels + 1))
        frame = frame.reset_index(allow_duplicates=True)
    height, width = frame.shape
    require_cells(source.name, height, width)
    types = np.array(["O", *(dtype.kind for dtype in frame.dtypes)])
    numeric = np.isin(types, list("biuf"))
    if 2 * (types == "b").sum() <= numeric.sum():  # or else it is a table of presence and absence
        labels.update(np.flatnonzero(types == "b").tolist())

    def column(position: int) -> list[str]:
        return [as_text(cell) for cell in (frame.iloc[:, position - 1] if position else frame.index).tolist()]

    def row(position: int) -> list[str]:
        return [as_text(cell) for cell in (frame.index[position], *frame.iloc[position].tolist())]

    def parse() -> tuple[np.ndarray, np.ndarray]:
        require_table(source.name, frame.shape, 9)
        values, kinds = np.empty((height, width + 1)), np.zeros((height, width + 1), np.uint8)
        columns = np.flatnonzero(numeric)
        for span in spans(len(columns), _COPIED_CELLS // max(1, height)):
            values[:, columns[span]] = frame.iloc[:, columns[span] - 1].to_numpy(float, na_value=np.nan)
        for position in np.flatnonzero(~numeric).tolist():
            values[:, position], kinds[:, position] = read_cells(column(position))
        return values, kinds

    header = [as_text(label) for label in (frame.index.name, *frame.columns)]
    return Sheet(
        source, header, height, column, row, parse, indexed=True, labels=dict.fromkeys(labels, ATTRIBUTE)
    )


def _from_array(value: Any, name: str, header: Sequence[str] | None = None) -> Sheet:
    remedy = "Pass a path, a DataFrame, or an array with one row for each sample."
    if np.ma.isMaskedArray(value):
        value = value.tolist()  # with None for a masked cell
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{name} has rows of different lengths.", remedy) from error
    if array.dtype.kind in "US":  # NumPy would spell a NaN among labels "nan"
        array = np.asarray(value, object)
    if array.ndim not in (1, 2):
        raise InputError(f"{name} has {array.ndim} dimensions, and a table has one or two.", remedy)
    if array.ndim == 1:
        array = array[:, None]
    require_cells(name, *array.shape)

    def text(cells: np.ndarray) -> list[str]:
        return list(map(str if array.dtype.kind in "iu" else as_text, cells.tolist()))

    def parse() -> tuple[np.ndarray, np.ndarray]:
        if array.dtype.kind in "biuf":
            return array.astype(float, copy=False), np.zeros(array.shape, np.uint8)
        values, kinds = read_cells(text(array.ravel()))
        return values.reshape(array.shape), kinds.reshape(array.shape)

    return Sheet(
        Source(name, reading={"container": "array"}),
        header or counting(array.shape[1]),
        len(array),
        lambda position: text(array[:, position]),
        lambda position: text(array[position]),
        parse,
        positional=True,
    )
