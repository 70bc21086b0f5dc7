"""Cells that were not assayed are neither low nor a finding."""

import numpy as np
import pandas as pd
import pytest

import kerdaa_cli as kerdaa
from kerdaa_cli.stats.adjustment.gaps import even_gaps
from tests.validity import NULLS, assert_valid

OPTIONS = {"missing": "unmeasured", "x_transform": "none", "y_transform": "none", "permutations": 99}


def with_a_panel(seed, size=40, shares=(0.9, 0.3), link=0.0):
    """Half of Y was assayed only at a first visit, which shifts X, and which tracks the group."""
    rng, group = np.random.default_rng(seed), np.repeat([0, 1], size)
    first = rng.random(2 * size) < np.array(shares)[group]
    x, y = rng.normal(size=(2, 2 * size, 8))
    y += link * x
    y[~first, :4] = np.nan
    return x, y, group, first


def test_a_pair_has_the_correlation_of_the_samples_with_both_features():
    x, y, group, _ = with_a_panel(0, 80, (0.9, 0.5), link=1)
    x[::7, 0] = np.nan
    result = kerdaa.pairs(x, y, group, **OPTIONS)
    assert "reductions" not in result.diagnostics
    for row in result.results:
        i, j = (
            result.study.x.features.index(row["x_feature"]),
            result.study.y.features.index(row["y_feature"]),
        )
        both = [pd.DataFrame({"x": x[group == g, i], "y": y[group == g, j]}).dropna() for g in (0, 1)]
        r = [frame.corr("spearman").iloc[0, 1] for frame in both]
        assert list(row["correlations"].values()) == pytest.approx(r)
        z = (np.arctanh(r[0]) - np.arctanh(r[1])) / np.sqrt(sum(1 / (len(frame) - 3) for frame in both))
        assert row["statistic"] == pytest.approx(z, abs=0.25)  # which keeps each feature's own ranks
        assert row["y_filled"] == pytest.approx(np.isnan(y[:, j]).mean())


def test_evening_gives_every_group_the_same_share_of_a_panel():
    _, y, group, _ = with_a_panel(0)
    even = even_gaps(np.isnan(y), group, np.inf, np.random.default_rng(0))
    assert (even >= np.isnan(y)).all()
    assert (
        even[:40].sum(axis=0).tolist() == even[40:].sum(axis=0).tolist() == np.isnan(y[40:]).sum(0).tolist()
    )


def test_gaps_that_track_the_group_are_no_difference():
    studies = [with_a_panel(seed, link=2) for seed in range(NULLS)]
    assert_valid(kerdaa.pairs(x, y, g, top=1, **OPTIONS).results[0]["p_familywise"] for x, y, g, _ in studies)
    options = {"missing": "unmeasured", "x_transform": "none", "permutations": 99}
    assert_valid(kerdaa.ksample(y, group, **options).p_value for _, y, group, _ in studies)


def test_gaps_that_track_the_visit_are_no_association():
    studies = (with_a_panel(seed) for seed in range(NULLS))
    assert_valid(
        kerdaa.independence(x + 2 * first[:, None], y, **OPTIONS).p_value for x, y, _, first in studies
    )


def test_a_feature_that_one_group_lacks_is_not_tested():
    x, y, group, _ = with_a_panel(0, shares=(1, 0.02))
    untested = kerdaa.pairs(x, y, group, **OPTIONS).diagnostics["untested"]
    assert [entry["reason"] for entry in untested] == ["measured too seldom in a group"] * 4


def test_the_answer_says_when_a_covariate_s_gaps_cost_many_samples():
    x, _, group, _ = with_a_panel(0)
    for lost in (8, 9):
        age = np.where(np.arange(80) < lost, np.nan, x[:, 0])
        result = kerdaa.ksample(x[:, 1:], group, adjust=age, permutations=9)
        assert any(caveat.decisive for caveat in result.caveats) == (lost > 8)
