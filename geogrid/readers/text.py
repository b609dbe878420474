"""Text tables: CSV, TSV, space-separated and their kin."""

import io
import re
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from geogrid.errors import InputError, NoPositions, first_line
from geogrid.points import USER
from geogrid.readers import mopsi
from geogrid.readers.frames import Table
from geogrid.readers.layout import SEPARATORS, Layout, find_layout
from geogrid.readers.options import Reading
from geogrid.summary import Summary

HEAD_BYTES = 1 << 21
_SURPLUS = "\0surplus"


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read a text table, with every column as text."""
    data = as_utf8(path.read_bytes(), reading.encoding, summary)
    layout = layout_of(data, reading, summary)
    return parse(data[body_start(data, layout) :], layout, path, layout.skip + 1)


def as_utf8(data: bytes, encoding: str | None, summary: Summary) -> bytes:
    """The same text in UTF-8, with no byte-order mark."""
    if encoding is None and data.isascii() and b"\0" not in data[:HEAD_BYTES]:
        return data
    if encoding is None:
        match = charset_normalizer.from_bytes(
            data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=9
        ).best()
        encoding = match.encoding if match else "utf_8"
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
    rows = _regular(body, layout)
    if rows is None:
        rows = _ragged(body, layout)
    start = first_line_number or 0
    rows.index = pd.RangeIndex(start, start + len(rows), name="line" if first_line_number else None)
    maybe_empty = rows[rows.iloc[:, 0].isna() | rows.iloc[:, 0].str.isspace()]
    empty = maybe_empty.apply(lambda column: column.fillna("").str.strip() == "").all(axis=1)
    if empty.any():
        rows = rows.drop(maybe_empty.index[empty])
    unnamed = [
        name for name in rows if re.fullmatch(r"column_\d+", name) and rows[name].isna().all()
    ]
    rows = mopsi.completed(rows.drop(columns=unnamed) if len(rows) else rows, layout.format, path)
    return Table(rows, layout.format, untyped=True, text=(USER,) * (layout.format == mopsi.ROUTE))


def _regular(body: bytes, layout: Layout) -> pd.DataFrame | None:
    """The fast way, for rows that all have the header's width and no padding."""
    separator = layout.separator
    if separator + " " in body[:HEAD_BYTES].decode(errors="ignore") or (
        separator == " " and re.search(rb"  |\t", body)
    ):
        return None
    try:
        table = csv.read_csv(
            pa.BufferReader(body),
            csv.ReadOptions(column_names=layout.names, block_size=1 << 22),
            csv.ParseOptions(
                delimiter=separator, newlines_in_values=b'"' in body, ignore_empty_lines=False
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(layout.names, pa.large_string()),
                strings_can_be_null=True,
                null_values=[""],
            ),
        )
    except pa.ArrowInvalid:
        return None
    # A quote that is never closed swallows the rest of the file without complaint.
    return None if body.count(b'"') % 2 else table.to_pandas()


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
