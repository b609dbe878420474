"""Whether files that were joined into one table are read as each would be alone.

A file's values decide how it is read: whether a column holds numbers or codes, what 1.234 means,
the order of dates and the unit of times. Files whose values have the same forms decide alike.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from geogrid.base.arrays import Ints, Mask
from geogrid.base.messages import Message
from geogrid.base.summary import Summary
from geogrid.points import Points
from geogrid.readers.options import Reading
from geogrid.readers.table import TOTAL, names
from geogrid.readers.table.numbers import is_text, stripped_text
from geogrid.readers.table.quality import without_codes
from geogrid.readers.table.time_column import TIME_LIKE
from geogrid.readers.table.traces import ZONE_TAKEN

# The forms of values. A column has the highest among its values, and any other text is higher yet.
_FORMS = {
    "blank": "",
    "whole": r"-?(0|[1-9]\d{0,14})",
    "point or thousands": r"[+-]?[1-9]\d{0,2}\.\d{3}",
    "comma or thousands": r"[+-]?[1-9]\d{0,2},\d{3}",
    "point": r"[+-]?((0|[1-9]\d*)?\.\d*|[\d.]+[eE][+-]?\d+)",
    "comma": r"[+-]?(0|[1-9]\d*)?,\d*",
    "long code": r"-?[1-9]\d{15,}",
    "other number": "[+−-]?[1-9]\\d{0,2}([.,'’ \u00a0\u202f\u2009]\\d{3})*([.,]\\d+)?",
    "hemisphere": "[NSEWnsew]",
}
_BLANK, _WHOLE, _POINT_OR_THOUSANDS, _COMMA_OR_THOUSANDS = range(4)
_AS_ONES = bytes.maketrans(b"0123456789", b"1" * 10)
_OVER_12 = r"(1[3-9]|[23]\d)[./-]"
_DATE_ORDERS = (rf"\s*{_OVER_12}", rf"\s*\d\d?[./-] ?{_OVER_12}")


def groups_alike(rows: pd.DataFrame, file: Ints, n_files: int, reading: Reading) -> Ints:
    """A number from 0 for each file, which those share whose values have the same forms."""
    if not (sizes := np.bincount(file, minlength=n_files)).all():
        return _each_alone(sizes == 0)
    traits = [np.zeros(n_files, int)]
    for _, column in without_codes(rows, {}, reading).select_dtypes(exclude="geometry").items():
        traits += _traits(column, sizes, reading)
    return np.unique(np.column_stack(traits), axis=0, return_inverse=True)[1].ravel()


def _each_alone(chosen: Mask) -> Ints:
    return np.where(chosen, np.arange(len(chosen)) + 1, 0)


def _traits(column: pd.Series, sizes: Ints, reading: Reading) -> Iterator[Ints]:
    """All that decides how a column is read, as numbers for each file."""
    starts = np.cumsum(sizes) - sizes

    def highest(values: ArrayLike) -> Ints:
        return np.maximum.reduceat(np.asarray(values), starts)

    if not is_text(column):
        yield highest(column.notna())
        return
    shapes, shape = _shapes(column)
    fits = [shapes.str.fullmatch(pattern) for pattern in _FORMS.values()]
    forms = np.select(fits, range(len(_FORMS)), len(_FORMS)).astype(np.int8)
    yield (top := highest(form := forms[shape]))
    # Whole numbers beside 1.234 make it unclear, and a gap among whole numbers keeps codes as text.
    yield highest(form == _WHOLE) & np.isin(top, (_POINT_OR_THOUSANDS, _COMMA_OR_THOUSANDS))
    yield highest(form == _BLANK) & (top == _WHOLE)
    last = column.array[starts + sizes - 1].tolist()
    yield _each_alone(np.array([bool(TOTAL.fullmatch(str(value))) for value in last]))

    has_times = shapes[forms == len(_FORMS)].str.contains(TIME_LIKE.pattern).any()
    if not (reading.times and (has_times or _is_named_time(str(column.name), reading))):
        return
    # A column with many gaps may give way to another.
    yield _each_alone((np.add.reduceat(form == _BLANK, starts) > sizes / 10) & (top != _BLANK))
    # The first digits tell seconds from milliseconds, and a year from a day.
    digits = (shapes.str.len() - shapes.str.lstrip("01").str.len()).clip(2, 99).to_numpy(np.int8)
    yield highest(digits[shape])
    yield highest(shapes.str.contains(r"\d:|\d[ T]\d").to_numpy()[shape])
    if shapes.str.match(r"\d\d?[./-] ?\d\d?[./-]").any():
        yield from (highest(column.str.match(order)) for order in _DATE_ORDERS)


def _shapes(column: pd.Series) -> tuple[pd.Series, Ints]:
    """The few distinct values that are left with digits as 1, and which of them each row has."""
    text = pa.chunked_array(pa.array(column.fillna(""), pa.large_string())).combine_chunks()
    _, ends, data = text.buffers()
    offsets = np.frombuffer(ends, np.int64)[text.offset :][: len(text) + 1]
    own = np.frombuffer(data, np.uint8)
    same = np.frombuffer(bytearray(data).translate(_AS_ONES), np.uint8)
    # A zero in front shows a code, or a number below 1.
    first = offsets[:-1][np.diff(offsets) > 0]
    first = np.minimum(first + (own[first] == ord("-")), len(own) - 1)
    same[first[own[first] == ord("0")]] = ord("0")
    found = pa.LargeStringArray.from_buffers(len(text), pa.py_buffer(offsets), pa.py_buffer(same))
    found = found.dictionary_encode()
    return stripped_text(found.dictionary.to_pandas()).fillna(""), found.indices.to_numpy()


def _is_named_time(name: str, reading: Reading) -> bool:
    given = [*(reading.named.get(role) for role in ("time", "date", "end")), *reading.listed[2:3]]
    is_given = name.lower() in (str(one).lower() for one in given)
    return is_given or names.time_rank(name) < names.NO_HINT or names.is_end(name)


def holds_for_each_file(points: Points, sizes: Ints, reading: Reading, summary: Summary) -> bool:
    """Whether reading met nothing that a file must answer for alone. ``sizes`` are rows kept."""
    if any(note != Message(ZONE_TAKEN.format(reading.input_timezone)) for note in summary.notes):
        return False
    columns = points.about.columns
    if "position out of range" in summary.skipped or "wkt" in columns:
        return False
    if "lon" in columns and columns["lon"] == columns["lat"]:  # Values may decide their order.
        return False
    if not points.crs.is_geographic and (np.abs(points.x) <= 360).any():
        return False
    if (time := columns.get("time")) is None:
        return True
    # Numbers with no name are times only if in order, and two columns of times must agree.
    rivals = [n for n in points.rows if names.time_rank(n) == names.time_rank(time) < names.NO_HINT]
    is_clear = len(rivals) < 2 and (_is_named_time(time, reading) or is_text(points.rows[time]))
    return is_clear and bool(points.about.has_clock or sizes.max() > 2)
