"""Which tables are compositions, and which hold reads."""

import numpy as np
import pandas as pd
import pytest

from kerdaa_cli.data.subset import select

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
        (LINEAGES[:3], "clr"),
        (["g__Blautia", "g__Dorea"], "clr"),
        (["Bacteria;Firmicutes", "Bacteria;Bacteroidota"], "clr"),
        (LINEAGES[:1], "log"),
        (["Bacteria", "Archaea", "Fungi"], "log"),
        (["SM 18:1;O2/16:0", "leucine|isoleucine", "peak__1"], "log"),
    ],
)
def test_lineages_are_a_composition_without_a_zero(load, names, expected):
    frame = pd.DataFrame(READS[:, : len(names)] + 5, columns=names)
    whole, fractional = load(x=frame).x, load(x=frame / 7).x
    assert whole.transform == fractional.transform == expected
    assert (whole.depths is not None, fractional.depths) == (expected == "clr", None)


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


def test_a_subset_without_a_zero_still_holds_counts(load, counts):
    part = select(load(x=counts), np.arange(1, 12))
    assert part.x.depths.tolist() == counts[1:].sum(axis=1).tolist()
