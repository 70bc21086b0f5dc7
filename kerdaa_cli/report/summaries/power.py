"""The words for `kerdaa power`."""

from kerdaa_cli.report.summary import Summary, having, text_table
from kerdaa_cli.report.text import counted
from kerdaa_cli.results import Result, Row


def summarise(result: Result) -> Summary:
    options = result.options
    question = f"How often does `kerdaa {options['question']}` reject in the scenario {options['scenario']}?"
    grid = result.columns[result.columns.index("samples") : result.columns.index("datasets")]
    columns = {name: name for name in ("method", *grid, "power")}
    columns |= {"interval": "95% interval", "undefined": "no p-value"}
    rows = [_worded(row) for row in result.results]
    table = text_table(f"Share of data sets with p ≤ {options['alpha']:g}", rows, columns)
    method = f"Each row is {counted(options['datasets'], 'simulated data set')}"
    if options["permutations"]:
        method += f", with {counted(options['permutations'], 'permutation')} where a method needs them"
    answer = [f"{method}; seed {options['seed']}.", "Where the null is true, the share is the method's size."]
    if any(row["undefined"] for row in result.results):
        answer.append("A data set without a p-value counts as one in which nothing was found.")
    if having(result.results, method="song-wu"):
        answer.append("song-wu rejects true nulls when groups differ in size or scale: check it at effect 0.")
    return Summary(question, answer, [table])


def _worded(row: Row) -> Row:
    # As text, so that close values of the grid are not rounded to the same three digits.
    exact = {name: f"{value:.12g}" for name, value in row.items() if isinstance(value, float)}
    worded = {**row, **exact, "samples": str(row["samples"]), "undefined": row["undefined"] or None}
    if row["power"] is None:
        return worded
    return worded | {"power": f"{row['power']:.3f}", "interval": f"{row['lower']:.3f} to {row['upper']:.3f}"}
