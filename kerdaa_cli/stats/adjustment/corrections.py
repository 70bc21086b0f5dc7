"""How much more an observed statistic varies than its permutations do, where a design makes it so."""

import math
from itertools import combinations

import numpy as np

from kerdaa_cli.stats.adjustment.correction_kinds import Correction
from kerdaa_cli.stats.adjustment.covariates import basis, projected
from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.permutation.design import Design, Labellings, firsts, members

SAMPLED = 64  # labellings, for the surplus


def split_surplus(labellings: Labellings, q: np.ndarray, design: Design) -> float:
    """How many times more a difference of covariances varies for the observed groups than for mixed ones.

    Residuals that share a fitted effect carry less information together than apart, and a relabelling
    parts them. With Σ the covariance of the rows, the variance of Σ w·x·y is wᵀ(Σ∘Σ)w.
    """
    observed, n = labellings.observed, len(labellings.observed)
    units = np.arange(n) if labellings.subjects is None else labellings.subjects
    plain = ((units[:, None] == units) & (observed[:, None] == observed)) * 1.0
    labels = _sampled(labellings)
    z = (labels == np.arange(observed.max() + 1)[:, None, None]) * 1.0

    def variances(covariance: np.ndarray) -> np.ndarray:
        w = z / z.sum(axis=2, keepdims=True).clip(1)
        scale = np.sqrt(w[:, 0] @ covariance.diagonal()).clip(1e-9)[observed]  # each group is standardised
        covariance = covariance / scale / scale[:, None]
        for stratum in design.centred_strata:  # what no relabelling moves is no part of the test
            inside = design.stratum_codes == stratum
            w[..., inside] -= w[..., inside].mean(axis=2, keepdims=True)
        spread = w @ covariance**2
        return np.array(
            [np.vecdot(w[a] - w[b], spread[a] - spread[b]) for a, b in combinations(range(len(z)), 2)]
        )

    ratios = (variances(projected(plain, q)) + 1e-12) / (variances(plain) + 1e-12)
    return float(max((ratios[:, 0] / ratios.mean(axis=1)).max(), 1))


def visit_surplus(labellings: Labellings) -> float:
    """The same for a group whose subjects have more samples than others, if those are all alike."""
    labels, blocks = _sampled(labellings), labellings.blocks
    assert blocks is not None
    sizes, ratios = np.bincount(blocks), []
    for codes in labellings.cells.T:
        inside = codes[labels[:, firsts(blocks)]] == np.arange(codes.max() + 1)[:, None, None]
        samples, squares = (inside @ sizes).clip(1), inside @ sizes**2
        for a, b in combinations(range(len(inside)), 2):
            repeats = (squares[a] / samples[a] ** 2 + squares[b] / samples[b] ** 2) / (
                1 / samples[a] + 1 / samples[b]
            )
            ratios.append(repeats[0] / repeats.mean())
    return float(max(*ratios, 1))


def _sampled(labellings: Labellings) -> np.ndarray:
    """The observed labelling, then some from all over the list."""
    steps = np.unique(np.linspace(0, len(labellings) - 1, SAMPLED + 1).astype(int))
    return np.concatenate([labellings.rows(step, step + 1) for step in steps])


def rank_discount(labellings: Labellings) -> float:
    """What observed changes of correlation are multiplied by before they are set against the null.

    Ranking within a group of G subjects takes a share 1/G of their variation out of the mixed groups.
    Where subjects have several samples, ranking afresh does not bring all of it back.
    """
    kept = 1.0
    if labellings.subjects is not None:
        kept -= 1 / min(len(np.unique(labellings.subjects[own])) for own in members(labellings.observed))
    return math.sqrt(kept / labellings.surplus)


def lost_freedom(design: Design) -> float:
    """Degrees of freedom before the covariates over those after, among samples or among subjects.

    Adjusted tables lie in one smaller space, so they agree by chance more than a permutation lets them.
    """
    if Correction.WIDENED_NULL not in design.corrections:
        return 1
    subjects = members(design.subject_codes)

    def freedom(b: np.ndarray) -> np.ndarray:
        fitted = sum(np.sum(b[own].sum(axis=0) ** 2) / len(own) for own in subjects)
        return np.array([len(b) - b.shape[1], len(subjects) - fitted])

    before, after = freedom(basis(one_hot(design.stratum_codes))), freedom(basis(*design.nuisance_columns))
    return float(np.max(before / after.clip(1), initial=1))


def widened(null: np.ndarray, design: Design) -> np.ndarray:
    """The permuted values of two tables' HSIC, after the observed one, spread as widely as that is."""
    rest = null[1:]
    if (surplus := lost_freedom(design)) > 1:
        rest += (surplus - 1) * (rest - rest.mean(axis=0))
    return null
