"""Metabolon's two workbooks: one sheet with samples in columns, and since 2020 a sheet for each part."""

import re
from collections.abc import Iterable, Iterator

from kerdaa_cli.data.layouts.layout import (
    ATTRIBUTE,
    Export,
    Layout,
    Row,
    Tidied,
    stacked_attributes,
    under_attributes,
)
from kerdaa_cli.data.study import Holds

_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+")


def _one_sheet(export: Export) -> Tidied | None:
    """The samples' IDs and attributes stand above the header, whose own cells over them hold the group."""
    attributes, first = stacked_attributes(export.above)
    if not 1 < first <= len(export.header):
        return None
    # One cell heads both that row and its own column, as in "Group   HMDB".
    above, _, beside = export.header[first - 1].rpartition(" ")
    attributes[above.strip() or "Group"] = export.header[first:]
    header = [*export.header[: first - 1], beside, *next(iter(attributes.values()))]
    return under_attributes(header, attributes, _areas(export.below, first), first)


def _areas(rows: Iterable[Row], first: int) -> Iterator[Row]:
    """Peak areas are whole numbers, so a comma before three digits groups them. Footnotes have no area."""
    for row in rows:
        areas = row[first:]
        if all(_GROUPED.fullmatch(cell) for cell in areas if "," in cell):
            areas = [cell.replace(",", "") for cell in areas]
        if any(areas) or sum(map(bool, row)) > 2:
            yield [*row[:first], *areas]


def _data_tables(export: Export) -> Tidied:
    """A sheet of measurements, with the samples' attributes from their sheet beside it."""
    annotations, samples = export.worksheet("chemical annotation"), export.worksheet("sample meta ?data")
    if not samples or samples[0][0] != export.header[0] or samples[0] == export.header:
        return Tidied(export.header, export.below, annotations=annotations)
    known, width = {row[0]: row for row in samples}, len(samples[0])
    rows = ([*known.get(row[0], row[:1] + [""] * (width - 1)), *row[1:]] for row in export.below)
    labels = dict.fromkeys(range(width), ATTRIBUTE)
    return Tidied([*samples[0], *export.header[1:]], rows, labels, annotations=annotations)


ONE_SHEET = Layout(
    "Metabolon",
    (r"comp[ _]id", r".*pathway", r"platform|biochemical([ _]name)?"),
    keys=(r"comp[ _]id", r"biochemical([ _]name)?"),
    names=(r"biochemical([ _]name)?", "metabolite_id"),
    holds=Holds.AMOUNTS,
    worksheets=r"origscale.*|scaledimp.*|.*norm(alized)?imp.*",
    tidy=_one_sheet,
)
DATA_TABLES = Layout(
    "Metabolon",
    ("parent_sample_name",),
    None,
    keys=("parent_sample_name", "client_identifier", "client_sample_id"),
    names=("chemical_name", "plot_name"),
    holds=Holds.AMOUNTS,
    worksheets=r"(peak area|.*-norm\w*( imputed)?|log transformed) data",
    tidy=_data_tables,
)
