"""Text tables: CSV, TSV, space-separated and the like."""

import mmap
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.readers import text
from geogrid.readers.formats import Format, LoadPiece
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.text.layout import Layout

BYTES_PER_PIECE = 32 * 2**20


def _read(path: Path, reading: Reading, summary: Summary) -> Table:
    with path.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    data = text.as_utf8(mapped, reading.encoding, summary)
    return text.parse(data, text.layout_of(data, reading, summary), path, reading)


def _pieces(path: Path, reading: Reading) -> Iterator[LoadPiece]:
    with path.open("rb") as file:
        head = file.read(text.HEAD_BYTES) + file.readline(text.HEAD_BYTES)
    if b"\0" in head:
        raise InputError("cannot cut UTF-16 text into pieces. Save it as UTF-8.", about="dask")
    layout = text.layout_of(text.as_utf8(head, reading.encoding, Summary()), reading, Summary())
    for start in range(0, path.stat().st_size, BYTES_PER_PIECE):
        yield partial(_read_lines, path, layout, reading, start, start + BYTES_PER_PIECE)


def _read_lines(
    path: Path, layout: Layout, reading: Reading, start: int, end: int, summary: Summary
) -> Table:
    """Read the lines that begin from one byte up to another."""
    with path.open("rb") as file:
        end, start = _next_line(file, end), start and _next_line(file, start)
        file.seek(start)
        data = file.read(max(end - start, 0))
    if data.count(b'"') % 2:
        problem = "cannot cut a table whose values hold line breaks. Save it as Parquet."
        raise InputError(problem, about="dask")
    summary.facts["separator"] = text.SEPARATORS[layout.separator]
    data = text.as_utf8(data, reading.encoding, summary)
    return text.parse(data, layout, path, reading, from_top=start == 0)


def _next_line(file: BinaryIO, position: int) -> int:
    file.seek(position - 1)
    return position - 1 + len(file.readline())


FORMAT = Format((".csv", ".tsv", ".tab", ".txt", ".dat"), _read, pieces=_pieces)
