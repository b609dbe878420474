"""Text files: their encoding, and delimited text to a Table."""

import io
import re
from contextlib import suppress
from mmap import mmap
from pathlib import Path
from typing import Any, TypeVar
from xml.etree.ElementTree import Element

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from geogrid.base.arrays import Ints
from geogrid.base.errors import InputError, NoPositions, first_line
from geogrid.base.summary import Summary
from geogrid.readers.guards import parse_xml
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.table.names import find_roles, is_population
from geogrid.readers.table.numbers import is_text
from geogrid.readers.text import mopsi
from geogrid.readers.text.layout import SEPARATORS as SEPARATORS
from geogrid.readers.text.layout import Layout, find_layout

Bytes = TypeVar("Bytes", bytes, bytes | mmap)
HEAD_BYTES = 1 << 21
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 1 << 16
_DECIMAL = r"-?\d+\.\d+"


class BrokenTable(InputError):
    """The text does not parse, as where it ends inside quotes."""


def as_utf8(data: Bytes, encoding: str | None, summary: Summary) -> Bytes:
    """The same text in UTF-8, with no byte-order mark. UTF-8 itself is not copied."""
    if encoding is None and b"\0" not in data[:4]:
        with suppress(pa.ArrowInvalid):
            buffers = pa.py_buffer(np.array([0, len(data)])), pa.py_buffer(data)
            pa.LargeStringArray.from_buffers(1, *buffers).validate(full=True)
            if data.find(b"\0", 0, HEAD_BYTES) >= 0:  # Some loggers pad their fields with these.
                data = data[:].replace(b"\0", b"")
            return data[3:] if data[:3] == b"\xef\xbb\xbf" else data
    if encoding is None:
        fitting = charset_normalizer.from_bytes(data[:], cp_isolation=_ENCODINGS, threshold=9)
        encoding = min((match.encoding for match in fitting), key=_ENCODINGS.index, default="utf_8")
    advice = "If it is a table, give its {encoding}."
    try:
        utf8 = str(data, encoding).removeprefix("\ufeff").encode()
    except (UnicodeError, LookupError) as error:
        problem = f"The file is not {encoding} text ({first_line(error)})."
        raise InputError(problem, advice) from None
    if b"\0" in utf8:
        raise NoPositions("The file is in no format that geogrid reads.", advice)
    if encoding != "utf_8":
        summary.say(f"The text is read as {encoding}.", encoding=encoding)
    return utf8


def read_xml(path: Path, root: str, reading: Reading, summary: Summary) -> Element:
    """An XML file's root element. A declared UTF-8 or UTF-16 is often wrong, so it is ignored."""
    data = path.read_bytes()
    declared = re.match(rb"""\s*<\?xml[^>]*encoding=["'](?i:(?!utf))([\w-]+)""", data)
    encoding = reading.encoding or (declared[1].decode() if declared else None)
    return parse_xml(as_utf8(data, encoding, summary), root)


def layout_of(data: bytes | mmap, path: Path, reading: Reading, summary: Summary) -> Layout:
    """Find the layout at the start of some UTF-8 text."""
    layout = find_layout(data[:HEAD_BYTES].decode(errors="ignore"), path, reading)
    summary.facts["separator"] = SEPARATORS[layout.separator]
    return layout


def parse(data: bytes | mmap, layout: Layout, reading: Reading, *, from_top: bool = True) -> Table:
    """Parse UTF-8 text. Where it starts at the top of its file, rows are indexed by line number."""
    skip = layout.skip * from_top
    start = after_lines(data, skip)
    body, rows = memoryview(data)[start:], None
    quotes = bytes(body).count(b'"') if data.find(b'"', start) >= 0 else 0
    # A quote that is never closed would swallow the rest of the file without an error.
    for kinds in _column_types(body, layout, reading) if quotes % 2 == 0 else ():
        if (rows := _read_regular(body, layout, kinds, quoted=quotes > 0)) is not None:
            break
    rows = _read_ragged(body, layout) if rows is None else rows
    rows.index = pd.RangeIndex(skip + 1, skip + 1 + len(rows), name="line" if from_top else None)
    table = Table(_without_blanks(rows), layout.format, untyped=True, takes=("encoding",))
    return mopsi.apply_layout(table)


def parse_joined(texts: list[bytes], layout: Layout, reading: Reading) -> tuple[Table, Ints]:
    """Parse several files of one layout as one table, and give the number of each row's file."""
    bodies = [text[after_lines(text, layout.skip) :].rstrip(b"\r\n") for text in texts]
    table = parse(b"\n".join([*bodies, b""]), layout, reading, from_top=False)
    lines = [np.count_nonzero(np.frombuffer(body, np.uint8) == ord("\n")) + 1 for body in bodies]
    if table.rows.index.max() != sum(lines):
        raise BrokenTable("The rows are not the lines of the files.")
    return table, np.repeat(np.arange(len(texts)), lines)[table.rows.index - 1]


def after_lines(data: bytes | mmap, n: int) -> int:
    """Where some text goes on after its first lines."""
    above = re.match(rb"(?:[^\r\n]*(?:\r\n|\r|\n|\Z)){%d}" % n, data)
    return above.end() if above else 0


def _column_types(body: memoryview, layout: Layout, reading: Reading) -> list[dict[str, Any]]:
    """The types to try. In a large file, plain coordinates and counts are parsed as numbers."""
    head = bytes(body[:_SAMPLE_BYTES]).rpartition(b"\n")[0]
    if len(body) <= HEAD_BYTES or (sample := _read_regular(head, layout, {})) is None:
        return [{}]
    kinds = {n: pa.int64() for n in sample if is_population(n) and sample[n].str.isdecimal().all()}
    for role, name in find_roles(layout.names, reading).items():
        if role in ("lon", "lat") and sample[name].str.fullmatch(_DECIMAL, na=True).mean() > 0.9:
            kinds[name] = pa.float64()
    return [kinds, {}] if kinds else [{}]


def _without_blanks(rows: pd.DataFrame) -> pd.DataFrame:
    """Drop empty rows, and empty columns that have no name."""
    first = rows.iloc[:, 0]
    if (blank := first.isna() | first.str.isspace() if is_text(first) else first.isna()).any():
        empty = rows[blank].astype("str").apply(lambda column: column.fillna("").str.strip() == "")
        rows = rows.drop(empty.index[empty.all(axis=1)])
    unnamed = [n for n in rows if re.fullmatch(r"column_\d+", n) and rows[n].isna().all()]
    return rows.drop(columns=unnamed) if len(rows) and unnamed else rows


def _read_regular(
    body: bytes | memoryview, layout: Layout, kinds: dict[str, Any], *, quoted: bool = False
) -> pd.DataFrame | None:
    """The fast way, for rows that all have the header's width and no padding."""
    mark = layout.separator
    if f"{mark} ".encode() in bytes(body[:_SAMPLE_BYTES]):
        return None
    if mark == " " and re.search(rb"  |\t", body):
        return None
    types = dict.fromkeys(layout.names, pa.large_string()) | kinds
    with suppress(pa.ArrowInvalid):
        return csv.read_csv(
            pa.BufferReader(body),
            csv.ReadOptions(column_names=layout.names, block_size=1 << 21),
            csv.ParseOptions(delimiter=mark, newlines_in_values=quoted, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=types, strings_can_be_null=True, null_values=[""]),
        ).to_pandas(split_blocks=True)
    return None


def _read_ragged(body: memoryview, layout: Layout) -> pd.DataFrame:
    """Rows may end early, or with spare separators, but a value in a spare field has shifted."""
    spare = [f"\0spare{i}" for i in range(32)]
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
        raise BrokenTable(f"The table is broken: {first_line(error)}.") from None
    remark = rows.iloc[:, 0].str.startswith("#", na=False)
    if (long := np.flatnonzero(rows[spare].notna().any(axis=1) & ~remark)).size:
        raise InputError(
            f"Line {long[0] + layout.skip + 1} has more fields than the {len(layout.names)} that "
            f"the header names. Put quotes around values that hold {SEPARATORS[layout.separator]}."
        )
    return rows[layout.names]
