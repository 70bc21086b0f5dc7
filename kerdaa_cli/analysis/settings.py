"""The options that say which tests to run, and how."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from kerdaa_cli.errors import InputError, require_choice, require_whole


@dataclass(frozen=True)
class Settings:
    methods: tuple[str, ...]
    permutations: int
    seed: int


def settings(method: str | Sequence[str], known: Collection[str], permutations: int, seed: int) -> Settings:
    """Checked settings. A method that is named twice runs once."""
    methods = (method,) if isinstance(method, str) else tuple(dict.fromkeys(method))
    for name in methods or ("",):
        require_choice("--method", name, known)
    require_whole("--permutations", permutations, 0)
    require_whole("--seed", seed, 0)
    return Settings(methods, int(permutations), int(seed))


def require_permutations(method: str, permutations: int) -> None:
    if not permutations:
        raise InputError(f"{method} has no p-value without permutations.", "Leave out --permutations 0.")
