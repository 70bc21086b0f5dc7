"""The part of the methods paragraph that says which tests a command ran."""

from collections.abc import Callable

from kerdaa_cli.plan.catalogue import (
    METHODS,
)
from kerdaa_cli.report.paragraph.many_tests import of_pairs, of_scan
from kerdaa_cli.report.paragraph.one_table import of_ksample
from kerdaa_cli.report.paragraph.paired_tables import of_hsic, of_qq, of_test
from kerdaa_cli.report.text import counted
from kerdaa_cli.results import Result


def _power(result: Result) -> list[str]:
    options = result.options
    fixed = ", ".join(f"{name} = {value}" for name, value in options["parameters"].items())
    permuted = f" Permutation tests were run with {options['permutations']:,} permutations requested."
    sentences = [
        f"At each setting we simulated {counted(options['datasets'], 'data set')} from kerdaa's scenario "
        f"{options['scenario']}{f' ({fixed})' * bool(fixed)}, with seed {options['seed']}.",
        f"Each was analysed as by kerdaa {options['question']} (transform: {options['transform']}), "
        f"using {'; and '.join(METHODS[method].title for method in options['methods'])}.",
        f"Power is the share of data sets rejected at the level {options['alpha']:g}, with a 95% score "
        "interval (Wilson, 1927)." + permuted * bool(options["permutations"]),
    ]
    if not options["permutations"]:
        sentences.append("P-values came from each method's approximation, without permutations.")
    if any(row["undefined"] for row in result.results):
        sentences.append("A data set for which a method had no p-value counted as not rejected.")
    return sentences


TESTS: dict[str, Callable[[Result], list[str]]] = {
    "test": of_test,
    "hsic": of_hsic,
    "ksample": of_ksample,
    "qq": of_qq,
    "pairs": of_pairs,
    "scan": of_scan,
    "power": _power,
    "inspect": lambda result: ["No test was run."],
}
