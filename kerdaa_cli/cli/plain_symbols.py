"""Symbols for a terminal that lacks them."""

import unicodedata

ASCII = {
    "−": "-",
    "–": "-",
    "—": "-",
    "×": "x",
    "·": "*",
    "±": "+/-",
    "≤": "<=",
    "≥": ">=",
    "≈": "~",
    "→": "->",
    "…": "...",
    "‘": "'",
    "’": "'",
    "“": '"',
    "”": '"',
    "²": "^2",
    "³": "^3",
    "√": "sqrt",
}
GREEK = "GREEK SMALL LETTER "


def spelled_out(error: UnicodeError) -> tuple[str, int]:
    """A codec's error handler. What has no usual spelling is escaped, so that different names stay apart."""
    assert isinstance(error, UnicodeEncodeError)
    symbol = error.object[error.start]
    if (name := unicodedata.name(symbol, "")).startswith(GREEK):
        return name.removeprefix(GREEK).lower(), error.start + 1
    return ASCII.get(symbol, ascii(symbol)[1:-1]), error.start + 1
