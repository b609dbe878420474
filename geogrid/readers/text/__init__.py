"""Text tables: CSV, TSV, space-separated and their kin."""

import io
import mmap
import re
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from geogrid.base.errors import InputError, NoPositions, first_line
from geogrid.base.summary import Summary
from geogrid.points import USER
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.table.names import find_roles, is_population
from geogrid.readers.table.numbers import is_text
from geogrid.readers.text import mopsi
from geogrid.readers.text.layout import SEPARATORS, Layout, find_layout

HEAD_BYTES = 1 << 21
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 1 << 16
_SURPLUS = "\0surplus"


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read a text table."""
    if (
        reading.encoding is None
        and path.stat().st_size > HEAD_BYTES
        and (table := _large_and_plain(path, reading, summary))
    ):
        return table
    data = as_utf8(path.read_bytes(), reading.encoding, summary)
    layout = layout_of(data, reading, summary)
    return parse(data[body_start(data, layout) :], layout, path, layout.skip + 1)


def _large_and_plain(path: Path, reading: Reading, summary: Summary) -> Table | None:
    """The fastest way: UTF-8 where it lies on disk, with coordinates and counts as numbers."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        head, quoted = data[: data.rfind(b"\n", 0, HEAD_BYTES) + 1], data.find(b'"') >= 0
    if quoted or not head or b"\0" in head:
        return None
    layout = layout_of(as_utf8(head, None, Summary()), reading, summary)
    start, roles = body_start(head, layout), find_roles(layout.names, reading)
    sample = _regular(head[start : start + _SAMPLE_BYTES].rpartition(b"\n")[0], layout, {})
    if sample is None or not all(name.isascii() for name in layout.names):
        return None
    kinds = {
        name: pa.int64()
        for name in layout.names
        if is_population(name) and sample[name].str.isdecimal().all()
    }
    for name in (roles[role] for role in ("lon", "lat") if role in roles):
        if sample[name].str.fullmatch(r"-?\d+\.\d+", na=True).mean() > 0.9:
            kinds[name] = pa.float64()
    with pa.memory_map(str(path)) as source:
        rows = _regular(source.read_buffer()[start:], layout, kinds)
    return None if rows is None else _to_table(rows, layout, path, layout.skip + 1)


def as_utf8(data: bytes, encoding: str | None, summary: Summary) -> bytes:
    """The same text in UTF-8, with no byte-order mark."""
    if encoding is None and data.isascii() and b"\0" not in data[:HEAD_BYTES]:
        return data
    if encoding is None:
        fitting = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=9)
        encoding = min((match.encoding for match in fitting), key=_ENCODINGS.index, default="utf_8")
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
        data = text.encode()
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"The file is not {encoding} text ({first_line(error)}). If it is a table, give its"
            " --encoding."
        ) from None
    if "\0" in text:
        raise NoPositions(
            "The file is in no format that geogrid reads. If it is a table, give its --encoding."
        )
    if encoding != "utf_8":
        summary.say(f"The text is read as {encoding}.", encoding=encoding)
    return data


def layout_of(data: bytes, reading: Reading, summary: Summary) -> Layout:
    """Find the layout at the start of some UTF-8 text."""
    layout = find_layout(data[:HEAD_BYTES].decode(errors="ignore"), reading)
    summary.facts["separator"] = SEPARATORS[layout.separator]
    return layout


def body_start(data: bytes, layout: Layout) -> int:
    """Where the first row of data begins."""
    above = re.match(rb"(?:[^\r\n]*(?:\r\n|\r|\n|\Z)){%d}" % layout.skip, data)
    return above.end() if above else 0


def parse(body: bytes, layout: Layout, path: Path, first_line_number: int | None) -> Table:
    """Parse rows of data. They are indexed by line number, if that of the first is known."""
    # A quote that is never closed would swallow the rest of the file without complaint.
    quotes = body.count(b'"')
    rows = None if quotes % 2 else _regular(body, layout, {}, quoted=quotes > 0)
    return _to_table(
        _ragged(body, layout) if rows is None else rows, layout, path, first_line_number
    )


def _to_table(
    rows: pd.DataFrame, layout: Layout, path: Path, first_line_number: int | None
) -> Table:
    start = first_line_number or 0
    rows.index = pd.RangeIndex(start, start + len(rows), name="line" if first_line_number else None)
    first = rows.iloc[:, 0]
    if (blank := first.isna() | first.str.isspace() if is_text(first) else first.isna()).any():
        empty = rows[blank].astype("str").apply(lambda column: column.fillna("").str.strip() == "")
        rows = rows.drop(empty.index[empty.all(axis=1)])
    unnamed = [
        name for name in rows if re.fullmatch(r"column_\d+", name) and rows[name].isna().all()
    ]
    rows = mopsi.apply_layout(
        rows.drop(columns=unnamed) if len(rows) else rows, layout.format, path
    )
    return Table(rows, layout.format, untyped=True, text=(USER,) * (layout.format == mopsi.ROUTE))


def _regular(
    body: Any, layout: Layout, kinds: dict[Any, Any], *, quoted: bool = False
) -> pd.DataFrame | None:
    """The fast way, for rows that all have the header's width and no padding."""
    separator = layout.separator
    if separator.encode() + b" " in bytes(body[:_SAMPLE_BYTES]) or (
        separator == " " and re.search(rb"  |\t", body)
    ):
        return None
    try:
        table = csv.read_csv(
            pa.BufferReader(body),
            csv.ReadOptions(column_names=layout.names, block_size=1 << 21),
            csv.ParseOptions(
                delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(layout.names, pa.large_string()) | kinds,
                strings_can_be_null=True,
                null_values=[""],
            ),
        )
    except pa.ArrowInvalid:
        return None
    return table.to_pandas(split_blocks=True)


def _ragged(body: bytes, layout: Layout) -> pd.DataFrame:
    """Rows may end early, or with spare separators, but a value in a spare field has shifted."""
    spare = [f"{_SURPLUS}{i}" for i in range(32)]
    try:
        rows = pd.read_csv(
            io.BytesIO(body),
            sep=r"\s+" if layout.separator == " " else layout.separator,
            names=layout.names + spare,
            index_col=False,
            dtype=dict.fromkeys(layout.names, "str") | dict.fromkeys(spare, "category"),
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
    except ValueError as error:
        raise InputError(f"The table is broken: {first_line(error)}.") from None
    remark = rows.iloc[:, 0].str.startswith("#", na=False)
    if (long := np.flatnonzero(rows[spare].notna().any(axis=1) & ~remark)).size:
        raise InputError(
            f"Line {long[0] + layout.skip + 1} has more fields than the {len(layout.names)} that "
            f"the header names. Put quotes around values that hold {SEPARATORS[layout.separator]}."
        )
    return rows[layout.names]
