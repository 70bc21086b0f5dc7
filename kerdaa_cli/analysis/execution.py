"""Carrying out a plan: on the whole study, then on each of its parts."""

from collections.abc import Callable, Iterable
from importlib import import_module
from types import ModuleType
from typing import Any

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.plan.catalogue import Method, Null
from kerdaa_cli.plan.caveats import Concern
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.plan.resolve import naming
from kerdaa_cli.stats.permutation.pvalues import holm

LEVEL = 0.05  # at which the summary calls a difference clear


def carry_out(plan: Plan, analyse: Callable[[Plan, Findings], None]) -> Findings:
    """Each kind of row is corrected over the comparisons by Holm's method."""
    findings = Findings.of(plan)
    if plan.methods:
        analyse(plan, findings)
    for part in plan.parts:
        with naming(part.key, part.name):
            findings.merge(carry_out(part.plan, analyse), part)
    compared = (row for row in findings.rows if {"comparison", "method"} <= row.keys())
    for family in _families(row for row in compared if row["p_value"] is not None):
        for row, corrected in zip(family, holm([row["p_value"] for row in family]), strict=True):
            row["p_holm"] = float(corrected)
    _warn_if_out_of_reach(plan, findings)
    return findings


def run_methods(plan: Plan, problem: object, findings: Findings) -> None:
    """Each method's module adds what it finds."""
    for method in plan.methods:
        module_of(method).run(problem, plan, findings)


def module_of(method: Method) -> ModuleType:
    return import_module(f"kerdaa_cli.analysis.methods.{method.name.replace('-', '_')}")


def _warn_if_out_of_reach(plan: Plan, findings: Findings) -> None:
    """Holm's correction multiplies the smallest p-value by the number of comparisons."""
    schemes = [scheme for scheme in findings.diagnostics.get("permutations", ()) if "comparison" in scheme]
    corrected = any("p_holm" in row for row in findings.rows)
    if not (schemes and corrected) or plan.settings.methods[0].null is Null.FORMULA:
        return
    finest = min(schemes, key=lambda scheme: scheme["smallest_p_value"])
    least = min(len(schemes) * finest["smallest_p_value"], 1)
    if least > LEVEL:
        remedy = "Compare fewer groups with --levels" if finest["exact"] else "Raise --permutations"
        findings.caveats.append(
            Concern.HOLM_OUT_OF_REACH.about(count=len(schemes), least=least, remedy=remedy)
        )


def _families(rows: Iterable[dict[str, Any]]) -> Iterable[list[dict[str, Any]]]:
    families: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for row in rows:
        kind = tuple(row.get(key) for key in ("method", "kernel", "component", "p_source", "feature", "term"))
        families.setdefault(kind, []).append(row)
    return families.values()
