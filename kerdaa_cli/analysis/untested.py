"""Single features and sets: what can be tested in them, and the account of those that have no test."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from kerdaa_cli.analysis.checks import second_table
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.data.study import Study
from kerdaa_cli.errors import listed
from kerdaa_cli.stats.permutation.design import members


def varying(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each column, whether it varies within every group."""
    return np.min([np.ptp(values[own], axis=0) for own in members(groups)], axis=0) > 0


def add_untested(findings: Findings, side: str, noun: str, reasons: Mapping[str, str]) -> None:
    """List them all in the diagnostics, and count them in a note for each reason."""
    findings.diagnostics.setdefault("untested", []).extend(
        {"table": side, "feature": name, "reason": reason} for name, reason in reasons.items()
    )
    for reason in dict.fromkeys(reasons.values()):
        names = [name for name, own in reasons.items() if own == reason]
        findings.notes.append(
            f"Not tested: {len(names):,} {noun}{'s' * (len(names) > 1)} of {side.upper()}, "
            f"{reason} ({listed(names, 3)})."
        )


def with_tied_zeros(study: Study, *sides: str) -> Study:
    """For tests of single features: each one's zeros as its lowest value.

    Under clr a zero becomes a measure of the sample's other features, so an absent taxon would have
    correlations, and the same ones as every other absent taxon.
    """
    for side in sides:
        table = second_table(study) if side == "y" else study.x
        if table.transform == "clr" and table.zeros is not None:
            tied = replace(table, values=np.where(table.zeros, table.values.min(axis=0), table.values))
            study = replace(study, y=tied) if side == "y" else replace(study, x=tied)
    return study
