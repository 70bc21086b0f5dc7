"""Song and Wu's Settings 1 and 2."""

from functools import partial

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.simulation.model import (
    Draw,
    Parameter,
    Scenario,
    Setting,
    Sizes,
    effect_parameter,
    feature_count,
    group_codes,
)

SETTING_2_CORRELATION = 0.4
CASE_4_DEPENDENT = 10


def autoregressive(
    rng: np.random.Generator, sizes: Sizes, effect: float, *, features: int, base: float, log_normal: bool
) -> Draw:
    """X and Y are halves of a normal vector with correlations ρ^|i−j|: ρ is `base`, plus `effect` in B."""
    group = group_codes(sizes)
    rho = base + effect * group
    chain = rng.standard_normal((2 * features, len(group)))
    chain[1:] *= np.sqrt(1 - rho**2)
    for j in range(1, len(chain)):
        chain[j] += rho * chain[j - 1]
    values = (np.exp(chain) if log_normal else chain).T
    return Draw(values[:, :features].copy(), values[:, features:].copy(), (group,))


def sine(
    rng: np.random.Generator, sizes: Sizes, effect: float, *, features: int, extra_features: int
) -> Draw:
    """Case 3: Y = sin((2 + ρ)·π·X/3) of X's first features, where ρ is 0 in A and `effect` in B."""
    group = group_codes(sizes)
    x = rng.standard_normal((len(group), features + extra_features))
    frequency = (2 + effect * group[:, None]) * np.pi / 3
    return Draw(x, np.sin(frequency * x[:, :features]), (group,))


def shared_feature(rng: np.random.Generator, sizes: Sizes, effect: float, *, features: int) -> Draw:
    """Case 4: X = log|Z| and Y = sin(W), with X₁ in place of W's first 10 features, or 10 + `effect` in B."""
    group = group_codes(sizes)
    z, w = rng.standard_normal((2, len(group), features))
    x = np.log(np.abs(z))
    dependent = np.arange(features) < CASE_4_DEPENDENT + effect * group[:, None]
    return Draw(x, np.sin(np.where(dependent, x[:, :1], w)), (group,))


def _check_case_4(setting: Setting) -> None:
    needed = CASE_4_DEPENDENT + int(setting.effect)
    if needed > setting.parameters["features"]:
        raise InputError(
            f"An effect of {setting.effect:g} needs {needed} features.", "Lower effect or raise features."
        )


def _autoregressive_scenario(name: str, description: str, base: float, log_normal: bool) -> Scenario:
    rho = (
        effect_parameter(0.45, f"ρ in B minus ρ in A, which is {base}", -1.39, 0.59)
        if base
        else effect_parameter(0.7, "ρ in B; it is 0 in A", -0.99, 0.99)
    )
    generate = partial(autoregressive, base=base, log_normal=log_normal)
    return Scenario(name, description, "test", generate, rho, (feature_count(50),))


SCENARIOS = (
    _autoregressive_scenario("song-wu-normal", "Normal, dependent in B only", 0, False),
    _autoregressive_scenario("song-wu-lognormal", "Log-normal, dependent in B only", 0, True),
    _autoregressive_scenario("song-wu-case1", "Normal, more dependent in B", SETTING_2_CORRELATION, False),
    _autoregressive_scenario("song-wu-case2", "Log-normal, more dependent in B", SETTING_2_CORRELATION, True),
    Scenario(
        "song-wu-case3",
        "Y is a sine of X, with a higher frequency in B",
        "test",
        sine,
        effect_parameter(0.2, "ρ in B's Y = sin((2 + ρ)πX/3)"),
        (
            feature_count(50),
            feature_count(0, "further, unrelated features in X", name="extra_features", low=0),
        ),
    ),
    Scenario(
        "song-wu-case4",
        "Some features of Y follow X's first, and more of them in B",
        "test",
        shared_feature,
        Parameter("effect", 30, "dependent features in B beyond A's 10", 0, 100_000),
        (feature_count(50, low=CASE_4_DEPENDENT),),
        check=_check_case_4,
    ),
)
