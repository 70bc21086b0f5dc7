"""Carrying out a plan: on the whole study, then on each of its parts."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.plan.resolve import naming
from kerdaa_cli.stats.permutation.pvalues import holm


def carry_out(plan: Plan, analyse: Callable[[Plan, Findings], None]) -> Findings:
    """Each kind of row is corrected over the comparisons by Holm's method."""
    findings = Findings.of(plan)
    if plan.methods:
        analyse(plan, findings)
    for part in plan.parts:
        with naming(part.key, part.name):
            findings.merge(carry_out(part.plan, analyse), part)
    for family in _families(row for row in findings.rows if {"comparison", "method"} <= row.keys()):
        for row, corrected in zip(family, holm([row["p_value"] for row in family]), strict=True):
            row["p_holm"] = float(corrected)
    return findings


def run_methods(plan: Plan, problem: object, findings: Findings) -> None:
    """Each method's module adds what it finds."""
    for method in plan.methods:
        module = import_module(f"kerdaa_cli.analysis.methods.{method.name.replace('-', '_')}")
        module.run(problem, plan, findings)


def _families(rows: Iterable[dict[str, Any]]) -> Iterable[list[dict[str, Any]]]:
    families: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for row in rows:
        kind = tuple(row.get(key) for key in ("method", "kernel", "component", "p_source", "feature", "term"))
        families.setdefault(kind, []).append(row)
    return families.values()
