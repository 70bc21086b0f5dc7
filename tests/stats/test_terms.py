import numpy as np
import pytest
from numpy.testing import assert_allclose

from kerdaa_cli.stats.permutation.terms import Term, Variable, terms_of

DIET, TIME = Variable("diet", np.repeat([0, 1], 3)), Variable("time", np.tile([0, 1, 2], 2))
WEIGHTS = np.array([5.0, 9, 20, 7, 3, 11])
VALUES = np.random.default_rng(0).normal(size=6)


def residual(*columns):
    model = np.sqrt(WEIGHTS)[:, None] * np.column_stack([np.ones(6), *columns])
    target = np.sqrt(WEIGHTS) * VALUES
    return np.sum((target - model @ np.linalg.lstsq(model, target)[0]) ** 2)


def test_each_term_is_what_it_adds_to_the_terms_that_do_not_contain_it():
    diet, time = DIET.columns, TIME.columns
    expected = {
        "": residual(),
        "diet": residual(time) - residual(diet, time),
        "time": residual(diet) - residual(diet, time),
        "diet:time": residual(diet, time),
    }
    found = {
        term.name([DIET, TIME]): np.sum((term.contrasts([DIET, TIME], WEIGHTS) @ VALUES) ** 2)
        for term in (Term(), *terms_of(2))
    }
    assert found == pytest.approx(expected)


def test_a_difference_is_the_first_level_less_the_second_over_its_standard_error():
    contrasts = Term().contrasts([Variable("arm", np.arange(2))], np.array([7.0, 17]))
    assert_allclose(contrasts, np.array([[1, -1]]) / np.sqrt(1 / 7 + 1 / 17))


def test_a_trend_is_positive_where_the_values_rise():
    age = Variable("age", np.array([1.0, 2, 4, 8, 9, 30]), gradient=True)
    (z,) = Term().contrasts([age], WEIGHTS) @ age.values
    assert z == pytest.approx(np.sqrt(WEIGHTS @ (age.values - np.average(age.values, weights=WEIGHTS)) ** 2))
