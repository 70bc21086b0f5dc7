"""Numbers as people read them, and users' text made harmless for a terminal or a spreadsheet."""

import re
from collections.abc import Sequence
from typing import Any

# Control codes, line separators, the marks that reorder text, and bytes that were not text.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with its control codes spelled out."""
    return _CONTROL.sub(lambda match: ascii(match.group())[1:-1], text)


def spreadsheet_text(text: str) -> str:
    """`printable`, with an apostrophe before anything that a spreadsheet would run as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def shown(value: Any) -> str:
    """A value for a table or a sentence: three significant digits, and nothing for None."""
    if isinstance(value, float):
        return f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value:.3g}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(names: Sequence[str]) -> str:
    """a, b and c."""
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)
