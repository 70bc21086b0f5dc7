"""What a scenario is made of, and what a draw from it holds."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from kerdaa_cli.errors import InputError, require_choice

Sizes = tuple[int, ...]
Value = int | float | str


@dataclass(frozen=True, eq=False)
class Draw:
    """One data set, a row a sample. Factors, subjects and strata are codes from 0.

    `changed_pairs` lists the (X column, Y column) pairs whose correlation differs between the groups, in the
    scenarios that plant them.
    """

    x: np.ndarray
    y: np.ndarray | None = None
    factors: tuple[np.ndarray, ...] = ()
    subject: np.ndarray | None = None
    strata: np.ndarray | None = None
    covariates: np.ndarray | None = None
    changed_pairs: tuple[tuple[int, int], ...] | None = None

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
    values that are each in range but do not go together.
    """

    name: str
    description: str
    question: str
    generate: Callable[..., Draw]
    effect: Parameter
    parameters: tuple[Parameter, ...]
    samples: int = 100
    groups: int = 2
    transform: str = "none"
    check: Callable[["Setting"], None] | None = None


@dataclass(frozen=True)
class Setting:
    """A scenario with checked values. It can be pickled, and drawn from any number of times."""

    scenario: Scenario
    sizes: Sizes
    effect: float
    parameters: Mapping[str, Any]

    def draw(self, rng: np.random.Generator) -> Draw:
        return self.scenario.generate(rng, self.sizes, self.effect, **self.parameters)


def effect_parameter(default: float, meaning: str, low: float = 0, high: float = 100) -> Parameter:
    return Parameter("effect", float(default), meaning, low, high)


def feature_count(
    default: int, meaning: str = "features in each table", *, name: str = "features", low: int = 1
) -> Parameter:
    return Parameter(name, default, meaning, low, 100_000)


def group_codes(sizes: Sizes) -> np.ndarray:
    return np.repeat(np.arange(len(sizes)), sizes)
