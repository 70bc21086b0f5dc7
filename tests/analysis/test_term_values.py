"""The numbers of `ksample` on awkward designs, against vegan's: see designs/ and reference/README.md."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import kerdaa_cli as kerdaa
from kerdaa_cli import InputError
from kerdaa_cli.report.summary import having, summarise

TESTS = Path(__file__).parents[1]
UNBALANCED = TESTS / "reference" / "unbalanced"
ADONIS2 = pd.read_csv(UNBALANCED / "adonis2.csv").replace({"poly(weight, 3)": "weight"})
VEGAN = {"method": "permanova", "x_metric": "bray-curtis"}
CASES = {
    "two factors": {"group": ["diet", "time"]},
    "three factors": {"group": ["diet", "time", "sex"]},
    "covariates": {"group": ["diet", "time"], "adjust": ["weight", "sex"], "straight": True},
    "curve and strata": {"group": ["diet", "time"], "adjust": "weight", "strata": "run"},
    "one factor and a covariate": {"group": "diet", "adjust": "weight", "straight": True},
    "gradient": {"group": "diet", "along": "dose"},
    "within subjects": {"group": ["sex", "time"], "subject": "infant"},
}


def analysed(folder, **options):
    folder = TESTS / "designs" / folder
    return kerdaa.ksample(folder / "x.csv", metadata=folder / "metadata.csv", **VEGAN | options)


def unbalanced(**options):
    return analysed(UNBALANCED, **{"permutations": 99, "independent": "subject" not in options, **options})


def row_of(result, **fields):
    (row,) = having(result.results, **fields)
    return row


def answer(result):
    return " ".join(summarise(result).answer)


@pytest.mark.parametrize("case", CASES)
def test_the_table_of_terms_is_that_of_adonis2(case):
    expected = ADONIS2[ADONIS2["case"] == case].drop(columns="case").set_index("term")
    found = unbalanced(**CASES[case]).to_frame().dropna(subset="term").set_index("term")
    assert_allclose(found.loc[expected.index, expected.columns].astype(float), expected, rtol=1e-9)
    assert set(found.index) - set(expected.index) == ({"sex", "infant"} if "subject" in case else set())


def test_a_term_between_subjects_is_fitted_without_them():
    sex = row_of(unbalanced(**CASES["within subjects"]), term="sex")
    expected = ADONIS2.query("case == 'between subjects' and term == 'sex'").iloc[0]
    assert (sex["sum_of_squares"], sex["statistic"]) == pytest.approx(
        (expected["sum_of_squares"], expected["statistic"])
    )


def test_the_order_of_the_factors_changes_no_term():
    first, second = (unbalanced(group=g, subject="infant") for g in (["diet", "time"], ["time", "diet"]))
    for one, other in (("diet", "diet"), ("time", "time"), ("diet:time", "time:diet")):
        assert row_of(first, term=one) == pytest.approx(row_of(second, term=other) | {"term": one})


def test_an_interaction_alone_is_found():
    result = analysed("interaction", group=["diet", "geno"])
    overall, interaction = result.results[0], row_of(result, term="diet:geno")
    assert (overall["statistic"], overall["r_squared"]) == pytest.approx((17.094, 0.5875), rel=1e-4)
    assert interaction["statistic"] == pytest.approx(49.65, abs=0.005)
    assert result.p_value == interaction["p_value"] == 1e-4
    assert "The effect of diet depends on geno" in answer(result)


@pytest.mark.parametrize("method", ["hsic", "dcorr", "mgc", "kmerf"])
def test_every_headline_finds_it(method):
    options = {"method": method, "x_metric": "euclidean", "permutations": 499}
    assert analysed("interaction", group=["diet", "geno"], **options).p_value <= 0.05


@pytest.mark.parametrize("method", ["hsic", "permanova"])
def test_only_time_matters(method):
    result = analysed("treatment_by_time", group=["trt", "time"], subject="subject", method=method)
    p = {term: row_of(result, term=term)["p_value"] for term in ("trt", "time", "trt:time")}
    assert p["time"] < 0.001 < 0.2 < min(p["trt"], p["trt:time"])
    if method == "permanova":
        assert row_of(result, term="trt:time")["statistic"] == pytest.approx(0.2756, abs=5e-5)


def test_r_squared_is_the_share_of_the_total():
    effects = {e["measure"]: e["estimate"] for e in analysed("blocks", group="trt", strata="block").effects}
    assert effects["r2"] == pytest.approx(0.01269, abs=5e-6)
    assert effects["partial_r2"] == pytest.approx(0.102, abs=5e-4)


def test_a_number_is_a_gradient():
    with pytest.raises(InputError, match="--along pH"):
        analysed("gradient", group="pH")
    row = row_of(analysed("gradient", along="pH"), term="pH")
    assert (row["df"], row["statistic"], row["r_squared"]) == pytest.approx((1, 7.4885, 0.1646), abs=5e-5)
    assert row["p_value"] < 0.001


def test_replicates_move_together():
    """vegan gives 0.587 on the summed replicates, whose distances are not quite the replicates' own."""
    assert analysed("replicates", group="g", subject="subject").p_value == pytest.approx(0.587, abs=0.1)


def test_cages_are_subjects():
    with pytest.raises(InputError, match="--subject cage"):
        analysed("cages", group="group", adjust="cage")


def test_batch_codes_are_levels():
    result = analysed("batch_codes", group="g", adjust="batch")
    assert result.results[0]["statistic"] == pytest.approx(1.505, abs=5e-4)
    assert result.p_value == pytest.approx(0.182, abs=0.05)


def test_depth_is_evened_under_a_named_transform():
    """These two groups happen to differ in their shares as well, so the labels are dealt afresh."""
    counts = pd.read_csv(TESTS / "designs" / "depth" / "x.csv", index_col=0).to_numpy()
    deep, rng, group = counts[counts.sum(axis=1) > 1000], np.random.default_rng(0), np.arange(20) % 2
    tables = [rng.binomial(rng.permutation(deep), np.where(group, 0.02, 1)[:, None]) for _ in range(20)]
    evened, kept = (
        sum(
            kerdaa.ksample(t, group, x_transform="clr", permutations=99, keep_reads=k).p_value <= 0.05
            for t in tables
        )
        for k in (False, True)
    )
    assert evened <= 4 < 10 <= kept


def test_it_says_when_holm_s_correction_is_out_of_reach():
    said = answer(analysed("small_groups", group="g", pairwise=True))
    assert "cannot go below 0.119" in said and "differ clearly" not in said
    assert "cannot go below" not in answer(analysed("small_groups", group="g", pairwise=True, levels="a,b,c"))


def test_a_difference_in_spread_is_no_shift():
    result = analysed("spread", group="g", x_metric="euclidean")
    assert result.p_value < 0.001 < 0.1 < row_of(result, component="location")["p_value"]
    assert "no clear shift" in answer(result)


def test_jaccard_compares_presence_and_absence():
    result = analysed("jaccard", group="g", x_metric="jaccard")
    assert result.results[0]["statistic"] == pytest.approx(0.4673, abs=5e-5)
    assert "presence and absence" in result.study.x.transform_reason
