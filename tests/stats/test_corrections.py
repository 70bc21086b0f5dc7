"""Each correction for a design equals its slow definition, and reaches the statistic that needs it."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kerdaa_cli as kerdaa
from kerdaa_cli.analysis.problems import Comparison
from kerdaa_cli.stats.adjustment.alignment import Alignment
from kerdaa_cli.stats.adjustment.corrections import rank_discount
from kerdaa_cli.stats.adjustment.partial_ranks import Rankable, adjusted
from kerdaa_cli.stats.dependence import hsic
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.differential import calibrated, screen
from kerdaa_cli.stats.differential.scores import scores_of
from kerdaa_cli.stats.differential.screen import partners
from kerdaa_cli.stats.discovery import all_pairs
from kerdaa_cli.stats.discovery.pair_statistics import Changes
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import Design, members
from kerdaa_cli.stats.permutation.terms import Term, Variable
from tests.stats import naive

N = 40
GROUPS = np.repeat([0, 1], (16, 24))
SUBJECTS = np.arange(N) // 2


def uneven_covariates(count=4):
    """Far more spread in the first group, which thus loses more degrees of freedom."""
    return np.random.default_rng(0).normal(size=(N, count)) * np.where(GROUPS, 1, 6)[:, None]


def hat(*columns):
    model = np.column_stack([np.ones(N), *columns])
    return model @ np.linalg.pinv(model)


def slopes(covariates):
    return hat(GROUPS, covariates) - hat(GROUPS)


def adjusted_alignment(subjects=None):
    return Alignment(
        [Variable("group", GROUPS)], Design(N, 64, subjects=subjects, covariates=uneven_covariates())
    )


def test_information_is_what_the_slopes_leave_of_each_sample():
    assert_allclose(adjusted_alignment().information, 1 - slopes(uneven_covariates()).diagonal())


def default_test(alignment):
    scores = (scores_of(Rankable(table), GROUPS, alignment.nuisance) for table in naive.tables(0, N))
    return calibrated.calibrated(*scores, alignment, alignment.contrasts(Term()))


def test_the_screen_weighs_samples_by_their_information(monkeypatch):
    seen = []
    monkeypatch.setattr(screen, "partners", lambda a, b: seen.append(a) or partners(a, b))
    features = default_test(adjusted_alignment()).sides[0].columns.values[:3]
    assert_allclose(seen[0], features * (1 - slopes(uneven_covariates()).diagonal()))


@pytest.mark.parametrize("subjects", [None, SUBJECTS])
def test_the_surplus_is_the_observed_split_s_variance_over_the_mean(subjects):
    labellings = adjusted_alignment(subjects).labellings
    plain = np.eye(N) if subjects is None else (subjects[:, None] == subjects) * 1.0
    left = np.eye(N) - slopes(uneven_covariates())

    def variance(covariance, labels):
        a, b = ((labels == g) / np.sum(labels == g) for g in (0, 1))
        spreads = np.sqrt([covariance.diagonal()[g == GROUPS].mean() for g in GROUPS])
        return (a - b) @ (covariance / np.outer(spreads, spreads)) ** 2 @ (a - b)

    ratios = [variance(left @ plain @ left, row) / variance(plain, row) for row in labellings.rows(0, 65)]
    assert labellings.surplus == pytest.approx(ratios[0] / np.mean(ratios))
    assert labellings.surplus > 1.02


def test_the_surplus_shrinks_the_observed_statistics_alone():
    alignment, unshrunk = adjusted_alignment(), adjusted_alignment()
    surplus = alignment.labellings.surplus
    vars(unshrunk)["labellings"] = replace(alignment.labellings, surplus=1)
    found, plain = default_test(alignment), default_test(unshrunk)
    factors = np.where(np.arange(65) == 0, surplus, 1)[:, None]
    assert_allclose(found.pattern["linear"] * factors, plain.pattern["linear"])
    assert_allclose(found.strength["linear"] * factors**0.5, plain.strength["linear"], rtol=0.01)
    assert_allclose(found.features[1:], plain.features[1:])
    z, plain_z = (t.pair_family.influence.observed(t.contrasts, GROUPS[None]) for t in (found, plain))
    assert_allclose(z * surplus**0.5, plain_z)


def test_the_surplus_of_a_group_whose_subjects_have_more_samples():
    subjects = np.r_[np.arange(16) // 4, 4 + np.arange(24)]
    labellings = Alignment([Variable("group", GROUPS)], Design(N, 64, subjects=subjects)).labellings
    weights = (np.where(row, -1 / row.sum(), 1 / (N - row.sum())) for row in labellings.rows(0, 65))
    repeats = [np.sum(np.bincount(subjects, w) ** 2) / (w @ w) for w in weights]
    assert labellings.surplus == pytest.approx(repeats[0] / np.mean(repeats))
    assert labellings.surplus > 1.2


def test_an_association_that_differs_between_strata_is_no_part_of_the_statistic():
    strata = (np.arange(N) >= 22) * 1
    contrasts = Alignment([Variable("group", GROUPS)], Design(N, 9, strata=strata)).contrasts(Term())
    values = np.random.default_rng(0).normal(size=N)
    expected = values - np.array([values[strata == s].mean() for s in strata])
    assert_allclose(contrasts.within_strata(values + 5 * strata), expected)


def test_pairs_are_discounted_for_subjects_and_covariates():
    labellings = adjusted_alignment(SUBJECTS).labellings
    tables = Changes.of(
        *map(Rankable, naive.tables(0, N)), labellings, np.array([[1, -1]]), rank_discount(labellings)
    )
    observed = all_pairs.observe(tables, 6)
    expected = np.abs(observed.statistics) * np.sqrt((1 - 1 / 8) / labellings.surplus)
    assert_allclose(observed.floors, expected, atol=1e-4)


def test_large_strata_come_to_one_scale_before_they_are_ranked():
    strata = np.arange(N) % 2
    table = np.random.default_rng(0).normal(size=(N, 50)) * (1 + 4 * strata[:, None])
    plan = kerdaa.inspect(table, table[::-1], GROUPS, strata=strata).plan
    values = Comparison(plan).rankable("x").values
    norms = (values**2 / table.var(axis=0)).sum(axis=1)
    assert norms[strata == 0].mean() == pytest.approx(norms[strata == 1].mean(), rel=0.05)  # 25 as given


def test_a_kernel_keeps_no_trace_of_its_subjects_or_covariates():
    covariates = uneven_covariates(2)
    alignment = Alignment([Variable("group", GROUPS)], Design(N, 9, subjects=SUBJECTS, covariates=covariates))
    kernel = alignment.centred(naive.gaussian(naive.tables(0, N)[0]))
    assert_allclose(kernel[SUBJECTS[:, None] == SUBJECTS], 0, atol=1e-4)
    assert_allclose(kernel @ covariates, 0, atol=1e-2)


def adjusted_pairing(subjects=None):
    x, y = map(Points, naive.tables(0, N))
    return Pairing(x, y, Design(N, 99, subjects=subjects, covariates=uneven_covariates()))


@pytest.mark.parametrize("subjects", [None, SUBJECTS])
def test_adjusted_hsic_is_cleared_of_what_any_residuals_share(subjects):
    left = np.eye(N) - hat(uneven_covariates())
    shapes = [left, naive.gaussian(left)]
    if subjects is not None:
        shapes.append(left @ (subjects[:, None] == subjects) @ left)
    shared = np.column_stack([naive.u_centred(shape).ravel() for shape in shapes])
    k, l = (naive.u_centred(naive.gaussian(left @ table)).ravel() for table in naive.tables(0, N))
    k, l = (kernel - shared @ np.linalg.lstsq(shared, kernel)[0] for kernel in (k, l))
    found = hsic.hsic(adjusted_pairing(subjects))[0].statistic
    assert found == pytest.approx(k @ l / np.sqrt((k @ k) * (l @ l)))


@pytest.mark.parametrize("subjects", [None, SUBJECTS])
def test_the_null_of_adjusted_hsic_is_widened_by_the_lost_degrees_of_freedom(subjects, monkeypatch):
    ratio = (N - 1) / (N - 5)
    if subjects is not None:
        means = (subjects[:, None] == subjects) / 2
        ratio = max(ratio, (N / 2 - 1) / np.trace(means @ (np.eye(N) - hat(uneven_covariates()))))
    raw, products = [], hsic.grid_products
    monkeypatch.setattr(hsic, "grid_products", lambda *given: raw.append(products(*given)) or raw[-1].copy())
    null = hsic.dcorr(adjusted_pairing(subjects)).null
    assert null[0] == raw[0][0]
    assert_allclose(null[1:], raw[0][1:].mean() + ratio * (raw[0][1:] - raw[0][1:].mean()))


def test_features_to_rank_are_fitted_with_each_group_weighted_by_its_precision():
    covariates = uneven_covariates(1)
    values = np.random.default_rng(1).normal(size=(N, 1)) * np.where(GROUPS, 0.1, 1)[:, None]
    model = np.column_stack([np.ones(N), GROUPS, covariates])
    left = values - hat(GROUPS, covariates) @ values
    for _ in range(2):
        roots = 1 / np.array([np.sqrt(np.mean(left[own] ** 2)) for own in members(GROUPS)])[GROUPS, None]
        left = values - model @ np.linalg.lstsq(model * roots, values * roots)[0]
    found = adjusted(
        values, GROUPS, Alignment([Variable("group", GROUPS)], Design(N, 9, covariates=covariates)).nuisance
    )
    assert_allclose(found.values, left, atol=1e-10)
