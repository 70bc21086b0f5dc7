"""Whether a sample column is a number or a set of levels, and which samples are used."""

import numpy as np
import pandas as pd
import pytest

from kerdaa_cli.data.inputs import PairedInputs
from kerdaa_cli.data.load import load_study

N = 48
RNG = np.random.default_rng(0)
IDS = pd.Index([f"S{number:02}" for number in range(N)], name="sample_id")
X = pd.DataFrame(RNG.lognormal(size=(N, 3)), IDS).add_prefix("f")
AGES = RNG.integers(20, 80, N)
DAYS = RNG.permutation(400)[:N]
DATES = pd.Timestamp("2021-01-01") + pd.to_timedelta(DAYS, "D")
ARM = np.repeat(["a", "b"], N // 2)


def given(**columns):
    return {"x": X, "metadata": pd.DataFrame({name: list(cells) for name, cells in columns.items()}, IDS)}


def cycle(*cells):
    return np.resize(np.array(cells, object), N)


@pytest.mark.parametrize("form", ["{}", "{} y", "{}y", "{}%", "{} %", "{} kg/m2", "{},0 °C", "{} Years"])
def test_a_unit_is_no_part_of_a_number(load, form):
    (age,) = load(**given(c=map(form.format, AGES)), adjust="c").covariates
    assert (age.categorical, age.columns.ravel().tolist()) == (False, AGES.tolist())


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%y", "%d-%b-%Y", "%B %d, %Y", "%F 00:00:00"],
)
def test_dates_are_days(load, form):
    study = load(**given(c=DATES.strftime(form)), adjust="c", along="c")
    assert np.ptp(study.covariates[0].columns.ravel() - DAYS) == 0
    assert study.along.values.tolist() == (DAYS - DAYS.min()).tolist()
    assert study.along.unit == f"days since {DATES.min():%Y-%m-%d}"


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (cycle(1, 2, 3, 4), 4),
        (cycle(101, 205, 317), 3),
        (cycle(*range(1, 17)), 16),
        (cycle("4 wk", "8 wk", "12 wk"), 3),
        (cycle("01/02/2021", "03/04/2021", "05/06/2021"), 3),
        (cycle(*range(7), "Flare"), 8),
        (cycle("6 mo", "1 y", "2 y"), 3),
        (cycle(0.5, 1.5, 2.5), None),
        (cycle(*range(30, 46)), None),
    ],
)
def test_few_whole_numbers_are_levels_under_any_name(load, cells, levels):
    (covariate,) = load(**given(c=cells), adjust="c").covariates
    assert (covariate.categorical, covariate.columns.shape[1]) == (bool(levels), levels - 1 if levels else 1)


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([f"tube {number % 40}" for number in range(N)], "40 levels for 48 samples"),
        ([f"{age} {'mo' if age % 2 else 'y'}" for age in AGES], "mixes units"),
        ([f"{1 + day % 12}/{1 + day // 40}/2021" for day in DAYS], "day or the month first"),
        ([">89", *AGES[1:]], 'sample S00 has ">89"'),
    ],
)
def test_a_doubtful_covariate_is_refused(refusal, cells, words):
    assert words in refusal(**given(c=cells), adjust="c")


def test_options_and_directives_settle_what_a_column_is(load, refusal, save):
    inputs = {**given(dose=cycle(1, 2, 4), lot=cycle(0.5, 1.5, 2.5)), "adjust": "dose,lot"}

    def kinds(**more):
        return [covariate.categorical for covariate in load(**inputs | more).covariates]

    header, body = inputs["metadata"].to_csv(sep="\t").split("\n", 1)
    directed = save(f"{header}\n#q2:types\tnumeric\tcategorical\n{body}")
    assert kinds() == kinds(metadata=directed, categorical="dose", numeric="lot") == [True, False]
    assert kinds(numeric="Dose", categorical=["lot"]) == kinds(metadata=directed) == [False, True]
    assert 'no column "dosis"' in refusal(**inputs, numeric="dosis")
    assert "in both" in refusal(**inputs, numeric="dose", categorical="dose,lot")


def test_qiime_declares_its_missing_terms(load, save):
    rows = "".join(
        f"{name}\t{arm}\n" for name, arm in zip(IDS, cycle("a", "b", "NA", "missing"), strict=True)
    )
    study = load(x=X, metadata=save(f"id\tarm\n#q2:missing\tINSDC:missing\n{rows}"), group="arm")
    assert (study.groups[0].levels, len(study.ids)) == (("NA", "a", "b"), 36)


def test_na_beside_two_groups_is_missing(load):
    inputs = {**given(arm=cycle("a", "b", "NA")), "group": "arm"}
    study = load(**inputs)
    assert (study.groups[0].levels, study.dropped[0].reason) == (("a", "b"), "no value for arm")
    assert load(**inputs, levels="NA,a").groups[0].levels == ("NA", "a")
    assert load(**given(arm=cycle("EU", "NA")), group="arm").groups[0].levels == ("EU", "NA")


def test_each_covariates_gaps_are_counted(load):
    inputs = given(age=["NA"] * 6 + list(AGES[6:]), sex=cycle(*"FMFMFMFMFMF", ""), bmi=AGES / 3)
    study = load(**inputs, adjust="age,sex,bmi")
    assert (study.covariate_gaps, len(study.ids)) == ({"age": 6, "sex": 4}, 38)


def test_along_a_number_or_ordered_levels(load, refusal):
    inputs = given(
        dose=cycle("0 mg", "5 mg", "20 mg", ""), stage=cycle("late", "early", "mid", "none"), age=AGES
    )
    along = load(**inputs, along="dose").along
    assert (along.values.tolist(), along.levels, along.unit) == ([0, 5, 20] * 12, (), "mg")
    along = load(**inputs, along="stage", levels="early,mid,late").along
    assert (along.values.tolist(), along.levels) == ([2, 0, 1] * 12, ("early", "mid", "late"))
    assert load(**inputs, along="age", group="stage", levels="mid,late").along.levels == ()
    assert "--levels" in refusal(**inputs, along="stage")
    assert "--along age" in refusal(**inputs, group="age")
    assert len(load(**given(c=cycle(*range(1, 9))), group="c").groups[0].levels) == 8


def test_as_many_names_as_rows_are_still_names(load):
    sheet = pd.DataFrame(RNG.random((4, 4)), IDS[:4], list("abcd"))
    study = load(x=X[:4], metadata=sheet, adjust=list("abcd"))
    assert np.array_equal(np.hstack([covariate.columns for covariate in study.covariates]), sheet)


def test_a_table_of_sample_columns_is_a_table(load):
    inputs = given(pH=AGES / 10, site=ARM)
    assert load(**inputs, y=inputs["metadata"][["pH"]]).y.features == ("pH",)


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("arm!=a", ARM != "a"),
        ("age<50", AGES < 50),
        (["age >= 30", "age<=60"], (AGES >= 30) & (AGES <= 60)),
        ("seen>2021-03-01", DAYS > 59),
        ("age>65=yes", AGES > 65),
        ("band=<50", AGES < 50),
        ("exclude!=yes", AGES < 70),
    ],
)
def test_where(load, where, kept):
    columns = {"age>65": np.where(AGES > 65, "yes", "no"), "band": np.where(AGES < 50, "<50", "50+")}
    columns |= {"exclude": np.where(AGES < 70, "", "yes"), "seen": DATES.strftime("%d/%m/%Y")}
    study = load(**given(arm=ARM, age=map("{} y".format, AGES), **columns), where=where)
    assert study.ids == tuple(IDS[kept])
    assert len(study.dropped) == N - kept.sum()


def test_a_bound_needs_numbers(refusal):
    assert "cannot compare" in refusal(**given(arm=ARM), where="arm>a")


def test_levels_can_be_merged(load):
    inputs = {**given(dx=cycle("CD", "UC", "none", "ER+", "ER+PR")), "group": "dx"}
    for levels in ("cd+UC,none", [["CD", "UC"], "none"]):
        factor = load(**inputs, levels=levels).groups[0]
        assert (factor.levels, factor.sizes.tolist()) == (("CD+UC", "none"), [20, 10])
    assert load(**inputs, levels="ER+,ER+PR").groups[0].sizes.tolist() == [9, 9]


@pytest.mark.parametrize("name", ["cage", "Litter", "tank_id", "household", "Family ID"])
def test_clusters_inside_groups_are_subjects(load, refusal, name):
    inputs = {**given(arm=ARM, mouse=np.arange(N) // 2, **{name: np.arange(N) // 4}), "group": "arm"}
    option = f'--subject "{name}"' if " " in name else f"--subject {name}"
    assert f"{option}, or --independent" in refusal(**inputs)
    assert f"{option} in place of --adjust" in refusal(**inputs, adjust=name)
    assert f"{option} in place of --subject mouse" in refusal(**inputs, subject="mouse")
    assert len(load(**inputs, subject=name).subject.levels) == 12
    assert len(load(**inputs, subject="mouse", independent=True).subject.levels) == 24
    assert option in load_study(PairedInputs(**inputs), inspecting=True).notes[0]


def test_clusters_that_span_groups_are_strata(load, refusal):
    inputs = {**given(arm=ARM, family=np.arange(N) % 12), "group": "arm"}
    assert "--strata family, or --independent" in refusal(**inputs)
    assert load(**inputs, strata="family").notes == load(**inputs, adjust="family").notes == ()


def test_clusters_that_cannot_matter_pass(load):
    assert load(**given(arm=ARM, cage=range(N), tank=[1] * N, family=cycle(0, 1)), group="arm").notes == ()
    paired = given(time=cycle("before", "after"), mouse=np.arange(N) // 2, cage=np.arange(N) // 8)
    assert load(**paired, group="time", subject="mouse").notes == ()


def test_what_tables_are_called(load, save):
    study = load(x=save(X, "taxa.csv"), y=X.to_numpy() + 1)
    assert (study.x.name, study.x.named, study.y.name) == ("taxa.csv", False, "Y")
    study = load(x=X, x_name="the microbiome")
    assert (study.x.name, study.x.named) == ("the microbiome", True)
