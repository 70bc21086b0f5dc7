"""A path to the bytes of one table, out of any compression or archive."""

import hashlib
import io
import mmap
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import IO

from kerdaa_cli.data.formats.lines import Bytes, pieces
from kerdaa_cli.data.formats.paths import from_home
from kerdaa_cli.data.limits import require_cells, require_file_size, require_room
from kerdaa_cli.data.study import Source
from kerdaa_cli.errors import InputError, listed

_COMPRESSORS = {rb"\x1f\x8b": "gzip", rb"BZh[1-9](1AY&SY|\x17rE8P)": "bz2", rb"\xfd7zXZ": "lzma"}
_MAPPED_BYTES = 2**25  # a larger file is mapped, and not read into memory
_CHUNK_BYTES = 2**22
# After this much, the size of the whole is projected. The start may compress better than the rest does.
_PROJECTED_AFTER, _DOUBT = 2**27, 1.5


def read_bytes(path: str, members: re.Pattern[str]) -> tuple[Bytes, Source]:
    """The contents of a file, a pipe or standard input. In an archive, `members` matches the table."""
    name = "standard input" if path == "-" else path
    path = from_home(path)
    try:
        if path == "-":
            data: Bytes = _read_limited(sys.stdin.buffer, name)
        else:
            with Path(path).open("rb") as file:
                data = _read_file(file, name)
    except FileNotFoundError as error:
        raise InputError(f"{name}: no such file.", "Check the path and the working directory.") from error
    except OSError as error:
        raise InputError(
            f"{name} cannot be read: {error.strerror}.", "Give the path of a readable file."
        ) from error
    digest = hashlib.sha256()
    for part in pieces(data):
        digest.update(part)
    source = Source(name, path, digest.hexdigest())
    if module := next((module for magic, module in _COMPRESSORS.items() if re.match(magic, data)), None):
        data, source = _decompressed(data, module, name), inside(source, module)
    return _unzipped(data, source, members) if data[:4] == b"PK\x03\x04" else (data, source)


def inside(source: Source, container: str) -> Source:
    outer = source.reading.get("container")
    return replace(source, reading={"container": f"{container} in {outer}" if outer else container})


@contextmanager
def reading(name: str, container: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into an input error."""
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the workbook reader is not an Exception
        raise InputError(
            f"{name} cannot be read as {container}: {str(error)[:200] or type(error).__name__}",
            "The file may be damaged or incomplete. Copy or export it again.",
        ) from error


def _read_file(file: IO[bytes], name: str) -> Bytes:
    size = os.fstat(file.fileno()).st_size
    require_file_size(name, size)
    if size > _MAPPED_BYTES:
        with suppress(OSError):  # not every file system can
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return file.read() if 0 < size <= _MAPPED_BYTES else _read_limited(file, name)


def _read_limited(file: IO[bytes], name: str, whole: Callable[[int], int] = int) -> bytes:
    """`whole` tells from the bytes so far how many there will be at least."""
    contents = io.BytesIO()
    while chunk := file.read(_CHUNK_BYTES):
        contents.write(chunk)
        size = contents.tell()
        require_file_size(name, max(size, whole(size)))
        require_room(size // 4, f"{name}: reading it")  # to grow
    return contents.getvalue()


def _decompressed(data: Bytes, module: str, name: str) -> bytes:
    packed = data if isinstance(data, mmap.mmap) else io.BytesIO(data)
    # gzip ends in its size, modulo 4 GiB. In a file that was cut short, those bytes could be anything.
    stated = int.from_bytes(data[-4:], "little") if module == "gzip" else 0

    def whole(size: int) -> int:
        projected = size * len(data) / packed.tell() if size >= _PROJECTED_AFTER else 0
        return stated if projected / _DOUBT <= stated <= projected * _DOUBT else int(projected / _DOUBT)

    with reading(name, module), import_module(module).open(packed) as file:
        return _read_limited(file, name, whole)


def _unzipped(data: Bytes, source: Source, members: re.Pattern[str]) -> tuple[Bytes, Source]:
    """The one table in an archive. A workbook stays as it is."""
    import zipfile

    with reading(source.name, "a zip archive"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        require_file_size(source.name, sum(member.file_size for member in archive.infolist()))
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if "[Content_Types].xml" in names or "mimetype" in names:
            for name in names:  # the workbook reader allocates a sheet's whole extent at once
                with archive.open(name) as file:
                    if extent := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', file.read(4096)):
                        columns = sum(
                            (letter - 64) * 26**power for power, letter in enumerate(extent[1][::-1])
                        )
                        require_cells(source.name, int(extent[2]), columns, as_objects=True)
            return data, source
        tables = list(filter(members.fullmatch, names))
        if len(tables or names) != 1:
            raise InputError(
                f"{source.name} is an archive with no single table: it holds {listed(names, 4)}.",
                "Pass a QIIME 2 FeatureTable or DistanceMatrix, or unpack the archive and pass one file.",
            )
        with archive.open((tables or names)[0]) as file:
            return _read_limited(file, source.name), inside(source, "qza" if tables else "zip")
