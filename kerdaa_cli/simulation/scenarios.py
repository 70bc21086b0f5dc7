"""The table of scenarios, and the checked choice of one."""

from typing import Any

import numpy as np

from kerdaa_cli.errors import InputError, require_choice
from kerdaa_cli.simulation import gaussians, microbiome, planted_pairs, shapes, song_wu_cases, study_designs
from kerdaa_cli.simulation.model import Parameter, Scenario, Setting, Sizes
from kerdaa_cli.simulation.real import planted

MAX_VALUES = 20_000_000

SCENARIOS: dict[str, Scenario] = {
    scenario.name: scenario
    for family in (song_wu_cases, gaussians, shapes, microbiome, study_designs, planted_pairs, planted)
    for scenario in family.SCENARIOS
}


def scenario_named(name: str) -> Scenario:
    require_choice("The scenario", name, SCENARIOS)
    return SCENARIOS[name]


def configure(
    chosen: str | Scenario, /, *, samples: Any = None, effect: Any = None, **parameters: Any
) -> Setting:
    """A scenario with these values, as numbers or text, and its defaults for the rest.

    `samples` is one size for all groups, or one for each: `(30, 70)` or `"30/70"`.
    """
    scenario = scenario_named(chosen) if isinstance(chosen, str) else chosen
    name = scenario.name
    given = {key.replace("-", "_"): value for key, value in parameters.items() if value is not None}
    for key in given:
        require_choice(f"A parameter of {name}", key, (known.name for known in scenario.parameters))
    values: dict[str, Any] = {known.name: known.read(given.get(known.name)) for known in scenario.parameters}
    sizes = _read_sizes(scenario, scenario.samples if samples is None else samples)
    groups = values.pop("groups", scenario.groups)
    if len(sizes) > 1 and "groups" not in given:
        groups = next(
            (known.read(len(sizes)) for known in scenario.parameters if known.name == "groups"), groups
        )
    if len(sizes) not in (1, groups):
        raise InputError(
            f"samples gives {len(sizes)} sizes, and {name} takes {groups}.",
            "Give one size for all groups, or one for each.",
        )
    sizes *= groups // len(sizes)
    setting = Setting(scenario, sizes, float(scenario.effect.read(effect)), values)
    _limit_values(setting)
    if scenario.check:
        scenario.check(setting)
    return setting


def samples_parameter(scenario: Scenario) -> Parameter:
    default = scenario.samples if isinstance(scenario.samples, int) else max(scenario.samples)
    return Parameter("samples", default, "size of each group, or one for each, as 30/70", 2, 1_000_000)


def _read_sizes(scenario: Scenario, samples: Any) -> Sizes:
    sizes = samples.split("/") if isinstance(samples, str) else np.ravel(np.array(samples, dtype=object))
    return tuple(int(samples_parameter(scenario).read(size)) for size in sizes)


def _limit_values(setting: Setting) -> None:
    rows, columns = setting.shape
    if rows * columns > MAX_VALUES:
        raise InputError(
            f"This study could hold {rows * columns:,} values, and the limit is {MAX_VALUES:,}.",
            "Ask for fewer samples or features.",
        )
