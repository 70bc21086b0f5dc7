"""Sources of data sets. Each is a function from a random generator to a draw."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import kerdaa_cli as kerdaa
from kerdaa_cli.simulation.model import Draw
from kerdaa_cli.simulation.scenarios import configure

SINHA, KIM = "SINHA_CRC_2016", "KIM_ADENOMAS_2020"
HE, KOSTIC = "HE_INFANTS_MFGM_2019", "KOSTIC_INFANTS_DIABETES_2015"


def simulated(scenario, **parameters):
    return configure(scenario, **{"effect": 0, **parameters}).draw


@cache
def _public(name, taxa="genera.tsv", **options):
    folder = Path(os.environ["KERDAA_STUDIES"]) / name
    files = {"x": folder / taxa, "y": folder / "mtb.tsv", "metadata": folder / "metadata.tsv"}
    return kerdaa.inspect(
        **files, x_transform="none", y_transform="none", missing="half-min", **options
    ).study


def random_groups(name, sizes):
    """Samples of a public study, split at random."""

    def draw(rng):
        study = _public(name)
        rows = rng.choice(len(study.ids), sum(sizes), replace=False)
        return Draw(study.x.values[rows], study.y.values[rows], (np.repeat([0, 1], sizes),))

    return draw


def random_subjects(name):
    """A public study whose subjects are split into two halves at random."""

    def draw(rng):
        study = _public(name, subject="Subject")
        halves = rng.permutation(len(study.subject.levels)) % 2
        return Draw(study.x.values, study.y.values, (halves[study.subject.codes],), study.subject.codes)

    return draw


def half_as_deep(name, size):
    """Two random groups of a public study, one with half of its reads dropped."""

    def draw(rng):
        counts = _public(name, "genera.counts.tsv").x.values
        counts = counts[rng.choice(len(counts), 2 * size, replace=False)].astype(int)
        counts[size:] = rng.binomial(counts[size:], 0.5)
        return Draw(counts, None, (np.repeat([0, 1], size),))

    return draw


def one_community(rng):
    """Near-identical communities, so that sequencing noise is most of the variation; B is twice as deep."""
    group = np.repeat([0, 1], 50)
    shares = rng.dirichlet(5000 * rng.dirichlet(np.full(100, 0.5)) + 1e-3, len(group))
    return Draw(rng.multinomial(5000 * (1 + group), shares), None, (group,))


def with_scaled_batch(source):
    def draw(rng):
        made = source(rng)
        scale = 1 + 2 * made.strata[:, None]
        return replace(made, x=made.x * scale, y=made.y * scale)

    return draw


def with_subject_batches(source):
    """Subjects lie in two shifted batches that hold unequal shares of the groups."""

    def draw(rng):
        made = source(rng)
        strata = ((made.subject % 4 == 0) ^ (made.group == 1)) * 1
        return replace(made, x=made.x + 2 * strata[:, None], y=made.y + 2 * strata[:, None], strata=strata)

    return draw


def with_subject_covariate(source):
    """A covariate of the subjects tracks the group and drives both tables."""

    def draw(rng):
        made = source(rng)
        age = (rng.normal(size=made.subject.max() + 1)[made.subject] + made.group)[:, None]
        x, y = (table + age * rng.normal(size=table.shape[1]) for table in (made.x, made.y))
        return replace(made, x=x, y=y, covariates=age)

    return draw


def with_single_controls(source):
    """B's subjects keep only their first sample."""

    def draw(rng):
        made = source(rng)
        kept = (made.group == 0) | (np.diff(made.subject, prepend=-1) != 0)
        return Draw(made.x[kept], made.y[kept], (made.group[kept],), made.subject[kept])

    return draw


def as_matched_pairs(source):
    def draw(rng):
        made = source(rng)
        return replace(made, subject=None, strata=made.subject)

    return draw


def with_sites(source, adjusted=False):
    """A comes from 2 shifted sites, and B from those and 6 more."""

    def draw(rng):
        made = source(rng)
        site = np.arange(len(made.x)) % np.where(made.group, 8, 2)
        x, y = (table + rng.normal(size=(8, table.shape[1]))[site] for table in (made.x, made.y))
        design = {"covariates": np.eye(8)[site, 1:]} if adjusted else {"strata": site}
        return replace(made, x=x, y=y, **design)

    return draw


def deeper_in_a_batch(option):
    """One community in two batches, one five times as deep, which split the groups 30/10 and 10/30."""

    def draw(rng):
        group, batch = np.repeat([0, 1, 0, 1], [30, 10, 10, 30]), np.repeat([0, 1], 40)
        shares = rng.dirichlet(5000 * rng.dirichlet(np.full(100, 0.5)) + 1e-3, len(group))
        design = {"strata": batch} if option == "strata" else {"covariates": batch[:, None] * 1.0}
        return Draw(rng.multinomial(2000 + 8000 * batch, shares), None, (group,), **design)

    return draw


def deeper_afterwards(rng):
    """25 subjects whose depths vary widely, each twice as deep the second time."""
    subject, group = np.divmod(np.arange(50), 2)
    shares = rng.dirichlet(2000 * rng.dirichlet(np.full(100, 0.5)) + 1e-3, 25)[subject]
    depths = (2000 * rng.lognormal(size=25)[subject] * (1 + group)).astype(int)
    return Draw(rng.multinomial(depths, shares), None, (group,), subject)
