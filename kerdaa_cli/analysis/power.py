"""How often would a method reject? Simulated studies, analysed by the functions that users call."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from numbers import Real
from typing import Any

import numpy as np

from kerdaa_cli.analysis.simulate import lettered
from kerdaa_cli.analysis.staging import QUESTIONS, analyse_draw, stage
from kerdaa_cli.errors import InputError, require_choice
from kerdaa_cli.options import takes_parameters
from kerdaa_cli.plan.catalogue import METHODS, Null
from kerdaa_cli.plan.checks import STATISTICS_BYTES
from kerdaa_cli.requests import PowerRequest
from kerdaa_cli.results import Result, Row
from kerdaa_cli.runtime.work import WATCHER, spans, using
from kerdaa_cli.runtime.workers import distribute
from kerdaa_cli.simulation.model import Draw, Setting
from kerdaa_cli.simulation.sweeps import grid, point
from kerdaa_cli.stats.differential.normal_fit import NORMAL

UNPERMUTED = {name for name, method in METHODS.items() if method.null is Null.FORMULA}
TAIL_LABELLINGS = 20  # in the rejection region, by default
BATCH = 5  # data sets a task
MAX_DATASETS = 1_000_000
TABLE_COPIES = 20  # that an analysis holds at its peak, as ranks, modules and predictions

Verdict = bool | str  # whether a method rejected, or why it had no p-value


@dataclass(frozen=True)
class _Sweep:
    question: str
    methods: tuple[str, ...]
    permutations: int
    seed: int
    alpha: float
    points: Sequence[Setting]


@takes_parameters(PowerRequest)
def power(request: PowerRequest) -> Result:
    """The share of simulated studies in which each method has p ≤ `alpha`, as `kerdaa power` gives it.

    `samples`, `effect` and the scenario's further parameters each take one value or several, and every
    combination is run.
    """
    method, datasets = request.method, request.datasets
    named = [] if method is None else [method] if isinstance(method, str) else list(method)
    staged = stage(request, named)
    scenario = staged.scenario.name
    points, varied = grid(
        staged.scenario, samples=request.samples, effect=request.effect, **request.parameters
    )
    if datasets * len(points) > MAX_DATASETS:
        raise InputError(
            f"That is {datasets * len(points):,} data sets in all, and the limit is {MAX_DATASETS:,}.",
            "Lower --datasets, or use a coarser grid.",
        )
    sweep = _sweep(points, named, staged.question, request.alpha, request.permutations, request.seed)
    methods = sweep.methods
    batches = list(product(range(len(points)), spans(datasets, BATCH)))
    found = distribute(
        _batch,
        sweep,
        batches,
        workers=request.workers,
        scheduler=request.scheduler,
        threads=request.threads,
        label="Simulating",
        task_bytes=max(_task_bytes(setting, sweep) for setting in points),
    )
    tallies: dict[tuple[str, int], Counter[Verdict]] = {
        key: Counter() for key in product(methods, range(len(points)))
    }
    for verdicts, (index, _) in zip(found, batches, strict=True):
        for name, verdict in verdicts:
            tallies[name, index][verdict] += 1
    rows = [
        {"scenario": scenario, "method": name, **point(points[index], varied), **_rate(tally)}
        for (name, index), tally in tallies.items()
    ]
    notes = _notes(sweep, tallies)
    if all(row["power"] is None for row in rows):
        raise InputError(notes[0], "Choose another --method, more --samples, or other parameters.")
    options = {
        "scenario": scenario,
        "question": sweep.question,
        "methods": methods,
        "datasets": datasets,
        "alpha": sweep.alpha,
        "permutations": 0 if UNPERMUTED.issuperset(methods) else sweep.permutations,
        "seed": sweep.seed,
        "transform": points[0].scenario.transform,
        "parameters": {name: value for name, value in points[0].parameters.items() if name not in varied},
    }
    return Result("power", rows, None, options, staged.study, notes=[*staged.notes, *notes])


def dataset(setting: Setting, seed: int, number: int) -> tuple[Draw, int]:
    """A run's data set of that number, and the seed for its permutations."""
    rng = np.random.default_rng([seed, number])
    permutation_seed = int(rng.integers(2**32))
    return setting.draw(rng), permutation_seed


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's 95% score interval for a binomial share."""
    z2 = NORMAL.inv_cdf(0.975) ** 2

    def lower(k: int) -> float:
        return (
            (k + z2 / 2 - math.sqrt(z2 * (k * (trials - k) / trials + z2 / 4))) / (trials + z2) if k else 0.0
        )

    return lower(successes), 1 - lower(trials - successes)


def _sweep(
    points: Sequence[Setting], named: Sequence[str], question: str, alpha: float, permutations: Any, seed: int
) -> _Sweep:
    if not isinstance(alpha, Real) or not 1e-6 <= alpha < 1:
        raise InputError(
            f"--alpha cannot be {alpha}.", "Give a level from 0.000001 to below 1, such as 0.05."
        )
    if permutations is None:
        permutations = math.ceil(TAIL_LABELLINGS / alpha) - 1
    known = QUESTIONS[question][1]
    methods = tuple(dict.fromkeys(named or [next(iter(known))]))
    for name in methods:
        require_choice("--method", name, known)
    if permutations and 1 / (permutations + 1) > alpha and not UNPERMUTED.issuperset(methods):
        raise InputError(
            f"With {permutations} permutations, no p-value can reach {alpha:g}.",
            "Leave out --permutations, or raise it.",
        )
    return _Sweep(question, methods, int(permutations), int(seed), float(alpha), points)


def _task_bytes(setting: Setting, sweep: _Sweep) -> int:
    """The peak of one data set: its tables in their several forms, and the method's matrices."""
    rows, columns = setting.shape
    matrices = max(METHODS[name].matrices + METHODS[name].matrices_per_thread for name in sweep.methods)
    return int(8 * rows * (TABLE_COPIES * columns + matrices * rows)) + STATISTICS_BYTES * sweep.permutations


def _batch(sweep: _Sweep, item: tuple[int, slice]) -> list[tuple[str, Verdict]]:
    setting, numbers = sweep.points[item[0]], item[1]
    draws = (dataset(setting, sweep.seed, number) for number in range(numbers.start, numbers.stop))
    with using(WATCHER, None):
        return [(name, _verdict(sweep, name, *drawn)) for drawn in draws for name in sweep.methods]


def _verdict(sweep: _Sweep, method: str, draw: Draw, seed: int) -> Verdict:
    try:
        result = analyse_draw(
            sweep.question,
            replace(draw, factors=tuple(map(lettered, draw.factors))),
            transform=sweep.points[0].scenario.transform,
            method=method,
            permutations=0 if method in UNPERMUTED else sweep.permutations,
            seed=seed,
            threads=1,
        )
    except InputError as error:
        return error.problem
    if result.p_value is None:
        return min(row["q_value"] for row in result.results if "q_value" in row) <= sweep.alpha
    return bool(result.p_value <= sweep.alpha)


def _rate(tally: Counter[Verdict]) -> Row:
    """A data set without a p-value is one where nothing was found. With none at all there is no rate."""
    datasets, rejected, defined = tally.total(), tally[True], tally[True] + tally[False]
    rate = (rejected / datasets, *wilson_interval(rejected, datasets)) if defined else (None,) * 3
    shares = dict(zip(("power", "lower", "upper"), rate, strict=True))
    return {"datasets": datasets, **shares, "rejected": rejected, "undefined": datasets - defined}


def _notes(sweep: _Sweep, tallies: Mapping[tuple[str, int], Counter[Verdict]]) -> list[str]:
    scenario = sweep.points[0].scenario
    notes = [
        note
        for method in sweep.methods
        for note in _undefined(method, (tally for (name, _), tally in tallies.items() if name == method))
    ]
    if sweep.question != scenario.question:
        pooled = " with the groups pooled" * (sweep.question == "hsic")
        notes.append(
            f"These are the rates of `kerdaa {sweep.question}`{pooled}. The effect of {scenario.name} is "
            f"that for `kerdaa {scenario.question}`; `kerdaa simulate --list` shows its other parameters."
        )
    if "anova" in sweep.methods:
        notes.append(f"anova rejects where any feature has a q-value of {sweep.alpha:g} or less.")
    return notes


def _undefined(method: str, tallies: Iterable[Counter[Verdict]]) -> list[str]:
    total: Counter[Verdict] = sum(tallies, Counter())
    causes = Counter({cause: count for cause, count in total.items() if isinstance(cause, str)})
    if not causes:
        return []
    count = f"{causes.total():,} of {total.total():,} data sets"
    return [f"{method} had no p-value for {count}. The commonest cause: {causes.most_common(1)[0][0]}"]
