"""`kerdaa scan`."""

from typing import Any

from kerdaa_cli.cli import options as o
from kerdaa_cli.cli.commands import run

UNITS = [
    o.option(
        "by", str, "y", "x|y", "The table whose features are tested, each against the whole of the other."
    ),
    o.option(
        "sets", str | None, None, "FILE", "Test these feature sets: a GMT file, or set and feature columns."
    ),
]


@o.takes(o.X, o.Y, o.STUDY, UNITS, o.RESAMPLING, o.CLUSTER, o.OUTPUT)
def command(**options: Any) -> None:
    """Which features or feature sets changed their association?

    Without --group: which are associated at all? Promising ones get at least --permutations, others fewer.

    Example: kerdaa scan --x taxa.csv --y metab.csv --group arm
    """
    run("scan", options)
