"""The join by sample ID, which also decides each table's orientation and ID column."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np

from kerdaa_cli.data.formats.cells import BELOW, LOCAL, WORD
from kerdaa_cli.data.layouts.headings import TOTAL_HEADING
from kerdaa_cli.data.layouts.orientation import SHADOWED, UNLIKELY, with_first_column
from kerdaa_cli.data.layouts.view import View
from kerdaa_cli.data.study import Dropped
from kerdaa_cli.errors import InputError, listed


@dataclass(frozen=True, eq=False)
class Part:
    """One input, and which of its samples stands at each position of the join."""

    view: View
    samples: np.ndarray

    def take(self, rows: np.ndarray) -> "Part":
        return Part(self.view, self.samples[rows])


@dataclass(frozen=True, eq=False)
class Joined:
    ids: Sequence[str]
    parts: Sequence[Part]  # in the order given
    dropped: Sequence[Dropped] = ()
    notes: Sequence[str] = ()


def join(tables: Sequence[Sequence[View]], vectors: Sequence[View] = ()) -> Joined:
    """The samples that are in every input, sorted by ID. Each table comes as its possible views."""
    inputs = [*tables, *([vector] for vector in vectors)]
    if all(views[0].sheet.positional for views in inputs):
        first = inputs[0][0]
        return Joined(first.ids, [Part(_beside(views[0], [first]), first.places) for views in inputs])

    # Arrays, and Series that have only row numbers, say nothing about which view is right.
    passive = [views[0].sheet.positional for views in tables] + [_is_numbered(vector) for vector in vectors]
    chosen = iter(choose([views for views, skip in zip(inputs, passive, strict=True) if not skip]))
    views = [options[0] if skip else next(chosen) for options, skip in zip(inputs, passive, strict=True)]
    views[len(tables) :] = [_through_index(vector, views[: len(tables)]) for vector in views[len(tables) :]]
    labelled = [view for view in views if not view.sheet.positional]
    notes = []
    if len(labelled) < len(views) and any(list(view.ids) != list(labelled[0].ids) for view in labelled):
        array = next(view for view in views if view.sheet.positional)
        anchor = next((view for view in labelled if len(view.ids) == len(array.ids)), labelled[0])
        notes.append(f"{array.name} has no sample IDs, so it follows the row order of {anchor.name}.")
    views = [_beside(view, labelled) if view.sheet.positional else view for view in views]

    places = [{name: place for place, name in enumerate(view.ids) if name} for view in views]
    shared = set(places[0]).intersection(*places[1:])
    totals = set(filter(TOTAL_HEADING.fullmatch, shared))
    shared -= totals
    _refuse_respelled(labelled)
    if not shared:
        raise _nothing_shared(labelled)
    for view in labelled:
        _refuse_duplicates(view, shared)
    ids = sorted(shared)
    dropped = []
    for name in sorted(set().union(*places) - shared):
        lacking = [view.name for view, has in zip(views, places, strict=True) if name not in has]
        dropped.append(Dropped(name, "a total" if name in totals else f"not in {' or '.join(lacking)}"))
    dropped += [
        Dropped(f"row {view.places[place] + 1}", f"no sample ID in {view.name}")
        for view in labelled
        for place, name in enumerate(view.ids)
        if not name
    ]
    parts = [
        Part(view, np.array([has[name] for name in ids])) for view, has in zip(views, places, strict=True)
    ]
    return Joined(ids, parts, dropped, notes)


def choose(inputs: Sequence[Sequence[View]]) -> list[View]:
    """One view of each input: those whose IDs agree best."""
    if not inputs:
        return []
    ranked = _ranked(inputs, str) or _ranked(inputs, _loosely)
    if not ranked:
        return [_likeliest(views, inputs) for views in inputs]
    views = ranked[0]
    for others in ranked[1:] if len(inputs) > 1 else ():
        if flipped := _as_plausibly_flipped(views, others):
            raise InputError(
                f"{' and '.join(flipped)}: the samples could be in the rows or in the columns, "
                "as the names of both match.",
                "Pass --x-samples-in or --y-samples-in, with rows or columns. In a sample sheet, "
                "head the IDs sample_id.",
            )
    return [_settled(view, [other for other in views if other is not view]) for view in views]


def _ranked(inputs: Sequence[Sequence[View]], spell: Callable[[str], str]) -> list[tuple[View, ...]]:
    """The combinations of views that share IDs, best first."""
    names = {view: set(map(spell, view.ids)) - {""} for views in inputs for view in views}
    scores = {}
    for views in product(*inputs):
        # Two tables of one kind share their feature names even when they share no sample.
        if len(views) > 1 and all(view.weight <= UNLIKELY for view in views):
            continue
        sets = sorted((names[view] for view in views), key=len)
        shared = len(sets[0].intersection(*sets[1:]))
        # Row numbers stand in for a DataFrame's own IDs only where the others have just those numbers.
        shadowed = sum(view.weight == SHADOWED for view in views)
        if shared and (not shadowed or (shadowed == 1 and shared == len(sets[-1]))):
            scores[views] = math.prod(view.weight * shared / len(names[view]) for view in views)
            if len(views) == 1 and views[0].transposed:
                scores[views] /= 5  # alone, a table has samples in rows unless it says otherwise
    return sorted(scores, key=lambda views: -scores[views])


def _as_plausibly_flipped(views: Sequence[View], others: Sequence[View]) -> list[str]:
    """The tables that `others` turns round, if its IDs match too and nothing speaks against it."""
    flipped = [
        (view, other)
        for view, other in zip(views, others, strict=True)
        if view.transposed != other.transposed
    ]
    if not flipped or any(other.weight <= UNLIKELY < view.weight for view, other in flipped):
        return []
    if any(len(set(other.ids)) < 0.9 * len(other.ids) for _, other in flipped):
        return []
    shared = len(set(others[0].ids).intersection(*(other.ids for other in others[1:])))
    return (
        [view.name for view, _ in flipped]
        if shared >= max(3, min(len(other.ids) for other in others) / 2)
        else []
    )


def _likeliest(views: Sequence[View], inputs: Sequence[Sequence[View]]) -> View:
    """The view whose IDs a message should show, when no ID is in every input."""
    elsewhere = {name for others in inputs if others is not views for other in others for name in other.ids}
    return max(
        views, key=lambda view: (view.weight > UNLIKELY, not elsewhere.isdisjoint(view.ids), view.weight)
    )


def _settled(view: View, others: Sequence[View]) -> View:
    """A transposed view with just its samples: columns of text that match none describe the features."""
    if not view.transposed:
        return view
    elsewhere = {name for other in others for name in other.ids}
    corner = view.sheet.header[0]
    if view.key == 0 and corner and corner in elsewhere and corner not in view.ids:
        view = with_first_column(view)
    values, kinds = view.sheet.parsed

    def is_sample(name: str, place: int) -> bool:
        if name in elsewhere:
            return True
        numbers = np.isfinite(values[:, place]) | np.isin(kinds[:, place], (LOCAL, BELOW))
        return bool(numbers.sum() >= (kinds[:, place] == WORD).sum())

    worded = kinds.max(axis=0)
    kept = [
        sample
        for sample, place in enumerate(view.places)
        if not worded[place] or is_sample(view.ids[sample], place)
    ]
    return replace(view, ids=[view.ids[sample] for sample in kept], places=view.places[kept])


def _is_numbered(vector: View) -> bool:
    return vector.sheet.positional or (not vector.sheet.header[0] and all(map(str.isdecimal, vector.ids)))


def _through_index(vector: View, tables: Sequence[View]) -> View:
    """A Series that shares a DataFrame's index takes the IDs that the DataFrame holds in a column."""
    if vector.sheet.positional or not _is_numbered(vector):
        return vector
    spellings = {}
    for view in tables:
        if view.sheet.indexed and view.key and not view.transposed and not view.sheet.source.path:
            ids = dict(zip(view.cells(0, np.arange(len(view.ids))), view.ids, strict=True))
            if all(label in ids for label in vector.ids):
                spellings[view.name] = tuple(ids[label] for label in vector.ids)
    if len(set(spellings.values())) > 1:
        raise InputError(
            f"{vector.name} has row numbers for an index, and {' and '.join(spellings)} "
            "number their samples differently.",
            "Make the sample IDs the index of each, with set_index.",
        )
    return replace(vector, ids=next(iter(spellings.values()), vector.ids))


def _beside(array: View, tables: Sequence[View]) -> View:
    """An array takes the IDs of the first table that is as long."""
    for table in tables:
        if len(table.ids) == len(array.ids):
            return array if array.ids is table.ids else replace(array, ids=table.ids)
    raise InputError(
        f"{array.name} has {len(array.ids):,} rows and {tables[0].name} has {len(tables[0].ids):,} samples.",
        "Arrays are matched by position, so each needs one row for each sample.",
    )


def _loosely(name: str) -> str:
    """An ID without what R and spreadsheets change: punctuation, case, a leading X and leading zeros."""
    return re.sub(r"^x?0*(?=\d)|^x(?=\.)", "", re.sub(r"[\W_]", ".", name.casefold()))


def _refuse_respelled(views: Sequence[View]) -> None:
    """Two spellings of one ID would silently lose the sample."""
    for one, other in permutations(views, 2):
        theirs = {_loosely(name): name for name in sorted(set(other.ids) - set(one.ids)) if name}
        twins = [name for name in sorted(set(one.ids) - set(other.ids)) if _loosely(name) in theirs]
        if twins:
            examples = listed((f'"{name}" and "{theirs[_loosely(name)]}"' for name in twins), 3)
            raise InputError(
                f"{one.name} and {other.name} spell sample IDs differently: {examples}.",
                "Spell them alike, in letter case too. R rewrites IDs unless it reads with "
                "check.names = FALSE, and spreadsheets drop leading zeros.",
            )


def _refuse_duplicates(view: View, shared: set[str]) -> None:
    if repeated := [name for name, count in Counter(view.ids).items() if count > 1 and name in shared]:
        remedy = "Keep one entry for each sample, or give the repeats IDs of their own."
        if not view.transposed and 2 * len(set(view.ids)) <= len(view.ids):
            remedy += (
                " If this is a long table, with a row for each sample and feature, give each feature"
                " a column: pivot in pandas, pivot_wider in R."
            )
        raise InputError(f"{view.name}: duplicate sample ID {listed(repeated)}.", remedy)


def _nothing_shared(views: Sequence[View]) -> InputError:
    examples = "; ".join(
        f"{view.name} has {listed(sorted(filter(None, view.ids)), 3) or 'none'}" for view in views
    )
    return InputError(
        f"No sample ID is shared by all the inputs: {examples}.",
        "Samples are joined by ID, never by position. Give each sample the same ID everywhere, "
        'and head a column of IDs "sample_id".',
    )
