"""A few feature pairs whose correlation changes, among many whose correlation does not."""

from dataclasses import replace

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.simulation.coupling import (
    CHANGE,
    DEPENDENCE,
    EXTRA_VISITS,
    MARGIN,
    MARGINS,
    SUBJECT_SHARE,
    VISITS,
    Layout,
    check_correlation,
    follow,
    repeated,
)
from kerdaa_cli.simulation.model import (
    Draw,
    Parameter,
    Scenario,
    Setting,
    Sizes,
    feature_count,
    group_codes,
)


def planted_pairs(
    rng: np.random.Generator,
    sizes: Sizes,
    effect: float,
    *,
    features: int,
    y_features: int,
    planted: int,
    dependence: float,
    background: float,
    margin: str,
    visits: int,
    extra_visits: int,
    subject_share: float,
) -> Draw:
    """The first features of X and Y form the planted pairs, which are independent of all other features."""
    layout = Layout(group_codes(sizes))
    if visits + extra_visits > 1:
        layout = repeated(rng, sizes, visits, extra_visits, subject_share)
    x = layout.normal(rng, planted)
    y = follow(x, layout.normal(rng, planted), dependence + effect * layout.last)
    others = layout.normal(rng, features + y_features - 2 * planted, background)
    other_x, other_y = np.hsplit(others, [features - planted])
    return Draw(
        MARGINS[margin](np.hstack([x, other_x])),
        MARGINS[margin](np.hstack([y, other_y])),
        (layout.group,),
        layout.subject,
        changed_pairs=tuple((j, j) for j in range(planted if effect else 0)),
    )


def _check_planted(setting: Setting) -> None:
    check_correlation(setting)
    room = min(setting.parameters["features"], setting.parameters["y_features"])
    if setting.parameters["planted"] > room:
        raise InputError(
            "Each planted pair needs its own feature in both tables.", f"Keep planted at most {room}."
        )


SCENARIOS = (
    Scenario(
        "planted-pairs",
        "A few pairs change, among many that do not; samples counts subjects",
        "test",
        planted_pairs,
        replace(CHANGE, default=1.4),
        (
            feature_count(150, "features in X"),
            feature_count(150, "features in Y", name="y_features"),
            feature_count(1, "pairs that change", name="planted"),
            replace(DEPENDENCE, default=-0.7, meaning="correlation of each planted pair in A"),
            Parameter("background", 0.0, "correlation between any two other features, in both groups", 0, 1),
            MARGIN,
            replace(VISITS, default=1),
            EXTRA_VISITS,
            SUBJECT_SHARE,
        ),
        samples=50,
        check=_check_planted,
    ),
)
