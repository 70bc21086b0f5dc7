import json
import shlex
import sys

import numpy as np
import pytest

import kerdaa_cli as kerdaa
from kerdaa_cli.analysis.staging import analyse_draw
from kerdaa_cli.cli.main import answer
from kerdaa_cli.simulation.scenarios import SCENARIOS, configure
from tests.simulation.studies import SYNTHETIC

POWER = "kerdaa power groups --datasets 4 --permutations 24"


@pytest.fixture
def typed(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", shlex.split(line))
        with pytest.raises(SystemExit) as stopped:
            answer()
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


@pytest.mark.parametrize(
    ("name", "values"),
    [*((name, {}) for name in SYNTHETIC), ("groups", {"groups": 3}), ("mixed", {"groups": 3})],
)
def test_the_printed_command_analyses_the_files_as_power_would(typed, name, values):
    sets = " ".join(f"--set {key}={value}" for key, value in values.items())
    command = typed(f"kerdaa simulate {name} --samples 12 {sets} --out-dir 'my study'").splitlines()[-1]
    report = json.loads(typed(f"{command} --permutations 24 --format json"))
    scenario, draw = SCENARIOS[name], configure(name, samples=12, **values).draw(np.random.default_rng(0))
    expected = analyse_draw(scenario.question, draw, transform=scenario.transform, permutations=24)
    assert report["results"][0]["statistic"] == pytest.approx(expected.results[0]["statistic"])
    for option in ("subject", "strata", "adjust"):
        assert bool(report["options"][option]) == bool(expected.study.options[option])


def test_simulate_keeps_the_common_envelope(typed):
    report = json.loads(typed("kerdaa simulate planted-pairs --samples 5/7 --out-dir s --format json"))
    assert report.keys() == kerdaa.Result("", [], None, {}).to_dict().keys()
    assert [(row["table"], row["samples"]) for row in report["results"]] == [
        ("x", 12),
        ("y", 12),
        ("metadata", 12),
    ]
    assert report["diagnostics"]["changed_pairs"] == [["x001", "y001"]]


def test_files_are_replaced_only_on_request(typed, tmp_path):
    typed("kerdaa simulate groups --out-dir s")
    first = (tmp_path / "s" / "x.csv").read_bytes()
    assert "--overwrite" in typed("kerdaa simulate groups --out-dir s --seed 1", 2)
    assert (tmp_path / "s" / "x.csv").read_bytes() == first
    typed("kerdaa simulate groups --out-dir s --seed 1 --overwrite")
    assert (tmp_path / "s" / "x.csv").read_bytes() != first


def test_scenarios_are_listed_with_their_parameters(typed, tmp_path):
    listing = typed("kerdaa simulate --list")
    assert all(f"\n{name}, for" in listing for name in SCENARIOS)
    assert typed("kerdaa simulate --format table") == listing
    one = typed("kerdaa simulate microbiome --list --out-dir s")
    assert "depth_ratio" in one
    assert "rotated" not in one
    assert not list(tmp_path.iterdir())


def test_power_takes_repeated_and_comma_separated_values(typed):
    grid = "--samples 6,7/9 --samples 8 --effect 0 --set features=2,3 --set features=4"
    expected = kerdaa.power(
        "groups", samples=[6, "7/9", 8], effect=0, features=[2, 3, 4], datasets=4, permutations=24
    )
    assert json.loads(typed(f"{POWER} {grid} --format json")) == expected.to_dict()
    assert len(expected.results) == 9


def test_power_shows_and_draws_a_grid_with_an_undefined_point(typed, tmp_path):
    lines = typed(f"{POWER} --samples 4,8 --effect 0.1234 --out p.svg --out p.tsv").splitlines()
    assert ["calibrated", "4", "0.1234", "4"] in [line.split() for line in lines]
    assert "<svg" in (tmp_path / "p.svg").read_text()
    assert len((tmp_path / "p.tsv").read_text().splitlines()) == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("simulate groups", "--out-dir"),
        ("simulate --out-dir s", "needs a scenario"),
        ("simulate nothing --list", "Choose from"),
        ("simulate --list --format xml", "--format"),
        ("simulate groups --out-dir s --effect 0,0.5", "effect cannot be"),
        ("simulate groups --out-dir s --set out=a.json", "not a parameter"),
        ("simulate groups --out-dir s --set x=a.csv", "not a parameter"),
        ("power groups --set features", "NAME=VALUE"),
        ("power groups --set seed=1", "not a parameter"),
        ("power groups --set scenario=paired", "not a parameter"),
        ("power groups --set colour=red", "Choose from"),
    ],
)
def test_bad_usage_is_explained(typed, tmp_path, line, message):
    assert message in typed(f"kerdaa {line}", 2)
    assert not list(tmp_path.iterdir())
