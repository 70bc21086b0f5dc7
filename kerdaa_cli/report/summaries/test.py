"""The words for `kerdaa test`."""

from collections.abc import Mapping

from kerdaa_cli.errors import listed
from kerdaa_cli.report.summaries import common
from kerdaa_cli.report.summaries.sensitivity import sensitivity_answer, sensitivity_table
from kerdaa_cli.report.summary import ALPHA, Summary, TextTable, having, text_table
from kerdaa_cli.report.text import joined, shown
from kerdaa_cli.results import Result, Row

MEASURES = {
    "association": "association",
    "biased_hsic": "song-wu's HSIC",
    "correlation_of_distances": "correlation of distances",
}


def summarise(result: Result) -> Summary:
    question = f"Does the association of {common.table_names(result)} differ {common.compared(result)}?"
    rows = common.first_method(result, comparison=None)
    answer = _answer(result, rows) if rows else []
    tables = [
        _changes(result),
        _effects(result),
        sensitivity_table(result),
        common.tests_table(result),
        common.pairwise_table(result),
    ]
    return Summary(question, [*answer, *sensitivity_answer(result), *common.pairwise_answer(result)], tables)


def _answer(result: Result, rows: list[Row]) -> list[str]:
    overall = common.headline(rows)
    terms = [f"{row['term']} ({common.p_is(row)})" for row in rows if "term" in row and row is not overall]
    by_term = [f"By term: {joined(terms)}."] if terms else []
    if overall["p_value"] > ALPHA:
        return [
            f"There is no clear evidence that the association differs ({common.p_is(overall)}).",
            "That does not show that it is the same: a small study can miss a real difference.",
            *by_term,
        ]
    verdict = f"The association differs {common.compared(result)} ({common.p_is(overall)})."
    changes = having(result.changes, comparison=None, term=overall.get("term"))
    if not changes or overall["method"] != "calibrated":
        return [verdict, _stronger(result, overall["method"])]
    if changes[0]["x_features"] or changes[0]["y_features"]:
        return [verdict, _named(result, changes[0]), *_as_a_whole(result, rows), *by_term]
    return [verdict, _spread(result), *_as_a_whole(result, rows), *by_term]


def _subject(features: list[str], table: str) -> str:
    if len(features) > 2:
        return f"{len(features)} features of {table}, led by {features[0]},"
    return joined(features) or table


def _named(result: Result, change: Row) -> str:
    names = common.short_names(result)
    first, second = "yx" if change["y_features"] else "xy"
    subject, other = (_subject(change[f"{side}_features"], names[side]) for side in (first, second))
    follow = "follows" if len(change[f"{first}_features"]) == 1 else "follow"
    return f"{subject} {follow} {other} with a correlation of {common.in_each(result, change['links'])}."


def _spread(result: Result) -> str:
    leading = having(result.diagnostics["leading_changes"], comparison=None)
    features = dict.fromkeys(
        f for change in leading for f in change["y_features"][:1] + change["x_features"][:1]
    )
    return f"The evidence is spread over the tables, with the most from {joined(list(features)[:4])}."


def _as_a_whole(result: Result, rows: list[Row]) -> list[str]:
    """A change in strength is a change in pattern too, so strength has the first word."""
    if having(rows, component="strength")[0]["p_value"] <= ALPHA:
        return [_stronger(result, "calibrated")]
    if having(rows, component="pattern")[0]["p_value"] <= ALPHA:
        return ["As a whole it has a different pattern, with no clear change in strength."]
    return []


def _stronger(result: Result, method: str) -> str:
    strength = min(
        having(result.results, method=method, component="strength", comparison=None),
        key=lambda r: r["p_value"],
    )
    effects = having(result.effects, method=method, comparison=None)
    ordered = sorted(having(effects, kernel=effects[0]["kernel"]), key=lambda effect: effect["estimate"])
    high, low = ordered[-1]["group"], ordered[0]["group"]
    if effects[0]["measure"] != "association" and len(ordered) == 2:  # its sign is the test's own word
        high, low = [effect["group"] for effect in effects[:2]][:: 1 if strength["statistic"] > 0 else -1]
    return f"It is stronger in {common.level_name(result, high)} than in {common.level_name(result, low)}."


def _changes(result: Result) -> TextTable:
    def intervals(change: Row) -> Mapping[str, str]:
        return {
            g: f"{r:.2f} ({change['lower'][g]:.2f} to {change['upper'][g]:.2f})"
            for g, r in change["links"].items()
        }

    rows = [
        {
            **change,
            "links": intervals(change),
            **{s: listed(change[f"{s}_features"], 2) or "the whole table" for s in "xy"},
        }
        for change in having(result.changes, comparison=None)
    ]
    columns = {"term": "term", "x": "X", "y": "Y", "links": "link in", "p_familywise": "family-wise"}
    return common.grouped_table(result, "What changed", rows, columns)


def _effects(result: Result) -> TextTable:
    rows = [
        {
            **effect,
            "measure": MEASURES[effect["measure"]],
            "interval": f"{shown(effect['lower'])} to {shown(effect['upper'])}"
            if "lower" in effect
            else None,
        }
        for effect in having(result.effects, comparison=None)
    ]
    columns = {key: key for key in ("measure", "kernel", "group", "estimate")} | {"interval": "95% interval"}
    return text_table("Association within each group", rows, columns)
