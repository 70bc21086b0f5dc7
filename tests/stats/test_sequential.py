from itertools import permutations

import numpy as np
import pytest

from kerdaa_cli.stats.permutation import sequential
from kerdaa_cli.stats.permutation.sequential import looks, most_permutations, stop_early


def test_looks_end_at_the_total():
    assert looks(100) == [100]
    assert looks(1024) == [256, 1024]
    assert looks(10_000) == [256, 1024, 4096, 10_000]


def test_permutations_keep_up_with_the_number_of_tests():
    assert most_permutations(9999, 20) == 9999
    assert 5000 / (most_permutations(9999, 5000) + 1) == pytest.approx(0.02)


def test_only_a_promising_test_goes_on():
    null = np.random.default_rng(0).normal(size=(5000, 1))
    for observed, used in ((0, 255), (-9, 4999)):
        null[0] = observed
        assert stop_early((null[:n] for n in looks(5000)), [True]).permutations == used
    assert stop_early([null], [True]).p_value == 1 / 5000
    assert stop_early([null], [False]).p_value == 1


@pytest.mark.parametrize("columns", [1, 2])
def test_stopping_early_keeps_the_p_value_valid(monkeypatch, columns):
    """Under the null, every order of the draws is as likely as any other: so try them all."""
    monkeypatch.setattr(sequential, "ENOUGH", 1)
    draws = np.random.default_rng(1).normal(size=(6, columns))
    p = np.array(
        [
            stop_early((draws[list(order[:n])] for n in (3, 4, 6)), [False] * columns).p_value
            for order in permutations(range(6))
        ]
    )
    assert len(set(p)) > 2
    for level in set(p):
        assert (p <= level).mean() <= level + 1e-12
