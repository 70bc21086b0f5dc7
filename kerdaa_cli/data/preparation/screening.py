"""Columns that their values show to be no measurements, and negative cells that are no values."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from kerdaa_cli.data.blocks import blocks, column_counts, count, extent, is_fraction, row_spans
from kerdaa_cli.data.preparation.auto import FEWEST_PARTS, holds_counts
from kerdaa_cli.data.preparation.features import not_used
from kerdaa_cli.data.study import Holds, Measured
from kerdaa_cli.errors import InputError

_FEW_COLUMNS = 0.2  # of a table
_GROUP_SIZE = 3  # in smaller groups, any small count may repeat
_CHANCE = 0.001  # that some feature with as few values follows the groups
_FEW_NEGATIVES = 0.1  # of the cells
_SMALL = 0.05  # of the mean positive value
_CODE = re.compile(r"-([789])\1+|9{3,}")
_FAR = 5  # times as large as any other value of its sign
_RAW_SCALE = 100  # transformed values stay within this


def without_group_labels(table: Measured, groups: Mapping[str, Sequence[str]]) -> Measured:
    """The table without columns that are constant within each group, as a dose is."""
    for name, labels in groups.items():
        values = table.values
        _, first, codes, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
        levels = values[first]
        # A column that is the table's lowest value throughout is only a feature that was never seen.
        restating = (levels.max(axis=0) > table.bounds[0]) & (sizes.mean() >= _GROUP_SIZE)
        for span in row_spans(*values.shape):
            if not restating.any():
                break
            restating &= (values[span] == levels[codes[span]]).all(axis=0)
        if restating.any() and not _could_be_chance(table, sizes):
            same = (levels == levels[0]).all(axis=0)
            reason = "constant" if same[restating].all() else f"constant within each level of {name}"
            table = _without(table, restating, reason)
    return table


def _could_be_chance(table: Measured, sizes: np.ndarray) -> bool:
    """Whether so many features take only two values, as presences do, that one may follow the groups."""
    low, high = extent(table.values)
    between = column_counts(table.values, lambda block: (block > low) & (block < high))
    coarse = int(((between == 0) & (high > low)).sum())
    arrangements = math.comb(int(sizes.sum()), int(sizes.min()))
    return 2 * coarse > (high > low).sum() or (coarse - 1) / _CHANCE > arrangements > 1


def without_decimals(table: Measured) -> Measured:
    """Counts without the few columns of decimals beside them, such as an index or a clinical value."""
    if table.holds is Holds.AMOUNTS or is_fraction(table.values[0]).mean() > _FEW_COLUMNS:
        return table
    fractions = column_counts(table.values, is_fraction)
    if not fractions.any():
        return table
    filled = column_counts(table.values, lambda block: np.abs(block) > 0)
    decimal = 2 * fractions > filled
    whole = ~decimal & (filled > 0)
    if not decimal.any() or whole.sum() < FEWEST_PARTS or decimal.sum() > _FEW_COLUMNS * (filled > 0).sum():
        return table
    high = extent(table.values)[1][whole]
    # A clinical table has whole numbers too, but as flags and small scores.
    rest = _without(table, decimal, "decimals beside counts")
    return rest if high.max() > _RAW_SCALE and np.median(high) > 1 and holds_counts(rest) else table


def without_copies(x: Measured, y: Measured) -> tuple[Measured, Measured]:
    """X and Y without the few columns that both hold, such as an age, which would pass for an association."""
    in_y = {name: column for column, name in enumerate(y.features) if not name.isdecimal()}
    copies = [
        name
        for column, name in enumerate(x.features)
        if name in in_y
        and np.array_equal(x.values[:, column], y.values[:, in_y[name]], equal_nan=True)
        and np.ptp(x.values[:, column]) != 0
    ]
    if not copies or 2 * len(copies) > min(len(x.features), len(y.features)):
        return x, y
    reason = f"the same in {x.source.name} and {y.source.name}"
    return _without(x, np.isin(x.features, copies), reason), _without(y, np.isin(y.features, copies), reason)


def _without(table: Measured, unwanted: np.ndarray, reason: str) -> Measured:
    """Unless the user keeps them, or the table is there for their sake."""
    unwanted = unwanted & [name not in table.kept for name in table.features]
    if unwanted.all() or not unwanted.any():
        return table
    note = not_used(
        table.source.name, reason, [table.features[column] for column in np.flatnonzero(unwanted).tolist()]
    )
    return replace(table.keep(~unwanted, reason), notes=(*table.notes, note))


def code_objection(table: Measured, side: str) -> InputError | None:
    """The objection to a value such as -999, which stands far from all others and means "missing"."""
    values = table.values
    low, high = table.bounds
    for code, other in ((low, high), (high, low)):
        if not code.is_integer():
            continue
        # Among amounts, any negative whole number that repeats alone is a code too.
        spelled = bool(_CODE.fullmatch(f"{code:.0f}"))
        if not spelled and not (code < 0 and other > _RAW_SCALE):
            continue
        holders, near = _alike(values, code, 1 / _FAR if spelled else 0)
        names = [table.features[column] for column in np.flatnonzero(holders).tolist()]
        if near or holders.sum() < (1 if spelled and code < 0 else 2) or table.kept.issuperset(names):
            continue
        return InputError(
            f"{table.source.name} has {code:.0f} in {holders.sum():,} of its cells, "
            f'first in column "{names[0]}". '
            "That looks like a code for a missing value, not a measurement.",
            f"Pass --missing-code {code:.0f}, and choose --missing. If it is a measurement, "
            f"name its columns in --{side}-keep.",
        )
    return None


def _alike(values: np.ndarray, code: float, share: float) -> tuple[np.ndarray, int]:
    """Each column's cells that hold the code, and all other cells that are more than that share of it."""
    holders = column_counts(values, lambda block: block == code)
    return holders, count(values, lambda block: block / code > share) - int(holders.sum())


def with_small_negatives_low(table: Measured) -> Measured:
    """A few small negative values among amounts, as subtracting a blank leaves, as below detection."""
    values = table.values
    lowest = table.bounds[0]
    if not lowest < 0 or (negative := count(values, lambda block: block < 0)) > _FEW_NEGATIVES * values.size:
        return table
    total = sum(block.sum(where=block > 0, dtype=float) for block in blocks(values))
    if -lowest * count(values, lambda block: block > 0) > _SMALL * total:
        return table
    below = values < 0
    note = (
        f"{table.source.name}: {negative:,} of its cells are slightly negative, down to {lowest:g}, and are "
        "taken as below detection. The transforms none, scale and rank leave them as they are."
    )
    return replace(
        table,
        values=np.where(below, 0, values),
        below=below if table.below is None else below | table.below,
        notes=(*table.notes, note),
    )
