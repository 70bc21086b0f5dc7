"""The error rates and the power of `kerdaa pairs` and `kerdaa scan`."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import kerdaa_cli as kerdaa
from benchmarks.markdown import table as markdown
from kerdaa_cli.analysis.problems import features_of

DATASETS = {"pairs": 2000, "scan": 1000}
BOUNDS = {"q": 0.12, "family-wise": 0.07}
RULES = {"q": "q ≤ 0.1", "family-wise": "family-wise p ≤ 0.05", "Fisher": "Fisher's z, q ≤ 0.1"}
PLANTED = 4
SHAPES = {"pairs": (70, 70), "scan": (8, 30)}  # features of X and Y
AS_GIVEN = {"x_transform": "none", "y_transform": "none"}


@dataclass(frozen=True)
class Data:
    """The first PLANTED features of Y changed with the same features of X, if anything did."""

    x: pd.DataFrame
    y: pd.DataFrame
    group: pd.Series
    design: dict[str, pd.Series] = field(default_factory=dict)


def simulated(command: str, seed: int, strength: float, **parameters: object) -> Data:
    p, q = SHAPES[command]
    setting = {"features": p, "y_features": q, "planted": PLANTED, "dependence": -strength} | parameters
    study = kerdaa.simulate("planted-pairs", effect=2 * strength, seed=seed, **setting)
    design = {"subject": study.metadata["subject"]} if "subject" in study.metadata else {}
    return Data(study.x, study.y, study.metadata["group"], design)


def shifted(command: str, seed: int, strength: float) -> Data:
    data = simulated(command, seed, strength, samples=(20, 40))
    x, y = (
        table.mul(1 + (data.group == "B"), axis=0).add(3 * (data.group == "B"), axis=0)
        for table in (data.x, data.y)
    )
    return replace(data, x=x, y=y)


def detected_less(command: str, seed: int, strength: float) -> Data:
    """80% zeros in A, and 40% in B."""
    data = simulated(command, seed, strength, samples=(60, 30))
    limit = np.where(data.group == "A", 0.84, -0.25)
    x, y = (table.sub(limit, axis=0).clip(lower=0) for table in (data.x, data.y))
    return replace(data, x=x, y=y)


def by_design(command: str, seed: int, strength: float, *, scenario: str, **parameters: object) -> Data:
    """A scenario's null. In B, the planted features of Y are then mirrored, which reverses a correlation."""
    p, q = SHAPES[command]
    study = kerdaa.simulate(scenario, effect=0, dependence=0.8, features=q, seed=seed, **parameters)
    sheet, y = study.metadata, study.y.copy()
    design = {
        option: sheet[column]
        for option, column in (("subject", "subject"), ("strata", "batch"))
        if column in sheet
    }
    if scenario == "covariates":
        design["adjust"] = sheet.filter(like="covariate")
    if strength:
        # The covariates and batches must act alike in both groups, so only the rest is mirrored.
        nuisance = pd.get_dummies(sheet.filter(regex="group|batch|covariate")).to_numpy(float)
        first = y.iloc[:, :PLANTED].to_numpy()
        rest = first - nuisance @ np.linalg.lstsq(nuisance, first)[0]
        y.iloc[:, :PLANTED] = first - 2 * rest * (sheet["group"] == "B").to_numpy()[:, None]
    return Data(study.x.iloc[:, :p], y, sheet["group"], design)


def sparse_with_drugs(command: str, seed: int, strength: float) -> Data:
    """60% zeros, and three drugs with no effect that a third of A takes, and almost nobody in B."""
    data = simulated(command, seed, strength, samples=(30, 50), margin="zero-heavy")
    taken = np.random.default_rng(seed).random((80, 3)) < np.where(data.group == "A", 0.35, 0.03)[:, None]
    return replace(data, design={"adjust": taken * 1.0})


@cache
def public_tables(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Taxa and metabolites, as the commands see them by default."""
    folder = Path(os.environ["KERDAA_STUDIES"]) / name
    plan = kerdaa.inspect(folder / "genera.tsv", folder / "mtb.tsv").plan
    return features_of(plan, "x"), features_of(plan, "y")


def public(
    command: str, seed: int, strength: float, *, name: str, sizes: tuple[int, int], swap: bool = False
) -> Data:
    """Random groups and features of a public study. A planted feature keeps its values, in a new order."""
    rng, n = np.random.default_rng(seed), sum(sizes)
    tables = public_tables(name)[:: -1 if swap else 1]
    rows = rng.permutation(len(tables[0]))[:n]
    counts = (None, SHAPES["scan"][1]) if command == "scan" else SHAPES[command]
    x, y = (
        table[rows][:, rng.permutation(table.shape[1])[:count]]
        for table, count in zip(tables, counts, strict=True)
    )
    sign = np.repeat([-1, 1], sizes)
    for j in range(PLANTED if strength else 0):
        if command == "scan":  # against a whole real table, follow its main axis
            axis = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)[0][:, 0]
            leader = stats.norm.ppf(stats.rankdata(axis) / (n + 1))
        else:  # a fresh order, so that no other pair changes with this one
            leader = rng.normal(size=n)
            x[np.argsort(leader), j] = np.sort(x[:, j])
        follower = sign * strength * leader + np.sqrt(1 - strength**2) * rng.normal(size=n)
        y[np.argsort(follower), j] = np.sort(y[:, j])
    return Data(
        pd.DataFrame(x).add_prefix("x"),
        pd.DataFrame(y).add_prefix("y"),
        pd.Series(np.repeat(["A", "B"], sizes)),
    )


Maker = Callable[[str, int, float], Data]
SINHA, KIM = (partial(public, name=name) for name in ("SINHA_CRC_2016", "KIM_ADENOMAS_2020"))
CASES: dict[str, tuple[Maker, float]] = {  # and the planted correlation, which is − in A and + in B
    "20/60": (partial(simulated, samples=(20, 60)), 0.6),
    "8/12": (partial(simulated, samples=(8, 12)), 0.9),
    "60% zeros, 20/60": (partial(simulated, samples=(20, 60), margin="zero-heavy"), 0.7),
    "80% and 40% zeros, 60/30": (detected_less, 0.7),
    "other pairs at 0.8, 15/45": (partial(simulated, samples=(15, 45), background=0.8), 0.7),
    "B shifted and scaled, 20/40": (shifted, 0.6),
    "subjects, 20/25, 2 to 4 visits": (partial(simulated, samples=(20, 25), visits=2, extra_visits=2), 0.6),
    "subjects, 8/12, 4 visits": (partial(simulated, samples=(8, 12), visits=4), 0.9),
    "before and after, 25": (partial(by_design, scenario="paired", samples=25), 0.8),
    "batches, 32/32": (partial(by_design, scenario="batches", samples=32), 0.8),
    "covariates, 30/30": (partial(by_design, scenario="covariates", samples=30), 0.8),
    "60% zeros, uneven covariates, 30/50": (sparse_with_drugs, 0.7),
    "SINHA, 20/50": (partial(SINHA, sizes=(20, 50)), 0.6),
    "KIM, 20/50": (partial(KIM, sizes=(20, 50)), 0.6),
    "KIM swapped, 20/50": (partial(KIM, sizes=(20, 50), swap=True), 0.6),
}


def fisher_z(data: Data) -> set[tuple[str, str]]:
    """The usual analysis: Fisher's z on Spearman correlations, then Benjamini and Hochberg at 0.1."""
    z, variance = [], 0.0
    for level in "AB":
        own = (data.group == level).to_numpy()
        r, s = (stats.rankdata(table[own], axis=0) - (own.sum() + 1) / 2 for table in (data.x, data.y))
        r, s = (ranks / np.linalg.norm(ranks, axis=0).clip(1e-9) for ranks in (r, s))
        z.append(np.arctanh((r.T @ s).clip(-0.9999, 0.9999)))
        variance += 1 / (own.sum() - 3)
    q = stats.false_discovery_control(2 * stats.norm.sf(np.abs(z[0] - z[1]) / np.sqrt(variance)), axis=None)
    return {(data.x.columns[i], data.y.columns[j]) for i, j in np.argwhere(q.reshape(z[0].shape) <= 0.1)}


def discoveries(command: str, data: Data, **settings: int) -> dict[str, set]:
    """What each rule finds."""
    options = {**settings, **AS_GIVEN, **data.design}
    if command == "scan":
        rows = kerdaa.scan(data.x, data.y, data.group, **options).results
        return {"q": {row["feature"] for row in rows if row["q_value"] <= 0.1}}
    rows = kerdaa.pairs(data.x, data.y, data.group, top=200, **options).results
    found = {
        rule: {(row["x_feature"], row["y_feature"]) for row in rows if row[column] <= level}
        for rule, column, level in (("q", "q_value", 0.1), ("family-wise", "p_familywise", 0.05))
    }
    return {**found, "Fisher": fisher_z(data)}


def _rates(run, command: str, name: str, strength: float, datasets: int) -> pd.Series:
    """Each rule's error rate and power. With nothing planted, the FDR is the chance of any discovery."""

    def analyse(rng, **settings):
        data = CASES[name][0](command, int(rng.integers(2**32)), strength)
        changed = list(zip(data.x.columns, data.y.columns, strict=False))[: PLANTED if strength else 0]
        truth = set(changed) if command == "pairs" else {feature for _, feature in changed}
        record = {}
        for rule, found in discoveries(command, data, **settings).items():
            false = len(found - truth)
            record[rule, "error"] = false > 0 if rule == "family-wise" else false / max(len(found), 1)
            record[rule, "power"] = len(found & truth) / PLANTED
        return record

    return pd.DataFrame(run.results(f"{command} {name} {strength}", analyse, datasets)).astype(float).mean()


def _table(run, command: str, rules: list[str]) -> str:
    """A row for each case and rule."""
    rows = []
    for name, (_, strength) in CASES.items():
        null = _rates(run, command, name, 0, DATASETS[command])
        planted = _rates(run, command, name, strength, DATASETS[command] // 2)
        for rule in rules:
            errors = (
                run.share_of(f"{command} {name}, {rule}", found[rule, "error"], high=BOUNDS.get(rule, 1))
                for found in (null, planted)
            )
            case = f"{name}; ρ = {strength}" if rule == rules[0] else ""
            rows.append([case, RULES[rule], *errors, f"{planted[rule, 'power']:.0%}"])
    return markdown(
        ["Data", "Rule", "Errors when nothing changed", "Errors when four did", "Changes found"], rows
    )


def pairs(run):
    return _table(run, "pairs", list(RULES))


def scan(run):
    return _table(run, "scan", ["q"])
