"""The table of commands. NumPy and the rest load only once one of them runs, so that `--help` is quick."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kerdaa_cli import requests
from kerdaa_cli.cli.flags import Assignments, Listing, Output, Screen, with_flags
from kerdaa_cli.errors import InputError
from kerdaa_cli.options import Options, declared

EXAMPLE = "--x taxa.csv --y metab.csv --group arm"
IMAGES = "--out also takes .png, .svg and .pdf."


@dataclass(frozen=True)
class Command:
    """`function` is the public function that it calls, and `help` its paragraphs, the question first."""

    function: str
    options: tuple[type[Options], ...]
    help: tuple[str, ...]

    @property
    def callback(self) -> Callable[..., None]:
        return with_flags(self._run, *self.options)

    def _run(self, given: dict[str, Any]) -> None:
        from kerdaa_cli.cli.running import run

        output = Output(**{o.name: given.pop(o.name) for o in declared(Output) if o.name in given})
        if Listing in self.options and (given.pop("list") or not {"scenario", "out_dir"} & set(given)):
            return run("list_scenarios", {"only": given.get("scenario")}, output)
        if Assignments in self.options:
            given = self._with_parameters(given)
        run(self.function, given, output, figure=IMAGES in self.help)

    def _with_parameters(self, given: dict[str, Any]) -> dict[str, Any]:
        """The options with `--set` turned into keywords. Repeated values are joined by commas."""
        if "scenario" not in given:
            raise InputError(
                "This needs a scenario.", "Name one of those that `kerdaa simulate --list` shows."
            )
        if Listing in self.options and "out_dir" not in given:
            raise InputError("A study needs a folder to be written to.", "Pass --out-dir DIR.")
        own = {option.name for group in (*self.options, Output) for option in declared(group)}
        values = {name: given[name] for name in ("samples", "effect") if name in given}
        for assignment in given.pop("set", ()):
            name, _, value = (part.strip() for part in assignment.partition("="))
            name = name.replace("-", "_")
            if not (name and value):
                raise InputError(
                    f'--set cannot be "{assignment}".', "Write NAME=VALUE, such as features=100."
                )
            if name in own - {"samples", "effect"}:
                raise InputError(
                    f"--set {assignment}: {name} is not a parameter of a scenario.",
                    "--help lists the options, and `kerdaa simulate --list` the parameters.",
                )
            values[name] = [*values.get(name, ()), value]
        return given | {name: ",".join(several) for name, several in values.items()}


COMMANDS = {
    "test": Command(
        "differential_association",
        (requests.DifferenceRequest, Output),
        ("Does the X-Y association differ between the groups?", f"Example: kerdaa test {EXAMPLE}"),
    ),
    "hsic": Command(
        "independence",
        (requests.IndependenceRequest, Output),
        ("Are X and Y associated at all?", "With --group, the test runs within each group."),
    ),
    "ksample": Command(
        "ksample",
        (requests.KsampleRequest, Output),
        (
            "Does X differ between the groups?",
            "Repeat --group for a table of terms, or use --along for a trend.",
        ),
    ),
    "qq": Command(
        "qq", (requests.QqRequest, Output), ("Can the normal approximation be trusted on these data?", IMAGES)
    ),
    "pairs": Command(
        "pairs",
        (requests.PairsRequest, Output),
        ("Which feature pairs changed their correlation?", f"Example: kerdaa pairs {EXAMPLE}"),
    ),
    "scan": Command(
        "scan",
        (requests.ScanRequest, Output),
        (
            "Which features or feature sets changed their association?",
            "Without --group: which are associated at all?",
            f"Example: kerdaa scan {EXAMPLE}",
        ),
    ),
    "inspect": Command(
        "inspect",
        (requests.InspectRequest, Output),
        ("How would these files be read and analysed? Runs no test.",),
    ),
    "simulate": Command(
        "simulate",
        (requests.SimulateRequest, Assignments, Listing, Screen),
        (
            "Write a simulated study.",
            "Example: kerdaa simulate microbiome --samples 45/50 --set depth_ratio=2 --out-dir study",
        ),
    ),
    "power": Command(
        "power",
        (requests.PowerRequest, Assignments, Output),
        (
            "How often would a method reject, by sample size and effect?",
            "--samples, --effect and --set take several values, repeated or with commas, and every "
            "combination is run.",
            IMAGES,
            "Example: kerdaa power microbiome --samples 20,40,80 --effect 0,0.5",
        ),
    ),
}
