"""Names, lineages and sets, from annotations."""

import pandas as pd
import pytest

import kerdaa_cli as kerdaa
from kerdaa_cli.data.naming.sets import feature_sets
from kerdaa_cli.errors import InputError

ABOUT = pd.DataFrame(
    {
        "Compound Name": ["deoxycholate", "deoxycholate", "Unknown", "urea", "urea"],
        "peak": ["acid0", "acid1", "acid2", "acid3", "acid3"],
        "Pathway": ["bile", "bile", "", "bile", "nitrogen"],
    }
)
NAMES = ("deoxycholate (acid0)", "deoxycholate (acid1)", "acid2", "urea")
CLADES = "cellular organisms;Bacteria;Terrabacteria group;Bacillota;Clostridia;Eubacteriales;{}"


def test_annotations_name_the_features(load, save, amounts):
    own = amounts.T.join(ABOUT.drop_duplicates("peak").set_index("peak")).rename_axis("feature")
    for inputs in ({"x": amounts, "x_annotations": save(ABOUT[::-1], "about.csv")}, {"x": save(own)}):
        table = load(**inputs).x
        assert (table.features, table.feature_ids) == (NAMES, tuple(amounts.columns))
        assert load(**inputs, x_exclude="urea").x.features == NAMES[:3]


def test_annotations_of_another_table_are_refused(refusal, counts):
    assert "annotates no feature" in refusal(x=counts, x_annotations=ABOUT)


def test_sets_come_from_a_column_a_file_or_a_mapping(load, save, amounts):
    table = load(x=amounts, x_annotations=ABOUT).x
    assert feature_sets("pathway", table).columns == {"bile": [0, 1, 3], "nitrogen": [3]}
    for source in ({"s": ["deoxycholate", "acid3", "lost"]}, save("s,deoxycholate\ns,acid3\ns,lost\n")):
        sets = feature_sets(source, table)
        assert (sets.columns, sets.missing) == ({"s": [0, 1, 3]}, {"s": ("lost",)})
    with pytest.raises(InputError, match="It has: Compound Name, Pathway"):
        feature_sets("class", table)


def test_lineages_give_names_ranks_and_sets(load, counts, amounts):
    taxa = [f"d__Bacteria; f__F{j % 2}; g__G{j % 3}" for j in range(5)] + ["d__Bacteria"]
    about = pd.DataFrame({"Taxon": taxa}, counts.columns)
    table = load(x=counts, x_annotations=about).x
    assert table.features[::5] == ("g__G0 (taxon0)", "d__Bacteria (taxon5)")
    assert feature_sets("Family", table).columns == {"f__F0": [0, 2, 4], "f__F1": [1, 3]}
    families = load(x=counts, x_annotations=about, rank="family", x_transform="none").x
    assert families.values[:, 1].tolist() == (counts["taxon1"] + counts["taxon3"]).tolist()
    scan = kerdaa.scan(counts, amounts, x_annotations=about, by="x", sets="family", permutations=19)
    assert {row["feature"]: row["features"] for row in scan.results} == {"f__F0": 3, "f__F1": 2}


@pytest.mark.parametrize("lineage", [CLADES, "Bacteria;FCB group;Bacteroidota;Bacteroidia;Bacteroidales;{}"])
def test_a_rank_is_not_guessed_among_clades(refusal, counts, lineage):
    assert "hold clades" in refusal(x=counts.rename(columns=lineage.format), rank="order")


def test_places_are_ranks_where_they_can_be(load, counts):
    lineage = "Bacteria;Bacillota;Clostridia;Lachnospirales;Lachnospiraceae;{}"
    table = counts.rename(columns=lineage.format).rename(columns={lineage.format("taxon0"): "Archaea;A;B;C"})
    assert load(x=table, rank="class").x.features == ("Archaea;A;B", "Bacteria;Bacillota;Clostridia")


def test_a_stacked_table_has_domains_above_kingdoms_and_says_what_a_rank_keeps(load, counts):
    a, b, c, d, e, _ = (counts[name] for name in counts)
    stacked = pd.DataFrame(
        {
            "d__Bacteria": a + b + e,
            "d__Bacteria|g__A": a,
            "d__Bacteria|g__B": b,
            "d__Eukaryota": c + d,
            "d__Eukaryota|k__Fungi": c + d,
            "d__Eukaryota|k__Fungi|g__C": c,
            "unclassified": a + 5,
        }
    )
    assert load(x=stacked, rank="domain").x.features == ("d__Bacteria", "d__Eukaryota")
    study = load(x=stacked, rank="genus")
    share = (a + b + c).sum() / (a + b + c + d + e).sum()
    assert f"the rank genus keeps {share:.0%} of the classified reads" in study.notes[0]
    assert load(x=stacked).x.features == study.x.features
