from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from kerdaa_cli.stats.adjustment.corrections import rank_discount
from kerdaa_cli.stats.discovery import all_pairs, pair_statistics
from kerdaa_cli.stats.discovery.pair_statistics import Changes
from kerdaa_cli.stats.discovery.reranking import Reranker, common_scale
from kerdaa_cli.stats.permutation.design import Design


def tables_of(m, n, p=4, q=3, permutations=99, zeros=False, subjects=None):
    rng = np.random.default_rng(m * n)
    values = rng.normal(size=(m + n, p + q)) + rng.normal(size=(m + n, 1))
    values = values.clip(-0.3) if zeros else values
    groups = np.repeat([0, 1], [m, n])
    labellings = Design(m + n, permutations, subjects=subjects).labellings([groups])
    scaled = common_scale(values, groups)
    return Changes(scaled[:p], scaled[p:], labellings, np.array([1, -1]), rank_discount(labellings))


def error_rates(tables, top):
    observed = all_pairs.observe(tables, top)
    counted = ((part, all_pairs.count(observed, part)) for part in all_pairs.parts(tables))
    return observed, all_pairs.error_rates(observed, counted)


def naive_statistic(x, y, labels):
    def damping(feature, own):
        g = own.sum()
        pooled, within = (np.unique(v, return_counts=True)[1].max() for v in (feature, feature[own]))
        tied = max(within, pooled * g / len(own))
        return 1 / (1 + 0.5 * (tied - 1) ** 2 / (g * max(g - tied, 1)) / np.sqrt(g))

    groups = labels == 0, labels == 1
    shrink = np.sqrt(np.prod([min(damping(feature, own) for own in groups) for feature in (x, y)]))
    z = []
    for own in groups:
        varies = np.ptp(x[own]) and np.ptp(y[own])
        r = np.corrcoef(stats.rankdata(x[own]), stats.rankdata(y[own]))[0, 1] if varies else 0
        limit = min(1 - 6 / (own.sum() ** 3 - own.sum()), 0.9999)
        z.append(np.arctanh(np.clip(r * shrink, -limit, limit)))
    return (z[0] - z[1]) / np.sqrt(sum(1 / (own.sum() - 3) for own in groups))


@pytest.mark.parametrize(
    "tables",
    [
        tables_of(5, 5, 2, 2, permutations=999),
        tables_of(8, 13),
        tables_of(9, 14, zeros=True),
        tables_of(12, 15, subjects=np.repeat(np.arange(12), [1, 2, 3, 1, 2, 3, 1, 2, 3, 2, 3, 4])),
    ],
    ids=["every labelling", "unequal", "zeros", "subjects of unequal size"],
)
def test_every_number_follows_its_definition(tables):
    labels = tables.draws.rows(0, len(tables.draws))
    null = np.array([[naive_statistic(x, y, row) for x, y in product(tables.x, tables.y)] for row in labels])
    observed, (p, q, familywise) = error_rates(tables, null.shape[1])
    null = null[:, observed.i * len(tables.y) + observed.j]
    assert observed.statistics == pytest.approx(null[0])
    size = np.abs(null)
    if tables.draws.subjects is not None:
        size[0] *= np.sqrt(5 / 6)  # six subjects a group
    assert (np.diff(size[0]) <= 1e-12).all()
    assert p == pytest.approx((size >= size[0] - 1e-9).mean(axis=0))
    assert familywise == pytest.approx((size.max(axis=1)[:, None] >= size[0] - 1e-9).mean(axis=0))
    steps = np.floor(size * all_pairs.STEPS)
    pooled = [(steps >= step).mean() for step in steps[0]]
    assert q == pytest.approx(np.maximum(stats.false_discovery_control(pooled), p))


def test_tiles_parts_and_top_change_nothing(monkeypatch):
    tables = tables_of(10, 12, p=9, q=7, permutations=599, zeros=True)
    whole, rates = error_rates(tables, 63)
    for name, value in {"TILE_SIDE": 4, "CACHED_CELLS": 8, "RANKED_CELLS": 5000, "PART_COST": 1}.items():
        monkeypatch.setattr(pair_statistics if name.endswith("CELLS") else all_pairs, name, value)
    assert len(all_pairs.parts(tables)) == 18
    cut, cut_rates = error_rates(tables, 10)
    assert np.array_equal([cut.i, cut.j], [whole.i[:10], whole.j[:10]])
    assert np.array_equal(cut_rates, np.array(rates)[:, :10])


@given(st.integers(0, 10**6), st.sampled_from([12, 63, 64, 65, 300]), st.sampled_from([2, 5, 10**6]))
def test_reranking_agrees_with_sorting(seed, n, distinct):
    rng = np.random.default_rng(seed)
    features = rng.integers(distinct, size=(3, n)).astype(float)
    inside = rng.random((4, n)) < np.array([[0.5], [0.7], [0.9], [1]])
    inside[:, 0] = True
    found = Reranker(features)(inside)
    for own, ranks, ties in zip(inside, found.ranks, found.largest_tie, strict=True):
        expected = 2 * stats.rankdata(features[:, own], axis=1) - own.sum() - 1
        assert np.array_equal(ranks[: own.sum()].T, expected)
        assert not ranks[own.sum() :].any()
        assert ties.tolist() == [np.unique(row, return_counts=True)[1].max() for row in features[:, own]]


@given(st.integers(0, 10**6))
def test_the_common_scale_keeps_ranks_and_forgets_shifts(seed):
    values, groups = np.random.default_rng(seed).normal(size=(21, 4)).clip(-0.5), np.repeat([0, 1], [8, 13])
    scaled = common_scale(values, groups)
    for own in (groups == 0, groups == 1):
        assert np.array_equal(stats.rankdata(scaled[:, own], axis=1).T, stats.rankdata(values[own], axis=0))
    assert np.array_equal(scaled, common_scale(np.exp(values) + 9 * groups[:, None], groups))


@pytest.mark.parametrize(("size", "whole"), [(60, np.int8), (240, np.int16)])
def test_damping_does_not_overflow_the_small_integers_that_count_ties(size, whole):
    tied, sizes = np.arange(1, size), np.array([size])
    expected = pair_statistics.damping(tied.astype(float), sizes.astype(float))
    np.testing.assert_allclose(pair_statistics.damping(tied.astype(whole), sizes.astype(whole)), expected)
