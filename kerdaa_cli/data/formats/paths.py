"""Which file an input's name means."""

import os
import re
from pathlib import Path
from typing import Any


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def from_home(path: str) -> str:
    """A shell leaves the tilde of `--x=~/taxa.csv` as it is."""
    return str(Path(path).expanduser()) if path.startswith("~/") else path


def split_worksheet(name: str) -> tuple[str, str | None]:
    """The path and the part of `book.xlsx#Sheet`, unless a file has that very name."""
    if not os.path.lexists(from_home(name)):
        for mark in re.finditer("#(?=.)", name):
            if mark.start() and os.path.isfile(from_home(name[: mark.start()])):  # noqa: PTH113
                return name[: mark.start()], name[mark.end() :]
    return name, None
