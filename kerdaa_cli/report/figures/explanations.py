"""What MGC and KMERF say about the form of a dependence."""

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from kerdaa_cli.report.figures.marks import DIVERGING, bars, colour_bar, rows_height
from kerdaa_cli.report.figures.plate import Panel, Plate, plate, titled
from kerdaa_cli.report.summaries.common import TOP_FEATURES
from kerdaa_cli.report.summary import having
from kerdaa_cli.results import Result, Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAP_CELLS = 150  # along each side
MOST = 3  # panels


def scale_plate(result: Result) -> Plate:
    other = "the group labels" if result.command == "ksample" else "Y"
    panels = []
    for entry in having(result.diagnostics.get("mgc", ()), comparison=None):
        group = entry.get("group", "")
        draw = partial(_map, result.arrays[group, "mgc", "map"], entry["optimal_scale"], other)
        panels.append(Panel(titled(group, "mgc"), draw))
    caption = (
        f"The correlation between distances in X and in {other}, when each sample sees only that many of its "
        "nearest neighbours. The star is the optimal scale. Near the top right corner, the global scale, "
        "it fits a linear dependence. Far from there, with a significant test, it suggests a nonlinear one."
    )
    return plate("MGC's scale map", caption, panels, MOST)


def _map(local: np.ndarray, scale: tuple[int, int], other: str, axes: "Axes") -> None:
    kept = (np.linspace(0, size - 1, min(size, MAP_CELLS)).round().astype(int) for size in local.shape)
    cells = local[np.ix_(*kept)].T
    reach = max(float(np.abs(cells).max()), 0.2)  # so that mere noise stays pale
    extent = (0.5, local.shape[0] + 0.5, 0.5, local.shape[1] + 0.5)
    image = axes.imshow(
        cells,
        DIVERGING,
        vmin=-reach,
        vmax=reach,
        origin="lower",
        extent=extent,
        aspect="auto",
        interpolation="none",
    )
    axes.plot(*scale, "*", color="white", markeredgecolor="black", markersize=12, clip_on=False, zorder=3)
    axes.set(xlabel="Neighbours in X", ylabel=f"Neighbours in {other}")
    axes.locator_params(integer=True)
    colour_bar(axes, image, "Local correlation")


def importance_plate(result: Result) -> Plate:
    by_group: dict[str, list[Row]] = defaultdict(list)
    for effect in having(result.effects, measure="importance", comparison=None):
        by_group[effect.get("group", "")].append(effect)
    panels = []
    for group, effects in by_group.items():
        names, values = ([e[key] for e in effects[:TOP_FEATURES]] for key in ("feature", "estimate"))
        draw = partial(bars, names, values, [True] * len(names), "Importance")
        panels.append(Panel(titled(group, "kmerf"), draw, rows_height(names)))
    caption = (
        "The features of X that the random forest relied on most. Importances sum to 1 over all features, "
        "so some lead even where nothing is associated: read them only if the test is significant."
    )
    return plate("KMERF's leading features", caption, panels, MOST)
