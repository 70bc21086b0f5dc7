"""One table as a DataFrame, for use from Python."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from kerdaa_cli.data.formats.cells import as_text, composed
from kerdaa_cli.data.formats.sheet import from_memory
from kerdaa_cli.data.layouts.opening import open_sheet
from kerdaa_cli.data.layouts.orientation import possible_views
from kerdaa_cli.data.layouts.view import View
from kerdaa_cli.data.naming.annotations import annotate
from kerdaa_cli.data.naming.lineages import rank_named
from kerdaa_cli.data.naming.taxonomy import at_rank, require_ranked
from kerdaa_cli.data.preparation.features import Rulings, measure
from kerdaa_cli.data.samples.join import join
from kerdaa_cli.runtime.cores import on_threads

if TYPE_CHECKING:
    import pandas as pd


def read_table(
    path: str | os.PathLike[str], *, rank: str | None = None, samples: Iterable[object] | None = None
) -> "pd.DataFrame":
    """Read a feature table or a sample sheet in any supported layout, with samples in rows.

    The index holds the sample IDs as text, in the file's order. Numbers are floats, with NaN for a missing
    cell, and columns of text stay text. Nothing is transformed. `rank` picks or sums to a taxonomic rank.
    `samples` keeps those IDs, and settles the orientation and the ID column as a join does.
    """
    import pandas as pd

    rank = None if rank is None else rank_named(rank)
    views = possible_views(open_sheet(path, "table"))
    known = []
    if samples is not None:
        ids = list(dict.fromkeys(composed([as_text(sample) for sample in samples])))
        known.append([View(from_memory(pd.Series(ids), "samples"), ids, np.arange(len(ids)))])
    with on_threads(None):
        part = join([views, *known]).parts[0]
        view, rows = part.view, np.sort(part.samples)
        table = at_rank(measure(view, rows, annotate(view, None), Rulings(), mixed=True), rank)
    require_ranked([table], rank)
    index = pd.Index([view.ids[row] for row in rows], name="sample_id")
    frame = pd.DataFrame(table.values, index, list(table.features), dtype=float, copy=False)
    text = {entry.id for entry in table.dropped if entry.reason == "text"}
    labels = {
        name: [cell or None for cell in view.cells(variable, rows)]
        for variable, name in view.variables.items()
        if name in text
    }
    if not labels:
        return frame
    frame = pd.concat([frame, pd.DataFrame(labels, index)], axis=1)
    order = {name: variable for variable, name in view.variables.items()}
    return frame[sorted(frame.columns, key=lambda name: order.get(name, len(order)))]
