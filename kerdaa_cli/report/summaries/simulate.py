"""The words for `kerdaa simulate`."""

from kerdaa_cli.report.summary import Summary, having, text_table
from kerdaa_cli.results import Result


def summarise(result: Result) -> Summary:
    if result.options.get("list"):
        return _listing(result)
    options = {**result.options, "samples": "/".join(map(str, result.options["samples"]))}
    title = f"A simulated study of the scenario {options.pop('scenario')}"
    values = [{"name": name, "value": str(value)} for name, value in options.items()]
    tables = [
        text_table("Parameters", values, {"name": "name", "value": "value"}),
        text_table("Tables", result.results, {name: name for name in result.columns}),
    ]
    command = result.diagnostics["analyse_with"]
    return Summary(title, ["To analyse it:", command] if command else [], tables)


def _listing(result: Result) -> Summary:
    rows = [{**row, "default": str(row["default"])} for row in result.results]
    tables = [
        text_table(
            f"{first['scenario']}, for `kerdaa {first['question']}`: {first['description']}",
            having(rows, scenario=first["scenario"]),
            {name: name for name in ("parameter", "default", "meaning", "allowed")},
        )
        for first in having(rows, parameter="samples")
    ]
    usage = f"kerdaa simulate {result.options['scenario'] or 'SCENARIO'} --out-dir DIR"
    answer = [f"To write a study: {usage}", "Choose values with --samples, --effect and --set NAME=VALUE."]
    return Summary("Scenarios and their parameters", answer, tables)
