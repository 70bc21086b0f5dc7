"""Analysing parts of a study: each group, or every two."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import combinations
from typing import Any

import numpy as np

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.data.samples.subset import select
from kerdaa_cli.data.study import Study
from kerdaa_cli.errors import InputError
from kerdaa_cli.stats.permutation.design import observed_cells
from kerdaa_cli.stats.permutation.pvalues import holm


def group_cells(study: Study) -> dict[str, np.ndarray]:
    """The rows of each group. With several factors, a group is a combination of their levels."""
    cells, codes = observed_cells([factor.codes for factor in study.groups])
    names = (" / ".join(f.levels[code] for f, code in zip(study.groups, cell, strict=True)) for cell in cells)
    return {name: np.flatnonzero(codes == number) for number, name in enumerate(names)}


@contextmanager
def naming(part: str) -> Iterator[None]:
    """Say which part of the study an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{part}: {error.problem}", error.remedy) from None


def add_pairwise(findings: Findings, study: Study, analyse: Callable[[Study], Findings]) -> None:
    """Analyse every two groups afresh, and correct each kind of row over the comparisons by Holm's method."""
    start = len(findings.rows)
    for (a, first), (b, second) in combinations(group_cells(study).items(), 2):
        with naming(f"{a} vs {b}"):
            findings.merge(analyse(select(study, np.union1d(first, second))), "comparison", f"{a} vs {b}")
    for family in _families(findings.rows[start:]):
        for row, corrected in zip(family, holm([row["p_value"] for row in family]), strict=True):
            row["p_holm"] = float(corrected)


def _families(rows: Iterable[dict[str, Any]]) -> Iterable[list[dict[str, Any]]]:
    families: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for row in rows:
        kind = tuple(row.get(key) for key in ("method", "kernel", "component", "p_source", "feature"))
        families.setdefault(kind, []).append(row)
    return families.values()
