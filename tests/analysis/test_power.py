import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import kerdaa_cli as kerdaa
from kerdaa_cli.analysis.power import dataset, wilson_interval
from kerdaa_cli.analysis.staging import analyse_draw
from kerdaa_cli.errors import InputError
from kerdaa_cli.runtime.work import WATCHER, using
from kerdaa_cli.simulation.scenarios import configure
from tests.simulation.studies import SYNTHETIC

SMALL = {"samples": 12, "features": 3, "datasets": 12, "alpha": 0.4, "permutations": 24}


def column(result, name):
    return [row[name] for row in result.results]


@pytest.mark.parametrize("name", SYNTHETIC)
def test_every_scenario_can_be_analysed(name):
    (row,) = kerdaa.power(name, samples=12, datasets=2, permutations=24).results
    assert (row["scenario"], row["datasets"], row["undefined"]) == (name, 2, 0)


def test_the_rate_is_that_of_the_public_function():
    setting = configure("groups", samples=12, features=3)
    p_values = [
        kerdaa.differential_association(
            draw.x, draw.y, draw.group, x_transform="none", y_transform="none", permutations=24, seed=seed
        ).p_value
        for draw, seed in (dataset(setting, 7, number) for number in range(12))
    ]
    # A p-value that equals alpha is a rejection.
    alpha = sorted(p_values)[5]
    (row,) = kerdaa.power("groups", seed=7, **SMALL | {"alpha": alpha}).results
    assert row["rejected"] == sum(p <= alpha for p in p_values) < 12
    assert row["power"] == row["rejected"] / 12


def test_a_null_is_rejected_at_about_alpha_and_a_large_effect_always():
    result = kerdaa.power("gaussian-one", samples=15, effect=[0, 3], method="manova", datasets=300, alpha=0.2)
    null, large = result.results
    assert null["power"] == pytest.approx(0.2, abs=0.07)
    assert large["power"] == 1


def test_a_grid_has_a_row_for_each_distinct_combination():
    values = {"samples": ["6, 6/6", (5, 8)], "effect": np.array([0, 0.5]), "y-shift": "0,1", "features": 2}
    result = kerdaa.power("groups", method="song-wu", datasets=1, **values)
    points = [(row["samples"], row["effect"], row["y_shift"]) for row in result.results]
    assert points == [(n, effect, shift) for n in (6, "5/8") for effect in (0, 0.5) for shift in (0, 1)]
    assert result.columns[:7] == [
        "scenario",
        "method",
        "samples",
        "effect",
        "y_shift",
        "features",
        "datasets",
    ]
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["p_value"] is None


def test_the_number_of_groups_can_vary():
    assert column(kerdaa.power("groups", groups=[2, 3], **SMALL), "groups") == [2, 3]


def test_a_row_does_not_depend_on_the_rest_of_the_run():
    whole = kerdaa.power("groups", effect=[0, 0.5], method=["dcoxs", "calibrated"], **SMALL)
    assert kerdaa.power("groups", effect=0.5, **SMALL).results[0] == whole.results[-1]


def test_threads_and_workers_give_the_same_report():
    reports = [
        kerdaa.power("groups", effect=[0, 0.3, 0.6], **SMALL, **where).to_dict()
        for where in ({"threads": 1}, {"threads": 3}, {"workers": 2, "threads": 2})
    ]
    assert reports[0] == reports[1] == reports[2]


def test_a_cluster_gives_the_same_report():
    distributed = pytest.importorskip("distributed")
    options = {"processes": False, "host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        far = kerdaa.power("groups", effect=[0, 0.6], scheduler=cluster.scheduler_address, **SMALL)
    assert far.to_dict() == kerdaa.power("groups", effect=[0, 0.6], **SMALL).to_dict()


def test_progress_counts_the_run_and_not_the_tests_inside_it():
    heard = []
    with using(WATCHER, lambda *step: heard.append(step)):
        kerdaa.power("groups", threads=1, **SMALL)
    assert heard == [("Simulating", done, 3) for done in (1, 2, 3)]


@pytest.mark.parametrize(
    ("scenario", "asked", "question", "permutations"),
    [
        ("groups", {}, "test", 399),
        ("groups", {"method": "song-wu"}, "test", 0),
        ("groups", {"method": "dcorr", "alpha": 0.2}, "hsic", 99),
        ("groups", {"method": ["dcorr", "manova"]}, "ksample", 399),
        ("groups", {"question": "ksample"}, "ksample", 399),
        ("gaussian-one", {"method": "dcorr"}, "ksample", 399),
    ],
)
def test_the_question_and_the_permutations_follow_the_method(scenario, asked, question, permutations):
    options = kerdaa.power(scenario, samples=8, features=2, datasets=1, **asked).options
    assert (options["question"], options["permutations"]) == (question, permutations)


def test_anova_rejects_where_any_feature_does():
    result = kerdaa.power("gaussian-one", samples=20, effect=[0, 3], features=20, method="anova", datasets=30)
    assert column(result, "power")[0] < 0.25
    assert column(result, "power")[1] == 1


def test_data_sets_without_a_p_value_are_counted_and_are_not_rejections():
    sparse = {"margin": "zero-heavy", "samples": 5, "features": 1}
    result = kerdaa.power("groups", datasets=60, alpha=0.999, permutations=19, **sparse)
    (row,) = result.results
    assert 0 < row["undefined"] < 60
    assert row["power"] == row["rejected"] / 60 <= 1 - row["undefined"] / 60
    assert f"no p-value for {row['undefined']} of 60" in result.notes[0]


def test_a_point_where_a_method_never_runs_has_no_rate():
    result = kerdaa.power("groups", **SMALL | {"samples": [4, 12]})
    assert column(result, "undefined") == [12, 0]
    assert [result.results[0][key] for key in ("power", "lower", "upper")] == [None] * 3
    assert "at least 5 samples" in result.notes[0]


@pytest.mark.parametrize("question", ["test", "hsic", "ksample"])
@pytest.mark.parametrize(
    ("scenario", "part"), [("subjects", "subject"), ("batches", "strata"), ("covariates", "covariates")]
)
def test_a_draw_is_analysed_with_its_design(scenario, part, question):
    draw, _ = dataset(configure(scenario, features=3), 0, 0)
    assert getattr(analyse_draw(question, draw, permutations=24).study, part)
    off = {"subject": None, "strata": None, "adjust": None}
    assert not getattr(analyse_draw(question, draw, permutations=24, **off).study, part)


@pytest.mark.parametrize(
    ("scenario", "values", "message"),
    [
        ("groups", {"datasets": 0}, "--datasets"),
        ("groups", {"datasets": 10**7}, "limit"),
        ("groups", {"effect": range(200), "features": range(200)}, "40,000 points"),
        ("groups", {"alpha": 5}, "--alpha"),
        ("groups", {"alpha": float("nan")}, "--alpha"),
        ("groups", {"permutations": 9}, "no p-value can reach"),
        ("groups", {"permutations": 0, "method": "dcoxs", "datasets": 1}, "without permutations"),
        ("groups", {"effect": []}, "no values"),
        ("groups", {"effect": "0.1,"}, "effect cannot be"),
        ("groups", {"effect": "0.1,7"}, "effect cannot be"),
        ("groups", {"method": ["song-wu", "manova"]}, "different questions"),
        ("groups", {"method": "song-wu", "question": "hsic"}, "--method cannot be"),
        ("groups", {"workers": 0}, "--workers"),
        ("gaussian-one", {"method": "song-wu"}, "Choose from: hsic"),
        ("function", {"question": "ksample"}, "Choose from: hsic"),
        ("subjects", {"method": "song-wu", "datasets": 2}, "cannot respect --subject"),
    ],
)
def test_bad_values_are_refused(scenario, values, message):
    with pytest.raises(InputError, match=message):
        kerdaa.power(scenario, **values)


@given(st.integers(1, 5000), st.floats(0, 1))
def test_the_interval_is_wilsons(trials, share):
    successes = round(share * trials)
    lower, upper = wilson_interval(successes, trials)
    assert (lower, upper) == pytest.approx(tuple(binomtest(successes, trials).proportion_ci(method="wilson")))
    assert 0 <= lower <= successes / trials <= upper <= 1
