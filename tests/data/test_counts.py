"""Which tables are compositions, and which hold reads."""

import numpy as np
import pandas as pd
import pytest

RNG = np.random.default_rng(0)
READS = RNG.multinomial(RNG.integers(5000, 20000, 30), RNG.dirichlet(np.full(40, 0.4), 30))
INTENSITIES = RNG.lognormal(11, 2, (30, 40)).round() + 200
LINEAGES = [f"k__Bacteria;p__P{j % 3};c__C{j}" for j in range(40)]


def with_cells(values, value, count):
    values = values.copy()
    values.flat[: 7 * count : 7] = value
    return values


def test_counts_summed_to_a_rank_keep_their_depth(load):
    table = load(x=pd.DataFrame(READS, columns=LINEAGES), rank="phylum").x
    assert (table.transform, len(table.features), table.zero_share) == ("clr", 3, 0)
    assert sorted(table.depths) == sorted(READS.sum(axis=1))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (LINEAGES[:5], "clr"),
        ([f"g__G{j}" for j in range(5)], "clr"),
        ([f"Bacteria;P{j}" for j in range(5)], "clr"),
        (LINEAGES[:4], "log"),
    ],
)
def test_lineages_are_a_composition_without_a_zero(load, names, expected):
    frame = pd.DataFrame(READS[:, : len(names)] + 5, columns=names)
    table = load(x=frame).x
    assert (table.transform, table.depths is not None) == (expected, expected == "clr")


@pytest.mark.parametrize("values", [np.log1p(READS), (READS + 1) * 10**6], ids=["logs", "absolute loads"])
def test_lineages_alone_make_no_composition(load, values):
    assert load(x=pd.DataFrame(values, columns=LINEAGES)).x.transform == "log"


def test_shares_summed_to_a_few_taxa_stay_a_composition(load):
    shares = pd.DataFrame(READS / READS.sum(axis=1, keepdims=True), columns=LINEAGES)
    assert load(x=shares, rank="phylum").x.transform == "clr"


def test_a_taxonomy_column_makes_a_composition(load, save, counts):
    table = (counts + 5).T.rename_axis("#OTU ID").assign(taxonomy=LINEAGES[:6])
    assert load(x=save(table)).x.depths.tolist() == (counts + 5).sum(axis=1).tolist()


@pytest.mark.parametrize(
    ("values", "reads"),
    [
        (READS, True),
        (READS + 1, True),
        (with_cells(READS + 2, 0, 1), True),
        (READS * 1000, True),
        (READS * 10**6, False),
        (INTENSITIES, False),
        (with_cells(INTENSITIES, 0, 1), False),
        (with_cells(INTENSITIES, 1, 100), False),
        (RNG.integers(1, 6, (30, 40)), False),
    ],
)
def test_the_transform_and_the_depths_agree_on_what_reads_are(load, values, reads):
    table = load(x=values).x
    assert (table.transform, table.depths is not None) == ("clr" if reads else "log", reads)
