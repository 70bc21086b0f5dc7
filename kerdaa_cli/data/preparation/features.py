"""The numbers of a feature table: which variables are features, and whether their cells can be used."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kerdaa_cli.data.formats.cells import BELOW, LOCAL, WORD, folded, local_numbers
from kerdaa_cli.data.layouts import headings
from kerdaa_cli.data.layouts.orientation import View
from kerdaa_cli.data.limits import require_shape
from kerdaa_cli.data.preparation.auto import is_community
from kerdaa_cli.data.preparation.taxonomy import RANKS, are_taxa, at_rank, has_lineages
from kerdaa_cli.data.study import Dropped, Measured
from kerdaa_cli.errors import InputError, listed

NAMED = "a sample column"  # that the user named, so that its absence from the features needs no account
_ATTRIBUTE = "a sample attribute"
_LARGEST = 1e100  # beyond this, squares overflow
# A measurement with a unit or a bound is a faulty number, not a label.
_MEASUREMENT = re.compile(r"[<>≤≥~$€£] ?-?[\d.,]+|-?[\d.,]+( ?[%€]| \S+)|-?\d+[.,]\d+\D+")
_STRATUM = re.compile(r"(?![a-z]__)([^|]+)\|(g__|s__|unclassified).*")


@dataclass(frozen=True)
class Reserved:
    """The folded names that are no features, and why."""

    always: Mapping[str, str] = field(default_factory=dict)
    beside_features: Mapping[str, str] = field(default_factory=dict)  # a table may be there for their sake


def measure(view: View, samples: np.ndarray, reserved: Reserved, *, mixed: bool = False) -> Measured:
    """The features of some samples.

    A `mixed` table may be a sample sheet: it needs no feature, and if it has a column of labels, then any
    column that holds a word is one.
    """
    names = view.variables
    require_shape(view.name, len(samples), len(names))
    if view.sheet.positional:
        values, below = numbers(view, np.arange(len(names)), samples)
        return Measured(view.source(features=len(names)), values, tuple(view.sheet.header), below=below)

    reasons = _not_features(view, reserved.always)
    variables = np.array([variable for variable in names if variable not in reasons], int)
    reasons |= _text_variables(view, variables, samples)
    if mixed and "text" in reasons.values():
        worded = (view.block(variables, samples)[1] == WORD).any(axis=0)
        reasons |= dict.fromkeys(variables[worded].tolist(), "text")
    if not mixed:
        reasons |= _attributes(view, [variable for variable in names if variable not in reasons], reserved)
    variables = np.array([variable for variable in names if variable not in reasons], int)
    dropped = tuple(
        Dropped(names[variable], why) for variable, why in sorted(reasons.items()) if names[variable]
    )
    if not len(variables) and not mixed:
        why = listed((f"{entry.id} is {entry.reason}" for entry in dropped), 3)
        raise InputError(
            f"{view.name} has no features: {why or 'it holds only IDs'}.",
            "Pass a table of numbers, and keep the sample columns in --metadata.",
        )
    dropped = tuple(entry for entry in dropped if entry.reason != NAMED)
    notes = [
        f"{view.name}: not used as features, being {why}: {listed(left_out)}."
        for why in dict.fromkeys(
            ("text", _ATTRIBUTE, *reserved.always.values(), *reserved.beside_features.values())
        )
        if (left_out := [entry.id for entry in dropped if entry.reason == why])
    ]
    features = [names[variable] or f"column {variable + 1}" for variable in variables.tolist()]
    if repeated := [name for name, count in Counter(features).items() if count > 1]:
        notes.append(
            f"{view.name}: features that share a name are kept apart and numbered: {listed(repeated, 3)}."
        )
    values, below = numbers(view, variables, samples)
    return Measured(
        view.source(features=len(features)),
        values,
        _numbered(features) if repeated else tuple(features),
        dropped,
        tuple(notes),
        shares=view.layout.shares or "UNCLASSIFIED" in names.values(),
        below=below,
        lineages=_taxonomy(view, variables),
    )


def at_chosen_rank(table: Measured, rank: str | None) -> Measured:
    if table.source.reading["container"] == "array" or not table.features:
        return table
    if are_taxa(table.lineages or table.features) and is_community(table):
        table = replace(table, shares=True)
    return at_rank(table, rank, table.lineages if rank else None)


def without_copies(x: Measured, y: Measured) -> tuple[Measured, Measured]:
    """X and Y without the few columns that both hold, such as an age, which would pass for an association."""
    in_y = {name: column for column, name in enumerate(y.features) if not name.isdecimal()}
    copies = [
        name
        for name, values in zip(x.features, x.values.T, strict=False)
        if name in in_y
        and np.array_equal(values, y.values[:, in_y[name]], equal_nan=True)
        and np.ptp(values) != 0
    ]
    if not copies or 2 * len(copies) > min(len(x.features), len(y.features)):
        return x, y
    reason = f"the same in {x.source.name} and {y.source.name}"
    x = replace(x, notes=(*x.notes, f"Not used as features, being {reason}: {listed(copies)}."))
    return x.keep(~np.isin(x.features, copies), reason), y.keep(~np.isin(y.features, copies), reason)


def numbers(view: View, variables: np.ndarray, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The cells as numbers, with NaN where one is missing, and any that say that they are below detection."""
    values, kinds = view.block(variables, samples)

    def place(cell: int) -> str:
        row, column = divmod(cell, len(variables))
        return f'{view.name}: sample {view.ids[samples[row]]}, column "{view.variables[variables[column]]}"'

    def refuse(faulty: np.ndarray, what: str, remedy: str) -> None:
        if faulty.any():
            cell, others = int(faulty.argmax()), int(faulty.sum()) - 1
            row, column = divmod(cell, len(variables))
            text = view.cells(variables[column], samples[row : row + 1])[0][:60]
            more = f" So are {others:,} more cells." if others else ""
            raise InputError(f'{place(cell)} holds "{text}", which is {what}.{more}', remedy)

    separator = view.sheet.source.reading.get("separator")
    doubt_points = separator == "semicolon" or bool(
        separator and _could_be_thousands(view, variables, samples, values)
    )
    if doubt_points or kinds.any():
        refuse(kinds == WORD, "not a number", "Put a number there, or leave it empty and choose --missing.")
        text = view.block_text(variables, samples)
        values = local_numbers(text, place, doubt_points=doubt_points).reshape(values.shape)
    too_large = (values > _LARGEST) | (values < -_LARGEST)
    refuse(too_large, "infinite or too large", "Correct it. The log of a zero is a common cause.")
    if not (below := kinds == BELOW).any():
        return values, None
    values[below] = 0
    return values, below


def _could_be_thousands(view: View, variables: np.ndarray, samples: np.ndarray, values: np.ndarray) -> bool:
    """Whether a feature mixes the likes of 505 and 4.155, as counts do when points group their digits."""
    for part in (values[:1], values):
        if ((part >= 1000) | ((part < 1) & (part != 0))).any():
            return False
    whole = values == np.rint(values)
    mixed = np.flatnonzero((whole & (values > 0)).any(axis=0) & (~whole & (values > 0)).any(axis=0))
    return bool(len(mixed)) and any(
        cell.isdecimal() and int(cell) for cell in view.cells(variables[mixed[0]], samples)
    )


def _not_features(view: View, reserved: Mapping[str, str]) -> dict[int, str]:
    """The variables that their names rule out, and why."""
    names = set(view.variables.values())
    rules = {
        "unassigned reads": f"(?-i:{headings.UNASSIGNED})|{view.layout.unassigned}",
        "a total": headings.TOTAL_HEADING.pattern,
        "a sample ID": headings.SAMPLE_HEADING.pattern,
    }
    ruled_out = headings.pattern("|".join(rules.values())).fullmatch
    reasons = {}
    for variable, name in view.variables.items():
        if reserved and folded(name) in reserved:
            reasons[variable] = reserved[folded(name)]
        elif ruled_out(name):
            reasons[variable] = next(
                why for why, rule in rules.items() if headings.pattern(rule).fullmatch(name)
            )
        elif "|" in name and (stratum := _STRATUM.fullmatch(name)) and stratum[1] in names:
            reasons[variable] = "one taxon's part of a total"
    if view.sheet.indexed and not view.transposed and 0 in view.variables:
        reasons[0] = "the index"
    return reasons


def _attributes(view: View, variables: Sequence[int], reserved: Reserved) -> dict[int, str]:
    """The numeric variables that describe the samples, unless the table is there for their sake."""
    names, is_attribute = view.variables, headings.ATTRIBUTE_HEADING.fullmatch
    labels = () if view.transposed else view.sheet.labels
    found = [variable for variable in variables if variable in labels or is_attribute(names[variable])]
    # AGE is also an analyte, advanced glycation end products, unless the likes of SEX stand beside it.
    if "AGE" in names.values() and sum(name.isupper() for name in filter(is_attribute, names.values())) == 1:
        found = [variable for variable in found if names[variable] != "AGE"]
    reasons = dict.fromkeys(found, _ATTRIBUTE)
    for variable in variables if reserved.beside_features else ():
        if why := reserved.beside_features.get(folded(names[variable])):
            reasons[variable] = why
    return reasons if len(reasons) < len(variables) else {}


def _text_variables(view: View, variables: np.ndarray, samples: np.ndarray) -> dict[int, str]:
    """The variables with no number at all: labels, and empty columns without a heading."""
    values, kinds = view.sheet.parsed
    # Only a variable whose first cell is not a plain number can be one.
    first = view.places[samples[0]]
    suspects = variables[np.isnan(values[variables, first] if view.transposed else values[first, variables])]
    values, kinds = view.block(suspects, samples)
    numberless = (np.isnan(values) & (kinds != LOCAL)).all(axis=0)
    reasons = {}
    for variable, has_text in zip(
        suspects[numberless].tolist(), (kinds[:, numberless] == WORD).any(axis=0), strict=True
    ):
        if has_text and not any(map(_MEASUREMENT.fullmatch, view.cells(variable, samples[:5]))):
            reasons[variable] = "text"
        elif not has_text and not view.variables[variable]:
            reasons[variable] = "empty"
    return reasons


def _taxonomy(view: View, variables: np.ndarray) -> tuple[str, ...] | None:
    """The features' lineages, from a column of them or from a column for each rank."""
    if not view.transposed:
        return None
    header = view.sheet.header
    if columns := headings.matching(headings.LINEAGE_HEADING, header):
        lineages = view.sheet.column(columns[-1])
        found = has_lineages(lineages)
    else:
        ranks = {
            rank: headings.matching(rank.replace("kingdom", "kingdom|domain"), header) for rank in RANKS[:-1]
        }
        taxa = [
            [
                f"{rank[0]}__{'' if taxon == 'NA' else taxon.removeprefix(rank[0] + '__')}"
                for taxon in view.sheet.column(at[0])
            ]
            for rank, at in ranks.items()
            if at
        ]
        lineages, found = [";".join(lineage) for lineage in zip(*taxa, strict=True)], len(taxa) > 1
    return tuple(lineages[variable] for variable in variables) if found else None


def _numbered(names: Sequence[str]) -> tuple[str, ...]:
    """Names made distinct: the second "glucose" becomes "glucose (2)"."""
    taken, counts, distinct = set(names), Counter[str](), []
    for name in names:
        counts[name] += 1
        while counts[name] > 1 and f"{name} ({counts[name]})" in taken:
            counts[name] += 1
        distinct.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
    return tuple(distinct)
