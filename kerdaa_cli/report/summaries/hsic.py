"""The words for `kerdaa hsic`."""

from kerdaa_cli.report.summaries import common
from kerdaa_cli.report.summary import ALPHA, Summary
from kerdaa_cli.results import Result


def summarise(result: Result) -> Summary:
    groups = list(dict.fromkeys(row.get("group") for row in result.results))
    within = "" if groups == [None] else " within each group"
    answer = []
    for group in groups:
        row = common.headline(common.first_method(result, group=group))
        found = (
            "they are associated"
            if row["p_value"] <= ALPHA
            else "there is no clear evidence of an association"
        )
        lead = found.capitalize() if group is None else f"In {common.level_name(result, group)}, {found}"
        answer.append(f"{lead} ({common.p_is(row)}).")
    if within:
        answer.append("Comparing these p-values cannot show that the groups differ: `kerdaa test` asks that.")
    tables = [common.tests_table(result), common.scale_table(result), common.importance_table(result)]
    return Summary(f"Are {common.table_names(result)} associated{within}?", answer, tables)
