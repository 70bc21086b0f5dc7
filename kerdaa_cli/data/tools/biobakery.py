"""MetaPhlAn and HUMAnN."""

import re

from kerdaa_cli.data.layouts.layout import Layout
from kerdaa_cli.data.study import Holds

ID_ENDING = r"_(abundance(-\w+)?|coverage|(taxonomic_|metaphlan_)?profile|metaphlan\d?(_bugs_list)?)"
# Rows that account for reads which no feature took. Only in capitals: "Unclassified" is often a taxon.
UNASSIGNED = r"(?-i:(UNCLASSIFIED|UNMAPPED|READS_UNMAPPED|UNINTEGRATED|UNGROUPED)(\|.*)?)"
REMAINDER = "UNCLASSIFIED"  # shows that the other rows are shares of a whole
STRATUM = re.compile(r"(?![a-z]__)([^|]+)\|(g__|s__|unclassified).*")  # one taxon's part of a function

METAPHLAN = Layout(
    "MetaPhlAn",
    (r"#?clade_name",),
    keys=(r"#?clade_name",),
    annotation=r"ncbi_tax_id|clade_taxid",
    unassigned=r"unknown|unclassified",
    holds=Holds.SHARES,
)
HUMANN = Layout("HUMAnN", (r"# ?(pathway|gene family).*",), keys=(r"#.*",))
