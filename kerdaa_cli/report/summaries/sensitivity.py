"""The words for `test --sensitivity`."""

from kerdaa_cli.errors import listed
from kerdaa_cli.report.summary import ALPHA, TextTable, text_table
from kerdaa_cli.report.text import counted, shown
from kerdaa_cli.results import Result


def sensitivity_answer(result: Result) -> list[str]:
    """One sentence on whether the planned test's conclusion holds."""
    p_values = {
        row["preparation"]: row["p_value"] for row in result.sensitivity if row["p_value"] is not None
    }
    if len(p_values) < 2:
        return ["No other preparation of these tables could be tested."] if p_values else []
    planned, *others = p_values.values()
    turned = [name for name, p in p_values.items() if (p <= ALPHA) != (planned <= ALPHA)]
    tried = counted(len(others), "other preparation")
    span = f"p from {shown(min(others))} to {shown(max(others))}"
    if not turned:
        return [f"That conclusion holds under all {tried} ({span})."]
    return [
        f"That conclusion depends on the preparation: it changes under {len(turned)} of {tried} ({span}), "
        f"namely {listed(turned, 3)}."
    ]


def sensitivity_table(result: Result) -> TextTable:
    columns = {"preparation": "preparation", "p_value": "p-value", "reason": "why there is none"}
    return text_table("The same test under other preparations", result.sensitivity, columns)
