"""Programs that turn spectra into peaks: MZmine, xcms, MS-DIAL, Compound Discoverer, Progenesis."""

import numpy as np

from kerdaa_cli.data.blocks import is_fraction
from kerdaa_cli.data.formats.sheet import Sheet
from kerdaa_cli.data.layouts.headings import matching
from kerdaa_cli.data.layouts.layout import Export, Layout, Tidied, stacked_attributes, under_attributes
from kerdaa_cli.data.study import Holds
from kerdaa_cli.errors import InputError, listed

ID_ENDING = r"\.(mzml|mzxml|cdf|raw)"


def _areas_alone(export: Export) -> Tidied:
    """MZmine 3 gives each sample a dozen columns or more."""
    header = export.header
    own = set(matching("datafile:.*", header))
    measured = matching(r"datafile:.+:area", header) or matching(r"datafile:.+:height", header)
    kept = [*(place for place in range(len(header)) if place not in own), *measured]
    rows = ([row[place] if place < len(row) else "" for place in kept] for row in export.below)
    return Tidied([header[place] for place in kept], rows)


def _before_the_samples(sheet: Sheet) -> range:
    """After `npeaks`, xcms counts the peaks of each class, under the class's name."""
    last = peaks = max(matching("npeaks", sheet.header), default=-1)
    values = sheet.parsed[0]
    while peaks >= 0 and last + 1 < len(sheet.header):
        counts = values[:, last + 1]
        if not np.all(counts <= values[:, peaks]) or is_fraction(counts).any() or not counts.any():
            break
        last += 1
    return range(last + 1)


def _alignment(export: Export) -> Tidied:
    """MS-DIAL puts the samples' attributes above the header, and each class's mean and spread last."""
    attributes, first = stacked_attributes(export.above)
    if first < 2:  # a title, or nothing
        attributes, first = {}, max(matching(r"(ms/ms|ei) spectrum|metabolite name", export.header)) + 1
    summaries = [place for row in attributes.values() for place in matching("average|stdev", row)]
    end = first + min(summaries, default=len(export.header))
    return under_attributes(export.header[:end], attributes, export.below, first)


def _one_abundance(export: Export) -> Tidied | None:
    """Progenesis gives all samples normalised and then raw, under a title and a row of conditions."""
    header = export.header
    titles = next((row for row in export.above if matching(".* abundance", row)), [])
    starts = [place for place, title in enumerate(titles) if title]
    blocks = {titles[place].lower(): place for place in matching(".* abundance", titles)}
    if not blocks:
        return None
    start = blocks.get(export.part.lower()) if export.part else min(blocks.values())
    if start is None:
        raise InputError(f'{export.name} has no "{export.part}".', f"Progenesis QI wrote: {listed(blocks)}.")
    after = [*starts, *matching("accepted .*|adducts|formula|tags?", header), len(header)]
    # Every block lists the same samples, so the first shows how many there are.
    first = min(blocks.values())
    count = min(place for place in after if place > first) - first
    about = [
        place for place in range(len(header)) if not any(0 <= place - one < count for one in blocks.values())
    ]
    kept = [*about, *range(start, min(start + count, len(header)))]

    def picked(row: list[str]) -> list[str]:
        return [row[place] if place < len(row) else "" for place in kept]

    conditions = picked(export.above[-1])[len(about) :]
    for place in range(1, len(conditions)):
        conditions[place] = conditions[place] or conditions[place - 1]
    attributes = {} if export.above[-1] is titles else {"Condition": conditions}
    return under_attributes(picked(header), attributes, map(picked, export.below), len(about))


MZMINE = Layout(
    "MZmine",
    (r"row (id|m/z)", r".* peak (area|height)"),
    keys=("row id", "row m/z"),
    names=(r"row identity.*",),
    measures=("(.+) peak area", "(.+) peak height"),
    holds=Holds.AMOUNTS,
)
MZMINE_3 = Layout(
    "MZmine",
    (r"datafile:.+:\w+",),
    keys=("id", "mz"),
    names=(r"(.*:)?compound_name", r"(.*:)?lipid_annotations"),
    measures=("datafile:(.+):area", "datafile:(.+):height"),
    holds=Holds.AMOUNTS,
    tidy=_areas_alone,
    plain_too=True,
)
XCMS = Layout(
    "xcms",
    ("mzmin", "mzmax", "rtmin", "rtmax"),
    annotation=r"(mz|rt)(med|min|max)?|npeaks|isotopes|adduct|pcgroup|ms_level|peakidx|row id"
    r"|annotation network number|identified by n=|partners|neutral m mass|correlation group id"
    r"|auto ms2 verify",
    describes=_before_the_samples,
    holds=Holds.AMOUNTS,
)
MS_DIAL = Layout(
    "MS-DIAL",
    (r"average rt ?\(min\)", "metabolite name"),
    keys=("alignment id",),
    names=("metabolite name",),
    holds=Holds.AMOUNTS,
    tidy=_alignment,
)
COMPOUND_DISCOVERER = Layout(
    "Compound Discoverer",
    (r"rt \[min\]", r"(norm\. )?area: .+"),
    keys=(r"calc\. mw|molecular weight", "m/z", "name"),
    names=("name",),
    measures=(r"norm\. area: (.+?)(?: \(F\d+\))?", r"area: (.+?)(?: \(F\d+\))?"),
    holds=Holds.AMOUNTS,
)
PROGENESIS = Layout(
    "Progenesis QI",
    (r"neutral mass \(da\)", "compound", r"retention time \(min\)"),
    keys=("compound",),
    names=("accepted description", "accepted compound id"),
    holds=Holds.AMOUNTS,
    tidy=_one_abundance,
    has_parts=True,
)
