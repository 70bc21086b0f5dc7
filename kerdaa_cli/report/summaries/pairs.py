"""The words for `kerdaa pairs`."""

from kerdaa_cli.report.summaries import common
from kerdaa_cli.report.summaries.discoveries import FDR, discoveries, leading_table, nothing_found
from kerdaa_cli.report.summary import ALPHA, Summary
from kerdaa_cli.report.text import counted, shown
from kerdaa_cli.results import Result


def summarise(result: Result) -> Summary:
    question = (
        f"Which feature pairs of {common.table_names(result)} are correlated differently "
        f"in {common.group_names(result)}?"
    )
    a, b = (common.level_name(result, level) for level in common.study_of(result).groups[0].levels)
    columns = {
        "x_feature": "X",
        "y_feature": "Y",
        "correlation_a": f"in {a}",
        "correlation_b": f"in {b}",
        "statistic": "statistic",
        "p_value": "p-value",
        "q_value": "q-value",
        "p_familywise": "family-wise",
    }
    table = leading_table(result, "Spearman correlation of the pairs that changed most", columns)
    return Summary(question, _answer(result, a, b), [table])


def _answer(result: Result, a: str, b: str) -> list[str]:
    found, rows, tested = discoveries(result), result.results, result.diagnostics["tests"][0]["tested"]
    if not found:
        return nothing_found(result, "pair", "changed")
    # Where the last reported pair still passes, so may some that were not reported.
    cut = len(rows) < tested and rows[-1]["q_value"] <= FDR
    sure = sum(row["p_familywise"] <= ALPHA for row in rows)
    first = found[0]
    return [
        f"{'At least ' * cut}{len(found):,} of {counted(tested, 'pair')} changed, at a false discovery rate "
        f"of {FDR:.0%}." + " Raise --top to see them all." * cut,
        f"{'At least ' * (cut and sure == len(rows))}{sure:,} also pass{'es' * (sure == 1)} the stricter "
        f"family-wise test at {ALPHA:.0%}.",
        f"The clearest change is {first['x_feature']} with {first['y_feature']}: a correlation of "
        f"{shown(first['correlation_a'])} in {a} and {shown(first['correlation_b'])} in {b}.",
    ]
