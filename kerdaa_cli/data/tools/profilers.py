"""Bracken and sylph. Kraken's merged reports are plain tables of lineages."""

from kerdaa_cli.data.layouts.layout import Export, Layout, Tidied
from kerdaa_cli.data.study import Holds
from kerdaa_cli.errors import InputError

ID_ENDING = r"[._]bracken"


def _refuse_profile(export: Export) -> Tidied:
    raise InputError(
        f"{export.name} is a sylph profile, with a row for each sample and genome, and no taxonomy.",
        "Make it a table with `sylph-tax taxprof` and then `sylph-tax merge --column relative_abundance`.",
    )


BRACKEN = Layout(
    "Bracken",
    ("taxonomy_lvl", "taxonomy_id", "name"),
    keys=("name",),
    measures=("(.+)_num", "(.+)_frac"),
    holds=Holds.SHARES,
)
SYLPH = Layout("sylph", ("sample_file", "genome_file"), tidy=_refuse_profile)
