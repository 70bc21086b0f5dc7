"""A methods paragraph for a paper: what was run on what, and nothing that was not."""

from dataclasses import dataclass

from kerdaa_cli.report.paragraph.adjustments import projected, reduced
from kerdaa_cli.report.paragraph.analyses import TESTS
from kerdaa_cli.report.paragraph.materials import of_study
from kerdaa_cli.report.paragraph.references import cited_in
from kerdaa_cli.report.text import joined, shown
from kerdaa_cli.results import Result
from kerdaa_cli.version import __version__


@dataclass(frozen=True)
class Methods:
    paragraph: str
    references: list[str]


def methods_text(result: Result) -> Methods:
    study = result.study
    sentences = of_study(study) if study else []
    if result.plan and "methods" in result.options:
        sentences += [*reduced(result.plan), *projected(result.plan)]
    sentences += [*TESTS[result.command](result), *_permutations(result)]
    paragraph = " ".join([*sentences, f"The analysis used kerdaa {__version__}."])
    return Methods(paragraph, cited_in(paragraph))


def _permutations(result: Result) -> list[str]:
    schemes = result.diagnostics.get("permutations", ())
    if not schemes:
        return []
    moved = joined(list(dict.fromkeys(scheme["exchanged"] for scheme in schemes)))
    drawn = {scheme["used"] for scheme in schemes if not scheme["exact"]}
    exact = {scheme["used"] + 1 for scheme in schemes if scheme["exact"]}
    # Methods can differ: a grid of permutations rounds up, and kmerf permutes half of the samples.
    others = {row.get("permutations") or 0 for row in result.results} - {0, *(s["used"] for s in schemes)}
    ways = [f"{_span(drawn)} random permutations (seed {result.options['seed']})"] if drawn else []
    if exact:
        ways.append(
            "where the design allowed no more, " * bool(drawn) + f"all {_span(exact)} possible arrangements"
        )
    stops = result.command == "scan" and result.plan and not result.plan.variables
    most = "up to " if stops else ""
    sentences = [f"We permuted {moved}, using {most}{' or, '.join(ways)}."]
    if others and result.command != "scan":
        sentences.append(f"Some of the later tests used {_span(others)} permutations instead.")
    if result.command != "qq":
        sentences.append(
            "A permutation p-value is the share of arrangements, the observed one included, "
            "that are at least as extreme as the observed one."
        )
    if exact:
        smallest = max(scheme["smallest_p_value"] for scheme in schemes)
        worst = " in the smallest design" * (len(schemes) > 1)
        sentences.append(f"The smallest attainable p-value was {shown(smallest)}{worst}.")
    return sentences


def _span(counts: set[int]) -> str:
    return f"{min(counts):,}" + f" to {max(counts):,}" * (len(counts) > 1)
