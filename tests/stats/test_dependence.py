from itertools import permutations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from scipy.stats import f_oneway, multiscale_graphcorr

from kerdaa_cli.stats.dependence.dispersion import dispersion
from kerdaa_cli.stats.dependence.f_tests import anova, manova
from kerdaa_cli.stats.dependence.hsic import dcorr, hsic, unit_kernel
from kerdaa_cli.stats.dependence.kmerf import kmerf
from kerdaa_cli.stats.dependence.linear_model import Model
from kerdaa_cli.stats.dependence.mgc import mgc
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.dependence.partition import Partition
from kerdaa_cli.stats.dependence.pearson3 import moments
from kerdaa_cli.stats.dependence.permanova import permanova
from kerdaa_cli.stats.dependence.scale_map import Moments, ScaleMap
from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import Design, members
from kerdaa_cli.stats.permutation.gram_products import compact
from kerdaa_cli.stats.permutation.permuted_products import grid_products, grid_size
from kerdaa_cli.stats.permutation.precision import BAND
from kerdaa_cli.stats.permutation.pvalues import permutation_p
from kerdaa_cli.stats.permutation.terms import Term, Variable
from tests.stats import naive

SUBJECTS = np.repeat(np.arange(9), [1, 2, 3, 4, 2, 3, 2, 4, 3])
FACTORS = {"one-way": [SUBJECTS % 3], "multiway": [SUBJECTS % 2, np.arange(24) % 2]}


def label_matrices(pairing):
    return [pairing.y.values[row] for row in pairing.draws.rows(0, len(pairing.draws))]


def test_the_grid_is_rounded_up_to_a_square_minus_one():
    assert [grid_size(b) for b in (1, 99, 100, 999, 9999)] == [3, 99, 120, 1023, 9999]


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("copied", [0, 150**2])
def test_each_cell_of_the_grid_is_a_permuted_statistic(monkeypatch, binary, copied):
    monkeypatch.setattr("kerdaa_cli.stats.permutation.permuted_products.COPIED_CELLS", copied)
    tables = np.random.default_rng(0).normal(size=(2, 150, 1))
    k, l = (unit_kernel(naive.gaussian((t > 0) * 1.0 if binary else t), [], "x") for t in tables)
    orders = Design(150, 99).orders()
    drawn = orders.rows(0, 19)
    expected = np.array(
        [np.vdot(k[np.ix_(s, s)], l[np.ix_(t, t)]) for s in drawn[:10] for t in (drawn[0], *drawn[10:])]
    )
    found = grid_products(k, l, orders, "")
    assert_allclose(found, expected, atol=BAND / 10 * expected.std())
    assert found[0] == pytest.approx(np.vdot(k, l), abs=1e-14)
    assert permutation_p(found) == permutation_p(expected)


@pytest.mark.parametrize("n", [5, 7])
def test_the_moments_and_the_exact_test_agree_with_all_permutations(n):
    x, y = naive.tables(0, n)
    k, l = (unit_kernel(naive.gaussian(table), [], "x") for table in (x, y))
    null = np.array([np.vdot(k, l[np.ix_(p, p)]) for p in permutations(range(n))])
    assert moments(k, l) == pytest.approx((np.mean(null**2), np.mean(null**3)))
    assert hsic(Pairing(Points(x), Points(y), Design(n, 9999)))[0].p_value == permutation_p(null)


@pytest.mark.parametrize("factors", FACTORS.values(), ids=FACTORS)
def test_block_sums_equal_the_test_against_one_hot_rows(factors):
    x = naive.tables(0, 24)[0]
    pairing = Pairing(Points(x), factors, Design(24, 9, subjects=SUBJECTS))
    gaussian, linear, _ = hsic(pairing)
    labels = np.hstack([one_hot(factor) for factor in factors])
    assert gaussian.statistic == pytest.approx(
        naive.normalised_hsic(naive.gaussian(x), naive.gaussian(labels))
    )
    assert_allclose(linear.null, [naive.normalised_hsic(x @ x.T, z @ z.T) for z in label_matrices(pairing)])
    distances = [
        naive.normalised_hsic(*(squareform(pdist(t)) for t in (x, z))) for z in label_matrices(pairing)
    ]
    assert_allclose(dcorr(pairing).null, distances)


@pytest.mark.parametrize("factors", FACTORS.values(), ids=FACTORS)
@pytest.mark.parametrize("features", [3, 40])
def test_permanova_explains_what_least_squares_does(factors, features):
    x = naive.tables(0, 24, features)[0]
    x -= x.mean(axis=0)
    pairing = Pairing(Points(x), factors, Design(24, 9, subjects=SUBJECTS))
    expected = [((z @ np.linalg.lstsq(z, x)[0]) ** 2).sum() / (x**2).sum() for z in label_matrices(pairing)]
    assert_allclose(permanova(pairing).null, expected)


def test_with_one_feature_the_adjusted_tests_are_an_ancova():
    x, covariates = naive.tables(0, 24, 1)
    groups = np.arange(24) % 3
    model = Model([Variable("group", groups)], {"covariates": covariates})
    reduced, full = np.c_[np.ones(24), covariates], np.c_[one_hot(groups), covariates]
    before, after = (np.linalg.lstsq(m, x)[1].item() for m in (reduced, full))
    f, p, _ = anova(Points(x), model.hypothesis(), ("x",))
    assert f[0] == pytest.approx(((before - after) / 2) / (after / 19))
    assert Partition(*compact(Points(x)), model).share(Term()).f == pytest.approx(f[0])
    assert manova(Points(x), model.hypothesis())[0].p_value == pytest.approx(p[0])


def test_manova_counts_collinear_features_once():
    x, groups = naive.tables(0, 24)[0], np.arange(24) % 3
    hypothesis = Model([Variable("group", groups)]).hypothesis()
    plain, padded = (manova(Points(t), hypothesis)[0] for t in (x, np.c_[x, -x.sum(1)]))
    assert (padded.statistic, padded.p_value) == pytest.approx((plain.statistic, plain.p_value))


@pytest.mark.parametrize("features", [3, 40])
def test_each_relabelling_gets_its_own_centroids(features):
    x = naive.tables(0, 24, features)[0]
    pairing = Pairing(Points(x), [np.repeat([0, 1, 2], (4, 8, 12))], Design(24, 9))
    for row, share in zip(pairing.draws.rows(0, 10), dispersion(pairing).outcome.null, strict=True):
        parts = [x[own] for own in members(row)]
        spread = [np.linalg.norm(p - p.mean(axis=0), axis=1) * np.sqrt(len(p) / (len(p) - 1)) for p in parts]
        assert share / (1 - share) * 21 / 2 == pytest.approx(f_oneway(*spread).statistic)


@pytest.mark.filterwarnings("ignore:The number of replications is low")
@pytest.mark.parametrize("kind", ["circle", "tied", "labels"])
def test_mgc_equals_scipy_for_each_permutation(kind):
    rng = np.random.default_rng(0)
    angle = rng.uniform(0, 7, (40, 1))
    x, y = np.cos(angle), np.sin(angle) + rng.normal(0, 0.05, (40, 1))
    if kind == "tied":
        x, y = (3 * x).round(), (3 * y).round()
    subjects = np.repeat(np.arange(16), [2, 3] * 8)
    other = [(subjects % 3)] if kind == "labels" else Points(y)
    pairing = Pairing(Points(x), other, Design(40, 3, subjects=subjects if kind == "labels" else None))
    found = mgc(pairing)
    expected = [multiscale_graphcorr(x, z, reps=1) for z in label_matrices(pairing)]
    assert_allclose(found.outcome.null, [e.statistic for e in expected], atol=1e-10)
    if kind == "circle":
        assert list(found.scale) == list(expected[0].mgc_dict["opt_scale"]) != [40, 40]


@pytest.mark.parametrize("targets", [7, 120])
def test_kmerf_does_not_depend_on_the_order_of_the_columns(targets):
    rng = np.random.default_rng(0)
    x, y = np.log1p(rng.poisson(1, (40, 12))), np.log1p(rng.poisson(1, (40, targets)))
    x[:, 0] = x[:, 1]

    def fitted(columns, others):
        tables = (Points(t - t.mean(axis=1, keepdims=True)) for t in (x[:, columns], y[:, others]))
        outcome, importances, _ = kmerf(Pairing(*tables, Design(40, 99)))
        return outcome.statistic, outcome.p_value, *importances[np.argsort(columns)]

    assert fitted(np.arange(12)[::-1], rng.permutation(targets)) == pytest.approx(
        fitted(np.arange(12), np.arange(targets))
    )


@pytest.mark.filterwarnings("ignore:The number of replications is low")
def test_mgc_equals_scipy_on_a_map_of_many_tiles():
    rng = np.random.default_rng(0)
    x = np.exp(rng.normal(size=(257, 5)))
    y = np.exp(rng.normal(size=(257, 5))) + np.sin(4 * x)
    found, expected = mgc(Pairing(Points(x), Points(y), Design(257, 1))), multiscale_graphcorr(x, y, reps=1)
    assert found.outcome.statistic == pytest.approx(expected.statistic)
    assert_allclose(found.correlations, expected.mgc_dict["mgc_map"], atol=1e-12)
    assert list(found.scale) == list(expected.mgc_dict["opt_scale"]) != [257, 257]


@pytest.mark.parametrize(("height", "width", "rows"), [(203, 203, 5), (203, 7, 5), (60, 300, 2)])
def test_the_least_region_that_counts_is_found_in_any_rows(height, width, rows):
    x, y = (Moments(np.zeros(size), np.ones(size)) for size in (height, width))
    local = ScaleMap(x, width)
    for start, short in product(range(height - rows), (0, 1)):
        planted = np.zeros((height, width))
        region = planted.ravel()[start * width :][: local.needed - short]
        region[:], region[1] = 0.5, 0.75
        local.sums[:] = np.diff(np.diff(planted, axis=0, prepend=0), axis=1, prepend=0)
        assert local.smoothed(y, 0.1) == ((0, (height, width)) if short else (0.75, (start + 1, 2)))


def test_the_tiled_moments_equal_the_plain_ones(monkeypatch):
    k, l = (unit_kernel(naive.gaussian(table), [], "x") for table in naive.tables(0, 50))
    plain = moments(k, l)
    monkeypatch.setattr("kerdaa_cli.stats.dependence.pearson3.TILE", 16)
    assert moments(k, l) == pytest.approx(plain, rel=1e-6, abs=0)
