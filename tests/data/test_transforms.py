"""Transforms against their definitions, missing cells, filters and ranks."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata, zscore

import kerdaa_cli as kerdaa
from kerdaa_cli.data.inputs import PairedInputs
from kerdaa_cli.data.load import load_study
from tests.data import writers


def shares(values):
    return values / values.sum(axis=1, keepdims=True)


def clr(values):
    closed = shares(values)
    logs = np.log(np.where(closed == 0, closed[closed > 0].min() / 2, closed))
    return logs - logs.mean(axis=1, keepdims=True)


def log(values):
    floors = [column[column > 0].min() / 2 for column in values.T]
    return zscore(np.log(np.where(values == 0, floors, values)), ddof=1)


DEFINITIONS = {
    "none": lambda values: values,
    "clr": clr,
    "log": log,
    "relative": shares,
    "hellinger": lambda values: shares(values) ** 0.5,
    "scale": lambda values: zscore(values, ddof=1),
    "rank": lambda values: zscore(rankdata(values, axis=0), ddof=1),
}


@pytest.mark.parametrize("name", DEFINITIONS)
def test_a_transform_equals_its_definition(load, counts, name):
    table = load(x=counts.assign(absent=0), x_transform=name).x
    np.testing.assert_allclose(table.values, DEFINITIONS[name](counts.to_numpy(float)), atol=1e-12)
    assert [(entry.id, entry.reason) for entry in table.dropped_features] == [("absent", "constant")]


def test_the_reference_study_gets_clr_and_log(load):
    x, y = (Path(__file__).parents[1] / "reference/counts" / name for name in ("x.csv", "y.csv"))
    study = load(x=x, y=y)
    np.testing.assert_allclose(study.x.values, clr(pd.read_csv(x, index_col=0).to_numpy()), atol=1e-12)
    np.testing.assert_allclose(study.y.values, log(pd.read_csv(y, index_col=0).to_numpy()), atol=1e-12)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda values: values - 20, "none"),
        (lambda values: values * 100 - 2000, "scale"),
        (lambda values: values, "clr"),
        (lambda values: shares(values) * 1e6, "clr"),
        (lambda values: values / values.sum(axis=1).max() * 100, "clr"),
        (lambda values: values + 1, "log"),
        (lambda values: values / 7, "log"),
        (lambda values: values[:, :4], "log"),
    ],
)
def test_auto(load, counts, change, expected):
    assert load(x=change(counts.to_numpy())).x.transform == expected


def test_auto_follows_the_command_and_the_metric_but_no_filter(load, counts):
    assert load_study(PairedInputs(x=counts), composition="hellinger").x.transform == "hellinger"
    assert load(x=counts, x_metric="bray-curtis").x.transform == "relative"
    table = load(x=counts, min_prevalence=1).x
    assert (table.transform, table.features) == ("clr", tuple(counts.columns[1:]))
    assert table.depths.tolist() == counts.sum(axis=1).tolist()
    assert table.zero_share == 1 / 72


@pytest.mark.parametrize("options", [{}, {"x_transform": "hellinger"}, {"x_metric": "bray-curtis"}])
def test_counts_and_shares_agree_with_a_constant_count(load, counts, options):
    values = counts.assign(spike=5, absent=0).to_numpy()
    table = load(x=values, **options).x
    assert len(table.features) == 7
    np.testing.assert_allclose(table.values, load(x=shares(values), **options).x.values, atol=1e-12)


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("zero", [[0, 1], [4, 2], [6, 3]]),
        ("half-min", [[2, 1], [4, 2], [6, 3]]),
        ("drop-features", [[1], [2], [3]]),
        ("drop-samples", [[4, 2], [6, 3]]),
    ],
)
def test_missing_cells(load, policy, expected):
    values = [[np.nan, 1, None], [4, 2, None], [6, 3, None]]
    table = load(x=values, missing=policy, x_transform="none").x
    assert table.values.tolist() == expected
    assert table.filled_cells == (policy in ("zero", "half-min"))


def test_a_filled_cell_is_not_present(load):
    assert load(x=[np.nan, 0, 1, 2], missing="half-min").x.prevalence.tolist() == [0.5]


@pytest.mark.parametrize(
    ("values", "options", "words"),
    [
        ([[1, 2], [1, 2], [1, 2]], {}, "constant"),
        ([[1, 2], [2, 4], [3, 6]], {"x_transform": "clr"}, "constant"),
        ([[1, 2], [2, 4], [3, 6]], {"x_metric": "bray-curtis"}, "constant"),
        ([[1, 2], [2, 1], [3, 3]], {"x_metric": "jaccard"}, "constant"),
        ([[1, 2], [0, 0], [3, 1]], {"x_transform": "clr"}, "zero in sample 1"),
        ([[1, 2], [0, 0], [3, 1]], {"x_metric": "bray-curtis", "x_transform": "none"}, "zero in sample 1"),
        ([[1, 2], [-1, 0], [3, 1]], {"x_transform": "log"}, 'sample 1, column "0" is negative'),
        ([[1, 2], [-1, 3], [3, 1]], {"x_metric": "bray-curtis"}, "negative"),
        ([[1, 2], [-1, 3], [None, 1]], {"missing": "half-min"}, "detection limit"),
        ([[1, 0], [0, 1], [0, 0]], {"min_prevalence": 0.5}, "no feature left"),
        ([[1, 2], [np.inf, 0], [3, 1]], {}, "infinite"),
        ([[1, 2], [3]], {}, "different lengths"),
        (np.ma.masked_equal([1, 2, 3], 2), {}, "missing"),
    ],
)
def test_tables_that_cannot_be_used(refusal, values, options, words):
    assert words in refusal(x=values, **options)


LINEAGES = [
    f"k__B|p__{phylum}|g__{genus}|s__{species}"
    for phylum, genus, species in zip("PPPPQQ", "aabcde", "uvwxyz", strict=True)
]


def summed(frame, depth):
    return frame.T.groupby(lambda name: "|".join(name.split("|")[:depth])).sum().T


def test_a_stacked_table_counts_each_read_once(load, refusal, counts):
    counts.columns = LINEAGES
    stacked = pd.concat([summed(counts, depth) for depth in (1, 2, 3, 4)], axis=1)
    assert np.array_equal(load(x=stacked, x_transform="none").x.values, counts)
    for table in (stacked, counts):
        genera = load(x=table, rank="Genus", x_transform="none").x
        assert genera.features == tuple(summed(counts, 3).columns)
        assert np.array_equal(genera.values, summed(counts, 3))
        assert "no taxa at the rank family" in refusal(x=table, rank="family")


def test_reads_that_stop_at_a_higher_rank_are_kept(load, counts):
    counts.columns = [
        "k__B;p__P;g__",
        "k__B;p__P;g__a",
        "k__B;p__P;g__b",
        "k__B;p__P;g__c",
        "k__B;__;__",
        "Unassigned",
    ]
    assert len(load(x=counts).x.features) == 6
    phyla = load(x=counts, rank="phylum", x_transform="none").x
    assert phyla.features == ("k__B;p__P", "k__B", "Unassigned")
    assert np.array_equal(phyla.values.sum(axis=1), counts.sum(axis=1))


def test_lineages_beside_the_features(load, save, counts):
    taxa = [lineage.split("|") for lineage in LINEAGES]
    ranks = pd.DataFrame(taxa, counts.columns, ["Kingdom", "Phylum", "Genus", "Species"]).map(
        lambda name: name[3:]
    )
    expected = summed(counts.set_axis(LINEAGES, axis=1), 2)
    for contents in (writers.biom_json(counts, taxa), counts.T.join(ranks).rename_axis("ASV")):
        assert np.array_equal(load(x=save(contents), rank="phylum", x_transform="none").x.values, expected)


@pytest.mark.parametrize("unit", [1e90, 1e-100])
def test_extreme_units_change_no_p_value(unit):
    x, y = np.random.default_rng(0).normal(size=(2, 20, 3))
    distances = np.abs(x[:, None] - x).sum(axis=2)
    for option, values in (("x", x), ("x_distances", distances)):
        plain, extreme = (
            kerdaa.independence(**{option: values * factor}, y=x + y, x_transform="none", permutations=99)
            for factor in (1, unit)
        )
        assert [row["statistic"] for row in extreme.results] == pytest.approx(
            [row["statistic"] for row in plain.results]
        )
