"""The features and samples that `--x-exclude` and `--x-keep` name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kerdaa_cli.data.formats.cells import folded
from kerdaa_cli.data.layouts.view import View
from kerdaa_cli.data.validation import names_in
from kerdaa_cli.errors import InputError, nearest


@dataclass(frozen=True)
class Picks:
    variables: frozenset[int] = frozenset()
    samples: frozenset[str] = frozenset()


def picked(value: Any, option: str, view: View, names: Sequence[str]) -> Picks:
    """What the option's names match: features by ID or name, or else samples. `*` stands for any text."""
    if value is None:
        return Picks()
    features = [(folded(own), variable) for own, variable in zip(names, view.variables, strict=True)]
    features += [(folded(own), variable) for variable, own in view.variables.items()]
    samples = [(folded(own), own) for own in view.ids]
    known = {text for text, _ in (*features, *samples)}
    variables: set[int] = set()
    ids: set[str] = set()
    for name in names_in(value, known):
        exact = folded(name) in known
        parts = [folded(name)] if exact else folded(name).split("*")
        matches = re.compile(".*".join(map(re.escape, parts)), re.DOTALL).fullmatch
        own = {variable for text, variable in features if matches(text)}
        rows = set() if own and exact else {sample for text, sample in samples if matches(text)}
        if not own and not rows:
            raise InputError(
                f'{view.name} has no feature or sample "{name}" ({option}).',
                f"{nearest(name, [*names, *view.ids])} A * stands for any text.".strip(),
            )
        variables, ids = variables | own, ids | rows
    return Picks(frozenset(variables), frozenset(ids))
