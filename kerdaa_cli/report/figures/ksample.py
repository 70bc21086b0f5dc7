"""The figures of `kerdaa ksample`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from kerdaa_cli.analysis.figure_data import Ordination, ordination
from kerdaa_cli.plan.resolve import group_cells
from kerdaa_cli.plan.variables import binned
from kerdaa_cli.report.figures import marks
from kerdaa_cli.report.figures.explanations import importance_plate, scale_plate
from kerdaa_cli.report.figures.plate import HEIGHT, Panel, Plate, first_of
from kerdaa_cli.report.summaries.common import TOP_FEATURES, level_name, plan_of, study_of
from kerdaa_cli.report.summary import ALPHA, having
from kerdaa_cli.results import Result
from kerdaa_cli.stats.permutation.design import members

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_COLOURED = 12
GOLDEN = 0.6180339887  # its multiples spread points evenly across a row

Groups = Sequence[tuple[str, np.ndarray]]


def plates(result: Result) -> list[Plate]:
    return [_groups_plate(result), _anova_plate(result), scale_plate(result), importance_plate(result)]


def _groups_plate(result: Result) -> Plate:
    study = study_of(result)
    groups = _groups(result)
    view, in_rows = ordination(plan_of(result)), groups[: marks.MAX_ROWS]
    height = marks.rows_height([name for name, _ in in_rows], max(0.22, 1.9 / len(in_rows)))
    if len(view.shares) > 1:
        names = [name for name, _ in groups[:MAX_COLOURED]] + ["other groups"] * (len(groups) > MAX_COLOURED)
        first = Panel(
            "Ordination", partial(_ordination, view, groups, names), HEIGHT + marks.legend_height(names)
        )
        caption = "Ordination: the first two principal coordinates of X, with their shares of variance."
    else:
        values = np.full(len(study.ids), np.nan)
        values[view.rows] = view.coordinates.sum(axis=1)
        first = Panel("Ordination", partial(_strips, values, in_rows, "Principal coordinate"), height)
        caption = "Ordination: X varies along a single axis, on which the samples are shown."
    caption += " The groups play no part in choosing axes, so a real difference can lie along others."
    if study.covariates or study.strata:
        caption += " Covariates and strata are removed first."
    if len(view.rows) < len(study.ids):
        caption += f" It shows a random {len(view.rows):,} of the {len(study.ids):,} samples."
    if ("", "", "dispersion") not in result.arrays:
        return Plate("Where the samples lie", caption, [first])
    caption += " Dispersion: each sample's distance to its group's centroid. A bar is a group's mean."
    spread = partial(_strips, result.arrays["", "", "dispersion"], in_rows, "Distance to centroid")
    caption += first_of(marks.MAX_ROWS, len(groups), "groups' rows")
    return Plate(
        "Where the groups lie, and how they spread", caption, [first, Panel("Dispersion", spread, height)]
    )


def _groups(result: Result) -> Groups:
    """The cells of the factors or, without any, stretches of the gradient."""
    study = study_of(result)
    if study.groups or not study.along:
        named = group_cells(study)
    else:
        stretches = plan_of(result).variables[0] if study.along.levels else binned(study.along)
        named = dict(zip(stretches.levels, members(stretches.codes), strict=False))
    return [(level_name(result, name), rows) for name, rows in named.items()]


def _ordination(view: Ordination, groups: Groups, names: Sequence[str], axes: "Axes") -> None:
    def draw(rows: np.ndarray, **style: object) -> object:
        x, y = view.coordinates[np.isin(view.rows, rows)].T
        return marks.cloud(axes, x, y, len(view.rows), **style)

    handles = [draw(rows, **marks.look(n)) for n, (_, rows) in enumerate(groups[:MAX_COLOURED])]
    if rest := [rows for _, rows in groups[MAX_COLOURED:]]:
        handles.append(draw(np.concatenate(rest), color=marks.SILVER, marker="o", zorder=1))
    axes.set_xlabel(f"Coordinate 1 ({view.shares[0]:.1%})")
    axes.set_ylabel(f"Coordinate 2 ({view.shares[1]:.1%})")
    marks.legend(axes, handles, names)


def _strips(values: np.ndarray, groups: Groups, measure: str, axes: "Axes") -> None:
    """A row of points for each group. A NaN is a sample that is not shown."""
    total = sum(len(rows) for _, rows in groups)
    for place, (_, rows) in enumerate(groups):
        own = values[rows][~np.isnan(values[rows])]
        offsets = 0.56 * ((np.arange(len(own)) * GOLDEN + 0.5) % 1 - 0.5)
        marks.cloud(axes, own, place + offsets, total, **marks.look(place))
        if len(own):
            axes.plot(
                [own.mean()] * 2, [place - 0.36, place + 0.36], color=marks.INK, linewidth=1.6, zorder=3
            )
    marks.name_rows(axes, [name for name, _ in groups])
    axes.set_xlabel(measure)


def _anova_plate(result: Result) -> Plate:
    rows = having(result.results, method="anova", component="dependence", comparison=None, term=None)
    leading = sorted(rows, key=lambda row: row["p_value"])[:TOP_FEATURES]
    names, clear = [row["feature"] for row in leading], [row["q_value"] <= ALPHA for row in leading]
    draw = partial(marks.bars, names, [row["statistic"] for row in leading], clear, "F statistic")
    caption = f"Blue features differ at a false discovery rate of {ALPHA:.0%}, and grey ones do not."
    panels = [Panel("anova", draw, marks.rows_height(names))] if len(rows) > 1 else []
    return Plate("The features that differ most", caption, panels)
