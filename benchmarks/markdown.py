"""Measured tables, kept between markers in the docs."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def publish(page, name, text):
    """Replace what stands between <!-- name --> and <!-- /name --> in a page of the docs."""
    path = DOCS / page
    pattern = re.compile(f"(<!-- {name} -->).*?(<!-- /{name} -->)", re.DOTALL)
    updated, found = pattern.subn(lambda match: f"{match[1]}\n{text}\n{match[2]}", path.read_text())
    if not found:
        raise SystemExit(f"{path} has no block called {name}")
    path.write_text(updated)
