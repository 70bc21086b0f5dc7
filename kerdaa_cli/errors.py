"""The exceptions that users see."""

from collections.abc import Iterable
from itertools import islice
from numbers import Integral


class InputError(ValueError):
    """The inputs or options cannot be analysed. It says where, what is wrong, and what to do."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(problem, remedy)
        self.problem = problem
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.problem}\n  {self.remedy}" if self.remedy else self.problem


def listed(names: Iterable[object], limit: int = 8) -> str:
    """The first few names, for a message."""
    rest = iter(names)
    shown = ", ".join(str(name) for name in islice(rest, limit))
    more = sum(1 for _ in rest)
    return f"{shown} and {more:,} more" if more else shown


def require_choice(option: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a value that the option does not have."""
    known = list(choices)
    if value not in known:
        remedy = f"{nearest(str(value), known)} Choose from: {', '.join(known)}."
        raise InputError(f'{option} cannot be "{value}".', remedy.strip())


def nearest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the known word most like this one, or nothing."""
    from difflib import get_close_matches

    return "".join(f'Did you mean "{match}"?' for match in get_close_matches(word, list(known), 1))


def require_whole(option: str, value: object, least: int) -> None:
    """Refuse a value that is not a whole number, or is too small."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{option} cannot be {value}.", f"Give a whole number, {least} or more.")
