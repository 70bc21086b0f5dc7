from functools import partial
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from kerdaa_cli.stats.adjustment.alignment import align
from kerdaa_cli.stats.adjustment.partial_ranks import Rankable
from kerdaa_cli.stats.differential import rank_pairs
from kerdaa_cli.stats.differential.contrast import Contrast
from kerdaa_cli.stats.geometry.centring import u_centre
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import Design, members
from kerdaa_cli.stats.permutation.precision import evaluate
from tests.stats import naive


def prepared(seed, sizes, permutations=4):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    k, l = (naive.gaussian(table) for table in naive.tables(seed, len(groups)))
    for kernel in (k, l):
        kernel *= len(kernel) / np.linalg.norm(u_centre(kernel, groups))
    return k, l, Design(len(groups), permutations, seed).labellings([groups])


def test_the_naive_hsic_is_the_u_statistic():
    k, l = (naive.gaussian(table) for table in naive.tables(0, 6))
    assert naive.hsic(k, l, np.arange(6)) == pytest.approx(naive.hsic_by_quadruples(k, l))


@given(st.integers(0, 999), st.lists(st.integers(5, 12), min_size=2, max_size=3))
def test_strength_and_pattern_equal_their_definitions(seed, sizes):
    k, l, labellings = prepared(seed, sizes)
    labels = labellings.rows(0, 5)
    for row, (strength, pattern) in zip(labels, Contrast(k, l, labellings, np.float64)(labels), strict=True):
        comparisons = list(combinations(members(row), 2))
        same = {frozenset(g) for g in members(row)} == {frozenset(g) for g in members(labellings.observed)}
        strengths = [naive.strength(k, l, a, b) for a, b in comparisons]
        assert strength == pytest.approx(strengths[0] if len(sizes) == 2 else max(map(abs, strengths)))
        assert pattern == pytest.approx(max(naive.pattern(k, l, a, b, same) for a, b in comparisons))


def test_the_jackknife_leaves_out_each_sample():
    k, l, labellings = prepared(0, (9, 7))
    labels = labellings.rows(1, 2)
    sums = Contrast(k, l, labellings, np.float64).sums(labels)
    for group, rows in enumerate(members(labels[0])):
        expected = [naive.hsic(k, l, np.delete(rows, i)) - naive.hsic(k, l, rows) for i in range(len(rows))]
        assert_allclose(sums.left_out[sums.z.place[group], 0, rows], expected, atol=1e-12)


@pytest.mark.parametrize("sizes", [(60, 60), (8, 290), (30, 40, 50)])
def test_single_precision_stays_far_inside_its_band(sizes):
    k, l, labellings = prepared(1, sizes, 999)
    labels = labellings.rows(0, 200)
    exact, quick = (Contrast(k, l, labellings, dtype)(labels) for dtype in (np.float64, np.float32))
    assert (np.abs(exact - quick) < 5e-5 * exact.std(axis=0)).all()


@pytest.mark.parametrize("sizes", [(25, 20), (20, 22, 30)])
def test_pairs_equal_their_definition(sizes):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    x, y = (table.round(1) for table in naive.tables(0, len(groups), 40, 30))
    r, s = (rank_pairs.ranked(Rankable(table), np.ones(table.shape[1]), groups).ranks for table in (x, y))
    assert_allclose(r.T, naive.scaled_ranks(x, groups), atol=1e-12)
    labellings = Design(len(groups), 9).labellings([groups])
    found = evaluate(
        partial(rank_pairs.PairChanges, r, s, rank_pairs.screen(r, s), labellings), labellings, ""
    )
    for row, value in zip(labellings.rows(0, 10), found, strict=True):
        comparisons = combinations(members(row), 2)
        assert value == pytest.approx(max(naive.largest_change(r.T, s.T, a, b) for a, b in comparisons))


def test_the_screen_keeps_the_best_of_both_scores():
    rng = np.random.default_rng(0)
    r, s = rng.normal(size=(700, 30)), rng.normal(size=(900, 30))
    scores = abs(r @ s.T), (r**2 - 1) @ (s**2 - 1).T
    expected = np.union1d(*(np.argsort(score, axis=None)[-2500:] for score in scores))
    i, j = rank_pairs.screen(r, s)
    assert np.array_equal(i * len(s) + j, expected)


def test_copies_of_a_feature_are_followed_once():
    rng = np.random.default_rng(0)
    r, s = (np.tile(rng.normal(size=30), (200, 1)) for _ in range(2))
    assert len(rank_pairs.screen(r, s)[0]) == 1


def test_rare_and_partly_constant_features_enter_no_pair():
    groups = np.repeat([0, 1], 20)
    x = naive.tables(0, 40, 4)[0]
    x[:20, 1] = 3
    assert rank_pairs.ranked(Rankable(x), np.array([1, 1, 0.49, 0.5]), groups).columns.tolist() == [0, 3]


def test_alignment_gives_each_group_mean_0_and_total_variance_1():
    groups = np.repeat([0, 1], (6, 11))
    aligned = align(Points(naive.tables(0, 17)[0] * (1 + 9 * groups[:, None])), groups)[0].values
    for rows in members(groups):
        assert_allclose(aligned[rows].mean(axis=0), 0, atol=1e-12)
        assert aligned[rows].var(axis=0, ddof=1).sum() == pytest.approx(1)
