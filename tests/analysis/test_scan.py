import numpy as np
import pandas as pd
import pytest

import kerdaa_cli as kerdaa
from kerdaa_cli.report.summary import summarise
from tests.analysis.test_changes import GROUP, PLANTED, with_a_module
from tests.validity import NULLS, assert_valid

AS_GIVEN = {"x_transform": "none", "y_transform": "none", "permutations": 1499}


@pytest.fixture(scope="module")
def study():
    return kerdaa.simulate("planted-pairs", samples=(30, 40), features=3, y_features=8, effect=1.6)


def run(study, y=None, **options):
    return kerdaa.scan(study.x, study.y if y is None else y, study.metadata["group"], **AS_GIVEN | options)


def test_the_feature_whose_link_reverses_leads_with_its_partner(study):
    result = run(study)
    first, rows = result.results[0], result.to_frame()
    assert (len(rows), result.p_value, set(rows.permutations)) == (8, None, {1499})
    assert (first["partner"], first["feature"]) == study.changed_pairs[0]
    assert list(first["correlations"].values()) == pytest.approx([-0.7, 0.9], abs=0.2)
    assert rows.p_value.is_monotonic_increasing
    assert first["feature"] in summarise(result).answer[1]


def test_a_feature_has_the_link_and_the_statistic_that_the_test_gives_it():
    x, y = with_a_module(0)
    y = y[["m0", "m8", "m20"]]
    change = next(
        c for c in kerdaa.differential_association(x, y, GROUP, **AS_GIVEN).changes if not c["x_features"]
    )
    row = kerdaa.scan(x, y, GROUP, **AS_GIVEN).results[0]
    assert [row["feature"]] == change["y_features"]
    assert row["links"] == pytest.approx(change["links"])
    assert (row["component"], row["statistic"]) == ("features", pytest.approx(change["statistic"]))


def test_modules_are_sets_of_related_features():
    result = kerdaa.scan(*with_a_module(0), GROUP, sets="modules", **AS_GIVEN)
    changed, unchanged = result.results
    assert set(result.options["sets"][changed["feature"]]) == PLANTED
    assert changed["q_value"] < 0.01 < 0.1 < unchanged["q_value"]


def test_rows_give_each_feature_s_prevalence_and_abundance():
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(rng.lognormal(1, 1, (40, 6)))).add_prefix("t")
    rows = (
        kerdaa.scan(counts, rng.normal(size=(40, 2)), by="x", permutations=9).to_frame().set_index("feature")
    )
    assert rows.prevalence.to_dict() == pytest.approx((counts > 0).mean().to_dict())
    assert rows.abundance.to_dict() == pytest.approx(counts.div(counts.sum(axis=1), axis=0).mean().to_dict())


def test_many_groups_are_compared_at_once_and_two_by_two():
    group = np.r_[GROUP[:90], ["other"] * 30]
    rows = kerdaa.scan(*with_a_module(0), group, pairwise=True, **AS_GIVEN).to_frame()
    leading = rows.fillna({"comparison": "all"}).groupby("comparison").first()
    changed = leading.drop("case vs other")
    assert set(changed.index) == {"all", "case vs control", "control vs other"}
    assert set(changed.feature) <= PLANTED
    assert changed.q_value.max() <= 0.02


def test_links_that_are_the_same_in_both_groups_are_no_discovery():
    found = (
        kerdaa.scan(*with_a_module(seed, (1, 1)), np.arange(120) < 30, permutations=99)
        for seed in range(NULLS)
    )
    assert_valid(min(row["q_value"] for row in result.results) for result in found)


@pytest.mark.parametrize("shape", [np.square, np.abs, np.cos])
@pytest.mark.parametrize("by", ["x", "y"])
def test_without_groups_it_finds_curved_links_either_way_round(shape, by):
    x, y = np.random.default_rng(0).normal(size=(2, 120, 3))
    y[:, 0] = shape(x[:, 0]) + 0.2 * y[:, 0]
    result = kerdaa.scan(x, y, by=by, **AS_GIVEN)
    assert [row["feature"] for row in result.results if row["q_value"] <= 0.02] == [
        result.study.x.features[0]
    ]


@pytest.mark.parametrize(
    ("scenario", "option", "column"),
    [
        ("subjects", "subject", "subject"),
        ("batches", "strata", "batch"),
        ("covariates", "adjust", "covariate1"),
    ],
)
def test_without_groups_it_follows_the_design(scenario, option, column):
    def p_value(seed):
        more = {"covariates": 1} if option == "adjust" else {}
        made = kerdaa.simulate(scenario, samples=15, features=3, effect=0, seed=seed, **more)
        rows = kerdaa.scan(
            made.x, made.y, **AS_GIVEN | {option: made.metadata[column], "permutations": 99}
        ).results
        return min(row["q_value"] for row in rows)

    assert_valid(map(p_value, range(NULLS)))


def test_one_discovery_among_many_needs_no_more_permutations_than_were_asked_for():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(30, 1)), rng.normal(size=(30, 600))
    y[:, 0] = x[:, 0]
    first = kerdaa.scan(x, y, **AS_GIVEN | {"permutations": 99}).results[0]
    assert (first["permutations"], first["q_value"]) == (99, 0.01)


def test_by_x_is_the_mirror_image(study):
    mirrored = kerdaa.scan(study.y, study.x, study.metadata["group"], by="x", **AS_GIVEN)
    assert mirrored.results == run(study).results


def test_an_outlier_in_one_group_is_no_change(study):
    y = study.y.copy()
    y.loc[y.iloc[:, 1].idxmax(), y.columns[1]] = 1e6
    assert (
        run(study, y)
        .to_frame()
        .drop(columns="abundance")
        .equals(run(study).to_frame().drop(columns="abundance"))
    )


def test_sets_count_what_they_lack(study, tmp_path):
    a, b, c = study.y.columns[:3]
    path = tmp_path / "sets.gmt"
    path.write_text(f"changed\t\t{a}\t{b}\tunknown\nsingle\t\t{c}\nlost\t\tother\n")
    result = run(study, sets=path)
    assert [(r["feature"], r["features"], r["missing"]) for r in result.results] == [
        ("changed", 2, 1),
        ("single", 1, 0),
    ]
    assert result.results[1]["p_value"] == run(study).to_frame().set_index("feature").p_value[c]
    assert [entry["feature"] for entry in result.diagnostics["missing_members"]] == ["unknown", "other"]
    assert [entry["feature"] for entry in result.diagnostics["untested"]] == ["lost"]
    assert summarise(result).question.startswith("Which sets of y")
    with pytest.raises(kerdaa.InputError, match="No member of the sets"):
        run(study, sets={"lost": ["other"]})


def test_untestable_features_are_counted(study):
    y = study.y.assign(absent=study.y.iloc[:, 0] * (study.metadata.group == "A"), once=np.eye(70)[0])
    grouped, pooled = run(study, y), kerdaa.scan(study.x, y, **AS_GIVEN)
    assert [entry["feature"] for entry in grouped.diagnostics["untested"]] == ["absent", "once"]
    assert (len(grouped.results), len(pooled.results)) == (8, 10)
    with pytest.raises(kerdaa.InputError, match="no feature can be tested"):
        run(study, y[["absent"]])


def test_only_the_whole_table_may_be_distances(study):
    values = study.x.to_numpy()
    distances = pd.DataFrame(np.linalg.norm(values[:, None] - values, axis=2), study.x.index, study.x.index)
    options = {"y": study.y, "group": study.metadata["group"], "x_distances": distances, "permutations": 1499}
    assert kerdaa.scan(**options).results[0]["feature"] == run(study).results[0]["feature"]
    with pytest.raises(kerdaa.InputError, match="scan --by x needs features"):
        kerdaa.scan(**options, by="x")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"by": "z"}, '--by cannot be "z"'), ({"permutations": 0}, "--permutations cannot be 0")],
)
def test_bad_options_are_refused(study, options, message):
    with pytest.raises(kerdaa.InputError, match=message):
        run(study, **options)
