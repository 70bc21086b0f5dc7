"""The reports that programs read."""

import csv
import io
import json

from kerdaa_cli.report.text import spreadsheet_text
from kerdaa_cli.results import Result, flat, plain


def to_json(result: Result) -> bytes:
    """Strict JSON, with full precision."""
    return (json.dumps(result.to_dict(), indent=2, allow_nan=False) + "\n").encode()


def to_tsv(result: Result) -> bytes:
    """`results`, a row each, under one header line."""
    text = io.StringIO()
    writer = csv.DictWriter(text, result.columns, delimiter="\t", lineterminator="\n")
    writer.writerow({column: spreadsheet_text(column) for column in result.columns})
    for row in map(flat, result.results):
        writer.writerow({k: spreadsheet_text(v) if isinstance(v, str) else plain(v) for k, v in row.items()})
    return text.getvalue().encode()
