"""KMERF: distance correlation on a random forest's proximities.

A forest that has seen the labels makes any labelling look dependent. So it is fitted on one half of the
samples, and the test runs on the other half.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from sklearn.ensemble import RandomForestRegressor

from kerdaa_cli.errors import InputError
from kerdaa_cli.runtime.work import THREADS
from kerdaa_cli.stats.dependence.hsic import dcorr
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.geometry.ordination import principal_coordinates
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import members, numbered
from kerdaa_cli.stats.permutation.pvalues import Outcome

TREES = 200
MAX_TARGETS = 100  # every node of every tree stores one mean for each
EQUAL_KEYS = 1e-13  # of the largest: within rounding
SPLIT_STRATUM = 4  # a smaller stratum stays whole, or its half would leave nothing to permute


def kmerf(pairing: Pairing) -> tuple[Outcome, np.ndarray, Pairing]:
    """The test on the held-out half, each feature's importance in the forest, and that half."""
    rng = np.random.default_rng([pairing.design.seed, 1])
    held = _held_out(pairing, rng)
    fit, test = np.flatnonzero(~held), np.flatnonzero(held)
    factors = [] if isinstance(pairing.other, Points) else pairing.other
    if min(len(fit), len(test)) < 6 or any(np.bincount(f, weights=held).min() < 2 for f in factors):
        raise InputError(
            "kmerf fits on half of the samples and tests on the rest, and these are too few: "
            "it needs 12 samples, and 4 in each group.",
            "Use --method hsic.",
        )
    x = _standardised(pairing.x.values, axis=0)  # the trees work in single precision, with fixed tolerances
    order, kinds = _by_content(x)
    x = x[:, order].astype(np.float32)
    # Single precision sheds the last bits, which depend on the order of a sum and would break ties.
    targets = _standardised(_targets(pairing.y.take(pairing.observed[fit])), axis=None).astype(np.float32)
    forest = RandomForestRegressor(
        TREES,
        max_features="sqrt",
        min_samples_leaf=int(np.clip(len(fit) // 10, 1, 5)),
        random_state=int(rng.integers(2**32)),
        n_jobs=THREADS.get(),
    ).fit(x[fit], targets[:, 0] if targets.shape[1] == 1 else targets)
    distances = np.sqrt(1 - _proximities(forest.apply(x[test])))
    rest = replace(
        pairing.take(test), table=Points(distances, "distances", f"{pairing.x.name}, in kmerf's forest")
    )
    importances = np.bincount(kinds[order], forest.feature_importances_) / np.bincount(kinds)
    return replace(dcorr(rest), kernel="forest"), importances[kinds], rest


def _by_content(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order of the columns that follows from their values alone, and a code that equal columns share.

    The trees draw features by their place, so the order of a file's columns would change the forest.
    """
    keys = np.random.default_rng(0).normal(size=len(values)) @ values
    order = np.argsort(keys)
    kinds = np.empty(len(keys), dtype=int)
    kinds[order] = np.cumsum(np.diff(keys[order], prepend=keys[order[0]]) > EQUAL_KEYS * np.abs(keys).max())
    return order, kinds


def _held_out(pairing: Pairing, rng: np.random.Generator) -> np.ndarray:
    """Half of each kind of subject, at random. The choice never looks at X, nor at a second table."""
    design = pairing.design
    subjects, strata = design.subject_codes, design.subject_strata()
    units = np.where(
        np.bincount(strata)[strata] < SPLIT_STRATUM, strata, strata.max() + 1 + np.arange(len(strata))
    )
    units = numbered(units.tolist())[subjects]
    labels = np.zeros_like(units) if isinstance(pairing.other, Points) else pairing.observed
    owned = members(units)
    whole = np.bincount(strata)[strata][subjects] < SPLIT_STRATUM
    kinds = [
        (tuple(np.unique(labels[own])), whole[own[0]] or -1 - strata[subjects[own[0]]], len(own))
        for own in owned
    ]
    order = sorted(rng.permutation(len(owned)).tolist(), key=kinds.__getitem__)
    return np.isin(units, order[::2])


def _targets(y: Points) -> np.ndarray:
    if y.has_features:
        y = replace(y, values=y.values[:, _by_content(y.values)[0]])
        if y.values.shape[1] <= MAX_TARGETS:
            return y.values
    return principal_coordinates(y, MAX_TARGETS)[0]


def _standardised(values: np.ndarray, axis: int | None) -> np.ndarray:
    centred = values - values.mean(axis=0)
    spread = centred.std(axis=axis)
    return centred / np.where(spread > 0, spread, 1)


def _proximities(leaves: np.ndarray) -> np.ndarray:
    """The share of trees in which two samples reach the same leaf."""
    n, trees = leaves.shape
    columns = (leaves + (leaves.max() + 1) * np.arange(trees)).ravel()
    membership = csr_array((np.ones(leaves.size), columns, np.arange(n + 1) * trees))
    return (membership @ membership.T).toarray() / trees
