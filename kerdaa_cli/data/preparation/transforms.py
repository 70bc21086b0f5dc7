"""From a table as read to the table that is tested: choose a transform, fill, filter, transform."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from kerdaa_cli.data.study import Measured, Recipe, Table
from kerdaa_cli.errors import InputError, listed

_CLOSING = ("clr", "relative", "hellinger")
_ROUNDING = 1e-12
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


def prepare(read: Measured, ids: Sequence[str], recipe: Recipe) -> Table:
    """Fill missing cells, drop rare and constant features, and apply the transform, in that order."""
    name = read.source.name
    if recipe.metric == "precomputed":
        if not read.values.any():
            raise _constant(name, "every distance is zero")
        return Table(
            read.source,
            read.values,
            (),
            recipe.metric,
            "none",
            recipe.reason,
            np.empty(0),
            read=read,
            recipe=recipe,
        )

    absent = np.isnan(read.values)
    zeros = read.values == 0
    prevalence = 1 - (zeros | absent).sum(axis=0) / len(ids)
    table = _filled(read, absent, ids, recipe.missing) if absent.any() else read
    kept = np.arange(len(read.features))

    def keep(wanted: np.ndarray, reason: str) -> None:
        nonlocal table, kept
        table, kept = table.keep(wanted, reason), kept[wanted]
        if not len(kept):
            raise InputError(
                f"{name} has no feature left: the last ones are {reason}.", _REMEDIES.get(reason, _LOOSEN)
            )

    if absent.any():
        keep(~np.isnan(table.values).any(axis=0), "missing in some or all samples")
    if recipe.transform in (*_CLOSING, "log") or recipe.metric != "euclidean":
        _refuse_negatives(table, ids, recipe)
    if recipe.min_prevalence:
        keep(
            prevalence[kept] >= recipe.min_prevalence - _ROUNDING,
            f"non-zero in under {recipe.min_prevalence:.4g} of the samples",
        )
    if (table.values == table.values[0]).all():
        raise _constant(name, "every sample has the same values")
    if recipe.transform in _CLOSING or recipe.metric != "euclidean":
        _refuse_empty_samples(table, ids, recipe)
    keep(_varies(table.values, recipe), "constant")
    if recipe.transform in _CLOSING:
        _refuse_empty_samples(table, ids, recipe)
    values = _TRANSFORMS[recipe.transform](table.values)
    if recipe.metric == "jaccard" and not _spread((values > 0).astype(float)).any():
        raise _constant(name, "the same features are present in every sample, and jaccard sees nothing else")
    if recipe.transform != "none" and np.ptp(values, axis=0).max() <= _ROUNDING:
        raise _constant(name, f"every sample is the same after the {recipe.transform} transform")
    return Table(
        source=read.source,
        values=values,
        features=table.features,
        metric=recipe.metric,
        transform=recipe.transform,
        transform_reason=recipe.reason,
        prevalence=prevalence[kept],
        zeros=(zeros | absent)[:, kept],
        zero_share=np.count_nonzero(zeros) / zeros.size,
        depths=np.nansum(read.values, axis=1) if recipe.counts else None,
        filled_cells=int(absent[:, kept].sum()) if absent.any() else 0,
        dropped_features=table.dropped,
        read=read,
        recipe=recipe,
    )


_LOOSEN = "Lower --min-prevalence, or choose another --missing."
_REMEDIES = {"constant": "A constant table cannot be tested. Check the file, and its transform."}


def _constant(name: str, how: str) -> InputError:
    return InputError(f"{name} is constant: {how}.", _REMEDIES["constant"])


def _is_whole(values: np.ndarray) -> bool:
    return all((part == np.rint(part)).all() for part in (values[0], values))


def _filled(table: Measured, absent: np.ndarray, ids: Sequence[str], policy: str) -> Measured:
    """The table with missing cells filled. Features that keep a NaN are to be dropped."""
    name, values = table.source.name, table.values
    if policy == "refuse":
        row, column = divmod(int(absent.argmax()), absent.shape[1])
        count = int(absent.sum())
        cells = "1 cell is missing," if count == 1 else f"{count:,} cells are missing, first"
        raise InputError(
            f'{name}: {cells} at sample {ids[row]}, column "{table.features[column]}".',
            "If they are below the detection limit, pass --missing half-min. The other choices are zero, "
            "drop-features and drop-samples.",
        )
    if policy == "zero":
        return replace(table, values=np.where(absent, 0, values))
    if policy == "half-min":
        signed = (values < 0).any(axis=0) & absent.any(axis=0)
        if signed.any():
            raise InputError(
                f'{name}: column "{table.features[signed.argmax()]}" has negative values, '
                "so half its minimum is not a detection limit.",
                "Pass --missing drop-features or drop-samples, or fill the cells first.",
            )
        return replace(table, values=np.where(absent, _half_smallest(values), values))
    return table


def _half_smallest(values: np.ndarray) -> np.ndarray:
    """Half of each feature's smallest positive value, or NaN where it has none."""
    return np.fmin.reduce(np.where(values > 0, values, np.nan), axis=0) / 2


def _needs(recipe: Recipe) -> str:
    return (
        f"the {recipe.transform} transform" if recipe.metric == "euclidean" else f"the {recipe.metric} metric"
    )


def _refuse_negatives(table: Measured, ids: Sequence[str], recipe: Recipe) -> None:
    if table.values.min() < 0:
        row, column = divmod(int((table.values < 0).argmax()), len(table.features))
        raise InputError(
            f'{table.source.name}: sample {ids[row]}, column "{table.features[column]}" is negative '
            f"({table.values[row, column]:g}), which {_needs(recipe)} cannot take.",
            "Pass the untransformed table, or use the euclidean metric with none, scale or rank.",
        )


def _refuse_empty_samples(table: Measured, ids: Sequence[str], recipe: Recipe) -> None:
    if empty := [ids[row] for row in np.flatnonzero(~table.values.any(axis=1)).tolist()]:
        raise InputError(
            f"{table.source.name}: every feature in use is zero in sample {listed(empty)}, "
            f"so {_needs(recipe)} is undefined there.",
            "Remove such samples from the table or the metadata"
            + (", or lower --min-prevalence." if recipe.min_prevalence else "."),
        )


def _spread(values: np.ndarray) -> np.ndarray:
    """Which columns vary by more than rounding."""
    low, high = values.min(axis=0), values.max(axis=0)
    return high - low > 1e-14 * np.maximum(high, -low)


def _varies(values: np.ndarray, recipe: Recipe) -> np.ndarray:
    if recipe.metric != "euclidean":
        return values.max(axis=0) > 0  # any other feature counts in the denominator
    # Judged on shares, so that the counts and the proportions of one table lose the same features.
    return _spread(_relative(values) if recipe.transform in _CLOSING else values)


def _relative(values: np.ndarray) -> np.ndarray:
    return values / values.sum(axis=1, keepdims=True)


def _clr(values: np.ndarray) -> np.ndarray:
    shares = _relative(values)
    logs = np.log(np.maximum(shares, shares[shares > 0].min() / 2, out=shares), out=shares)
    return logs - logs.mean(axis=1, keepdims=True)


def _scale(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=0)
    # Dividing by the range first keeps the squares of tiny values from vanishing.
    extent = np.ptp(centred, axis=0)
    centred /= np.where(extent > 0, extent, 1)
    return centred / np.where(extent > 0, centred.std(axis=0, ddof=1), 1)


def _rank(values: np.ndarray) -> np.ndarray:
    from scipy.stats import rankdata

    return _scale(rankdata(values, axis=0))


_TRANSFORMS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "none": lambda values: values,
    "clr": _clr,
    "log": lambda values: _scale(np.log(np.maximum(values, _half_smallest(values)))),
    "relative": _relative,
    "hellinger": lambda values: np.sqrt(_relative(values)),
    "scale": _scale,
    "rank": _rank,
}
