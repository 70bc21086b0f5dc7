"""`kerdaa inspect`."""

from typing import Any

from kerdaa_cli.cli import options as o
from kerdaa_cli.cli.commands import run


@o.takes(o.X, o.Y, o.STUDY, o.OUTPUT)
def command(**options: Any) -> None:
    """How would these files be read? Runs no test."""
    run("inspect", options)
