"""The join by ID, sample columns, and distance matrices."""

import json

import numpy as np
import pandas as pd
import pytest

from kerdaa_cli.data.inputs import PairedInputs
from kerdaa_cli.data.load import load_study
from kerdaa_cli.data.samples.subset import select
from tests.data import writers


def reasons(entries):
    return {entry.id: entry.reason for entry in entries}


def labels(factor):
    return [factor.levels[code] for code in factor.codes]


def test_frames_and_their_files_agree_in_any_row_order(load, save, counts, amounts, sheet):
    files = load(x=save(counts.T, "x"), y=save(amounts[::-1], "y"), metadata=save(sheet, "m"), group="ARM")
    frames = load(x=counts[::-1], y=amounts.sample(frac=1, random_state=0), group=sheet["arm"])
    assert files.ids == frames.ids == tuple(counts.index)
    assert np.array_equal(files.x.values, frames.x.values)
    assert np.array_equal(files.y.values, frames.y.values)
    assert labels(files.groups[0]) == labels(frames.groups[0]) == list(sheet["arm"])
    assert files.x.source.reading["orientation"] == "samples in columns"
    assert files.y.source.reading["id_column"] == "sample_id"


def test_arrays_keep_their_order_and_are_not_changed(load):
    x = np.random.default_rng(0).random((12, 5))
    x.flags.writeable = False
    study = load(x=x, y=list(range(12)), group=["b", "a"] * 6, y_transform="none", x_transform="clr")
    assert study.y.values.tolist() == [[number] for number in range(12)]
    assert study.groups[0].codes.tolist() == [1, 0] * 6
    assert not np.shares_memory(load(x=x, x_transform="none").x.values, x)


def test_a_vector_follows_its_frame(load, refusal, counts):
    backwards = counts[::-1]
    study = load(x=backwards, subject=list(backwards.index))
    assert labels(study.subject) == list(study.ids)
    assert "group has 10 rows and x has 12 samples" in refusal(x=counts, group=["a", "b"] * 5)


def test_frames_with_a_column_of_ids(load, refusal, counts, amounts, sheet):
    x, y, meta = counts[::-1].reset_index(), amounts.reset_index(), sheet[::-1].reset_index()
    expected = load(x=counts, y=amounts, metadata=sheet, group="arm")
    for study in (
        load(x=x, y=y, metadata=meta, group="arm"),
        load(x=x, y=amounts, group=meta["arm"]),
    ):
        assert np.array_equal(study.x.values, expected.x.values)
        assert labels(study.groups[0]) == labels(expected.groups[0])
    assert "number their samples differently" in refusal(x=x, y=y, group=meta["arm"])
    study = load(x=x.drop(columns="sample_id"), metadata=meta, group="arm")
    assert dict(zip(map(int, study.ids), labels(study.groups[0]), strict=True)) == meta["arm"].to_dict()


@pytest.mark.parametrize("heading", ["sample_id", "name"])
def test_row_numbers_never_join_tables_that_have_ids(refusal, save, counts, amounts, heading):
    x, y = counts.reset_index(names=heading), amounts.rename(index="RUN-{}".format).reset_index(names=heading)
    assert "No sample ID is shared" in refusal(x=x, y=y)
    message = refusal(x=save(x, "x"), y=save(y, "y"))
    assert "S01" in message
    assert "RUN-S01" in message


def test_shared_feature_names_are_not_samples(load, refusal, save, counts):
    assert load(x=save(counts, "x"), y=save(counts * 2, "y")).ids == tuple(counts.index)
    assert "No sample ID" in refusal(x=save(counts, "x"), y=save(counts.rename(index="R{}".format), "y"))
    unnamed = counts.rename_axis(None)
    assert "rows or in the columns" in refusal(x=save(unnamed, "x"), y=save(unnamed * 2, "y"))


@pytest.mark.parametrize(("written", "rewritten"), [("00{}", "X00{}"), ("S-{}", "S.{}"), ("0{}", "{}")])
@pytest.mark.parametrize("count", [1, 12])
def test_rewritten_ids_are_shown_in_both_spellings(refusal, save, counts, amounts, written, rewritten, count):
    amounts.index = [written.format(i) for i in range(1, 13)]
    counts.index = [rewritten.format(i) for i in range(1, count + 1)] + list(amounts.index[count:])
    message = refusal(x=save(counts.T, "x"), y=save(amounts.rename_axis("sample"), "y"))
    assert f'"{rewritten.format(1)}" and "{written.format(1)}"' in message


def test_every_dropped_sample_has_its_reason(load, counts, amounts, sheet):
    sheet = sheet.astype({"age": object})
    sheet.loc["S02", "arm"], sheet.loc["S04", "age"], sheet.loc["S05", "arm"] = None, "NA", "c"
    amounts.loc["S07", "acid0"] = np.nan
    options = {"where": ["site=x", "Site=Y"], "levels": "b,a", "adjust": "age", "missing": "drop-samples"}
    study = load(x=counts.drop("S01"), y=amounts, metadata=sheet, group="arm", **options)
    assert reasons(study.dropped) == {
        "S01": "not in x",
        **dict.fromkeys(["S03", "S06", "S09", "S12"], "site not x or y"),
        "S05": "arm not in --levels",
        "S02": "no value for arm",
        "S04": "no value for age",
        "S07": "missing cells in y",
    }
    assert (study.ids, study.groups[0].levels) == (("S08", "S10", "S11"), ("b", "a"))
    assert study.covariates[0].columns.ravel().tolist() == [37, 39, 40]
    assert json.loads(json.dumps(study.options))["where"] == ["site=x", "site=y"]


def test_missing_labels_in_a_vector(load, counts):
    study = load(x=counts.to_numpy(), group=["a", np.nan, None, "NA"] * 3)
    assert (study.groups[0].levels, len(study.dropped)) == (("NA", "a"), 6)


def test_several_factors(load, counts, sheet):
    arm, site = list(sheet["arm"]), sheet["site"].to_numpy()
    for group in (["arm", "site"], sheet[["arm", "site"]], (arm, site), np.column_stack([arm, site])):
        study = load(x=counts, metadata=sheet, group=group)
        assert [labels(factor) for factor in study.groups] == [arm, list(site)]


def test_levels_may_hold_commas_and_be_numbers(load, counts):
    group = ["low, early", "low", "high"] * 4
    assert load(x=counts, group=group, levels="High,low, early").groups[0].levels == ("high", "low, early")
    assert load(x=counts, group=[0.0, 1.0] * 6, levels=[1, 0]).groups[0].levels == ("1", "0")


def test_levels_that_differ_in_case(load, refusal, counts):
    group = ["AA", "Aa", "b"] * 4
    assert '"AA" and "Aa"' in refusal(x=counts, group=group)
    assert '"AA" and "Aa"' in refusal(x=counts, group=group, levels="AA,b")
    assert load(x=counts, group=group, levels="Aa,AA").groups[0].sizes.tolist() == [4, 4]


def test_covariates(load, refusal, counts, sheet):
    sheet["bmi"] = [f"2{i},5" for i in range(12)]
    bmi, site = load(x=counts, metadata=sheet, adjust="bmi, site").covariates
    assert (bmi.categorical, bmi.columns[0].tolist()) == (False, [20.5])
    assert (site.categorical, site.columns[:3].tolist()) == (True, [[0, 0], [1, 0], [0, 1]])
    values = np.random.default_rng(0).random((12, 2))
    for adjust in (values, values.tolist()):
        assert np.array_equal(
            np.hstack([c.columns for c in load(x=counts, adjust=adjust).covariates]), values
        )
    sheet.loc["S03", "bmi"] = "unknown"
    assert 'sample S03 has "unknown"' in refusal(x=counts, metadata=sheet, adjust="bmi")


def test_sample_columns_are_not_features(load, counts, amounts, sheet):
    x, y = counts.assign(Age=sheet["age"]), amounts.assign(age=sheet["age"], dose=[0, 1] * 6)
    study = load(x=x, metadata=sheet)
    assert reasons(study.x.dropped_features) == {"Age": "also in metadata"}
    assert "Age" in study.notes[0]
    study = load(x=x.rename(columns={"Age": "age"}), y=y, group="dose")
    assert (study.x.features, study.y.features) == (tuple(counts.columns), tuple(amounts.columns))


@pytest.mark.parametrize("name", ["subject", "Subject_ID", "participant", "PatientID", "host_subject_id"])
def test_repeated_subjects_need_a_decision(load, refusal, counts, sheet, name):
    sheet[name] = np.arange(12) // 2
    options = {"x": counts, "metadata": sheet, "group": "arm"}
    assert f"--subject {name}, or --independent" in refusal(**options)
    assert f"--subject {name}" in refusal(x=counts.join(sheet[[name, "arm"]]), group="arm")
    assert f"--subject {name}" in load_study(PairedInputs(**options), inspecting=True).notes[0]
    assert load(**options, subject=name).subject.sizes.tolist() == [2] * 6
    assert load(**options, independent=True).subject is None
    assert len(load(**options, where={"arm": "a"}).ids) == 6


def test_other_columns_about_subjects_may_repeat(load, counts, sheet):
    sheet = sheet.assign(patient_sex="F", subject_group="g", patient=["yes", "no"] * 6)
    assert load(x=counts, metadata=sheet, group="arm").notes == ()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"group": "diet"}, "arm, age, site"),
        ({"group": "arm", "levels": "a,c"}, 'no sample with "c"'),
        ({"group": "arm", "levels": "a,a"}, "each level once"),
        ({"group": ["arm", "ARM"]}, "twice"),
        ({"levels": "a,b"}, "--group"),
        ({"where": "arm"}, "COLUMN=VALUE"),
        ({"where": ["arm=a", "age=31"]}, "No sample is left"),
        ({"missing": "mean"}, "half-min"),
        ({"min_prevalence": 10}, "from 0 to 1"),
        ({"rank": "tribe"}, "genus"),
        ({"rank": "genus"}, "needs lineages"),
        ({"x_metric": "jaccard", "x_transform": "clr"}, "negative values"),
        ({"subject": "site", "independent": True}, "contradict"),
    ],
)
def test_faulty_options(refusal, counts, sheet, options, words):
    assert words in refusal(x=counts, metadata=sheet, **options)


def distances(frame):
    values = frame.to_numpy(float)
    return pd.DataFrame(np.abs(values[:, None] - values).sum(axis=2), list(frame.index), list(frame.index))


def test_select_equals_levels(load, counts, amounts, sheet):
    counts.loc[sheet["site"] != "x", "taxon5"] = 0
    sheet["batch"] = ["p", "q", "r", "p", "s", "q"] * 2
    options = {"x": counts, "y_distances": distances(amounts), "metadata": sheet, "group": "site"}
    options |= {"adjust": ["batch", "age"], "strata": "batch"}
    whole, expected = load(**options), load(**options, levels="y,z")
    part = select(whole, np.flatnonzero(whole.groups[0].codes > 0))
    assert (part.ids, part.x.features) == (expected.ids, expected.x.features)
    assert "taxon5" not in part.x.features
    assert np.array_equal(part.x.values, expected.x.values)
    assert np.array_equal(part.y.values, expected.y.values)
    assert (part.groups[0].levels, labels(part.strata)) == (("y", "z"), labels(expected.strata))
    for ours, theirs in zip(part.covariates, expected.covariates, strict=True):
        assert np.array_equal(ours.columns, theirs.columns)


def test_select_takes_every_decision_afresh(load):
    rng, arm = np.random.default_rng(0), np.tile(list("abc"), 12)
    x = np.where(arm[:, None] == "c", rng.normal(size=(36, 6)), rng.lognormal(size=(36, 6)))
    y = rng.lognormal(size=(36, 4))
    y[arm != "c", 0], y[0, 0], y[3, 1] = np.nan, np.nan, np.nan
    dose = np.where(arm == "c", rng.random(36), np.arange(36) % 4)
    dose[[1, 2]] = np.nan
    options = {"x": x, "y": y, "group": arm, "adjust": dose, "along": rng.random(36), "missing": "unmeasured"}
    whole, expected = load(**options), load(**options, levels="a,b")
    part = select(whole, np.flatnonzero(whole.groups[0].codes < 2))
    for study, decisions in (
        (whole, ("none", False, 2)),
        (part, ("log", True, 1)),
        (expected, ("log", True, 1)),
    ):
        assert (
            study.x.transform,
            study.covariates[0].categorical,
            study.covariate_gaps["adjust"],
        ) == decisions
    assert np.array_equal(part.x.values, expected.x.values)
    assert np.array_equal(part.y.values, expected.y.values)
    assert np.array_equal(part.y.unmeasured, expected.y.unmeasured)
    assert np.array_equal(part.along.values, expected.along.values)
    assert len(part.dropped) == len(expected.dropped)


def test_a_distance_matrix_is_joined_by_both_labels(load, save, amounts):
    matrix = distances(amounts)
    shuffled = matrix.iloc[::-1].sample(frac=1, axis=1, random_state=0)
    qza = writers.archive({"id/VERSION": b"", "id/data/distance-matrix.tsv": shuffled.to_csv(sep="\t")})
    for given in (shuffled, save(shuffled), save(qza, "d.qza")):
        table = load(x_distances=given, y=amounts[2:]).x
        assert (table.metric, table.features) == ("precomputed", ())
        assert np.array_equal(table.values, matrix.iloc[2:, 2:])
    assert np.array_equal(load(x_distances=matrix.to_numpy()).x.values, matrix)


@pytest.mark.parametrize(
    ("cell", "value", "words"),
    [
        ((0, 1), 999, "not symmetric"),
        ((0, 1), -1, "negative"),
        ((1, 1), 1, "diagonal"),
        ((0, 1), np.nan, "missing"),
    ],
)
def test_a_faulty_distance_matrix(refusal, amounts, cell, value, words):
    matrix = distances(amounts)
    matrix.iloc[cell] = value
    message = refusal(x_distances=matrix)
    assert words in message
    assert "S02" in message


def test_tables_and_distances_are_not_mistaken_for_each_other(refusal, save, amounts):
    matrix = distances(amounts)
    assert "not a labelled" in refusal(x_distances=save(matrix.to_csv(index=False, header=False)))
    assert "not a labelled" in refusal(x_distances=amounts)
    for given in (matrix, matrix.to_numpy(), save(matrix)):
        assert "--y-distances" in refusal(x=amounts, y=given)


def test_sample_attributes_are_not_features_without_metadata(load, counts, sheet):
    extra = dict.fromkeys(("age", "BMI", "Sex", "batch_id", "Age (years)"), sheet["age"] + 0.5)
    study = load(x=counts.assign(**extra))
    assert reasons(study.x.dropped_features) == dict.fromkeys(extra, "a sample attribute")
    assert "age, BMI, Sex" in study.notes[0]
    assert np.array_equal(study.x.values, load(x=counts).x.values)
    assert load(x=counts.assign(AGE=sheet["age"], SEX=[0, 1] * 6)).x.features == tuple(counts.columns)


def test_analytes_and_tables_of_attributes_are_kept(load, amounts, sheet):
    table = amounts.assign(**dict.fromkeys(("AGE", "AGEs", "BMI1", "pH", "sex hormone"), sheet["age"]))
    assert load(x=table).x.features == tuple(table.columns)
    assert load(x=amounts, y=sheet["age"]).y.features == ("age",)


def test_flags_and_index_levels_are_not_features(load, counts, tmp_path):
    table = counts.assign(ok=[True, False] * 6, wave=[1, 2, 3] * 4).set_index("wave", append=True)
    table.to_parquet(tmp_path / "x.parquet")
    study = load(x=tmp_path / "x.parquet")
    assert (study.x.features, set(reasons(study.x.dropped_features))) == (
        tuple(counts.columns),
        {"ok", "wave"},
    )
    assert load(x=table, group="wave").groups[0].levels == ("1", "2", "3")
    assert load(x=(counts > 20).assign(age=range(12)), x_transform="none").x.features == tuple(counts.columns)


@pytest.mark.parametrize("role", ["strata", "adjust"])
def test_na_as_a_level_is_noted(load, counts, sheet, role):
    study = load(x=counts, metadata=sheet.replace("z", "NA"), **{role: "site"})
    (note,) = study.notes
    assert len(study.ids) == 12
    assert '"NA" is taken as a label, not as missing, in 4 of' in note


def test_na_is_not_one_subject(load, refusal, counts):
    assert '"NA" for 2 samples' in refusal(x=counts, subject=["NA", "NA", *"aabbccddee"])
    assert '"NA" is taken as a label' in load(x=counts, subject=["NA", *"faabbccddee"]).notes[0]


@pytest.mark.parametrize(
    "name",
    ["Person", "Animal", "Infant", "Child", "host_id", "Patient #", "Patient_Nr", "subject_num", "Pt_ID"],
)
def test_other_names_for_subjects(refusal, counts, sheet, name):
    sheet[name] = np.arange(12) // 2
    assert "12 samples come from 6 subjects" in refusal(x=counts, metadata=sheet)


def test_kinds_of_subject_are_not_subjects(load, refusal, counts, sheet):
    sheet = sheet.assign(infant=[0, 1] * 6, animal=["cow", "pig", "hen"] * 4, host=list("abcd") * 3)
    assert load(x=counts, metadata=sheet).notes == ()
    assert "3 subjects" in refusal(x=counts, metadata=sheet.assign(animal_id=[1, 2, 3] * 4))


def test_a_long_table_is_told_to_pivot(refusal, save, counts, sheet):
    long = counts.stack().rename_axis(["sample_id", "taxon"]).to_frame("count")
    assert "pivot" in refusal(x=save(long), metadata=sheet)
    assert "pivot" not in refusal(x=counts.iloc[[0, *range(12)]], metadata=sheet)


def test_dropping_every_sample_points_to_the_policy(refusal, amounts):
    gaps = amounts.mask(np.arange(12)[:, None] % 4 == np.arange(4))
    assert "Choose another --missing" in refusal(x=gaps, missing="drop-samples")
