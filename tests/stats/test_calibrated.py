"""Each part of the default test equals its slow definition, for the observed split and for the others."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from scipy.special import logsumexp

from kerdaa_cli.stats.adjustment.alignment import Alignment
from kerdaa_cli.stats.adjustment.partial_ranks import Rankable
from kerdaa_cli.stats.differential import calibrated, evidence, influence, modules, screen, strength
from kerdaa_cli.stats.differential.pattern import Pattern
from kerdaa_cli.stats.differential.scores import scores_of
from kerdaa_cli.stats.permutation.design import Design, members
from kerdaa_cli.stats.permutation.terms import Term, Variable
from tests.stats import naive


class Problem:
    def __init__(self, sizes=(14, 19), seed=0, permutations=9, tables=None, **design):
        self.groups = np.repeat(np.arange(len(sizes)), sizes)
        self.tables = tables or naive.tables(seed, len(self.groups), 6, 5)
        self.alignment = Alignment(
            [Variable("g", self.groups)], Design(len(self.groups), permutations, **design)
        )
        self.contrasts = self.alignment.contrasts(Term())
        self.labels = self.alignment.labellings.rows(0, permutations + 1)
        self.scores = [scores_of(Rankable(table), self.groups, None) for table in self.tables]
        self.kernels = [self.alignment.centred(naive.gaussian(s.values.T)) for s in self.scores]

    def run(self):
        return calibrated.calibrated(*self.scores, self.alignment, self.contrasts)


def difference(values, labels):
    a, b = (values[..., labels == g] for g in (0, 1))
    return (a.mean(axis=-1) - b.mean(axis=-1)) / np.sqrt(1 / a.shape[-1] + 1 / b.shape[-1])


def test_the_naive_hsic_is_the_u_statistic():
    k, l = (naive.gaussian(table) for table in naive.tables(0, 6))
    assert naive.hsic(k, l, np.arange(6)) == pytest.approx(naive.hsic_by_quadruples(k, l))


def test_scores_have_one_distribution_whatever_each_group_s_own():
    first, second = [0, 0, 0, 0, 5, 7], [0, 1, 2, 3, 4, 900]
    found = scores_of(Rankable(np.array([first + second], float).T), np.repeat([0, 1], 6), None)
    assert_allclose(found.values[0, :6], found.values[0, 6:])
    expected = np.array([2, 2, 2, 2, 4.5, 5.5]) / 6 - 0.5
    assert_allclose(found.values[0, :6], expected * np.sqrt(5 / 6))
    assert found.floors.tolist() == [4 / 6]


def test_rare_features_count_in_the_kernel_alone_and_the_rarest_nowhere():
    x = np.random.default_rng(0).random((80, 4)) + 1
    for column, zeros in enumerate((0, 28, 36, 37)):
        x[:zeros, column] = 0
    found = scores_of(Rankable(x), np.repeat([0, 1], 40), None)
    assert sorted(found.columns) == [0, 1, 2]
    assert sorted(found.columns[modules.common_features(found)]) == [0, 1]


@given(st.integers(0, 999), st.integers(2, 30))
def test_the_tree_is_scipy_s(seed, count):
    distances = 1 - np.abs(np.corrcoef(np.random.default_rng(seed).normal(size=(count, 12))))

    def nodes(merges):
        found = [frozenset([leaf]) for leaf in range(count)]
        for i, j in merges:
            found.append(found[int(i)] | found[int(j)])
        return set(found)

    expected = linkage(squareform(distances, checks=False), "average")[:, :2]
    assert nodes(modules.average_linkage(distances)) == nodes(expected)


@given(st.integers(0, 999), st.lists(st.integers(5, 12), min_size=2, max_size=2))
def test_pattern_equals_its_definition(seed, sizes):
    problem = Problem(sizes, seed, 4)
    pattern = Pattern(*problem.kernels, problem.contrasts, np.float64)
    for own, labels in ((True, problem.labels[:1]), (False, problem.labels[1:])):
        expected = [naive.pattern(*problem.kernels, *members(row), own) for row in labels]
        assert_allclose(pattern(labels, own)[:, 0], expected, rtol=1e-8, atol=1e-10)


def test_levelling_is_a_ridge_on_the_kernel():
    kernel = naive.double_centred(naive.gaussian(naive.tables(0, 30)[0]))
    ridge = np.trace(kernel @ kernel) / np.trace(kernel)
    assert_allclose(
        strength.levelled(kernel), ridge * kernel @ np.linalg.inv(kernel + ridge * np.eye(30)), atol=1e-9
    )


def test_strength_is_welch_s_test_of_the_samples_agreements():
    problem = Problem()
    k, l = problem.kernels
    cosines = np.array([a @ b / np.sqrt((a @ a) * (b @ b)) for a, b in zip(k, l, strict=True)])
    scores = stats.zscore(-np.exp(-0.3 * stats.zscore(cosines)))
    found = strength.Strength.of(k, l, problem.contrasts)
    for row, (z,) in zip(problem.labels[1:], found(problem.labels[1:], False), strict=True):
        welch = stats.ttest_ind(scores[row == 0], scores[row == 1], equal_var=False, alternative="less")
        assert z == pytest.approx(stats.norm.ppf(welch.pvalue), abs=2e-3)
    a, b = (scores[own] for own in members(problem.groups))
    floors = [max(v.var(ddof=1), (len(v) * v.var() + 5) / (len(v) + 4)) / (len(v) - 1) for v in (a, b)]
    t = (a.mean() - b.mean()) / np.sqrt(sum(floors)) / found.excess[0]
    freedom = sum(floors) ** 2 / (floors[0] ** 2 / 13 + floors[1] ** 2 / 18)
    assert found(problem.labels[:1], True)[0, 0] == pytest.approx(
        stats.norm.ppf(stats.t.cdf(t, freedom)), abs=2e-3
    )


def related_in_the_first_group():
    rng = np.random.default_rng(0)
    tables = rng.normal(size=(2, 60, 12))
    tables[:, :20] += 2 * rng.normal(size=(2, 20, 1))
    return Problem((20, 40), tables=list(tables))


def test_the_observed_split_is_noisier_where_one_group_s_samples_predict_each_other():
    problem = related_in_the_first_group()
    kernel, w = problem.kernels[0], np.where(problem.groups, -1 / 40, 1 / 20)
    rows = (kernel**2).sum(axis=1)
    terms = kernel * (w / np.sqrt([rows[problem.groups == g].mean() for g in problem.groups]))[:, None]
    expected = np.sqrt(((terms + terms.T) ** 2).sum() / 2 / (terms**2).sum())
    assert expected > 1.05
    assert_allclose(problem.run().sides[1].links.influence.excess, expected)
    products = problem.kernels[0] * problem.kernels[1]
    terms = products * (w / np.sqrt(rows * (problem.kernels[1] ** 2).sum(axis=1)))[:, None]
    expected = np.sqrt(((terms + terms.T) ** 2).sum() / 2 / (terms**2).sum())
    assert strength.Strength.of(*problem.kernels, problem.contrasts).excess == pytest.approx(expected)


def test_an_observed_change_is_the_smaller_of_the_plain_one_and_fisher_s():
    problem = Problem((8, 30))
    test = problem.run()
    (x, y), found = (side.columns for side in test.sides), test.pair_family.influence
    smaller = []
    z = found.observed(problem.contrasts, problem.labels[:1])[0, 0]
    for i, j, value in zip(*test.screened[:2], z, strict=True):
        a, b = (np.corrcoef(x.values[i, own], y.values[j, own])[0, 1] for own in members(problem.groups))
        plain = (a - b) / (1 - ((8 * a + 30 * b) / 38) ** 2) / np.sqrt(1 / 7 + 1 / 29)
        fisher = (np.arctanh(a) - np.arctanh(b)) / np.sqrt(1 / 5 + 1 / 27)
        assert value == pytest.approx(min(plain, fisher, key=abs))
        smaller.append(abs(plain) < abs(fisher))
    assert 0 < sum(smaller) < len(smaller)


def test_the_influence_of_a_pair_of_features_is_spearman_s():
    """A sample's influence is the slope of the correlation in its weight, with the ranks reweighted too."""
    x = np.random.default_rng(0).normal(size=(400, 1))
    problem = Problem((200, 200), tables=[x.clip(-0.5), np.sin(2 * x)])
    first, second = (modules.with_sets(scores, [], problem.groups) for scores in problem.scores)
    found = influence.of_pairs(first, second, np.array([0]), np.array([0]), problem.contrasts)
    values = [scores.quantiles[0] for scores in problem.scores]

    def weighted(w):
        u, v = ((np.sign(t[:, None] - t) @ w) for t in values)
        c = np.cov(u, v, aweights=w)
        return np.arctanh(c[0, 1] / np.sqrt(c[0, 0] * c[1, 1]))

    slopes = [400 * (weighted(1 + 1e-4 * unit) - weighted(np.ones(400))) / 1e-4 for unit in np.eye(400)[::8]]
    assert_allclose(found.mixed[0, ::8], slopes, atol=0.1 * np.std(slopes))


def test_evidence_is_the_prior_mean_of_the_likelihood_ratios(monkeypatch):
    monkeypatch.setattr(evidence, "CACHED_CELLS", 1)
    problem = Problem(tables=naive.tables(0, 33, 50, 40))
    test = problem.run()
    for row, found in zip(problem.labels[1:], test.features[1:, 0], strict=True):
        parts = []
        for side, kernel in zip(test.sides, problem.kernels[::-1], strict=True):
            predicted = side.columns.values @ kernel
            for own in members(problem.groups):
                predicted[:, own] = stats.zscore(predicted[:, own], axis=1)
            assert_allclose(side.predicted, predicted, atol=1e-9)
            linked = np.mean(predicted * side.columns.values, axis=1) > 0
            priors = calibrated.FEATURES / 2 * side.columns.priors / side.columns.priors.sum()
            parts.append(
                ((difference(side.links.influence.mixed, row) ** 2 - 1) / 2 + np.log(priors))[linked]
            )
        assert found == pytest.approx(logsumexp(np.concatenate(parts)), abs=1e-5)


def test_many_groups_are_compared_by_chi_squared():
    problem, values = Problem((7, 12, 9)), np.random.default_rng(0).normal(size=28)
    (found,) = problem.contrasts.squares(problem.contrasts.weights(problem.labels, float) @ values)
    for row, chi2 in zip(problem.labels, found, strict=True):
        assert chi2 == pytest.approx(
            sum(len(own) * (values[own].mean() - values.mean()) ** 2 for own in members(row))
        )


def test_the_screen_keeps_each_column_s_best_partners(monkeypatch):
    monkeypatch.setattr(screen, "TILE_CELLS", 1)
    test = Problem(tables=naive.tables(1, 33, 150, 20)).run()
    (a, b), chosen = (side.columns.values for side in test.sides), test.screened

    def best(scores):
        return [np.isclose(scores, scores.max(axis=axis, keepdims=True), rtol=1e-5) for axis in (0, 1)]

    for kind, scores in (
        (chosen.of_features, [abs(a[:150] @ b[:20].T)]),
        (chosen.of_columns, [abs(a @ b.T), (a**2 - 1) @ (b**2 - 1).T]),
    ):
        kept = np.zeros(scores[0].shape, dtype=bool)
        kept[chosen.i[kind], chosen.j[kind]] = True
        bests = [best(each) for each in scores]  # ranks can tie, and then any of the best will do
        assert all((kept & own[axis]).any(axis=axis).all() for own in bests for axis in (0, 1))
        assert not (kept & ~np.any(bests, axis=(0, 1))).any()


def test_every_labelling_that_makes_the_observed_split_ties_with_it():
    problem = Problem((5, 5), permutations=251)
    omnibus = problem.run().outcomes(0)[-1].null
    assert len(omnibus) == len(list(combinations(range(10), 5)))
    (mirrored,) = np.flatnonzero((problem.labels == 1 - problem.groups).all(axis=1))
    assert omnibus[mirrored] == pytest.approx(omnibus[0])


def test_single_precision_stays_inside_the_tie_tolerance(monkeypatch):
    problem = Problem((8, 290), permutations=99)
    exact = problem.run().outcomes(0)
    monkeypatch.setattr(calibrated, "DOUBLE_PRECISION_UP_TO", 0)
    for a, b in zip(exact, problem.run().outcomes(0), strict=True):
        assert_allclose(b.null, a.null, rtol=10 * calibrated.TIE, atol=10 * calibrated.TIE)
        assert b.p_value == a.p_value


@pytest.mark.parametrize("design", ["subjects", "pairs"])
def test_each_column_has_unit_variance_under_the_design(design):
    related = np.arange(120) // 3 if design == "subjects" else np.tile(np.arange(60), 2)
    problem = Problem((60, 60), permutations=1999, subjects=related)
    rng = np.random.default_rng(0)
    values = stats.zscore(
        rng.normal(size=(4, 120)) + np.arange(4)[:, None] * rng.normal(size=60)[related], axis=1
    )
    z = (problem.contrasts.weights(problem.labels, float)[0] @ values.T) * problem.contrasts.design_scales(
        values
    )
    assert_allclose(z.std(axis=0), 1, atol=0.06)
