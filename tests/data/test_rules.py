"""What the values show to be no measurement or no sample, and the options that overrule each rule."""

import numpy as np
import pandas as pd
import pytest

from kerdaa_cli.data.inputs import PairedInputs
from kerdaa_cli.data.load import load_study
from kerdaa_cli.data.samples.subset import select

N = 36
RNG = np.random.default_rng(0)
IDS = pd.Index([f"S{number:02}" for number in range(N)], name="sample_id")
READS = pd.DataFrame(RNG.poisson(RNG.lognormal(3, 2, (N, 12))), IDS).add_prefix("taxon")
AMOUNTS = pd.DataFrame(RNG.lognormal(6, 1, (N, 12)).round(2), IDS).add_prefix("acid")
ARM = pd.Series(np.resize(list("abc"), N), IDS, name="arm")
LINEAGES = READS.rename(columns=lambda name: f"d__Bacteria;p__{name}")


def reasons(entries):
    return {entry.id: entry.reason for entry in entries}


@pytest.mark.parametrize(
    ("table", "extra", "reason"),
    [
        (AMOUNTS, ARM.map({"a": 0, "b": 10, "c": 2.5}), "constant within each level of arm"),
        (READS, ARM.map({"a": 1, "b": 2, "c": 3}), "constant within each level of arm"),
        (AMOUNTS, np.arange(N) + 1, "a row counter"),
        (AMOUNTS, RNG.permutation(N), "a row counter"),
        (AMOUNTS, 100 + np.arange(N) * 5 // 4, "a row counter"),
        (READS, RNG.normal(size=N), "decimals beside counts"),
        (LINEAGES, RNG.integers(0, 200, N), "no lineage, beside lineages"),
    ],
)
def test_a_column_that_measures_nothing_is_left_out_and_named(load, save, table, extra, reason):
    path = save(table.assign(extra=extra))
    study = load(x=path, group=ARM)
    assert reasons(study.x.dropped_features) == {"extra": reason}
    assert f"{reason}: extra" in study.notes[0]
    assert np.array_equal(study.x.values, load(x=table).x.values)
    assert "extra" in load(x=path, group=ARM, x_keep="extra").x.features


def test_a_dose_stays_out_where_two_groups_share_it(load):
    table = READS.assign(dose=ARM.map({"a": 10, "b": 10, "c": 0}))
    assert load(x=table, group=ARM, levels="a,b").x.features == tuple(READS.columns)


@pytest.mark.parametrize(
    "table",
    [
        AMOUNTS.assign(drug=np.where(ARM == "a", AMOUNTS["acid0"] / 7, 0)),
        AMOUNTS.assign(drug=np.where(ARM == "a", AMOUNTS["acid0"] / 7, np.nan)),
        READS.assign(probiotic=np.where(ARM == "a", READS["taxon0"] + 1, 0)),
        (READS > 20).astype(int).assign(marker=(ARM == "a").astype(int)),
        AMOUNTS.rank(),
        READS.rename(columns={"taxon0": "TANK"}),
        LINEAGES.assign(Unassigned=READS["taxon1"] + 1, Other=READS["taxon2"] + 1),
    ],
    ids=["drug", "drug with gaps", "taxon of one group", "presences", "ranks", "a gene", "unassigned"],
)
def test_real_features_stay(load, table):
    assert load(x=table, group=ARM, missing="half-min").x.features == tuple(table.columns)


def with_rows(table, **rows):
    return pd.concat([table, pd.DataFrame(rows, table.columns).T]).rename_axis("sample_id")


def controls(table, names, level):
    rows = {name: (level * table.mean() * RNG.normal(1, 0.05, 12)).round() + 1 for name in names}
    return with_rows(table, **rows)


@pytest.mark.parametrize(
    ("names", "level", "reason"),
    [
        (["Blank1", "extraction_blank", "NTC"], 0.1, "a blank"),
        (["water1", "water2"], 0.001, "a blank"),
        (["QC1", "QC2", "PooledQC"], 1, "a pooled control"),
        (["mix1", "mix2", "mix3"], 1, "a pooled control"),
    ],
)
def test_blanks_and_pools_are_no_samples(load, names, level, reason):
    inputs = {"x": controls(READS, names, level), "y": controls(AMOUNTS, names, level)}
    study = load(**inputs)
    assert (study.ids, reasons(study.dropped)) == (tuple(IDS), dict.fromkeys(names, reason))
    assert names[0] in load(**inputs, y_keep=names[0]).ids


def test_controls_go_by_their_label_unless_it_is_asked_for(load):
    table = controls(AMOUNTS, ["S90", "S91", "S92"], 1)
    table["arm"] = [*ARM, "QC", "QC", "QC"]
    assert load(x=table, group="arm").ids == tuple(IDS)
    assert load(x=table, group="arm", levels="a,QC").groups[0].sizes.tolist() == [12, 3]
    typed = table.assign(**{"Sample Type": ["Sample"] * N + ["Blank", "QC", "Standard L1"]}).drop(
        columns="arm"
    )
    assert load(x=typed).ids == tuple(IDS)


@pytest.mark.parametrize("stem", ["QC-", "Blank", "Pool", "Mean", "SD"])
def test_a_name_alone_drops_no_sample(load, stem):
    names = dict(zip(IDS[-8:], [f"{stem}{number}" for number in range(8)], strict=True))
    assert load(x=READS.rename(index=names), y=AMOUNTS.rename(index=names)).dropped == ()


def test_a_group_of_low_biomass_is_no_blank(load):
    x, y = (controls(table, ["GF1", "GF2", "GF3"], 0.001) for table in (READS, AMOUNTS))
    assert load(x=x, y=y, group=[*ARM, "free", "free", "free"]).dropped == ()


@pytest.mark.parametrize("across", [False, True])
def test_summaries_of_the_other_rows_are_no_samples(load, save, across):
    rows = {"Mittel": READS.mean(), "s": READS.std(), "top": READS.max(), "CV": READS.std() / READS.mean()}
    table = with_rows(READS, **rows).round(2)
    study = load(x=save(table.T.rename_axis("taxon") if across else table))
    assert (study.ids, study.x.transform) == (tuple(IDS), "clr")
    assert reasons(study.dropped)["Mittel"] == "the mean of the other rows"


def test_a_sparse_sample_is_no_summary(load):
    shares = pd.DataFrame(RNG.dirichlet(np.full(200, 0.5), N), IDS).add_prefix("taxon")
    assert load(x=with_rows(shares, last=pd.Series(np.eye(200)[0], shares.columns))).dropped == ()


def changed(table, value, cells=3):
    values = table.to_numpy(float, copy=True)
    values.flat[: 13 * cells : 13] = value
    return pd.DataFrame(values, table.index, table.columns)


@pytest.mark.parametrize("table", [READS, AMOUNTS], ids=["reads", "amounts"])
def test_a_few_small_negatives_are_below_detection(load, table):
    study = load(x=changed(table, -0.0001))
    assert np.array_equal(study.x.values, load(x=changed(table, 0)).x.values)
    assert (study.x.undetected_cells, "slightly negative" in study.notes[0]) == (3, True)
    assert load(x=changed(table, -0.0001), x_transform="none").x.values.min() == -0.0001


def test_logs_that_dip_below_zero_stay_logs(load):
    assert load(x=changed(np.log(AMOUNTS), -1.5)).x.transform == "none"
    assert load(x=np.log2(READS + 0.5)).x.transform == "none"


@pytest.mark.parametrize(
    ("table", "code"),
    [(AMOUNTS, -999), (AMOUNTS, -1), (READS, -9), (np.log(AMOUNTS) - 6, -99), (AMOUNTS, 999999)],
)
def test_a_code_is_refused_until_it_is_named(load, refusal, table, code):
    assert f"--missing-code {code}" in refusal(x=changed(table, code))
    coded = load(x=changed(table, code), missing_code=code, missing="unmeasured")
    assert np.array_equal(coded.x.values, load(x=changed(table, np.nan), missing="unmeasured").x.values)
    assert load(x=changed(table, code), x_keep="*", x_transform="none").x.values.flat[0] == code


def test_a_stray_decimal_or_a_pseudocount_leaves_counts_a_composition(load):
    assert load(x=changed(READS, 2.5, 2)).x.transform == load(x=READS.replace(0, 0.5)).x.transform == "clr"


@pytest.mark.parametrize("scale", [1, 1000])
def test_counts_without_a_zero_stop_and_ask(load, refusal, scale):
    reads = RNG.poisson(scale * RNG.lognormal(5, 0.5, (N, 12)) * np.resize([1, 3], N)[:, None])
    assert "--x-transform clr" in refusal(x=reads)
    assert load(x=reads, x_transform="log").x.transform == "log"
    assert "could be read counts" in load_study(PairedInputs(x=reads), inspecting=True).notes[0]


def test_groups_without_a_zero_still_hold_counts(load):
    reads = (READS + 2).mask((ARM == "c").to_numpy()[:, None] & (READS < 5), 0)
    whole, levels = load(x=reads, group=ARM), load(x=reads, group=ARM, levels="a,b")
    part = select(whole, np.flatnonzero(ARM != "c"))
    assert part.x.depths.tolist() == levels.x.depths.tolist() == reads[ARM != "c"].sum(axis=1).tolist()


def test_features_and_samples_are_excluded_by_name(load, refusal):
    table = AMOUNTS.assign(**{"2,3-diol": "x", "IS d4": 1.5, "IS d8": 2.5}).astype(object)
    table.loc["S03", "acid0"] = "failed"
    study = load(x=table, x_exclude=["2,3-diol", "is *,S03"])
    assert (study.x.features, reasons(study.dropped)) == (
        tuple(AMOUNTS.columns),
        {"S03": "named in --x-exclude"},
    )
    assert set(reasons(study.x.dropped_features).values()) == {"named in --x-exclude"}
    assert 'Did you mean "acid1"' in refusal(x=AMOUNTS, x_exclude="acid_1")


def test_the_orientation_and_the_id_column_can_be_named(load, refusal, save):
    unnamed = save(AMOUNTS.rename_axis(None).T)
    assert load(x=unnamed).ids != tuple(IDS) == load(x=unnamed, x_samples_in="columns").ids
    assert load(x=unnamed, y=unnamed, x_samples_in="columns").ids == tuple(IDS)
    assert load(x=AMOUNTS.to_numpy().T, x_samples_in="columns").x.values.shape == AMOUNTS.shape
    tubes = save(AMOUNTS.assign(tube=np.arange(N) * 7 + 500))
    assert load(x=tubes, x_id_column="tube").ids[:2] == ("500", "507")
    assert 'no column "vial"' in refusal(x=tubes, x_id_column="vial")


def test_each_table_has_its_own_filters(load):
    sparse = AMOUNTS.assign(rare=np.where(np.arange(N) < 4, 1.5, 0))
    study = load(x=READS, y=sparse, x_min_abundance=0.08, min_prevalence=0.5, y_min_prevalence=0)
    shares = READS.div(READS.sum(axis=1), axis=0).mean()
    assert 1 < len(study.x.features) < 12
    assert (study.x.features, study.y.features) == (
        tuple(shares.index[shares >= 0.08]),
        tuple(sparse.columns),
    )
