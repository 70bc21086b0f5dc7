"""What stands around the numbers in a tool's file."""

import numpy as np
import pytest

from tests.data import writers


def metabolon(amounts, sheet):
    above = {"SAMPLE_NAME": [f"LAB-{name}" for name in amounts.index], "CLIENT_IDENTIFIER": amounts.index}
    rows = [["", "", "", "", name, *cells] for name, cells in above.items()]
    rows.append(["BIOCHEMICAL", "SUPER_PATHWAY", "COMP_ID", "PLATFORM", "Group   HMDB", *sheet["arm"]])
    return rows + [[name, "Lipid", 70 + j, "LC", "", *amounts[name]] for j, name in enumerate(amounts)]


def test_metabolon_joins_by_any_row_of_ids_and_has_its_groups(load, save, counts, amounts, sheet):
    rows = metabolon((amounts * 1000).round().map("{:,.0f}".format), sheet)
    study = load(x=counts, y=save(writers.workbook(rows)), group="Group", y_transform="none")
    assert np.array_equal(study.y.values, (amounts * 1000).round())
    assert (study.y.features, study.y.feature_ids[0]) == (tuple(amounts.columns), "70")
    assert study.groups[0].codes.tolist() == [0, 1] * 6
    assert load(x=save(writers.text(rows)), x_id_column="client_identifier").ids == tuple(amounts.index)


def test_a_tools_table_that_was_made_plain_is_plain(load, save, counts, amounts, sheet):
    _, ids, header, *body = metabolon(amounts, sheet)
    study = load(x=counts, y=save(writers.text([header[:5] + ids[5:], *body])), y_transform="none")
    assert np.array_equal(study.y.values, amounts)


def test_peak_heights_are_not_reads_and_blanks_not_samples(load, save, counts):
    kinds = ["Sample"] * 11 + ["Blank"]
    rows = [["", "", "", "File type", *kinds, "NA"], ["", "", "", "Batch ID", *[1] * 12, "Average"]]
    rows.append(["Alignment ID", "Average Rt(min)", "Metabolite name", "MS/MS spectrum", *counts.index, "1"])
    rows += [[j, 1.5, "Unknown", "", *counts[name], 7.5] for j, name in enumerate(counts)]
    study = load(x=save(writers.text(rows)))
    assert (study.ids, study.x.transform, study.x.depths) == (tuple(counts.index[:11]), "log", None)


def test_xcms_class_counts_are_no_samples(load, save, amounts):
    headings = ["mzmin", "mzmax", "rtmin", "rtmax", "npeaks", "KO", "WT"]
    rows = writers.inserted(writers.across(amounts, ""), 1, headings, [1.5, 2.5, 3.5, 4.5, 12, 6, 5])
    assert load(x=save(writers.text(rows))).ids == tuple(amounts.index)


def test_one_of_mothurs_labels_is_named_after_the_file(load, refusal, save, counts):
    header, *fine = writers.inserted(writers.down(counts, "Group"), 0, ["label"], ["unique"])
    rows = [header, *fine, *(["0.03", *row[1:-1], ""] for row in fine)]
    path = save(writers.text(writers.inserted(rows, 2, ["numOtus"], [6])))
    assert f"{path}#0.03" in refusal(x=path)
    assert np.array_equal(load(x=f"{path}#0.03", x_transform="none").x.values, counts.iloc[:, :-1])
    assert 'no "0.03"' in refusal(x=f"{save(counts)}#0.03")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Sample_file\tGenome_file\tTaxonomic_abundance\na\tb\t1\n", "sylph-tax merge"),
        ("#METABOLOMICS WORKBENCH ST1\nVERSION\t1\nMS_METABOLITE_DATA_START\nSamples\ta\n", "is mwTab"),
        ("MTD\tmzTab-version\t1.0\nMTD\tmzTab-mode\tSummary\n", "is mzTab"),
    ],
)
def test_a_refusal_names_the_tool(refusal, save, text, words):
    assert words in refusal(x=save(text))
