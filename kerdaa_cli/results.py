"""What every analysis returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from kerdaa_cli.data.study import Source, Study, Table
from kerdaa_cli.plan.caveats import Caveat
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.rows import ChangeRow, EffectRow, SensitivityRow
from kerdaa_cli.version import __version__

if TYPE_CHECKING:
    import pandas

SCHEMA_VERSION = 1
ALPHA = 0.05  # the level at which a result names a change, and a summary says that it found one

Row = Mapping[str, Any]
OwnRow = TypeVar("OwnRow", bound=Row, covariant=True)


class FeatureView(NamedTuple):
    """Some features as the test saw them, a column each: their values and their scaled ranks."""

    names: Sequence[str]
    values: np.ndarray
    ranks: np.ndarray
    groups: np.ndarray  # of the rows


class ChangeView(NamedTuple):
    """The two scores whose correlation changed, for each row: a feature's, a module's or a prediction."""

    x: np.ndarray
    y: np.ndarray
    groups: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Result(Generic[OwnRow]):
    """The fields of the JSON report, and the plan, the study and the arrays that figures are drawn from.

    `p_value` is the first method's overall p-value, or None where there is no single overall test.
    `arrays` is keyed by (group, method, name), with "" for all samples. A name is a kernel, for its null
    distribution with the observed value first, or "map" for MGC's local correlations, or "dispersion" for
    each sample's distance to its group's centroid.
    """

    command: str
    results: Sequence[OwnRow]
    p_value: float | None
    options: Row
    study: Study | None = None
    plan: Plan | None = None
    effects: Sequence[EffectRow] = ()
    changes: Sequence[ChangeRow] = ()
    sensitivity: Sequence[SensitivityRow] = ()
    diagnostics: Row = field(default_factory=dict)
    notes: Sequence[str] = ()
    caveats: Sequence[Caveat] = ()  # the typed form of the notes that are about the analysis
    arrays: Mapping[tuple[str, str, str], np.ndarray] = field(default_factory=dict)
    views: Mapping[str, FeatureView] = field(default_factory=dict)  # the leading features of "x" and "y"
    scores: Sequence[ChangeView] = ()  # of test's `leading_changes`, or of scan's leading rows

    def __post_init__(self) -> None:
        for name in ("results", "effects", "changes", "sensitivity", "notes", "caveats"):
            object.__setattr__(self, name, tuple(getattr(self, name)))

    def __repr__(self) -> str:
        return f"<kerdaa {self.command} result: p_value={self.p_value}, {len(self.results)} rows>"

    @property
    def columns(self) -> list[str]:
        """Every column that a row of `results` has."""
        return list(dict.fromkeys(column for row in self.results for column in flat(row)))

    def to_frame(self) -> "pandas.DataFrame":
        """`results`, a row each."""
        import pandas

        return pandas.DataFrame(plain([flat(row) for row in self.results]), columns=self.columns)

    def to_dict(self) -> dict[str, Any]:
        """The JSON report."""
        study = self.study
        return plain(
            {
                "schema_version": SCHEMA_VERSION,
                "kerdaa_version": __version__,
                "command": self.command,
                "inputs": _inputs(study) if study else {},
                "options": {**self.options, **(study.options if study else {})},
                "groups": _groups(study) if study else [],
                "samples": {
                    "used": len(study.ids) if study else 0,
                    "dropped": study.dropped if study else [],
                },
                "plan": _plan(self.plan) if self.plan else None,
                "results": self.results,
                "p_value": self.p_value,
                "changes": self.changes,
                "effects": self.effects,
                "sensitivity": self.sensitivity,
                "diagnostics": {"qq": [], **self.diagnostics},
                "notes": self.notes,
            }
        )


def flat(row: Row) -> Row:
    """A row for a table: `links`, with a value for each group, becomes `link_in_placebo` and so on."""
    cells = {key: value for key, value in row.items() if not isinstance(value, dict)}
    for key in [key for key in row if key not in cells]:
        cells |= {f"{key.removesuffix('s')}_in_{group}": value for group, value in row[key].items()}
    return cells


def plain(value: Any) -> Any:
    """A copy made of JSON's types alone."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return {key: plain(item) for key, item in (value if isinstance(value, Mapping) else vars(value)).items()}


def _plan(plan: Plan) -> Row:
    corrections = (c for method in plan.settings.methods for c in plan.corrections(method))
    return {
        "question": plan.question.name.lower(),
        "methods": [method.name for method in plan.settings.methods],
        "rows": plan.design.size,
        "exchanged": str(plan.exchange),
        **plan.projection._asdict(),
        "tied_zeros": plan.tied_zeros,
        "reductions": [reduction.kind.name.lower() for reduction in plan.reductions],
        "corrections": [correction.name.lower() for correction in dict.fromkeys(corrections)],
        "parts": [part.name for part in plan.parts],
    }


def _source(source: Source) -> Row:
    return {"path": source.path, "sha256": source.sha256, "reading": source.reading}


def _table(table: Table) -> Row:
    return {
        **_source(table.source),
        "features": len(table.features),
        "transform": table.transform,
        "transform_reason": table.transform_reason,
        "metric": table.metric,
        "zero_share": table.zero_share,
        "filled_cells": table.filled_cells,
        "dropped_features": table.dropped_features,
    }


def _inputs(study: Study) -> Row:
    inputs = {name: _table(table) for name, table in study_tables(study).items()}
    return {**inputs, "metadata": _source(study.metadata)} if study.metadata else inputs


def study_tables(study: Study) -> dict[str, Table]:
    """X, and Y if there is one."""
    return {"x": study.x} if study.y is None else {"x": study.x, "y": study.y}


def _groups(study: Study) -> list[Row]:
    depths = {name: table.depths for name, table in study_tables(study).items() if table.depths is not None}
    groups: list[Row] = []
    for factor in study.groups:
        for code, level in enumerate(factor.levels):
            own = factor.codes == code
            group = {"name": level, "size": own.sum(), "column": factor.name}
            if study.subject:
                group["subjects"] = len(np.unique(study.subject.codes[own]))
            if depths:
                group["median_depth"] = {name: np.median(depth[own]) for name, depth in depths.items()}
            groups.append(group)
    return groups
