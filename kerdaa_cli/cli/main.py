"""The `kerdaa` command and its one error boundary."""

import codecs
import logging
import os
import signal
import sys
from collections import Counter
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

from kerdaa_cli.cli.commands import COMMANDS
from kerdaa_cli.cli.plain_symbols import spelled_out
from kerdaa_cli.errors import InputError
from kerdaa_cli.report.text import printable
from kerdaa_cli.runtime.memory import require_memory
from kerdaa_cli.runtime.process import own_process
from kerdaa_cli.version import __version__

_ONCE = {
    "--levels": "Join the levels with commas, as in --levels treated,control.",
    "--strata": "Combine the columns into one.",
}


class _Command(TyperCommand):
    """Refuses a second value for an option that takes one, where the parser would keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = Counter(self.make_parser(ctx).parse_args(args=list(args))[2])
        rest = super().parse_args(ctx, args)
        for option, count in given.items():
            if count > 1 and not option.multiple and not getattr(option, "is_flag", False):
                raise InputError(
                    f"{option.opts[0]} is given {count} times, and takes one value.",
                    _ONCE.get(option.opts[0], "Pass it once."),
                )
        return rest

    def invoke(self, ctx: Any) -> Any:
        require_memory(0, "kerdaa itself")  # a library that finds no room to load can hang or abort
        return super().invoke(ctx)


def _app(words: list[str]) -> typer.Typer:
    """Only a command that is named gets its flags: building them all would take a third of start-up."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name, command in COMMANDS.items():
        register = app.command(name, cls=_Command, no_args_is_help=True, help="\n\n".join(command.help))
        register(command.callback if name in words else lambda: None)
    return app


def _version(asked: bool) -> None:
    if asked:
        print(f"kerdaa {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    """Kernel tests for paired omics tables, such as taxa and metabolites of the same samples."""


def main() -> None:
    """The `kerdaa` program: it sets up its process, and answers the command line."""
    own_process()
    # A scheduler ends a job with SIGTERM. As an exception, it stops the workers and removes the drafts.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if not os.environ.get("KERDAA_DEBUG"):
        logging.disable()  # libraries log the tracebacks of failures that `answer` puts into words
    codecs.register_error("spelled_out", spelled_out)
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="spelled_out")
    answer()


def answer() -> None:
    """Exit 0 whatever the p-value, 2 for bad usage or input, 1 for any other failure, 130 after Ctrl-C."""
    try:
        _app(sys.argv[1:])(prog_name="kerdaa")
    except InputError as error:
        _fail(2, error.problem, error.remedy)
    except KeyboardInterrupt:
        sys.exit(130)
    except MemoryError:
        _fail(1, "The job ran out of memory.", "Give it more, or use fewer samples, features or threads.")
    except OSError as error:
        _fail(1, str(error))
    except Exception as error:
        if os.environ.get("KERDAA_DEBUG"):
            raise
        _fail(1, f"{type(error).__name__}: {error}", "This is a fault in kerdaa. KERDAA_DEBUG=1 shows where.")


def _fail(status: int, problem: str, remedy: str = "") -> NoReturn:
    print(f"error: {printable(problem)}" + (f"\n  {printable(remedy)}" if remedy else ""), file=sys.stderr)
    sys.exit(status)
