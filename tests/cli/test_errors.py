import json
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("example")

TEST = "test --x taxa.csv --y metab.csv --group arm --permutations 99"


def cell(value):
    return lambda table: table.mask((table.index == 4)[:, None] & (table.columns == table.columns[2]), value)


BAD_FILES = {
    "duplicate ID": ("metab.csv", lambda t: t.iloc[[*range(95), 2]], ["metab.csv", "duplicate"]),
    "no shared IDs": ("metab.csv", lambda t: t.assign(**{t.columns[0]: [f"R{i}" for i in t.index]}), ["R0"]),
    "text": ("metab.csv", cell("oops"), ["metab.csv", "oops", "05"]),
    "infinity": ("metab.csv", cell("inf"), ["metab.csv", "inf", "05"]),
    "missing": ("metab.csv", cell(""), ["metab.csv", "missing", "05", "--missing half-min"]),
    "constant": (
        "metab.csv",
        lambda t: t.assign(**dict.fromkeys(t.columns[1:], 1)),
        ["metab.csv", "constant"],
    ),
    "one group": ("taxa.csv", lambda t: t.assign(arm="a"), ["taxa.csv", "arm", "only one group"]),
    "three groups": (
        "taxa.csv",
        lambda t: t.assign(arm=(list("abc") * 32)[:95]),
        ["taxa.csv", "c (31)", "--levels"],
    ),
    "small group": (
        "taxa.csv",
        lambda t: t.assign(arm=["a"] * 91 + ["b"] * 4),
        ["taxa.csv", '"b" has 4', "5"],
    ),
    "repeated subjects": (
        "taxa.csv",
        lambda t: t.assign(patient=t.index // 2),
        ["--subject patient", "--independent"],
    ),
}


@pytest.mark.parametrize(("name", "spoil", "words"), BAD_FILES.values(), ids=BAD_FILES)
def test_bad_input_exits_2_with_its_place_and_a_remedy_and_writes_nothing(
    kerdaa, example, name, spoil, words
):
    spoil(pd.read_csv(name, dtype=str)).to_csv(name, index=False)
    (example / "old.json").write_text("kept")
    run = kerdaa(f"{TEST} --out old.json --out new.tsv")
    problem, remedy = run.err.splitlines()
    assert (run.status, run.out) == (2, "")
    assert problem.startswith("error: ")
    assert remedy.startswith("  ")
    assert [word for word in words if word not in run.err] == []
    assert (example / "old.json").read_text() == "kept"
    assert sorted(path.name for path in example.iterdir()) == ["metab.csv", "old.json", "taxa.csv"]


@pytest.mark.parametrize(
    ("line", "word"),
    [
        (TEST.replace("metab", "absent"), "absent.csv"),
        (TEST.replace("arm", "diet"), "diet"),
        ("test --x taxa.csv --y metab.csv", "--group"),
        ("test --x taxa.csv --group arm", "--y"),
        ("hsic --y metab.csv", "--x"),
        (f"{TEST} --format xml", "table, json, tsv"),
        (f"{TEST} --x-transform sqrt", "hellinger"),
        (f"{TEST} --out report.png", ".json, .tsv, .html"),
        (f"{TEST} --out absent/report.json", "absent"),
        (f"{TEST} --unknown", "--unknown"),
    ],
)
def test_bad_usage_exits_2(kerdaa, line, word):
    run = kerdaa(line)
    assert run.status == 2
    assert word in run.err


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_report_never_replaces_an_input(kerdaa, example, link):
    before = (example / "metab.csv").read_bytes()
    link(example / "report.tsv", example / "metab.csv")
    run = kerdaa(f"{TEST} --out report.tsv")
    assert (run.status, "one of the inputs" in run.err) == (2, True)
    assert (example / "metab.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("failure", "status"), [(OSError(28, "No space left"), 1), (KeyboardInterrupt(), 130)]
)
def test_a_failure_while_writing_leaves_no_report(kerdaa, example, monkeypatch, failure, status):
    write = Path.write_bytes

    def fail_on_tsv(path, content):
        write(path, content[:9] if content.startswith(b"method") else content)
        if content.startswith(b"method"):
            raise failure

    monkeypatch.setattr(Path, "write_bytes", fail_on_tsv)
    assert kerdaa(f"{TEST} --out a.json --out a.tsv").status == status
    assert sorted(path.name for path in example.iterdir()) == ["metab.csv", "taxa.csv"]


def test_every_form_gives_the_clean_result_or_its_refusal(kerdaa, forms):
    clean = None
    for case in json.loads((forms / "cases.json").read_text()):
        files = [f"--{key}={forms / case[key]}" for key in ("x", "y", "metadata") if case[key]]
        run = kerdaa("test --permutations 19 --format json --group", case["group"], *files, *case["options"])
        if case["expect"] == "refuse":
            assert run.status == 2, case["name"]
            assert [word for word in case["message_has"] if word.lower() not in run.err.lower()] == []
            continue
        rows = json.loads(run.out)["results"]
        statistics = [abs(row["statistic"]) for row in rows if row["component"] != "combined"]
        clean = clean or statistics
        assert statistics == pytest.approx(clean, rel=1e-6), case["name"]


@pytest.mark.parametrize("name", ["report.xlsx#Sheet1", "~/report.xlsx"])
def test_an_input_is_not_overwritten_under_any_of_its_names(kerdaa, example, monkeypatch, name):
    monkeypatch.setenv("HOME", str(example))
    (example / "report.xlsx").write_bytes(b"kept")
    (example / "report.tsv").symlink_to("report.xlsx")
    run = kerdaa(f"inspect --x {name} --out report.tsv")
    assert (run.status, "one of the inputs" in run.err) == (2, True)


@pytest.mark.parametrize("option", ["--strata", "--subject", "--levels", "--metadata", "--seed"])
def test_a_single_valued_option_cannot_repeat(kerdaa, option):
    run = kerdaa(TEST, option, "1", f"{option}=2")
    assert (run.status, run.out) == (2, "")
    assert f"{option} is given 2 times" in run.err


def test_flags_and_lists_may_repeat(kerdaa):
    assert kerdaa("inspect --x taxa.csv --quiet --quiet --where arm=treated --where arm=placebo").status == 0


def test_power_names_the_groups_as_simulate_does(kerdaa):
    assert '"A" has 4' in kerdaa("power microbiome --samples 4 --datasets 1").err
