"""Numbers that only figures need. They are computed from the prepared study when a figure is drawn."""

import math
from dataclasses import dataclass

import numpy as np

from kerdaa_cli.data.study import Table
from kerdaa_cli.plan.checks import table_of
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.plan.drafting import draft
from kerdaa_cli.stats.adjustment.alignment import nuisance
from kerdaa_cli.stats.adjustment.covariates import basis, residual_points, residuals
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.geometry.ordination import principal_coordinates
from kerdaa_cli.stats.geometry.points import Points, measured

FOLDS = 11
COMPONENTS = 50  # of each table, among which the axes of association are sought
AXES_SAMPLES = 400  # in one group's picture
ORDINATION_SAMPLES = 2000
# Samples² × features that take a fraction of a second: Bray–Curtis is no matrix product, so it gets less.
WORK = {"euclidean": 8e9, "jaccard": 8e9, "bray-curtis": 8e8, "precomputed": math.inf}


@dataclass(frozen=True, eq=False)
class AxisScores:
    """Where the samples in `rows` fall on the leading axes of association, with mean 0 and variance 1."""

    rows: np.ndarray
    x: np.ndarray
    y: np.ndarray
    units: int  # the independent subjects, or else samples, among them

    @property
    def correlation(self) -> float:
        return float(np.mean(self.x * self.y))

    @property
    def chance(self) -> float:
        """About the 95% range of `correlation` for independent tables."""
        return min(2 / math.sqrt(self.units), 1)


@dataclass(frozen=True, eq=False)
class Ordination:
    """The samples in `rows` on one or two principal coordinates, and their shares of the variance."""

    rows: np.ndarray
    coordinates: np.ndarray
    shares: np.ndarray


def association_axes(plan: Plan, rows: np.ndarray, pictures: int = 1) -> AxisScores | None:
    """The X and Y directions of greatest covariance among these samples, by cross-fitting.

    Axes that were fitted to the samples they show would line up even independent tables, if those have many
    features. So each sample is placed on axes fitted to others, none of them from its own subject.
    The work is shared among that many `pictures`. None where too little variation is left to fit any axis.
    """
    tables = plan.study.x, table_of(plan.study, "y")
    rows = _thinned(rows, min(AXES_SAMPLES, *(_affordable(table, 2 * pictures) for table in tables)))
    design = draft(plan.study, plan.settings).design.take(
        rows
    )  # of the samples, even where a test averaged them
    q = nuisance(np.zeros(len(rows), dtype=int), design)
    x, y = (
        principal_coordinates(residual_points(_points(table, rows), q), COMPONENTS)[0] for table in tables
    )
    subjects = design.subject_codes
    folds = np.random.default_rng(0).permutation(subjects.max() + 1)[subjects] % FOLDS
    if not (x.size and y.size and folds.max() > 1):
        return None
    scores = _cross_fitted(x, y, folds, q)
    scores -= scores.mean(axis=1, keepdims=True)
    spread = scores.std(axis=1, keepdims=True)
    if not spread.all():
        return None
    scores /= spread
    return AxisScores(rows, scores[0], scores[1], int(subjects.max()) + 1)


def _cross_fitted(x: np.ndarray, y: np.ndarray, folds: np.ndarray, q: np.ndarray | None) -> np.ndarray:
    """Each fold on the axes of the half of the folds that follows it, in a circle.

    No two folds then fit each other's axes. If they did, a covariance near 0 in all the samples would give
    each fold the opposite slope to the rest, and the picture a falling line.
    """
    scores, first, count = np.zeros((2, len(x))), None, folds.max() + 1
    for fold in range(count):
        held = folds == fold
        fit = ~held & ((folds - fold) % count < count / 2)
        # Both tables inherit the projection of the whole sample, which would carry over to the held-out
        # rows as an association. Fitting it again within the fitting rows cuts that link.
        own = basis(np.ones(np.count_nonzero(fit)) if q is None else q[fit])
        left, sizes, right = np.linalg.svd(residuals(x[fit], own).T @ residuals(y[fit], own))
        if not sizes[0]:
            continue
        u, v = left[:, 0], right[0]
        if first is None:
            first = u * np.sign(u[np.abs(u).argmax()])
        scores[:, held] = math.copysign(1, u @ first) * np.array([x[held] @ u, y[held] @ v])
    return scores


def ordination(plan: Plan) -> Ordination:
    """Principal coordinates of X, free of any covariates, as a k-sample test sees it. No label is used."""
    study = plan.study
    rows = _thinned(np.arange(len(study.ids)), min(ORDINATION_SAMPLES, _affordable(study.x, 1)))
    points = Pairing(_points(study.x, rows), [], plan.design.take(rows)).x
    return Ordination(rows, *principal_coordinates(points, 2))


def _affordable(table: Table, shared_among: int) -> int:
    samples = math.sqrt(WORK[table.metric] / shared_among / table.values.shape[1])
    return int(np.clip(samples, 100, len(table.values) + 100))


def _thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def _points(table: Table, rows: np.ndarray) -> Points:
    values = table.values[np.ix_(rows, rows) if table.metric == "precomputed" else rows]
    return measured(values, table.metric, table.source.name)
