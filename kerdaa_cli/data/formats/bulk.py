"""Rows of text to numbers, in bulk. The result is that of `read_cells`, many times faster.

The cells are treated as one long run, so a wide table costs no more than a tall one.
"""

from collections.abc import Sequence

import numpy as np

from kerdaa_cli.data.formats.cells import PLAIN, read_cells

_BLOCK_CELLS = 30_000  # at a time, so that the work stays in the processor's cache
_EXACT_DIGITS = 15


def read_rows(rows: Sequence[str], joiner: str, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The values and the kinds of rows that all have `width` cells."""
    values, kinds = np.empty((len(rows), width)), np.zeros((len(rows), width), np.uint8)
    # Columns that have held text, which is likely to go on.
    textual = np.arange(width) == 0
    step = max(1, _BLOCK_CELLS // width)
    for start in range(0, len(rows), step):
        block = slice(start, start + step)
        text = joiner.join([*rows[block], ""])
        flat_values, flat_kinds = values[block].ravel(), kinds[block].ravel()
        if not _read_block(text.encode(), joiner, textual, flat_values, flat_kinds):
            flat_values[:], flat_kinds[:] = read_cells([cell.strip() for cell in text.split(joiner)[:-1]])
            textual |= (kinds[block] != PLAIN).any(axis=0)
    return values, kinds


def _read_block(data: bytes, joiner: str, textual: np.ndarray, values: np.ndarray, kinds: np.ndarray) -> bool:
    """Fill `values` and `kinds` from cells that each end in the joiner. False if a word is in the way."""
    text = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(text == ord(joiner))
    lengths = np.diff(ends, prepend=-1) - 1
    digits = text - np.uint8(ord("0"))
    last = digits.take(ends - 1)
    apart = ((last > 9).reshape(-1, len(textual)) | textual).ravel()
    others = digits > 9
    if np.count_nonzero(others) < 1.1 * len(ends) and lengths.max(where=~apart, initial=0) <= _EXACT_DIGITS:
        others[ends] = False
        apart[ends.searchsorted(np.flatnonzero(others))] = True
        _whole_numbers(digits, ends, lengths * ~apart, last, values)
    elif len(data) >= 2**31 or not _any_numbers(data, ends, ~apart, values):
        return False

    cells = np.flatnonzero(apart)
    values[cells] = np.nan
    # Empty cells and NA can be most of a table, and need no further look.
    size, end = lengths[cells], ends[cells]
    cells = cells[(size > 0) & ~((size == 2) & (text[end - size] == ord("N")) & (text[end - 1] == ord("A")))]
    spans = zip((ends[cells] - lengths[cells]).tolist(), ends[cells].tolist(), strict=True)
    values[cells], kinds[cells] = read_cells([data[start:stop].decode().strip() for start, stop in spans])
    return True


def _whole_numbers(
    digits: np.ndarray, ends: np.ndarray, lengths: np.ndarray, last: np.ndarray, values: np.ndarray
) -> None:
    """Add up the digits from the right. Most counts have only one."""
    values[:] = last
    longer, place = np.flatnonzero(lengths > 1), 1
    while len(longer):
        values[longer] += digits.take(ends.take(longer) - place - 1) * np.float64(10**place)
        place += 1
        longer = longer[lengths.take(longer) > place]


def _any_numbers(data: bytes, ends: np.ndarray, wanted: np.ndarray, values: np.ndarray) -> bool:
    """Let Arrow convert the wanted cells where they lie, with the joiners as null strings between them."""
    import pyarrow as pa

    offsets = np.zeros(2 * len(ends) + 1, np.int32)
    offsets[1::2], offsets[2::2] = ends, ends + 1
    present = np.packbits(wanted.astype("<u2").view(np.uint8), bitorder="little")
    strings = pa.Array.from_buffers(
        pa.string(), 2 * len(ends), [pa.py_buffer(part) for part in (present, offsets, data)]
    )
    try:
        numbers = strings.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    # Straight from the buffer, because Arrow's own conversion imports pandas.
    values[:] = np.frombuffer(numbers.buffers()[1], float, len(numbers))[::2]
    return True
