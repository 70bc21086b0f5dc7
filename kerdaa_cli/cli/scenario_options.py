"""The options that choose a scenario's values, for `simulate` and `power`."""

from typing import Any

from kerdaa_cli.cli.options import option
from kerdaa_cli.errors import InputError

_VALUES = {
    "samples": ("N", "The size of each group, or one for each, as 30/70."),
    "effect": ("SIZE", "The scenario's effect."),
    "set": ("NAME=VALUE", "Another parameter of the scenario. Repeatable."),
}
VALUES = [option(name, list[str] | None, None, *help) for name, help in _VALUES.items()]


def with_parameters(options: dict[str, Any]) -> dict[str, Any]:
    """The options with `--set` turned into keywords. Repeated values are joined by commas."""
    values: dict[str, list[str]] = {name: options[name] for name in ("samples", "effect") if options[name]}
    for assignment in options["set"] or ():
        name, _, value = (part.strip() for part in assignment.partition("="))
        name = name.replace("-", "_")
        if not (name and value):
            raise InputError(f'--set cannot be "{assignment}".', "Write NAME=VALUE, such as features=100.")
        if name in {*options, "out"} - {"samples", "effect"}:
            raise InputError(
                f"--set {assignment}: {name} is not a parameter of a scenario.",
                "--help lists the options, and `kerdaa simulate --list` the parameters.",
            )
        values[name] = [*values.get(name, ()), value]
    rest = {name: value for name, value in options.items() if name not in _VALUES}
    return rest | {name: ",".join(given) for name, given in values.items()}
