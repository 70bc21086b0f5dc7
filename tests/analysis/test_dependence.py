import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import hypergeom

import kerdaa_cli as kerdaa
from kerdaa_cli import InputError

RAW = {"x_transform": "none", "y_transform": "none"}
INDEPENDENCE = ["hsic", "dcorr", "mgc", "kmerf"]
K_SAMPLE = [*INDEPENDENCE, "permanova", "manova"]


def study(**parameters):
    made = kerdaa.simulate("groups", **{"samples": 30, "features": 3, "effect": 0, **parameters})
    return made.x, made.y, made.metadata["group"]


@pytest.mark.parametrize("method", INDEPENDENCE)
def test_dependence_is_found(method):
    x, y, _ = study(dependence=0.95)
    assert kerdaa.independence(x, y, method=method, permutations=99).p_value <= 0.02


@pytest.mark.parametrize("method", K_SAMPLE)
def test_a_shift_is_found(method):
    x, _, group = study(shift=2, groups=3)
    result = kerdaa.ksample(x, group, method=method, permutations=99)
    assert result.p_value <= 0.02
    assert result.results[-1]["component"] == "dispersion"


@pytest.mark.parametrize("method", INDEPENDENCE)
def test_the_seed_is_honoured(method):
    x, y, _ = study()
    nulls = [
        next(
            iter(kerdaa.independence(x, y, method=method, permutations=24, seed=s, threads=t).arrays.values())
        )
        for s, t in ((1, 1), (1, 2), (2, 1))
    ]
    assert np.array_equal(nulls[0], nulls[1])
    assert not np.array_equal(nulls[0], nulls[2])


def test_each_table_has_its_own_bandwidth():
    x, y, _ = study(dependence=0.3)
    plain, stretched = (kerdaa.independence(x, y * scale, **RAW).results[0] for scale in (1, 1e6))
    assert stretched["statistic"] == pytest.approx(plain["statistic"])
    assert stretched["p_value"] == plain["p_value"]


@pytest.mark.parametrize("method", ["hsic", "dcorr", "permanova"])
@pytest.mark.parametrize(("n", "ones", "in_a"), [(12, 6, 4), (400, 20, 12)])
def test_ties_count_against_the_observed_value(method, n, ones, in_a):
    x = np.zeros(n)
    x[:in_a], x[in_a - ones :] = 1, 1
    fisher = 2 * hypergeom.sf(in_a - 1, n, ones, n // 2)
    found = kerdaa.ksample(x, np.arange(n) >= n // 2, method=method, x_transform="none").p_value
    assert found == pytest.approx(fisher, abs=1e-12 if n == 12 else 0.02)


def test_a_nan_is_an_error():
    x, y, _ = study()
    x.iloc[3, 1] = np.nan
    with pytest.raises(InputError, match="missing"):
        kerdaa.independence(x, y)


def test_one_odd_sample_among_equal_ones_is_an_error():
    with pytest.raises(InputError, match="only one differs"):
        kerdaa.independence(np.r_[1.0, np.zeros(19)], np.arange(20.0), **RAW)


def test_an_empty_sample_under_bray_curtis_is_named():
    x, _, group = study(margin="log-normal")
    x.loc["S07"] = 0
    with pytest.raises(InputError, match="S07"):
        kerdaa.ksample(x, group, x_metric="bray-curtis")


def test_shuffled_metadata_changes_nothing():
    x, _, group = study()
    orders = group.to_frame(), group.to_frame().sample(frac=1, random_state=0)
    plain, shuffled = (kerdaa.ksample(x, "group", metadata=metadata).to_dict() for metadata in orders)
    assert plain == shuffled


@pytest.mark.parametrize("method", ["hsic", "dcorr", "mgc", "permanova"])
def test_a_distance_matrix_stands_for_its_table(method):
    x, _, group = study(margin="log-normal")
    distances = pd.DataFrame(squareform(pdist(x, "braycurtis")), x.index, x.index)
    sources = {"x": x, "x_metric": "bray-curtis", "x_transform": "none"}, {"x_distances": distances}
    a, b = (kerdaa.ksample(**s, group=group, method=method, permutations=99).to_frame() for s in sources)
    pd.testing.assert_frame_equal(a, b)


@pytest.mark.parametrize("method", ["kmerf", "manova", "anova"])
def test_a_method_that_needs_features_says_so(method):
    x, _, group = study(margin="log-normal")
    with pytest.raises(InputError, match=f"{method} needs features"):
        kerdaa.ksample(x, group, method=method, x_metric="bray-curtis")


def test_manova_refuses_as_many_features_as_samples():
    x, _, group = study(features=58)
    with pytest.raises(InputError, match="fewer features"):
        kerdaa.ksample(x, group, method="manova")


def test_anova_has_a_row_for_each_feature_and_no_overall_p_value():
    x, _, group = study()
    x["x2"] += 3 * (group == "B")
    result = kerdaa.ksample(x, group, method="anova")
    assert result.p_value is None
    assert [row["feature"] for row in result.results[:3] if row["q_value"] < 1e-6] == ["x2"]


@pytest.mark.parametrize("method", ["hsic", "dcorr"])
def test_pearson_iii_is_close_to_the_permutation_test_and_runs_only_when_asked(method):
    x, y, group = study(dependence=0.15, shift=0.2)
    for analyse, other in ((kerdaa.independence, y), (kerdaa.ksample, group)):
        curve, drawn = (analyse(x, other, method=method, permutations=b).results[0] for b in (0, 9999))
        assert (curve["p_source"], drawn["p_source"]) == ("pearson3", "permutation")
        assert curve["p_value"] == pytest.approx(drawn["p_value"], abs=0.02)


@pytest.mark.parametrize("method", ["mgc", "kmerf", "permanova"])
def test_other_methods_have_no_approximation(method):
    x, _, group = study()
    with pytest.raises(InputError, match="without permutations"):
        kerdaa.ksample(x, group, method=method, permutations=0)


def test_the_report_gives_the_permutations_that_the_grid_used():
    options = kerdaa.independence(*study()[:2], permutations=999).options
    assert (options["permutations"], options["permutations_requested"]) == (1023, 999)


def test_within_each_group_equals_that_group_alone():
    x, y, group = study(effect=0.8)
    result = kerdaa.independence(x, y, group, method="dcorr")
    alone = kerdaa.independence(x, y, metadata=group.to_frame(), where="group=B", method="dcorr")
    assert result.p_value is None
    assert result.results[1] == {**alone.results[0], "group": "B"}


def test_kmerf_names_the_feature_that_matters_and_does_not_learn_noise():
    x, _, group = study(samples=50, features=10)
    p_values = [
        kerdaa.ksample(x, group, method="kmerf", seed=seed, permutations=99).p_value for seed in range(4)
    ]
    assert max(p_values) > 0.1
    x["x04"] += 3 * (group == "B")
    effects = kerdaa.ksample(x, group, method="kmerf", permutations=99).effects
    assert next(effect["feature"] for effect in effects if effect["measure"] == "importance") == "x04"


def test_a_difference_in_spread_is_told_from_a_shift():
    spread, shift = (
        kerdaa.ksample(*study(**change)[::2]).results[-1] for change in ({"scale": 3}, {"shift": 3})
    )
    assert spread["p_value"] < 0.001 < 0.01 < shift["p_value"]


def test_pairwise_comparisons_find_the_group_that_differs():
    x, _, group = study(groups=3, shift=2)
    rows = kerdaa.ksample(x, group, method="permanova", pairwise=True).to_frame().dropna(subset="comparison")
    assert rows.query("component == 'dependence' and p_holm < 0.001")["comparison"].tolist() == [
        "A vs C",
        "B vs C",
    ]


def test_depth_is_not_taken_for_composition():
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1], 60)
    counts = rng.multinomial(1000 * (1 + group), rng.dirichlet(np.full(200, 0.5)))
    default, unthinned = (kerdaa.ksample(counts, group, keep_reads=keep) for keep in (False, True))
    for transform in ("hellinger", "clr", "relative", "log"):
        assert kerdaa.ksample(counts, group, x_transform=transform, permutations=999).p_value > 0.01
    assert unthinned.p_value < 0.001 < 0.01 < default.p_value
    assert "33% of the reads were dropped" in default.notes[0]
    assert [group["median_depth"]["x"] for group in default.to_dict()["groups"]] == [1000, 2000]


def test_counts_of_like_depth_keep_every_read():
    made = kerdaa.simulate("microbiome")
    counts, shares = made.x, made.x.div(made.x.sum(axis=1), axis=0)
    a, b = (kerdaa.ksample(table, made.metadata["group"]).results[0] for table in (counts, shares))
    assert a == pytest.approx(b)
