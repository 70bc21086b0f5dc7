"""Wording that the testing commands share."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath

from kerdaa_cli.data.study import Study
from kerdaa_cli.plan.caveats import Concern
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.report.summary import ALPHA, TextTable, having, text_table
from kerdaa_cli.report.text import joined, shown
from kerdaa_cli.results import Result, Row, study_tables

TEST_COLUMNS = {
    "group": "group",
    "comparison": "comparison",
    "term": "term",
    "method": "method",
    "kernel": "kernel",
    "component": "component",
    "statistic": "statistic",
    "p_value": "p-value",
    "p_holm": "Holm",
    "p_source": "from",
}
TOP_FEATURES = 10


def study_of(result: Result) -> Study:
    assert result.study is not None
    return result.study


def plan_of(result: Result) -> Plan:
    assert result.plan is not None
    return result.plan


def short_names(result: Result) -> dict[str, str]:
    """X's and Y's names without their folders, if that tells them apart. A pipe's would be a bare number."""
    names = {side: table.source.name for side, table in study_tables(study_of(result)).items()}
    short = {
        side: name if PurePath(name).name.isdecimal() else PurePath(name).name for side, name in names.items()
    }
    return short if len(set(short.values())) == len(set(names.values())) else names


def table_names(result: Result) -> str:
    return joined(list(short_names(result).values()))


def group_names(result: Result) -> str:
    """The groups, to follow "between"."""
    factors = study_of(result).groups
    if len(factors) == 1 and len(factors[0].levels) <= 4:
        return joined([level_name(result, level) for level in factors[0].levels])
    return f"the groups of {joined([factor.name for factor in factors])}"


def compared(result: Result, preposition: str = "between") -> str:
    """What was compared, to follow "differs": "between a and b", or "along age"."""
    study = study_of(result)
    ways = [f"{preposition} {group_names(result)}"] if study.groups else []
    return " and ".join([*ways, f"along {study.along.name}"] if study.along else ways)


def level_name(result: Result, level: str) -> str:
    """A level as a sentence can use it: a bare number, or a range of them, gets its column's name."""
    study = study_of(result)
    columns = [column.name for column in (*study.groups, study.along) if column]
    bare = len(columns) == 1 and not any(map(str.isalpha, level.replace(" to ", "")))
    return f"{columns[0]} {level}" if bare else level


def in_each(result: Result, correlations: Mapping[str, float]) -> str:
    return joined([f"{r:.2f} in {level_name(result, level)}" for level, r in correlations.items()])


def grouped_table(result: Result, title: str, rows: Sequence[Row], columns: Mapping[str, str]) -> TextTable:
    """As `text_table`, but a key that holds a value for each group gets a column for each."""
    headers: dict[str, str] = {}
    flat = [dict(row) for row in rows]
    for key, header in columns.items():
        if not (rows and isinstance(rows[0].get(key), Mapping)):
            headers[key] = header
            continue
        for level in rows[0][key]:
            headers[f"{key} {level}"] = f"{header} {level_name(result, level)}"
            for row in flat:
                row[f"{key} {level}"] = row[key].get(level)
    return text_table(title, flat, headers)


def first_method(result: Result, **values: object) -> list[Row]:
    return having(result.results, method=result.options["methods"][0], **values)


def headline(rows: Sequence[Row]) -> Row:
    """The overall test among one method's rows."""
    return (having(rows, kernel="omnibus") or rows)[0]


def p_is(row: Row, key: str = "p_value") -> str:
    """A p-value for a sentence."""
    approximate = row["p_source"] == "pearson3" and row[key] < 0.01
    return f"p {'≈' if approximate else '='} {shown(row[key])}"


def tests_table(result: Result, **values: object) -> TextTable:
    """Every test but those of single features. A score's size says nothing, so it is not shown."""
    rows = having(result.results, feature=None, comparison=None, **values)
    rows = [
        {**row, "statistic": None} if row["component"] == "combined" or row["kernel"] == "omnibus" else row
        for row in rows
    ]
    return text_table("Tests", rows, TEST_COLUMNS)


def pairwise_rows(result: Result, method: str) -> list[Row]:
    """The overall test of each comparison."""
    rows = [
        row
        for row in having(result.results, method=method, feature=None)
        if row["component"] not in ("location", "dispersion")
    ]
    names = dict.fromkeys(row["comparison"] for row in rows if row.get("comparison"))
    return [headline(having(rows, comparison=name)) for name in names]


def pairwise_table(result: Result) -> TextTable:
    rows = [row for method in result.options["methods"] for row in pairwise_rows(result, method)]
    columns = {key: TEST_COLUMNS[key] for key in ("comparison", "method", "p_value", "p_holm", "p_source")}
    return text_table("Every two groups", rows, columns)


def pairwise_answer(result: Result) -> list[str]:
    rows = pairwise_rows(result, result.options["methods"][0])
    found = [f"{row['comparison']} ({p_is(row, 'p_holm')})" for row in rows if row["p_holm"] <= ALPHA]
    if found:
        return [f"After Holm's correction, these differ: {joined(found)}."]
    in_reach = all(caveat.concern is not Concern.HOLM_OUT_OF_REACH for caveat in result.caveats)
    return ["After Holm's correction, no two groups differ clearly."] if rows and in_reach else []


def importance_table(result: Result) -> TextTable:
    effects = having(result.effects, measure="importance", comparison=None)
    groups = dict.fromkeys(effect.get("group") for effect in effects)
    rows = [row for group in groups for row in having(effects, group=group)[:TOP_FEATURES]]
    columns = {"group": "group", "feature": "feature", "estimate": "importance"}
    return text_table("Leading features in kmerf's forest", rows, columns)


def scale_table(result: Result) -> TextTable:
    rows = [
        {
            **entry,
            **{side: f"{entry['optimal_scale'][i]} of {entry['scales'][i]}" for i, side in enumerate("xy")},
        }
        for entry in having(result.diagnostics.get("mgc", ()), comparison=None)
    ]
    return text_table("mgc's optimal scale", rows, {"group": "group", "x": "neighbours in X", "y": "in Y"})
