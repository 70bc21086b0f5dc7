"""Every option that several commands take, defined once."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from kerdaa_cli.data.inputs import METRICS, MISSING, TRANSFORMS, Inputs

Command = Callable[..., None]
FORMATS = ("table", "json", "tsv")


def option(name: str, kind: Any, default: Any, metavar: str | None, text: str) -> inspect.Parameter:
    flag = typer.Option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, flag]
    )


def _input(name: str, kind: Any, metavar: str | None, text: str) -> inspect.Parameter:
    return option(name, kind, getattr(Inputs, name), metavar, text)


def _table(side: str, example: str) -> list[inspect.Parameter]:
    name = side.upper()
    return [
        _input(side, str | None, "FILE", f"Feature table {name}, such as {example}. - reads standard input."),
        _input(f"{side}_distances", str | None, "FILE", f"A labelled distance matrix in place of {name}."),
        _input(f"{side}_transform", str, "NAME", f"One of {', '.join(TRANSFORMS)}."),
        _input(f"{side}_metric", str, "NAME", f"One of {', '.join(METRICS)}."),
    ]


def method(default: str, *others: str) -> list[inspect.Parameter]:
    text = f"{default} (default), {', '.join(others)}. Repeatable: the first gives the headline p-value."
    return [option("method", list[str] | None, None, "NAME", text)]


X = _table("x", "taxa")
Y = _table("y", "metabolites")
STUDY = [
    _input(
        "metadata", str | None, "FILE", "The sample sheet. Without it, columns are looked up in X, then Y."
    ),
    _input("group", list[str] | None, "COLUMN", "The group column."),
    _input("levels", str | None, "A,B", "The groups to use, in order. Signs are A - B."),
    _input("where", list[str] | None, "COLUMN=VALUE", "Keep these samples. Repeatable."),
    _input("missing", str, "POLICY", f"What to do with missing cells: {', '.join(MISSING)}."),
    _input(
        "min_prevalence", float, "SHARE", "Drop features that are non-zero in a smaller share of samples."
    ),
    _input("rank", str | None, "RANK", "Pick or sum to one taxonomic rank, such as genus."),
    _input("subject", str | None, "COLUMN", "The column that says which samples come from one subject."),
    _input("independent", bool, None, "Treat samples as independent although a subject column repeats."),
    _input("strata", str | None, "COLUMN", "Permute only within these batches, sites or matched sets."),
    _input("adjust", list[str] | None, "COLUMNS", "Covariates to project out, such as age,sex."),
]
PAIRWISE = [option("pairwise", bool, False, None, "Also compare every two groups, with Holm's correction.")]
SEED = [option("seed", int, 0, "N", "The same seed gives the same result.")]
RESAMPLING = [
    option("permutations", int, 9999, "N", "0 asks for an approximation, where the method has one."),
    *SEED,
    option("threads", int | None, None, "N", "By default, the cores that the scheduler or container grants."),
]
CLUSTER = [
    option("workers", int | None, None, "N", "Local worker processes, which share the threads."),
    option("scheduler", str | None, None, "ADDRESS", "A Dask scheduler to run on. Needs the dask extra."),
]
FORMAT = [option("format", str, "table", "NAME", f"For standard output: {', '.join(FORMATS)}.")]
QUIET = [option("quiet", bool, False, None, "No notes and no progress on standard error.")]
OUTPUT = [
    *FORMAT,
    option("out", list[Path] | None, None, "PATH", "Also write a report; the extension decides. Repeatable."),
    *QUIET,
]


def takes(*groups: list[inspect.Parameter]) -> Callable[[Command], Command]:
    """Give a command these options after its own parameters. It receives them as keywords."""

    def decorate(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
        parameters = own + [parameter for group in groups for parameter in group]
        vars(command)["__signature__"] = inspect.Signature(parameters)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate
