"""One study in many tools' layouts, and four public studies."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from kerdaa_cli.data.frames import read_table
from kerdaa_cli.data.inputs import PairedInputs
from kerdaa_cli.data.load import load_study
from kerdaa_cli.errors import InputError

FOLDER = os.environ.get("KERDAA_FORMS")
CASES = json.loads((Path(FOLDER) / "cases.json").read_text("utf-8")) if FOLDER else []


def cases(expect):
    chosen = [case for case in CASES if case["expect"] == expect]
    return pytest.mark.parametrize("case", chosen, ids=[case["name"] for case in chosen])


def load(forms, case):
    paths = {key: case[key] and forms / case[key] for key in ("x", "y", "metadata")}
    rank = case["options"][1] if case.get("options") else None
    return load_study(PairedInputs(**paths, group=case["group"], rank=rank))


@cases("same")
def test_a_layout_gives_the_clean_study(forms, case):
    clean, study = load(forms, CASES[0]), load(forms, case)
    differs = case.get("differs", [])
    order = np.argsort([int(name) for name in study.ids]) if case["name"] == "integer_ids" else np.arange(24)
    if "sample_ids" not in differs:
        assert study.ids == clean.ids
    if "group_labels" not in differs:
        assert study.groups[0].levels == clean.groups[0].levels
    assert np.array_equal(study.groups[0].codes[order], clean.groups[0].codes)
    for table, expected in ((study.x, clean.x), (study.y, clean.y)):
        assert (table.transform, table.values.shape) == (expected.transform, expected.values.shape)
        values = table.values[order]
        np.testing.assert_allclose(values @ values.T, expected.values @ expected.values.T, atol=1e-9)
        if "feature_names" not in differs:
            assert table.features == expected.features
        json.dumps(dict(table.source.reading), allow_nan=False)


@cases("same")
def test_a_table_is_read_the_same_way_alone(forms, case):
    study = load(forms, case)
    for key, table in (("x", study.x), ("y", study.y)):
        frame = read_table(forms / case[key], rank=table.read.rank)
        assert np.array_equal(frame.loc[list(study.ids), list(table.read.features)], table.read.values)


@cases("refuse")
def test_a_faulty_file_is_refused_by_name(forms, case):
    if case["name"] == "refuse_three_groups":  # only the command knows how many groups it takes
        assert load(forms, case).groups[0].levels == ("control", "placebo", "treated")
        return
    with pytest.raises(InputError) as caught:
        load(forms, case)
    assert [word for word in case["message_has"] if word.lower() not in str(caught.value).lower()] == []


def public(studies, name, x="genera.tsv", **options):
    folder = studies / name
    paths = {"x": folder / x, "y": folder / "mtb.tsv", "metadata": folder / "metadata.tsv"}
    return load_study(PairedInputs(**paths, **{"group": "Study.Group", **options}))


def test_public_studies_load_as_they_are(studies):
    sinha = public(studies, "SINHA_CRC_2016")
    assert sinha.groups[0].sizes.tolist() == [89, 42]
    assert (len(sinha.x.read.features), len(sinha.y.features)) == (86, 530)
    assert (sinha.x.transform, sinha.y.transform) == ("clr", "none")
    kim = public(studies, "KIM_ADENOMAS_2020", levels="Carcinoma,Control")
    assert kim.groups[0].sizes.tolist() == [36, 102]
    assert (len(kim.x.read.features), len(kim.y.read.features)) == (499, 462)
    he = public(studies, "HE_INFANTS_MFGM_2019", group="diet", subject="Subject")
    assert (len(he.ids), len(he.subject.levels)) == (277, 80)


def test_public_studies_stop_for_repeats_and_gaps(studies):
    with pytest.raises(InputError, match="--subject Subject"):
        public(studies, "HE_INFANTS_MFGM_2019", group="diet")
    with pytest.raises(InputError, match="1,129 cells are missing"):
        public(studies, "KOSTIC_INFANTS_DIABETES_2015", subject="Subject")


@pytest.mark.parametrize(
    "name", ["HE_INFANTS_MFGM_2019", "KIM_ADENOMAS_2020", "KOSTIC_INFANTS_DIABETES_2015"]
)
@pytest.mark.parametrize("rank", [None, "family"])
def test_counts_and_shares_agree(studies, name, rank):
    options = {"subject": "Subject", "missing": "half-min", "rank": rank}
    shares, counts = public(studies, name, **options), public(studies, name, "genera.counts.tsv", **options)
    assert shares.x.features == counts.x.features
    np.testing.assert_allclose(shares.x.values, counts.x.values, atol=1e-6)


@pytest.mark.parametrize(
    "name", ["HE_INFANTS_MFGM_2019", "KIM_ADENOMAS_2020", "KOSTIC_INFANTS_DIABETES_2015", "SINHA_CRC_2016"]
)
def test_public_studies_lose_nothing_to_the_rules(studies, name):
    alone = load_study(
        PairedInputs(studies / name / "genera.tsv", studies / name / "mtb.tsv", missing="half-min")
    )
    for study in (alone, public(studies, name, subject="Subject", missing="half-min")):
        assert study.dropped == study.x.read.dropped == study.y.read.dropped == ()
