"""The transforms themselves. NaN is a cell that was not measured, and takes no part."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from kerdaa_cli.data.blocks import blocks, extent
from kerdaa_cli.data.preparation import missing_cells

CLOSING = ("clr", "relative", "hellinger")


def common_features(values: np.ndarray) -> np.ndarray | bool:
    """The features that every sample has. A whole that held others too would carry their gaps into all."""
    complete = ~np.isnan(values.sum(axis=0))
    return True if complete.all() else complete


def _clr(shares: np.ndarray) -> None:
    floor = min(block.min(where=block > 0, initial=1) for block in blocks(shares)) / 2
    logs = np.log(np.maximum(shares, floor, out=shares), out=shares)
    common = common_features(logs)
    if np.any(common):
        logs -= logs.mean(axis=1, keepdims=True, where=common)


def _log(values: np.ndarray) -> None:
    floors = reduce(np.fmin, map(missing_cells.half_smallest, blocks(values)))
    _scale(np.log(np.maximum(values, floors, out=values), out=values))


def _scale(values: np.ndarray) -> None:
    measured = True if common_features(values) is True else ~np.isnan(values)
    values -= values.mean(axis=0, where=measured)
    # Dividing by the range first keeps the squares of tiny values from vanishing.
    low, high = extent(values)
    values /= np.where(high > low, high - low, 1)
    squares = sum(np.nansum(block * block, axis=0) for block in blocks(values))
    counts = len(values) if measured is True else np.sum(measured, axis=0)
    values /= np.where(high > low, np.sqrt(squares / np.maximum(counts - 1, 1)), 1)


def _rank(values: np.ndarray) -> None:
    from scipy.stats import rankdata

    for features in blocks(values.T):
        features[:] = rankdata(features, axis=1, nan_policy="omit")
    _scale(values)


# Each works in place. Those that close are given shares.
TRANSFORMS: dict[str, Callable[[np.ndarray], object]] = {
    "none": lambda values: None,
    "clr": _clr,
    "log": _log,
    "relative": lambda shares: None,
    "hellinger": lambda shares: np.sqrt(shares, out=shares),
    "scale": _scale,
    "rank": _rank,
}
