"""mothur's shared file, which stacks a table for each distance at which it clustered."""

from kerdaa_cli.data.layouts.headings import matching
from kerdaa_cli.data.layouts.layout import Export, Layout, Tidied
from kerdaa_cli.data.study import Holds
from kerdaa_cli.errors import InputError, listed


def _one_label(export: Export) -> Tidied:
    rows, label = list(export.below), matching("label", export.header)[0]
    labels = list(dict.fromkeys(row[label] for row in rows if len(row) > label))
    if export.part not in labels and (export.part or len(labels) > 1):
        raise InputError(
            f"{export.name} is a mothur shared file with a table for each of the labels {listed(labels)}.",
            f'Name one, as in "{export.name}#{"0.03" if "0.03" in labels else "".join(labels[:1])}".',
        )
    rows = [row for row in rows if not export.part or export.part in row[label : label + 1]]
    # The header is that of the first label, and later ones have fewer OTUs.
    width = max((place for row in rows[:1] for place, cell in enumerate(row, 1) if cell), default=None)
    return Tidied(export.header[:width], rows)


SHARED = Layout(
    "mothur",
    (r"num ?(otu|asv)s", "label", "group"),
    "rows",
    keys=("group",),
    annotation=r"label|num ?(otu|asv)s",
    holds=Holds.SHARES,
    tidy=_one_label,
    has_parts=True,
    plain_too=True,
)
