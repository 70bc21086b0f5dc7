"""`kerdaa qq`."""

from typing import Any

from kerdaa_cli.cli import options as o
from kerdaa_cli.cli.commands import run


@o.takes(o.X, o.Y, o.STUDY, o.method("song-wu and calibrated", "or one of them"), o.RESAMPLING, o.OUTPUT)
def command(**options: Any) -> None:
    """Can the normal approximation be trusted on these data?

    --out also takes .png, .svg and .pdf.
    """
    run("qq", options, figure=True)
