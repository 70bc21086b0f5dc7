"""One module for each command. They import little, so that `--help` is quick."""

from typing import Any


def run(function: str, options: dict[str, Any], *, figure: bool = False) -> None:
    """Run a public function for a command. NumPy and the rest load here."""
    from kerdaa_cli.cli import running

    running.run(function, options, figure=figure)
