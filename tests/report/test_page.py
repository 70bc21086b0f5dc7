import hashlib
import html
import re
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pandas
import pytest

import kerdaa_cli as kerdaa
from kerdaa_cli.data import inputs
from kerdaa_cli.data.study import Dropped
from kerdaa_cli.report.output.terminal import to_text
from kerdaa_cli.report.page import to_html
from kerdaa_cli.report.paragraph.assembly import methods_text
from kerdaa_cli.report.paragraph.materials import TRANSFORMS
from kerdaa_cli.report.summary import summarise
from tests.report.pictured import CASES, COUNTS, NAMED_X, THREE, TWO, result_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
EXAMPLE = Path(__file__).parents[2] / "example_data"


@pytest.mark.parametrize("case", CASES)
def test_every_result_has_a_whole_page(case):
    result = result_of(case)
    page = to_html(result, "kerdaa").decode()
    assert f"<h1>{summarise(result).question}</h1>" in html.unescape(page)
    assert page.count("<svg") == sum(CASES[case][1])
    assert "<script" not in page and "\x1b" not in page
    ids = re.findall(r' id="([^"]*)"', page)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#(\w+)', page)) <= set(ids)


def test_the_example_leads_with_its_answer_and_ends_with_its_checksums():
    x, y = EXAMPLE / "taxa.csv", EXAMPLE / "metab.csv"
    result = kerdaa.differential_association(x, y, "arm", permutations=199)
    page = to_html(result, "kerdaa test --x 'a <b>.csv'")
    parts = [
        "It is stronger in treated than in placebo.",
        "<table>",
        "<figure>",
        "transform clr",
        "(Song and Wu, 2024)",
        "Song H, Wu MC (2024)",
        "kerdaa test --x &#39;a &lt;b&gt;.csv&#39;",
        f"numpy {np.__version__}",
        *(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path}" for path in (x, y)),
    ]
    places = [page.decode().index(part) for part in parts]
    assert places == sorted(places)
    assert to_html(result, "kerdaa test --x 'a <b>.csv'") == page


def test_a_page_does_not_grow_with_the_study():
    result = result_of("hsic, labels")
    dropped = tuple(Dropped(f"sample {i}", f"reason {i}") for i in range(50_000))
    large = replace(
        result,
        study=replace(result.study, dropped=dropped),
        notes=[f"note {i}" for i in range(50_000)],
        arrays={**result.arrays, ("", "mgc", "map"): np.random.default_rng(0).normal(size=(2000, 2000))},
    )
    assert len(to_html(large, "")) < 300_000


def test_a_table_folds_a_lineage_and_keeps_all_of_it():
    lineage = "d__Bacteria;p__Firmicutes;c__Clostridia;g__Blautia"
    table = NAMED_X.rename(columns={"$x$": lineage})
    page = to_html(kerdaa.ksample(table, TWO, method="anova", permutations=0), "").decode()
    assert f"<details><summary>…g__Blautia</summary>{lineage}</details>" in page


def test_two_thousand_points_stay_small():
    x = np.random.default_rng(0).normal(size=(2000, 3))
    result = kerdaa.ksample(x, np.arange(2000) % 4, method="manova", permutations=0)
    assert len(to_html(result, "")) < 500_000


@pytest.mark.parametrize(
    ("case", "said", "unsaid"),
    [
        (
            "test",
            ["A, n = 36", "99 random permutations (seed 0)", "modules", "approximate"],
            ["Cauchy", "Holm"],
        ),
        ("test, no permutations", ["normal approximation", "Cauchy"], ["permuted", "pattern", "Spearman"]),
        (
            "test, exact",
            ["10 subjects", "averaged", "all 252 possible", "was 0.00794"],
            ["random", "Spearman"],
        ),
        ("test, adjusted", ["least squares", "within strata"], ["subjects"]),
        ("test, distances", ["X was given as a distance matrix"], ["Spearman"]),
        ("test, pairwise song-wu", ["normal approximation", "Holm"], ["calibrated", "all groups"]),
        ("test, three groups", ["all groups"], ["Holm"]),
        ("hsic, no permutations", ["Pearson type III", "Cauchy"], ["We permuted"]),
        ("hsic, labels", ["Székely", "Vogelstein", "one half"], ["Gretton"]),
        ("hsic, by group", ["no correction"], ["Holm"]),
        ("ksample", ["Bray–Curtis", "PERMANOVA", "Anderson, 2006"], ["one-hot", "Hellinger"]),
        ("ksample, labels", ["Benjamini", "F distribution"], ["permut"]),
        ("ksample, multiway", ["type II", "one-hot"], []),
        ("pairs, averaged", ["36 pairs", "averaged", "Westfall"], ["Benjamini"]),
        ("scan, labels", ["6 features of Y", "prediction", "99 random", "pooled"], ["later tests", "up to"]),
        ("scan, no groups", ["20 features of X", "whole of Y", "Besag"], ["calibrated"]),
        ("power", ["4 data sets", "Wilson", "without permutations"], ["We analysed"]),
        ("inspect", ["No test was run"], ["permut"]),
    ],
)
def test_the_methods_say_what_ran_and_nothing_else(case, said, unsaid):
    methods = methods_text(result_of(case))
    assert [words for words in said if words not in methods.paragraph] == []
    assert [words for words in unsaid if words in methods.paragraph] == []
    cited = set(re.findall(r"[(;] ?([A-Z][\w-]+)[^();]*, (\d{4})(?=[;)])", methods.paragraph))
    assert cited == {re.match(r"(\S+).*?\((\d{4})\)", reference).groups() for reference in methods.references}


def test_the_methods_give_the_transform_and_the_filling():
    counts = COUNTS.astype(float)
    counts[0, 1] = np.nan
    paragraph = methods_text(kerdaa.ksample(counts, TWO, missing="zero", permutations=19)).paragraph
    assert "1 missing value by zero" in paragraph and "Hellinger" in paragraph


def test_the_methods_name_the_tables_and_no_file():
    result = kerdaa.independence(EXAMPLE / "taxa.csv", EXAMPLE / "metab.csv", y_name="acids", permutations=9)
    paragraph = methods_text(result).paragraph
    assert "X had 30" in paragraph and "Y (acids) had 20" in paragraph and ".csv" not in paragraph


GAPPED = np.where(np.eye(*COUNTS.shape, dtype=bool), np.nan, COUNTS)
ANNOTATIONS = pandas.DataFrame({"name": list("abcdef")}, index=NAMED_X.columns)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"x": GAPPED, "missing": "undetected"}, "6 values below the detection limit to zero"),
        ({"x": np.log1p(GAPPED) - 1, "missing": "undetected"}, "to the feature's lowest measured value"),
        ({"x": GAPPED, "missing": "unmeasured", "x_transform": "log"}, "6 unmeasured values as unknown"),
        ({"x_min_prevalence": 0.1}, "non-zero in at least 10% of the samples"),
        ({"x_min_abundance": 0.001}, "at least 0.1% of a sample"),
        ({"group": THREE, "levels": "A+C,B"}, "We merged the levels A and C of group."),
        ({"x": NAMED_X, "x_annotations": ANNOTATIONS}, "a table of annotations"),
        ({"x": NAMED_X, "x_exclude": "β*"}, "We excluded β* from it"),
        ({"group": None, "along": np.arange(72)}, "ordered along along (0 to 71)"),
    ],
)
def test_the_methods_give_each_choice_about_the_data(options, said):
    plain = {"x": COUNTS, "group": TWO, "permutations": 9}
    assert said in methods_text(kerdaa.ksample(**plain | options)).paragraph
    assert said not in methods_text(kerdaa.ksample(**plain)).paragraph


def test_a_plus_in_a_level_s_own_name_is_no_merge():
    result = kerdaa.ksample(COUNTS, np.where(TWO == "A", "CD4+CD8", "B"), levels="CD4+CD8,B", permutations=9)
    assert "merged" not in methods_text(result).paragraph


def test_the_methods_say_when_reads_were_dropped():
    rng = np.random.default_rng(0)
    for ratio in (1, 10):
        counts = rng.poisson(np.where(TWO == "A", 1, ratio)[:, None] * [0.3, 50, 50, 50, 50, 50])
        paragraph = methods_text(kerdaa.ksample(counts, TWO, permutations=19)).paragraph
        assert ("reads were dropped" in paragraph) == (ratio > 1)


def test_every_transform_has_its_words():
    assert set(TRANSFORMS) == set(get_args(get_args(inputs.Transform)[0])) - {"auto"}


@pytest.mark.parametrize(("found", "listed"), [(3, 20), (47, 47), (400, 300)])
def test_a_page_lists_the_discoveries_and_a_terminal_the_first(found, listed):
    result = kerdaa.pairs(EXAMPLE / "taxa.csv", EXAMPLE / "metab.csv", "arm", permutations=19)
    rows = [{**row, "q_value": 0.01 if place < found else 0.5} for place, row in enumerate(result.results)]
    result = replace(result, results=rows)
    page = to_html(result, "").decode()
    assert page.count("<tr><td") == listed
    assert f"first {listed} of 600 rows" in page
    table = to_text(result, summarise(result)).plain.split("\n\n")[2].splitlines()
    assert "(first 20; --format tsv gives 600)" in table[0]
    assert len(table) == 22


def test_a_headline_has_folders_only_if_the_names_need_them(tmp_path):
    x, y, twin = EXAMPLE / "taxa.csv", EXAMPLE / "metab.csv", tmp_path / "taxa.csv"
    twin.write_bytes(y.read_bytes())
    questions = [summarise(kerdaa.independence(x, other, permutations=19)).question for other in (y, twin)]
    assert questions == ["Are taxa.csv and metab.csv associated?", f"Are {x} and {twin} associated?"]


def test_a_page_says_how_each_covariate_was_fitted():
    adjust = {"dose": np.arange(95), "site": np.resize(["a", "b"], 95)}
    page = to_html(kerdaa.inspect(EXAMPLE / "taxa.csv", adjust=adjust), "").decode()
    assert "dose (numeric), site (categorical)" in page
