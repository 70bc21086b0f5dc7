"""A real study as the scenarios take it: complete tables of independent samples, on their own scales."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from kerdaa_cli.data.preparation import missing_cells
from kerdaa_cli.data.preparation.formulas import CLOSING
from kerdaa_cli.data.samples.subset import select
from kerdaa_cli.data.study import Factor, Study, Table
from kerdaa_cli.errors import InputError
from kerdaa_cli.simulation.model import Draw


@dataclass(frozen=True, eq=False)
class Measurements:
    """The features that a table's preparation keeps, before the transform and after it."""

    raw: np.ndarray
    prepared: np.ndarray  # with each feature's zeros tied, as the default test has them
    features: tuple[str, ...]
    transform: str
    metric: str
    counts: bool

    @property
    def closed(self) -> bool:
        """Whether only the shares of a sample's total are analysed."""
        return self.transform in CLOSING


@dataclass(frozen=True, eq=False)
class Specimen:
    tables: Mapping[str, Measurements]  # by side
    group: Factor | None
    nuisance: tuple[np.ndarray, ...]  # the columns of the covariates and the strata
    notes: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(self.tables["x"].raw)

    @property
    def columns(self) -> int:
        return sum(len(table.features) for table in self.tables.values())

    def draw(
        self, tables: Mapping[str, np.ndarray], *factors: np.ndarray, prepared: bool = False, **more: Any
    ) -> Draw:
        """A data set with this study's features, to be analysed as this study would be."""
        preparation = {}
        for side, table in self.tables.items():
            preparation[f"{side}_transform"] = "none" if prepared else table.transform
            preparation[f"{side}_metric"] = table.metric
        names = {side: table.features for side, table in self.tables.items()}
        return Draw(tables["x"], tables.get("y"), factors, features=names, preparation=preparation, **more)


def specimen_of(study: Study, seed: int) -> Specimen:
    if study.along or len(study.groups) > 1:
        raise InputError(
            "A simulated study has one group column, and no gradient.",
            "Give at most one --group, and allow for other columns with --adjust.",
        )
    notes = []
    if study.subject and len(study.subject.levels) < len(study.ids):
        order = np.random.default_rng(seed).permutation(len(study.ids))
        study = select(study, np.sort(order[np.unique(study.subject.codes[order], return_index=True)[1]]))
        notes.append(
            f"One sample of each of the {len(study.ids):,} subjects was used, chosen at random by the seed. "
            "A simulated study has one sample of each subject."
        )
    tables = {side: _measurements(table) for side, table in (("x", study.x), ("y", study.y)) if table}
    nuisance = [covariate.columns for covariate in study.covariates]
    if study.strata:
        nuisance.append(np.eye(len(study.strata.levels))[study.strata.codes])
    return Specimen(tables, next(iter(study.groups), None), tuple(nuisance), tuple(notes))


def _measurements(table: Table) -> Measurements:
    read, recipe, name = table.read, table.recipe, table.source.name
    assert read is not None
    assert recipe is not None
    if not table.features:
        raise InputError(f"{name} holds distances, and a simulation needs features.", "Pass their table.")
    if table.unmeasured is not None:
        raise InputError(
            f"{name} has cells that were not measured, and a simulation needs complete tables.",
            "Pass --missing drop-features or drop-samples, or half-min if the cells are below detection.",
        )
    raw = read.values.astype(float)
    missing_cells.fill(raw, read, recipe.missing)
    places = {feature: place for place, feature in enumerate(read.features)}
    raw, prepared = raw.take([places[feature] for feature in table.features], axis=1), table.values
    if table.transform == "clr":
        prepared = np.where(raw > 0, prepared, prepared.min(axis=0))
    return Measurements(raw, prepared, table.features, table.transform, table.metric, recipe.counts)
