"""Bytes to lines of cells: the encoding, the separator and the quotes."""

import codecs
import csv
import mmap
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from kerdaa_cli.data.limits import require_room
from kerdaa_cli.errors import InputError

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}
PROBED_LINES = 40
_QUOTED = "\0"  # stands for a separator inside a cell. No text holds it.
_HEAD_BYTES = 200
_LONG_LINE = 3000  # bytes, from which NumPy counts separators faster
_WINDOW = 2**24  # how much of a mapped file stays in memory
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_BYTES_PER_LINE = 700  # with the name that it gives a feature or a sample

Bytes = bytes | mmap.mmap


class Line(NamedTuple):
    """A row without its quotes. Only its first cells are copied, so a large file is not held as text."""

    number: int
    head: str
    width: int
    data: Bytes = b""
    start: int = 0  # of the rest in `data`, at a separator
    end: int = 0  # or 0, if the head is all of it

    @property
    def text(self) -> str:
        return self.head + piece(self.data, self.start, self.end).decode() if self.end else self.head


def release(data: Bytes) -> None:
    """Hand back the pages of a mapped file. They come again when they are read."""
    if isinstance(data, mmap.mmap) and hasattr(data, "madvise"):
        data.madvise(mmap.MADV_DONTNEED)


def piece(data: Bytes, start: int, end: int) -> bytes:
    """Some bytes of a file, of which only a window stays in memory as reading moves on."""
    if start // _WINDOW != end // _WINDOW:
        release(data)
    return data[start:end]


def pieces(data: Bytes) -> Iterator[bytes]:
    step = _WINDOW // 16
    return (piece(data, start, start + step) for start in range(0, len(data), step))


def line_of(number: int, cells: Iterable[str], joiner: str) -> Line:
    escaped = [cell.replace(joiner, _QUOTED) for cell in cells]
    return Line(number, joiner.join(escaped), len(escaped))


def cell_of(text: str, joiner: str) -> str:
    return text.replace(_QUOTED, joiner).strip()


def cells_of(text: str, joiner: str) -> list[str]:
    if _QUOTED in text:
        return [cell_of(cell, joiner) for cell in text.split(joiner)]
    return list(map(str.strip, text.split(joiner)))


def split_lines(data: Bytes, name: str) -> tuple[list[Line], str, str]:
    """The rows, what stands between their cells, and the file's separator."""
    data = _as_utf8(data, name)
    texts = (data[start:end].decode() for _, start, end in _spans(data))
    separator = _separator(list(islice(filter(str.strip, texts), PROBED_LINES)))
    joiner = "\t" if separator == " " else separator
    mark, spans, lines = joiner.encode(), _spans(data), []
    for number, start, end in spans:
        raw = piece(data, start, end)
        quote = raw.rfind(b'"')
        cut = raw.find(mark, max(quote, _HEAD_BYTES))
        if cut < 0 or separator == " " or (quote >= 0 and raw.count(b'"') % 2):
            cut = len(raw)
        head = raw[:cut].decode()
        if quote >= 0 or separator == " ":
            following = (data[first:last].decode() for _, first, last in spans)
            head = line_of(number, _unquoted(head, following, separator, name, number), joiner).head
        width = (
            head.count(joiner)
            + 1
            + (raw.count(mark, cut) if len(raw) < _LONG_LINE else _count(raw, mark, cut))
        )
        lines.append(Line(number, head, width, data, start + cut, end if cut < len(raw) else 0))
        if not len(lines) % 100_000:
            require_room(100_000 * _BYTES_PER_LINE, f"{name}: reading its lines")
    return lines, joiner, separator


def _count(raw: bytes, mark: bytes, start: int) -> int:
    return int(np.count_nonzero(np.frombuffer(raw, np.uint8)[start:] == mark[0]))


def _as_utf8(data: Bytes, name: str) -> Bytes:
    """The text in UTF-8, with a line feed at the end of each line. Most files are that already."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        ready = all("\0" not in decoder.decode(part) for part in pieces(data)) and not decoder.decode(
            b"", True
        )
    except UnicodeDecodeError:
        ready = False
    if not ready:
        from charset_normalizer import from_bytes

        require_room(6 * len(data), f"{name}: decoding it")
        text = from_bytes(bytes(data), cp_isolation=_ENCODINGS, threshold=1).best()
        if text is None or "\0" in str(text):
            raise InputError(
                f"{name} is not text in UTF-8, UTF-16 or Windows-1252.",
                'Save it as UTF-8 text ("CSV UTF-8" in Excel), xlsx, Parquet or BIOM.',
            )
        data = str(text).encode()
    if re.search(rb"\r[^\n]", data[: _WINDOW // 16]):
        return bytes(data).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


def _spans(data: Bytes) -> Iterator[tuple[int, int, int]]:
    """Each line's number, start and end."""
    number, start = 1, len(codecs.BOM_UTF8) if data[:3] == codecs.BOM_UTF8 else 0
    while start < len(data):
        end = data.find(b"\n", start)
        end = len(data) if end < 0 else end
        yield number, start, end - (end > start and data[end - 1] == ord("\r"))
        number, start = number + 1, end + 1


def _unquoted(text: str, following: Iterator[str], separator: str, name: str, number: int) -> list[str]:
    """The cells of a line, and of those that follow it while a quote is open."""
    if text.startswith("# "):  # a quote in a comment opens no cell
        text = text.replace('"', "")
    lines = (line.strip(" ") + "\n" for line in chain([text], following))
    try:
        cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        if any(cell.count(separator) >= len(cells) for cell in cells if "\n" in cell):
            raise csv.Error
    except csv.Error as error:
        raise InputError(
            f"{name}: a quote on line {number} is never closed.", "Close or remove it."
        ) from error
    return cells


def _separator(lines: list[str]) -> str:
    """The separator that gives the most lines the same number of cells, give or take one."""
    probe = [re.sub(r'"[^"]*"', "q", line) for line in lines]
    # The last of the leading comments may be the header.
    start = next((position for position, line in enumerate(probe) if not line.startswith("#")), 0)
    plain = [line for line in probe if not line.startswith("#")] or probe
    probe = [*probe[max(0, start - 1) : start], *plain]
    if 2 * sum("\t" in line for line in plain) >= len(plain):
        return "\t"

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in probe if separator in line)
        return max((counts[count - 1] + counts[count] + counts[count + 1] for count in counts), default=0)

    # Names and titles are full of spaces, so those separate only where nothing else does.
    best = max("\t;,|", key=agreement)
    return best if 2 * agreement(best) >= min(len(probe), agreement(" ")) else " "
