"""The words for `kerdaa qq`."""

from kerdaa_cli.report.summary import Summary, text_table
from kerdaa_cli.report.text import joined
from kerdaa_cli.results import Result

VERDICTS = {
    "fits": "fits",
    "heavier": "does not fit: heavier tails",
    "lighter": "does not fit: lighter tails",
    "shape": "does not fit: another shape",
}
MEANINGS = {
    "heavier": "Heavier tails make a normal p-value too small: use the permutation p-value.",
    "lighter": "Lighter tails make a normal p-value too large, which costs power.",
    "shape": "With another shape, a normal p-value can err either way: use the permutation p-value.",
}


def summarise(result: Result) -> Summary:
    entries = result.diagnostics["qq"]
    rows = [
        {
            **entry,
            **{f"{tail['nominal']:.0%}": f"{tail['actual']:.1%}" for tail in entry["tail_rates"]},
            "verdict": VERDICTS[entry["verdict"]],
        }
        for entry in entries
    ]
    tails = {f"{tail['nominal']:.0%}": f"nominal {tail['nominal']:.0%}" for tail in entries[0]["tail_rates"]}
    columns = {
        "method": "method",
        "kernel": "kernel",
        "statistic": "observed",
        **tails,
        "verdict": "normal curve",
    }
    answer = []
    for method in result.options["methods"]:
        misfits = [e["kernel"] for e in entries if e["method"] == method and e["verdict"] != "fits"]
        which = "either kernel" if len(misfits) > 1 else f"the {joined(misfits)} kernel"
        verdict = f"does not fit the permutation distribution for {which}"
        answer.append(
            f"{method}: the normal curve {verdict if misfits else 'fits the permutation distribution'}."
        )
    answer += [
        meaning for verdict, meaning in MEANINGS.items() if any(e["verdict"] == verdict for e in entries)
    ]
    if any(entry["verdict"] == "fits" for entry in entries):
        answer.append("A fit was judged down to 1%, and does not vouch for smaller p-values.")
    if "calibrated" in result.options["methods"]:
        answer.append(
            "The default p-value of `kerdaa test` comes from permutations, and does not use this curve."
        )
    if "song-wu" in result.options["methods"]:
        answer.append(
            "Even a perfect fit cannot show that song-wu is valid for groups of unequal size or scale."
        )
    table = text_table("Actual share of permutations beyond the normal's two-sided points", rows, columns)
    return Summary("Does the normal curve fit the permuted statistics on these data?", answer, [table])
