"""Missing cells: which policy can answer for them, and what it puts in their place."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from kerdaa_cli.data.study import Measured
from kerdaa_cli.errors import InputError, listed

CHOOSE_ANOTHER = "Choose another --missing."
_BOTH_KINDS = (
    "If they are below the detection limit, and so low, pass --missing half-min or zero. If they were not "
    "assayed, and so unknown, pass --missing unmeasured. Or choose drop-features or drop-samples."
)
# A panel that was not assayed has at least five features. A drug and its few products can share their gaps
# too, and a few dilute or rich samples give many features one pattern, so those must be a large part.
_SMALL_PANEL, _PANEL, _LARGE_PART = 5, 10, 0.2
_STRAY_SAMPLES, _FEW_SAMPLES = 2, 4
_BEYOND_CHANCE = 10  # times the number of features that would share one pattern by chance


def objection(table: Measured, ids: Sequence[str], policy: str) -> InputError | None:
    """Why the policy cannot deal with this table's missing cells, if it cannot."""
    absent, name = table.absent, table.source.name
    if absent is None:
        return None
    if policy == "refuse":
        row, column = divmod(int(absent.argmax()), absent.shape[1])
        count = int(absent.sum())
        cells = "1 cell is missing," if count == 1 else f"{count:,} cells are missing, first"
        return InputError(
            f'{name}: {cells} at sample {ids[row]}, column "{table.features[column]}".', _BOTH_KINDS
        )
    if policy in ("half-min", "zero") and (panel := _panel(absent)):
        lacking = [ids[row] for row in np.flatnonzero(absent[:, panel[0]]).tolist()]
        return InputError(
            f"{name}: {len(panel):,} features ({listed((table.features[column] for column in panel), 3)}) "
            f"lack exactly the same samples ({listed(lacking, 3)}), as if they were not assayed there. "
            f"--missing {policy} would make them all low together, which would pass for a finding.",
            "Pass --missing unmeasured. If they really are below detection, pass --missing undetected.",
        )
    if policy == "half-min" and (signed := (table.values < 0).any(axis=0) & absent.any(axis=0)).any():
        return InputError(
            f'{name}: column "{table.features[signed.argmax()]}" has negative values, '
            "so half its minimum is not a detection limit.",
            "Pass --missing undetected if the cells are low, or unmeasured if they are unknown.",
        )
    if policy == "drop-features" and absent.any(axis=0).all():
        return InputError(f"{name} has no feature left: each one has a missing cell.", CHOOSE_ANOTHER)
    if (~lost_samples(table, policy)).sum() < 2:
        return InputError(
            f"{name}: fewer than two samples are left without those that lack cells.", CHOOSE_ANOTHER
        )
    return None


def lost_samples(table: Measured, policy: str) -> np.ndarray:
    """The samples that the policy drops."""
    absent = table.absent
    if absent is None or policy not in ("drop-samples", "unmeasured"):
        return np.zeros(len(table.values), bool)
    if policy == "unmeasured":
        return np.asarray(absent.all(axis=1))
    # A feature that no sample has is dropped instead.
    return np.asarray(absent[:, ~absent.all(axis=0)].any(axis=1))


def fill(values: np.ndarray, table: Measured, policy: str) -> np.ndarray | None:
    """Fill the cells that are low, in a copy of the table's values. Returns those that said so themselves."""
    absent, below = table.absent, table.below
    if absent is not None and policy == "undetected":
        below = absent if below is None else below | absent
    elif absent is not None and policy in ("zero", "half-min"):
        np.copyto(values, 0 if policy == "zero" else half_smallest(values), where=absent)
    if below is not None:
        # On a scale with negative values, zero is not low.
        lowest = np.fmin.reduce(values, axis=0, where=~below, initial=np.inf)
        signed = lowest.min() < 0
        np.copyto(values, np.where(signed & np.isfinite(lowest), lowest, 0), where=below)
    return below


def half_smallest(values: np.ndarray) -> np.ndarray:
    """Half of each feature's smallest positive value, or NaN where it has none."""
    smallest = values.min(axis=0, where=values > 0, initial=np.inf)
    return np.where(np.isfinite(smallest), smallest / 2, np.nan)


def _panel(absent: np.ndarray) -> list[int]:
    """The most features that lack exactly the same samples, if neither chance nor chemistry explains it."""
    samples, features = absent.shape
    counts = absent.sum(axis=0)
    partial = np.flatnonzero((counts > 0) & (counts < samples))
    patterns = defaultdict(list)
    for column, pattern in zip(partial.tolist(), np.packbits(absent[:, partial], axis=0).T, strict=True):
        patterns[pattern.tobytes()].append(column)
    for columns in sorted(patterns.values(), key=len, reverse=True):
        if len(columns) < _SMALL_PANEL:
            break
        lacking = int(counts[columns[0]])
        fewer = min(lacking, samples - lacking)
        least = _LARGE_PART * (features if fewer <= _STRAY_SAMPLES else len(partial))
        if fewer > _FEW_SAMPLES:
            least = min(least, _PANEL)
        as_sparse = int((counts == lacking).sum())
        if len(columns) >= least and len(columns) * math.comb(samples, lacking) >= _BEYOND_CHANCE * as_sparse:
            return columns
    return []
