import csv
import json
import runpy
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from kerdaa_cli.analysis.simulate import list_scenarios, simulate
from kerdaa_cli.errors import InputError
from tests.simulation.studies import SYNTHETIC

ROOT = Path(__file__).parents[2]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", SYNTHETIC)
def test_files_hold_the_tables_exactly(name, tmp_path):
    study = simulate(name, samples=6, out_dir=tmp_path / "new" / "study")
    assert sorted(study.files) == sorted((tmp_path / "new" / "study").iterdir())
    assert len(study.files) == (2 if study.y is None else 3)
    for path in study.files:
        table = getattr(study, path.stem)
        header, *rows = csv.reader(path.read_text().splitlines())
        assert header == ["sample", *table]
        for row, values in zip(rows, table.itertuples(), strict=True):
            assert [type(value)(cell) for cell, value in zip(row, values, strict=True)] == list(values)
    assert json.loads(json.dumps(study.to_dict(), allow_nan=False))["p_value"] is None


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("function", []),
        ("song-wu-normal", ["group"]),
        ("mixed", ["group", "group2", "subject"]),
        ("batches", ["group", "batch"]),
        ("covariates", ["group", "covariate1", "covariate2", "covariate3"]),
    ],
)
def test_metadata_columns(name, columns):
    study = simulate(name)
    assert list(study.metadata) == columns
    assert list(study.to_frame()) == [*columns, *study.x, *study.y]
    assert study.x.index.is_monotonic_increasing


def test_text_values_and_the_seed_are_honoured():
    study = simulate("microbiome", samples=(5, 7), effect=0.5, depth_ratio=2, features=8, seed=3)
    typed = {"samples": "5/7", "effect": "0.5", "depth-ratio": "2", "features": "8"}
    assert study.metadata["group"].tolist() == ["A"] * 5 + ["B"] * 7
    assert_frame_equal(simulate("microbiome", seed=3, **typed).to_frame(), study.to_frame())
    assert not simulate("microbiome", seed=4, **typed).y.equals(study.y)


def test_the_recorded_options_give_the_study_again():
    study = simulate("subjects", groups=3, extra_visits=2, seed=5)
    assert_frame_equal(simulate(**study.to_dict()["options"]).to_frame(), study.to_frame())


def test_planted_pairs_are_named():
    assert simulate("planted-pairs", planted=2).changed_pairs == (("x001", "y001"), ("x002", "y002"))


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("nothing", {}, "Choose from: song-wu-normal"),
        ("song-wu-normal", {"name": 1}, "Choose from: features"),
        ("function", {"shape": "cube"}, "Choose from: linear"),
        ("song-wu-case1", {"effect": 0.6}, "to 0.59"),
        ("song-wu-case4", {"effect": 1.5}, "whole number"),
        ("song-wu-case4", {"effect": 41}, "needs 51 features"),
        ("groups", {"dependence": 0.8}, "no correlation"),
        ("groups", {"effect": "nan"}, "effect cannot be"),
        ("groups", {"features": "many"}, "whole number"),
        ("groups", {"samples": 0}, "from 2"),
        ("groups", {"samples": 10**400}, "from 2"),
        ("groups", {"samples": []}, "0 sizes"),
        ("groups", {"samples": [5] * 27}, "to 26"),
        ("groups", {"samples": (5, 6), "groups": 3}, "takes 3"),
        ("groups", {"samples": 10**6, "features": 10**5}, "limit"),
        ("groups", {"seed": -1}, "seed cannot be"),
        ("gaussian-one", {"samples": (5, 6)}, "takes 3"),
        ("multiway", {"effect": 0.7}, "twice the separation"),
        ("paired", {"samples": (5, 6)}, "sizes are equal"),
        ("planted-pairs", {"planted": 151}, "at most 150"),
    ],
)
def test_bad_values_are_refused_before_anything_is_written(name, values, message, tmp_path):
    with pytest.raises(InputError, match=message):
        simulate(name, out_dir=tmp_path / "study", **values)
    assert not contents(tmp_path)


def test_existing_files_are_kept(tmp_path):
    (tmp_path / "metadata.csv").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        simulate("groups", out_dir=tmp_path)
    with pytest.raises(InputError, match="cannot write"):
        simulate("groups", out_dir=tmp_path / "metadata.csv")
    assert contents(tmp_path) == {"metadata.csv": b"mine"}


def test_overwriting_leaves_no_table_of_the_earlier_study(tmp_path):
    simulate("groups", out_dir=tmp_path)
    simulate("gaussian-one", out_dir=tmp_path, overwrite=True)
    assert set(contents(tmp_path)) == {"x.csv", "metadata.csv"}
    assert len(pd.read_csv(tmp_path / "x.csv")) == 300


def test_a_failed_write_leaves_the_earlier_study_whole(tmp_path, monkeypatch):
    simulate("groups", out_dir=tmp_path)
    before, to_csv = contents(tmp_path), pd.DataFrame.to_csv

    def fill_the_disk(table, path, **options):
        if path.name == "y.csv":
            raise OSError(28, "No space left on device")
        to_csv(table, path, **options)

    monkeypatch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        simulate("groups", seed=1, out_dir=tmp_path, overwrite=True)
    assert contents(tmp_path) == before


def test_the_manual_names_every_scenario_and_parameter():
    manual = (ROOT / "docs" / "simulation.md").read_text(encoding="utf-8")
    for row in list_scenarios().results:
        for name in (row["scenario"], row["parameter"]):
            assert f"`{name}`" in manual


def test_the_script_reproduces_the_example_data(tmp_path):
    runpy.run_path(str(ROOT / "example_data" / "make.py"))["make"](tmp_path)
    for name in ("taxa.csv", "metab.csv"):
        assert (tmp_path / name).read_text() == (ROOT / "example_data" / name).read_text()
    assert pd.read_csv(tmp_path / "taxa.csv")["arm"].value_counts().to_dict() == {
        "placebo": 45,
        "treated": 50,
    }
