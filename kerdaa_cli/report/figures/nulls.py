"""Permutation distributions: against the normal curve, or as histograms."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from kerdaa_cli.report.figures.marks import BLUE, GREY, PALE, RED, legend
from kerdaa_cli.report.figures.plate import HEIGHT, Panel, Plate, plate, titled
from kerdaa_cli.report.summaries.qq import VERDICTS
from kerdaa_cli.report.summary import having
from kerdaa_cli.report.text import shown
from kerdaa_cli.results import Result
from kerdaa_cli.stats.differential.normal_fit import band, plotting_probabilities, quantiles

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STATISTICS = {
    "hsic": "Normalised HSIC",
    "dcorr": "Distance correlation",
    "mgc": "Multiscale graph correlation",
    "kmerf": "Distance correlation, held-out half",
    "calibrated": "Evidence of a change",
    "dcoxs": "Fisher's z",
}
FAR = 1.6  # an observed value beyond this many times the plot's own range is marked at the edge


def qq_plate(result: Result) -> Plate:
    panels = []
    for entry in result.diagnostics.get("qq", ()):
        part, method, kernel = entry.get("comparison", ""), entry["method"], entry["kernel"]
        draw = partial(_qq, result.arrays[part, method, kernel], VERDICTS[entry["verdict"]])
        panels.append(Panel(titled(part, method, f"{kernel} kernel"), draw, HEIGHT + 0.2))
    caption = (
        "Quantiles of the standardised difference in strength over the permutations, against those of the "
        "normal curve. Each quantile of truly normal values falls in the grey band 95% of the time. The "
        "verdict rests on the body and on the 5% and 1% tails, so it does not vouch for smaller p-values. "
        "A fit shows only that the normal curve describes the permutations"
    )
    published = "song-wu" in result.options["methods"]
    caption += ": it cannot show that song-wu is valid for unequal groups." if published else "."
    return plate("Permuted statistics against the normal curve", caption, panels)


def _qq(values: np.ndarray, verdict: str, axes: "Axes") -> None:
    observed, null = float(values[0]), values[1:]
    probabilities = plotting_probabilities(len(null), 101)
    normal, permuted = quantiles(null, probabilities)
    lower, upper = band(len(null), probabilities)
    shade = axes.fill_between(normal, lower, upper, color=PALE, linewidth=0)
    axes.plot(normal, normal, color=GREY, linewidth=0.8)
    dots = axes.plot(normal, permuted, "o", color=BLUE, markersize=2.8, markeredgewidth=0)[0]
    reach = max(np.abs(permuted).max(), upper[-1])
    if abs(observed) <= FAR * reach:
        mark, name = axes.axhline(observed, color=RED, linestyle="--", linewidth=1.2), "observed"
        reach = max(reach, abs(observed))
    else:
        mark = axes.plot(0, np.sign(observed) * reach, "^" if observed > 0 else "v", color=RED)[0]
        name = "observed, off scale:"
    axes.set(xlabel="Normal quantile", ylabel="Permuted statistic", ylim=(-1.1 * reach, 1.3 * reach))
    axes.text(0.03, 0.99, f"normal curve {verdict}", transform=axes.transAxes, va="top", fontsize=7.5)
    legend(axes, [dots, shade, mark], ["permuted", "95% band", f"{name} {shown(observed)}"])


def histogram_plate(result: Result, keys: Sequence[tuple[str, str, str]]) -> Plate:
    """The null distributions under these keys of `result.arrays`."""
    panels = []
    for group, method, kernel in keys:
        rows = having(result.results, group=group or None, comparison=None, method=method, kernel=kernel)
        name = f"{kernel} kernel" if method in ("hsic", "calibrated") and kernel != "omnibus" else ""
        draw = partial(
            _histogram, result.arrays[group, method, kernel], STATISTICS[method], rows[0]["p_value"]
        )
        panels.append(Panel(titled(group, method, name), draw))
    caption = (
        "The statistic over the permutations, which is what chance alone gives, and the observed value. "
        "The further the observed value lies outside the histogram, the stronger the evidence."
    )
    return plate("The observed statistic against chance", caption, panels)


def _histogram(values: np.ndarray, statistic: str, p_value: float, axes: "Axes") -> None:
    observed, null = float(values[0]), values[1:]
    # Bins keep a visible width however far out the observed value is, or if every value is the same.
    margin = max(float(np.ptp(values)), 1e-6) / 100
    low, high = null.min() - margin, null.max() + margin
    counts, edges = np.histogram(null, int(np.clip((high - low) / margin, 2, 40)), (low, high))
    shape = axes.stairs(counts, edges, fill=True, color=BLUE, alpha=0.75)
    line = axes.axvline(observed, color=RED, linestyle="--", linewidth=1.4)
    axes.use_sticky_edges = False
    axes.set(xlabel=statistic, ylabel="Permutations", ylim=(0, 1.05 * counts.max()))
    axes.locator_params(axis="y", integer=True)
    legend(axes, [shape, line], ["permutations", f"observed, p = {shown(p_value)}"])
