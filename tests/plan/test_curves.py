"""Numeric covariates get as much of a curve as the tables need and the samples allow."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline

import kerdaa_cli as kerdaa
from kerdaa_cli.stats.adjustment.covariates import basis, residuals
from kerdaa_cli.stats.adjustment.curves import spline
from tests.validity import NULLS, assert_valid


def curved(seed, shape, size=30):
    """The covariate varies more in the second group, and acts on both tables."""
    rng, group = np.random.default_rng(seed), np.repeat([0, 1], size)
    age = rng.normal(size=2 * size) * (1 + 1.5 * group)
    effect = shape(age) / shape(age).std()
    x, y = (rng.normal(size=(2 * size, 8)) + np.outer(effect, rng.normal(size=8)) for _ in range(2))
    return {"x": x, "y": y, "group": group, "adjust": age}


def test_the_spline_spans_the_cubic_b_splines_of_a_skewed_covariate():
    values = np.random.default_rng(0).lognormal(sigma=2, size=200)
    knots = np.r_[[values.min()] * 3, np.quantile(values, np.linspace(0, 1, 7)), [values.max()] * 3]
    q = basis(spline(values, 8))
    assert q.shape[1] == 9
    assert_allclose(residuals(BSpline.design_matrix(values, knots, 3).toarray(), q), 0, atol=1e-6)


@pytest.mark.parametrize(
    ("shape", "size", "options", "freedom"),
    [
        (np.negative, 30, {}, 3),
        (np.sin, 30, {}, 5),
        (np.sin, 30, {"straight": True}, 1),
        (np.negative, 8, {}, 2),
    ],
)
def test_the_degrees_of_freedom(shape, size, options, freedom):
    found = [kerdaa.inspect(**curved(seed, shape, size), **options).plan.projection for seed in range(9)]
    assert np.median([projection.curve_freedom for projection in found]) == freedom


@pytest.mark.parametrize("shape", [np.square, np.sin])
@pytest.mark.parametrize(("function", "unused"), [("ksample", "y"), ("independence", "group")])
def test_a_curved_effect_is_no_finding(shape, function, unused):
    studies = ({key: value for key, value in curved(s, shape).items() if key != unused} for s in range(NULLS))
    assert_valid(getattr(kerdaa, function)(**study, permutations=99).p_value for study in studies)
