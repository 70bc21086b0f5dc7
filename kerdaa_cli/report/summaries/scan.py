"""The words for `kerdaa scan`."""

from kerdaa_cli.report.summaries import common
from kerdaa_cli.report.summaries.discoveries import FDR, discoveries, leading_table, nothing_found
from kerdaa_cli.report.summary import Summary
from kerdaa_cli.report.text import counted, joined
from kerdaa_cli.results import Result


def summarise(result: Result) -> Summary:
    study = common.study_of(result)
    names = common.short_names(result)
    scanned = names.pop(result.options["by"])
    whole = next(iter(names.values()))
    noun = "set" if result.options["sets"] else "feature"
    if study.groups:
        asked = f"are associated with {whole} differently in {common.group_names(result)}"
    else:
        asked = f"are associated with {whole}"
    columns = {
        "feature": noun,
        "features": "features",
        "missing": "missing",
        "kernel": "kernel",
        **({"component": "component"} if study.groups else {}),
        "statistic": "statistic" if study.groups else "normalised HSIC",
        "p_value": "p-value",
        "q_value": "q-value",
        "permutations": "permutations",
    }
    table = leading_table(result, f"Leading {noun}s", columns)
    return Summary(f"Which {noun}s of {scanned} {asked}?", _answer(result, noun), [table])


def _answer(result: Result, noun: str) -> list[str]:
    found, groups = discoveries(result), common.study_of(result).groups
    if not found:
        return nothing_found(result, noun, "changed" if groups else "is associated")
    did = "changed" if groups else f"{'is' if len(found) == 1 else 'are'} associated"
    answer = [
        f"{len(found):,} of {counted(len(result.results), noun)} {did}, "
        f"at a false discovery rate of {FDR:.0%}.",
        f"The clearest {'is' if len(found) == 1 else 'are'} {joined([row['feature'] for row in found[:3]])}.",
    ]
    if any(row["component"] == "strength" for row in result.results):
        a, b = (common.level_name(result, level) for level in groups[0].levels)
        answer.append(f"A positive strength means a stronger association in {a} than in {b}.")
    return answer
