import dataclasses

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

import kerdaa_cli as kerdaa
from kerdaa_cli import InputError

RAW = {"x_transform": "none", "y_transform": "none"}
METHODS = ["calibrated", "song-wu", "dcoxs"]


def study(seed=0, samples=(22, 25), **parameters):
    made = kerdaa.simulate("groups", samples=samples, seed=seed, **{"features": 4, **parameters})
    return made.x, made.y, made.metadata["group"]


def run(*tables, **options):
    return kerdaa.differential_association(*tables, **{"permutations": 199, **RAW, **options})


def column(result, name):
    return [row[name] for row in result.results]


@given(st.integers(0, 999))
def test_row_order_feature_order_and_units_change_nothing(seed):
    x, y, group = study(seed)
    moved = x.sample(frac=1, random_state=seed).iloc[:, ::-1] * 1e6 + 3, y.iloc[::-1] / 1e4, group.iloc[::-1]
    before, after = run(x, y, group, method=METHODS), run(*moved, method=METHODS)
    assert column(after, "statistic") == pytest.approx(column(before, "statistic"), rel=1e-6)
    assert column(after, "p_value") == pytest.approx(column(before, "p_value"), rel=1e-6)


@given(st.integers(0, 999))
def test_swapping_the_levels_turns_the_signs_and_keeps_the_p_values(seed):
    forward, back = (run(*study(seed), method=METHODS, levels=levels) for levels in ("A,B", "B,A"))
    for a, b in zip(forward.results, back.results, strict=True):
        assert b["statistic"] == pytest.approx(
            -a["statistic"] if a["component"] == "strength" else a["statistic"]
        )
        assert b["p_value"] == pytest.approx(a["p_value"])


def test_shifting_and_scaling_one_group_changes_nothing():
    plain, moved = run(*study()), run(*study(shift=5, y_shift=-2, scale=7))
    assert column(moved, "statistic") == pytest.approx(column(plain, "statistic"))


def test_the_seed_decides_and_the_threads_do_not():
    tables = study(samples=60, effect=0)
    one, two, other = (
        run(*tables, permutations=1999, seed=s, threads=t) for s, t in ((1, 1), (1, 3), (2, 1))
    )
    assert one.to_dict() == two.to_dict()
    assert column(one, "p_value") != column(other, "p_value")


def test_distances_are_tested_through_their_principal_coordinates():
    x, y, group = study(samples=40, effect=0.9)
    distances = pd.DataFrame(squareform(pdist(x, "cityblock")), x.index, x.index)
    result = run(None, y, group, x_distances=distances)
    assert result.p_value == 0.005
    assert {name for change in result.changes for name in change["x_features"]} <= {
        f"principal coordinate {axis} of X" for axis in range(1, 5)
    }


def test_a_reversed_correlation_is_a_change_of_pattern_and_not_of_strength():
    result = run(*study(samples=80, dependence=-0.6, effect=1.2), permutations=999)
    p = {(row["kernel"], row["component"]): row["p_value"] for row in result.results}
    assert p["linear", "pattern"] == 0.001
    assert p["linear", "strength"] > 0.01


def test_one_reversed_pair_is_found_among_tens_of_thousands():
    made = kerdaa.simulate("planted-pairs", samples=100, dependence=-0.8, effect=1.6)
    result = run(made.x, made.y, made.metadata["group"], permutations=499)
    leading = result.diagnostics["leading_pairs"][0]
    assert result.p_value < 0.02
    assert (leading["x_feature"], leading["y_feature"]) == made.changed_pairs[0]


def test_small_groups_are_enumerated():
    result = run(*study(samples=5), permutations=9999)
    assert result.diagnostics["permutations"][0] == {
        "exchanged": "group labels among samples",
        "used": 251,
        "exact": True,
        "smallest_p_value": 2 / 252,
    }
    assert result.p_value == run(*study(samples=5), permutations=9999, seed=5).p_value


def test_three_groups_need_a_choice():
    with pytest.raises(InputError, match=r"(?s)A \(20\), B \(20\), C \(20\).*--levels A,B,C.*--pairwise"):
        run(*study(samples=20, groups=3))


def test_three_groups_give_one_p_value_and_corrected_comparisons():
    tables = study(samples=30, groups=3, effect=0.9)
    result = run(*tables, pairwise=True, permutations=999)
    assert result.p_value == run(*tables, levels="A,B,C", permutations=999).p_value < 0.01
    pairs = result.to_frame().query("kernel == 'omnibus'").dropna(subset="comparison").set_index("comparison")
    assert pairs.loc["A vs C", "p_value"] == run(*tables, levels="A,C", permutations=999).p_value
    assert pairs["p_holm"].min() == pytest.approx(3 * pairs["p_value"].min())


def test_song_wu_has_comparisons_but_no_overall_test_for_three_groups():
    result = run(*study(samples=10, groups=3), method="song-wu", pairwise=True)
    assert result.p_value is None
    assert set(column(result, "comparison")) == {"A vs B", "A vs C", "B vs C"}


def test_qq_shares_its_numbers_with_the_test():
    tables = study()
    qq = kerdaa.qq(*tables, permutations=199, **RAW)
    assert qq.diagnostics["qq"] == run(*tables, method=["song-wu", "calibrated"]).diagnostics["qq"]
    assert qq.p_value is None


@pytest.mark.parametrize(("samples", "margin", "fits"), [(100, "normal", True), (8, "log-normal", False)])
def test_the_normal_curve_fits_large_gaussian_samples_and_not_small_heavy_tailed_ones(samples, margin, fits):
    x, y, group = study(samples=samples, margin=margin, features=50 if fits else 3, effect=0)
    result = kerdaa.qq(x if fits else x**2, y if fits else y**2, group, method="song-wu", **RAW)
    assert [entry["verdict"] == "fits" for entry in result.diagnostics["qq"]] == [fits, fits]


def test_results_are_frozen_and_leave_the_inputs_alone():
    x, y, group = (table.to_numpy().copy() for table in study())
    kept = x.copy()
    result = run(x, y, group, method=METHODS)
    assert np.array_equal(x, kept)
    assert len(result.to_frame()) == 9 + 6 + 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.p_value = 0


@pytest.mark.parametrize("method", METHODS)
def test_a_table_that_is_constant_in_every_group_has_no_p_value(method):
    x, y, group = study()
    with pytest.raises(InputError, match=r"constant|undefined"):
        run(x * 0 + (group == "A").to_numpy()[:, None] * 0.3, y, group, method=method)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "hsic"}, "calibrated, song-wu, dcoxs"),
        ({"permutations": -1}, "--permutations"),
        ({"permutations": 10**13}, "memory"),
        ({"seed": 1.5}, "--seed"),
        ({"threads": 0}, "--threads"),
        ({"method": "dcoxs", "permutations": 0}, "without permutations"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        run(*study(), **options)


@pytest.mark.parametrize(
    ("name", "levels", "sizes"),
    [("SINHA_CRC_2016", None, [89, 42]), ("KIM_ADENOMAS_2020", "Carcinoma,Control", [36, 102])],
)
def test_public_studies_run_with_their_defaults(studies, name, levels, sizes):
    x, y, metadata = (studies / name / f"{file}.tsv" for file in ("genera", "mtb", "metadata"))
    result = kerdaa.differential_association(x, y, "Study.Group", metadata=metadata, levels=levels)
    assert [group["size"] for group in result.to_dict()["groups"]] == sizes
    assert len(result.results) == 9
