"""The figures of `kerdaa test`."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from kerdaa_cli.report.figures.association import axes_plate
from kerdaa_cli.report.figures.marks import GREY, MAX_ROWS, look, name_rows, rows_height
from kerdaa_cli.report.figures.nulls import histogram_plate, qq_plate
from kerdaa_cli.report.figures.plate import Panel, Plate, first_of, plate, titled
from kerdaa_cli.report.summaries.common import level_name
from kerdaa_cli.report.summary import having
from kerdaa_cli.results import Result, Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MEASURES = {
    "association": "Association",
    "biased_hsic": "HSIC, as published",
    "correlation_of_distances": "Correlation of distances",
}


def plates(result: Result) -> list[Plate]:
    standardised = {entry["method"] for entry in having(result.diagnostics.get("qq", ()), comparison=None)}
    others = [
        key for key in result.arrays if not key[0] and (key[1] not in standardised or key[2] == "omnibus")
    ]
    return [axes_plate(result), _dependence_plate(result), histogram_plate(result, others), qq_plate(result)]


def _dependence_plate(result: Result) -> Plate:
    levels = list(dict.fromkeys(effect["group"] for effect in result.effects))
    effects = having(result.effects, comparison=None) or result.effects
    effects = having(effects, method="calibrated") or effects
    kinds: dict[tuple[str, str, str], list[Row]] = defaultdict(list)
    for effect in effects:
        if effect["measure"] in MEASURES:
            kinds[effect.get("comparison", ""), effect["method"], effect["kernel"]].append(effect)
    panels = []
    for (comparison, method, kernel), rows in kinds.items():
        rows = rows[:MAX_ROWS]
        names = [level_name(result, row["group"]) for row in rows]
        title = titled(comparison, method if method == "dcoxs" else f"{kernel} kernel")
        panels.append(Panel(title, partial(_intervals, rows, names, levels), rows_height(names, 0.3)))
    caption = "How strongly X and Y are associated within each group, where larger is stronger."
    if "lower" in effects[0]:
        caption += " Lines are approximate 95% intervals."
        caption += " Equally strong associations can still differ in pattern, which the test also looks for."
    else:
        caption += " These estimates have no interval, and the default method gives one."
    caption += first_of(MAX_ROWS, len(levels), "groups")
    return plate("The strength of association in each group", caption, panels, 4)


def _intervals(rows: Sequence[Row], names: Sequence[str], levels: Sequence[str], axes: "Axes") -> None:
    axes.axvline(0, color=GREY, linewidth=0.8)
    for place, row in enumerate(rows):
        style = look(levels.index(row["group"]))
        if "lower" in row:
            axes.plot([row["lower"], row["upper"]], [place, place], color=style["color"], linewidth=1.6)
        axes.plot(row["estimate"], place, **style)
    name_rows(axes, names)
    axes.set_xlabel(MEASURES[rows[0]["measure"]])
