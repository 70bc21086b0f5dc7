"""Each trap on enough data sets to show. benchmarks/ measures the rates closely."""

import numpy as np
import pytest

import kerdaa_cli as kerdaa
from benchmarks.size import sources
from kerdaa_cli import InputError
from kerdaa_cli.simulation.scenarios import configure
from kerdaa_cli.stats.adjustment.thinning import evened
from tests.validity import NULLS, assert_valid

FUNCTIONS = {"test": kerdaa.differential_association, "hsic": kerdaa.independence, "ksample": kerdaa.ksample}
EFFECTS = {"test": {"effect": 0.9}, "hsic": {"dependence": 0.8}, "ksample": {"shift": 1.5}}


def analyse(question, draw, **options):
    tables = {"test": (draw.y, draw.group), "hsic": (draw.y,), "ksample": (draw.group,)}[question]
    design = {"subject": draw.subject, "strata": draw.strata, "adjust": draw.covariates}
    return FUNCTIONS[question](draw.x, *tables, **{"permutations": 99, **design, **options})


def draws(scenario, count=1, **parameters):
    setting = configure(scenario, **{"effect": 0, "features": 10, **parameters})
    return [setting.draw(np.random.default_rng(seed)) for seed in range(count)]


@pytest.mark.parametrize("question", FUNCTIONS)
@pytest.mark.parametrize(
    ("scenario", "parameters"),
    [
        ("subjects", {"samples": 5, "visits": 6}),
        ("subjects", {"samples": 20, "visits": 1, "extra_visits": 5}),
        ("paired", {}),
        ("batches", {}),
        ("covariates", {"features": 300, "tracking": 1}),
    ],
)
def test_true_nulls_are_seldom_rejected(question, scenario, parameters):
    assert_valid(analyse(question, draw).p_value for draw in draws(scenario, NULLS, **parameters))


@pytest.mark.parametrize("question", FUNCTIONS)
@pytest.mark.parametrize("scenario", ["subjects", "paired", "batches", "covariates"])
def test_real_effects_are_found(question, scenario):
    (draw,) = draws(scenario, samples=60, **EFFECTS[question])
    assert analyse(question, draw).p_value <= 0.05


def test_few_subjects_are_averaged():
    (draw,) = draws("subjects", samples=8, visits=3)
    result = analyse("test", draw)
    x, y = (table.reshape(16, 3, -1).mean(axis=1) for table in (draw.x, draw.y))
    means = kerdaa.differential_association(x, y, draw.group[::3], permutations=99)
    assert result.results[0]["statistic"] == pytest.approx(means.results[0]["statistic"])
    assert any("averaged" in note for note in result.notes)


def test_limits_count_subjects():
    with pytest.raises(InputError, match="at least 5 subjects"):
        analyse("test", *draws("subjects", samples=4, visits=10))


def test_a_small_mixed_design_is_averaged_within_each_subject_and_group():
    (draw,) = draws("subjects", samples=6)
    group = draw.group.copy()
    group[0] = 1
    assert kerdaa.differential_association(draw.x, draw.y, group, subject=draw.subject).plan.design.size == 13


@pytest.mark.parametrize("change", [{"shift": 1.5}, {"visit_shift": 1}])
def test_one_factor_between_subjects_and_one_within(change):
    (draw,) = draws("mixed", **change)
    result = kerdaa.ksample(draw.x, list(draw.factors), subject=draw.subject, permutations=99)
    assert result.p_value <= 0.02
    assert "among whole subjects and within subjects" in result.diagnostics["permutations"][0]["exchanged"]


def test_a_design_with_few_labellings_is_enumerated_and_says_what_it_can_show():
    result = analyse("ksample", *draws("paired", samples=4, shift=9))
    assert result.p_value == result.diagnostics["permutations"][0]["smallest_p_value"] == 2 / 16
    assert any("no p-value can be below 0.125" in note for note in result.notes)


@pytest.mark.parametrize("question", ["test", "ksample"])
def test_a_covariate_that_is_the_group_is_an_error(question):
    (draw,) = draws("covariates")
    with pytest.raises(InputError, match="confounded"):
        analyse(question, draw, adjust=np.c_[draw.covariates[:, 0], draw.covariates[:, 0] + 3 * draw.group])


@pytest.mark.parametrize(
    ("question", "scenario", "options"),
    [
        ("test", "subjects", {"method": "song-wu"}),
        ("test", "batches", {"permutations": 0}),
        ("hsic", "paired", {"permutations": 0}),
        ("hsic", "covariates", {"method": "mgc"}),
        ("ksample", "covariates", {"method": "kmerf"}),
        ("ksample", "paired", {"method": "manova"}),
        ("ksample", "batches", {"method": "anova"}),
    ],
)
def test_a_method_that_cannot_respect_the_design_refuses_it(question, scenario, options):
    with pytest.raises(InputError, match="cannot respect --"):
        analyse(question, *draws(scenario), **options)


@pytest.mark.parametrize("method", ["mgc", "kmerf", "permanova"])
@pytest.mark.parametrize("scenario", ["subjects", "paired", "batches"])
def test_the_other_methods_follow_the_design(method, scenario):
    assert analyse("ksample", *draws(scenario, shift=2), method=method).p_value <= 0.05


def test_qq_follows_the_design_without_song_wu():
    (draw,) = draws("subjects")
    result = kerdaa.qq(draw.x, draw.y, draw.group, subject=draw.subject, permutations=99)
    assert result.diagnostics["qq"] == analyse("test", draw).diagnostics["qq"]


def test_a_subject_s_likeness_to_itself_is_no_change_of_pattern():
    paired = draws("paired", NULLS, samples=20, features=100, subject_share=0.95)
    assert_valid(analyse("test", draw).p_value for draw in paired)


WIDE = sources.simulated("groups", samples=30, features=200)
UNEVEN = {
    "sites as strata": sources.with_sites(WIDE),
    "sites as covariates": sources.with_sites(WIDE, adjusted=True),
    "single controls": sources.with_single_controls(
        sources.simulated("subjects", samples=(10, 60), features=200)
    ),
    "matched pairs": sources.as_matched_pairs(sources.simulated("paired", samples=15, features=100)),
    "subjects' covariate": sources.with_subject_covariate(
        sources.simulated("subjects", samples=10, features=300)
    ),
}


def p_values(question, source, **options):
    made = (source(np.random.default_rng(seed)) for seed in range(NULLS))
    return [analyse(question, draw, **options).p_value for draw in made]


@pytest.mark.parametrize("question", FUNCTIONS)
@pytest.mark.parametrize("design", UNEVEN)
def test_a_design_that_differs_between_the_groups_is_no_finding(question, design):
    assert_valid(p_values(question, UNEVEN[design], x_transform="none"))


@pytest.mark.parametrize(
    "source",
    [sources.deeper_afterwards, sources.deeper_in_a_batch("strata"), sources.deeper_in_a_batch("adjust")],
)
def test_depth_is_evened_where_labels_are_swapped(source):
    assert_valid(p_values("ksample", source, x_metric="jaccard"))


def test_samples_that_are_left_out_for_even_visits_are_counted():
    draw = UNEVEN["single controls"](np.random.default_rng(0))
    report = analyse("ksample", draw).to_dict()
    assert report["diagnostics"]["reductions"] == [{"kind": "visits", "removed": 30}]
    assert (report["samples"]["used"], len(report["samples"]["dropped"])) == (70, 30)


def test_what_cannot_allow_for_covariates_gives_no_p_value():
    (draw,) = draws("covariates")
    assert "dispersion" not in {row["component"] for row in analyse("ksample", draw).results}
    with pytest.raises(InputError, match="dcoxs cannot respect --adjust"):
        analyse("test", draw, method="dcoxs")


def test_pairwise_comparisons_of_two_factors_can_be_adjusted():
    rng, place = np.random.default_rng(0), np.arange(40)
    factors = np.column_stack([place % 2, place // 20])
    result = kerdaa.ksample(
        rng.normal(size=(40, 3)), factors, adjust=rng.normal(size=40), pairwise=True, permutations=9
    )
    assert len({row["comparison"] for row in result.results if "comparison" in row}) == 6


def test_the_smallest_p_value_of_two_factors_is_what_separate_groups_reach():
    factors = np.column_stack(np.divmod(np.arange(8) // 2, 2))
    result = kerdaa.ksample(
        factors + np.random.default_rng(0).normal(0, 0.01, (8, 2)),
        factors,
        method="dcorr",
        x_transform="none",
    )
    assert result.p_value == result.diagnostics["permutations"][0]["smallest_p_value"] == 8 / 2520


def test_kmerf_reports_the_arrangements_of_its_held_out_half():
    x = np.random.default_rng(0).normal(size=(12, 3))
    (scheme,) = kerdaa.ksample(x, np.arange(12) % 2, method="kmerf").diagnostics["permutations"]
    assert (scheme["exact"], scheme["smallest_p_value"]) == (True, 0.1)


def test_a_feature_that_is_constant_in_a_group_enters_no_pair_under_strata():
    rng, group = np.random.default_rng(0), np.arange(100) // 40 > 0
    x, y = rng.normal(size=(2, 100, 3))
    y[:, 0] = x[:, 0] * group
    result = kerdaa.differential_association(x, y, group, strata=np.arange(100) % 2, permutations=9)
    assert result.study.y.features[0] not in {
        pair["y_feature"] for pair in result.diagnostics["leading_pairs"]
    }


def test_pairs_of_equal_depth_are_seldom_thinned():
    subject, group = np.divmod(np.arange(40), 2)
    rng = np.random.default_rng(0)
    depths = rng.lognormal(size=(200, 40))
    assert sum((evened(d, group, subject, rng) < d).any() for d in depths) <= 20
