"""A simulated study, as labelled tables and as files that the other commands read."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from kerdaa_cli.analysis.staging import Staged, inputs_of, stage
from kerdaa_cli.data.formats.paths import from_home, is_path
from kerdaa_cli.data.inputs import YOptions
from kerdaa_cli.errors import InputError, require_choice
from kerdaa_cli.options import declared, takes_parameters
from kerdaa_cli.requests import SimulateRequest
from kerdaa_cli.results import Result
from kerdaa_cli.simulation.model import Draw, Parameter
from kerdaa_cli.simulation.scenarios import SCENARIOS, configure, samples_parameter

if TYPE_CHECKING:
    import pandas as pd

_SEED = Parameter("seed", 0, "seed of the random numbers", 0, 2**53 - 1)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Simulation(Result):
    """The tables of one simulated study, indexed by sample ID. `results` describes them, a row each."""

    x: "pd.DataFrame"
    y: "pd.DataFrame | None"
    metadata: "pd.DataFrame"
    changed_pairs: tuple[tuple[str, str], ...] | None
    changed_features: Mapping[str, tuple[str, ...]] | None  # of "x" and "y"
    files: tuple[Path, ...]

    def to_frame(self) -> "pd.DataFrame":
        """The metadata, X and Y side by side."""
        return self.metadata.join([table for table in (self.x, self.y) if table is not None])


@takes_parameters(SimulateRequest)
def simulate(request: SimulateRequest) -> Simulation:
    """Draw one study from a scenario, and write x.csv, y.csv and metadata.csv into `out_dir` if it is given.

    `list_scenarios` gives the scenarios, the meaning of their `effect`, and their further parameters.
    """
    seed, staged = int(_SEED.read(request.seed)), stage(request)
    setting = configure(staged.scenario, samples=request.samples, effect=request.effect, **request.parameters)
    draw = setting.draw(np.random.default_rng(seed))
    x, y, metadata = labelled(draw)
    changed = None
    if y is not None and draw.changed_pairs is not None:
        changed = tuple((x.columns[i], y.columns[j]) for i, j in draw.changed_pairs)
    tables = {"x": x, "y": y, "metadata": metadata}
    planted = None
    if draw.changed_features is not None:
        planted = {
            side: tuple(names[column] for column in draw.changed_features.get(side, ()))
            for side, names in draw.features.items()
        }
    files = {} if request.out_dir is None else _write(tables, request)
    paths = {name: str(path) for name, path in files.items()}
    rows = [
        {"table": name, "path": paths.get(name), "samples": len(table), "columns": table.shape[1]}
        for name, table in tables.items()
        if table is not None
    ]
    options = {"scenario": request.scenario, "samples": setting.sizes, "effect": setting.effect, "seed": seed}
    diagnostics = {
        "changed_pairs": changed,
        "changed_features": planted,
        "analyse_with": _command(staged, draw, paths, metadata) if paths else None,
    }
    return Simulation(
        "simulate",
        rows,
        None,
        {**options, **setting.parameters},
        staged.study,
        diagnostics=diagnostics,
        notes=staged.notes,
        x=x,
        y=y,
        metadata=metadata,
        changed_pairs=changed,
        changed_features=planted,
        files=tuple(files.values()),
    )


def list_scenarios(only: str | None = None) -> Result:
    """A row for each parameter of each scenario, or of one. They begin with `samples` and `effect`."""
    if only is not None:
        require_choice("The scenario", only, SCENARIOS)
    rows = [
        {
            "scenario": scenario.name,
            "question": scenario.question,
            "description": scenario.description,
            "transform": scenario.transform,
            "parameter": one.name,
            "default": one.default,
            "meaning": one.meaning,
            "allowed": one.allowed,
        }
        for scenario in SCENARIOS.values()
        if only in (None, scenario.name)
        for one in (samples_parameter(scenario), scenario.effect, *scenario.parameters)
    ]
    return Result("simulate", rows, None, {"list": True, "scenario": only})


def _command(staged: Staged, draw: Draw, paths: Mapping[str, str], metadata: "pd.DataFrame") -> str:
    """The command that puts the question to the files, with their design and preparation."""
    words, inputs = ["kerdaa", staged.question], inputs_of(staged.question, draw, staged.scenario.transform)
    for name, path in paths.items():
        if name in inputs or (name == "metadata" and not metadata.empty):
            words += [f"--{name}", path]
    columns = {"subject": "--subject", "batch": "--strata"}
    if "group" in inputs:
        columns["group"] = "--group"
    if staged.question == "ksample":
        columns["group2"] = "--group"
    for column in metadata:
        words += [columns[column], column] if column in columns else []
    if staged.question == "test" and metadata["group"].nunique() > 2:
        words += ["--levels", ",".join(sorted(set(metadata["group"])))]
    if covariates := [column for column in metadata if column.startswith("covariate")]:
        words += ["--adjust", ",".join(covariates)]
    for option in declared(YOptions):
        if isinstance(value := inputs.get(option.name), str) and value != option.default:
            words += [option.flag, value]
    return shlex.join(words)


def labelled(draw: Draw) -> tuple["pd.DataFrame", "pd.DataFrame | None", "pd.DataFrame"]:
    """A draw's X, Y and metadata, with names for its samples, features and levels."""
    import pandas as pd

    ids = pd.Index(_names("S", len(draw.x)), name="sample")
    columns: dict[str, np.ndarray] = {}
    for name, codes in zip(("group", "group2"), draw.factors, strict=False):
        columns[name] = lettered(codes)
    if draw.subject is not None:
        columns["subject"] = _names("P", draw.subject.max() + 1)[draw.subject]
    if draw.strata is not None:
        columns["batch"] = _names("batch", draw.strata.max() + 1)[draw.strata]
    if draw.covariates is not None:
        columns.update(
            zip(_names("covariate", draw.covariates.shape[1]).tolist(), draw.covariates.T, strict=True)
        )
    x = pd.DataFrame(draw.x, ids, draw.features.get("x") or _names("x", draw.x.shape[1]))
    y = (
        None
        if draw.y is None
        else pd.DataFrame(draw.y, ids, draw.features.get("y") or _names("y", draw.y.shape[1]))
    )
    return x, y, pd.DataFrame(columns, ids)


def lettered(codes: np.ndarray) -> np.ndarray:
    """The names of a factor's levels: A, B and so on."""
    return np.array(list(ascii_uppercase))[codes]


def _names(prefix: str, count: int) -> np.ndarray:
    """Numbered names, padded so that they sort as text in their own order."""
    width = len(str(count))
    return np.array([f"{prefix}{number:0{width}}" for number in range(1, count + 1)])


def _write(tables: Mapping[str, "pd.DataFrame | None"], request: SimulateRequest) -> dict[str, Path]:
    """Write every table aside, and move them into place only when all are complete."""
    folder = Path(from_home(str(request.out_dir)))
    given = (request.x, request.y, request.metadata, request.x_annotations, request.y_annotations)
    inputs = {os.path.realpath(from_home(str(one))) for one in given if is_path(one)}
    paths = {name: folder / f"{name}.csv" for name in tables}
    present = {name: table for name, table in tables.items() if table is not None}
    try:
        for path in paths.values():
            if path.is_dir():
                raise InputError(f"{path} is a folder.", "Choose another --out-dir.")
            if os.path.realpath(path) in inputs:
                raise InputError(f"{path} is one of the inputs.", "Choose another --out-dir.")
            if os.path.lexists(path) and not request.overwrite:
                raise InputError(f"{path} already exists.", "Choose another --out-dir, or pass --overwrite.")
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".kerdaa-") as aside:
            for name, table in present.items():
                table.to_csv(Path(aside, paths[name].name), lineterminator="\n")
            # Sample IDs repeat between studies, so a table left from another would join without complaint.
            for path in paths.values():
                path.unlink(missing_ok=True)
            for name in present:
                Path(aside, paths[name].name).replace(paths[name])
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write there ({error.strerror}).", "Choose another --out-dir."
        ) from error
    return {name: paths[name] for name in present}
