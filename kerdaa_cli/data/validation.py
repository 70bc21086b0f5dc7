"""The input options, checked and put into one form before any file is read."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from kerdaa_cli.data.formats.cells import as_text
from kerdaa_cli.data.formats.sheet import Sheet, from_memory
from kerdaa_cli.data.inputs import Inputs, PairedInputs
from kerdaa_cli.errors import InputError


def check_options(inputs: Inputs) -> None:
    """Refuse option values that do not go together."""
    if not isinstance(inputs.min_prevalence, Real) or not 0 <= inputs.min_prevalence <= 1:
        raise InputError(
            f"--min-prevalence cannot be {inputs.min_prevalence}.", "Give a share from 0 to 1, such as 0.1."
        )
    if inputs.x is None and inputs.x_distances is None:
        raise InputError("There is no X table.", "Pass --x or --x-distances.")
    if inputs.subject is not None and inputs.independent:
        raise InputError("--subject and --independent contradict each other.", "Pass one of them.")
    tables = [getattr(inputs, key, None) for key in ("x", "y", "x_distances", "y_distances", "metadata")]
    if sum(isinstance(table, str) and table == "-" for table in tables) > 1:
        raise InputError("Only one table can come from standard input.", "Pass the others as files.")
    for side in "xy" if isinstance(inputs, PairedInputs) else "x":
        transform, metric = getattr(inputs, f"{side}_transform"), getattr(inputs, f"{side}_metric")
        if getattr(inputs, f"{side}_distances") is not None:
            if getattr(inputs, side) is not None:
                raise InputError(f"--{side} and --{side}-distances are both given.", "Pass one of them.")
            if transform not in ("auto", "none") or metric != "euclidean":
                raise InputError(
                    f"--{side}-distances is used as it is, so it takes no transform or metric.",
                    f"Drop --{side}-transform and --{side}-metric, or pass the feature table as --{side}.",
                )
        elif metric != "euclidean" and transform in ("clr", "log", "scale", "rank"):
            raise InputError(
                f"--{side}-transform {transform} gives negative values, "
                f"which --{side}-metric {metric} cannot take.",
                "With that metric, use the transform auto, none, relative or hellinger.",
            )


def conditions(where: Any) -> list[tuple[str, list[str]]]:
    """`where` as column names, each with the values to keep."""
    if where is None:
        return []
    if isinstance(where, Mapping):
        return [
            (as_text(name), [as_text(value) for value in (values if _is_collection(values) else [values])])
            for name, values in where.items()
        ]
    pairs = []
    for condition in where if _is_collection(where) else [where]:
        name, equals, value = str(condition).partition("=")
        if not (name.strip() and equals and value.strip()):
            raise InputError(
                f'--where cannot be "{condition}".', "Write COLUMN=VALUE, such as --where visit=baseline."
            )
        pairs.append((name.strip(), [value.strip()]))
    return pairs


def sample_columns(value: Any, role: str, lengths: Sequence[int]) -> list[str | Sheet]:
    """An option's columns: each one a name to look up, or a sheet of values.

    `lengths` are the tables' row counts, which tell a list of labels from a list of names.
    """
    if value is None:
        return []
    if isinstance(value, str):
        return [value.strip()]
    if isinstance(value, list | tuple):
        if all(isinstance(item, str) for item in value):
            if len(value) <= 3 or (len(set(value)) == len(value) and len(value) not in lengths):
                return [name.strip() for name in value]
        elif len(value) not in lengths and all(
            isinstance(item, str) or _is_collection(item) for item in value
        ):
            names = [role if len(value) == 1 else f"{role} {number}" for number in range(1, len(value) + 1)]
            return [
                column
                for item, name in zip(value, names, strict=True)
                for column in sample_columns(item, name, lengths)
            ]
    return [from_memory(value, role)]


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | set | range) or np.ndim(value) > 0
