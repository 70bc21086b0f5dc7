"""Feature sets, such as pathways or families of taxa."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from kerdaa_cli.data.cells import as_text, composed, folded
from kerdaa_cli.data.containers import is_path, read_bytes
from kerdaa_cli.data.delimited import split_lines, text_lines
from kerdaa_cli.errors import InputError

_SET_HEADING = re.compile(
    r"(?i)((feature|gene)[ ._-]?)?(set|pathway|module|group|class|term)s?([ ._-]?(id|name))?"
)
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
    data, source = read_bytes(path)
    lines, joiner, separator = split_lines(text_lines(data, source.name), source.name)
    rows = {
        number: [cell.strip() for cell in text.rstrip(joiner + " ").split(joiner)]
        for number, text in lines
        if text.strip(joiner + " ") and not text.startswith("#")
    }
    # GMT: a name, a description, then the features.
    gmt = ".gmt" in path.lower() or (separator == "\t" and any(len(row) > 2 for row in rows.values()))
    header = next((number for number, row in rows.items() if len(row) > 1), None)
    if header is not None and ".gmt" not in path.lower():
        first = rows[header]
        if _SET_HEADING.fullmatch(first[0]) or (len(first) == 2 and _SET_HEADING.fullmatch(first[1])):
            step = 1 if _SET_HEADING.fullmatch(first[0]) else -1
            rows, gmt = {number: row[::step] for number, row in rows.items() if number > header}, False
    for number, row in rows.items():
        if len(row) < 2 or (len(row) > 2 and not gmt):
            raise InputError(f"{source.name}: line {number} is not a set and a feature.", _FORMS)
    names = composed([row[0] for row in rows.values()])
    spellings: dict[str, str] = {}
    for name in names:
        if (other := spellings.setdefault(folded(name), name)) != name:
            raise InputError(
                f'{source.name} has the sets "{other}" and "{name}".', "Spell them alike, or rename one."
            )
    return source.name, [
        (name, row[2 if gmt else 1 :]) for name, row in zip(names, rows.values(), strict=True)
    ]
