"""How a tool lays out its table. Every pattern is a regular expression for a whole heading, in any case."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from kerdaa_cli.data.study import Holds

if TYPE_CHECKING:
    from kerdaa_cli.data.formats.sheet import Sheet

Row = list[str]
ATTRIBUTE = "a sample attribute"
NOTHING = r"(?!)"


@dataclass(frozen=True)
class Export:
    """A tool's file as rows of cells, parted at the row that has its marks."""

    name: str
    above: Sequence[Row]
    header: Row
    below: Iterable[Row]
    part: str | None  # what follows "#" in the name of a text file
    worksheet: Callable[[str], list[Row]]  # another sheet of the workbook, or no rows


@dataclass(frozen=True)
class Tidied:
    """A header over rows, with what stood around them."""

    header: Row
    rows: Iterable[Row]
    labels: Mapping[int, str] = field(default_factory=dict)  # variables that measure nothing, and why
    described: int = 0  # with samples in columns, how many columns come before them
    annotations: Sequence[Row] = ()  # a table about the features, with its header


@dataclass(frozen=True)
class Layout:
    name: str
    marks: tuple[str, ...] = ()  # headings that, together, only this tool writes
    samples_in: str | None = "columns"  # None leaves it to the join
    keys: tuple[str, ...] = ()  # the columns that identify a row, best first; otherwise the first column
    names: tuple[str, ...] = ()  # the annotation columns that name a feature, best first
    annotation: str = NOTHING  # columns that are neither samples nor features
    describes: Callable[["Sheet"], Collection[int]] | None = None  # more of those, which no heading shows
    measures: tuple[str, ...] = ()  # the samples' headings, best first, each with the ID as its first group
    unassigned: str = NOTHING  # features that only account for the reads that no other took
    holds: Holds | None = None
    worksheets: str = NOTHING  # the sheets with measurements, in a workbook that has others
    # For a file that is more than a header over rows. It returns None for one that someone has made plain.
    tidy: Callable[[Export], Tidied | None] | None = None
    has_parts: bool = False  # `tidy` takes a part
    plain_too: bool = False  # a DataFrame of it can be read without `tidy`


PLAIN_TABLE = Layout("plain", samples_in=None)


def under_attributes(
    header: Row, attributes: Mapping[str, Sequence[str]], rows: Iterable[Row], described: int
) -> Tidied:
    """A table with samples in columns, whose first rows say what is known of each."""
    labels = [[name] * described + list(cells) for name, cells in attributes.items()]
    body = (row[: len(header)] for part in (labels, rows) for row in part)
    return Tidied(header, body, dict.fromkeys(range(len(labels)), ATTRIBUTE), described)


def stacked_attributes(above: Sequence[Row]) -> tuple[dict[str, Row], int]:
    """Rows above a header that start at its last column of annotation, and where the samples start."""
    starts = [next((place for place, cell in enumerate(row) if cell), 0) for row in above]
    corner = starts[-1] if starts else -1
    rows = [row[corner:] for row in above if any(row[corner:][:1])]
    return {name: cells for name, *cells in rows}, corner + 1
