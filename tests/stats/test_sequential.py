from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kerdaa_cli.stats.permutation import sequential
from kerdaa_cli.stats.permutation.design import Design
from kerdaa_cli.stats.permutation.sequential import looks, standardised, stop_early


def shuffle(draws, samples=50):
    return Design(samples, draws - 1).orders().shuffle


def stopped(values):
    """`values` is at [draw, test, component]."""
    handicaps = np.zeros(values.shape[2])
    return stop_early(
        lambda tests, draws: values[draws][:, tests], values.shape[1], shuffle(len(values)), handicaps
    )


def test_looks_end_at_the_total():
    assert looks(shuffle(100)) == [100]
    assert looks(shuffle(10_000)) == [128, 512, 2048, 8192, 10_000]
    assert looks(shuffle(10_000, samples=6)) == [720]


def test_each_draw_is_standardised_by_the_others():
    values = np.random.default_rng(0).normal(size=(9, 2))
    others = [np.delete(values, row, axis=0) for row in range(9)]
    expected = [
        (own - rest.mean(axis=0)) / rest.std(axis=0, ddof=1) for own, rest in zip(values, others, strict=True)
    ]
    assert_allclose(standardised(values), expected, rtol=1e-5)


def test_only_a_promising_test_goes_on():
    values = np.random.default_rng(0).normal(size=(5000, 2, 1))
    values[0, :, 0] = 0, 9
    found = stopped(values)
    assert found.permutations.tolist() == [127, 4999]
    assert found.p_values[1] == 1 / 5000


@pytest.mark.parametrize("components", [1, 2])
def test_stopping_early_keeps_the_p_value_valid(monkeypatch, components):
    """Under the null, every order of the draws is as likely as any other: so try them all."""
    monkeypatch.setattr(sequential, "ENOUGH", 1)
    monkeypatch.setattr(sequential, "FIRST_LOOK", 3)
    draws = np.random.default_rng(1).normal(size=(6, components))
    p = stopped(draws[np.transpose(list(permutations(range(6))))]).p_values
    assert len(set(p)) > 2
    for level in set(p):
        assert (p <= level).mean() <= level + 1e-12
