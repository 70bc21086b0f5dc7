"""BIOM 1 (JSON) and 2 (HDF5), as the sheet that `biom convert --to-tsv` would write."""

import io
import json
import re
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from kerdaa_cli.data.formats.cells import WORD, as_text
from kerdaa_cli.data.formats.sheet import Sheet
from kerdaa_cli.data.limits import require_cells, require_file_size, require_room
from kerdaa_cli.data.naming.lineages import lineage_of
from kerdaa_cli.data.study import Source
from kerdaa_cli.errors import InputError

_JSON_GROWTH = 20  # from text to lists of numbers


def from_json(data: bytes, source: Source) -> Sheet:
    require_room(_JSON_GROWTH * len(data), f"{source.name}: reading its JSON")
    table = json.loads(data)
    if "rows" not in table and "matrix_type" not in table:
        raise _not_biom(source, "JSON")
    features, samples = ([entry["id"] for entry in table[axis]] for axis in ("rows", "columns"))
    values = _zeros(source, features, samples)
    if table["matrix_type"] == "dense":
        values[:] = np.array(table["data"], float).reshape(values.shape)
    else:
        entries = np.array(table["data"], float).reshape(-1, 3)
        places = entries[:, :2]
        if not ((places >= 0) & (places < values.shape) & (places == np.rint(places))).all():
            raise ValueError("an entry is in no row or column of the table")
        rows, columns, counts = entries.T
        values.flat[np.ravel_multi_index((rows.astype(int), columns.astype(int)), values.shape)] = counts
    lineages = [_json_lineage(entry.get("metadata")) for entry in table["rows"]]
    return _sheet(source, features, samples, values, lineages)


def _json_lineage(metadata: Any) -> Any:
    """R writes a feature's taxa as its whole metadata, in a list or under the names of their ranks."""
    if not isinstance(metadata, dict):
        return metadata or ""
    if "taxonomy" in metadata:
        return metadata["taxonomy"] or ""
    taxa = [as_text(taxon[0] if isinstance(taxon, list) and taxon else taxon) for taxon in metadata.values()]
    numbered = all(re.fullmatch(r"(?i)(rank|taxonomy|ta)_?\d+", key) for key in metadata)
    return taxa if numbered else lineage_of(list(metadata), taxa)


def from_hdf5(data: bytes, source: Source) -> Sheet:
    import h5py

    _check_heaps(data)
    with h5py.File(io.BytesIO(data), "r") as file:
        if "observation" not in file:
            raise _not_biom(source, "HDF5")

        def read(path: str) -> np.ndarray:
            require_file_size(source.name, file[path].nbytes)
            require_room(file[path].nbytes, f"{source.name}: reading it")
            return file[path][()]

        features, samples = read("observation/ids").tolist(), read("sample/ids").tolist()
        values = _zeros(source, features, samples)
        # The table is stored twice, by sample and by feature.
        axis, target = ("sample", values.T) if "sample/matrix/data" in file else ("observation", values)
        counts, places, starts = (read(f"{axis}/matrix/{part}") for part in ("data", "indices", "indptr"))
        if len(starts) != len(target) + 1 or (places < 0).any():
            raise ValueError("an entry is in no row or column of the table")
        for row, start, end in zip(target, starts[:-1].tolist(), starts[1:].tolist(), strict=True):
            row[places[start:end]] = counts[start:end]
        taxonomy, ranks = "observation/metadata/taxonomy", "observation/group-metadata/ranks"
        lineages = read(taxonomy).tolist() if taxonomy in file else [""] * len(features)
        if taxonomy in file and ranks in file:  # as taxpasta names them, clades and all
            names = as_text(np.ravel(read(ranks))[0]).split(";")
            lineages = [
                lineage_of(names, list(map(as_text, taxa))) if len(taxa) == len(names) else taxa
                for taxa in lineages
            ]
    return _sheet(source, features, samples, values, lineages)


def _not_biom(source: Source, container: str) -> InputError:
    return InputError(
        f"{source.name} is {container}, but not a BIOM table.",
        "Export the table as CSV, TSV or Parquet. For AnnData, that is adata.to_df().to_csv(path).",
    )


def _check_heaps(data: bytes) -> None:
    """Refuse a damaged heap of strings: the HDF5 library loops for ever on an entry of no length."""
    for heap in re.finditer(rb"GCOL\x01", data):
        (length,) = struct.unpack_from("<Q", data, heap.start() + 8)
        entry, end = heap.start() + 16, heap.start() + length
        while entry + 16 <= end <= len(data):
            index, size = struct.unpack_from("<H6xQ", data, entry)
            # Entry 0 is the free space, and its size counts its own header.
            entry += 16 + (size + 7) // 8 * 8 if index else size
            if entry > end or not (index or size):
                raise ValueError("its names are damaged")


def _zeros(source: Source, features: Sequence[Any], samples: Sequence[Any]) -> np.ndarray:
    require_cells(source.name, len(features), len(samples))
    # With a column on either side, for the ID and the lineage.
    return np.zeros((len(features), len(samples) + 2))[:, 1:-1]


def _sheet(
    source: Source,
    features: Sequence[Any],
    samples: Sequence[Any],
    values: np.ndarray,
    lineages: Sequence[Any],
) -> Sheet:
    sides = [
        (
            as_text(feature),
            "; ".join(map(as_text, lineage)) if isinstance(lineage, list) else as_text(lineage),
        )
        for feature, lineage in zip(features, lineages, strict=True)
    ]

    def column(position: int) -> list[str]:
        if 0 < position <= len(samples):
            return [as_text(value) for value in values[:, position - 1]]
        return [side[position > 0] for side in sides]

    def row(position: int) -> list[str]:
        return [sides[position][0], *map(as_text, values[position]), sides[position][1]]

    def parse() -> tuple[np.ndarray, np.ndarray]:
        whole = np.asarray(values.base)
        kinds = np.zeros(whole.shape, np.uint8)
        whole[:, [0, -1]], kinds[:, [0, -1]] = np.nan, WORD
        return whole, kinds

    return Sheet(source, ["#OTU ID", *map(as_text, samples), "taxonomy"], len(sides), column, row, parse)
