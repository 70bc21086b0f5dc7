"""The figure of `kerdaa power`."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from kerdaa_cli.report.figures.marks import GREY, label, legend, legend_height, look
from kerdaa_cli.report.figures.plate import HEIGHT, Panel, Plate, plate, titled
from kerdaa_cli.report.summary import having
from kerdaa_cli.results import Result, Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AXIS_NAMES = {"samples": "Samples in each group", "effect": "Effect"}
MOST = 12  # panels
MARKED_POINTS = 25  # a longer curve has a band in place of markers and bars
NAMED_TICKS = 6


def plates(result: Result) -> list[Plate]:
    """Power against the setting with the most values, in a panel for each combination of the others."""
    options, columns = result.options, result.columns
    settings = columns[columns.index("samples") : columns.index("datasets")]
    values = {name: list(dict.fromkeys(row[name] for row in result.results)) for name in settings}
    across = max(settings, key=lambda name: len(values[name]))
    fixed = [name for name in settings if name != across]
    fixed = [name for name in fixed if len(values[name]) > 1] or fixed
    by_title: dict[str, list[Row]] = defaultdict(list)
    for row in result.results:
        by_title[titled(*(f"{name} {row[name]}" for name in fixed))].append(row)
    height = HEIGHT + legend_height([*options["methods"], "level"])
    panels = [
        Panel(title, partial(_curves, rows, across, values[across], options), height)
        for title, rows in by_title.items()
    ]
    caption = (
        f"The share of {options['datasets']:,} simulated data sets in which each method rejected, with "
        "its 95% interval. The dotted line is the level of the test: a valid method stays near or below it "
        "where there is nothing to find."
    )
    return [plate(f"Power in the scenario {options['scenario']}", caption, panels, MOST)]


def _curves(rows: Sequence[Row], across: str, values: list[Any], options: Row, axes: "Axes") -> None:
    numeric = len(values) > 1 and not any(isinstance(value, str) for value in values)
    places = {value: value if numeric else place for place, value in enumerate(values)}
    span = float(np.ptp(list(places.values())))
    methods, handles = options["methods"], []
    for number, method in enumerate(methods):
        own = sorted(having(rows, method=method), key=lambda row: places[row[across]])
        # Methods stand a little apart, or equal powers would hide each other.
        shift = (number - (len(methods) - 1) / 2) * (0.012 * span if numeric else 0.5 / len(methods))
        x = np.array([places[row[across]] for row in own]) + shift
        power, lower, upper = (
            np.array([row[key] for row in own], float) for key in ("power", "lower", "upper")
        )
        style = look(number)
        if len(own) > MARKED_POINTS:
            style["markevery"] = 0.2
            axes.fill_between(x, lower, upper, color=style["color"], alpha=0.2, linewidth=0, rasterized=True)
        else:
            axes.vlines(x, lower, upper, color=style["color"], linewidth=1)
        handles += axes.plot(x, power, linewidth=1.3 * numeric, markersize=4.5, **style)
    handles.append(axes.axhline(options["alpha"], color=GREY, linestyle=":", linewidth=1))
    if not numeric:
        named = values[:: -(-len(values) // NAMED_TICKS)]
        axes.set_xticks([places[value] for value in named], [label(str(v), 44 // len(named)) for v in named])
        axes.set_xlim(-0.5, span + 0.5)
    elif all(isinstance(value, int) for value in values):
        axes.locator_params(axis="x", integer=True)
    axes.set(xlabel=AXIS_NAMES.get(across, across), ylabel="Share rejected (power)", ylim=(-0.03, 1.03))
    axes.set_yticks(np.linspace(0, 1, 6))
    legend(axes, handles, [*methods, f"level {options['alpha']:g}"])
