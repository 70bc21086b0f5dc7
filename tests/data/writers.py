"""One table of counts, written as each tool would write it. Each writer returns the file's bytes."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile

import h5py
import numpy as np
import openpyxl
import pandas as pd


def text(rows, separator="\t", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, **{"lineterminator": "\n", **options}).writerows(rows)
    return out.getvalue().encode()


def down(frame, corner="sample_id"):
    """Rows of cells, with samples in rows."""
    body = zip(frame.index, frame.to_numpy().tolist(), strict=True)
    return [[corner, *frame.columns], *([name, *values] for name, values in body)]


def across(frame, corner, suffix=""):
    """Rows of cells, with samples in columns."""
    return down(frame.T.add_suffix(suffix), corner)


def inserted(rows, position, headings, cells):
    """The rows with annotation columns."""
    position = len(rows[0]) if position is None else position
    return [row[:position] + (cells if i else headings) + row[position:] for i, row in enumerate(rows)]


def paired(frame, corner, wanted, other):
    """Two columns for each sample, with the unwanted one first."""
    both = zip(across(frame + 0.5, corner, other), across(frame, corner, wanted), strict=True)
    return [[a[0], *(cell for pair in zip(a[1:], b[1:], strict=True) for cell in pair)] for a, b in both]


def decimal_commas(frame):
    return text(down(frame.map(lambda value: f"{float(value):.10e}".replace(".", ","))), ";")


def r_table(frame):
    header, *body = down(frame)
    return text([header[1:], *body], " ", quoting=csv.QUOTE_NONNUMERIC)


def r_row_numbers(frame):
    return text(
        [[str(i or ""), *row] for i, row in enumerate(down(frame))], ",", quoting=csv.QUOTE_NONNUMERIC
    )


def untidy(frame):
    header, *body = ([*row, ""] for row in down(frame))
    blank = [""] * len(header)
    rows = [["Table S1"], [], header, body[0], blank, *body[1:], [], ["Source: our laboratory"]]
    return "\ufeff".encode() + text(rows, ",", lineterminator="\r\n")


def workbook(*sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"Sheet{number}")
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if isinstance(cell.value, str)):
            cell.data_type = "s"  # not a formula
    book.save(out)
    return out.getvalue()


def biom_json(frame, lineages=None):
    values = frame.to_numpy().T
    taxa = [{"taxonomy": lineage} for lineage in lineages] if lineages else [None] * len(values)
    table = {
        "matrix_type": "sparse",
        "data": [[int(i), int(j), float(values[i, j])] for i, j in np.argwhere(values)],
        "rows": [{"id": name, "metadata": taxon} for name, taxon in zip(frame.columns, taxa, strict=True)],
        "columns": [{"id": name, "metadata": None} for name in frame.index],
    }
    return json.dumps(table).encode()


def biom_hdf5(frame):
    values, out = frame.to_numpy(float).T, io.BytesIO()
    with h5py.File(out, "w") as file:
        file["observation/ids"], file["sample/ids"] = list(frame.columns), list(frame.index)
        file["observation/matrix/data"] = values[values != 0]
        file["observation/matrix/indices"] = np.nonzero(values)[1]
        file["observation/matrix/indptr"] = np.r_[0, np.count_nonzero(values, axis=1).cumsum()]
    return out.getvalue()


def archive(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as file:
        for name, data in members.items():
            file.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def humann(frame):
    header, *body = across(frame, "# Pathway", "_Abundance")
    unmapped = [
        [name, *[9.5] * len(frame)] for name in ("UNMAPPED", "UNINTEGRATED", "UNINTEGRATED|g__A.s__B")
    ]
    strata = [
        [f"{name}|{taxon}", *values] for name, *values in body for taxon in ("g__A.s__B", "unclassified")
    ]
    return text([header, *unmapped, *body, *strata])


def metaphlan(frame):
    rows = across(frame.assign(UNKNOWN=3.5), "clade_name", "_profile")
    return b"#mpa_v30\n" + text(inserted(rows, 1, ["NCBI_tax_id"], [2]))


def mothur(frame):
    rows = inserted(down(frame, "Group"), 1, ["numOtus"], [frame.shape[1]])
    return text(inserted(rows, 0, ["label"], [0.03]))


def metaboanalyst(frame):
    return pd.concat([pd.Series("case", frame.index, name="Label"), frame], axis=1)


def mzmine(frame):
    rows = paired(frame, "row identity (main ID)", ".mzML Peak area", ".mzML Peak height")
    rows = inserted(rows, 0, ["row ID", "row m/z", "row retention time"], [1, 181.1, 1.5])
    return text(inserted(rows, None, [""], [""]), ",")


def xcms(frame):
    headings = ["mz", "mzmin", "mzmax", "rt", "rtmin", "rtmax", "npeaks"]
    rows = inserted(across(frame, ""), 1, headings, [7.5] * len(headings))
    return text(inserted(rows, None, ["isotopes", "adduct", "pcgroup"], ["", "[M+H]+", 4]))


def metabolights(frame):
    rows = across(frame, "metabolite_identification")
    rows = inserted(rows, 1, ["mass_to_charge", "smallmolecule_abundance_std_error_sub"], [181.2, ""])
    return text(inserted(rows, 0, ["database_identifier", "smiles"], ["", "CC"]))


WRITERS = {
    "csv": lambda frame: text(down(frame), ","),
    "tsv": lambda frame: text(down(frame, "")),
    "bars": lambda frame: text(down(frame), "|"),
    "transposed": lambda frame: text(across(frame, "name"), ","),
    "names last": lambda frame: text([row[::-1] for row in across(frame, "taxon")]),
    "IDs last": lambda frame: text([[*row[1:], row[0]] for row in down(frame)]),
    "decimal commas": decimal_commas,
    "untidy": untidy,
    "write.table": r_table,
    "row numbers": r_row_numbers,
    "gzip": lambda frame: gzip.compress(text(down(frame)), mtime=0),
    "bzip2": lambda frame: bz2.compress(text(down(frame))),
    "xz": lambda frame: lzma.compress(text(down(frame))),
    "zip": lambda frame: archive({"table.tsv": text(down(frame))}),
    "parquet index": lambda frame: frame.to_parquet(),
    "parquet column": lambda frame: frame.reset_index(names="sample_id").to_parquet(),
    "xlsx": lambda frame: workbook([["Table S2"], [], *down(frame)]),
    "biom text": lambda frame: (
        b"# Constructed from biom file\n"
        + text(inserted(across(frame, "#OTU ID"), None, ["taxonomy"], ["k__A; p__B"]))
    ),
    "biom json": biom_json,
    "biom hdf5": biom_hdf5,
    "qza": lambda frame: archive({"id/VERSION": b"QIIME 2", "id/data/feature-table.biom": biom_hdf5(frame)}),
    "metaphlan": metaphlan,
    "humann": humann,
    "bracken": lambda frame: text(
        inserted(
            paired(frame, "name", ".bracken_num", ".bracken_frac"),
            1,
            ["taxonomy_id", "taxonomy_lvl"],
            [9, "G"],
        )
    ),
    "mothur": mothur,
    "metaboanalyst rows": lambda frame: text(down(metaboanalyst(frame), "Sample"), ","),
    "metaboanalyst columns": lambda frame: text(across(metaboanalyst(frame), "Sample"), ","),
    "mzmine": mzmine,
    "xcms": xcms,
    "metabolights": metabolights,
}
