"""How each tool lays out its table. A new tool is one more entry in LAYOUTS.

Every pattern is a regular expression for a whole heading, in any letter case.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


SAMPLE_HEADING = pattern(r"#? ?(samples?|specimen)[ ._-]?(id|name|code|identifier)?s?")
ID_HEADING = pattern(r"(.*[ ._#-])?id")
FEATURE_HEADING = pattern(
    r"#? ?(otu|asv|feature|tax(on|a|onomy)|clade|lineage|genus|species|gene( family)?|pathway"
    r"|metabolite|compound)s?[ ._-]?(id|name)?|# (gene family|pathway) .*"
)
# The heading that R, pandas or a person gives to row numbers.
COUNTER_HEADING = pattern(r"|unnamed: \d+|\.\.\.1|x|index|level_0|row|#|no\.?|nr\.?")
TOTAL_HEADING = pattern(r"(grand )?totals?|sum")
# What describes a sample or its donor, and is never an analyte.
ATTRIBUTE_HEADING = pattern(
    r"(host[ ._-]?)?(age([ ._-]?\(?(in[ ._-])?(years?|yrs?|months?|weeks?|days?)\)?)?|sex|gender|bmi"
    r"|(body[ ._-]?)?(weight|height)([ ._-]?\(?(kg|cm)\)?)?)"
    r"|(batch|plate|site|cohort|cage|visit|time[ ._-]?point|replicate)([ ._-]?(id|no\.?|number))?"
    r"|day|week|month|year|(study[ ._-]?)?group|treatment|condition|diagnosis|label"
    r"|(run|injection)[ ._-]?order|(read|sequencing)[ ._-]?depth|library[ ._-]?size"
)
LINEAGE_HEADING = pattern(r"taxonomy|taxon|(consensus ?)?lineage")
# What a tool or a file name adds to a sample's ID.
ID_SUFFIX = pattern(
    r"(_(abundance(-\w+)?|coverage|(taxonomic_|metaphlan_)?profile|metaphlan\d?(_bugs_list)?)"
    r"|[._]bracken|\.(mzml|mzxml|cdf|raw|txt|tsv))+$"
)
# Rows that account for reads which no feature took. Only in capitals: "Unclassified" is often a taxon.
UNASSIGNED = r"(UNCLASSIFIED|UNMAPPED|READS_UNMAPPED|UNINTEGRATED|UNGROUPED)(\|.*)?"


@dataclass(frozen=True)
class Layout:
    name: str
    marks: tuple[str, ...] = ()  # headings that, together, only this tool writes
    samples_in: str | None = "columns"  # None leaves it to the join
    keys: tuple[str, ...] = ()  # the columns that name a row, best first; otherwise the first column
    annotation: str = r"(?!)"  # columns that are neither samples nor features
    measures: tuple[str, ...] = ()  # where a sample has several columns, their endings, best first
    annotation_ends: str | None = None  # every column up to this one is annotation
    unassigned: str = r"(?!)"
    shares: bool = False  # a composition, whatever its rows sum to


LAYOUTS = (
    Layout("BIOM", (r"#otu ?id",), keys=(r"#otu ?id",)),
    Layout(
        "MetaPhlAn",
        (r"#?clade_name",),
        keys=(r"#?clade_name",),
        annotation=r"ncbi_tax_id|clade_taxid",
        unassigned=r"unknown",
        shares=True,
    ),
    Layout("HUMAnN", (r"# ?(pathway|gene family).*",), keys=(r"#.*",)),
    Layout(
        "Bracken",
        ("name", "taxonomy_id", "taxonomy_lvl"),
        keys=("name",),
        measures=("_num", "_frac"),
        shares=True,
    ),
    Layout(
        "mothur",
        ("label", "group", r"num ?(otu|asv)s"),
        "rows",
        ("group",),
        r"label|num ?(otu|asv)s",
        shares=True,
    ),
    Layout(
        "MZmine",
        (r"row (id|m/z)", r".* peak (area|height)"),
        keys=(r"row identity.*", "row id", "row m/z"),
        measures=(" peak area", " peak height"),
    ),
    Layout(
        "xcms",
        ("mzmin", "mzmax", "rtmin", "rtmax"),
        annotation=r"(mz|rt)(med|min|max)?|npeaks|isotopes|adduct|pcgroup|ms_level|peakidx",
        annotation_ends="npeaks",
    ),
    Layout(
        "MetaboLights",
        ("database_identifier", "metabolite_identification"),
        keys=("metabolite_identification", "database_identifier", "mass_to_charge", "chemical_shift"),
        annotation_ends="smallmolecule_abundance_std_error_sub",
    ),
)
PLAIN_TABLE = Layout("plain", samples_in=None)
# Columns that describe a feature, in any table that has samples in columns.
FEATURE_ANNOTATION = (
    r"|m/?z|rt|mass|retention[ ._]time|(ncbi_)?tax(onomy)?_?id|confidence|length"
    f"|{LINEAGE_HEADING.pattern}|{TOTAL_HEADING.pattern}"
)


def layout_of(header: Sequence[str]) -> Layout:
    """The first layout whose marks are all among the outer headings."""
    outer = [*header[:60], *header[-60:]]
    for layout in LAYOUTS:
        if all(matching(mark, outer) for mark in layout.marks):
            return layout
    return PLAIN_TABLE


def matching(heading: str | re.Pattern[str], header: Sequence[str]) -> list[int]:
    """The positions of the headings that match."""
    match = (pattern(heading) if isinstance(heading, str) else heading).fullmatch
    return [position for position, name in enumerate(header) if match(name)]
