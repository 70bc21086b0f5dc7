import csv
import io
import json
import resource
from importlib.resources import files

import jsonschema
import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("example")

STUDY = "--x taxa.csv --y metab.csv --group arm"
QUICK = f"{STUDY} --permutations 99"
SCHEMA = json.loads(files("kerdaa_cli").joinpath("report/schema.json").read_text())
COMMANDS = [
    f"test {QUICK} --method calibrated --method song-wu --method dcoxs --pairwise",
    f"test {STUDY} --permutations 0 --x-metric bray-curtis",
    f"hsic {QUICK} --method hsic --method dcorr --method mgc --method kmerf",
    f"hsic {STUDY} --permutations 0",
    "ksample --x taxa.csv --group arm --permutations 99 --method permanova --method mgc --pairwise",
    "ksample --x taxa.csv --group arm --permutations 0 --method anova --method manova",
    f"qq {QUICK}",
    f"pairs {QUICK}",
    f"scan {QUICK}",
    f"inspect {STUDY}",
    "simulate batches --out-dir study --overwrite",
    "simulate --list",
    "power song-wu-normal --samples 20 --effect 0,0.7 --method song-wu --datasets 5",
]


@pytest.mark.parametrize("line", COMMANDS)
def test_every_command_gives_a_summary_a_table_and_a_report_that_fits_the_schema(kerdaa, line):
    text, first, second, tsv = (
        kerdaa(f"{line} --format {style}") for style in ("table", "json", "json", "tsv")
    )
    assert [run.status for run in (text, first, second, tsv)] == [0] * 4, text.err
    assert text.out.endswith("\n")
    assert first.out == second.out
    report = json.loads(first.out)
    jsonschema.validate(report, SCHEMA)
    rows = list(csv.DictReader(io.StringIO(tsv.out), delimiter="\t"))
    assert len(rows) == len(report["results"]) > 0
    if "p_value" in rows[0]:
        assert [float(row["p_value"]) for row in rows] == [row["p_value"] for row in report["results"]]


def test_the_schema_refuses_a_p_value_of_0(kerdaa):
    report = json.loads(kerdaa(f"test {QUICK} --format json").out)
    report["results"][0]["p_value"] = 0
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(report, SCHEMA)


@pytest.mark.parametrize("levels", ["placebo,treated", "treated,placebo"])
def test_the_summary_says_the_direction_in_words(kerdaa, levels):
    assert "It is stronger in treated than in placebo." in kerdaa(f"test {STUDY} --levels {levels}").out


def test_the_summary_names_the_pair_that_drives_the_result(kerdaa):
    kerdaa("simulate planted-pairs --samples 100 --out-dir .")
    out = kerdaa("test --x x.csv --y y.csv --metadata metadata.csv --group group --permutations 499").out
    assert "y001 follows x001" in out


def test_the_summary_tells_a_pattern_from_a_strength(kerdaa):
    kerdaa("simulate groups --samples 80 --effect 1.2 --set dependence=-0.6 --out-dir .")
    out = kerdaa("test --x x.csv --y y.csv --metadata metadata.csv --group group --permutations 499").out
    assert "different pattern" in out


def test_song_wu_says_what_it_is_for_in_every_format(kerdaa):
    assert "reproduce published analyses" in kerdaa(f"test {QUICK} --method song-wu --quiet").out
    assert "reproduce published analyses" in kerdaa(f"test {QUICK} --method song-wu --format tsv").err


def test_files_hold_what_standard_output_does(kerdaa, example):
    run = kerdaa(f"test {QUICK} --format json --out a.json --out a.TSV --quiet")
    assert run.err == ""
    assert (example / "a.json").read_text() == run.out
    assert (example / "a.TSV").read_text() == kerdaa(f"test {QUICK} --format tsv").out


def test_a_read_only_file_is_kept(kerdaa, example):
    (example / "a.json").write_text("kept")
    (example / "a.json").chmod(0o444)
    run = kerdaa(f"test {QUICK} --out a.json")
    assert (run.status, (example / "a.json").read_text()) == (2, "kept")
    assert "a.json is read-only" in run.err


def test_a_report_keeps_the_mode_of_the_file_that_it_replaces(kerdaa, example):
    (example / "a.json").touch(0o600)
    assert kerdaa(f"test {QUICK} --out a.json --format json").out == (example / "a.json").read_text()
    assert (example / "a.json").stat().st_mode & 0o777 == 0o600


def test_a_failed_write_names_its_file_and_leaves_nothing(kerdaa, example):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        run = kerdaa(f"test {QUICK} --out a.json")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert (run.status, run.err) == (1, "error: a.json could not be written: File too large.\n")
    assert sorted(path.name for path in example.iterdir()) == ["metab.csv", "taxa.csv"]


def test_a_tilde_is_the_home_folder(kerdaa, example, monkeypatch):
    (example / "home").mkdir()
    monkeypatch.setenv("HOME", str(example / "home"))
    assert kerdaa(f"test {QUICK} --out=~/a.json").status == 0
    assert kerdaa("simulate groups --out-dir=~/study").status == 0
    assert sorted(path.name for path in (example / "home").iterdir()) == ["a.json", "study"]


def test_what_is_dropped_is_counted_on_screen_and_in_the_report(kerdaa):
    pd.read_csv("metab.csv").iloc[2:].assign(blank=0).to_csv("metab.csv", index=False)
    text, report = kerdaa(f"test {QUICK}"), kerdaa(f"test {QUICK} --format json")
    for screen in (text.out, report.err):
        assert "2 samples: not in metab.csv" in screen
        assert "1 feature of Y: constant" in screen
    report = json.loads(report.out)
    assert (report["samples"]["used"], len(report["samples"]["dropped"])) == (93, 2)
    assert report["inputs"]["y"]["dropped_features"] == [{"id": "blank", "reason": "constant"}]


def test_names_stay_text(kerdaa):
    names = ["=1+1", "[red]x[/]", "a\tb", "\x1b[31mred", "@SUM(A1)", ":smile:", "β-alanine"]
    table = pd.read_csv("metab.csv", index_col=0).iloc[:, :7].set_axis(names, axis=1)
    table.assign(arm=["-a", "+b"] * 47 + ["-a"]).to_csv("named.csv")
    line = "ksample --x named.csv --group arm --method anova --pairwise --permutations 0"
    text, tsv, report = (kerdaa(f"{line} --format {style}").out for style in ("table", "tsv", "json"))
    assert "\x1b" not in text + tsv
    assert all(name in text for name in ("[red]x[/]", ":smile:", r"a\tb", r"\x1b[31mred", "β-alanine"))
    rows = list(csv.DictReader(io.StringIO(tsv), delimiter="\t"))
    assert [row["feature"] for row in rows[:5]] == [
        "'=1+1",
        "[red]x[/]",
        r"a\tb",
        r"\x1b[31mred",
        "'@SUM(A1)",
    ]
    assert rows[-1]["comparison"] == "'+b vs -a"
    assert [row["feature"] for row in json.loads(report)["results"][:7]] == names


def test_the_group_column_is_neither_a_feature_nor_a_loss(kerdaa, example):
    run = kerdaa("inspect --x taxa.csv --y metab.csv --group arm --format json")
    assert run.err == ""
    assert json.loads(run.out)["inputs"]["x"]["dropped_features"] == []
