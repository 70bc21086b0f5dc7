"""The words for `kerdaa pairs`."""

from kerdaa_cli.report.summaries import common
from kerdaa_cli.report.summaries.discoveries import (
    FDR,
    by_comparison,
    discoveries,
    leading_table,
    nothing_found,
    overall,
)
from kerdaa_cli.report.summary import ALPHA, Summary
from kerdaa_cli.report.text import counted, shown
from kerdaa_cli.results import Result


def summarise(result: Result) -> Summary:
    changes = bool(common.plan_of(result).variables)
    how = f" differently {common.compared(result, 'in')}" if changes else ""
    question = f"Which feature pairs of {common.table_names(result)} are correlated{how}?"
    columns = {
        "x_feature": "X",
        "y_feature": "Y",
        "correlation": "correlation",
        "correlations": "in",
        "statistic": "statistic",
        "p_value": "p-value",
        "q_value": "q-value",
        "p_familywise": "family-wise",
    }
    title = f"Spearman correlation of the {'pairs that changed most' if changes else 'clearest pairs'}"
    answer = [*_answer(result, changes), *by_comparison(result, "pair")]
    return Summary(question, answer, [leading_table(result, title, columns)])


def _answer(result: Result, changes: bool) -> list[str]:
    found, rows, tested = discoveries(result), overall(result), result.diagnostics["tests"][0]["tested"]
    if not found:
        return nothing_found(result, "pair", "changed" if changes else "is correlated")
    # Where the last reported pair still passes, so may some that were not reported.
    cut = len(rows) < tested and rows[-1]["q_value"] <= FDR
    sure, first = sum(row["p_familywise"] <= ALPHA for row in rows), found[0]
    did = "changed" if changes else f"{'is' if len(found) == 1 else 'are'} correlated"
    count = f"{len(found):,} of {counted(tested, 'pair')} {did}, at a false discovery rate of {FDR:.0%}."
    strict = (
        f"{sure:,} also {'passes' if sure == 1 else 'pass'} the stricter family-wise test at {ALPHA:.0%}."
    )
    size = common.in_each(result, first["correlations"]) if changes else shown(first["correlation"])
    return [
        f"At least {count} Raise --top to see them all." if cut else count,
        f"At least {strict}" if cut and sure == len(rows) else strict,
        f"The clearest is {first['x_feature']} with {first['y_feature']}: a correlation of {size}.",
    ]
