"""Biocrates' MetIDQ and WebIDQ: classes and limits under the header, and indicators beside the analytes."""

from kerdaa_cli.data.layouts.headings import matching
from kerdaa_cli.data.layouts.layout import ATTRIBUTE, Export, Layout, Tidied
from kerdaa_cli.data.study import Holds

_KEYS = ("sample identification", "sample bar ?code")


def _samples(export: Export) -> Tidied:
    header = export.header
    rows = [row + [""] * (len(header) - len(row)) for row in export.below]
    kind, code = matching("sample type", header)[0], matching(_KEYS[1], header)[0]
    classes = next((row for row in rows if not row[code] and "Class" in row), None)
    last = classes.index("Class") if classes else max(kind, code, *matching("measurement time", header))
    labels = dict.fromkeys(range(last + 1), ATTRIBUTE)
    labels |= dict.fromkeys(matching(".*indicators?", classes or []), "derived from other features")
    samples = [row for row in rows if row[code] and row[kind]]
    # Controls share their IDs.
    keys = [place for key in _KEYS for place in matching(key, header)]
    for number, row in enumerate(samples, 1):
        for place in keys if row[kind].lower() != "sample" else ():
            row[place] = f"{row[place]} (run {number})"
    annotations = [["name", "Class"], *map(list, zip(header, classes, strict=False))] if classes else []
    return Tidied(header, samples, labels, annotations=annotations)


METIDQ = Layout(
    "Biocrates",
    ("plate bar ?code", _KEYS[1], "sample type"),
    "rows",
    keys=_KEYS,
    holds=Holds.AMOUNTS,
    tidy=_samples,
)
