"""Rows that the input itself marks as unusable."""

import re

import numpy as np
import pandas as pd

from geogrid.base.arrays import Mask
from geogrid.base.summary import Summary
from geogrid.points import Points
from geogrid.readers.options import Reading
from geogrid.readers.table import numbers
from geogrid.readers.table.names import is_identifier, is_time_of_fix, is_weight, normalise_name

_GOOD_IF_TRUE = ("visible", "valid", "isvalid")
_FLAG = re.compile(r"visible|(is)?valid|(is|gps|.*marked)?outlier")
_TRUE, _FALSE = ["true", "1", "1.0", "yes", "y", "t"], ["false", "0", "0.0", "no", "n", "no fix"]


def drop_outliers(
    points: Points, roles: dict[str, str], reading: Reading, summary: Summary
) -> Points:
    """Skip flagged fixes. In a table with no times, a flag must be named: it may mean anything."""
    rows = points.rows
    flags = [name for name in rows if _FLAG.fullmatch(normalise_name(name))]
    if "outlier" in reading.off or not any(map(is_time_of_fix, rows)):
        flags = []
    keep = np.ones(len(rows), bool)
    for name in [roles["outlier"]] if "outlier" in roles else flags:
        value, values = pd.factorize(rows[name])
        bad = _FALSE if normalise_name(name) in _GOOD_IF_TRUE else _TRUE
        is_bad = np.append(values.astype("str").str.strip().str.lower().isin(bad), False)[value]
        summary.skip(f"flagged as an outlier by {name}", np.count_nonzero(is_bad & keep))
        keep &= ~is_bad
    return points if keep.all() else points.take(keep)


def without_codes(rows: pd.DataFrame, roles: dict[str, str], reading: Reading) -> pd.DataFrame:
    """Blank the user's codes for no value. An id, or one coordinate alone, may equal a code."""
    if not reading.missing:
        return rows
    ids = {roles.get("user"), roles.get("device"), *filter(is_identifier, rows)}
    names = [name for name in rows.select_dtypes(exclude="geometry") if name not in ids]
    found = {name: _is_code(rows[name], reading.missing) for name in names}
    if (lon := roles.get("lon", "")) in found and (lat := roles.get("lat", "")) in found:
        found[lon] = found[lat] = found[lon] & found[lat]
    rows = rows.copy(deep=False)
    for name in (name for name in found if found[name].any()):
        rows[name] = rows[name].mask(found[name])
    return rows


def _is_code(column: pd.Series, codes: tuple[str, ...]) -> Mask:
    exact = pd.to_numeric(list(codes), errors="coerce")
    with np.errstate(over="ignore"):  # A file may have rounded a code to 32 bits.
        values = [*exact, *exact.astype(np.float32)]
    if column.dtype.kind in "iuf":
        return np.isin(column.to_numpy(np.float64, na_value=np.nan), values)
    text = column.astype("str").str.strip()
    is_number = np.isin(numbers.parse_or_nan(text.str.replace(",", ".")), values)
    return np.asarray(text.isin(codes) | is_number)


def drop_suppressed(points: Points, reading: Reading, summary: Summary) -> Points:
    """Statistical offices write -1, a dash or a code for a count that they withhold."""
    for name in (name for name in points.rows if is_weight(name, reading)):
        column = points.rows[name]
        if reading.decimal and numbers.is_text(column):
            column = numbers.numbers_if_safe(column, None, reading)
            points = points.changed(rows=points.rows.assign(**{name: column}))
        if numbers.is_text(column):
            withheld = column.astype("str").str.strip().isin(["-1", "–"])
            column = numbers.stripped_text(column) if reading.missing else column
        else:
            withheld = column == -1
        if reading.missing:
            withheld |= column.isna()
        if (withheld := withheld.to_numpy(bool, na_value=False)).any():
            summary.skip(f"{name} is suppressed", withheld.sum())
            points = points.take(~withheld)
    return points
