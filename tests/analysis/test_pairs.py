import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kerdaa_cli as kerdaa
from kerdaa_cli.report.summary import summarise

AS_GIVEN = {"x_transform": "none", "y_transform": "none", "permutations": 199}


@pytest.fixture(scope="module")
def study():
    return kerdaa.simulate("planted-pairs", samples=(30, 40), features=30, y_features=40, planted=2)


def run(study, x=None, **options):
    return kerdaa.pairs(study.x if x is None else x, study.y, study.metadata["group"], **AS_GIVEN | options)


def test_planted_pairs_lead_with_q_values_that_their_own_p_values_could_not_give(study):
    result = run(study, top=0)
    rows = result.to_frame()
    assert (len(rows), result.p_value) == (1200, None)
    assert set(zip(rows.x_feature[:2], rows.y_feature[:2], strict=True)) == set(study.changed_pairs)
    assert rows.q_value[:2].max() <= 0.01 < stats.false_discovery_control(rows.p_value).min()
    assert rows.statistic.abs().is_monotonic_decreasing
    assert (rows.p_value <= rows[["q_value", "p_familywise"]].min(axis=1)).all()
    assert rows.q_value.max() <= 1


def test_correlations_are_spearmans_and_the_statistic_is_fishers(study):
    for row in run(study, top=5).results:
        x, y = study.x[row["x_feature"]], study.y[row["y_feature"]]
        a, b = (stats.spearmanr(x[own], y[own])[0] for own in (study.metadata.group == g for g in "AB"))
        z = (np.arctanh(a) - np.arctanh(b)) / np.sqrt(1 / 27 + 1 / 37)
        found = [row[key] for key in ("correlation_a", "correlation_b", "difference", "statistic")]
        assert found == pytest.approx([a, b, a - b, z])


def test_top_cuts_the_rows_and_nothing_else(study):
    few = run(study, top=1)
    assert few.results == run(study).results[:1]
    assert few.diagnostics["tests"] == [{"tested": 1200, "reported": 1}]
    assert summarise(few).answer[0].startswith("At least 1 of 1,200 pairs changed")


def test_levels_set_the_sign(study):
    first, swapped = (run(study, top=1, levels=levels).results[0] for levels in ("A,B", "B,A"))
    assert first["statistic"] == pytest.approx(-swapped["statistic"])
    assert first["correlation_a"] == pytest.approx(swapped["correlation_b"])


def test_a_change_of_one_groups_margins_changes_nothing(study):
    moved = study.x.copy()
    moved[study.metadata.group == "B"] = np.exp(moved) + 5
    assert run(study, moved).results == run(study).results


def test_a_feature_that_is_constant_in_a_group_is_counted(study):
    x = study.x.assign(absent=study.x.iloc[:, 0] * (study.metadata.group == "A"))
    result = run(study, x, top=0)
    assert len(result.results) == 1200
    assert result.diagnostics["untested"] == [
        {"table": "x", "feature": "absent", "reason": "constant within a group"}
    ]
    assert any("1 feature of X" in note and "absent" in note for note in result.notes)
    with pytest.raises(kerdaa.InputError, match="no feature varies within every group"):
        run(study, x[["absent"]])


@pytest.mark.parametrize("subjects", [8, 20])
def test_the_false_discoveries_of_repeated_samples_fade_once_subjects_are_named(subjects):
    made = kerdaa.simulate("planted-pairs", samples=subjects, effect=0, features=20, y_features=20, visits=5)
    named = run(made, subject=made.metadata["subject"])
    assert run(made).to_frame().q_value.le(0.1).sum() > 10
    assert named.to_frame().q_value.min() > 0.01


def test_a_covariate_is_projected_out(study):
    covariate = study.x.iloc[:, [-1]].rename(columns=lambda _: "age") ** 2
    plain, disturbed = (
        run(study, x, adjust=covariate, top=5).to_frame()
        for x in (study.x, study.x + 50 * covariate.to_numpy())
    )
    assert disturbed.statistic.tolist() == pytest.approx(plain.statistic.tolist())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": -1}, "--top cannot be -1"),
        ({"permutations": 0}, "--permutations cannot be 0"),
        ({"workers": 0}, "--workers cannot be 0"),
        ({"x_metric": "jaccard"}, "pairs needs features"),
    ],
)
def test_bad_options_are_refused(study, options, message):
    with pytest.raises(kerdaa.InputError, match=message):
        run(study, study.x.clip(lower=0), **options)


def test_without_groups_it_tests_each_correlation(study):
    linked = study.metadata.group == "A"
    x, y = study.x[linked], study.y[linked]
    rows = kerdaa.pairs(x, y, top=5, **AS_GIVEN).results
    assert {(row["x_feature"], row["y_feature"]) for row in rows[:2]} == set(study.changed_pairs)
    for row in rows:
        r = stats.spearmanr(x[row["x_feature"]], y[row["y_feature"]])[0]
        assert (row["correlation"], row["statistic"]) == pytest.approx((r, np.arctanh(r) * np.sqrt(27)))


def test_three_groups_are_compared_at_once_and_two_by_two(study):
    group = np.array(list("abc"))[np.arange(70) * 3 // 70]
    with pytest.raises(kerdaa.InputError, match="has 3 groups"):
        kerdaa.pairs(study.x, study.y, group)
    rows = kerdaa.pairs(study.x, study.y, group, pairwise=True, top=1, **AS_GIVEN).results
    assert [row.get("comparison") for row in rows] == [None, "a vs b", "a vs c", "b vs c"]
    z, weights = np.arctanh(list(rows[0]["correlations"].values())), np.array([21, 20, 20])
    assert rows[0]["statistic"] ** 2 == pytest.approx(weights @ (z - np.average(z, weights=weights)) ** 2)
    (alone,) = kerdaa.pairs(study.x, study.y, group, levels="a,c", top=1, **AS_GIVEN).results
    assert rows[2] == alone | {"comparison": "a vs c", "q_bonferroni": min(3 * alone["q_value"], 1)}


def test_a_trend_is_the_slope_of_the_bins_correlations():
    rng, age = np.random.default_rng(0), np.arange(120.0)
    x, y = rng.normal(size=(2, 120, 5))
    y[:, 2] += x[:, 1] * (age - 60) / 30
    row = kerdaa.pairs(x, y, along=age, top=1, **AS_GIVEN).results[0]
    assert list(row["correlations"]) == ["0 to 39", "40 to 79", "80 to 119"]
    first, _, last = np.arctanh(list(row["correlations"].values()))
    assert row["statistic"] == pytest.approx((last - first) * np.sqrt(37 / 2))
    assert row["p_familywise"] == 1 / 200


def test_a_taxon_that_a_group_lacks_has_no_correlation_there():
    rng, group = np.random.default_rng(0), np.arange(60) % 2
    counts = rng.poisson(rng.lognormal(2, 1, (60, 6)))
    counts[group == 0, 0] = 0
    y = rng.normal(size=(60, 2))
    for result in (kerdaa.pairs(counts, y, group, permutations=9), kerdaa.scan(counts, y, group, by="x")):
        assert result.study.x.transform == "clr"
        assert [entry["feature"] for entry in result.diagnostics["untested"]] == [result.study.x.features[0]]


def test_covariates_do_not_order_the_zeros_of_sparse_features():
    rng, group = np.random.default_rng(0), np.arange(80) // 40
    x, y = (rng.normal(size=(2, 80, 30)) - np.where(group, -1, 1)[:, None]).clip(0)
    options = {"adjust": rng.normal(size=80), "x_transform": "none", "y_transform": "none"}
    assert kerdaa.pairs(x, y, group, permutations=199, **options).results[0]["p_familywise"] > 0.01


def test_sparse_features_get_partial_rank_correlations_whatever_the_seed_or_the_order():
    rng, group = np.random.default_rng(0), np.arange(60) // 30
    batch = np.arange(60) % 2
    x, y = (
        pd.DataFrame(t).add_prefix("f") for t in (rng.normal(size=(2, 60, 4)) + batch[:, None] - 0.5).clip(0)
    )
    options = {"strata": batch, "permutations": 9, "x_transform": "none", "y_transform": "none"}
    first = kerdaa.pairs(x, y, group, **options).to_frame()
    again = kerdaa.pairs(x.iloc[:, ::-1], y, group, seed=1, **options).to_frame()
    assert again["difference"].tolist() == pytest.approx(first["difference"].tolist())
    ranks = [t[:30].rank() - t[:30].rank().groupby(batch[:30]).transform("mean") for t in (x, y)]
    for row in first.itertuples():
        partial = ranks[0][row.x_feature].corr(ranks[1][row.y_feature])
        assert row.correlation_a == pytest.approx(partial, abs=0.1)  # both groups share the batch's effect
        assert np.sign(row.statistic) == np.sign(row.difference)
