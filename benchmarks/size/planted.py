"""Public studies with a known truth, made by the scenario `planted`."""

import os
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas

import kerdaa_cli as kerdaa
from benchmarks.markdown import table
from benchmarks.size.sources import HE, KIM, SINHA
from kerdaa_cli.analysis.staging import analyse_draw, inputs_of, stage
from kerdaa_cli.requests import ScenarioRequest
from kerdaa_cli.simulation.scenarios import configure

SIZES = {KIM: (60, 80), SINHA: (55, 70), HE: (35, 45)}
LEVELS = {KIM: ("Carcinoma", "Control"), SINHA: ("1", "0")}
LEAST_PREVALENCE, MOST_FEATURES = 0.05, 600
PERMUTATIONS = 99  # for the changes
NULLS = {
    "nothing": {"change": "nothing"},
    "10× shallower": {"change": "shallower", "effect": 0.9},
    "30% of taxa 10× rarer": {"change": "rarer", "effect": 0.9},
    "metabolites' spread": {"change": "spread", "effect": 0.4},
    "30% of metabolites half undetected": {"change": "undetected", "effect": 0.5},
}
REAL_GROUPS = {"the real groups' margins": "real-margins", "the real groups, unlinked": "real-unlinked"}
CHANGES = {
    "half of the samples unlinked": {"effect": 0.5},
    "40 metabolites unlinked": {"effect": 1, "module": 40},
    "8 metabolites unlinked": {"effect": 1, "module": 8},
    "20 taxa unlinked": {"effect": 1, "x_module": 20},
    "new link of 5 taxa, 15 metabolites": {"change": "new-link", "effect": 0.8, "x_module": 5, "module": 15},
    "new link of 1 taxon, 1 metabolite": {"change": "new-link", "effect": 0.8, "x_module": 1, "module": 1},
}
LOCAL = [name for name, change in CHANGES.items() if {"module", "x_module"} & set(change)]


@cache
def public(study):
    """Taxa (as counts if there are any), metabolites and groups, for one sample of each subject."""
    folder = Path(os.environ["KERDAA_STUDIES"]) / study
    sheet = pandas.read_csv(folder / "metadata.tsv", sep="\t", dtype=str)
    sheet = sheet.sample(frac=1, random_state=0).drop_duplicates("Subject")

    def commonest(path):
        frame = pandas.read_csv(path, sep="\t", dtype={"Sample": str}, index_col="Sample")
        values = frame.loc[sheet["Sample"]].fillna(0).to_numpy(float)
        prevalence = np.mean(values != 0, axis=0)
        leading = np.sort(np.argsort(-prevalence, kind="stable")[:MOST_FEATURES])
        return values[:, leading[prevalence[leading] >= LEAST_PREVALENCE]]

    counts = folder / "genera.counts.tsv"
    x = commonest(counts).round() if counts.exists() else commonest(folder / "genera.tsv")
    return x, commonest(folder / "mtb.tsv"), sheet["Study.Group"].str.strip().to_numpy(str)


@cache
def _scenario(study):
    return stage(ScenarioRequest("planted", *public(study)[:2])).scenario


@cache
def _with_real_groups(study):
    """The random samples come from the whole study, and so from a third group too."""
    x, y, groups = public(study)
    others = [level for level in np.unique(groups) if level not in LEVELS[study]]
    return stage(ScenarioRequest("planted", x, y, groups, levels=[*LEVELS[study], *others])).scenario


def _draw(study, values, rng):
    if values.get("change") in REAL_GROUPS.values():
        return configure(_with_real_groups(study), **values).draw(rng)
    return configure(_scenario(study), samples=SIZES[study], **values).draw(rng)


def _short(study):
    return study.partition("_")[0]


def planted_nulls(run):
    def analyse(study, values, rng, **settings):
        return analyse_draw("test", _draw(study, values, rng), **settings)

    rows = []
    for study in SIZES:
        nulls = NULLS | {name: {"change": change} for name, change in REAL_GROUPS.items() if study in LEVELS}
        for null, values in nulls.items():
            if values["change"] == "shallower" and public(study)[0].max() <= 1:
                continue  # shares have no depth to lose
            name = f"{_short(study)}: {null}"
            overall, components = run.components(name, partial(analyse, study, values), 2000)
            worst = max(components, key=lambda part: np.mean(components[part] <= 0.05))
            rates = run.rate(name, overall, 0.05, high=0.065), run.rate(name, overall, 0.01, high=0.018)
            highest = run.rate(f"{name}, {worst}", components[worst], high=0.075)
            rows.append([name, *rates, f"{highest} ({worst})"])
    return table(["True null", "At 0.05", "At 0.01", "Worst component at 0.05"], rows)


def _planted(draw, result, side):
    names = getattr(result.study, side).read.features  # of every column, kept or not
    return {names[column] for column in draw.changed_features[side]}


def planted_changes(run):
    """Power, and whether the features that `changes` names were planted, in a table that had any."""

    def outcome(study, values, rng, **settings):
        draw = _draw(study, values, rng)
        result = analyse_draw("test", draw, **settings | {"permutations": PERMUTATIONS})
        published = analyse_draw("test", draw, method="song-wu", permutations=0, threads=1)
        planted = {(side, name) for side in draw.changed_features for name in _planted(draw, result, side)}
        named = [
            {(side, name) for side in draw.changed_features for name in change[f"{side}_features"]}
            for change in result.changes
        ]
        leading, every = next(filter(None, named), set()), set().union(*named)
        counts = [len(features) for some in (leading, every) for features in (some & planted, some)]
        return result.p_value <= 0.05, published.p_value <= 0.05, *counts

    def share(planted, named):
        return f"{planted / named:.0%}" if named else "–"

    rows, powers, counts = [], [], []
    for change, values in CHANGES.items():
        for study in SIZES:
            name = f"{_short(study)}: {change}"
            found = np.array(run.results(name, partial(outcome, study, values), 200))
            powers.append(found[:, :2].mean(axis=0))
            counts.append(found[:, 2:].sum(axis=0) * (change in LOCAL))
            rows.append(
                [
                    name,
                    *(f"{power:.2f}" for power in powers[-1]),
                    *map(share, counts[-1][::2], counts[-1][1::2]),
                ]
            )
            print(*rows[-1], flush=True)
    means, totals = np.mean(powers, axis=0), np.sum(counts, axis=0)
    rows.append(
        [f"All {len(rows)}", *(f"{mean:.2f}" for mean in means), *map(share, totals[::2], totals[1::2])]
    )
    return table(
        ["Change", "Default", "`song-wu`", "Planted, of the first module named", "Of all named"], rows
    )


def planted_scan(run):
    """The table that was changed is scanned, and a discovery has a q-value of 0.05 or less."""

    def outcome(study, values, rng, **settings):
        draw, side = _draw(study, values, rng), "y" if "module" in values else "x"
        result = kerdaa.scan(**inputs_of("test", draw, "auto"), by=side, **settings)
        found = {row["feature"] for row in result.results if row["q_value"] <= 0.05}
        planted = _planted(draw, result, side)
        return len(found - planted) / max(len(found), 1), len(found & planted) / len(planted)

    rows, means = [], []
    for change in LOCAL:
        for study in SIZES:
            name = f"{_short(study)}: {change}"
            means.append(np.mean(run.results(name, partial(outcome, study, CHANGES[change]), 200), axis=0))
            rows.append([name, *(f"{mean:.1%}" for mean in means[-1])])
            print(*rows[-1], flush=True)
    rows.append([f"All {len(rows)}", *(f"{mean:.1%}" for mean in np.mean(means, axis=0))])
    return table(["Change", "False discovery rate", "Planted features found"], rows)
