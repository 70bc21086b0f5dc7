"""Variables that their place in the file gives away: metadata beside lineages, and row counters."""

import math

import numpy as np

from kerdaa_cli.data.blocks import row_totals
from kerdaa_cli.data.layouts import headings
from kerdaa_cli.data.layouts.view import View
from kerdaa_cli.data.naming.lineages import has_lineages, is_plain_lineage

_TAXON = headings.pattern(
    r".*([;|]|__|unassigned|unclassified|unidentified|unknown).*|others?|bacteria|archaea"
)
_FEWEST_LINEAGES = 5
_SURE_COUNTER = 20  # rows, in which no measurement rises by one at every step
_FEWEST_COUNTED = 6
_PROBED_SAMPLES = 20
_CHANCE = 1e-4  # that some feature of sparse counts falls in an order of the rows


def beside_lineages(view: View, variables: np.ndarray, samples: np.ndarray) -> list[int]:
    """The variables before or after a run of lineages, as the metadata are in a bar plot's table."""
    names = [view.variables[variable] for variable in variables.tolist()]
    plain = (
        [place for place, name in enumerate(names) if is_plain_lineage(name)] if has_lineages(names) else []
    )
    if not plain or len(plain) < min(_FEWEST_LINEAGES, len(names) / 2):
        return []
    inside, outside = names[plain[0] : plain[-1]], [*range(plain[0]), *range(plain[-1] + 1, len(names))]
    others = [int(variables[place]) for place in outside if not _TAXON.fullmatch(names[place])]
    if not others or not all(map(_TAXON.fullmatch, inside)):
        return []
    totals = row_totals(view.block(variables, samples[:_PROBED_SAMPLES])[0])
    return [] if totals.min() >= 0.999 * totals.max() else others  # then they are parts of the same whole


def counters(view: View, variables: np.ndarray) -> list[int]:
    """The variables that number the rows, in their order or in another. Ranks do too, but in every column."""
    rows = len(view.ids)
    if rows < _FEWEST_COUNTED:
        return []
    start = np.sort(view.block(variables, np.arange(_FEWEST_COUNTED))[0], axis=0)
    suspects = variables[
        (np.diff(start, axis=0) >= 1).all(axis=0) & (start[-1] - start[0] <= 2 * rows) & (start[0] % 1 == 0)
    ]
    values = view.block(suspects, np.arange(rows))[0]
    steps, ordered = np.diff(values, axis=0), np.sort(values, axis=0)
    counts = (np.diff(ordered, axis=0) == 1).all(axis=0) & np.isin(ordered[0], (0, 1))
    if rows >= _SURE_COUNTER:  # it may start anywhere, and some rows may have been removed
        counts |= ((steps >= 1) & (steps % 1 == 0)).all(axis=0) & (steps.mean(axis=0) <= 2)
    elif len(variables) > _CHANCE * math.factorial(rows):
        counts &= (steps == 1).all(axis=0)
    return suspects[counts].tolist() if 2 * counts.sum() <= len(variables) else []
