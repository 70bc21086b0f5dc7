"""Parquet, as the sheet of the DataFrame that it holds."""

from dataclasses import replace
from typing import Any

import numpy as np

from kerdaa_cli.data.formats.cells import as_text
from kerdaa_cli.data.formats.containers import reading
from kerdaa_cli.data.formats.lines import Bytes, release
from kerdaa_cli.data.formats.numerals import EDGE, arrow
from kerdaa_cli.data.formats.sheet import Sheet, from_frame
from kerdaa_cli.data.limits import require_cells, require_file_size, require_room, require_table
from kerdaa_cli.data.study import Source
from kerdaa_cli.runtime.work import spans

_LIBRARY_BYTES = 150 * 2**20  # pandas, and Arrow's reader
_FRAME_BYTES = 40  # for each cell that passes through a DataFrame
_BATCH_CELLS = 2**20


def from_parquet(data: Bytes, source: Source) -> Sheet:
    require_room(_LIBRARY_BYTES, f"{source.name}: reading Parquet")
    with arrow() as pa, reading(source.name, "Parquet"):
        from pyarrow import parquet

        file = parquet.ParquetFile(pa.BufferReader(data), pre_buffer=False)
        layout, names = file.metadata, file.schema_arrow.names
        require_cells(source.name, layout.num_rows, layout.num_columns)
        require_file_size(
            source.name, sum(layout.row_group(i).total_byte_size for i in range(layout.num_row_groups))
        )

        def read(columns: list[str] | None) -> Any:
            table = file.read(columns, use_threads=False)
            table.validate(full=True)
            release(data)
            return table

        # The numbers in the middle of a wide table go straight to their place, a few columns at a time.
        middle, kinds = names[EDGE:-EDGE], set(file.schema_arrow.types[EDGE:-EDGE])
        numeric = all(pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in kinds)
        if not numeric or len(set(names)) < len(names):
            middle = []
        require_table(source.name, (layout.num_rows, len(names) - len(middle)), _FRAME_BYTES)
        outer = from_frame(
            read(names[:EDGE] + names[-EDGE:] if middle else None).to_pandas(use_threads=False), source
        )
        if not middle:
            return outer
        start = outer.header.index(as_text(names[-EDGE]))
        values = np.empty((len(outer.header) + len(middle), outer.height)).T
        for span in spans(len(middle), _BATCH_CELLS // max(1, outer.height)):
            for place, column in enumerate(read(middle[span]).columns, start + span.start):
                values[:, place] = column.to_numpy()
    return _spliced(outer, start, list(map(as_text, middle)), values)


def _spliced(outer: Sheet, start: int, names: list[str], values: np.ndarray) -> Sheet:
    """The sheet with more columns at `start`, whose numbers are in their place in `values` already."""
    end = start + len(names)

    def column(position: int) -> list[str]:
        if start <= position < end:
            return list(map(as_text, values[:, position].tolist()))
        return outer.column(position if position < start else position - len(names))

    def row(position: int) -> list[str]:
        cells = outer.row(position)
        return [*cells[:start], *map(as_text, values[position, start:end].tolist()), *cells[start:]]

    def parse() -> tuple[np.ndarray, np.ndarray]:
        kinds, others = np.zeros(values.shape, np.uint8, "F"), np.r_[:start, end : values.shape[1]]
        values[:, others], kinds[:, others] = outer.parse()
        return values, kinds

    labels = {place if place < start else place + len(names): why for place, why in outer.labels.items()}
    header = [*outer.header[:start], *names, *outer.header[start:]]
    return replace(outer, header=header, column=column, row=row, parse=parse, labels=labels)
