"""The figure of `kerdaa qq`: Song and Wu's Figure 1, on the user's data."""

from kerdaa_cli.report.figures.nulls import qq_plate
from kerdaa_cli.report.figures.plate import Plate
from kerdaa_cli.results import Result


def plates(result: Result) -> list[Plate]:
    return [qq_plate(result)]
