import numpy as np
import pytest
from numpy.testing import assert_allclose

from kerdaa_cli.stats.differential.normal_fit import fit
from kerdaa_cli.stats.permutation.design import Design
from kerdaa_cli.stats.permutation.precision import evaluate
from kerdaa_cli.stats.permutation.pvalues import Outcome, cauchy, holm, normal_p, permutation_p, tail_shares


def test_ties_count_against_the_observed_value_despite_rounding():
    assert permutation_p(np.array([0.1 + 0.2, 0.3, 0.2, 0.1])) == 0.5
    assert tail_shares(np.array([0.1 + 0.2, 0.3, 0.2, 0.4])).tolist() == [0.75, 0.75, 1, 0.25]


@pytest.mark.parametrize("values", [[np.nan, 1, 2], [3, np.nan, 1], [np.inf, 1, 2]])
def test_a_nan_never_becomes_a_p_value(values):
    for function in (permutation_p, tail_shares):
        with pytest.raises(FloatingPointError):
            function(np.array(values))


@pytest.mark.parametrize("p", [0.3, 1e-5, 1e-40, 1e-250])
def test_the_cauchy_rule_keeps_its_precision(p):
    assert cauchy([Outcome("k", "c", 0, p)] * 2).p_value == pytest.approx(p, rel=1e-12, abs=0)


def test_a_normal_p_value_is_never_0():
    assert normal_p(100) > 0


def test_holm():
    assert_allclose(holm([0.04, 0.01, 0.03, 0.6]), [0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize("error", [1e-6, 0.3])
def test_single_precision_errors_never_reach_the_p_value(error):
    labellings = Design(200, 999).labellings([np.arange(200) % 2])

    def prepare(dtype):
        def statistic(labels):
            noise = np.sin(labels @ np.arange(200)) * error * (dtype is np.float32)
            return labels[:, :12].sum(axis=1) + noise

        return statistic

    expected = permutation_p(prepare(np.float64)(labellings.rows(0, 1000)))
    assert permutation_p(evaluate(prepare, labellings, "")) == expected


def test_the_verdict_on_a_null_distribution():
    rng = np.random.default_rng(0)
    normal = rng.normal(size=9999)
    nulls = normal, rng.standard_t(3, 9999), normal * 0.7, normal + 0.15
    assert [fit(null).verdict for null in nulls] == ["fits", "heavier", "lighter", "shape"]
