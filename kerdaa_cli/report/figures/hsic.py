"""The figures of `kerdaa hsic`."""

from kerdaa_cli.report.figures.association import axes_plate
from kerdaa_cli.report.figures.explanations import MOST, importance_plate, scale_plate
from kerdaa_cli.report.figures.nulls import histogram_plate
from kerdaa_cli.report.figures.plate import Plate
from kerdaa_cli.results import Result


def plates(result: Result) -> list[Plate]:
    methods = list(result.options["methods"])
    keys = sorted((key for key in result.arrays if key[2] != "map"), key=lambda key: methods.index(key[1]))
    return [
        histogram_plate(result, keys),
        axes_plate(result, MOST),
        scale_plate(result),
        importance_plate(result),
    ]
