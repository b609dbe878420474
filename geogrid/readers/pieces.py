"""Parquet and CSV files as pieces that can each be read alone, in any process."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.points import Points
from geogrid.readers import text
from geogrid.readers.files import (
    PathLike,
    distinct_paths,
    errors_naming_file,
    existing_path,
    files_in,
)
from geogrid.readers.formats import READERS, parquet, reader_for
from geogrid.readers.options import Reading
from geogrid.readers.table import Table, to_points
from geogrid.readers.table.names import is_population
from geogrid.readers.text.layout import SEPARATORS, Layout

ROWS_PER_PIECE = 1_000_000
BYTES_PER_PIECE = 32 * 2**20

Piece = Callable[[], tuple[Points, Summary]]


def pieces_of(names: Sequence[PathLike], reading: Reading, summary: Summary) -> list[Piece]:
    """Plan the reading of files and folders. Only their first bytes are read now."""
    files: list[Path] = []
    for path in map(existing_path, distinct_paths(names)):
        if not path.is_dir():
            files.append(path)
            continue
        # Names such as _SUCCESS and _metadata are Spark's and Dask's own bookkeeping.
        for file in (file for file in files_in(path) if not file.name.startswith("_")):
            if file.suffix.lower() in (*READERS, ".gz", ".zip", ""):
                files.append(file)
            else:
                summary.strays.append(file.name)
    pieces: list[Piece] = []
    for file in files:
        with errors_naming_file(file):
            reader = reader_for(file)
            if reader not in (parquet.read, text.read):
                raise InputError("--dask reads Parquet and CSV files that are not packed.")
            plan = _parquet_tables if reader is parquet.read else _text_tables
            pieces += [
                partial(_read, file, table, reading) for table in plan(file.resolve(), reading)
            ]
    if not pieces:
        raise InputError("The input has no rows.")
    summary.facts["files"] = len(files)
    return pieces


def _read(file: Path, load: Callable[[Summary], Table], reading: Reading) -> tuple[Points, Summary]:
    summary = Summary()
    with errors_naming_file(file):
        table = load(summary)
        if table.untyped:  # Pieces must agree on their types, so only weights become numbers.
            weight = str(reading.weight).lower()
            names = [
                name for name in table.rows if not (is_population(name) or name.lower() == weight)
            ]
            table = table._replace(text=tuple(names))
        return to_points(table, reading, summary), summary


def _parquet_tables(path: Path, reading: Reading) -> Iterator[Callable[[Summary], Table]]:
    about = pq.read_metadata(pa.OSFile(str(path)))
    groups, rows = [], 0
    for group in range(about.num_row_groups):
        groups.append(group)
        rows += about.row_group(group).num_rows
        if rows >= 0.9 * ROWS_PER_PIECE or group == about.num_row_groups - 1:
            yield partial(_row_groups, path, groups)
            groups, rows = [], 0


def _row_groups(path: Path, groups: list[int], summary: Summary) -> Table:
    with pa.OSFile(str(path)) as handle:
        return parquet.from_arrow(pq.ParquetFile(handle).read_row_groups(groups, use_threads=False))


def _text_tables(path: Path, reading: Reading) -> Iterator[Callable[[Summary], Table]]:
    with path.open("rb") as file:
        head = file.read(text.HEAD_BYTES) + file.readline(text.HEAD_BYTES)
    if b"\0" in head:
        raise InputError("--dask cannot cut UTF-16 text into pieces. Save it as UTF-8.")
    layout = text.layout_of(text.as_utf8(head, reading.encoding, Summary()), reading, Summary())
    first = text.body_start(head, layout) or 3 * head.startswith(b"\xef\xbb\xbf")
    for start in range(first, path.stat().st_size, BYTES_PER_PIECE):
        yield partial(_lines, path, layout, reading, start, start + BYTES_PER_PIECE, start == first)


def _lines(
    path: Path,
    layout: Layout,
    reading: Reading,
    start: int,
    end: int,
    first: bool,
    summary: Summary,
) -> Table:
    """Read the lines that begin from one byte up to another."""
    with path.open("rb") as file:
        end, start = _next_line(file, end), start if first else _next_line(file, start)
        file.seek(start)
        body = file.read(max(end - start, 0))
    if body.count(b'"') % 2:
        raise InputError(
            "--dask cannot cut a table whose values hold line breaks. Save it as Parquet."
        )
    summary.facts["separator"] = SEPARATORS[layout.separator]
    body = text.as_utf8(body, reading.encoding, summary)
    return text.parse(body, layout, path, layout.skip + 1 if first else None)


def _next_line(file: BinaryIO, position: int) -> int:
    file.seek(position - 1)
    return position - 1 + len(file.readline())
