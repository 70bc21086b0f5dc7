"""What a table's own columns, or another table, say about its features."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from kerdaa_cli.data.formats.cells import MISSING_WORDS, folded
from kerdaa_cli.data.formats.sheet import Sheet
from kerdaa_cli.data.layouts.headings import LINEAGE_HEADING, matching, pattern
from kerdaa_cli.data.layouts.view import View, has_row_numbers
from kerdaa_cli.data.naming.lineages import has_lineages, lineage_of, rank_of, split
from kerdaa_cli.errors import InputError, listed

SEVERAL = "\0"  # stands between the values of a feature that has several rows
_NAME_HEADINGS = (
    r"(chemical|compound|metabolite|biochemical|analyte|feature|common)[ ._-]?name|biochemical",
    r"name|metabolite|compound|analyte|identification|annotation",
    r"label",
)
_UNNAMED = pattern(r"unknown|unidentified|null|none|no ms2.*|-*")
_HASH = re.compile(r"[0-9a-f]{32,}|[ACGT]{50,}")
_MOST_COLUMNS = 100
# Chemicals have kingdoms and classes too.
_LIVING = {"phylum", "order", "family", "genus", "species"}

Columns = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Annotated:
    """Each entry has a cell for each variable of a view."""

    names: Sequence[str]
    columns: Columns
    lineages: Sequence[str] | None
    notes: Sequence[str] = ()


def annotate(view: View, given: Sheet | None) -> Annotated:
    """The variables' names and annotations. Those that the user `given` come before the table's own."""
    ids, sheet = list(view.variables.values()), view.sheet
    own: dict[str, Sequence[str]] = {}
    if view.transposed:
        used = {view.key, *view.places.tolist()}
        others = [place for place, name in enumerate(sheet.header) if name and place not in used]
        own = {sheet.header[place]: sheet.column(place) for place in others[:_MOST_COLUMNS]}
    if sheet.annotations:
        own |= _joined(sheet.annotations, [ids])
    names = _names(own, view.layout.names, _names(own, _NAME_HEADINGS[:2], ids), missing=("",))
    if given is None:
        return Annotated(names, own, _lineages(own))
    more = _joined(given, [ids, names])
    if not more:
        raise InputError(
            f"{given.source.name} annotates no feature of {view.name}: it has "
            f"{listed(given.column(0), 3)}, and the table has {listed(ids, 3)}.",
            "Annotations need a column with the features' IDs, and at least one more.",
        )
    lineages = _lineages(more)
    lowest = [
        f"{split(lineage)[-1]} ({_short(name)})" if split(lineage) else name
        for lineage, name in zip(lineages or [""] * len(ids), names, strict=True)
    ]
    known = sum(map(any, zip(*more.values(), strict=True)))
    notes = [f"{given.source.name} annotates {known:,} of the {len(ids):,} variables of {view.name}."]
    return Annotated(
        _names(more, (*view.layout.names, *_NAME_HEADINGS), lowest),
        {**own, **more},
        lineages or _lineages(own),
        notes if 2 * known < len(ids) or (lineages and known < len(ids) - len(view.labels)) else (),
    )


def distinct_names(names: Sequence[str], ids: Sequence[str]) -> tuple[str, ...]:
    """Names that features share get their IDs. If they still do, the second "glucose" is "glucose (2)"."""
    shared = Counter(names)
    if len(shared) == len(names):
        return tuple(names)
    names = [
        f"{name} ({own})" if shared[name] > 1 and own != name else name
        for name, own in zip(names, ids, strict=True)
    ]
    taken, counts, distinct = set(names), Counter[str](), []
    for name in names:
        counts[name] += 1
        while counts[name] > 1 and f"{name} ({counts[name]})" in taken:
            counts[name] += 1
        distinct.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
    return tuple(distinct)


def _short(name: str) -> str:
    return name[:8] if _HASH.fullmatch(name) and name[0] not in "ACGT" else name


def _joined(sheet: Sheet, spellings: Sequence[Sequence[str]]) -> dict[str, Sequence[str]]:
    """The sheet's columns in the features' order, by the column that has the most of their IDs."""
    columns = {place: sheet.column(place) for place in range(min(len(sheet.header), _MOST_COLUMNS))}
    if has_row_numbers(sheet) and len(columns) > 2:
        # Row numbers would match numbered features by chance, so another column wins a tie.
        first = columns.pop(0)
        columns[0] = first
    found = _matches(columns, spellings)
    return _in_order(sheet.header, columns, *found) if found else {}


def _matches(
    columns: Mapping[int, list[str]], spellings: Sequence[Sequence[str]]
) -> tuple[int, list[list[int]]] | None:
    """The column of IDs, and each feature's rows."""
    best: tuple[int, int, list[list[int]]] | None = None
    spell: Callable[[str], str]
    for spell in (str, _loosely):
        for ids in (list(map(spell, ids)) for ids in spellings):
            for place, cells in columns.items():
                rows: dict[str, list[int]] = {}
                for row, cell in enumerate(map(spell, cells)):
                    rows.setdefault(cell, []).append(row)
                count = sum(name in rows for name in ids if name)
                if count > (best[0] if best else 0):
                    best = count, place, [rows.get(name, []) for name in ids]
                if count == len(ids):
                    return best and best[1:]
    return best and best[1:]


def _loosely(name: str) -> str:
    """An ID without what R and repositories change: punctuation, case, and an X before a digit."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", folded(name)))


def _in_order(
    header: Sequence[str], columns: Mapping[int, list[str]], key: int, rows: Sequence[Sequence[int]]
) -> dict[str, Sequence[str]]:
    return {
        header[place]: [SEVERAL.join(dict.fromkeys(cells[row] for row in own if cells[row])) for own in rows]
        for place, cells in columns.items()
        if place != key and header[place]
    }


def _first(cell: str) -> str:
    return cell.partition(SEVERAL)[0]


def _names(
    columns: Columns,
    headings: Sequence[str],
    otherwise: Sequence[str],
    missing: Sequence[str] = MISSING_WORDS,
) -> Sequence[str]:
    """Each feature's first real name, among the columns with these headings."""
    titles = list(columns)
    places = [place for heading in headings for place in matching(heading, titles)] if titles else []
    names = otherwise
    for place in reversed(dict.fromkeys(places)):
        names = [
            name if cell in missing or _UNNAMED.fullmatch(cell) else cell
            for cell, name in zip(map(_first, columns[titles[place]]), names, strict=True)
        ]
    return names


def _lineages(columns: Columns) -> Sequence[str] | None:
    """From a column of them, or from a column for each rank."""
    for title in reversed(list(columns)):
        if LINEAGE_HEADING.fullmatch(title) and has_lineages(columns[title]):
            return list(map(_first, columns[title]))
    ranks = [title for title in columns if rank_of(title)]
    if len(ranks) < 2 or _LIVING.isdisjoint(map(rank_of, ranks)):
        return None
    return [
        lineage_of(ranks, list(map(_first, taxa)))
        for taxa in zip(*(columns[rank] for rank in ranks), strict=True)
    ]
