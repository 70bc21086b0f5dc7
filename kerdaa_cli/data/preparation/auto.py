"""What the bulk of a table's values are, and so which transform `auto` means."""

from dataclasses import replace

import numpy as np

from kerdaa_cli.data.blocks import blocks, count, is_fraction, row_totals
from kerdaa_cli.data.naming.lineages import are_taxa
from kerdaa_cli.data.study import Holds, Measured, Recipe
from kerdaa_cli.errors import InputError

FEWEST_PARTS = 5  # of a composition that only its numbers give away
_MOST_READS = 5e9  # in a typical sample
_LIKELY_READS = 5e8
_LOW_COUNT = 100  # reads reach below this, and rounded intensities stop at a detection limit above it
_STRAY = 0.01  # the share of cells that the bulk can do without
_PROBED_FEATURES = 500
_HIGHEST_SCORE = 20
_UNEVEN = 1.5  # the largest total over the smallest


def as_community(table: Measured) -> Measured:
    """Marks taxa that are reads or shares of a whole, and not a few chosen ones, loads or logs."""
    values = table.values
    if table.holds or values.shape[1] < FEWEST_PARTS or not are_taxa(table.lineages or table.feature_ids):
        return table
    lowest = table.bounds[0]
    whole = lowest <= 1000 if _is_whole(values) else _fills_a_whole(row_totals(values))
    return replace(table, holds=Holds.SHARES) if whole and lowest >= 0 else table


def holds_counts(table: Measured) -> bool:
    """Whether the cells are reads, so that a sample's total is its sequencing depth."""
    return _is_whole(table.values) and _are_reads(table)


def settled(asked: Recipe, table: Measured, composition: str) -> Recipe:
    """The recipe, with the transform that `auto` means for this table, and the reason."""
    recipe = replace(asked, counts=holds_counts(table))
    if asked.transform != "auto":
        return recipe
    transform, reason = _choose(table, recipe, composition)
    return replace(recipe, transform=transform, reason=reason)


def doubt(table: Measured, recipe: Recipe, composition: str, side: str) -> InputError | None:
    """The objection to `log` for whole numbers that may be reads, whose depth would then be a finding."""
    values = table.values
    if recipe.transform != "log" or table.holds or values.shape[1] < FEWEST_PARTS or not _is_whole(values):
        return None
    totals, highest = row_totals(values), table.bounds[1]
    if highest <= _HIGHEST_SCORE or np.median(totals) > _LIKELY_READS:
        return None
    uneven = highest > _LOW_COUNT and _reach_low(values, 1) and totals.max() > _UNEVEN * totals.min()
    if not uneven and not _rise_together(table):
        return None
    return InputError(
        f"{table.source.name} holds whole numbers that could be read counts or intensities, and the answer "
        f"would depend on which: the samples' totals run from {totals.min():,.0f} to {totals.max():,.0f}.",
        f"For counts, pass --{side}-transform {composition}. For intensities or concentrations, "
        f"pass --{side}-transform log.",
    )


def _choose(table: Measured, recipe: Recipe, composition: str) -> tuple[str, str]:
    if recipe.metric != "euclidean":
        return (
            "relative",
            f"{recipe.metric} compares {'presence and absence' if recipe.metric == 'jaccard' else 'shares'}",
        )
    if recipe.counts:
        return composition, "it holds counts"
    values = table.values
    if (lowest := table.bounds[0]) < 0:
        if max(-lowest, table.bounds[1]) <= 100:
            return "none", "it has negative values and none beyond ±100, so it is already transformed"
        return "scale", "it has negative values and some beyond ±100"
    if table.holds is Holds.SHARES or values.shape[1] >= FEWEST_PARTS:
        totals = row_totals(values)
        if totals.min() >= 0.99 * totals.max():
            return composition, "its samples have equal totals, so it is a composition"
        if table.holds is Holds.SHARES or _fills_a_whole(totals):
            return composition, "it holds shares of a whole"
        if table.holds is Holds.AMOUNTS:
            return "log", "its tool measures amounts"
        if _is_whole(values):
            return "log", "its whole numbers do not look like sequencing reads"
        if _is_nearly_whole(values, lowest) and _are_reads(table, lowest if lowest < 1 else 0):
            return composition, "nearly all its cells are counts"
    return "log", "it has no negative values and is not a composition"


def _fills_a_whole(totals: np.ndarray) -> bool:
    return any(abs(totals.max() - whole) <= 0.01 * whole for whole in (1, 100))


def _is_whole(values: np.ndarray) -> bool:
    return not any(is_fraction(part).any() for part in (values[0], *blocks(values)))


def _is_nearly_whole(values: np.ndarray, lowest: float) -> bool:
    """But for a few cells, and for a pseudocount such as 0.5 in place of the zeros."""
    if is_fraction(values[0][values[0] > lowest]).sum() > values.shape[1] / 2:
        return False
    stray = count(values, lambda block: is_fraction(block) & (block > lowest))
    return stray <= _STRAY * count(values, lambda block: block > lowest)


def _reach_low(values: np.ndarray, above: float) -> bool:
    return count(values, lambda block: (block > above) & (block <= _LOW_COUNT)) >= _STRAY * values.size


def _are_reads(table: Measured, nothing: float = 0) -> bool:
    """Whether whole numbers are reads. `nothing` is the value that stands for none."""
    values = table.values
    if table.holds is Holds.AMOUNTS or not table.bounds[0] >= 0:
        return False
    if table.holds is Holds.SHARES:
        return True
    if values.shape[1] < FEWEST_PARTS or np.median(row_totals(values)) > _MOST_READS:
        return False
    # Some of a table's samples may lack the zeros that show what it is.
    return _thin_out(values, nothing) or (
        table.wider is not None and _reach_low(values, 0) and _thin_out(table.wider, nothing)
    )


def _thin_out(values: np.ndarray, nothing: float) -> bool:
    """Whether the values reach down to nothing, as reads do."""
    if zeros := count(values, lambda block: block == nothing):
        return zeros >= 0.05 * values.size or _reach_low(values, nothing)
    # A pseudocount piles the zeros up at 1. Scores stay small, and intensities filled with 1 leave a gap.
    return (
        count(values, lambda block: block == 1) >= 0.02 * values.size
        and np.fmax.reduce(values, axis=None) > _LOW_COUNT
        and count(values, lambda block: (block > 1) & (block <= 10)) > 0
    )


def _rise_together(table: Measured) -> bool:
    """Whether the features share a factor in each sample, as they do its depth: an F test on logs."""
    part = table.values[:, :: max(1, len(table.features) // _PROBED_FEATURES)]
    known = part > table.bounds[0]  # the lowest value may stand for any below a limit
    part, known = part[:, known.any(axis=0)], known[:, known.any(axis=0)]
    samples, features = part.shape
    if features < 2:
        return False
    logs = np.log1p(part, dtype=float)
    logs = np.where(known, logs - logs.mean(axis=0, where=known), 0)
    shared = logs.mean(axis=1, keepdims=True)
    between, within = features * np.mean(shared**2), np.mean((logs - shared) ** 2) * features / (features - 1)
    return bool(between > within * (1 + 3 * np.sqrt(2 / (samples - 1))))
