"""The words for `kerdaa inspect`."""

from typing import Any

from kerdaa_cli.errors import listed
from kerdaa_cli.plan.catalogue import Question
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.report.paragraph.adjustments import projected, reduced
from kerdaa_cli.report.summaries.common import study_of
from kerdaa_cli.report.summary import Summary, TextTable, text_table
from kerdaa_cli.report.text import counted, joined, shown
from kerdaa_cli.results import Result, study_tables

LISTED = 20


def summarise(result: Result) -> Summary:
    study = study_of(result)
    tables, dropped = [], [{"what": "sample", **vars(sample)} for sample in study.dropped[:LISTED]]
    for name, table in study_tables(study).items():
        facts = {**table.source.reading, "zeros": f"{table.zero_share:.1%}"}
        tables.append(_reading(f"{name.upper()}: {table.source.name}", facts))
        dropped += [
            {"what": f"feature of {name.upper()}", **vars(f)} for f in table.dropped_features[:LISTED]
        ]
    if study.metadata:
        tables.append(_reading(f"Metadata: {study.metadata.name}", dict(study.metadata.reading)))
    columns = {"what": "what", "id": "name", "reason": "reason"}
    tables.append(
        text_table(f"Dropped (at most {LISTED} of each; --format json lists all)", dropped, columns)
    )
    if result.plan:
        tables.append(_plan(result.plan))
    answer = [f"{counted(len(study.ids), 'sample')} would be analysed. No test was run."]
    return Summary("How would these files be read and analysed?", answer, tables)


def _reading(title: str, facts: dict[str, Any]) -> TextTable:
    rows = [
        (key.replace("_", " "), listed(value) if isinstance(value, list | tuple) else shown(value))
        for key, value in facts.items()
    ]
    return TextTable(title, ("read", "as"), [row for row in rows if row[1]], (False, False))


def _plan(plan: Plan) -> TextTable:
    method = plan.settings.methods[0]
    tied = joined([side.upper() for side in plan.tied_zeros])
    rows = [
        ("method", method.name),
        ("rows tested", f"{plan.design.size:,}"),
        *(("tested apart", part.name) for part in plan.parts[:LISTED]),
        ("permuted", str(plan.exchange)),
        *(("reduced", sentence) for sentence in reduced(plan)),
        *(("projected out", sentence) for sentence in projected(plan)),
        *(("corrected", correction.value) for correction in plan.corrections(method)),
    ]
    if tied and plan.question is Question.CHANGE:
        rows.append(
            ("zeros", f"Each feature of {tied} has its zeros tied at its lowest value when it is ranked.")
        )
    return TextTable(f"Plan: {plan.question.value}", ("step", "as planned"), rows, (False, False))
