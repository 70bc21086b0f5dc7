"""The leading X and Y axes of association, plotted against each other."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from kerdaa_cli.analysis.figure_data import AxisScores, association_axes
from kerdaa_cli.plan.resolve import group_cells
from kerdaa_cli.report.figures.marks import cloud, look
from kerdaa_cli.report.figures.plate import MAX_PANELS, Panel, Plate, first_of
from kerdaa_cli.report.summaries.common import level_name, plan_of, study_of
from kerdaa_cli.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def axes_plate(result: Result, most: int = MAX_PANELS) -> Plate:
    study = study_of(result)
    groups = group_cells(study) if study.groups else {"": np.arange(len(study.ids))}
    drawn = list(groups.items())[:most]
    found = [association_axes(plan_of(result), rows, len(drawn)) for _, rows in drawn]
    reach = 1.08 * max((np.abs([s.x, s.y]).max() for s in found if s), default=1)
    panels = [
        Panel(
            level_name(result, name) if name else "All samples",
            partial(_scatter, scores, len(rows), n, reach),
        )
        for n, ((name, rows), scores) in enumerate(zip(drawn, found, strict=True))
    ]
    caption = (
        "Each point is a sample, on the directions in X and in Y that covary most. It is placed on axes that "
        f"were fitted to other {'subjects' if study.subject else 'samples'} (cross-fitting), so unrelated "
        "tables give a shapeless cloud, with a correlation r that is mostly within the range marked as "
        "chance. The picture shows one linear association and is not the test."
    )
    if study.groups:
        caption += " Each group has its own axes, so equal slopes need not involve the same features."
    if study.covariates or study.strata:
        caption += " Covariates and strata are removed first."
    if any(s and len(s.rows) < len(rows) for s, (_, rows) in zip(found, drawn, strict=True)):
        caption += " Where a panel has fewer samples than there are, they were picked at random."
    title = "The leading axes of association" + " in each group" * bool(study.groups)
    return Plate(title, caption + first_of(most, len(groups), "groups"), panels)


def _scatter(scores: AxisScores | None, size: int, number: int, reach: float, axes: "Axes") -> None:
    note = "too little variation to fit an axis"
    if scores:
        count = len(scores.rows)
        cloud(axes, scores.x, scores.y, count, **look(number))
        note = f"r = {scores.correlation:.2f} (chance ±{scores.chance:.2f}), n = {count:,}"
        note += f" of {size:,}" * (count < size)
    axes.text(0.03, 0.99, note, transform=axes.transAxes, va="top", fontsize=8)
    axes.set(xlim=(-reach, reach), ylim=(-reach, 1.15 * reach))
    axes.set(xlabel="Leading axis of X (standardised)", ylabel="Leading axis of Y (standardised)")
