"""Cells that are below detection, and cells that were not assayed."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata, zscore

from kerdaa_cli.data.inputs import PairedInputs
from kerdaa_cli.data.load import load_study

VALUES = np.random.default_rng(0).lognormal(3, 1, (40, 30))
PANEL = VALUES.copy()
PANEL[:15, :12] = np.nan


@pytest.mark.parametrize("word", ["<LOD", "< LLOQ", "ND", "n.d.", "<0.05", "<0,5", "BDL", "below LOD", "BLQ"])
def test_a_cell_that_says_it_is_below_detection_is_low(load, save, amounts, word):
    worded = amounts.astype(object)
    worded.iloc[:3, 1], amounts.iloc[:3, 1] = word, 0
    for given in (worded, save(worded), save(worded.T, "across.csv")):
        table = load(x=given, y=amounts + 1).x
        assert np.array_equal(table.values, load(x=amounts).x.values)
        assert (table.undetected_cells, table.filled_share.tolist()) == (3, [0, 0.25, 0, 0])


def test_low_is_not_zero_among_negative_values(load):
    table = load(x=[["ND", 1], [-2, 3], [4, "ND"], [1, -1]]).x
    assert table.values.tolist() == [[-2, 1], [-2, 3], [4, -1], [1, -1]]


def test_the_refusal_explains_both_kinds(refusal):
    message = refusal(x=PANEL)
    assert "--missing half-min" in message
    assert "--missing unmeasured" in message


@pytest.mark.parametrize("policy", ["half-min", "zero"])
def test_a_panel_that_was_not_assayed_is_not_filled(load, refusal, policy):
    assert "12 features (0, 1, 2 and 9 more) lack exactly the same samples" in refusal(
        x=PANEL, missing=policy
    )
    assert np.array_equal(load(x=PANEL, missing="undetected").x.values, load(x=np.nan_to_num(PANEL)).x.values)


@pytest.mark.parametrize("samples", [6, 12, 100])
def test_gaps_from_a_detection_limit_are_filled(load, samples):
    rng = np.random.default_rng(1)
    logs = rng.normal(size=(samples, 2000)) + rng.normal(0, 0.4, (samples, 1)) + rng.normal(0, 1.5, 2000)
    logs[::2, :6] = -9  # a drug and its products
    assert load(x=np.where(logs < -2, np.nan, np.exp(logs)), missing="half-min").x.filled_cells > 0


@pytest.mark.parametrize(
    ("transform", "definition"),
    [
        ("none", lambda values: values),
        ("log", lambda values: zscore(np.log(values), ddof=1)),
        ("rank", lambda values: zscore(rankdata(values, axis=0), ddof=1)),
    ],
)
def test_unmeasured_cells_take_no_part(load, transform, definition):
    table = load(x=PANEL, missing="unmeasured", x_transform=transform).x
    np.testing.assert_allclose(table.values[15:, :12], definition(VALUES[15:, :12]))
    np.testing.assert_allclose(table.values[:, 12:], definition(VALUES[:, 12:]))
    np.testing.assert_allclose(table.values[:15, :12] - table.values[15:, :12].mean(axis=0), 0, atol=1e-12)
    assert np.array_equal(table.unmeasured, np.isnan(PANEL))
    assert (table.zeros.any(), table.prevalence.min(), table.filled_cells) == (False, 1, 0)
    assert table.filled_share.tolist() == [15 / 40] * 12 + [0] * 18


@pytest.mark.parametrize("transform", ["clr", "relative", "hellinger"])
def test_unmeasured_cells_leave_no_trace_in_other_shares(load, transform):
    table = load(x=PANEL, missing="unmeasured", x_transform=transform).x
    np.testing.assert_allclose(table.values[:, 12:], load(x=VALUES[:, 12:], x_transform=transform).x.values)


def test_a_sample_or_feature_with_no_measured_cell_is_dropped(load):
    values = VALUES.copy()
    values[0], values[:, 0] = np.nan, np.nan
    study = load(x=values, missing="unmeasured")
    assert (study.x.values.shape, study.x.unmeasured, len(study.dropped)) == ((39, 29), None, 1)


@pytest.mark.parametrize("policy", ["refuse", "half-min", "drop-features", "drop-samples"])
@pytest.mark.parametrize("transform", ["auto", "clr"])
def test_inspecting_shows_missing_cells_and_goes_on(policy, transform):
    gaps = pd.DataFrame(PANEL).mask(np.arange(40)[:, None] % 18 + 12 == np.arange(30))
    study = load_study(PairedInputs(x=gaps, missing=policy, x_transform=transform), inspecting=True)
    assert (study.x.missing_cells, study.x.values.shape) == (220, (40, 30))
    assert "--missing" in study.notes[0]
