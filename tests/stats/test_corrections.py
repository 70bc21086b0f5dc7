"""Each correction for a design equals its slow definition, and reaches the statistic that needs it."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kerdaa_cli.stats.adjustment.alignment import Alignment, align
from kerdaa_cli.stats.adjustment.corrections import rank_discount
from kerdaa_cli.stats.adjustment.partial_ranks import Rankable, adjusted
from kerdaa_cli.stats.dependence import hsic
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.differential import calibrated, rank_pairs
from kerdaa_cli.stats.discovery import all_pairs
from kerdaa_cli.stats.discovery.pair_statistics import Changes
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import Design, members
from kerdaa_cli.stats.permutation.terms import Variable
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


def test_the_screen_weighs_samples_by_their_information(monkeypatch):
    seen = []
    monkeypatch.setattr(
        calibrated, "screen", lambda *given: seen.append(given[2]) or rank_pairs.screen(*given)
    )
    x, y = (rank_pairs.ranked(Rankable(t), np.ones(t.shape[1]), GROUPS) for t in naive.tables(0, N))
    calibrated.pairs_component(x, y, adjusted_alignment())
    assert_allclose(seen[0], 1 - slopes(uneven_covariates()).diagonal())


@pytest.mark.parametrize("subjects", [None, SUBJECTS])
def test_the_surplus_is_the_observed_split_s_variance_over_the_mean(subjects):
    labellings = adjusted_alignment(subjects).labellings
    plain = np.eye(N) if subjects is None else (subjects[:, None] == subjects) * 1.0
    left = np.eye(N) - slopes(uneven_covariates())

    def variance(covariance, labels):
        a, b = ((labels == g) / covariance.diagonal()[labels == g].sum() for g in (0, 1))
        return (a - b) @ covariance**2 @ (a - b)

    ratios = [variance(left @ plain @ left, row) / variance(plain, row) for row in labellings.rows(0, 65)]
    assert labellings.surplus == pytest.approx(ratios[0] / np.mean(ratios))
    assert labellings.surplus > 1.02


def test_the_surplus_shrinks_the_observed_statistics_alone():
    alignment, unshrunk = adjusted_alignment(), adjusted_alignment()
    surplus = alignment.labellings.surplus
    vars(unshrunk)["labellings"] = replace(alignment.labellings, surplus=1)
    tables = naive.tables(0, N)
    ranks = [rank_pairs.ranked(Rankable(t), np.ones(t.shape[1]), GROUPS) for t in tables]
    (found, pairs), (plain, plain_pairs) = (
        (
            calibrated.kernel_components(*map(Points, tables), a)["linear"],
            calibrated.pairs_component(*ranks, a)[0],
        )
        for a in (alignment, unshrunk)
    )
    observed = np.arange(65) == 0
    assert_allclose(found.strength * np.where(observed, surplus, 1), plain.strength)
    assert_allclose(found.pattern * np.where(observed, surplus, 1), plain.pattern)
    assert_allclose(pairs * np.where(observed, surplus**0.5, 1), plain_pairs)


def test_pairs_are_discounted_for_subjects_and_covariates():
    labellings = adjusted_alignment(SUBJECTS).labellings
    tables = Changes.of(
        *map(Rankable, naive.tables(0, N)), labellings, np.array([[1, -1]]), rank_discount(labellings)
    )
    observed = all_pairs.observe(tables, 6)
    expected = np.abs(observed.statistics) * np.sqrt((1 - 1 / 8) / labellings.surplus)
    assert_allclose(observed.floors, expected, atol=1e-4)


def test_large_strata_come_to_one_scale():
    strata = np.arange(N) % 2
    table = np.random.default_rng(0).normal(size=(N, 5)) * (1 + 4 * strata[:, None])
    left = np.eye(N) - hat(GROUPS)
    aligned, scale = align(Points(table), GROUPS, strata)
    assert_allclose(aligned.values, scale * (left @ table))
    norms = aligned.squared_norms()
    assert norms[strata == 0].mean() == pytest.approx(norms[strata == 1].mean(), rel=0.01)
    # The kernel is cleared of the strata's means as the scaled rows carry them.
    kernel = next(Alignment([Variable("group", GROUPS)], Design(N, 9, strata=strata)).kernels(Points(table)))[
        0
    ]
    assert_allclose(kernel @ (scale[:, 0] * strata), 0, atol=1e-3)
    assert_allclose(kernel @ (scale[:, 0] * (1 - strata)), 0, atol=1e-3)
    assert_allclose(kernel @ (scale[:, 0] * GROUPS), 0, atol=1e-3)


def test_a_kernel_keeps_no_trace_of_its_subjects_or_covariates():
    covariates = uneven_covariates(2)
    alignment = Alignment([Variable("group", GROUPS)], Design(N, 9, subjects=SUBJECTS, covariates=covariates))
    table = Points((np.eye(N) - hat(GROUPS, covariates)) @ naive.tables(0, N)[0])
    scale = align(table, GROUPS)[1]
    for kernel, _ in alignment.kernels(table):
        assert_allclose(kernel[SUBJECTS[:, None] == SUBJECTS], 0, atol=1e-4)
        assert_allclose(kernel @ (scale * covariates), 0, atol=1e-2)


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
