"""The statistics of five small simulated studies, as computed by other software: see reference/README.md."""

import json
from pathlib import Path

import pytest

import kerdaa_cli as kerdaa

FOLDER = Path(__file__).parents[1] / "reference"
VALUES = json.loads((FOLDER / "values.json").read_text())


def cases(*keys):
    found = [(study, key) for study in VALUES for key in keys if key in VALUES[study]]
    return pytest.mark.parametrize(("study", "key"), found)


def inputs(study, tables="xy", transform="none"):
    options = {"metadata": FOLDER / study / "metadata.csv"}
    for side in tables:
        options |= {side: FOLDER / study / f"{side}.csv", f"{side}_transform": transform}
    return options


@cases("song_wu")
def test_song_wu(study, key):
    result = kerdaa.differential_association(**inputs(study), group="arm", method="song-wu", permutations=99)
    gaussian, linear = result.results[:2]
    found = {"z_gaussian": gaussian["statistic"], "z_linear": linear["statistic"], "p_value": result.p_value}
    assert found == pytest.approx(VALUES[study][key], rel=1e-9)
    assert [row["p_source"] for row in result.results] == ["normal"] * 3 + ["permutation"] * 3


@cases("dcoxs")
def test_dcoxs(study, key):
    result = kerdaa.differential_association(**inputs(study), group="arm", method="dcoxs")
    assert result.results[0]["statistic"] == pytest.approx(VALUES[study][key], rel=1e-9)


@cases("hsic", "dcorr", "mgc")
def test_independence(study, key):
    rows = kerdaa.independence(**inputs(study), method=key, permutations=9).results
    found = {row["kernel"]: row["statistic"] for row in rows[:2]} if key == "hsic" else rows[0]["statistic"]
    assert found == pytest.approx(VALUES[study][key], rel=1e-8)


@cases("ksample_dcorr", "dispersion_f")
def test_ksample(study, key):
    dependence, _, dispersion = kerdaa.ksample(**inputs(study, "x"), group="arm", method="dcorr").results
    row = dispersion if key == "dispersion_f" else dependence
    assert row["statistic"] == pytest.approx(VALUES[study][key], rel=1e-8)


@cases("permanova", "permanova_bray_curtis")
def test_permanova(study, key):
    options = inputs(study, "x")
    if key.endswith("bray_curtis"):
        options |= {"x_metric": "bray-curtis", "x_transform": "auto"}
    result = kerdaa.ksample(**options, group="arm", method="permanova")
    found = {"f": result.results[0]["statistic"], "r2": result.effects[0]["estimate"]}
    assert found == pytest.approx(VALUES[study][key], rel=1e-8)


@cases("manova", "anova_first_feature")
def test_f_tests(study, key):
    row = kerdaa.ksample(**inputs(study, "x"), group="arm", method=key.split("_")[0]).results[0]
    found = {"pillai" if key == "manova" else "f": row["statistic"], "p_value": row["p_value"]}
    assert found == pytest.approx(VALUES[study][key], rel=1e-8)
