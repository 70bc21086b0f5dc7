"""Files as people save them."""

import bz2
import csv
import gzip
import io
import json
import os
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest

from kerdaa_cli.data import limits
from kerdaa_cli.data.formats import containers, numerals
from kerdaa_cli.data.frames import read_table
from kerdaa_cli.data.layouts import view
from kerdaa_cli.data.naming.set_files import read_sets
from kerdaa_cli.errors import InputError
from tests.data import writers


@pytest.mark.parametrize(
    "text",
    [
        "id;a;b\nS1;1.234,5;2\nS2;3;0,25\n",
        'id,a,b\nS1,"1,234.5",2\nS2,3,0.25\n',
        "id\ta\tb\nS1\t1 234,5\t2\nS2\t3\t0,25\n",
        "sep=;\nid;a;b\nS1;1234.5;2\nS2;3;0.25\n",
        "id, a, b\rS1, 1234.5, 2\rS2, 3, .25",
        "id   a       b\nS1   1234.5  2\nS2   3       0.25\n",
        "Exported, 2024\n\n,,,\n,id,a,b\n,S1,1234.5,2\n,S2,3,0.25\n",
        "# made by us, on a Monday, at noon\nid,a,b\nS1,1234.5,2\n# a remark\nid,a,b\nS2,3,0.25\n",
        "#id,a,b\nS1,1234.5,2\nS2,3,0.25\n",
        "id,a,,b,Total\nS1,1234.5,,2,1236.5\nS2,3,,0.25,3.25\nTotal,1237.5,,2.25,1239.75\n",
    ],
)
def test_spellings_of_one_table(save, text):
    assert read_table(save(text)).to_dict() == {"a": {"S1": 1234.5, "S2": 3}, "b": {"S1": 2, "S2": 0.25}}


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (b"", "is empty"),
        (b"id,a\n", "header and no rows"),
        (b"id\nS1\nS2\n", "only one column"),
        (bytes(range(256)) + b"\0\xd8\0", "not text in UTF-8"),
        (gzip.compress(b"X\n\0\0\0\3\0\4\2\2"), 'table.csv"); write.csv(x'),
        (b"id,a,b\nS1,1,2\nS2,1\nS3,4,5\n", 'line 3 ("S2") has 2 cells'),
        (b"id,a,b\nS1,1,5,2\nS2,3,5,4\n", 'line 2 ("S1") has 4 cells'),
        (b'id,a,b\nS1,"1,2\nS2,3,4\n', "quote on line 2"),
        (b"id\ta\nS1\t1,234\nS2\t567\n", '"1,234", which is ambiguous'),
        (b"id;a\nS1;1.234\nS2;567\n", '"1.234", which is ambiguous'),
        (b"id\ta\nS1\t4.155\nS2\t505\n", '"4.155", which is ambiguous'),
        (b"id;a\nS1;1.5\nS2;2,5\n", "one decimal mark"),
        (b"id,a,b\nS1,1,high\nS2,2,4\n", 'sample S1, column "b" holds "high"'),
        (b"id,a,b\nS1,1,5%\nS2,2,4\n", 'holds "4", which is without the percent sign'),
        (b"id,a\nS1,1\nS2,-Inf\n", 'sample S2, column "a" holds "-Inf", which is infinite'),
        (b"id,a\nS1,NA\nS2,\nS3,NaN\nS4,1\n", "3 cells are missing, first at sample S1"),
        (b"id,a\nS1,1\nS1,2\nS2,3\n", "duplicate sample ID S1"),
        (b"id,a\nS1,x\nS2,y\n", "no features"),
        (writers.archive({"a.csv": b"", "b.csv": b""}), "no single table"),
        (b"PAR1 and no more", "Parquet"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(save, refusal, contents, words):
    message = refusal(x=save(contents))
    assert "table.csv" in message
    assert words in message


def test_three_decimals_are_not_thousands(save):
    frame = read_table(save("id,a,b\nS1,4.155,7\nS2,12.000,9\nS3,0,8\n"))
    assert frame["a"].tolist() == [4.155, 12, 0]


def test_a_path_that_is_no_file(tmp_path, refusal):
    assert "absent.csv: no such file" in refusal(x=tmp_path / "absent.csv")
    assert "cannot be read" in refusal(x=tmp_path)


def test_names_keep_their_exact_text(load, save, amounts):
    amounts.columns = ["=1+1", "a\tb", "\x1b[31mred", "two\nlines"]
    assert load(x=save(amounts)).x.features == tuple(amounts.columns)


def test_features_of_one_name_stay_apart(load, save):
    study = load(x=save("id,a,a,a (2)\nS1,1,2,3\nS2,4,5,6\n"), x_transform="none")
    assert study.x.features == ("a", "a (3)", "a (2)")
    assert study.x.values.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_standard_input(load, refusal, monkeypatch, counts):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(counts.to_csv().encode()))))
    assert np.array_equal(load(x="-").x.values, load(x=counts).x.values)
    assert "Only one table" in refusal(x="-", y="-")


@pytest.mark.skipif(sys.platform == "win32", reason="no /dev/fd")
def test_a_pipe(load, counts):
    reader, writer = os.pipe()
    os.write(writer, counts.to_parquet())
    os.close(writer)
    assert np.array_equal(load(x=f"/dev/fd/{reader}").x.values, load(x=counts).x.values)
    os.close(reader)


def test_a_workbook_of_two_tables_needs_a_choice(load, refusal, save, counts, amounts):
    path = save(writers.workbook(writers.down(counts), writers.down(amounts)), "book.xlsx")
    assert "book.xlsx#Sheet1" in refusal(x=path)
    assert load(x=f"{path}#sheet2").x.features == tuple(amounts.columns)


def test_qiime_metadata(load, save, counts):
    rows = "".join(f"{name}\t{'NA' if i % 2 else 'None'}\n" for i, name in enumerate(counts.index))
    path = save(f"# A study\n#SampleID\tarm\tnote\n#q2:types\tcategorical\tcategorical\n#S00\tNA\tx\n{rows}")
    study = load(x=counts, metadata=path, group="arm")
    assert (study.groups[0].levels, study.dropped) == (("NA", "None"), ())


@pytest.mark.parametrize("layout", ["biom text", "humann", "bracken", "mzmine", "metaphlan"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_tools_table_saved_with_commas_in_any_column_order(load, save, counts, sheet, layout, step):
    text = writers.WRITERS[layout](counts).decode().replace("\t", ",")
    text = "\n".join(",".join(line.split(",")[::step]) for line in text.splitlines())
    assert np.array_equal(load(x=save(text), metadata=sheet, x_transform="none").x.values, counts)


def test_read_table_keeps_a_sample_sheet(save, sheet):
    sheet["code"] = ["1", "2b"] * 6
    pd.testing.assert_frame_equal(read_table(save(sheet)), sheet, check_dtype=False)


def test_read_table_is_oriented_by_known_samples(save, counts):
    frame = read_table(save(counts.T), samples=["S03", "S01", "S99"])
    assert frame.to_dict() == counts.loc[["S01", "S03"]].to_dict()


def test_text_and_arrays_import_nothing_heavy(save, amounts):
    program = f"""
import sys, numpy
from kerdaa_cli.data.inputs import PairedInputs
from kerdaa_cli.data.load import load_study
load_study(PairedInputs(x=numpy.eye(6) + 1, group=[0, 1] * 3))
assert "pyarrow" not in sys.modules
load_study(PairedInputs(x={str(save(amounts))!r}))
print([name for name in ("pandas", "scipy", "h5py") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: writers.archive({"t.csv": data})])
def test_an_archive_that_expands_past_the_limit(save, refusal, monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2**20)
    assert "more than the limit of 1 MiB" in refusal(x=save(pack(b"0" * 2**21)))


def test_too_many_samples(refusal):
    assert "50,001 samples are over the limit of 50,000" in refusal(x=np.arange(50_001))


@pytest.mark.parametrize(
    "text",
    [
        "one\tabout\ta\tb, c\ntwo\t\ta\t\t\n",
        'one,a\ntwo,a\none,"b, c"\none,a\n',
        "set\tfeature\none\ta\none\tb, c\ntwo\ta\n",
        "Sets of 2024\nmetabolite;pathway\na;one\nb, c;one\na;two\n",
        "metabolite\tclass\tsource\na\tone\tKEGG\nb, c\tone\na\ttwo\tKEGG\n",
        ',set,feature\n0,one,a\n1,one,"b, c"\n2,two,a\n',
        "set\tfeature\n1\tone\ta\n2\tone\tb, c\n3\ttwo\ta\n",
        "metabolite;category\na;one\nb, c;one\nd;\na;two\n",
        "phylum;family\none;a\none;b, c\nNA;d\ntwo;a\n",
        "metabolite;kind\na;one\nb, c;one\na;two\n",
        "BIOCHEMICAL;SUPER_PATHWAY\na;one\nb, c;one\na;two\n",
    ],
)
def test_feature_sets(save, text):
    assert (
        read_sets(save(text))
        == read_sets({"one": ["a", "b, c"], "two": "a"})
        == {"one": ("a", "b, c"), "two": ("a",)}
    )


@pytest.mark.parametrize("text", ["", "one\ntwo\n", "one,a,b\ntwo,c,d\n", "one,a\nOne,b\n"])
def test_faulty_feature_sets(save, text):
    with pytest.raises(InputError, match=r"table\.csv"):
        read_sets(save(text))


def test_feature_sets_in_other_containers(save, tmp_path):
    frame = pd.DataFrame({"feature": ["a", "b", "a"], "set": ["one", "one", "two"]})
    frame.to_excel(tmp_path / "sets.xlsx")
    frame.to_parquet(tmp_path / "sets.parquet")
    for path in (
        tmp_path / "sets.xlsx",
        tmp_path / "sets.parquet",
        save(writers.archive({"s": frame.to_csv()})),
    ):
        assert read_sets(path) == {"one": ("a", "b"), "two": ("a",)}


@pytest.mark.parametrize("text", ["one\ta\tb\tc\ntwo\td\te\n", "one\ta\tKEGG\none\tb\tKEGG\n"])
def test_only_a_name_makes_doubtful_lines_gmt(save, text):
    with pytest.raises(InputError, match='"a" could be a feature'):
        read_sets(save(text))
    assert "a" not in read_sets(save(text, "sets.gmt"))["one"]


def test_two_columns_of_sets_are_not_guessed_between(save):
    with pytest.raises(InputError, match="not clear which column"):
        read_sets(save("metabolite,class,pathway\na,one,two\n"))


@pytest.mark.parametrize("level", [1, 5, 9])
def test_bzip2_at_any_level(save, counts, level):
    assert np.array_equal(read_table(save(bz2.compress(counts.to_csv().encode(), level))), counts)


def test_other_hdf5_and_json_are_not_called_damaged(refusal, save, tmp_path):
    with h5py.File(tmp_path / "a.h5ad", "w") as file:
        file["X"] = np.eye(3)
    assert "is HDF5, but not a BIOM table" in refusal(x=tmp_path / "a.h5ad")
    assert "is JSON, but not a BIOM table" in refusal(x=save('{"a": 1}'))


@pytest.mark.parametrize("row", [None, 1e300, 0.5, -1, 2])
def test_a_biom_entry_outside_the_table(refusal, save, row):
    ids = [{"id": "a"}, {"id": "b"}]
    table = {"rows": ids, "columns": ids, "matrix_type": "sparse", "data": [[row, 0, 1]]}
    assert "in no row or column" in refusal(x=save(json.dumps(table)))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-8-sig"])
def test_encodings(save, amounts, encoding):
    amounts.columns = ["lactate (µM)", "Müller", "5°–7°", "é"]
    assert read_table(save(amounts.to_csv(sep="\t").encode(encoding))).equals(amounts)


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"quoting": csv.QUOTE_NONNUMERIC}])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_large_file_is_read_as_a_small_one(save, monkeypatch, options, ending):
    values = np.random.default_rng(0).lognormal(size=(30, 260)).round(5)
    frame = pd.DataFrame(values, pd.Index([f"β {i}" for i in range(30)], name="sample_id")).add_prefix("f")
    frame = frame.mask(values < 0.1).assign(note="a; b, c")
    frame.insert(130, "site", "x.y")
    path = save(frame.to_csv(**options, lineterminator=ending))
    for module, name in (
        (containers, "_MAPPED_BYTES"),
        (numerals, "_SMALL_BYTES"),
        (numerals, "_BLOCK_CELLS"),
    ):
        monkeypatch.setattr(module, name, 1000)
    pd.testing.assert_frame_equal(read_table(path), frame, check_dtype=False)


def test_a_wide_parquet_file_and_large_counts(load, save, monkeypatch):
    values = np.random.default_rng(0).poisson(2, (30, 260))
    frame = pd.DataFrame(values, pd.Index([f"S{i:02}" for i in range(30)], name="id")).add_prefix("f")
    expected = load(x=frame).x
    monkeypatch.setattr(view, "_LARGE_TABLE", 1000)
    table = load(x=save(frame[::-1].assign(ok=True).to_parquet())).x
    assert (table.read.values.dtype, table.features) == (np.int32, expected.features)
    assert np.array_equal(table.values, expected.values)
    assert np.array_equal(table.depths, expected.depths)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress])
def test_an_oversize_archive_is_refused_from_its_start(save, refusal, monkeypatch, pack):
    monkeypatch.setattr(containers, "_PROJECTED_AFTER", 1)
    monkeypatch.setattr(containers, "_CHUNK_BYTES", 2**16)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2**20)
    data = bytearray(pack(np.random.default_rng(0).bytes(2**21)))
    data[2**20 - 9 : 2**20] = bytes(9)  # reading this far would show damage
    assert "more than the limit" in refusal(x=save(bytes(data)))
