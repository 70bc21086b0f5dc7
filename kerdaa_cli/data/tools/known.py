"""The table of all layouts, and what tools leave in tables that no longer have their headings."""

from collections.abc import Sequence

from kerdaa_cli.data.layouts.headings import pattern
from kerdaa_cli.data.layouts.layout import PLAIN_TABLE, Layout
from kerdaa_cli.data.tools import (
    biobakery,
    biocrates,
    metabolon,
    mothur,
    peak_pickers,
    profilers,
    qiime,
    repositories,
)

LAYOUTS = (
    qiime.BIOM,
    biobakery.METAPHLAN,
    biobakery.HUMANN,
    profilers.BRACKEN,
    profilers.SYLPH,
    mothur.SHARED,
    peak_pickers.MZMINE,
    peak_pickers.MZMINE_3,
    peak_pickers.XCMS,
    peak_pickers.MS_DIAL,
    peak_pickers.COMPOUND_DISCOVERER,
    peak_pickers.PROGENESIS,
    metabolon.ONE_SHEET,
    metabolon.DATA_TABLES,
    biocrates.METIDQ,
    repositories.METABOLIGHTS,
    repositories.MZTAB,
    repositories.MWTAB,
)

ARCHIVED_TABLES = qiime.ARTIFACT_TABLES
# What a tool or a file name adds to a sample's ID.
ID_ENDING = pattern(rf"({biobakery.ID_ENDING}|{profilers.ID_ENDING}|{peak_pickers.ID_ENDING}|\.txt|\.tsv)+$")
UNASSIGNED, REMAINDER, STRATUM = biobakery.UNASSIGNED, biobakery.REMAINDER, biobakery.STRATUM
commented = qiime.is_metadata

_OUTER_COLUMNS = 60
_EXPORTS = [layout for layout in LAYOUTS if layout.tidy]
_ANY_EXPORT = pattern("|".join(layout.marks[0] for layout in _EXPORTS))


def layout_of(header: Sequence[str]) -> Layout:
    """The layout of a header that stands over its rows."""
    outer = list(dict.fromkeys([*header[:_OUTER_COLUMNS], *header[-_OUTER_COLUMNS:]]))
    plain = (layout for layout in LAYOUTS if layout.plain_too or not layout.tidy)
    return next((layout for layout in plain if _marks(layout, outer)), PLAIN_TABLE)


def export_of(rows: Sequence[Sequence[str]]) -> tuple[Layout, int] | None:
    """The layout of a file that must be tidied, if one of its first rows shows one, and that row."""
    marked = {place: row for place, row in enumerate(rows) if any(map(_ANY_EXPORT.fullmatch, row))}
    found = ((layout, place) for layout in _EXPORTS for place, row in marked.items() if _marks(layout, row))
    return next(found, None)


def _marks(layout: Layout, cells: Sequence[str]) -> bool:
    return all(any(map(pattern(mark).fullmatch, cells)) for mark in layout.marks)
