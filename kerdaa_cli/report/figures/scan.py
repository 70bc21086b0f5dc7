"""The figures of `kerdaa scan`."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from kerdaa_cli.report.figures.marks import BLUE, GREY, bars, legend, rows_height
from kerdaa_cli.report.figures.plate import Panel, Plate
from kerdaa_cli.report.summaries.discoveries import FDR, overall
from kerdaa_cli.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEADING = 12
BINS = 10


def plates(result: Result) -> list[Plate]:
    nouns = "sets" if result.options["sets"] else "features"
    p_values, rows = np.array([row["p_value"] for row in overall(result)]), overall(result)[:LEADING]
    names, clear = [row["feature"] for row in rows], [row["q_value"] <= FDR for row in rows]
    leading = partial(bars, names, (-np.log10(p_values[:LEADING])).tolist(), clear, "−log₁₀ p-value")
    panels = [Panel(f"Leading {nouns}", leading, rows_height(names))]
    caption = (
        f"Blue {nouns} are discoveries at a false discovery rate of {FDR:.0%}, and grey ones are not. "
        "Long bars tie where they reach the smallest p-value that the permutations allow."
    )
    if len(p_values) >= 2 * BINS:
        panels.append(Panel("All p-values", partial(_histogram, p_values, nouns)))
        caption += " Real effects pile the p-values up near 0."
    return [Plate(f"The {nouns} with the smallest p-values", caption, panels)]


def _histogram(p_values: np.ndarray, nouns: str, axes: "Axes") -> None:
    shape = axes.stairs(*np.histogram(p_values, BINS, (0, 1)), fill=True, color=BLUE, alpha=0.75)
    flat = axes.axhline(len(p_values) / BINS, color=GREY, linestyle=":")
    axes.set(xlabel="p-value", ylabel=nouns.capitalize())
    axes.locator_params(axis="y", integer=True)
    legend(axes, [shape, flat], ["observed", "expected by chance"])
