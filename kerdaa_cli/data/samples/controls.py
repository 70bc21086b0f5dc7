"""Rows that are no samples: blanks, pooled controls, and summaries of the other rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np

from kerdaa_cli.data.blocks import row_spans
from kerdaa_cli.data.layouts.headings import pattern
from kerdaa_cli.data.layouts.view import View
from kerdaa_cli.data.samples.columns import Column, column_of
from kerdaa_cli.data.samples.join import Part

BLANK, POOL = "a blank", "a pooled control"
_WORDS = {
    BLANK: pattern(
        r"(?<![a-z])(blanks?|blk|ntc|neg(ative)?[ ._-]?c(on)?tro?l)(?![a-z])|(?-i:(?<=[a-z])Blank)"
    ),
    POOL: pattern(r"(?<![a-z])(p?qc|pool(ed)?|quality control)(?![a-z])|(?-i:(?<=[a-z])QC)"),
}
_TYPE_HEADING = pattern(r"(sample|file|injection)[ ._-]?type")
_CONTROL_TYPE = pattern(
    r"(.*[ _-])?(blank|p?qc\d*|quality control|standard( l?\d+)?|zero sample|calibra\w+)( .*)?"
)

_PROBED_FEATURES = 200
_FEWEST_FEATURES = 3
_FEWEST_ROWS = 4
_MOST_SUMMARIES = 10
_ROUNDING = 0.02  # of a feature's standard deviation
# Of the samples' median total. A name that says "blank" needs less support from the values.
_EMPTY, _NAMED_EMPTY = 0.05, 0.5
# Of the samples' median distance from their average.
_CENTRAL, _NAMED_CENTRAL = 0.35, 0.7


@dataclass(frozen=True, eq=False)
class Profile:
    """Some samples of a table, seen through their totals and its largest features."""

    view: View
    samples: np.ndarray

    @cached_property
    def _sums(self) -> tuple[np.ndarray, np.ndarray]:
        variables = np.array([one for one in self.view.variables if one not in self.view.labels], int)
        by_sample, by_variable = np.zeros(len(self.samples)), np.zeros(len(variables))
        for span in row_spans(len(self.samples), len(variables)):
            block = self.view.block(variables, self.samples[span])[0]
            block[~np.isfinite(block) | (np.abs(block) > 1e100)] = 0
            by_sample[span], by_variable = block.sum(axis=1), by_variable + np.abs(block).sum(axis=0)
        return by_sample, variables[np.argsort(-by_variable, kind="stable")[:_PROBED_FEATURES]]

    @cached_property
    def values(self) -> np.ndarray:
        values = self.view.block(self._sums[1], self.samples)[0].astype(float)
        return values[:, (np.abs(values) < 1e100).mean(axis=0) > 0.5]

    def is_empty(self, members: np.ndarray, others: np.ndarray, bound: float) -> bool:
        totals = self._sums[0]
        return bool((totals >= 0).all() and np.median(totals[members]) < bound * np.median(totals[others]))

    def is_pool(self, members: np.ndarray, others: np.ndarray, bound: float, *, alike: bool) -> bool:
        """Whether the members lie at the others' average or, with `alike`, just close to one another."""
        values = self.values[:, (np.abs(self.values) < 1e100).all(axis=0)]
        values = values[:, np.ptp(values[others], axis=0) > 0]
        if values.shape[1] < _FEWEST_FEATURES:
            return False
        centre = values[members if alike and len(members) > 1 else others].mean(axis=0)
        average, spread = values[others].mean(axis=0), values[others].std(axis=0)
        far = np.median(np.abs((values[others] - average) / spread).mean(axis=1))
        return bool(np.median(np.abs((values[members] - centre) / spread).mean(axis=1)) < bound * far)


def controls(
    ids: Sequence[str],
    rows: np.ndarray,
    tables: Sequence[Part],
    holders: Sequence[Part],
    groups: Sequence[Column],
) -> dict[int, str]:
    """The rows that are no samples, and why. `holders` are the inputs that may have sample columns."""
    found: dict[int, str] = {}
    for part in tables:
        summaries = _summaries(part.view)
        found |= {
            row: summaries[part.samples[row]]
            for row in rows.tolist()
            if summaries and part.samples[row] in summaries
        }
    for column in _type_columns(holders):
        typed = {
            row: f"a control, by {column.name}"
            for row in rows.tolist()
            if _CONTROL_TYPE.fullmatch(column.cells[row])
        }
        found |= typed if len(typed) < len(rows) else {}
    rows = np.array([row for row in rows.tolist() if row not in found], int)
    if len(rows) <= _FEWEST_ROWS or not tables:
        return found
    profiles = [Profile(part.view, part.samples[rows]) for part in tables]
    labels = [[ids[row] for row in rows.tolist()], *(column.at(rows) for column in groups)]
    reasons = _named(profiles, labels)
    if not groups:  # a row that has a group is a sample, unless it is called something else
        reasons = _unnamed(profiles, labels[0]) | reasons
    return found | {int(rows[place]): why for place, why in reasons.items()}


def names_controls(label: str) -> bool:
    return any(word.search(label) for word in _WORDS.values()) or bool(_CONTROL_TYPE.fullmatch(label))


def _type_columns(parts: Sequence[Part]) -> list[Column]:
    return [
        column_of(part, variable)
        for part in parts
        for variable, name in part.view.variables.items()
        if name[-4:].lower() == "type" and _TYPE_HEADING.fullmatch(name)
    ]


def _named(profiles: Sequence[Profile], labels: Sequence[Sequence[str]]) -> dict[int, str]:
    """Those whose ID or group says what they are, if the values of some table agree."""
    texts = [" ".join(cells) for cells in zip(*labels, strict=True)]
    named = {why: np.flatnonzero([bool(word.search(text)) for text in texts]) for why, word in _WORDS.items()}
    others = np.setdiff1d(np.arange(len(texts)), np.concatenate(list(named.values())))
    if len(others) < _FEWEST_ROWS:
        return {}
    reasons = {}
    if len(named[POOL]) and any(
        one.is_pool(named[POOL], others, _NAMED_CENTRAL, alike=True) for one in profiles
    ):
        reasons = dict.fromkeys(named[POOL].tolist(), POOL)
    if len(named[BLANK]) and any(one.is_empty(named[BLANK], others, _NAMED_EMPTY) for one in profiles):
        reasons |= dict.fromkeys(named[BLANK].tolist(), BLANK)
    return reasons


def _unnamed(profiles: Sequence[Profile], ids: Sequence[str]) -> dict[int, str]:
    """Those whose IDs are unlike the samples', and whose values are a blank's or a pool's in every table."""
    stems = [re.split(r"\d", name)[0] for name in ids]
    usual, size = Counter(stems).most_common(1)[0]
    families = defaultdict(list)
    for place, stem in enumerate(stems):
        families[stem].append(place)
    others = np.array(families.pop(usual))
    reasons: dict[int, str] = {}
    for members in map(np.array, families.values() if 3 * size >= 2 * len(ids) else ()):
        # In one table alone, an empty row may be a sample that failed.
        if len(profiles) > 1 and all(one.is_empty(members, others, _EMPTY) for one in profiles):
            reasons |= dict.fromkeys(members.tolist(), BLANK)
        elif len(members) > 1 and all(
            one.is_pool(members, others, _CENTRAL, alike=False) for one in profiles
        ):
            reasons |= dict.fromkeys(members.tolist(), POOL)
    return reasons


def _summaries(view: View) -> dict[int, str]:
    """The first or last rows of a table, if they are statistics of the rows between."""
    count = len(view.ids)
    stems = [re.split(r"\d", name)[0] for name in view.ids]
    usual = Counter(stems).most_common(1)[0][0]
    ends = [*takewhile(lambda row: stems[row] != usual, range(min(count, _MOST_SUMMARIES)))]
    ends += takewhile(lambda row: stems[row] != usual, range(count - 1, -1, -1)[:_MOST_SUMMARIES])
    if not ends or count <= _FEWEST_ROWS:
        return {}
    values = Profile(view, np.arange(count)).values
    values = np.where(np.abs(values) < 1e100, values, np.nan)
    # The run of summaries may be shorter than that of odd IDs, so try each length at either end.
    for length in range(min(_MOST_SUMMARIES, count - _FEWEST_ROWS), 0, -1):
        for run in (range(count - length, count), range(length)):
            if set(run) <= set(ends) and (found := _statistics(values, run)):
                return found
    return {}


def _is_near(values: np.ndarray, statistic: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """To within rounding. In a sparse feature, a sample's zero must not pass for a small mean."""
    tolerance = np.minimum(_ROUNDING * spread, np.abs(statistic) / 4) + 1e-6 * spread
    return np.abs(values - statistic) <= tolerance


def _statistics(values: np.ndarray, run: range) -> dict[int, str]:
    """The rows of the run that are statistics of the rows outside it. A mean, sum or spread must be one."""
    rest = np.delete(values, run, axis=0)
    varied = np.fmax.reduce(rest, axis=0) > np.fmin.reduce(rest, axis=0)
    if varied.sum() < _FEWEST_FEATURES:
        return {}
    rest, sizes = rest[:, varied], np.isfinite(rest[:, varied]).sum(axis=0)
    mean, spread = np.nanmean(rest, axis=0), np.nanstd(rest, axis=0, ddof=1)
    moments = [("mean", mean), ("sum", mean * sizes), ("standard deviation", spread), ("variance", spread**2)]
    moments += [("standard deviation", np.nanstd(rest, axis=0)), ("standard error", spread / np.sqrt(sizes))]

    def matches(statistics: Sequence[tuple[str, np.ndarray]]) -> dict[int, str]:
        return {
            row: f"the {name} of the other rows"
            for name, statistic in statistics
            for row in run
            if np.mean(_is_near(values[row, varied], statistic, spread)) >= 0.9
        }

    orders = zip(("minimum", "median", "maximum"), np.nanquantile(rest, (0, 0.5, 1), axis=0), strict=True)
    found = matches(moments)
    found = found and matches(list(orders)) | found
    # Summaries stand together, so what lies beyond the innermost is one too, such as a CV.
    innermost = run[0] if run[0] else run[-1]
    return {row: found.get(row, "a summary of the other rows") for row in run} if innermost in found else {}
