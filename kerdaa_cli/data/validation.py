"""The input options, checked and put into one form before any file is read."""

from collections.abc import Collection, Sequence
from numbers import Real
from typing import Any

import numpy as np

from kerdaa_cli.data.formats.cells import as_text, folded
from kerdaa_cli.data.formats.sheet import Sheet, from_memory
from kerdaa_cli.data.inputs import Inputs, TableOptions
from kerdaa_cli.data.samples.quantities import is_quantity
from kerdaa_cli.errors import InputError


def check_options(inputs: Inputs) -> None:
    """Refuse option values that do not go together."""
    _check_share("--min-prevalence", inputs.min_prevalence)
    if not isinstance(inputs.missing_code, Real | None):
        raise InputError(f"--missing-code cannot be {inputs.missing_code!r}.", "Give a number, such as -999.")
    if inputs.x is None and inputs.x_distances is None:
        raise InputError("There is no X table.", "Pass --x or --x-distances.")
    given = [inputs.metadata, *(one for asked in inputs.tables for one in (asked.given, asked.annotations))]
    if sum(isinstance(table, str) and table == "-" for table in given) > 1:
        raise InputError("Only one table can come from standard input.", "Pass the others as files.")
    for asked in inputs.tables:
        _check_table(asked)


def _check_share(option: str, value: Any) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{option} cannot be {value}.", "Give a share from 0 to 1, such as 0.1.")


def _check_table(asked: TableOptions) -> None:
    side, transform, metric = asked.side, asked.transform, asked.metric
    _check_share(f"--{side}-min-prevalence", asked.min_prevalence or 0)
    _check_share(f"--{side}-min-abundance", asked.min_abundance)
    if asked.distances is not None:
        if asked.annotations is not None or asked.min_prevalence or asked.min_abundance:
            raise InputError(
                f"--{side}-distances has no features to annotate or filter.",
                f"Pass the feature table as --{side}.",
            )
        if asked.table is not None:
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


def names_in(value: Any, known: Collection[str] = ()) -> list[str]:
    """The names that an option lists. Commas part them, but not in one whose folded form is `known`."""
    entries = [] if value is None else map(as_text, value if is_collection(value) else [value])
    parts = (part for entry in entries for part in ([entry] if folded(entry) in known else entry.split(",")))
    return [part.strip() for part in parts if part.strip()]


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
            # Groups or a covariate with a different word for each sample would be of no use.
            words = role in ("group", "adjust") and not all(map(is_quantity, value))
            if len(value) <= 3 or (len(set(value)) == len(value) and (words or len(value) not in lengths)):
                return [name.strip() for name in value]
        elif len(value) not in lengths and all(
            isinstance(item, str) or is_collection(item) for item in value
        ):
            names = [role if len(value) == 1 else f"{role} {number}" for number in range(1, len(value) + 1)]
            return [
                column
                for item, name in zip(value, names, strict=True)
                for column in sample_columns(item, name, lengths)
            ]
    return [from_memory(value, role)]


def is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | set | range) or np.ndim(value) > 0
