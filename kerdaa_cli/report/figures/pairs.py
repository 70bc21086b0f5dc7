"""The figures of `kerdaa pairs`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from kerdaa_cli.analysis.figure_data import FeatureView, feature_view
from kerdaa_cli.report.figures import marks
from kerdaa_cli.report.figures.plate import HEIGHT, Panel, Plate
from kerdaa_cli.report.summaries.common import level_name, study_of
from kerdaa_cli.report.summaries.discoveries import FDR, discoveries
from kerdaa_cli.report.text import shown
from kerdaa_cli.results import Result, Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes

X_FEATURES, Y_FEATURES = 10, 7  # in the heat map
SCATTERS = 4


def plates(result: Result) -> list[Plate]:
    study, rows = study_of(result), result.results
    x_names = list(dict.fromkeys(row["x_feature"] for row in rows))[:X_FEATURES]
    y_names = list(dict.fromkeys(row["y_feature"] for row in rows))[:Y_FEATURES]
    view = feature_view(study, x_names, y_names, result.options["seed"])
    groups = [level_name(result, level) for level in study.groups[0].levels]
    height = marks.rows_height(x_names, 0.25) + 0.3 + 0.07 * min(max(map(len, y_names)), 22)
    heat = Panel("Change in correlation", partial(_heat_map, view, discoveries(result)), height)
    heat_caption = (
        f"Spearman's correlation in {groups[0]} minus that in {groups[1]}, for the features of X (rows) "
        "and of Y (columns) that come first among the results. A dot marks a reported pair that changed at a "
        f"false discovery rate of {FDR:.0%}."
    )
    scatters = [
        Panel(
            f"Pair {number}: q = {shown(row['q_value'])}", partial(_scatter, view, row, groups), HEIGHT + 0.4
        )
        for number, row in enumerate(rows[:SCATTERS], 1)
    ]
    scatter_caption = (
        "The values as tested, after any transform, adjustment or averaging. These pairs were picked from "
        f"{result.diagnostics['tests'][0]['tested']:,} for looking different, which exaggerates their "
        "change: judge them by their q-values."
    )
    return [
        Plate("The leading features, pair by pair", heat_caption, [heat]),
        Plate("The pairs that changed most", scatter_caption, scatters),
    ]


def _heat_map(view: FeatureView, found: Sequence[Row], axes: "Axes") -> None:
    change, x_names, y_names = view.correlations(0) - view.correlations(1), list(view.x), list(view.y)
    reach = max(float(np.abs(change).max()), 1)
    image = axes.imshow(change, marks.DIVERGING, vmin=-reach, vmax=reach, aspect="auto", interpolation="none")
    inside = [row for row in found if row["x_feature"] in view.x and row["y_feature"] in view.y]
    across = [y_names.index(row["y_feature"]) for row in inside]
    down = [x_names.index(row["x_feature"]) for row in inside]
    axes.plot(across, down, "o", color="white", markeredgecolor="black", markersize=4)
    axes.set_yticks(range(len(x_names)), [marks.label(name) for name in x_names])
    axes.set_xticks(range(len(y_names)), [marks.label(name) for name in y_names], rotation=90)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    marks.colour_bar(axes, image, "Difference", "bottom")


def _scatter(view: FeatureView, row: Row, groups: Sequence[str], axes: "Axes") -> None:
    x, y = view.x[row["x_feature"]], view.y[row["y_feature"]]
    handles = [
        marks.cloud(axes, x[view.groups == code], y[view.groups == code], len(x), **marks.look(code))
        for code in (0, 1)
    ]
    axes.set(xlabel=marks.label(row["x_feature"], 36), ylabel=marks.label(row["y_feature"], 28))
    correlations = row["correlation_a"], row["correlation_b"]
    marks.legend(
        axes, handles, [f"{name}, r = {r:.2f}" for name, r in zip(groups, correlations, strict=True)]
    )
