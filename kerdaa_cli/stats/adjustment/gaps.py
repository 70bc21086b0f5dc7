"""Cells that were not assayed. In an array of features they are NaN."""

from collections.abc import Iterator

import numpy as np

from kerdaa_cli.stats.permutation.design import members, numbered


def patterns(unmeasured: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The features that lack the same samples, as the rows that they have and their own columns."""
    for columns in members(numbered(map(bytes, np.packbits(unmeasured, axis=0).T))):
        yield np.flatnonzero(~unmeasured[:, columns[0]]), columns


def filled(values: np.ndarray, q: np.ndarray | None) -> np.ndarray:
    """With each gap at the value that q predicts from the measured samples, so its residual is 0."""
    model, result = np.ones((len(values), 1)) if q is None else q, values.copy()
    for rows, columns in patterns(np.isnan(values)):
        if len(rows) < len(values):
            slopes = np.linalg.lstsq(model[rows], values[np.ix_(rows, columns)], rcond=1e-8)[0]
            gaps = np.delete(np.arange(len(values)), rows)
            result[np.ix_(gaps, columns)] = model[gaps] @ slopes
    return result


def even_gaps(
    unmeasured: np.ndarray, cells: np.ndarray, enough: float, rng: np.random.Generator
) -> np.ndarray:
    """More gaps, so that every cell has the same share of each feature, unless all have `enough` of it.

    A feature is diluted by its gaps, and so are its links and its spread. Unequal shares would be a finding.
    """
    result, sizes = unmeasured.copy(), np.bincount(cells)
    found = sorted(patterns(unmeasured), key=lambda pattern: pattern[0].tolist())  # in any order of columns
    for rows, columns in found:
        counts = np.bincount(cells[rows], minlength=len(sizes))
        if len(rows) < len(cells) and counts.min() < enough:
            for cell, kept in enumerate(np.round(sizes * (counts / sizes).min()).astype(int)):
                result[np.ix_(rng.permutation(rows[cells[rows] == cell])[kept:], columns)] = True
    return result
