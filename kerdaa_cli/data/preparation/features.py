"""Which variables of a table are features, by their names, their places and their text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from kerdaa_cli.data.blocks import is_fraction
from kerdaa_cli.data.formats.cells import LOCAL, WORD, folded
from kerdaa_cli.data.layouts import headings
from kerdaa_cli.data.layouts.layout import ATTRIBUTE
from kerdaa_cli.data.layouts.view import View
from kerdaa_cli.data.limits import require_shape
from kerdaa_cli.data.naming.annotations import Annotated, distinct_names
from kerdaa_cli.data.preparation.numbers import numbers
from kerdaa_cli.data.preparation.placement import beside_lineages, counters
from kerdaa_cli.data.study import Dropped, Holds, Measured
from kerdaa_cli.data.tools import known
from kerdaa_cli.errors import InputError, listed

NAMED = "a sample column"  # that the user named, so that its absence from the features needs no account
_TEXT, _EMPTY = "text", "empty"
_BY_NAME = {
    "a total": headings.TOTAL_HEADING.pattern,
    "a sample ID": headings.SAMPLE_HEADING.pattern,
    "unassigned reads": known.UNASSIGNED,
}
_STRATUM, _INDEX = "one taxon's part of a total", "the index"
# A measurement with a unit or a bound is a faulty number, not a label.
_MEASUREMENT = re.compile(r"[<>≤≥~$€£] ?-?[\d.,]+|-?[\d.,]+( ?€| \S+)|-?\d+[.,]\d+\D+")


@dataclass(frozen=True)
class Rulings:
    """What the options and the other inputs say about a table's variables."""

    reserved: Mapping[str, str] = field(default_factory=dict)  # folded names that are no features, and why
    shared: Mapping[str, str] = field(default_factory=dict)  # the same, unless the table is there for them
    excluded: Mapping[int, str] = field(default_factory=dict)  # variables, and why
    kept: frozenset[int] = frozenset()  # variables that no rule may leave out


def measure(
    view: View,
    samples: np.ndarray,
    about: Annotated,
    rulings: Rulings,
    *,
    beside: np.ndarray | None = None,
    mixed: bool = False,
) -> Measured:
    """The features of some samples. Those `beside` may show what the values are, where these do not.

    A `mixed` table may be a sample sheet: it needs no feature, and if it has a column of labels, then any
    column that holds a word is one.
    """
    require_shape(view.name, len(samples), len(view.variables))
    reasons = dict(rulings.excluded)
    if not view.sheet.positional:
        reasons = _left_out(view, samples, rulings, mixed)
    variables = np.fromiter(view.variables, int)
    wanted = ~np.isin(variables, list(reasons)) if reasons else np.ones(len(variables), bool)
    left_out = [
        Dropped(about.names[place], reasons[variables[place]]) for place in np.flatnonzero(~wanted).tolist()
    ]
    if not wanted.any() and not mixed:
        why = listed((f"{entry.id} is {entry.reason}" for entry in left_out if entry.id), 3)
        raise InputError(
            f"{view.name} has no features: {why or 'it holds only IDs'}.",
            "Pass a table of numbers, and keep the sample columns in --metadata.",
        )
    dropped = tuple(entry for entry in left_out if entry.id and entry.reason != NAMED)

    def chosen(cells: Sequence[str]) -> tuple[str, ...]:
        return tuple(compress(cells, wanted.tolist())) if reasons else tuple(cells)

    variables, ids, names = variables[wanted], chosen(list(view.variables.values())), chosen(about.names)
    if "" in names:
        names = tuple(
            name or f"column {variable + 1}" for name, variable in zip(names, variables, strict=True)
        )
        ids = tuple(own or name for own, name in zip(ids, names, strict=True))
    features = distinct_names(names, ids)
    notes = [*about.notes, *_notes(view, dropped, rulings)]
    if features != names and (
        repeated := [
            name for name, own, shown in zip(names, ids, features, strict=True) if name == own != shown
        ]
    ):
        notes.append(
            f"{view.name}: features that share a name are kept apart and numbered: "
            f"{listed(dict.fromkeys(repeated), 3)}."
        )
    values, below = numbers(view, variables, samples)
    unsure = (
        beside is not None
        and len(beside) > len(samples)
        and values.all()
        and not is_fraction(values[0]).any()
    )
    return Measured(
        source=view.source(features=len(features)),
        values=values,
        features=features,
        feature_ids=ids,
        dropped=dropped,
        notes=tuple(notes),
        holds=view.layout.holds or (Holds.SHARES if known.REMAINDER in view.variables.values() else None),
        below=below,
        lineages=chosen(about.lineages) if about.lineages else None,
        annotations={title: chosen(cells) for title, cells in about.columns.items()},
        kept=frozenset(compress(features, np.isin(variables, list(rulings.kept))))
        if rulings.kept
        else frozenset(),
        labelled=not view.sheet.positional,
        wider=view.block(variables, beside)[0] if unsure and beside is not None else None,
    )


def not_used(name: str, reason: str, features: Sequence[str]) -> str:
    return f"{name}: not used as features, being {reason}: {listed(features)}."


def _notes(view: View, dropped: Sequence[Dropped], rulings: Rulings) -> list[str]:
    """What a user could have taken for features. A tool's layout, or the user's own word, needs no note."""
    expected = {*rulings.excluded.values(), *_BY_NAME, _STRATUM, _EMPTY, _INDEX}
    if view.layout.tidy:
        expected |= {ATTRIBUTE, _TEXT}
    return [
        not_used(view.name, why, [entry.id for entry in dropped if entry.reason == why])
        for why in dict.fromkeys(entry.reason for entry in dropped)
        if why not in expected
    ]


def _left_out(view: View, samples: np.ndarray, rulings: Rulings, mixed: bool) -> dict[int, str]:
    """The variables that are no features, and why."""
    reasons = {
        variable: why
        for variable, why in _by_name(view, rulings.reserved).items()
        if why == NAMED or variable not in rulings.kept
    }
    reasons |= rulings.excluded

    def remaining() -> np.ndarray:
        return np.array([variable for variable in view.variables if variable not in reasons], int)

    def leave_out(found: Mapping[int, str]) -> None:
        """Unless the table is there for their sake."""
        if found and len(found) < len(remaining()):
            reasons.update({variable: why for variable, why in found.items() if variable not in rulings.kept})

    reasons |= _text_variables(view, remaining(), samples)
    if mixed and view.layout.tidy:
        return reasons | {variable: why for variable, why in view.labels.items() if variable not in reasons}
    if mixed and _TEXT in reasons.values():
        worded = (view.block(remaining(), samples)[1] == WORD).any(axis=0)
        reasons |= dict.fromkeys(remaining()[worded].tolist(), _TEXT)
    if not mixed:
        leave_out(_attributes(view, remaining().tolist(), rulings.shared))
        leave_out(dict.fromkeys(beside_lineages(view, remaining(), samples), "no lineage, beside lineages"))
        leave_out(dict.fromkeys(counters(view, remaining()), "a row counter"))
    return reasons


def _by_name(view: View, reserved: Mapping[str, str]) -> dict[int, str]:
    """The variables that their names rule out, and why."""
    names = set(view.variables.values())
    rules = {**_BY_NAME, "unassigned reads": f"{known.UNASSIGNED}|{view.layout.unassigned}"}
    ruled_out = headings.pattern("|".join(rules.values())).fullmatch
    reasons = {}
    for variable, name in view.variables.items():
        if reserved and folded(name) in reserved:
            reasons[variable] = reserved[folded(name)]
        elif ruled_out(name):
            reasons[variable] = next(
                why for why, rule in rules.items() if headings.pattern(rule).fullmatch(name)
            )
        elif "|" in name and (stratum := known.STRATUM.fullmatch(name)) and stratum[1] in names:
            reasons[variable] = _STRATUM
    if view.sheet.indexed and not view.transposed and 0 in view.variables:
        reasons[0] = _INDEX
    return reasons


def _text_variables(view: View, variables: np.ndarray, samples: np.ndarray) -> dict[int, str]:
    """The variables with no number at all: labels, and empty columns without a heading."""
    # Only a variable whose first cell is not a plain number can be one.
    suspects = variables[np.isnan(view.block(variables, samples[:1])[0][0])]
    values, kinds = view.block(suspects, samples)
    numberless = (np.isnan(values) & (kinds != LOCAL)).all(axis=0)
    reasons = {}
    for variable, has_text in zip(
        suspects[numberless].tolist(), (kinds[:, numberless] == WORD).any(axis=0), strict=True
    ):
        if has_text and not any(map(_MEASUREMENT.fullmatch, view.cells(variable, samples[:5]))):
            reasons[variable] = _TEXT
        elif not has_text and not view.variables[variable]:
            reasons[variable] = _EMPTY
    return reasons


def _attributes(view: View, variables: Sequence[int], shared: Mapping[str, str]) -> dict[int, str]:
    """The numeric variables that describe the samples, by their names or their places."""
    names, labels, is_attribute = view.variables, view.labels, headings.ATTRIBUTE_HEADING.fullmatch
    found = [variable for variable in variables if is_attribute(names[variable])]
    # AGE is also an analyte, advanced glycation end products, unless the likes of SEX stand beside it.
    if "AGE" in names.values() and sum(name.isupper() for name in filter(is_attribute, names.values())) == 1:
        found = [variable for variable in found if names[variable] != "AGE"]
    reasons = dict.fromkeys(found, ATTRIBUTE) | {
        variable: labels[variable] for variable in variables if variable in labels
    }
    for variable in variables if shared else ():
        if why := shared.get(folded(names[variable])):
            reasons[variable] = why
    return reasons
