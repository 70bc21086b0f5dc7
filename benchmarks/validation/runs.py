"""Rejection rates, kept on disk once known, and comparisons that allow for their Monte Carlo error."""

import hashlib
import json
import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import kerdaa_cli as kerdaa
from kerdaa_cli.analysis.power import dataset
from kerdaa_cli.analysis.staging import analyse_draw
from kerdaa_cli.results import Row, plain
from kerdaa_cli.simulation.scenarios import configure

ALPHA = 0.05
PERMUTATIONS = 199
CLEAR = 3  # standard errors; the page makes hundreds of comparisons


@dataclass(frozen=True)
class Runs:
    """`cache` is None where nothing is kept. A `quick` run has one data set a point and thinned grids."""

    folder: Path
    cache: Path | None
    recompute: bool
    quick: bool
    studies: Path | None
    seconds: dict[str, float] = field(default_factory=dict)

    def count(self, datasets: int) -> int:
        return 1 if self.quick else datasets

    def thinned(self, values: Sequence[Any]) -> list[Any]:
        return [values[0], values[-1]] if self.quick else list(values)

    def kept(self, compute: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """The function's value, computed unless an earlier run left it in the cache."""
        call = json.dumps([compute.__name__, arguments, options], sort_keys=True, default=str)
        path = self.cache / f"{hashlib.sha256(call.encode()).hexdigest()}.json" if self.cache else None
        if path and path.exists() and (call in self.seconds or not self.recompute):
            entry = json.loads(path.read_text())
        else:
            print(call, file=sys.stderr)
            start = time.process_time()
            entry = {"value": plain(compute(*arguments, **options)), "seconds": time.process_time() - start}
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.with_suffix(".part").write_text(json.dumps(entry))
                path.with_suffix(".part").replace(path)
        self.seconds[call] = entry["seconds"]
        return entry["value"]

    def power(self, scenario: str, methods: Sequence[str], datasets: int, **values: Any) -> list[Row]:
        """The rows of `kerdaa power`."""
        options = {"datasets": self.count(datasets), "permutations": PERMUTATIONS, "alpha": ALPHA} | values
        return [row for name in methods for row in self.kept(_power_rows, scenario, method=name, **options)]

    def components(self, scenario: str, datasets: int, options: Row, **values: Any) -> dict[str, Row]:
        """A rate for each "kernel/component" of a method, on the data sets of `power`."""
        options = {"permutations": PERMUTATIONS, **options}
        return self.kept(_component_rates, scenario, self.count(datasets), options, values)


def _power_rows(scenario: str, **options: Any) -> Sequence[Row]:
    return kerdaa.power(scenario, threads=1, **options).results


def _component_rates(scenario: str, datasets: int, options: Row, values: Row) -> dict[str, Row]:
    setting = configure(scenario, **values)
    p_values: dict[str, list[float]] = {}
    for number in range(datasets):
        draw, seed = dataset(setting, 0, number)
        question, transform = setting.scenario.question, setting.scenario.transform
        for row in analyse_draw(question, draw, transform=transform, seed=seed, threads=1, **options).results:
            p_values.setdefault(f"{row['kernel']}/{row['component']}", []).append(row["p_value"])
    return {name: rate(sum(p <= ALPHA for p in found), datasets) for name, found in p_values.items()}


def rate(rejected: float, datasets: int) -> Row:
    return {"power": rejected / datasets, "rejected": rejected, "datasets": datasets}


def pooled(rows: Sequence[Row]) -> Row:
    """The rate over all the data sets of several rows."""
    return rate(sum(row["rejected"] for row in rows), sum(row["datasets"] for row in rows))


def gap(a: Row, b: Row) -> float:
    """a − b in standard errors, as if their data sets were independent. Shared ones make it cautious."""
    share = pooled([a, b])["power"]
    variance = share * (1 - share) * (1 / a["datasets"] + 1 / b["datasets"])
    return (a["power"] - b["power"]) / math.sqrt(variance) if variance else 0.0


def above(a: Row, b: Row) -> bool:
    return gap(a, b) > CLEAR


def inflated(row: Row) -> bool:
    """Whether a true null is rejected clearly more often than α."""
    return row["power"] > ALPHA + CLEAR * math.sqrt(ALPHA * (1 - ALPHA) / row["datasets"])
