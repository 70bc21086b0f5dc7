"""The formats of deposited studies: MetaboLights' MAF, mzTab-M and Metabolomics Workbench's mwTab."""

import re
from collections.abc import Sequence
from dataclasses import replace

from kerdaa_cli.data.formats.sheet import Sheet
from kerdaa_cli.data.layouts.headings import matching
from kerdaa_cli.data.layouts.layout import Export, Layout, Row, Tidied, under_attributes
from kerdaa_cli.data.study import Holds
from kerdaa_cli.errors import InputError


def _maf_annotation(sheet: Sheet) -> range:
    return range(max(matching("smallmolecule_abundance_std_error_sub", sheet.header), default=-1) + 1)


def _small_molecules(export: Export) -> Tidied:
    """mzTab numbers its assays, and names them in the metadata."""
    rows = [*export.above, export.header, *export.below]
    facts = {row[1]: row[2] for row in rows if row[0] == "MTD" and len(row) > 2}
    header = next((row for row in rows if row[0] == "SMH"), [])
    assays = {place: header[place].partition("_")[2] for place in matching(r"abundance_assay\[\d+\]", header)}
    if not assays:
        raise InputError(
            f"{export.name} is mzTab, but has no small molecules with an abundance for each assay.",
            "Export it as mzTab-M, version 2, with its SML section.",
        )
    about = [place for place in range(1, len(header)) if not header[place].startswith("abundance_")]
    table = (row + [""] * (len(header) - len(row)) for row in rows if row[0] == "SML")
    groups = {
        assay: facts.get(key.removesuffix("-assay_refs"), "")
        for key, members in facts.items()
        if key.startswith("study_variable") and key.endswith("-assay_refs")
        for assay in re.findall(r"assay\[\d+\]", members)
    }

    def referred(assay: str, kind: str, field: str = "") -> str:
        return facts.get(facts.get(f"{assay}-{kind}_ref", "") + field, "")

    attributes = {
        "sample": [referred(assay, "sample") for assay in assays.values()],
        "ms_run": [
            re.split(r"[/\\]", referred(assay, "ms_run", "-location"))[-1] for assay in assays.values()
        ],
        "study_variable": [groups.get(assay, "") for assay in assays.values()],
    }
    return under_attributes(
        [*(header[place] for place in about), *(facts.get(assay, assay) for assay in assays.values())],
        {name: cells for name, cells in attributes.items() if any(cells)},
        ([row[place] for place in (*about, *assays)] for row in table),
        len(about),
    )


def _section(rows: Sequence[Row], name: str) -> Sequence[Row]:
    """The rows between a section's START and END."""
    starts, ends = (matching(f"{name}_{side}", [row[0] for row in rows]) for side in ("START", "END"))
    return rows[starts[0] + 1 : ends[0]] if starts and ends else []


def _metabolite_data(export: Export) -> Tidied:
    rows = list(export.below)
    table = _section(rows, "(MS_METABOLITE|NMR_METABOLITE|NMR_BINNED)_DATA")
    if not table:
        raise InputError(
            f"{export.name} is mwTab, but has no whole section of metabolite data.",
            "For an untargeted study, pass the results file that Metabolomics Workbench offers beside it.",
        )
    samples = {row[2]: row for row in rows if row[0] == "SUBJECT_SAMPLE_FACTORS" and len(row) > 3}
    attributes: dict[str, Row] = {}
    for place, sample in enumerate(table[0][1:]):
        _, subject, _, factors, *_ = samples.get(sample, ["", "-", "", ""])
        pairs = [factor.partition(":")[::2] for factor in factors.split("|") if ":" in factor]
        for name, level in pairs if subject == "-" else [("Subject", subject), *pairs]:
            attributes.setdefault(name.strip(), [""] * (len(table[0]) - 1))[place] = level.strip()
    tidied = under_attributes(table[0], attributes, (row for row in table[1:] if row[0] != "Factors"), 1)
    return replace(tidied, annotations=_section(rows, "METABOLITES"))


METABOLIGHTS = Layout(
    "MetaboLights",
    ("database_identifier", "metabolite_identification"),
    keys=("metabolite_identification", "database_identifier", "mass_to_charge", "chemical_shift"),
    describes=_maf_annotation,
    holds=Holds.AMOUNTS,
)
MZTAB = Layout(
    "mzTab-M",
    ("mztab-version", "mtd"),
    keys=("sml_id",),
    names=("chemical_name", "database_identifier"),
    holds=Holds.AMOUNTS,
    tidy=_small_molecules,
)
MWTAB = Layout(
    "mwTab",
    ("#metabolomics workbench.*",),
    keys=("samples", r"bin range.*"),
    holds=Holds.AMOUNTS,
    tidy=_metabolite_data,
)
