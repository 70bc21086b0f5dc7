"""Which of the joined samples are used: `--where`, `--levels`, and those that lack a value."""

import operator
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kerdaa_cli.data.formats.cells import MISSING_WORDS, as_text, composed, folded
from kerdaa_cli.data.samples.columns import Column
from kerdaa_cli.data.samples.quantities import is_date, is_quantity, quantities
from kerdaa_cli.data.samples.roles import numbers_of, two_spellings
from kerdaa_cli.data.study import Dropped
from kerdaa_cli.data.validation import is_collection
from kerdaa_cli.errors import InputError, listed

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# An equals sign comes first, so that "age>65=yes" and "age=<50" name a column and a level.
_CONDITIONS = (re.compile(r"([^=]+?)([!<>]?=)(.+)", re.DOTALL), re.compile(r"([^=]+?)([<>])([^=]+)"))


@dataclass(eq=False)
class Samples:
    """The joined samples that are still in use, and those that have been dropped."""

    ids: Sequence[str]
    rows: np.ndarray
    dropped: list[Dropped]

    def drop(self, unwanted: Iterable[bool], reason: str, remedy: str = "Check the sample columns.") -> None:
        mask = np.fromiter(unwanted, bool, len(self.rows))
        self.dropped += [Dropped(self.ids[row], reason) for row in self.rows[mask]]
        self.rows = self.rows[~mask]
        self.require_some(remedy)

    def require_some(self, remedy: str) -> None:
        if len(self.rows) < 2:
            reasons = Counter(entry.reason for entry in self.dropped)
            dropped = "".join(f" Dropped {count:,}: {reason}." for reason, count in reasons.items())
            left = "Only one sample is" if len(self.rows) else "No sample is"
            raise InputError(f"{left} left.{dropped}", remedy)

    def used(self) -> tuple[str, ...]:
        return tuple(self.ids if len(self.rows) == len(self.ids) else [self.ids[row] for row in self.rows])


@dataclass(frozen=True)
class Condition:
    column: str
    relation: str
    values: tuple[str, ...]


def conditions(where: Any) -> list[Condition]:
    """The option `where`, in one form."""
    if where is None:
        return []
    if isinstance(where, Mapping):
        return [
            Condition(as_text(name), "=", tuple(map(as_text, values if is_collection(values) else [values])))
            for name, values in where.items()
        ]
    found = []
    for text in where if is_collection(where) else [where]:
        match = next(filter(None, (form.fullmatch(str(text).strip()) for form in _CONDITIONS)), None)
        if not match:
            raise InputError(
                f'--where cannot be "{text}".',
                "Write COLUMN=VALUE, such as visit=baseline, or use !=, <, <=, > or >=. "
                "In a shell, put those in quotes.",
            )
        found.append(Condition(match[1].strip(), match[2], (match[3].strip(),)))
    return found


def apply_where(samples: Samples, filters: Sequence[tuple[Column, Condition]]) -> list[str]:
    """Keep the samples that meet the conditions. Returns those as the data spell them."""
    merged: dict[tuple[str, str], tuple[Column, list[str]]] = {}
    for column, condition in filters:
        merged.setdefault((column.name, condition.relation), (column, []))[1].extend(condition.values)
    everyone, spelled = samples.rows, []
    for (name, relation), (column, values) in merged.items():
        if relation in _ORDERS:
            for bound in values:
                _apply_bound(samples, column, relation, bound)
        else:
            values = _spelled(column, _spellings(column, everyone), values, "--where")
            equal = relation == "="
            unwanted = ((cell in values) != equal for cell in column.at(samples.rows))
            samples.drop(unwanted, f"{name} {'not' if equal else 'is'} {' or '.join(values)}")
        spelled += [f"{name}{relation}{value}" for value in values]
    return spelled


def _apply_bound(samples: Samples, column: Column, relation: str, bound: str) -> None:
    samples.drop((cell in MISSING_WORDS for cell in column.at(samples.rows)), f"no value for {column.name}")
    first = column.cells[samples.rows[0]]
    if not is_quantity(bound) or is_date(bound) != is_date(first):
        raise InputError(
            f'--where cannot compare {column}, which has "{first}", with "{bound}".',
            "With < and >, the column and the bound must both be numbers, or both dates.",
        )
    limit = quantities([bound], lambda _: "--where")[0]
    within = _ORDERS[relation](numbers_of(column, samples.rows, samples.ids), limit)
    samples.drop(~within, f"{column.name} not {relation} {bound}")


def apply_levels(samples: Samples, column: Column, wanted: str | Iterable[Any]) -> tuple[Column, list[str]]:
    """Keep the samples of the wanted levels. Returns the column with any merged, and the levels in order."""
    known = _spellings(column, samples.rows)
    entries = _split(wanted, ",", known) if isinstance(wanted, str) else list(wanted)
    merges = [
        list(map(as_text, entry)) if is_collection(entry) else _split(as_text(entry), "+", known)
        for entry in entries
    ]
    picked = _spelled(column, known, [name for merge in merges for name in merge], "--levels")
    if not picked or not all(merges) or len(set(picked)) < len(picked):
        raise InputError("--levels must name each level once.", "Write it as in --levels treated,control.")
    spelled = iter(picked)
    merges = [[next(spelled) for _ in merge] for merge in merges]
    labels = {name: "+".join(merge) for merge in merges for name in merge}
    samples.drop(
        (bool(cell) and cell not in labels for cell in column.at(samples.rows)),
        f"{column.name} not in --levels",
    )
    cells = [labels.get(cell, cell) for cell in column.cells]
    merged = replace(column, cells=cells, merged=[merge for merge in merges if len(merge) > 1])
    return merged, list(dict.fromkeys(labels.values()))


def _spellings(column: Column, rows: np.ndarray) -> dict[str, list[str]]:
    """The column's levels, by their folded form."""
    spellings: dict[str, list[str]] = {}
    for level in sorted(set(column.at(rows)) - {""}):
        spellings.setdefault(folded(level), []).append(level)
    return spellings


def _spelled(column: Column, known: Mapping[str, list[str]], names: Sequence[str], option: str) -> list[str]:
    """The column's own spellings of these levels."""
    picked = []
    for name in composed(names):
        found = known.get(folded(name), [])
        if not found:
            present = sorted(level for levels in known.values() for level in levels)
            raise InputError(
                f'{column} has no sample with "{name}" ({option}).', f"It has: {listed(present, 20)}."
            )
        if len(found) > 1 and not set(found) <= set(names):
            raise two_spellings(column, found)
        picked.append(name if name in found else found[0])
    return picked


def _split(text: str, mark: str, known: Collection[str]) -> list[str]:
    """Split at the mark, but keep together the longest run of pieces that is a level."""
    if mark not in text or not text.strip(mark):
        return [text.strip()]
    pieces, names = text.split(mark), []
    while pieces:
        length = next((n for n in range(len(pieces), 1, -1) if folded(mark.join(pieces[:n])) in known), 1)
        names.append(mark.join(pieces[:length]).strip())
        del pieces[:length]
    return names if all(names) or mark == "," else [text]
