"""Large arrays a few rows at a time, so that temporary arrays stay small."""

from collections.abc import Callable, Iterator

import numpy as np

from kerdaa_cli.runtime.work import spans

_BLOCK_CELLS = 2**17


def row_spans(rows: int, columns: int) -> list[slice]:
    return spans(rows, _BLOCK_CELLS // max(1, columns))


def blocks(values: np.ndarray) -> Iterator[np.ndarray]:
    return (values[span] for span in row_spans(*values.shape))


def count(values: np.ndarray, test: Callable[[np.ndarray], np.ndarray]) -> int:
    """How many cells pass the test."""
    return sum(int(np.count_nonzero(test(block))) for block in blocks(values))


def column_counts(values: np.ndarray, test: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    counts = np.zeros(values.shape[1], int)
    for block in blocks(values):
        counts += test(block).sum(axis=0, dtype=np.int32)
    return counts


def row_totals(values: np.ndarray, columns: np.ndarray | bool = True) -> np.ndarray:
    """The sum of each row's cells that are not missing."""
    return np.concatenate([np.nansum(block, axis=1, dtype=float, where=columns) for block in blocks(values)])


def extent(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's lowest and highest value, or NaN where it has none."""
    return np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)


def is_fraction(values: np.ndarray) -> np.ndarray:
    return values > np.floor(values) if values.dtype.kind == "f" else np.zeros(values.shape, bool)
