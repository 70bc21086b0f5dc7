"""A public study, analysed as Song and Wu analysed theirs."""

from pathlib import Path

import kerdaa_cli as kerdaa
from benchmarks.markdown import table
from benchmarks.validation.default import SINHA
from benchmarks.validation.page import names, paragraph
from benchmarks.validation.runs import ALPHA, Runs
from kerdaa_cli.report.summaries.common import headline
from kerdaa_cli.report.summary import having
from kerdaa_cli.results import Row

FILES = {"x": "genera.tsv", "y": "mtb.tsv", "metadata": "metadata.tsv"}
GROUP = "Study.Group"
LEVELS = {"0": "Controls", "1": "Cases"}
METHODS = ("calibrated", "song-wu", "dcoxs")
KERNELS = {"gaussian": "Gaussian", "linear": "Linear"}


def reports(study: Path) -> list[Row]:
    inputs = {role: str(study / name) for role, name in FILES.items()} | {"group": GROUP, "threads": 1}
    results = kerdaa.differential_association(method=METHODS, **inputs), kerdaa.independence(**inputs)
    return [result.to_dict() for result in results]


def analysis(runs: Runs) -> list[str]:
    start = [
        "## A worked analysis",
        paragraph(
            """Song and Wu's own data, from the MsFLASH trial, are not public, so their p-values and their
            Tables III and IV cannot be reproduced. In their place is the colorectal cancer study of Sinha and
            others (2016), [*Fecal Microbiota, Fecal Metabolome, and Colorectal Cancer
            Interrelations*](https://doi.org/10.1371/journal.pone.0152126), as
            [curated](https://doi.org/10.1038/s41522-022-00345-5) by Muller, Algavi and Borenstein (2022)."""
        ),
    ]
    if not runs.studies:
        return [*start, "It was left out, because `KERDAA_STUDIES` is not set."]
    between, within = runs.kept(reports, runs.studies / SINHA)
    x, y = between["inputs"]["x"], between["inputs"]["y"]
    sizes = {group["name"]: group["size"] for group in between["groups"]}
    files = " ".join(f"--{role} {name}" for role, name in FILES.items()) + f" --group {GROUP}"
    methods = " ".join(f"--method {name}" for name in METHODS)
    p_values = {name: headline(having(between["results"], method=name))["p_value"] for name in METHODS}
    linked = {LEVELS[level]: headline(having(within["results"], group=level))["p_value"] for level in LEVELS}
    parts = [row for row in having(between["results"], method="calibrated") if row["component"] != "combined"]
    smallest = min(parts, key=lambda row: row["p_value"])
    return [
        *start,
        f"```sh\nkerdaa hsic {files}\nkerdaa test {files} \\\n  {methods}\n```",
        paragraph(
            f"""Group 0 is the {sizes["0"]} controls and group 1 the {sizes["1"]} cases. The {x["features"]}
            genera get the transform `{x["transform"]}`, and the {y["features"]} metabolites
            `{y["transform"]}`. These two commands use {between["options"]["permutations"]:,} permutations. In
            the table, "as published" is the paper's per-group HSIC, whose bias is larger in a smaller group.
            The default's estimates are unbiased, and are taken after each group is centred and scaled."""
        ),
        table(
            ["Kernel", "HSIC", *LEVELS.values(), "Controls − cases, with 95% interval"], _hsic_rows(between)
        ),
        table(["Question", "Method", "p-value"], _test_rows(linked, p_values)),
        paragraph(
            f"""Genera and metabolites are associated in:
            {names([name.lower() for name, p in linked.items() if p <= ALPHA])}. The default finds
            {"evidence" if p_values["calibrated"] <= ALPHA else "no clear evidence"} that the association
            differs between the groups. Its smallest component is {smallest["component"]}
            ({smallest["kernel"]}), with p = {smallest["p_value"]:.2g} before any allowance for there being
            {len(parts)}. The groups differ in size, so the p-value of `song-wu` is not to be relied on
            here."""
        ),
    ]


def _hsic_rows(report: Row) -> list[list[str]]:
    measures = {"biased_hsic": "as published", "hsic": "unbiased", "normalised_hsic": "normalised"}
    rows = []
    for kernel, title in KERNELS.items():
        effects = having(report["effects"], kernel=kernel)
        (change,) = having(effects, measure="hsic_difference")
        interval = f"{change['estimate']:.2g} ({change['lower']:.2g} to {change['upper']:.2g})"
        for measure, name in measures.items():
            values = [having(effects, measure=measure, group=level)[0]["estimate"] for level in LEVELS]
            rows.append([title, name, *(f"{value:.4g}" for value in values), interval * (measure == "hsic")])
    return rows


def _test_rows(linked: Row, p_values: Row) -> list[list[str]]:
    return [
        *([f"Associated in {name.lower()}?", "`hsic`", f"{p:.2g}"] for name, p in linked.items()),
        *(["Does the association differ?", f"`{name}`", f"{p:.2g}"] for name, p in p_values.items()),
    ]
