"""The words for `kerdaa test`."""

from kerdaa_cli.report.summaries import common
from kerdaa_cli.report.summary import ALPHA, Summary, TextTable, having, text_table
from kerdaa_cli.report.text import joined, shown
from kerdaa_cli.results import Result, Row

EFFECT_COLUMNS = {
    "kernel": "kernel",
    "group": "group",
    "normalised_hsic": "normalised (at most 1)",
    "hsic": "HSIC",
    "interval": "95% interval",
    "biased_hsic": "song-wu's HSIC",
    "correlation_of_distances": "correlation of distances",
}


def summarise(result: Result) -> Summary:
    question = (
        f"Does the association of {common.table_names(result)} differ between {common.group_names(result)}?"
    )
    rows = common.first_method(result, comparison=None)
    answer = _answer(result, rows) if rows else []
    tables = [
        common.tests_table(result),
        _effects(result),
        common.pairwise_table(result),
    ]
    if rows and common.headline(rows)["p_value"] <= ALPHA and _pairs_lead(rows):
        tables.append(_leading_pairs(result))
    return Summary(question, [*answer, *common.pairwise_answer(result)], tables)


def _effects(result: Result) -> TextTable:
    """A line for each kernel and group, with its measures side by side."""
    lines: dict[tuple[str, str], dict[str, object]] = {}
    for effect in having(result.effects, comparison=None):
        group = f"{effect['group']} − {effect['minus']}" if "minus" in effect else effect["group"]
        line = lines.setdefault((effect["kernel"], group), {"kernel": effect["kernel"], "group": group})
        line[effect["measure"].removesuffix("_difference")] = effect["estimate"]
        if "lower" in effect:
            line["interval"] = f"{shown(effect['lower'])} to {shown(effect['upper'])}"
    return text_table("Association within each group", list(lines.values()), EFFECT_COLUMNS)


def _answer(result: Result, rows: list[Row]) -> list[str]:
    overall = common.headline(rows)
    if overall["p_value"] > ALPHA:
        return [
            f"There is no clear evidence that the association differs ({common.p_is(overall)}).",
            "That does not show that it is the same: a small study can miss a real difference.",
        ]
    answer = [f"The association differs between {common.group_names(result)} ({common.p_is(overall)})."]
    strengths = having(rows, component="strength", p_source=overall["p_source"])
    strength = min(strengths, key=lambda row: (row["p_value"], -abs(row["statistic"])))
    patterns = having(rows, component="pattern")
    # A change in strength is a change in pattern too, so strength has the first word wherever it is clear.
    if not patterns or strength["p_value"] <= ALPHA / len(strengths):
        answer.append(_stronger(result, strength))
    elif not _pairs_lead(rows) or min(row["p_value"] for row in patterns) <= ALPHA / len(patterns):
        answer.append(
            "It has a different pattern, with no clear change in strength: "
            "the features are linked differently, or linked features vary more in one group."
        )
    if _pairs_lead(rows):
        leading = having(result.diagnostics["leading_pairs"], comparison=None)[:2]
        names = joined([f"{pair['x_feature']} with {pair['y_feature']}" for pair in leading])
        answer += [f"The feature pairs that changed most are {names}.", "`kerdaa pairs` tests every pair."]
    return answer


def _stronger(result: Result, strength: Row) -> str:
    levels = common.study_of(result).groups[0].levels
    if len(levels) == 2:
        high, low = levels if strength["statistic"] > 0 else levels[::-1]
    else:
        effects = having(
            result.effects, method=strength["method"], kernel=strength["kernel"], comparison=None
        )
        ordered = sorted(
            having(effects, measure=effects[0]["measure"]), key=lambda effect: effect["estimate"]
        )
        high, low = ordered[-1]["group"], ordered[0]["group"]
    return f"It is stronger in {common.level_name(result, high)} than in {common.level_name(result, low)}."


def _pairs_lead(rows: list[Row]) -> bool:
    """Whether the pairs component adds more to the omnibus score than any other. It counts twice there."""
    others = [row["p_value"] for row in rows if row["component"] in ("strength", "pattern")]
    return any(row["p_value"] / 2 <= min(others) for row in having(rows, component="pairs"))


def _leading_pairs(result: Result) -> TextTable:
    levels = common.study_of(result).groups[0].levels
    rows = [
        {**pair, **{f"in {level}": r for level, r in pair["correlations"].items()}}
        for pair in having(result.diagnostics["leading_pairs"], comparison=None)
    ]
    columns = {"x_feature": "X", "y_feature": "Y", **{f"in {level}": f"in {level}" for level in levels}}
    return text_table("Spearman correlation of the pairs that changed most", rows, columns)
