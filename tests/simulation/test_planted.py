import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kerdaa_cli as kerdaa
from tests.simulation.studies import linked, spearman

REAL = linked(200)


def planted(x=REAL.x, y=REAL.y, **values):
    return kerdaa.simulate("planted", x, y, **values)


def second(study, side):
    return getattr(study, side)[study.metadata["group"] == "B"]


def differing(study, side):
    """The cells that differ from those of the same split without a change. None of them is in A."""
    cells = getattr(study, side) != getattr(planted(change="nothing"), side)
    assert not cells[study.metadata["group"] == "A"].any(axis=None)
    return cells


def test_the_groups_are_real_samples_each_used_once():
    study = planted(samples=(30, 50), effect=0)
    rows = {tuple(row) for row in np.hstack([study.x, study.y])}
    assert len(rows) == 80
    assert rows < {tuple(row) for row in np.hstack([REAL.x, REAL.y])}
    assert study.changed_features == {"x": (), "y": ()}
    assert planted().metadata["group"].value_counts().tolist() == [200, 200]


@pytest.mark.parametrize(
    ("values", "side", "count"),
    [
        ({"effect": 1}, "y", 20),
        ({"effect": 1, "module": 4}, "y", 4),
        ({"effect": 1, "x_module": 6}, "x", 6),
        ({"change": "new-link", "effect": 0.8, "module": 3}, "y", 3),
    ],
)
def test_the_recorded_features_keep_their_values_in_a_new_order(values, side, count):
    study, moved = planted(**values), differing(planted(**values), side).any()
    assert set(moved.index[moved]) == set(study.changed_features[side])
    assert moved.sum() == count
    before = second(planted(change="nothing"), side)
    assert_array_equal(np.sort(second(study, side), axis=0), np.sort(before, axis=0))


def test_the_effect_is_the_share_of_the_association_that_is_lost():
    whole = spearman(REAL.x, REAL.y)
    for effect in (0.3, 1):
        study = planted(effect=effect, samples=(10, 390))
        left = np.vdot(spearman(second(study, "x"), second(study, "y")), whole) / np.vdot(whole, whole)
        assert left == pytest.approx(1 - effect, abs=0.12)


def test_a_lost_module_is_related_and_well_linked():
    rng = np.random.default_rng(0)
    x, y, own = rng.normal(size=(200, 10)), rng.normal(size=(200, 30)), rng.normal(size=(200, 1))
    y[:, 5:9] += 2 * x[:, :1] * [1, -1, 1, -1]
    y[:, 20:24] += 4 * own
    for seed in range(3):
        study = planted(x, y, module=4, seed=seed)
        assert set(study.changed_features["y"]) == set(study.y.columns[5:9])


def test_a_new_link_has_the_correlation_asked_for():
    study = planted(change="new-link", effect=0.8)
    (x,), (y,) = study.changed_features.values()
    shares = second(study, "x").div(second(study, "x").sum(axis=1), axis=0)
    assert spearman(shares[[x]], second(study, "y")[[y]])[0, 0] == pytest.approx(0.78, abs=0.08)


def test_reads_are_lost_from_all_taxa_or_from_some():
    before = second(planted(change="nothing"), "x").sum()
    common = before > 1000
    shallow, rare = (
        second(planted(change=c, effect=0.9), "x").sum() / before for c in ("shallower", "rarer")
    )
    assert_allclose(shallow[common], 0.1, atol=0.03)
    assert (rare < 0.5).sum() == 9 == (rare < 1).sum()


def test_shares_still_fill_their_whole_when_some_are_rarer():
    percent = 100 * REAL.x.div(REAL.x.sum(axis=1), axis=0)
    assert_allclose(planted(percent, change="rarer", effect=0.9).x.sum(axis=1), 100)


@pytest.mark.parametrize("y", [REAL.y, np.log(REAL.y + 0.5)])
def test_spread_keeps_the_ranks(y):
    before, after = (second(planted(y=y, change=change), "y") for change in ("nothing", "spread"))
    assert_array_equal(before.rank(), after.rank())
    assert (before.std() != after.std()).all()


def test_undetected_values_are_the_lowest_of_some_features():
    study = planted(change="undetected", effect=0.5)
    moved = differing(study, "y").any()
    assert moved.sum() == 6
    assert_allclose((second(study, "y").loc[:, moved] == 0).mean(), 0.5, atol=0.1)


def test_the_real_groups_give_their_margins_or_their_samples():
    group = REAL.metadata["group"]
    y = REAL.y.mul(np.where(group == "B", 1e6, 1), axis=0)
    margins, unlinked = (
        planted(y=y, group=group, change=change, y_transform="none")
        for change in ("real-margins", "real-unlinked")
    )
    assert_allclose(second(margins, "y").median(), y[group == "B"].median(), rtol=0.3)
    assert_array_equal(np.sort(second(unlinked, "y"), axis=0), np.sort(y[group == "B"], axis=0))
    kept, lost = (np.abs(spearman(second(s, "x"), second(s, "y"))).mean() for s in (margins, unlinked))
    assert lost < 0.08 < 0.2 < kept


def test_one_sample_of_each_subject_is_used():
    study = planted(subject=np.arange(400) // 4, effect=0)
    places = {tuple(row): place for place, row in enumerate(REAL.y.to_numpy())}
    assert sorted(places[tuple(row)] // 4 for row in study.y.to_numpy()) == list(range(100))
    assert "each of the 100 subjects" in study.notes[-1]


def test_power_finds_a_change_and_not_a_null():
    rows = kerdaa.power(
        "planted",
        REAL.x,
        REAL.y,
        samples=60,
        effect=1,
        change="lost-link,spread",
        datasets=10,
        permutations=39,
    ).results
    assert rows[0]["power"] > 0.8 > 0.3 > rows[1]["power"]


GAP = REAL.y.mask(np.eye(*REAL.y.shape, dtype=bool))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"x": None, "y": None}, "starts from a real study"),
        ({"y": None}, "both tables"),
        ({"samples": 201}, "the study has 400"),
        ({"module": 21}, "Y has 20 features"),
        ({"change": "real-margins"}, "two real groups"),
        ({"change": "real-unlinked", "group": REAL.metadata["group"], "samples": "201/5"}, "200 and 200"),
        ({"change": "shallower", "x": REAL.y, "y": REAL.x}, "read counts"),
        ({"adjust": np.arange(400.0)}, "no --adjust"),
        ({"along": np.arange(400.0)}, "no gradient"),
        ({"y": GAP, "missing": "unmeasured"}, "complete tables"),
        ({"y": None, "y_distances": pd.DataFrame(1 - np.eye(400), REAL.x.index, REAL.x.index)}, "features"),
    ],
)
def test_what_cannot_be_planted_is_refused(values, message):
    with pytest.raises(kerdaa.InputError, match=message):
        planted(**values)


@pytest.mark.parametrize("given", [{"x": REAL.x}, {"group": "arm"}, {"min_prevalence": 0.1}])
def test_other_scenarios_take_no_inputs(given):
    with pytest.raises(kerdaa.InputError, match="makes its own data"):
        kerdaa.simulate("groups", **given)


def test_the_real_study_is_never_overwritten(tmp_path):
    x, y, _ = linked(out_dir=tmp_path).files
    before = x.read_bytes()
    with pytest.raises(kerdaa.InputError, match="is one of the inputs"):
        planted(x, y, out_dir=tmp_path, overwrite=True)
    assert x.read_bytes() == before
