"""The words for `kerdaa ksample`."""

from kerdaa_cli.report.summaries import common
from kerdaa_cli.report.summary import ALPHA, Summary, TextTable, having, text_table
from kerdaa_cli.report.text import counted
from kerdaa_cli.results import Result, Row

MEASURES = {"normalised_hsic": "normalised HSIC", "r2": "R²", "eta_squared": "partial η²"}


def summarise(result: Result) -> Summary:
    question = f"Does {common.table_names(result)} differ between {common.group_names(result)}?"
    rows = common.first_method(result, comparison=None)
    answer = [_verdict(result, rows), *_spread(result, rows), *common.pairwise_answer(result)]
    tables = [
        common.tests_table(result),
        _anova_table(result),
        _effects(result),
        common.pairwise_table(result),
        common.scale_table(result),
        common.importance_table(result),
    ]
    return Summary(question, answer, tables)


def _verdict(result: Result, rows: list[Row]) -> str:
    if result.p_value is None:
        features = having(rows, component="dependence")
        found = sum(row["q_value"] <= ALPHA for row in features)
        tested = counted(len(features), "feature")
        return f"{found:,} of {tested} differ at a false discovery rate of {ALPHA:.0%}."
    p = common.p_is(common.headline(rows))
    if result.p_value <= ALPHA:
        return f"The groups differ ({p})."
    return f"There is no clear evidence that the groups differ ({p})."


def _spread(result: Result, rows: list[Row]) -> list[str]:
    sentences = []
    for row in having(rows, component="dispersion"):
        if row["p_value"] > ALPHA:
            sentences.append(f"There is no clear difference in their spread ({common.p_is(row)}).")
            continue
        spreads = having(result.effects, measure="distance_to_centroid", comparison=None)
        widest = common.level_name(result, max(spreads, key=lambda effect: effect["estimate"])["group"])
        sentences.append(f"Their spread differs ({common.p_is(row)}): samples vary most in {widest}.")
        if result.p_value is not None and result.p_value <= ALPHA:
            sentences.append("So the difference between the groups need not be a shift.")
    return sentences


def _effects(result: Result) -> TextTable:
    rows = [
        {**effect, "measure": MEASURES.get(effect["measure"], effect["measure"].replace("_", " "))}
        for effect in having(result.effects, comparison=None, feature=None)
    ]
    return text_table("Effect sizes", rows, {key: key for key in ("measure", "kernel", "group", "estimate")})


def _anova_table(result: Result) -> TextTable:
    rows = having(result.results, method="anova", component="dependence", comparison=None)
    columns = {"feature": "feature", "statistic": "F", "p_value": "p-value", "q_value": "q-value"}
    leading = sorted(rows, key=lambda row: row["p_value"])[: common.TOP_FEATURES]
    return text_table(
        f"anova: the leading {len(leading)} of {counted(len(rows), 'feature')}", leading, columns
    )
