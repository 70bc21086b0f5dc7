"""The samples and the tables, and how they were prepared. No path is named: a paper has no use for one."""

from collections import Counter

from kerdaa_cli.data.study import Factor, Study, Table
from kerdaa_cli.report.facts import extent
from kerdaa_cli.report.text import counted, joined
from kerdaa_cli.results import study_tables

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


def of_study(study: Study) -> list[str]:
    samples = counted(len(study.ids), "sample")
    if study.subject and len(study.subject.levels) < len(study.ids):
        samples += f" from {counted(len(study.subject.levels), 'subject')}"
    if where := study.options.get("where"):
        samples += f" (selected by {joined(where)})"
    ways = [f"grouped by {joined([_factor(factor) for factor in study.groups])}"] if study.groups else []
    if study.along:
        ways.append(f"ordered along {study.along.name} ({extent(study.along)})")
    sentences = [f"We analysed {samples}, {' and '.join(ways)}." if ways else f"We analysed {samples}."]
    for column in study.origin.gathered.roles.columns if study.origin else ():
        sentences += [f"We merged the levels {joined(own)} of {column.name}." for own in column.merged]
    if study.dropped:
        sentences.append(f"We left out {counted(len(study.dropped), 'other sample')}.")
    if rank := study.options.get("rank"):
        sentences.append(f"Taxa were taken at the {rank} level.")
    if (code := study.options.get("missing_code")) is not None:
        sentences.append(f"The value {code:g} stood for a missing one.")
    for side, table in study_tables(study).items():
        sentences += _table(study, side, table)
    if study.options.get("independent") and not study.subject:
        sentences.append("Samples were treated as independent.")
    return sentences


def _factor(factor: Factor) -> str:
    sizes = [f"{level}, n = {size:,}" for level, size in zip(factor.levels, factor.sizes, strict=True)]
    return f"{factor.name} ({'; '.join(sizes) if len(sizes) <= MAX_NAMED else counted(len(sizes), 'group')})"


def _table(study: Study, side: str, table: Table) -> list[str]:
    name = f"{side.upper()} ({table.name})" if table.named else side.upper()
    if table.metric == "precomputed":
        return [f"{name} was given as a distance matrix."]
    sentences = [f"{name} had {counted(len(table.features), 'feature')}{_removed(table)}."]
    renamed = table.read and table.read.annotations and table.features != table.feature_ids
    if renamed or study.options.get(f"{side}_annotations"):
        sentences.append("Its features were described by a table of annotations.")
    if excluded := study.options.get(f"{side}_exclude"):
        sentences.append(f"We excluded {joined(excluded)} from it beforehand.")
    values = f"Its values were {TRANSFORMS[table.transform]}"
    if table.metric in METRICS:
        values += f", and samples were compared by the {METRICS[table.metric]}"
    return [*sentences, *_filters(table), *_gaps(table, study.options["missing"]), f"{values}."]


def _removed(table: Table) -> str:
    never_features = set(table.read.dropped if table.read else ())
    reasons = Counter(feature.reason for feature in table.dropped_features if feature not in never_features)
    counts = [f"{count:,} that {'was' if count == 1 else 'were'} {why}" for why, count in reasons.items()]
    return f" after removing {joined(counts)}" if counts else ""


def _filters(table: Table) -> list[str]:
    """They belong to the method even where they removed nothing."""
    recipe, rules = table.recipe, []
    if recipe and recipe.min_prevalence:
        rules.append(f"be non-zero in at least {100 * recipe.min_prevalence:.4g}% of the samples")
    if recipe and recipe.min_abundance:
        rules.append(f"make up at least {100 * recipe.min_abundance:.4g}% of a sample on average")
    return [f"A feature had to {joined(rules)}."] if rules else []


def _gaps(table: Table, missing: str) -> list[str]:
    sentences = []
    if table.undetected_cells:
        signed = table.read and table.read.bounds[0] < 0
        sentences.append(
            f"We set its {counted(table.undetected_cells, 'value')} below the detection limit to "
            + ("the feature's lowest measured value." if signed else "zero.")
        )
    if table.filled_cells:
        sentences.append(
            f"We replaced its {counted(table.filled_cells, 'missing value')} by {FILLED[missing]}."
        )
    if table.unmeasured is not None:
        sentences.append(
            f"We treated its {counted(int(table.unmeasured.sum()), 'unmeasured value')} as unknown, "
            "and not as low."
        )
    return sentences
