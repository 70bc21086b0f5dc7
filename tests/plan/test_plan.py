"""Every decision is taken once, before any permutation, and every report words the same one."""

from pathlib import Path
from typing import get_args

import numpy as np
import pytest

import kerdaa_cli as kerdaa
from kerdaa_cli import InputError
from kerdaa_cli.analysis.execution import module_of
from kerdaa_cli.plan import catalogue
from kerdaa_cli.report.paragraph.assembly import methods_text
from kerdaa_cli.report.summary import summarise
from kerdaa_cli.stats.permutation.shuffle import Shuffle

EXAMPLE = [Path(__file__).parents[2] / "example_data" / name for name in ("taxa.csv", "metab.csv")]
ROW = np.arange(48)
X, Y, AGE = (np.random.default_rng(seed).normal(size=(48, width)) for seed, width in enumerate((4, 3, 1)))


def test_every_method_that_can_be_named_has_its_entry_and_its_module():
    named = {*get_args(catalogue.TestMethod), *get_args(catalogue.KsampleMethod)}
    assert named == set(catalogue.METHODS) - {catalogue.SPEARMAN.name}
    for name in named:
        assert {"run", "compare"} & set(vars(module_of(catalogue.METHODS[name])))


def test_a_pair_has_one_correlation_in_test_and_in_pairs():
    leading = kerdaa.differential_association(*EXAMPLE, "arm", permutations=99).diagnostics["leading_pairs"]
    rows = kerdaa.pairs(*EXAMPLE, "arm", top=0, permutations=9).results
    found = {(r["x_feature"], r["y_feature"]): [r["correlation_a"], r["correlation_b"]] for r in rows}
    assert leading
    for pair in leading:
        assert list(pair["correlations"].values()) == pytest.approx(
            found[pair["x_feature"], pair["y_feature"]]
        )


def test_the_paragraph_says_which_strata_were_centred():
    def paragraph(**design):
        return methods_text(kerdaa.independence(X, Y, permutations=9, **design)).paragraph

    assert "we subtracted the mean of each one." in paragraph(strata=ROW // 2, adjust=AGE)
    assert "their means were left in." in paragraph(strata=ROW // 2)
    assert "the means of the 1 that had 3 or more" in paragraph(strata=np.maximum(ROW // 2, 5))


def test_the_paragraph_says_what_became_of_matched_pairs():
    def paragraph(strata):
        result = kerdaa.differential_association(X, Y, ROW % 2, strata=strata, permutations=9)
        return methods_text(result).paragraph

    assert "one matched set were left out" in paragraph(ROW // 2)
    assert "common scale" not in paragraph(ROW // 2)
    assert "common scale" in paragraph(ROW // 24)


def test_the_caveat_of_song_wu_is_part_of_a_pairwise_answer():
    result = kerdaa.differential_association(X, Y, ROW % 3, method="song-wu", pairwise=True, permutations=0)
    assert sum("song-wu is here to reproduce" in line for line in summarise(result).answer) == 1


@pytest.mark.parametrize(
    ("group", "options", "message"),
    [
        (ROW % 2, {"method": ["calibrated", "song-wu"], "adjust": AGE}, "song-wu cannot respect --adjust"),
        (
            ROW % 3,
            {"pairwise": True, "strata": (ROW % 3 == 2) | (ROW % 6 == 0)},
            "1 vs 2: .* nothing to permute",
        ),
    ],
)
def test_a_refusal_comes_before_any_permutation(group, options, message, monkeypatch):
    monkeypatch.setattr(Shuffle, "rows", lambda *_: pytest.fail("a permutation was drawn"))
    with pytest.raises(InputError, match=message):
        kerdaa.differential_association(X, Y, group, **options)


def test_inspect_shows_the_plan_that_the_test_carries_out():
    options = {"subject": ROW // 2, "adjust": AGE}
    shown = kerdaa.inspect(X, Y, ROW // 24, **options)
    tested = kerdaa.differential_association(X, Y, ROW // 24, permutations=9, **options)
    assert shown.to_dict()["plan"] == tested.to_dict()["plan"]
    assert shown.to_dict()["plan"]["rows"] == 24
    assert ("permuted", "group labels among whole subjects") in summarise(shown).tables[-1].rows


def test_inspect_says_why_a_test_would_stop():
    assert "has 3 groups" in kerdaa.inspect(X, Y, ROW % 3).notes[-1]
    assert kerdaa.inspect(X, group=ROW % 3).plan.question is catalogue.Question.DIFFERENCE
