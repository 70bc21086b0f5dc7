"""The `kerdaa` command and its one error boundary."""

import os
import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from kerdaa_cli.errors import InputError
from kerdaa_cli.report.text import printable
from kerdaa_cli.version import __version__

COMMANDS = ("test", "hsic", "ksample", "qq", "pairs", "scan", "inspect", "simulate", "power")

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for name in COMMANDS:
    app.command(name, no_args_is_help=True)(import_module(f"kerdaa_cli.cli.commands.{name}").command)


def _version(asked: bool) -> None:
    if asked:
        print(f"kerdaa {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    """Kernel tests for paired omics tables, such as taxa and metabolites of the same samples."""


def main() -> None:
    """Exit 0 whatever the p-value, 2 for bad usage or input, 1 for any other failure, 130 after Ctrl-C."""
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    try:
        app(prog_name="kerdaa")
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
