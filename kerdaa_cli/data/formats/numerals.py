"""Lines of text to numbers, in bulk. The result is that of `read_cells`, many times faster."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from kerdaa_cli.data.formats.cells import (
    LOCAL,
    MISSING_WORDS,
    NUMBER,
    PLAIN,
    WORD,
    decimal_marks,
    read_cell,
    read_cells,
)
from kerdaa_cli.data.formats.lines import Line, cell_of, cells_of
from kerdaa_cli.data.limits import require_room
from kerdaa_cli.runtime.work import THREADS, run, spans

_SMALL_BYTES = 400_000  # which Python reads in the time that Arrow takes to load
_BLOCK_CELLS = 400_000
_BLOCK_BYTES = 80 * _BLOCK_CELLS  # on each thread: a few copies of its text, and its numbers
EDGE = 100  # columns on either side, where tools put those of text
_PROBED_CELLS = 1000
_SWAP_MARKS = str.maketrans(",.", ".,")


@contextmanager
def arrow() -> Iterator[Any]:
    """pyarrow on the system's allocator. Its own reserves addresses by the gigabyte."""
    import pyarrow as pa

    before = pa.default_memory_pool()
    pa.set_memory_pool(pa.system_memory_pool())
    try:
        yield pa
    finally:
        pa.set_memory_pool(before)


def settled_mark(rows: Sequence[Line], joiner: str) -> str | None:
    """The decimal mark of a table, if some of its rows leave no doubt. IDs and a stray column have no say."""
    marks: Counter[tuple[str, int]] = Counter()
    for row in rows[:: max(1, len(rows) * min(rows[0].width, EDGE) // _PROBED_CELLS)]:
        for column, cell in enumerate(row.text.split(joiner, EDGE)[1:EDGE]):
            if not cell.isdecimal() and len(possible := decimal_marks(cell_of(cell, joiner))) == 1:
                marks[possible, column] += 1
    columns = Counter(mark for mark, _ in marks)
    return next(iter(columns)) if len(columns) == 1 and columns.total() >= 3 else None


def read_rows(
    rows: Sequence[Line], joiner: str, mark: str | None, name: str
) -> tuple[np.ndarray, np.ndarray]:
    """The values and the kinds of rows of one width. A number is plain if it has the decimal `mark`."""
    width, comma = rows[0].width, mark == ","

    def read(cells: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        return _with_commas(cells) if comma else read_cells(cells)

    if sum(len(row.head) + row.end - row.start for row in rows) < _SMALL_BYTES:
        values, kinds = read([cell for row in rows for cell in cells_of(row.text, joiner)])
        return values.reshape(-1, width), kinds.reshape(-1, width)

    blocks = spans(len(rows), _BLOCK_CELLS // width)
    require_room(
        9 * len(rows) * width + min(THREADS.get(), len(blocks)) * _BLOCK_BYTES, f"{name}: reading its numbers"
    )
    values, kinds = np.empty((len(rows), width)), np.zeros((len(rows), width), np.uint8)
    first, last = _numeric_span(rows, joiner)

    def read_block(block: slice) -> None:
        edges, middles = [], []
        for row in rows[block]:
            *before, rest = row.text.split(joiner, first)
            middle, *after = rest.rsplit(joiner, width - last)
            edges += before + after
            middles.append(middle)
        outer, shape = np.r_[:first, last:width], (len(middles), -1)
        found = read([cell_of(cell, joiner) for cell in edges])
        values[block, outer], kinds[block, outer] = (part.reshape(shape) for part in found)
        numbers, odd, words, codes = _read_run(joiner.join([*middles, ""]).encode(), joiner, comma)
        if len(odd):
            found = read([cell_of(word.translate(_SWAP_MARKS) if comma else word, joiner) for word in words])
            down, across = np.divmod(odd, last - first)
            numbers[odd], kinds[block.start + down, first + across] = (part[codes] for part in found)
        values[block, first:last] = numbers.reshape(shape)

    with arrow():
        list(run(read_block, blocks))
    return values, kinds


def _with_commas(cells: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """As `read_cells`, but numbers with a decimal comma are the plain ones."""
    values, kinds = read_cells(cells)
    marked = [
        place for place, cell in enumerate(cells) if kinds[place] <= LOCAL and ("," in cell or "." in cell)
    ]
    values[marked], swapped = read_cells([cells[place].translate(_SWAP_MARKS) for place in marked])
    kinds[marked] = np.where(swapped == PLAIN, PLAIN, LOCAL)
    return values, kinds


def _numeric_span(rows: Sequence[Line], joiner: str) -> tuple[int, int]:
    """The widest run of columns without a word, in two rows."""
    width = rows[0].width
    edges = [*range(min(width, EDGE)), *range(max(EDGE, width - EDGE), width)]
    probes = [cells_of(row.text, joiner) for row in (rows[len(rows) // 2], rows[-1])]
    worded = [column for column in edges if any(read_cell(cells[column])[1] == WORD for cells in probes)]
    first, last = max(zip([-1, *worded], [*worded, width], strict=True), key=lambda run: run[1] - run[0])
    return (first + 1, last) if first + 1 < last else (0, width)


def _read_run(data: bytes, joiner: str, comma: bool) -> tuple[np.ndarray, np.ndarray, list[str], np.ndarray]:
    """The numbers among cells that each end in the joiner. Then the others' places, texts and codes.

    The cells go to Arrow as one long column, so a wide table costs no more than a tall one.
    """
    import pyarrow as pa
    from pyarrow import csv

    swaps = {**({",": ".", ".": ","} if comma else {}), "\r": " ", "\n": " ", "\t": " ", joiner: "\n"}
    data = data.translate(bytes.maketrans("".join(swaps).encode(), "".join(swaps.values()).encode()))

    def column(kind: Any) -> Any:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=["cell"]),
            csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(column_types={"cell": kind}, null_values=MISSING_WORDS),
        )
        return table.column(0).chunk(0)

    try:
        return _as_array(column(pa.float64()), float), np.empty(0, int), [], np.empty(0, int)
    except pa.ArrowInvalid:
        from pyarrow import compute

    cells = column(pa.string())
    plain = compute.match_substring_regex(cells, f"^({NUMBER.pattern})$", ignore_case=True)
    is_plain = _bits(plain.buffers()[1], len(cells))
    numbers, others = np.empty(len(cells)), cells.filter(compute.invert(plain)).dictionary_encode()
    numbers[is_plain] = _as_array(cells.filter(plain).cast(pa.float64()), float)
    return (
        numbers,
        np.flatnonzero(~is_plain),
        others.dictionary.to_pylist(),
        _as_array(others.indices, np.int32),
    )


def _as_array(array: Any, dtype: type) -> np.ndarray:
    """Straight from the buffers, because Arrow's own conversion imports pandas. A null is NaN."""
    present, data = array.buffers()
    values: np.ndarray = np.frombuffer(data or b"", dtype, len(array))
    return np.where(_bits(present, len(array)), values, np.nan) if array.null_count else values


def _bits(buffer: Any, count: int) -> np.ndarray:
    return np.unpackbits(np.frombuffer(buffer, np.uint8), count=count, bitorder="little").view(bool)
