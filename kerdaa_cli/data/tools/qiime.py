"""QIIME 2: its artifacts, its tables as text, and its metadata with the directives under the header."""

import re
from collections.abc import Sequence

from kerdaa_cli.data.formats.sheet import Sheet
from kerdaa_cli.data.layouts.layout import Layout

ARTIFACT_TABLES = re.compile(r"[^/]+/data/(feature-table\.biom|distance-matrix\.tsv|taxonomy\.tsv)")
BIOM = Layout("BIOM", (r"#otu ?id",), keys=(r"#otu ?id",))

_ID_HEADINGS = ("sample-id", "#sampleid", "#sample id")
_INSDC_TERMS = ("not applicable", "missing", "not collected", "not provided", "restricted access")


def is_metadata(header: Sequence[str], remarks: Sequence[Sequence[str]]) -> bool:
    return header[0].lower() in _ID_HEADINGS or any(row[0].startswith("#q2:") for row in remarks)


def declared_type(sheet: Sheet, column: int) -> str | None:
    kind = _directive(sheet, "#q2:types", column)
    return kind if kind in ("categorical", "numeric") else None


def missing_terms(sheet: Sheet, column: int) -> Sequence[str]:
    return _INSDC_TERMS if _directive(sheet, "#q2:missing", column) == "insdc:missing" else ()


def _directive(sheet: Sheet, name: str, column: int) -> str:
    return next((row[column].lower() for row in sheet.remarks if row[0] == name and column < len(row)), "")
