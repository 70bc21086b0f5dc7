import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kerdaa_cli as kerdaa
from kerdaa_cli.report.summary import summarise
from kerdaa_cli.stats.discovery import feature_tests
from kerdaa_cli.stats.permutation import sequential

AS_GIVEN = {"x_transform": "none", "y_transform": "none", "permutations": 1499}


@pytest.fixture(scope="module")
def study():
    return kerdaa.simulate("planted-pairs", samples=(30, 40), features=3, y_features=8, effect=1.6)


def run(study, y=None, **options):
    return kerdaa.scan(study.x, study.y if y is None else y, study.metadata["group"], **AS_GIVEN | options)


def test_the_changed_feature_leads_and_takes_the_permutations(study):
    result = run(study)
    rows = result.to_frame()
    assert (len(rows), result.p_value) == (8, None)
    assert (rows.feature[0], rows.component[0], rows.permutations[0]) == (study.y.columns[0], "pattern", 1499)
    assert rows.permutations.median() == 255
    assert rows.p_value.is_monotonic_increasing
    assert rows.q_value.tolist() == pytest.approx(stats.false_discovery_control(rows.p_value))
    assert rows.feature[0] in summarise(result).answer[1]


@pytest.mark.parametrize("sizes", [(12, 18), (5, 7)], ids=["drawn", "enumerated"])
def test_without_stopping_it_is_the_calibrated_test_of_the_ranks(monkeypatch, sizes):
    monkeypatch.setattr(sequential, "ENOUGH", 10**6)
    monkeypatch.setattr(feature_tests, "KEPT_CELLS", 30 * 700)
    made = kerdaa.simulate("groups", samples=sizes, features=3)
    ranks = made.y.groupby(made.metadata["group"]).rank()
    for row in run(made).results:
        alone = kerdaa.differential_association(
            made.x, ranks[[row["feature"]]], made.metadata["group"], **AS_GIVEN
        )
        assert row["p_value"] == alone.p_value
        same = [
            r for r in alone.results if (r["kernel"], r["component"]) == (row["kernel"], row["component"])
        ]
        assert row["statistic"] == pytest.approx(same[0]["statistic"])


@pytest.mark.parametrize(
    ("scenario", "option", "column"),
    [
        ("subjects", "subject", "subject"),
        ("batches", "strata", "batch"),
        ("covariates", "adjust", "covariate1"),
    ],
)
def test_without_groups_it_is_hsic_with_the_same_design(scenario, option, column):
    made = kerdaa.simulate(scenario, samples=12, features=3, effect=0, dependence=0.4)
    options = AS_GIVEN | {
        option: made.metadata[column],
        "straight": True,
    }  # a curve depends on the whole table
    for row in kerdaa.scan(made.x, made.y, **options).results:
        options["permutations"] = row["permutations"]
        assert row["p_value"] == kerdaa.independence(made.x, made.y[[row["feature"]]], **options).p_value


def test_many_tests_get_finer_p_values_than_were_asked_for():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(30, 1)), rng.normal(size=(30, 60))
    y[:, 0] = x[:, 0]
    first = kerdaa.scan(x, y, **AS_GIVEN | {"permutations": 99}).results[0]
    assert first["permutations"] >= 2999
    assert first["q_value"] <= 0.02


def test_by_x_is_the_mirror_image(study):
    mirrored = kerdaa.scan(study.y, study.x, study.metadata["group"], by="x", **AS_GIVEN)
    assert mirrored.results == run(study).results


def test_an_outlier_in_one_group_is_no_change(study):
    y = study.y.copy()
    y.loc[y.iloc[:, 1].idxmax(), y.columns[1]] = 1e6
    assert run(study, y).results == run(study).results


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
    assert [entry["feature"] for entry in pooled.diagnostics["untested"]] == ["once"]
    assert (len(grouped.results), len(pooled.results)) == (8, 9)
    with pytest.raises(kerdaa.InputError, match="no feature can be tested"):
        run(study, y[["absent"]])


def test_only_the_whole_table_may_be_distances(study):
    values = study.x.to_numpy()
    distances = pd.DataFrame(np.linalg.norm(values[:, None] - values, axis=2), study.x.index, study.x.index)
    options = {"y": study.y, "group": study.metadata["group"], "x_distances": distances, "permutations": 1499}
    assert kerdaa.scan(**options).to_frame().p_value.equals(run(study).to_frame().p_value)
    with pytest.raises(kerdaa.InputError, match="scan --by x needs features"):
        kerdaa.scan(**options, by="x")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"by": "z"}, '--by cannot be "z"'), ({"permutations": 0}, "--permutations cannot be 0")],
)
def test_bad_options_are_refused(study, options, message):
    with pytest.raises(kerdaa.InputError, match=message):
        run(study, **options)
