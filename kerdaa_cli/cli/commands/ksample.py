"""`kerdaa ksample`."""

from typing import Any

from kerdaa_cli.cli import options as o
from kerdaa_cli.cli.commands import run


@o.takes(
    o.X,
    o.STUDY,
    o.method("hsic", "dcorr", "mgc", "kmerf", "permanova", "manova", "anova"),
    o.PAIRWISE,
    o.RESAMPLING,
    o.OUTPUT,
)
def command(**options: Any) -> None:
    """Does X differ between the groups?

    Repeat --group for a multiway test.
    """
    run("ksample", options)
