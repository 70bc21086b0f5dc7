"""A scenario at every combination of several values."""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

from kerdaa_cli.errors import InputError
from kerdaa_cli.simulation.model import Scenario, Setting
from kerdaa_cli.simulation.scenarios import configure

MAX_POINTS = 10_000


def grid(scenario: str | Scenario, /, **values: Any) -> tuple[list[Setting], list[str]]:
    """The distinct settings, and the names of the parameters given besides `samples` and `effect`.

    Each value is one value, a sequence of them, or text with commas between them.
    """
    axes = {key.replace("-", "_"): _axis(key, given) for key, given in values.items() if given is not None}
    count = math.prod(map(len, axes.values()))
    if count > MAX_POINTS:
        raise InputError(
            f"The grid has {count:,} points, and the limit is {MAX_POINTS:,}.", "Give fewer values."
        )
    given = [key for key in axes if key not in ("samples", "effect")]
    settings = (configure(scenario, **dict(zip(axes, one, strict=True))) for one in product(*axes.values()))
    return list({tuple(point(setting, given).values()): setting for setting in settings}.values()), given


def point(setting: Setting, names: Sequence[str]) -> dict[str, Any]:
    """A setting's `samples`, `effect` and named parameters. Unequal sizes are text, as "30/70"."""
    sizes = setting.sizes
    values = {"groups": len(sizes), **setting.parameters}
    samples = sizes[0] if len(set(sizes)) == 1 else "/".join(map(str, sizes))
    return {"samples": samples, "effect": setting.effect, **{name: values[name] for name in names}}


def _axis(name: str, given: Any) -> list[Any]:
    values: list[Any] = []
    for item in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        values += [part.strip() for part in item.split(",")] if isinstance(item, str) else [item]
    if not values:
        raise InputError(f"{name} has no values.", "Give one or more, or leave it out.")
    return values
