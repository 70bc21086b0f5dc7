"""`kerdaa pairs`."""

from typing import Any

from kerdaa_cli.cli import options as o
from kerdaa_cli.cli.commands import run

TOP = [o.option("top", int, 1000, "N", "Report this many pairs, or all for 0. All are tested either way.")]


@o.takes(o.X, o.Y, o.STUDY, TOP, o.RESAMPLING, o.CLUSTER, o.OUTPUT)
def command(**options: Any) -> None:
    """Which feature pairs changed their correlation?

    Example: kerdaa pairs --x taxa.csv --y metab.csv --group arm
    """
    run("pairs", options)
