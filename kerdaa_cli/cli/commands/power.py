"""`kerdaa power`."""

from typing import Annotated, Any

import typer

from kerdaa_cli.cli import options as o
from kerdaa_cli.cli.commands import run
from kerdaa_cli.cli.scenario_options import VALUES, with_parameters

RATES = [
    o.option("method", list[str] | None, None, "NAME", "Any method of test, hsic or ksample. Repeatable."),
    o.option("question", str | None, None, "NAME", "test, hsic or ksample. By default, the scenario's."),
    o.option("datasets", int, 200, "N", "Simulated data sets for each row."),
    o.option("alpha", float, 0.05, "LEVEL", "Reject at this p-value or below."),
    o.option("permutations", int | None, None, "N", "For each data set. By default 20/alpha - 1, so 399."),
    *(option for option in o.RESAMPLING if option.name != "permutations"),
]


@o.takes(VALUES, RATES, o.CLUSTER, o.OUTPUT)
def command(
    scenario: Annotated[str, typer.Argument(help="One of those that `kerdaa simulate --list` shows.")],
    **options: Any,
) -> None:
    """How often would a method reject, by sample size and effect?

    --samples, --effect and --set take several values, repeated or with commas, and every combination is run.
    --out also takes .png, .svg and .pdf.

    Example: kerdaa power microbiome --samples 20,40,80 --effect 0,0.5
    """
    run("power", with_parameters({"scenario": scenario, **options}), figure=True)
