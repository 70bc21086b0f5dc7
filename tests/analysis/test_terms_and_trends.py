"""`ksample` with several factors or a gradient. benchmarks/size/terms.py measures the rates closely."""

import json
from functools import partial
from importlib.resources import files

import jsonschema
import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import linregress

import kerdaa_cli as kerdaa
from benchmarks.size import layouts
from kerdaa_cli import InputError
from kerdaa_cli.report.page import to_html
from kerdaa_cli.report.summary import having, summarise
from tests.stats import naive
from tests.validity import NULLS, assert_valid

ROW = np.arange(48)
A, B, AGE = ROW % 2, ROW // 2 % 3, np.random.default_rng(1).uniform(size=48)
X = np.random.default_rng(0).normal(size=(48, 4))
X -= X.reshape(8, 6, 4).mean(axis=0)[ROW % 6] / 2  # so that chance alone sets no cell apart


def analysed(x=X, **options):
    columns = {key: options.pop(key) for key in ("group", "along", "subject", "adjust") if key in options}
    return layouts.analyse(lambda rng: (x, columns), None, **{"permutations": 199, **options})


def p_of(result, **fields):
    return having(result.results, **fields)[0]["p_value"]


def p_values(source, count=NULLS, **options):
    """Of the row with the given `fields`, or else the headline."""
    fields = options.pop("fields", None)
    for seed in range(count):
        result = layouts.analyse(source, np.random.default_rng(seed), permutations=99, seed=seed, **options)
        yield p_of(result, **fields) if fields else result.p_value


def answer(result):
    return " ".join(summarise(result).answer)


@pytest.mark.parametrize("term", layouts.TERMS)
@pytest.mark.parametrize("layout", [layouts.crossed([[4, 12], [14, 6]]), layouts.followed((5, 12), 2)])
def test_a_null_term_beside_strong_ones_is_seldom_rejected(layout, term):
    source = layouts.without_term(layout, term, 100, skewed=False)
    assert_valid(p_values(source, fields={"term": term}, method="permanova"))


@pytest.mark.parametrize("method", ["hsic", "dcorr", "permanova", "manova"])
def test_each_term_has_one_row_and_only_real_ones_are_found(method):
    result = analysed(X + 2 * (B == 1)[:, None], group={"a": A, "b": B}, method=method)
    rows = [row for row in result.results if "term" in row and row["p_value"]]
    assert [(row["term"], row["p_value"] <= 0.01) for row in rows] == [
        ("a", False),
        ("b", True),
        ("a:b", False),
    ]
    assert "There is an effect of b" in answer(result)


def test_anova_tests_each_term_for_each_feature():
    x = X + np.outer(3 * (A ^ (B == 1)), [0, 0, 1, 0])
    result = analysed(x, group={"a": A, "b": B}, method="anova")
    assert [row["q_value"] < 1e-6 for row in having(result.results, term="a:b")] == [
        False,
        False,
        True,
        False,
    ]
    assert "1 for a:b" in answer(result)


def test_with_one_feature_every_f_test_of_a_term_is_the_same():
    result = analysed(X[:41, :1], group={"a": A[:41], "b": B[:41]}, method=["permanova", "anova", "manova"])
    for term in layouts.TERMS:
        permanova, anova, manova = having(result.results, term=term)
        assert (anova["statistic"], anova["p_value"]) == pytest.approx(
            (permanova["statistic"], manova["p_value"])
        )


@pytest.mark.parametrize("method", ["hsic", "permanova"])
def test_the_headline_is_the_test_of_the_cells(method):
    several, one = (analysed(group=g, method=method) for g in ({"a": A, "b": B}, {"cell": 3 * A + B}))
    assert several.results[0] == pytest.approx(one.results[0])


def test_the_multiway_test_takes_the_one_hot_columns_side_by_side():
    labels = np.c_[np.eye(2)[A], np.eye(3)[B]]
    rows = analysed(group={"a": A, "b": B}, method=["hsic", "dcorr"]).results
    found = having(rows, component="multiway")[0]["statistic"], having(rows, method="dcorr")[0]["statistic"]
    gaussian = naive.normalised_hsic(naive.gaussian(X), naive.gaussian(labels))
    assert found == pytest.approx(
        (gaussian, naive.normalised_hsic(*(squareform(pdist(t)) for t in (X, labels))))
    )


@pytest.mark.parametrize("method", ["hsic", "permanova"])
def test_the_subjects_own_levels_do_not_drown_an_effect_within_them(method):
    subject, visit = np.divmod(np.delete(np.arange(54), [0, 4, 8, 30, 34, 38]), 3)
    x = X + 30 * X[::-1][subject] + 1.5 * (visit == 2)[:, None]
    result = analysed(x, group={"arm": subject % 2, "visit": visit}, subject=subject, method=method)
    assert max(result.p_value, p_of(result, term="visit")) <= 0.01


@pytest.mark.parametrize("method", ["mgc", "kmerf"])
def test_a_method_without_terms_says_so(method):
    result = analysed(group={"a": A, "b": B}, method=method, permutations=9)
    assert not any("term" in row for row in result.results)
    assert any(f"{method} has no table of terms" in note for note in result.notes)


@pytest.mark.parametrize("method", ["hsic", "permanova", "manova"])
def test_without_replicates_there_is_no_interaction(method):
    x = X + 3 * X[ROW // 2] + 2 * A[:, None]
    result = analysed(x, group={"a": A, "block": ROW // 2}, method=method)
    assert max(result.p_value, p_of(result, term="a")) <= 0.01
    assert not having(result.results, term="a:block")
    assert any("Interactions were left out" in note for note in result.notes)


def test_a_factor_that_another_accounts_for_is_named_and_not_tested():
    result = analysed(group={"site": ROW % 4, "region": A})
    assert [row["term"] for row in result.results if "term" in row] == ["site"]
    assert any("region, site:region" in note for note in result.notes)


def test_a_term_with_few_arrangements_says_so():
    result = analysed(group={"a": ROW // 8 % 2, "b": ROW % 4}, subject=ROW // 8)
    assert "a: The design allows only 20 arrangements, so no p-value can be below 0.1." in result.notes


def test_rows_without_a_test_fit_the_schema_and_escape_holm_s_correction():
    result = analysed(group={"a": A, "b": B}, adjust=AGE, method="permanova", pairwise=True)
    report = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    jsonschema.validate(report, json.loads((files("kerdaa_cli.report") / "schema.json").read_text()))
    assert [row["term"] for row in report["results"] if row["p_value"] is None] == ["residual"]
    assert all(("p_holm" in row) == ("comparison" in row) for row in report["results"])
    assert b"residual" in to_html(result, "")


def test_too_few_permutations_for_holm_s_correction_are_named_in_test_too():
    result = kerdaa.differential_association(X[:, :2], X[:, 2:], B, pairwise=True, permutations=19)
    assert "cannot go below 0.15" in answer(result) and "Raise --permutations" in answer(result)


@pytest.mark.parametrize("design", ["10/40 samples", "`--subject`: 6/18 subjects, 3 visits"])
def test_unequal_spreads_are_no_shift(design):
    source = partial(layouts.spread_alone, layouts.UNEQUAL[design], 100, skewed=False)
    location = partial(p_values, fields={"component": "location"}, method="permanova")
    assert_valid(location(source()))
    assert max(location(source(shift=4), 3)) <= 0.05


@pytest.mark.parametrize("layout", [layouts.gradient(40), layouts.ageing, layouts.followed_longer])
def test_a_spread_that_follows_the_gradient_is_no_trend(layout):
    assert_valid(p_values(layouts.along_gradient(layout, 100, skewed=False)))


def test_a_curve_that_both_groups_follow_is_no_difference_between_them():
    layout = layouts.beside_groups(layouts.gradient(60))
    source = layouts.along_gradient(layout, 20, skewed=False, **layouts.BESIDE["a"])
    assert_valid(p_values(source, fields={"term": "a:along"}, method="permanova"))


def test_a_steady_change_is_found_more_often_than_by_a_split():
    source = layouts.along_gradient(layouts.gradient(40), 20, skewed=False, slope=0.45, widening=1)
    along, split = (
        np.mean(np.fromiter(p_values(s), float) <= 0.05) for s in (source, layouts.split_at_median(source))
    )
    assert along > split


def test_the_default_finds_a_rise_and_a_fall():
    result = analysed(X + 15 * ((AGE - AGE.mean()) ** 2)[:, None], along=AGE)
    assert result.p_value <= 0.01 and "a straight line does not" in answer(result)
    assert b"Where the samples lie" in to_html(result, "")


def test_anova_along_a_gradient_is_a_regression():
    row = analysed(X[:, :1], along=AGE, method="anova").results[0]
    assert row["p_value"] == pytest.approx(linregress(AGE, X[:, 0]).pvalue)


def test_ordered_levels_are_equal_steps():
    named = analysed(along=np.array(["low", "mid", "high"])[B], levels="low,mid,high", method="permanova")
    for row, expected in zip(
        named.results, analysed(along=10.0 * B, method="permanova").results, strict=True
    ):
        assert row == pytest.approx(expected)


def test_two_groups_do_not_differ_because_both_follow_the_gradient():
    result = analysed(X + 9 * AGE[:, None] + 3 * (B == 2)[:, None], group={"b": B}, along=AGE, pairwise=True)
    rows = [row for row in having(result.results, component="dependence") if "comparison" in row]
    assert [row["p_holm"] <= 0.05 for row in rows] == [False, True, True]


@pytest.mark.parametrize("method", ["dcorr", "mgc", "kmerf"])
def test_a_method_that_would_find_the_spread_refuses_a_gradient(method):
    with pytest.raises(InputError, match="cannot test --along"):
        analysed(along=AGE, method=method)


def test_a_gradient_that_the_strata_fix_is_an_error():
    with pytest.raises(InputError, match="cannot be tested"):
        kerdaa.ksample(X, along=AGE[B], strata=B, x_transform="none")


def test_a_depth_that_follows_the_gradient_is_no_trend():
    source = layouts.deeper_along(layouts.gradient(100))
    assert_valid(p_values(source, 40, x_transform="auto"))
    assert max(p_values(source, 3, x_transform="auto", keep_reads=True)) <= 0.05


def test_a_small_shallow_group_is_evened_under_covariates():
    rng, group = np.random.default_rng(0), np.arange(100) < 6
    counts = rng.multinomial(np.where(group, 300, 9000), rng.dirichlet(np.full(100, 0.5)))
    result = kerdaa.ksample(counts, group, adjust=rng.normal(size=100), permutations=9)
    assert np.ptp(np.log((result.study.x.values > 0).sum(axis=1))) < 0.4


def test_without_permutations_the_terms_get_nearly_the_same_p_values():
    curve, drawn = (analysed(group={"a": A}, along=AGE, permutations=b) for b in (0, 9999))
    for term in ("a", "a:along"):
        assert p_of(curve, term=term) == pytest.approx(p_of(drawn, term=term), abs=0.04)


@pytest.mark.parametrize("age", [{"group": ["diet", "Age"]}, {"group": "diet", "along": "Age"}])
def test_diet_and_age_in_infants(studies, age):
    folder = studies / "HE_INFANTS_MFGM_2019"
    options = {"metadata": folder / "metadata.tsv", "subject": "Subject", "permutations": 999}
    result = kerdaa.ksample(folder / "genera.counts.tsv", **age, **options)
    assert max(p_of(result, term="diet"), p_of(result, term="Age")) <= 0.01
    assert p_of(result, term="diet:Age") <= (0.2 if "along" in age else 0.02)


def test_a_slight_trend_in_depth_that_no_two_stretches_show_is_evened_too():
    rng, along = np.random.default_rng(0), np.linspace(0, 1, 200)
    wobble = np.tile(np.abs(np.linspace(-0.9, 0.9, 20)), 10)
    counts = rng.multinomial(
        (5000 * np.exp(0.15 * along + wobble)).astype(int), rng.dirichlet(np.full(50, 0.2))
    )
    assert kerdaa.ksample(counts, along=along, permutations=9).plan.reductions


@pytest.mark.parametrize("fields", [None, {"term": "b"}])
def test_the_likeness_of_near_visits_is_no_effect_of_time(fields):
    def source(rng):
        columns = layouts.followed((5, 5), 8)(rng)
        return rng.normal(size=(10, 8, 100)).cumsum(axis=1).reshape(80, -1) / np.sqrt(
            columns["group"]["b"] + 1
        )[:, None], columns

    assert_valid(p_values(source, fields=fields))


def test_few_subjects_that_agree_still_give_a_small_p_value():
    subject, cell = np.divmod(ROW, 12)
    result = analysed(X + 3 * (cell % 4)[:, None], group={"a": cell // 4, "b": cell % 4}, subject=subject)
    assert max(result.p_value, p_of(result, term="b")) <= 0.01
