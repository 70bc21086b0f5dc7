"""From a table as read to the table that is tested: fill, filter, transform.

The work is done in one copy of the values, a block of rows at a time, so a large table is held only twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from kerdaa_cli.data.blocks import column_counts, extent, row_spans, row_totals
from kerdaa_cli.data.limits import require_table
from kerdaa_cli.data.preparation import missing_cells
from kerdaa_cli.data.preparation.formulas import CLOSING, TRANSFORMS, common_features
from kerdaa_cli.data.study import Dropped, Measured, Recipe, Table
from kerdaa_cli.errors import InputError, listed

_ROUNDING = 1e-12
_EXTREME = 1e30  # the statistics take fourth powers, and products of those
_CHECK_IT = "A constant table cannot be tested. Check the file, and its transform."


@dataclass(eq=False)
class _Work:
    """The values of the features that are still kept. NaN is a cell that was not measured."""

    read: Measured
    values: np.ndarray
    kept: np.ndarray
    dropped: list[Dropped] = field(default_factory=list)

    def keep(self, wanted: np.ndarray, reason: str, remedy: str) -> None:
        if wanted.all():
            return
        if not wanted.any():
            raise InputError(
                f"{self.read.source.name} has no feature left: the last ones are {reason}.", remedy
            )
        self.dropped += [Dropped(self.read.features[column], reason) for column in self.kept[~wanted]]
        self.kept = self.kept[wanted]
        # Each block moves towards the start of the same memory, onto cells that have been moved already.
        samples = len(self.values)
        narrow = self.values.reshape(-1)[: samples * len(self.kept)].reshape(samples, -1)
        for span in row_spans(*self.values.shape):
            narrow[span] = self.values[span].compress(wanted, axis=1)
        self.values = narrow

    def of_kept(self, mask: np.ndarray) -> np.ndarray:
        return mask if mask.shape[1] == len(self.kept) else mask.take(self.kept, axis=1)


def prepare(read: Measured, ids: Sequence[str], recipe: Recipe) -> Table:
    """Fill missing cells, drop rare and constant features, and apply the transform, in that order."""
    if recipe.metric == "precomputed":
        return _distances(read, recipe)
    require_table(read.source.name, read.values.shape, 10 if read.absent is None else 13)
    work = _Work(read, read.values.astype(float, order="C"), np.arange(len(read.features)))
    absent, unknown = read.absent, recipe.missing in ("unmeasured", "shown")
    below = missing_cells.fill(work.values, read, recipe.missing)
    missing = np.zeros(len(read.features), int) if absent is None else absent.sum(axis=0)
    zero = column_counts(read.values, lambda block: block == 0)
    prevalence = (len(ids) - missing - zero) / np.maximum(len(ids) - missing if unknown else len(ids), 1)

    if absent is not None:
        lacking = missing == len(ids) if unknown else np.isnan(work.values).any(axis=0)
        work.keep(~lacking, "missing in some or all samples", missing_cells.CHOOSE_ANOTHER)
    _filter(work, prevalence, ids, recipe)
    unmeasured = work.of_kept(absent) if absent is not None and unknown and missing[work.kept].any() else None
    _transform(work, unmeasured, recipe)
    reason = _in_range(work.values, recipe.reason) if recipe.transform == "none" else recipe.reason

    zeros = np.zeros(work.values.shape, bool)
    for span in row_spans(*read.values.shape) if zero.any() else ():
        zeros[span] = work.of_kept(read.values[span] == 0)
    if absent is not None and not unknown:
        zeros |= work.of_kept(absent)
    gapped = missing if read.below is None else missing + read.below.sum(axis=0)
    kept = work.kept.tolist()
    return Table(
        source=read.source,
        values=work.values,
        features=tuple(map(read.features.__getitem__, kept)),
        metric=recipe.metric,
        transform=recipe.transform,
        transform_reason=reason,
        prevalence=prevalence[work.kept],
        zeros=zeros,
        zero_share=int(np.sum(zero)) / read.values.size,
        depths=_depths(read, missing == 0 if unknown else None) if recipe.counts else None,
        filled_cells=int(missing[work.kept].sum()) if recipe.missing in ("zero", "half-min") else 0,
        dropped_features=(*read.dropped, *work.dropped),
        feature_ids=tuple(map(read.feature_ids.__getitem__, kept)),
        name=recipe.name,
        named=recipe.named,
        unmeasured=unmeasured,
        filled_share=gapped[work.kept] / len(ids),
        missing_cells=int(missing.sum()),
        undetected_cells=0 if below is None else int(work.of_kept(below).sum()),
        read=read,
        recipe=recipe,
    )


def _distances(read: Measured, recipe: Recipe) -> Table:
    if not read.values.any():
        raise _constant(read, "every distance is zero")
    values = read.values if _is_in_range(read.values) else read.values.copy()
    return Table(
        read.source,
        values,
        (),
        recipe.metric,
        recipe.transform,
        _in_range(values, recipe.reason),
        np.empty(0),
        name=recipe.name,
        named=recipe.named,
        read=read,
        recipe=recipe,
    )


def _is_in_range(values: np.ndarray) -> bool:
    return bool(1 / _EXTREME < max(values.max(), -values.min()) < _EXTREME)


def _in_range(values: np.ndarray, reason: str) -> str:
    """Change the unit of extreme values in place, which changes no p-value. Returns the reason, with that."""
    if _is_in_range(values):
        return reason
    unit = 10.0 ** round(np.log10(np.abs(values).max()))
    values /= unit
    return f"{reason}; in units of {unit:.0e}"


def _depths(read: Measured, comparable: np.ndarray | None) -> np.ndarray:
    return row_totals(read.values, True if comparable is None or not comparable.any() else comparable)


def _filter(work: _Work, prevalence: np.ndarray, ids: Sequence[str], recipe: Recipe) -> None:
    """Drop rare and constant features, and refuse what the transform or the metric cannot take."""
    closing, euclidean = recipe.transform in CLOSING, recipe.metric == "euclidean"
    if closing or recipe.transform == "log" or not euclidean or recipe.min_abundance:
        _refuse_negatives(work, ids, recipe)
    if recipe.min_abundance:
        work.keep(
            _mean_shares(work) >= recipe.min_abundance - _ROUNDING,
            f"under {recipe.min_abundance:.4g} of a sample's total on average",
            "Lower the least abundance.",
        )
    if recipe.min_prevalence:
        work.keep(
            prevalence[work.kept] >= recipe.min_prevalence - _ROUNDING,
            f"non-zero in under {recipe.min_prevalence:.4g} of the samples",
            "Lower the least prevalence.",
        )
    low, high = extent(work.values)
    if (low == high).all():
        raise _constant(work.read, "every sample has the same values")
    if closing or not euclidean:
        totals = _totals(work, ids, recipe)
    if closing and euclidean:
        # Judged on shares, so that the counts and the proportions of one table lose the same features.
        low, high = np.full((2, len(work.kept)), np.nan)
        for span in row_spans(*work.values.shape):
            lowest, highest = extent(work.values[span] / totals[span])
            low, high = np.fmin(low, lowest), np.fmax(high, highest)
    # Under another metric, any feature that is present counts in the denominator.
    work.keep(_spread(low, high) if euclidean else high > 0, "constant", _CHECK_IT)
    if closing:
        work.values /= _totals(work, ids, recipe)


def _transform(work: _Work, unmeasured: np.ndarray | None, recipe: Recipe) -> None:
    values = work.values
    TRANSFORMS[recipe.transform](values)
    if recipe.transform != "none" or recipe.metric == "jaccard":
        low, high = extent(values)
    if recipe.metric == "jaccard" and (low > 0).all():
        raise _constant(
            work.read, "the same features are present in every sample, and jaccard sees nothing else"
        )
    if recipe.transform != "none" and (high - low).max() <= _ROUNDING:
        raise _constant(work.read, f"every sample is the same after the {recipe.transform} transform")
    if unmeasured is not None:
        np.copyto(values, values.mean(axis=0, where=~unmeasured), where=unmeasured)


def _constant(read: Measured, how: str) -> InputError:
    return InputError(f"{read.source.name} is constant: {how}.", _CHECK_IT)


def _mean_shares(work: _Work) -> np.ndarray:
    totals = row_totals(work.values)
    weights = np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 0)
    shares = sum(weights[span] @ np.nan_to_num(work.values[span]) for span in row_spans(*work.values.shape))
    return shares / column_counts(work.values, np.isfinite)


def _needs(recipe: Recipe) -> str:
    if recipe.metric == "euclidean" and recipe.transform not in (*CLOSING, "log"):
        return "a filter on abundance"
    return (
        f"the {recipe.transform} transform" if recipe.metric == "euclidean" else f"the {recipe.metric} metric"
    )


def _refuse_negatives(work: _Work, ids: Sequence[str], recipe: Recipe) -> None:
    if np.fmin.reduce(work.values, axis=None) < 0:
        row, column = divmod(int((work.values < 0).argmax()), len(work.kept))
        raise InputError(
            f"{work.read.source.name}: sample {ids[row]}, column "
            f'"{work.read.features[work.kept[column]]}" is '
            f"negative ({work.values[row, column]:g}), which {_needs(recipe)} cannot take.",
            "Pass the untransformed table, or use the euclidean metric with none, scale or rank.",
        )


def _totals(work: _Work, ids: Sequence[str], recipe: Recipe) -> np.ndarray:
    """What each sample's shares are shares of, as a column."""
    name, common = work.read.source.name, common_features(work.values)
    if common is not True and np.count_nonzero(common) < 2 and recipe.missing != "shown":
        raise InputError(
            f"{name}: fewer than two features were measured in every sample, so {_needs(recipe)} has no "
            "whole to take shares of.",
            "Use the euclidean metric with the log transform, or choose another --missing.",
        )
    if recipe.missing == "shown":  # nothing is tested, so any total will do
        totals = np.nansum(work.values, axis=1, keepdims=True)
        return np.where(totals > 0, totals, 1)
    totals = work.values.sum(axis=1, keepdims=True, where=common)
    if empty := [ids[row] for row in np.flatnonzero(totals == 0).tolist()]:
        raise InputError(
            f"{name}: every feature in use is zero in sample {listed(empty)}, "
            f"so {_needs(recipe)} is undefined there.",
            "Leave such samples out with --x-exclude or --y-exclude"
            + (", or lower --min-prevalence." if recipe.min_prevalence else "."),
        )
    return totals


def _spread(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Which columns vary by more than rounding."""
    return high - low > 1e-14 * np.maximum(high, -low)
