"""A path to a sheet. The first bytes say what holds the cells, so pipes work and extensions do not matter."""

import hashlib
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import IO, Any
from warnings import catch_warnings

from kerdaa_cli.data.formats import biom
from kerdaa_cli.data.formats.cells import as_text
from kerdaa_cli.data.formats.delimited import JOINER, from_lines, from_text, split_lines, text_lines
from kerdaa_cli.data.formats.paths import from_home, split_worksheet
from kerdaa_cli.data.formats.sheet import Sheet, from_frame, from_memory
from kerdaa_cli.data.limits import require_cells, require_file_size
from kerdaa_cli.data.study import Source
from kerdaa_cli.errors import InputError, listed

_COMPRESSORS = {rb"\x1f\x8b": "gzip", rb"BZh[1-9](1AY&SY|\x17rE8P)": "bz2", rb"\xfd7zXZ": "lzma"}
_QZA_TABLE = re.compile(r"[^/]+/data/(feature-table\.biom|distance-matrix\.tsv)")


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def open_sheet(value: Any, name: str, *, ragged: bool = False) -> Sheet:
    """The sheet of a path or of an object in memory, which messages call `name`."""
    if not is_path(value):
        return from_memory(value, name)
    data, source, worksheet = _unpacked(os.fsdecode(value))
    sheet = _structured(data, source, worksheet, ragged)
    return sheet or from_text(data, _inside(source, "text"), ragged=ragged)


def open_rows(path: str) -> tuple[list[list[str]], Source]:
    """The cells of a file that need not have a header, nor rows of one length."""
    data, source, worksheet = _unpacked(path)
    if sheet := _structured(data, source, worksheet, ragged=True):
        return [list(sheet.header), *map(sheet.row, range(sheet.height))], source
    lines, joiner, _ = split_lines(text_lines(data, source.name), source.name)
    return [[cell.strip() for cell in text.split(joiner)] for _, text in lines], source


def _unpacked(name: str) -> tuple[bytes, Source, str | None]:
    """A file's contents without compression or archive, and the worksheet that its name asks for."""
    path, worksheet = split_worksheet(name)
    data, source = read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        data, source = _unzip(data, source)
    return data, source, worksheet


def _structured(data: bytes, source: Source, worksheet: str | None, ragged: bool) -> Sheet | None:
    """The sheet of any container but delimited text."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook(data, _inside(source, "workbook"), worksheet, ragged)
    if data.startswith(b"PAR1"):
        return _parquet(data, _inside(source, "Parquet"))
    if data.startswith(b"\x89HDF"):
        with _reading(source.name, "BIOM"):
            return biom.from_hdf5(data, _inside(source, "BIOM 2"))
    if re.match(rb'\s*\{\s*"', data):
        with _reading(source.name, "BIOM"):
            return biom.from_json(data, _inside(source, "BIOM 1"))
    return None


def read_bytes(path: str) -> tuple[bytes, Source]:
    """The contents of a file, a pipe or standard input, decompressed."""
    name = "standard input" if path == "-" else path
    path = from_home(path)
    try:
        if path == "-":
            data = _read_limited(sys.stdin.buffer, name)
        else:
            with Path(path).open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                require_file_size(name, size)
                data = file.read() if size else _read_limited(file, name)
    except FileNotFoundError as error:
        raise InputError(f"{name}: no such file.", "Check the path and the working directory.") from error
    except OSError as error:
        raise InputError(
            f"{name} cannot be read: {error.strerror}.", "Give the path of a readable file."
        ) from error
    source = Source(name, path, hashlib.sha256(data).hexdigest())
    for magic, module in _COMPRESSORS.items():
        if re.match(magic, data):
            with _reading(name, module), import_module(module).open(io.BytesIO(data)) as file:
                return _read_limited(file, name), _inside(source, module)
    return data, source


def _read_limited(file: IO[bytes], name: str) -> bytes:
    contents = io.BytesIO()
    while chunk := file.read(2**22):
        contents.write(chunk)
        require_file_size(name, contents.tell())
    return contents.getvalue()


def _inside(source: Source, container: str) -> Source:
    outer = source.reading.get("container")
    return replace(source, reading={"container": f"{container} in {outer}" if outer else container})


@contextmanager
def _reading(name: str, container: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into an input error."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the workbook reader is not an Exception
        raise InputError(
            f"{name} cannot be read as {container}: {str(error)[:200] or type(error).__name__}",
            "The file may be damaged or incomplete. Copy or export it again.",
        ) from error


def _unzip(data: bytes, source: Source) -> tuple[bytes, Source]:
    """The table in a QIIME 2 artifact or a zip of one file. A workbook stays as it is."""
    import zipfile

    with _reading(source.name, "a zip archive"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        require_file_size(source.name, sum(member.file_size for member in archive.infolist()))
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if "[Content_Types].xml" in names or "mimetype" in names:
            for name in names:  # the workbook reader allocates a sheet's whole extent at once
                with archive.open(name) as file:
                    if extent := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', file.read(4096)):
                        columns = sum(
                            (letter - 64) * 26**power for power, letter in enumerate(extent[1][::-1])
                        )
                        require_cells(source.name, int(extent[2]), columns)
            return data, source
        tables = [name for name in names if _QZA_TABLE.fullmatch(name)]
        if len(tables or names) != 1:
            raise InputError(
                f"{source.name} is an archive with no single table: it holds {listed(names, 4)}.",
                "Pass a QIIME 2 FeatureTable or DistanceMatrix, or unpack the archive and pass one file.",
            )
        with archive.open((tables or names)[0]) as file:
            return _read_limited(file, source.name), _inside(source, "qza" if tables else "zip")


def _workbook(data: bytes, source: Source, worksheet: str | None, ragged: bool) -> Sheet:
    from python_calamine import CalamineWorkbook

    # The reader announces a new default for merged cells, which are not used here.
    with _reading(source.name, "a workbook"), catch_warnings(action="ignore", category=DeprecationWarning):
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {name: book.get_sheet_by_index(position) for position, name in enumerate(book.sheet_names)}
        if worksheet is None:
            names = [name for name, sheet in sheets.items() if sheet.width > 1 and sheet.height > 1]
            names, problem = names or list(sheets)[:1], "has several sheets"
        else:
            names = [name for name in sheets if name.casefold() == worksheet.casefold()]
            problem = f'has no sheet "{worksheet}". Its sheets are'
        if len(names) != 1:
            raise InputError(
                f"{source.name} {problem}: {listed(names or sheets)}.",
                f'Name one, as in "{source.name}#{next(iter(names or sheets))}".',
            )
        rows = sheets[names[0]].to_python(skip_empty_area=False)
    lines = [(number, JOINER.join(map(as_text, row))) for number, row in enumerate(rows, 1)]
    return from_lines(
        lines, JOINER, replace(source, reading={**source.reading, "sheet": names[0]}), ragged=ragged
    )


def _parquet(data: bytes, source: Source) -> Sheet:
    import pyarrow as pa
    from pyarrow import parquet

    with _reading(source.name, "Parquet"):
        file = parquet.ParquetFile(pa.BufferReader(data))
        layout = file.metadata
        require_cells(source.name, layout.num_rows, layout.num_columns)
        require_file_size(
            source.name, sum(layout.row_group(i).total_byte_size for i in range(layout.num_row_groups))
        )
        table = file.read(use_threads=False)
        table.validate(full=True)
        return from_frame(table.to_pandas(use_threads=False), source)
