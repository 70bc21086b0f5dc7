"""Q-Q diagnostics as report entries, for `test` and `qq` alike."""

from typing import Any

import numpy as np

from kerdaa_cli.stats.differential.normal_fit import TAILS, fit, quantiles

PROBABILITIES = np.array([0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.995])


def qq_entry(method: str, kernel: str, values: np.ndarray) -> dict[str, Any]:
    """How a standardised statistic compares with the normal. `values` starts with the observed one."""
    null = values[1:]
    theoretical, observed = quantiles(null, PROBABILITIES)
    found = fit(null)
    return {
        "method": method,
        "kernel": kernel,
        "statistic": float(values[0]),
        "probabilities": PROBABILITIES.tolist(),
        "theoretical": theoretical.tolist(),
        "observed": observed.tolist(),
        "tail_rates": [
            {"nominal": t, "actual": rate} for t, rate in zip(TAILS, found.tail_rates, strict=True)
        ],
        "largest_gap": found.gap,
        "verdict": found.verdict,
    }
