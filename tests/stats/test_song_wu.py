from itertools import combinations

import numpy as np
import pytest

from kerdaa_cli.stats.differential.song_wu import permutation_variance, song_wu
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.geometry.triangle import Triangle
from kerdaa_cli.stats.permutation.design import Design
from tests.stats import naive


@pytest.mark.parametrize(("m", "n"), [(4, 7), (5, 5), (8, 3)])
def test_lemma_1_is_the_variance_over_all_labellings(m, n):
    k, l = (naive.gaussian(table) for table in naive.tables(0, m + n))
    products = k * l - np.eye(m + n)
    statistics = []
    for chosen in combinations(range(m + n), m):
        z = np.isin(range(m + n), chosen) * 1.0
        statistics.append(z @ products @ z / (m * (m - 1)) - (1 - z) @ products @ (1 - z) / (n * (n - 1)))
    assert np.mean(statistics) == pytest.approx(0, abs=1e-12)
    assert permutation_variance(Triangle.of(products), m, n) == pytest.approx(np.var(statistics), rel=1e-10)


@pytest.mark.parametrize("side", [5, 240])
def test_all_labellings_give_a_standardised_statistic_and_the_published_group_hsic(monkeypatch, side):
    monkeypatch.setattr("kerdaa_cli.stats.geometry.triangle.SIDE", side)
    groups = np.repeat([0, 1], (7, 5))
    x, y = naive.tables(1, 12)
    outcomes, hsic = song_wu(Points(x), Points(y), Design(12, 9999).labellings([groups]))
    null = outcomes[3].null
    assert (len(null), null.mean(), null.var()) == pytest.approx((792, 0, 1))
    assert outcomes[3].statistic == pytest.approx(outcomes[0].statistic)
    k, l = (naive.double_centred(table[:7] @ table[:7].T) for table in (x, y))
    assert hsic["linear"][0] == pytest.approx(np.trace(k @ l) / 49)
