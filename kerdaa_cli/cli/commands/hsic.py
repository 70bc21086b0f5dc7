"""`kerdaa hsic`."""

from typing import Any

from kerdaa_cli.cli import options as o
from kerdaa_cli.cli.commands import run


@o.takes(o.X, o.Y, o.STUDY, o.method("hsic", "dcorr", "mgc", "kmerf"), o.RESAMPLING, o.OUTPUT)
def command(**options: Any) -> None:
    """Are X and Y associated at all?

    With --group, the test runs within each group.
    """
    run("independence", options)
