"""The tests of terms and of location, against their slow definitions."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kerdaa_cli.stats.dependence import sign_flips
from kerdaa_cli.stats.dependence.linear_model import Model
from kerdaa_cli.stats.dependence.sign_flips import Flips, flipped, unit_products
from kerdaa_cli.stats.dependence.term_tests import TermTests, relabelled
from kerdaa_cli.stats.dependence.units import Units
from kerdaa_cli.stats.geometry.centring import one_hot
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import Design
from kerdaa_cli.stats.permutation.terms import Term, Variable
from tests.validity import NULLS, assert_valid

SUBJECTS = np.repeat(np.arange(9), [2, 2, 3, 4, 2, 3, 2, 4, 2])
ARM, VISIT = Variable("arm", SUBJECTS % 2), Variable("visit", np.arange(24) % 2)
MODEL = Model([ARM, VISIT])


def table(seed=0, rows=24, features=3):
    x = np.random.default_rng(seed).normal(size=(rows, features))
    return x - x.mean(axis=0)


def slowly_cleared(gram, nuisance, codes):
    """The nearest matrix that is free of the nuisance and 0 within units, by least squares."""
    r = np.eye(len(gram)) - nuisance @ nuisance.T
    own = np.array([np.outer(r[i], r[j]).ravel() for i, j in np.argwhere(codes[:, None] == codes)]).T
    target = (r @ gram @ r).ravel()
    return (target - own @ np.linalg.lstsq(own, target, rcond=1e-9)[0]).reshape(gram.shape)


def test_a_cleared_gram_matrix_holds_no_trace_of_a_unit_s_own_entries():
    x, nuisance = table(), MODEL.hypothesis(Term((0, 1))).nuisance
    own = (SUBJECTS[:, None] == SUBJECTS) * np.outer(*[np.arange(24.0)] * 2)
    found = Units(SUBJECTS).cleared(Points(x @ x.T + own, "gram"), nuisance)
    assert_allclose(found, slowly_cleared(x @ x.T, nuisance, SUBJECTS), atol=1e-3)


def test_levelling_makes_a_subject_s_samples_uncorrelated():
    covariance = np.eye(24) + 3 * (SUBJECTS[:, None] == SUBJECTS)
    assert_allclose(
        Points(covariance, "gram").mapped(Units(SUBJECTS, 3).levelled).values, np.eye(24), atol=1e-12
    )


def test_the_variance_between_subjects_is_estimated_without_bias():
    x = table(features=4000) + 2 * table(1, 9, 4000)[SUBJECTS]
    assert Units(SUBJECTS).fitted(Points(x), MODEL.full).ratio == pytest.approx(4, rel=0.05)


def test_a_matched_set_is_one_unit():
    design = Design(10, 9, strata=np.array([0, 0, 1, 1, 2, 2, 2, 3, 3, 4]))
    assert Units.of(design).codes.tolist() == [0, 0, 1, 1, 2, 3, 4, 5, 5, 6]


def test_each_relabelling_is_adjusted_afresh():
    x, hypothesis = table(), MODEL.hypothesis(Term((0,)))
    nuisance, intercept = hypothesis.nuisance, np.full((24, 1), 24**-0.5)
    labellings = Design(24, 19).labellings([ARM.values])
    cleared, r = slowly_cleared(x @ x.T, nuisance, np.arange(24)), np.eye(24) - nuisance @ nuisance.T
    adjusted = (r @ one_hot(row) for row in labellings.rows(0, 20))
    expected = np.array([np.vdot(z @ np.linalg.pinv(z, 1e-9), cleared) for z in adjusted])
    found = relabelled(Points(x), hypothesis, intercept, labellings, Units(np.arange(24))).null
    assert_allclose(found, (expected - expected.mean()) / expected.std(), atol=1e-5)


def test_a_main_effect_moves_as_its_design_demands():
    tests = TermTests(Points(table()), MODEL, Design(24, 99, subjects=SUBJECTS))
    arms, visits = (tests.of_term(Term((place,))).draws.rows(0, 100) for place in (0, 1))
    for own in (subject == SUBJECTS for subject in range(9)):
        assert not np.ptp(arms[:, own], axis=1).any() and np.ptp(arms[:, own])
        assert np.ptp(visits[:, own], axis=1).all() and np.ptp(visits[:, own], axis=0).all()
    within_visits = TermTests(Points(table()), MODEL, Design(24, 99)).of_term(Term((0,))).draws
    assert not np.ptp(within_visits.rows(0, 100) @ VISIT.values)


def test_few_units_take_every_pattern_of_signs_once():
    flips = Flips.of(Units(SUBJECTS), MODEL.full, 999, 0)
    signs = flips.signs(slice(0, len(flips)))
    assert {tuple(row) for row in np.r_[signs, -signs]} == set(product((1, -1), repeat=9))
    assert len(signs) == 256 and (signs[0] == 1).all()


def test_the_curve_without_permutations_has_the_moments_of_the_flips(monkeypatch):
    monkeypatch.setattr(sign_flips, "pearson3_tail", lambda z, skewness: skewness)
    points, hypothesis = Points(table()), MODEL.hypothesis()
    drawn, curve = (
        flipped(points, hypothesis, Flips.of(Units(SUBJECTS), MODEL.full, b, 0), "") for b in (999, 0)
    )
    null = np.r_[-drawn.null[1:].sum(), drawn.null[1:]]  # the first stands in for the observed value
    assert (np.mean(null**2), np.mean(null**3)) == pytest.approx((1, curve.p_value), rel=1e-4)


@pytest.mark.parametrize("form", ["features", "gram"])
def test_condensing_large_bundles_changes_nothing(form, monkeypatch):
    subjects = np.arange(200) // 25
    model = Model([Variable("a", subjects % 2), Variable("b", np.arange(200) % 2)])
    x = table(rows=200) + table(1, 8)[subjects]
    problem = model.hypothesis(Term((0, 1))), Flips.of(Units(subjects), model.full, 9, 0)
    found = unit_products(Points(x if form == "features" else x @ x.T, form), *problem)[0]
    monkeypatch.setattr(sign_flips, "WORTH_CONDENSING", 200)
    plain = unit_products(Points(x), *problem)[0]
    assert_allclose(found / np.linalg.norm(found), plain / np.linalg.norm(plain), atol=1e-5)


def test_a_small_group_among_many_samples_keeps_a_sign_for_each():
    group = (np.arange(2000) % 256 == 0) * 1
    bundles = Flips.of(Units(np.arange(2000)), Model([Variable("g", group)]).full, 9, 0).bundles
    assert (len(bundles), len(set(bundles.codes[group == 1]))) == (128, 8)


def interaction_p_values(sizes, spreads, count):
    cells = np.repeat(np.arange(4), sizes)
    model = Model([Variable("a", cells // 2), Variable("b", cells % 2)])
    hypothesis, units = model.hypothesis(Term((0, 1))), Units(np.arange(len(cells)))
    for seed in range(count):
        x = table(seed, len(cells), 50) * np.array(spreads)[cells, None]
        yield flipped(Points(x), hypothesis, Flips.of(units, model.full, 199, seed), "").p_value


def test_the_flips_allow_for_residuals_that_vary_less_than_errors():
    assert_valid(interaction_p_values((2, 2, 2, 2), (1, 1, 1, 1), 2 * NULLS))


def test_a_small_and_variable_cell_leaves_no_noise_in_the_others():
    assert_valid(interaction_p_values((4, 6, 6, 10), (8, 1, 1, 1), 4 * NULLS))


def test_a_main_effect_holds_where_the_spread_follows_the_other_factor():
    a, b = np.divmod(np.arange(12) // 3, 2)
    model = Model([Variable("a", a), Variable("b", b)])
    tables = (Points(table(seed, 12, 50) * np.where(b, 1, 6)[:, None]) for seed in range(5 * NULLS))
    assert_valid(TermTests(x, model, Design(12, 399)).of_term(Term((0,))).outcomes[0].p_value for x in tables)


def test_the_smallest_p_value_of_subjects_who_leave_a_cell_empty():
    subjects = np.array([0, 1, 2, 2, 3, 3, 4, 4])
    labellings = Design(8, 99, subjects=subjects).labellings(
        [(subjects > 1) * 1, np.array([1, 1, 0, 1, 0, 1, 0, 1])]
    )
    assert labellings.smallest_p() == 1 / 8
