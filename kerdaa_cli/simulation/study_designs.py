"""Plain groups and study designs, each with a null and a real effect for all three questions.

`dependence` serves `hsic`, `shift` serves `ksample`, and `effect`, the change in dependence, serves `test`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from kerdaa_cli.errors import InputError
from kerdaa_cli.simulation.coupling import (
    CHANGE,
    DEPENDENCE,
    EXTRA_VISITS,
    GROUPS,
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


def _tables(
    rng: Generator,
    layout: Layout,
    effect: float,
    *,
    features: int,
    dependence: float,
    shift: float,
    correlation: float,
    margin: str,
) -> tuple[np.ndarray, np.ndarray]:
    """X and Y, coupled feature by feature. Neither table's own distribution depends on the coupling."""
    x = layout.normal(rng, features, correlation)
    y = follow(x, layout.normal(rng, features, correlation), dependence + effect * layout.last)
    return MARGINS[margin](x) + shift * layout.last, MARGINS[margin](y)


def groups(
    rng: Generator, sizes: Sizes, effect: float, *, y_shift: float, scale: float, **common: Any
) -> Draw:
    layout = Layout(group_codes(sizes))
    x, y = _tables(rng, layout, effect, **common)
    stretch = np.where(layout.last, scale, 1)
    return Draw(x * stretch, (y + y_shift * layout.last) * stretch, (layout.group,))


def subjects(
    rng: Generator,
    sizes: Sizes,
    effect: float,
    *,
    visits: int,
    extra_visits: int,
    subject_share: float,
    **common: Any,
) -> Draw:
    layout = repeated(rng, sizes, visits, extra_visits, subject_share)
    return Draw(*_tables(rng, layout, effect, **common), (layout.group,), layout.subject)


def paired(rng: Generator, sizes: Sizes, effect: float, *, subject_share: float, **common: Any) -> Draw:
    layout = Layout(group_codes(sizes), np.tile(np.arange(sizes[0]), len(sizes)), subject_share)
    return Draw(*_tables(rng, layout, effect, **common), (layout.group,), layout.subject)


def mixed(
    rng: Generator,
    sizes: Sizes,
    effect: float,
    *,
    visits: int,
    visit_shift: float,
    subject_share: float,
    **common: Any,
) -> Draw:
    """The group lies between subjects, and a second factor, the visit, within them."""
    layout = repeated(rng, sizes, visits, 0, subject_share)
    visit = np.tile(np.arange(visits), sum(sizes))
    x, y = _tables(rng, layout, effect, **common)
    return Draw(x + visit_shift * (visit == visits - 1)[:, None], y, (layout.group, visit), layout.subject)


def batches(
    rng: Generator, sizes: Sizes, effect: float, *, imbalance: float, batch_shift: float, **common: Any
) -> Draw:
    layout = Layout(group_codes(sizes))
    shares = [1 - imbalance] * (len(sizes) - 1) + [imbalance]
    second = np.concatenate(
        [np.arange(n) >= round(n * share) for n, share in zip(sizes, shares, strict=True)]
    )
    x, y = _tables(rng, layout, effect, **common)
    offset = batch_shift * second[:, None]
    return Draw(x + offset, y + offset, (layout.group,), strata=np.unique(second, return_inverse=True)[1])


def confounded(
    rng: Generator,
    sizes: Sizes,
    effect: float,
    *,
    covariates: int,
    influence: float,
    tracking: float,
    **common: Any,
) -> Draw:
    """Normal covariates act linearly on every feature of both tables, through normal coefficients."""
    layout = Layout(group_codes(sizes))
    x, y = _tables(rng, layout, effect, **common)
    values = layout.normal(rng, covariates) + tracking * layout.last
    on_x, on_y = rng.normal(0, influence / np.sqrt(covariates), (2, covariates, x.shape[1]))
    return Draw(x + values @ on_x, y + values @ on_y, (layout.group,), covariates=values)


def _check_paired(setting: Setting) -> None:
    check_correlation(setting)
    if len(set(setting.sizes)) > 1:
        raise InputError("Paired groups hold the same subjects, so their sizes are equal.", "Give one size.")


_COMMON = (
    GROUPS,
    feature_count(50),
    DEPENDENCE,
    Parameter("shift", 0.0, "added to X in the last group", -100),
    Parameter("correlation", 0.0, "correlation between any two features of one table", 0, 1),
    MARGIN,
)


def _scenario(
    name: str, description: str, generate: Callable[..., Draw], samples: int, *own: Parameter
) -> Scenario:
    return Scenario(
        name, description, "test", generate, CHANGE, (*_COMMON, *own), samples, check=check_correlation
    )


SCENARIOS = (
    _scenario(
        "groups",
        "Independent samples in any number of groups",
        groups,
        50,
        Parameter("y_shift", 0.0, "added to Y in the last group", -100),
        Parameter("scale", 1.0, "multiplies X and Y in the last group, after any shift", 0.001, 1000),
    ),
    _scenario(
        "subjects",
        "Repeated samples, each subject in one group; samples counts subjects",
        subjects,
        20,
        VISITS,
        EXTRA_VISITS,
        SUBJECT_SHARE,
    ),
    replace(
        _scenario(
            "paired", "Each subject once in every group, as before and after", paired, 40, SUBJECT_SHARE
        ),
        check=_check_paired,
    ),
    _scenario(
        "mixed",
        "One factor between subjects and one within; samples counts subjects",
        mixed,
        20,
        Parameter("visits", 3, "levels of the factor within subjects", 2, 26),
        Parameter("visit_shift", 0.0, "added to X at the last visit", -100),
        SUBJECT_SHARE,
    ),
    _scenario(
        "batches",
        "Two shifted batches that hold unequal shares of the groups",
        batches,
        40,
        Parameter(
            "imbalance", 0.75, "share of the last group in batch 1, and of the others in batch 2", 0, 1
        ),
        Parameter("batch_shift", 2.0, "added to X and Y in batch 2", -100),
    ),
    _scenario(
        "covariates",
        "Covariates that drive both X and Y, and may track the group",
        confounded,
        30,
        Parameter("covariates", 3, "number of covariates", 1, 100),
        Parameter("influence", 1.0, "standard deviation of their sum in a typical feature"),
        Parameter("tracking", 0.0, "added to each covariate in the last group", -100),
    ),
)
