"""Figures. Each command has a module here whose `plates` describes them; only `canvas` loads matplotlib."""

import logging
from importlib import import_module

from kerdaa_cli.errors import InputError
from kerdaa_cli.report.figures.plate import Plate
from kerdaa_cli.results import Result
from kerdaa_cli.runtime.cores import on_threads

# Without a handler, matplotlib's remarks on its font cache and on a read-only home would reach stderr.
logging.getLogger("matplotlib").addHandler(logging.NullHandler())


def plates(result: Result) -> list[Plate]:
    """The figures that explain a result, in the order of the page."""
    with on_threads(1):
        described = import_module(f"kerdaa_cli.report.figures.{result.command}").plates(result)
    return [plate for plate in described if plate.panels]


def to_image(result: Result, format: str) -> bytes:
    """All of a result's figures on one sheet, as "png", "svg" or "pdf"."""
    found = plates(result)
    if not found:
        raise InputError(f"This result of {result.command} has no figure.", "Write a .html report instead.")
    from kerdaa_cli.report.figures.canvas import sheet

    return sheet(found, format)
