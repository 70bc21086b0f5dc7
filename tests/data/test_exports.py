"""One study as instruments and spreadsheets export it."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import kerdaa_cli as kerdaa

FOLDER = os.environ.get("KERDAA_EXPORTS")
CASES = json.loads((Path(FOLDER) / "cases.json").read_text("utf-8")) if FOLDER else []


def run(command, *words):
    options = {flag[2:].replace("-", "_"): value for flag, value in zip(words[::2], words[1::2], strict=True)}
    return {"hsic": kerdaa.independence, "ksample": kerdaa.ksample}[command](**options, permutations=19)


@pytest.mark.parametrize("case", CASES, ids=[case["about"] for case in CASES])
def test_an_export_gives_the_clean_statistics_or_names_its_fault(exports, monkeypatch, case):
    monkeypatch.chdir(exports)
    if "message_has" in case:
        with pytest.raises(kerdaa.InputError) as caught:
            run(*case["command"])
        assert [word for word in case["message_has"] if word not in str(caught.value)] == []
        return
    ours, clean = (run(*case[key]).to_frame() for key in ("command", "same_as"))
    np.testing.assert_allclose(ours["statistic"].astype(float), clean["statistic"].astype(float), rtol=1e-4)


@pytest.mark.parametrize(
    "name",
    ["metabolon.xlsx", "metabolon_sheets.xlsx", "msdial.txt", "biocrates.xlsx", "study.mztab", "mwtab.txt"],
)
def test_an_export_names_its_features(exports, load, name):
    study = load(x=exports / "metab.csv", y=exports / name)
    assert study.y.features == study.x.features
