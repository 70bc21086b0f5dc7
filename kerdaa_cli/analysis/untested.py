"""Features and sets that have no test, and the account that is given of them."""

from collections.abc import Mapping

import numpy as np

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.errors import listed
from kerdaa_cli.stats.design import members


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
