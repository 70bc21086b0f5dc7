"""`kerdaa test`."""

from typing import Any

from kerdaa_cli.cli import options as o
from kerdaa_cli.cli.commands import run


@o.takes(o.X, o.Y, o.STUDY, o.method("calibrated", "song-wu", "dcoxs"), o.PAIRWISE, o.RESAMPLING, o.OUTPUT)
def command(**options: Any) -> None:
    """Does the X-Y association differ between the groups?

    Example: kerdaa test --x taxa.csv --y metab.csv --group arm
    """
    run("differential_association", options)
