"""A request's options as a command's flags, and the flags that only the command line has."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import MISSING, dataclass
from typing import Annotated, Any, Literal

import typer

from kerdaa_cli.options import Help, Option, Options, declared


@dataclass(frozen=True, eq=False, kw_only=True)
class Screen(Options):
    format: Annotated[Literal["table", "json", "tsv"], Help("For standard output.", "NAME")] = "table"
    quiet: Annotated[bool, Help("No notes and no progress on standard error.")] = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Output(Screen):
    out: Annotated[
        Sequence[str], Help("Also write a report; the extension decides.", "PATH", repeatable=True)
    ] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Assignments(Options):
    set: Annotated[
        Sequence[str], Help("Another parameter of the scenario.", "NAME=VALUE", repeatable=True)
    ] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Listing(Options):
    list: Annotated[bool, Help("Show the parameters of the scenario, or of all, and write nothing.")] = False


def with_flags(action: Callable[[dict[str, Any]], None], *groups: type[Options]) -> Callable[..., None]:
    """A command that takes these options, and hands those that have a value to the action."""

    def command(**given: Any) -> None:
        action({name: value for name, value in given.items() if value is not None})

    parameters = [_parameter(option) for group in groups for option in declared(group)]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _parameter(option: Option) -> inspect.Parameter:
    text, default = option.description, option.default
    kind: Any = next((kind for kind in (bool, int, float) if kind in option.types), str)
    if option.help.repeatable:
        text += f" Repeatable. [default: {default}]" if default else " Repeatable."
        kind, default = list[str], None
    if default is MISSING:
        flag, default = typer.Argument(help=text), None
    else:
        flag = typer.Option(option.flag, metavar=option.help.metavar, help=text)
    if default is None:
        kind |= None
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, flag]
    )
