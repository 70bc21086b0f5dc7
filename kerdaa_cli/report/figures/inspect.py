"""`kerdaa inspect` has no figure."""

from kerdaa_cli.report.figures.plate import Plate
from kerdaa_cli.results import Result


def plates(result: Result) -> list[Plate]:
    return []
