"""What `scan` tests: each feature, or sets of them, and what its rows say about each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kerdaa_cli.analysis.discoveries import testable
from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.problems import Ranking
from kerdaa_cli.data.naming.sets import feature_sets
from kerdaa_cli.data.preparation.transforms import CLOSING
from kerdaa_cli.data.study import Table
from kerdaa_cli.errors import InputError, listed
from kerdaa_cli.plan.caveats import Concern
from kerdaa_cli.plan.checks import table_of
from kerdaa_cli.stats.differential.modules import distinct_modules
from kerdaa_cli.stats.differential.scores import HIGHEST_FLOOR, Scores, scores_of

MODULES = "modules"  # for --sets


@dataclass(frozen=True, eq=False)
class Units:
    """`columns` has those of each test. Sets also have their `members` by name, and `missing` ones."""

    table: Table
    scores: Scores
    columns: Mapping[str, list[int]]
    members: Mapping[str, Sequence[str]] | None = None
    missing: Mapping[str, Sequence[str]] | None = None

    @property
    def noun(self) -> str:
        return "feature" if self.members is None else "set"

    def described(self) -> dict[str, list[Any]]:
        """A set has its members' mean prevalence and share of filled cells, and their summed abundance."""
        table, owned = self.table, self.columns.values()
        facts = {
            "prevalence": table.prevalence,
            "abundance": _abundances(table),
            "filled": table.filled_share,
        }
        found: dict[str, list[Any]] = {}
        for name, values in facts.items():
            each = values.tolist()
            found[name] = [
                sum(each[c] for c in own) / (1 if name == "abundance" else len(own)) for own in owned
            ]
        if self.members is not None:
            found["features"] = [len(own) for own in owned]
            found["missing"] = [len((self.missing or {}).get(name, ())) for name in self.columns]
        return found


def units_of(ranking: Ranking, side: str, sets: Any, findings: Findings) -> Units:
    """Those that can be tested. The findings get an account of the others."""
    table, reasons = table_of(ranking.plan.study, side), testable(ranking, side)
    scores = scores_of(ranking.rankable(side), ranking.groups, ranking.nuisance)
    if ranking.plan.variables:
        rare = f"at its lowest value in over {HIGHEST_FLOOR:.0%} of a group"
        reasons = (
            dict.fromkeys(np.delete(np.arange(len(table.features)), scores.columns).tolist(), rare) | reasons
        )
    wanted: Mapping[str, list[int]] = {feature: [column] for column, feature in enumerate(table.features)}
    members: Mapping[str, Sequence[str]] | None = None
    missing = None
    if isinstance(sets, str) and sets == MODULES:
        modules = (scores.columns[rows].tolist() for rows in distinct_modules(scores, ranking.groups))
        wanted = {f"module of {table.features[own[0]]}": own for own in modules}
        members = {name: [table.features[column] for column in own] for name, own in wanted.items()}
    elif sets is not None:
        named = feature_sets(sets, table)
        wanted, members, missing = named.columns, named.members, named.missing
        findings.diagnostics["missing_members"] = [{"feature": feature} for feature in named.all_missing]
        if lost := named.all_missing:
            findings.caveats.append(
                Concern.MISSING_MEMBERS.about(table=table.name, count=len(lost), names=listed(lost, 3))
            )
    columns = {name: [column for column in own if column not in reasons] for name, own in wanted.items()}
    untested = {
        name: reasons[wanted[name][0]] if wanted[name] else "with no member in the table"
        for name, own in columns.items()
        if not own
    }
    units = Units(table, scores, {name: own for name, own in columns.items() if own}, members, missing)
    if not units.columns:
        why = listed(dict.fromkeys(untested.values())) or "no two features are related"
        raise InputError(
            f"{table.source.name}: no {units.noun} can be tested ({why}).",
            "Check the table, the group column and any covariates.",
        )
    findings.add_untested(side, units.noun, untested)
    return units


def _abundances(table: Table) -> np.ndarray:
    """Each feature's mean as read or, in a composition, its mean share of a sample."""
    assert table.read is not None
    values = np.nan_to_num(table.read.values)
    counted = len(values) if table.read.absent is None else (~table.read.absent).sum(axis=0).clip(1)
    if table.transform in CLOSING:
        values /= values.sum(axis=1, keepdims=True).clip(1e-300)
    means = dict(zip(table.read.features, (values.sum(axis=0) / counted).tolist(), strict=True))
    return np.array([means[feature] for feature in table.features])
