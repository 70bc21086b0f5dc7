"""What was compared, and what was done to the data, in words."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from kerdaa_cli.data.study import Along, Dropped, Factor, Study, Table
from kerdaa_cli.errors import listed
from kerdaa_cli.report.text import counted, shown
from kerdaa_cli.results import Result, study_tables


def preparation(result: Result) -> list[tuple[str, str]]:
    """Labelled lines."""
    study = result.study
    if study is None:
        return []
    lines = [(name.upper(), _table(table)) for name, table in study_tables(study).items()]
    lines += [("Groups", _factor(factor)) for factor in study.groups]
    if study.along:
        lines.append(("Along", _along(result, study.along)))
    lines += [("Depth", line) for line in _depths(study)]
    lines.append(("Samples", f"{len(study.ids):,} used" + ("" if study.dropped else ", none dropped")))
    lines += [("Dropped", line) for line in losses(study)]
    if study.subject:
        lines.append(("Subjects", f"{study.subject.name}: {len(study.subject.levels):,}"))
    if study.strata:
        lines.append(("Strata", f"{study.strata.name}: {len(study.strata.levels):,}"))
    if study.covariates:
        kinds = (f"{c.name} ({'categorical' if c.categorical else 'numeric'})" for c in study.covariates)
        lines.append(("Adjusted", listed(kinds)))
    for scheme in result.diagnostics.get("permutations", ())[:1]:
        exact = (
            f"all {scheme['used'] + 1:,} arrangements, smallest p-value {shown(scheme['smallest_p_value'])}"
        )
        drawn = exact if scheme["exact"] else f"{scheme['used']:,} times, seed {result.options['seed']}"
        lines.append(("Permuted", f"{scheme['exchanged']}; {drawn}"))
    return lines


def losses(study: Study) -> list[str]:
    """A line for each reason that samples or features were dropped."""
    lines = _by_reason(study.dropped, "sample", "")
    for name, table in study_tables(study).items():
        lines += _by_reason(table.dropped_features, "feature", f" of {name.upper()}")
    return lines


def extent(along: Along) -> str:
    """A gradient's levels in order, or its range."""
    if along.levels:
        return " < ".join(along.levels)
    return f"{along.values.min():.6g} to {along.values.max():.6g} {along.unit}".rstrip()


def _along(result: Result, along: Along) -> str:
    bins = result.plan.variables[-1].levels if result.plan and not along.levels else ()
    return f"{along.name}: {extent(along)}" + (f", in {len(bins)} bins" if bins else "")


def _by_reason(dropped: Sequence[Dropped], noun: str, of: str) -> list[str]:
    reasons = Counter(item.reason for item in dropped).most_common()
    lines = [f"{counted(count, noun)}{of}: {reason}" for reason, count in reasons[:6]]
    if rest := sum(count for _, count in reasons[6:]):
        lines.append(f"{counted(rest, noun)}{of}: other reasons, given in the JSON report")
    return lines


def _table(table: Table) -> str:
    name = table.name if table.named else table.source.name
    if table.metric == "precomputed":
        return f"{name}: a distance matrix"
    parts = [
        counted(len(table.features), "feature"),
        f"transform {table.transform} ({table.transform_reason})",
    ]
    if table.metric != "euclidean":
        parts.append(f"{table.metric} distances")
    if table.filled_cells:
        parts.append(f"{counted(table.filled_cells, 'missing cell')} filled")
    if table.undetected_cells:
        parts.append(f"{counted(table.undetected_cells, 'cell')} below detection")
    if table.unmeasured is not None:
        parts.append(f"{counted(int(table.unmeasured.sum()), 'cell')} unmeasured")
    return f"{name}: {', '.join(parts)}"


def _factor(factor: Factor) -> str:
    sizes = (f"{level} ({size:,})" for level, size in zip(factor.levels, factor.sizes, strict=True))
    return f"{factor.name}: {listed(sizes, 12)}"


def _depths(study: Study) -> list[str]:
    lines = []
    for name, table in study_tables(study).items():
        for factor in study.groups[:1] if table.depths is not None else ():
            depths = np.asarray(table.depths)
            medians = (
                f"{np.median(depths[factor.codes == c]):,.0f} in {g}" for c, g in enumerate(factor.levels)
            )
            lines.append(f"median count of {name.upper()}: {listed(medians, 12)}")
    return lines
