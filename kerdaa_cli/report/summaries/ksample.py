"""The words for `kerdaa ksample`."""

from kerdaa_cli.report.summaries import common
from kerdaa_cli.report.summary import ALPHA, Summary, TextTable, having, text_table
from kerdaa_cli.report.text import counted, joined
from kerdaa_cli.results import Result, Row

MEASURES = {
    "normalised_hsic": "normalised HSIC",
    "r2": "R²",
    "partial_r2": "partial R²",
    "eta_squared": "partial η²",
}
TERM_COLUMNS = {
    "term": "term",
    "df": "df",
    "sum_of_squares": "sum of squares",
    "r_squared": "R²",
    "partial_r_squared": "partial R²",
    "f": "F",
    "pillai": "Pillai's trace",
    "p_value": "p-value",
    "exchanged": "permuted",
}
TERM_STATISTICS = {"permanova": "f", "manova": "pillai"}  # the others' are scores, whose size says nothing


def summarise(result: Result) -> Summary:
    verb = "differ" if common.study_of(result).groups else "change"
    question = f"Does {common.table_names(result)} {verb} {common.compared(result)}?"
    rows = common.first_method(result, comparison=None)
    overall = having(rows, term=None)
    answer = [
        _verdict(result, overall),
        *_terms(result, rows),
        *_location(result, overall),
        *_spread(result, overall),
        *common.pairwise_answer(result),
    ]
    tables = [
        common.tests_table(result, term=None),
        *(_terms_table(result, method) for method in result.options["methods"]),
        _anova_table(result),
        _effects(result),
        common.pairwise_table(result),
        common.scale_table(result),
        common.importance_table(result),
    ]
    return Summary(question, answer, tables)


def _verdict(result: Result, rows: list[Row]) -> str:
    study = common.study_of(result)
    if result.p_value is None:
        features = having(rows, component="dependence")
        verb = "differ" if study.groups else "change"
        tested = counted(len(features), "feature")
        return f"{_discovered(features):,} of {tested} {verb} at a false discovery rate of {ALPHA:.0%}."
    claims = ["the groups differ"] if study.groups else []
    if study.along:
        claims.append(f"the mean changes along {study.along.name}")
    claim = f"{', or '.join(claims)} ({common.p_is(common.headline(rows))})."
    return (
        claim[0].upper() + claim[1:]
        if result.p_value <= ALPHA
        else f"There is no clear evidence that {claim}"
    )


def _discovered(rows: list[Row]) -> int:
    return sum(row["q_value"] <= ALPHA for row in rows)


def _terms(result: Result, rows: list[Row]) -> list[str]:
    """Which terms matter, where there are several."""
    plan = common.plan_of(result)
    named = {term.name(plan.variables): having(rows, term=term.name(plan.variables)) for term in plan.terms}
    named = {name: own for name, own in named.items() if own and own[0]["p_value"] is not None}
    if len(plan.variables) < 2 or not named:
        return []
    if result.p_value is None:
        return [f"By term: {joined([f'{_discovered(own):,} for {name}' for name, own in named.items()])}."]
    clear: list[str] = []
    unclear: list[str] = []
    interactions = []
    for term in plan.terms:
        for row in named.get(term.name(plan.variables), ()):
            first, *others = (plan.variables[member].name for member in term.members)
            if others and row["p_value"] <= ALPHA:
                on = f"the combination of {joined(others)}" if len(others) > 1 else others[0]
                interactions.append(f"The effect of {first} depends on {on} ({common.p_is(row)}).")
            else:
                (clear if row["p_value"] <= ALPHA else unclear).append(f"{row['term']} ({common.p_is(row)})")
    sentences = [f"There is an effect of {joined(clear)}."] if clear else []
    sentences += interactions
    if unclear:
        sentences.append(
            f"There is no clear {'overall ' if interactions else ''}effect of {' or '.join(unclear)}."
        )
    if result.p_value > ALPHA and (clear or interactions):
        sentences.append("The terms' p-values are not corrected for their number, so treat that with care.")
    return sentences


def _location(result: Result, rows: list[Row]) -> list[str]:
    study, sentences = common.study_of(result), []
    for row in having(rows, component="location"):
        shifted, p = row["p_value"] <= ALPHA, common.p_is(row)
        if not study.along and shifted:
            sentences.append(f"The groups are shifted: their centroids differ, whatever their spreads ({p}).")
        elif not study.along:
            sentences.append(f"There is no clear shift between their centroids ({p}).")
        elif not shifted and any(r["p_value"] <= ALPHA for r in having(rows, kernel="quadratic")):
            sentences.append(f"A parabola along {study.along.name} fits, but a straight line does not ({p}).")
    return sentences


def _spread(result: Result, rows: list[Row]) -> list[str]:
    sentences = []
    for row in having(rows, component="dispersion"):
        if row["p_value"] > ALPHA:
            sentences.append(f"There is no clear difference in their spread ({common.p_is(row)}).")
            continue
        spreads = having(result.effects, measure="distance_to_centroid", comparison=None)
        widest = common.level_name(result, max(spreads, key=lambda effect: effect["estimate"])["group"])
        sentences.append(f"Their spread differs ({common.p_is(row)}): samples vary most in {widest}.")
    return sentences


def _terms_table(result: Result, method: str) -> TextTable:
    rows = [row for row in having(result.results, method=method, feature=None) if "term" in row]
    shown = [{**row, TERM_STATISTICS.get(method, "score"): row["statistic"]} for row in rows]
    return text_table(f"Terms, each adjusted for the others ({method})", shown, TERM_COLUMNS)


def _effects(result: Result) -> TextTable:
    rows = [
        {**effect, "measure": MEASURES.get(effect["measure"], effect["measure"].replace("_", " "))}
        for effect in having(result.effects, comparison=None, feature=None)
    ]
    columns = ("measure", "kernel", "term", "group", "estimate")
    return text_table("Effect sizes", rows, {key: key for key in columns})


def _anova_table(result: Result) -> TextTable:
    rows = having(result.results, method="anova", component="dependence", comparison=None, term=None)
    columns = {"feature": "feature", "statistic": "F", "p_value": "p-value", "q_value": "q-value"}
    leading = sorted(rows, key=lambda row: row["p_value"])[: common.TOP_FEATURES]
    return text_table(
        f"anova: the leading {len(leading)} of {counted(len(rows), 'feature')}", leading, columns
    )
