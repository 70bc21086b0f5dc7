"""The words for `kerdaa scan`."""

from kerdaa_cli.report.summaries import common
from kerdaa_cli.report.summaries.discoveries import (
    FDR,
    by_comparison,
    discoveries,
    leading_table,
    nothing_found,
    overall,
)
from kerdaa_cli.report.summary import Summary
from kerdaa_cli.report.text import counted, joined
from kerdaa_cli.results import Result


def summarise(result: Result) -> Summary:
    changes, names = bool(common.plan_of(result).variables), common.short_names(result)
    scanned = names.pop(result.options["by"])
    (whole,) = names.values()
    noun = "set" if result.options["sets"] else "feature"
    how = f" differently {common.compared(result, 'in')}" if changes else ""
    columns = {
        "feature": noun,
        "features": "features",
        "missing": "missing",
        "link": "link",
        "links": "link in",
        "partner": "partner",
        "correlations": "with it in",
        "prevalence": "prevalence",
        "statistic": "statistic",
        "p_value": "p-value",
        "q_value": "q-value",
    }
    answer = [*_answer(result, noun, changes), *by_comparison(result, noun)]
    table = leading_table(result, f"Leading {noun}s", columns)
    return Summary(f"Which {noun}s of {scanned} are associated with {whole}{how}?", answer, [table])


def _answer(result: Result, noun: str, changes: bool) -> list[str]:
    found = discoveries(result)
    if not found:
        return nothing_found(result, noun, "changed" if changes else "is associated")
    did = "changed" if changes else f"{'is' if len(found) == 1 else 'are'} associated"
    return [
        f"{len(found):,} of {counted(len(overall(result)), noun)} {did}, at a false discovery rate of "
        f"{FDR:.0%}.",
        f"The clearest {'is' if len(found) == 1 else 'are'} {joined([row['feature'] for row in found[:3]])}.",
    ]
