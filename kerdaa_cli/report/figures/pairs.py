"""The figures of `kerdaa pairs`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from kerdaa_cli.report.figures import marks
from kerdaa_cli.report.figures.plate import HEIGHT, Panel, Plate
from kerdaa_cli.report.summaries.common import level_name
from kerdaa_cli.report.summaries.discoveries import FDR, discoveries, overall
from kerdaa_cli.report.text import shown
from kerdaa_cli.results import FeatureView, Result, Row
from kerdaa_cli.stats.permutation.design import members

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Y_FEATURES = 7  # in the heat map
SCATTERS = 4


def plates(result: Result) -> list[Plate]:
    rows = overall(result)
    x, y = result.views["x"], result.views["y"]
    x_names, y_names = x.names, y.names[:Y_FEATURES]
    groups = [level_name(result, level) for level in rows[0].get("correlations", ())]
    height = marks.rows_height(x_names, 0.25) + 0.3 + 0.07 * min(max(map(len, y_names)), 22)
    heat = Panel(
        "Change in correlation" if groups else "Correlation",
        partial(_heat_map, x, y, discoveries(result)),
        height,
    )
    change = f" in {groups[0]} minus that in {groups[-1]}" if groups else ""
    heat_caption = (
        f"Spearman's correlation{change}, for the features of X (rows) "
        "and of Y (columns) that come first among the results. A dot marks a reported pair that passed at a "
        f"false discovery rate of {FDR:.0%}."
    )
    scatters = [
        Panel(
            f"Pair {number}: q = {shown(row['q_value'])}", partial(_scatter, x, y, row, groups), HEIGHT + 0.4
        )
        for number, row in enumerate(rows[:SCATTERS], 1)
    ]
    scatter_caption = (
        "The values as tested, after any transform, adjustment or averaging. These pairs were picked from "
        f"{result.diagnostics['tests'][0]['tested']:,} for standing out, which exaggerates "
        "them: judge them by their q-values."
    )
    return [
        Plate("The leading features, pair by pair", heat_caption, [heat]),
        Plate("The clearest pairs", scatter_caption, scatters),
    ]


def _heat_map(x: FeatureView, y: FeatureView, found: Sequence[Row], axes: "Axes") -> None:
    x_names, y_names = list(x.names), list(y.names[:Y_FEATURES])
    each = [x.ranks[own].T @ y.ranks[own, :Y_FEATURES] / len(own) for own in members(x.groups)]
    change = each[0] - each[-1] if len(each) > 1 else each[0]
    reach = max(float(np.abs(change).max()), 1)
    image = axes.imshow(change, marks.DIVERGING, vmin=-reach, vmax=reach, aspect="auto", interpolation="none")
    inside = [row for row in found if row["x_feature"] in x_names and row["y_feature"] in y_names]
    across = [y_names.index(row["y_feature"]) for row in inside]
    down = [x_names.index(row["x_feature"]) for row in inside]
    axes.plot(across, down, "o", color="white", markeredgecolor="black", markersize=4)
    axes.set_yticks(range(len(x_names)), [marks.label(name) for name in x_names])
    axes.set_xticks(range(len(y_names)), [marks.label(name) for name in y_names], rotation=90)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    marks.colour_bar(axes, image, "Difference" if len(each) > 1 else "Correlation", "bottom")


def _scatter(first: FeatureView, second: FeatureView, row: Row, groups: Sequence[str], axes: "Axes") -> None:
    x, y = (
        first.values[:, first.names.index(row["x_feature"])],
        second.values[:, second.names.index(row["y_feature"])],
    )
    handles = [
        marks.cloud(axes, x[first.groups == code], y[first.groups == code], len(x), **marks.look(code))
        for code in range(len(groups) or 1)
    ]
    axes.set(xlabel=marks.label(row["x_feature"], 36), ylabel=marks.label(row["y_feature"], 28))
    correlations = row["correlations"].values() if groups else [row["correlation"]]
    marks.legend(
        axes,
        handles,
        [f"{name}, r = {r:.2f}" for name, r in zip(groups or ["all samples"], correlations, strict=True)],
    )
