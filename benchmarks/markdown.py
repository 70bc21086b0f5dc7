"""Measured tables, kept between markers in the docs."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def publish(name, text):
    """Replace what stands between <!-- name --> and <!-- /name -->, in the page of the docs that has them."""
    pattern = re.compile(f"(<!-- {name} -->).*?(<!-- /{name} -->)", re.DOTALL)
    pages = [path for path in DOCS.rglob("*.md") if pattern.search(path.read_text())]
    if len(pages) != 1:
        raise SystemExit(f"{len(pages)} pages of {DOCS} have a block called {name}")
    pages[0].write_text(pattern.sub(lambda match: f"{match[1]}\n{text}\n{match[2]}", pages[0].read_text()))
