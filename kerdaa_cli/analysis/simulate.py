"""A simulated study, as labelled tables and as files that the other commands read."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_uppercase
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.stats.scenarios.model import Draw, Parameter, Setting
from kerdaa_cli.stats.scenarios.table import SCENARIOS, configure, samples_parameter
from kerdaa_cli.version import __version__

if TYPE_CHECKING:
    import pandas as pd

_SEED = Parameter("seed", 0, "seed of the random numbers", 0, 2**53 - 1)


@dataclass(frozen=True, eq=False)
class Simulation:
    """The tables of one simulated study, indexed by sample ID, and what made them."""

    x: "pd.DataFrame"
    y: "pd.DataFrame | None"
    metadata: "pd.DataFrame"
    setting: Setting
    seed: int
    changed_pairs: tuple[tuple[str, str], ...] | None = None
    files: tuple[Path, ...] = ()

    @property
    def p_value(self) -> None:
        """Nothing was tested."""
        return None

    def to_frame(self) -> "pd.DataFrame":
        """The metadata, X and Y side by side."""
        return self.metadata.join([table for table in (self.x, self.y) if table is not None])

    def to_dict(self) -> dict[str, Any]:
        """What was simulated and written, without the values."""
        scenario = self.setting.scenario
        return {
            "kerdaa_version": __version__,
            "command": "simulate",
            "scenario": scenario.name,
            "question": scenario.question,
            "transform": scenario.transform,
            "options": {
                "samples": list(self.setting.sizes),
                "effect": self.setting.effect,
                "seed": self.seed,
                **self.setting.parameters,
            },
            "rows": len(self.x),
            "features": {"x": self.x.shape[1], "y": None if self.y is None else self.y.shape[1]},
            "metadata": list(self.metadata.columns),
            "changed_pairs": None
            if self.changed_pairs is None
            else [list(pair) for pair in self.changed_pairs],
            "files": [str(path) for path in self.files],
            "p_value": self.p_value,
        }


def simulate(
    scenario: str,
    *,
    samples: int | str | Sequence[int] | None = None,
    effect: float | str | None = None,
    seed: int = 0,
    out_dir: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    **parameters: Any,
) -> Simulation:
    """Draw one study from a scenario, and write x.csv, y.csv and metadata.csv into `out_dir` if it is given.

    `samples` is the size of each group: one number, or one for each. `list_scenarios` gives the scenarios,
    the meaning of their `effect`, and their further parameters.
    """
    setting = configure(scenario, samples=samples, effect=effect, **parameters)
    seed = int(_SEED.read(seed))
    draw = setting.draw(np.random.default_rng(seed))
    x, y, metadata = labelled(draw)
    changed = None
    if y is not None and draw.changed_pairs is not None:
        changed = tuple((x.columns[i], y.columns[j]) for i, j in draw.changed_pairs)
    study = Simulation(x, y, metadata, setting, seed, changed)
    if out_dir is None:
        return study
    tables = {"x.csv": x, "y.csv": y, "metadata.csv": metadata}
    return replace(study, files=_write(tables, Path(out_dir), overwrite))


def list_scenarios() -> list[dict[str, Any]]:
    """A row for each scenario. Its `parameters` are rows too, and begin with `samples` and `effect`."""
    return [
        {
            "scenario": scenario.name,
            "question": scenario.question,
            "description": scenario.description,
            "transform": scenario.transform,
            "parameters": [
                {"name": one.name, "default": one.default, "meaning": one.meaning, "allowed": one.allowed}
                for one in (samples_parameter(scenario), scenario.effect, *scenario.parameters)
            ],
        }
        for scenario in SCENARIOS.values()
    ]


def labelled(draw: Draw) -> tuple["pd.DataFrame", "pd.DataFrame | None", "pd.DataFrame"]:
    """A draw's X, Y and metadata, with names for its samples, features and levels."""
    import pandas as pd

    ids = pd.Index(_names("S", len(draw.x)), name="sample")
    columns: dict[str, np.ndarray] = {}
    for name, codes in zip(("group", "group2"), draw.factors, strict=False):
        columns[name] = np.array(list(ascii_uppercase))[codes]
    if draw.subject is not None:
        columns["subject"] = _names("P", draw.subject.max() + 1)[draw.subject]
    if draw.strata is not None:
        columns["batch"] = _names("batch", draw.strata.max() + 1)[draw.strata]
    if draw.covariates is not None:
        columns.update(
            zip(_names("covariate", draw.covariates.shape[1]).tolist(), draw.covariates.T, strict=True)
        )
    x = pd.DataFrame(draw.x, ids, _names("x", draw.x.shape[1]))
    y = None if draw.y is None else pd.DataFrame(draw.y, ids, _names("y", draw.y.shape[1]))
    return x, y, pd.DataFrame(columns, ids)


def _names(prefix: str, count: int) -> np.ndarray:
    """Numbered names, padded so that they sort as text in their own order."""
    width = len(str(count))
    return np.array([f"{prefix}{number:0{width}}" for number in range(1, count + 1)])


def _write(tables: Mapping[str, "pd.DataFrame | None"], folder: Path, overwrite: bool) -> tuple[Path, ...]:
    """Write every table aside, and move them into place only when all are complete."""
    present = {name: table for name, table in tables.items() if table is not None}
    try:
        for path in (folder / name for name in tables):
            if path.is_dir():
                raise InputError(f"{path} is a folder.", "Choose another --out-dir.")
            if os.path.lexists(path) and not overwrite:
                raise InputError(f"{path} already exists.", "Choose another --out-dir, or pass --overwrite.")
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".kerdaa-") as aside:
            for name, table in present.items():
                table.to_csv(Path(aside, name), lineterminator="\n")
            # Sample IDs repeat between studies, so a table left from another would join without complaint.
            for name in tables:
                (folder / name).unlink(missing_ok=True)
            for name in present:
                Path(aside, name).replace(folder / name)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write there ({error.strerror}).", "Choose another --out-dir."
        ) from error
    return tuple(folder / name for name in present)
