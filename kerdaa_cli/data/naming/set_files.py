"""Files and mappings that list sets of features."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from kerdaa_cli.data.formats.cells import MISSING_WORDS, as_text, composed, folded
from kerdaa_cli.data.formats.paths import is_path
from kerdaa_cli.data.layouts.headings import COUNTER_HEADING, FEATURE_HEADING, matching, pattern
from kerdaa_cli.data.layouts.opening import open_rows
from kerdaa_cli.data.naming.lineages import RANKS
from kerdaa_cli.errors import InputError, listed

_SET_HEADING = pattern(
    r"((feature|gene|metabolite|compound|chemical|lipid|kegg|super|sub|main)[ ._-]?)?"
    r"(set|pathway|module|group|class|term|category|family|cluster)s?([ ._-]?(id|name))?"
)
_MEMBER_HEADING = pattern(rf"{FEATURE_HEADING.pattern}|(member|analyte|biochemical)s?([ ._-]?(id|name))?")
_DESCRIPTION = pattern(r"https?://.*|desc(ription)?|none|[.-]")

Rows = Sequence[list[str]]
_FORMS = "Pass a GMT file, a file with the two columns set and feature, or a mapping from names to features."


def read_sets(source: str | os.PathLike[str] | Mapping[Any, Iterable[Any]]) -> dict[str, tuple[str, ...]]:
    """Each set's features, in the order given and once each."""
    if isinstance(source, Mapping):
        name = "sets"
        entries = [
            (key, [members] if isinstance(members, str) else members) for key, members in source.items()
        ]
    elif is_path(source):
        name, entries = _from_file(os.fsdecode(source))
    else:
        raise InputError(f"sets cannot be a {type(source).__name__}.", _FORMS)
    sets: dict[str, dict[str, None]] = {}
    for key, members in entries:
        if not as_text(key) or not isinstance(members, Iterable):
            raise InputError(f'{name}: the set "{key}" needs a name and a list of features.', _FORMS)
        sets.setdefault(as_text(key), {}).update(dict.fromkeys(filter(None, map(as_text, members))))
    if not any(sets.values()):
        raise InputError(f"{name} is empty: it holds no feature set.", _FORMS)
    return {key: tuple(members) for key, members in sets.items()}


def _from_file(path: str) -> tuple[str, list[tuple[Any, Iterable[Any]]]]:
    cells, source = open_rows(path)
    rows = [_trimmed(row) for row in cells if any(row) and not row[0].startswith("#")]
    if ".gmt" in Path(path).name.lower():
        rows = _from_gmt(rows, source.name)
    else:
        rows = _under_headings(rows, source.name) or _without_headings(rows, source.name)
    names = composed([row[0] for row in rows])
    spellings: dict[str, str] = {}
    for name in names:
        if (other := spellings.setdefault(folded(name), name)) != name:
            raise InputError(
                f'{source.name} has the sets "{other}" and "{name}".', "Spell them alike, or rename one."
            )
    return source.name, [(name, row[1:]) for name, row in zip(names, rows, strict=True)]


def _trimmed(row: list[str]) -> list[str]:
    return row[: max(place for place, cell in enumerate(row, 1) if cell)]


def _from_gmt(rows: Rows, name: str) -> list[list[str]]:
    """A line of GMT is a name, a description, then the features."""
    _require_pairs(rows, name)
    return [[row[0], *row[2:]] for row in rows]


def _under_headings(rows: Rows, name: str) -> list[list[str]]:
    """The set and the feature of each row that has both, if a header says which is which."""
    start = next((place for place, row in enumerate(rows) if len(row) > 1), len(rows))
    header, *body = rows[start:] or [[]]
    if not matching(_SET_HEADING, header) and not matching(_MEMBER_HEADING, header):
        return []
    numbered = all(row[0].isdecimal() for row in body)
    if numbered and any(len(row) > len(header) for row in body):
        header = ["", *header]  # R gives its row numbers no heading
    columns = range(numbered and len(header) > 2 and bool(COUNTER_HEADING.fullmatch(header[0])), len(header))
    sets = matching(_SET_HEADING, header)
    members = [column for column in matching(_MEMBER_HEADING, header) if column not in sets]
    if len(columns) == 2:  # one heading settles the other
        ranks = [RANKS.index(name) for name in map(str.lower, header) if name in RANKS]
        if len(ranks) == 2:  # the higher rank holds the lower
            sets = [columns[ranks.index(min(ranks))]]
        sets = sets[:1] or [column for column in columns if column not in members]
        members = [column for column in columns if column not in sets]
    if len(sets) != 1 or len(members) != 1:
        raise InputError(
            f"{name}: it is not clear which column holds the sets and which the features: {listed(header)}.",
            'Keep just those two, headed "set" and "feature". If this is a GMT file, end its name in .gmt.',
        )
    if wide := next((row for row in body if len(row) > len(header)), None):
        raise InputError(
            f"{name}: the row {listed(wide, 4)} has more cells than the header.",
            "Give each feature a row of its own, and quote any name that holds the separator.",
        )
    pairs = ([row[column] for column in (*sets, *members) if column < len(row)] for row in body)
    if found := [pair for pair in pairs if len(pair) == 2 and pair[1] and pair[0] not in MISSING_WORDS]:
        return found
    raise InputError(f"{name} is empty: no row has both a set and a feature.", _FORMS)


def _without_headings(rows: Rows, name: str) -> list[list[str]]:
    """Two columns, or GMT under another name if its second column plainly holds no features."""
    _require_pairs(rows, name)
    if all(len(row) == 2 for row in rows):
        return list(rows)
    described = any(row[1] in (*MISSING_WORDS, row[0]) or _DESCRIPTION.fullmatch(row[1]) for row in rows)
    if described and len({row[0] for row in rows}) == len(rows):
        return _from_gmt(rows, name)
    raise InputError(
        f'{name} has more than two columns and no header, so "{rows[0][1]}" could be a feature '
        "or, as in GMT, a description.",
        "If it is GMT, pass a file whose name ends in .gmt; a pipe has no name. "
        'Otherwise give each feature a row, under the headings "set" and "feature".',
    )


def _require_pairs(rows: Rows, name: str) -> None:
    if short := next((row for row in rows if len(row) < 2), None):
        raise InputError(f'{name}: the row "{short[0][:40]}" is not a set and a feature.', _FORMS)
