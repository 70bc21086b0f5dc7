"""Which file an input's name means."""

import os
import re
from pathlib import Path


def from_home(path: str) -> str:
    """A shell leaves the tilde of `--x=~/taxa.csv` as it is."""
    return str(Path(path).expanduser()) if path.startswith("~/") else path


def split_worksheet(name: str) -> tuple[str, str | None]:
    """The path and the sheet of `book.xlsx#Sheet`, unless a file has that very name."""
    match = re.fullmatch(r"(?i)(.+\.(?:xls[xmb]?|ods))#(.+)", name)
    return (match[1], match[2]) if match and not os.path.lexists(from_home(name)) else (name, None)
