"""`kerdaa simulate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kerdaa_cli.cli import options as o
from kerdaa_cli.cli.commands import run
from kerdaa_cli.cli.scenario_options import VALUES, with_parameters
from kerdaa_cli.errors import InputError, require_choice

FILES = [
    o.option("out_dir", Path | None, None, "DIR", "The folder for x.csv, y.csv and metadata.csv."),
    o.option("overwrite", bool, False, None, "Replace those files if they exist."),
    o.option("list", bool, False, None, "Show the parameters of the scenario, or of all, and write nothing."),
]


@o.takes(FILES, VALUES, o.SEED, o.FORMAT, o.QUIET)
def command(
    scenario: Annotated[str | None, typer.Argument(help="Without one, they are listed.")] = None,
    **options: Any,
) -> None:
    """Write a simulated study.

    Example: kerdaa simulate microbiome --samples 45/50 --set depth_ratio=2 --out-dir study
    """
    if options["list"] or (scenario is None and options["out_dir"] is None):
        return _list(scenario, options["format"])
    if scenario is None or options["out_dir"] is None:
        raise InputError(
            "A study needs a scenario, and a folder to be written to.",
            "Run `kerdaa simulate SCENARIO --out-dir DIR`. --list shows the scenarios.",
        )
    del options["list"]
    run("simulate", with_parameters({"scenario": scenario, **options}))


def _list(scenario: str | None, style: str) -> None:
    from kerdaa_cli.analysis.simulate import list_scenarios
    from kerdaa_cli.cli.running import show

    require_choice("--format", style, o.FORMATS)
    show(list_scenarios(scenario), style, quiet=True)
