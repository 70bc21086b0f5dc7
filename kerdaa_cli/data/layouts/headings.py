"""The headings that any table may have. Every pattern is for a whole heading, in any letter case."""

import re
from collections.abc import Sequence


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
# Columns that describe a feature, in any table that has samples in columns.
FEATURE_ANNOTATION = (
    r"|m/?z|rt|mass|retention[ ._]time|(ncbi_)?tax(onomy)?_?id|confidence|length"
    f"|{LINEAGE_HEADING.pattern}|{TOTAL_HEADING.pattern}"
)


def matching(heading: str | re.Pattern[str], header: Sequence[str]) -> list[int]:
    """The positions of the headings that match."""
    match = (pattern(heading) if isinstance(heading, str) else heading).fullmatch
    return [position for position, name in enumerate(header) if match(name)]
