"""From a command's options to its function, and from the result to the screen and to files."""

import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console

import kerdaa_cli
from kerdaa_cli.cli.flags import Output
from kerdaa_cli.cli.progress import progress_bar
from kerdaa_cli.report.facts import losses
from kerdaa_cli.report.output.files import FIGURES, REPORTS, check_destinations, rendered, write_reports
from kerdaa_cli.report.output.terminal import to_text
from kerdaa_cli.report.summary import summarise
from kerdaa_cli.report.text import printable
from kerdaa_cli.results import Result

FILE_OPTIONS = ("x", "y", "x_distances", "y_distances", "x_annotations", "y_annotations", "metadata", "sets")


def run(function: str, options: dict[str, Any], output: Output, *, figure: bool = False) -> None:
    """Call the public function of that name. With `figure`, --out may also name an image."""
    style, paths, quiet = output.format, [Path(path) for path in output.out], output.quiet
    inputs = [options[name] for name in FILE_OPTIONS if name in options]
    check_destinations(paths, REPORTS + FIGURES * figure, inputs)
    with progress_bar(shown=not quiet and sys.stderr.isatty()):
        result = getattr(kerdaa_cli, function)(**options)
    write_reports(result, paths, shlex.join(["kerdaa", *sys.argv[1:]]))
    show(result, style, quiet)


def show(result: Result, style: str, quiet: bool) -> None:
    summary = summarise(result) if style == "table" else None
    if not quiet:
        dropped = [f"Dropped {line}" for line in losses(result.study)] if result.study and not summary else []
        tell([note for note in (*dropped, *result.notes) if not (summary and note in summary.answer)])
    with _until_the_pipe_closes():
        if summary:
            console = Console(soft_wrap=True)
            with console.capture() as text:
                console.print(to_text(result, summary))
            print(text.get().rstrip("\n"))
        else:
            sys.stdout.buffer.write(rendered(result, f".{style}", ""))


def tell(notes: Sequence[str]) -> None:
    for note in notes:
        print(f"note: {printable(note)}", file=sys.stderr)


@contextmanager
def _until_the_pipe_closes() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has all it wants. Python flushes again at exit, and must find somewhere to write.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
