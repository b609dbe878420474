"""Text tables: CSV, TSV, space-separated and the like."""

import mmap
import re
from collections.abc import Hashable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from geogrid.base.arrays import Ints
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.readers import text
from geogrid.readers.formats import Format, Joiner, LoadPiece, nmea
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.text.layout import Layout

BYTES_PER_PIECE = 32 * 2**20


def _read(path: Path, reading: Reading, summary: Summary) -> Table:
    with path.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if re.match(nmea.FORMAT.start, mapped[:4096], re.S):  # Many loggers name their files .txt.
        return nmea.read(path, reading, summary)
    data = text.as_utf8(mapped, reading.encoding, summary)
    return text.parse(data, text.layout_of(data, path, reading, summary), reading)


def _load(path: Path, reading: Reading, summary: Summary) -> tuple[Hashable, bytes]:
    """The key is the first line without its numbers, and whether any field is padded."""
    data = text.as_utf8(path.read_bytes(), reading.encoding, summary)
    first = data[: text.after_lines(data, 1)].translate(None, b"0123456789.-\r\n")
    padded = b" " in data and any(f"{mark} ".encode() in data for mark in text.SEPARATORS)
    return (first, padded), data


def _join(texts: list[bytes], path: Path, reading: Reading, summary: Summary) -> tuple[Table, Ints]:
    layout = text.layout_of(texts[0], path, reading, summary)
    above = (data[: text.after_lines(data, layout.skip)].splitlines() for data in texts)
    if layout.guessed or len({tuple(lines[-1:]) for lines in above}) > 1:
        raise InputError("The files may have different columns.")
    return text.parse_joined(texts, layout, reading)


def _pieces(path: Path, reading: Reading) -> Iterator[LoadPiece]:
    with path.open("rb") as file:
        head = file.read(text.HEAD_BYTES) + file.readline(text.HEAD_BYTES)
    if b"\0" in head[:4]:
        raise InputError("UTF-16 text cannot be cut into pieces. Save it as UTF-8.")
    head = text.as_utf8(head, reading.encoding, Summary())
    layout, size = text.layout_of(head, path, reading, Summary()), path.stat().st_size
    # Equal sizes, since the checks on a share of the rows could fail on a short last piece.
    step = size // max(round(size / BYTES_PER_PIECE), 1) + 1
    for start in range(0, size, step):
        yield partial(_read_lines, path, layout, reading, start, start + step)


def _read_lines(
    path: Path, layout: Layout, reading: Reading, start: int, end: int, summary: Summary
) -> Table:
    """Read the lines that begin from one byte up to another."""
    with path.open("rb") as file:
        end, start = _next_line(file, end), start and _next_line(file, start)
        file.seek(start)
        data = file.read(max(end - start, 0))
    summary.facts["separator"] = text.SEPARATORS[layout.separator]
    data = text.as_utf8(data, reading.encoding, summary)
    try:
        return text.parse(data, layout, reading, from_top=start == 0)
    except text.BrokenTable:
        problem = "A quoted value is not closed, or holds a line break where the file is cut."
        raise InputError(problem, "Save the table as Parquet, or do without {dask}.") from None


def _next_line(file: BinaryIO, position: int) -> int:
    file.seek(position - 1)
    return position - 1 + len(file.readline())


FORMAT = Format(
    (".csv", ".tsv", ".tab", ".txt", ".dat"), _read, pieces=_pieces, joiner=Joiner(_load, _join)
)
