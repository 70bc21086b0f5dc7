"""How an option is declared: once, as an annotated field, for Python, mypy and the command line alike."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property, wraps
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, Protocol, TypeVar, Union, cast, get_args, get_origin, overload

from kerdaa_cli.errors import nearest, require_choice, require_whole

Keywords = ParamSpec("Keywords")
Request = TypeVar("Request", bound="Options")
Answer = TypeVar("Answer", covariant=True)


@dataclass(frozen=True)
class Help:
    """What an option means. `metavar` stands for its value in --help, and a whole number has a `least`."""

    text: str
    metavar: str | None = None
    repeatable: bool = False
    least: int | None = None


@dataclass(frozen=True)
class Option:
    """A field of the form `name: Annotated[type, Help(...)] = default`."""

    name: str
    help: Help
    types: tuple[Any, ...]  # the members of its union
    default: Any
    positional: bool

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    @cached_property
    def choices(self) -> tuple[str, ...]:
        return tuple(
            choice for kind in self.types if get_origin(kind) is Literal for choice in get_args(kind)
        )

    @property
    def description(self) -> str:
        return f"{self.help.text} Choose from {', '.join(self.choices)}." if self.choices else self.help.text

    def check(self, value: Any) -> None:
        if value is None and NoneType in self.types:
            return
        if self.choices:
            several = self.help.repeatable and isinstance(value, list | tuple) and value
            for one in value if several else [value]:
                require_choice(self.flag, one, self.choices)
        if self.help.least is not None:
            require_whole(self.flag, value, self.help.least)


@dataclass(frozen=True, eq=False)
class Options:
    """Options that travel together. Their choices and bounds are checked when they are made."""

    def __post_init__(self) -> None:
        for option in declared(type(self)):
            option.check(getattr(self, option.name))


_DECLARED: dict[type, tuple[Option, ...]] = {}  # simulations make requests by the thousand


def declared(options: type[Options]) -> tuple[Option, ...]:
    """The options of a class. A field without `Help` is none."""

    def each() -> Iterator[Option]:
        for field in fields(options):
            kind, *notes = get_args(field.type) or (None,)
            if notes and isinstance(notes[0], Help):
                types = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
                yield Option(field.name, notes[0], types, field.default, not field.kw_only)

    if options not in _DECLARED:
        _DECLARED[options] = tuple(each())
    return _DECLARED[options]


def takes(
    request: Callable[Keywords, Request],
) -> Callable[[Callable[[Request], Answer]], Callable[Keywords, Answer]]:
    """Turn a function of one request into a function of the request's fields."""
    return lambda function: _public(function, request, None)


class WithParameters(Protocol[Keywords, Answer]):
    """A function that takes a scenario's own parameters beside its keywords."""

    @overload
    def __call__(self, *args: Keywords.args, **keywords: Keywords.kwargs) -> Answer: ...
    @overload
    def __call__(self, scenario: str, **parameters: object) -> Answer: ...


def takes_parameters(
    request: Callable[Keywords, Request],
) -> Callable[[Callable[[Request], Answer]], WithParameters[Keywords, Answer]]:
    """As `takes`, but any other keyword goes into the request's `parameters`."""
    return lambda function: _public(function, request, "parameters")


def _public(function: Callable[[Any], Any], request: Any, rest: str | None) -> Any:
    options = declared(cast(type[Options], request))
    names = {option.name for option in options}

    @wraps(function)
    def public(*args: Any, **keywords: Any) -> Any:
        others = {name: keywords.pop(name) for name in list(keywords) if name not in names}
        if rest:
            keywords[rest] = others
        elif others:
            name = next(iter(others))
            raise TypeError(f'{function.__name__}() has no keyword "{name}". {nearest(name, names)}'.strip())
        return function(request(*args, **keywords))

    parameters = [
        parameter.replace(annotation=get_args(parameter.annotation)[0])
        for parameter in inspect.signature(request).parameters.values()
        if parameter.name in names
    ]
    if rest:
        parameters.append(inspect.Parameter(rest, inspect.Parameter.VAR_KEYWORD))
    returned = function.__annotations__["return"]
    vars(public)["__signature__"] = inspect.Signature(parameters, return_annotation=returned)
    described = "\n".join(f"{option.name}\n    {option.description}" for option in options)
    public.__doc__ = f"{inspect.getdoc(function)}\n\nParameters\n----------\n{described}"
    return public
