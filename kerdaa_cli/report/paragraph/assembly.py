"""A methods paragraph for a paper: what was run on what, and nothing that was not."""

from collections import Counter
from dataclasses import dataclass

from kerdaa_cli.data.study import Study, Table
from kerdaa_cli.report.paragraph.adjustments import projected, reduced
from kerdaa_cli.report.paragraph.analyses import TESTS
from kerdaa_cli.report.paragraph.references import cited_in
from kerdaa_cli.report.text import counted, joined, shown
from kerdaa_cli.results import Result, study_tables
from kerdaa_cli.version import __version__

TRANSFORMS = {
    "none": "used without transformation",
    "clr": "closed to proportions and centred-log-ratio transformed (Aitchison, 1982), with any zero "
    "replaced by half the smallest positive proportion",
    "log": "log-transformed, with any zero replaced by half the feature's smallest positive value, and "
    "scaled to mean 0 and variance 1",
    "relative": "closed to proportions",
    "hellinger": "Hellinger-transformed (Legendre and Gallagher, 2001)",
    "scale": "scaled to mean 0 and variance 1",
    "rank": "replaced by ranks, scaled to mean 0 and variance 1",
}
METRICS = {"bray-curtis": "Bray–Curtis dissimilarity", "jaccard": "Jaccard distance on presence and absence"}
FILLED = {"half-min": "half the feature's smallest positive value", "zero": "zero"}
MAX_NAMED = 8  # groups


@dataclass(frozen=True)
class Methods:
    paragraph: str
    references: list[str]


def methods_text(result: Result) -> Methods:
    study = result.study
    sentences = _data(study) if study else []
    if result.plan and "methods" in result.options:
        sentences += [*reduced(result.plan), *projected(result.plan)]
    sentences += [*TESTS[result.command](result), *_permutations(result)]
    paragraph = " ".join([*sentences, f"The analysis used kerdaa {__version__}."])
    return Methods(paragraph, cited_in(paragraph))


def _data(study: Study) -> list[str]:
    samples = counted(len(study.ids), "sample")
    if study.subject and len(study.subject.levels) < len(study.ids):
        samples += f" from {counted(len(study.subject.levels), 'subject')}"
    if where := study.options.get("where"):
        samples += f" (selected by {joined(where)})"
    factors = []
    for factor in study.groups:
        sizes = [f"{level}, n = {size:,}" for level, size in zip(factor.levels, factor.sizes, strict=True)]
        factors.append(
            f"{factor.name} ({'; '.join(sizes) if len(sizes) <= MAX_NAMED else counted(len(sizes), 'group')})"
        )
    sentences = [f"We analysed {samples}" + f", grouped by {joined(factors)}" * bool(factors) + "."]
    if study.dropped:
        sentences.append(f"We left out {counted(len(study.dropped), 'other sample')}.")
    if rank := study.options.get("rank"):
        sentences.append(f"Taxa were taken at the {rank} level.")
    for side, table in study_tables(study).items():
        sentences += _table(side.upper(), table, study.options["missing"])
    if study.options.get("independent"):
        sentences += ["Samples were treated as independent."] * (study.subject is None)
    return sentences


def _table(side: str, table: Table, missing: str) -> list[str]:
    name = side if table.source.path in (None, "-") else f"{side} ({table.source.name})"
    if table.metric == "precomputed":
        return [f"{name} was given as a distance matrix."]
    never_features = set(table.read.dropped if table.read else ())
    reasons = Counter(feature.reason for feature in table.dropped_features if feature not in never_features)
    removed = joined(
        [f"{count:,} that {'was' if count == 1 else 'were'} {why}" for why, count in reasons.items()]
    )
    sentences = [
        f"{name} had {counted(len(table.features), 'feature')}"
        + f" after removing {removed}" * bool(removed)
        + "."
    ]
    if table.filled_cells:
        sentences.append(
            f"We replaced its {counted(table.filled_cells, 'missing value')} by {FILLED[missing]}."
        )
    compared = (
        f", and samples were compared by the {METRICS[table.metric]}" if table.metric in METRICS else ""
    )
    return [*sentences, f"Its values were {TRANSFORMS[table.transform]}{compared}."]


def _permutations(result: Result) -> list[str]:
    schemes = result.diagnostics.get("permutations", ())
    if not schemes:
        return []
    moved = joined(list(dict.fromkeys(scheme["exchanged"] for scheme in schemes)))
    drawn = {scheme["used"] for scheme in schemes if not scheme["exact"]}
    exact = {scheme["used"] + 1 for scheme in schemes if scheme["exact"]}
    # Methods can differ: a grid of permutations rounds up, and kmerf permutes half of the samples.
    others = {row.get("permutations") or 0 for row in result.results} - {0, *(s["used"] for s in schemes)}
    ways = [f"{_span(drawn)} random permutations (seed {result.options['seed']})"] if drawn else []
    if exact:
        ways.append(
            "where the design allowed no more, " * bool(drawn) + f"all {_span(exact)} possible arrangements"
        )
    stops = result.command == "scan" and result.plan and not result.plan.variables
    most = "up to " if stops else ""
    sentences = [f"We permuted {moved}, using {most}{' or, '.join(ways)}."]
    if others and result.command != "scan":
        sentences.append(f"Some of the later tests used {_span(others)} permutations instead.")
    if result.command != "qq":
        sentences.append(
            "A permutation p-value is the share of arrangements, the observed one included, "
            "that are at least as extreme as the observed one."
        )
    if exact:
        smallest = max(scheme["smallest_p_value"] for scheme in schemes)
        worst = " in the smallest design" * (len(schemes) > 1)
        sentences.append(f"The smallest attainable p-value was {shown(smallest)}{worst}.")
    return sentences


def _span(counts: set[int]) -> str:
    return f"{min(counts):,}" + f" to {max(counts):,}" * (len(counts) > 1)
