"""What a scenario is made of, and what a draw from it holds."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kerdaa_cli.errors import InputError, require_choice

Sizes = tuple[int, ...]
Value = int | float | str


@dataclass(frozen=True, eq=False)
class Draw:
    """One data set, a row a sample. Factors, subjects and strata are codes from 0.

    `changed_pairs` lists the (X column, Y column) pairs whose correlation differs between the groups, in the
    scenarios that plant them, and `changed_features` the columns whose association was changed, by side.
    A data set that comes from a real study has that study's `features`, and the options that prepare it.
    """

    x: np.ndarray
    y: np.ndarray | None = None
    factors: tuple[np.ndarray, ...] = ()
    subject: np.ndarray | None = None
    strata: np.ndarray | None = None
    covariates: np.ndarray | None = None
    changed_pairs: tuple[tuple[int, int], ...] | None = None
    changed_features: Mapping[str, np.ndarray] | None = None
    features: Mapping[str, Sequence[str]] = field(default_factory=dict)
    preparation: Mapping[str, str] = field(default_factory=dict)

    @property
    def group(self) -> np.ndarray | None:
        return self.factors[0] if self.factors else None


@dataclass(frozen=True)
class Parameter:
    """A named value of its default's type. A number lies in [low, high], a word in `choices`."""

    name: str
    default: Value
    meaning: str
    low: float = 0
    high: float = 100
    choices: tuple[str, ...] = ()

    @property
    def allowed(self) -> str:
        if self.choices:
            return ", ".join(self.choices)
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        return f"{kind} from {self.low:,} to {self.high:,}"

    def read(self, given: Any) -> Value:
        """The checked value of a number or its text. None stands for the default."""
        if given is None:
            return self.default
        if self.choices:
            require_choice(self.name, given, self.choices)
            return str(given)
        number = math.nan
        with suppress(TypeError, ValueError, OverflowError):
            number = float(given)
        whole = isinstance(self.default, int)
        if not self.low <= number <= self.high or (whole and not number.is_integer()):
            raise InputError(f'{self.name} cannot be "{given}".', f"Give {self.allowed}.")
        return int(number) if whole else number


@dataclass(frozen=True)
class Scenario:
    """A generator, `generate(rng, sizes, effect, **parameters)`, with what it is for and what it takes.

    `groups` is the number of sizes it needs, unless it has a parameter of that name. `check` refuses
    values that are each in range but do not go together. A scenario that starts from a real study has no
    generator until `adapt(specimen, question)` gives the scenario for one, whose tables have `columns`.
    """

    name: str
    description: str
    question: str
    generate: Callable[..., Draw] | None
    effect: Parameter
    parameters: tuple[Parameter, ...]
    samples: int | Sizes = 100
    groups: int = 2
    transform: str = "none"
    check: Callable[["Setting"], None] | None = None
    adapt: Callable[[Any, str], "Scenario"] | None = None
    columns: int = 0


@dataclass(frozen=True)
class Setting:
    """A scenario with checked values. It can be pickled, and drawn from any number of times."""

    scenario: Scenario
    sizes: Sizes
    effect: float
    parameters: Mapping[str, Any]

    @property
    def shape(self) -> tuple[int, int]:
        """The most rows that a draw can have, and the columns of its tables together."""
        values = self.parameters
        rows = sum(self.sizes) * (values.get("visits", 1) + values.get("extra_visits", 0))
        columns = self.scenario.columns or values["features"] + values.get("y_features", values["features"])
        return rows, columns + values.get("extra_features", 0) + values.get("covariates", 0)

    def draw(self, rng: np.random.Generator) -> Draw:
        assert self.scenario.generate is not None
        return self.scenario.generate(rng, self.sizes, self.effect, **self.parameters)


def effect_parameter(default: float, meaning: str, low: float = 0, high: float = 100) -> Parameter:
    return Parameter("effect", float(default), meaning, low, high)


def feature_count(
    default: int, meaning: str = "features in each table", *, name: str = "features", low: int = 1
) -> Parameter:
    return Parameter(name, default, meaning, low, 100_000)


def group_codes(sizes: Sizes) -> np.ndarray:
    return np.repeat(np.arange(len(sizes)), sizes)
