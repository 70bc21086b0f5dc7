"""What a table's values are, and so which transform `auto` means."""

import numpy as np

from kerdaa_cli.data.study import Measured

_FEWEST_PARTS = 5  # of a composition that only its numbers give away
_MOST_READS = 5e9  # in a typical sample


def is_community(taxa: Measured) -> bool:
    """Whether taxa are given as reads or shares of a whole, and not as a few chosen ones, loads or logs."""
    values = np.nan_to_num(taxa.values)
    if values.shape[1] < _FEWEST_PARTS or values.min() < 0:
        return False
    return bool(values.min() <= 1000) if _is_whole(values) else _fills_a_whole(values.sum(axis=1))


def _fills_a_whole(sums: np.ndarray) -> bool:
    return any(abs(sums.max() - whole) <= 0.01 * whole for whole in (1, 100))


def holds_counts(table: Measured) -> bool:
    """Whether the cells are reads, so that a sample's total is its sequencing depth."""
    values = np.nan_to_num(table.values)
    if not _is_whole(values) or values.min() < 0:
        return False
    if table.shares:
        return True
    if values.shape[1] < _FEWEST_PARTS or np.median(values.sum(axis=1)) > _MOST_READS:
        return False
    if zeros := (table.values == 0).mean():
        # Reads thin out towards zero. Rounded intensities stop at a detection limit far above it.
        return bool(zeros >= 0.05 or ((values > 0) & (values <= 100)).mean() >= 0.01)
    # A pseudocount piles the zeros up at 1. Scores stay small, and intensities filled with 1 leave a gap.
    return bool((values == 1).mean() >= 0.02 and values.max() > 100 and ((values > 1) & (values <= 10)).any())


def choose_transform(table: Measured, counts: bool, metric: str, composition: str) -> tuple[str, str]:
    """The transform that `auto` means for this table, and the reason."""
    if metric != "euclidean":
        return "relative", f"{metric} compares shares"
    if counts:
        return composition, "it holds counts"
    values = np.nan_to_num(table.values)
    if values.min() < 0:
        if np.abs(values).max() <= 100:
            return "none", "it has negative values and none beyond ±100, so it is already transformed"
        return "scale", "it has negative values and some beyond ±100"
    if table.shares or values.shape[1] >= _FEWEST_PARTS:
        sums = values.sum(axis=1)
        if sums.min() >= 0.99 * sums.max():
            return composition, "its samples have equal totals, so it is a composition"
        if table.shares or _fills_a_whole(sums):
            return composition, "it holds shares of a whole"
        if _is_whole(values):
            return "log", "its whole numbers do not look like sequencing reads"
    return "log", "it has no negative values and is not a composition"


def _is_whole(values: np.ndarray) -> bool:
    return all((part == np.rint(part)).all() for part in (values[0], values))
