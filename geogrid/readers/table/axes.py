"""Longitudes and latitudes: in a column each, together in one, or as degrees and minutes apart."""

import re

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.readers.options import Reading
from geogrid.readers.table import names, numbers

_COUNTED_WEST_OR_SOUTH = r"(?i)[\s_(\[°](w|west|s|south)[)\]]?\s*$"
_HEMISPHERES = {"E": ["E", "EAST"], "W": ["W", "WEST"], "N": ["N", "NORTH"], "S": ["S", "SOUTH"]}
_NUMBER = r"(-?\d+\.\d+(?:[eE][+-]?\d+|°? ?[NSEW]\b)?)"


def read_axes(
    rows: pd.DataFrame, lon: str, lat: str, reading: Reading, summary: Summary
) -> tuple[Floats, Floats]:
    """Read the coordinates in two columns, which may be the same one."""
    first, second = _split(rows[lon], reading) if lon == lat else (rows[lon], rows[lat])
    if reading.fallback_crs or (reading.crs and reading.crs.is_projected):
        first, second = numbers.without_thousands(first, second, reading, ask=bool(reading.crs))
    x, y = _axis(first, "EW", summary), _axis(second, "NS", summary)
    if names.normalise_name(lon).endswith("e7"):  # Some store negative ones as unsigned 32 bits.
        x, y = ((axis - 2.0**32 * (axis >= 2**31)) / 1e7 for axis in (x, y))
    parts = [names.angle_parts(list(rows), name) for name in (lon, lat)]
    if all(len(own) > 1 for own in parts):
        x, y = (_with_minutes(axis, rows[own], summary) for axis, own in zip((x, y), parts))
    if all(_has_unread_part(rows, own) for own in parts):
        raise InputError(
            f"Columns {lon!r} and {lat!r} hold whole numbers, and columns beside them may hold "
            "the rest. Rename minutes and seconds after their degrees: lat_deg, lat_min, lat_sec."
        )
    east, north = _signs(rows, parts[0], "EW"), _signs(rows, parts[1], "NS")
    if east is not None and north is not None:
        summary.say("The columns beside the coordinates give their hemispheres.")
        x, y = np.abs(x) * east, np.abs(y) * north
    elif len(parts[0]) > 1 and (east is not None or north is not None):
        raise InputError(
            f"Only one of {lon!r} and {lat!r} has its hemisphere in a column. Give both: "
            "one column of E or W, and one of N or S."
        )
    return x, y


def _split(column: pd.Series, reading: Reading) -> tuple[pd.Series, pd.Series]:
    """The longitudes and latitudes of a column that has both."""
    name, text = str(column.name), column.astype("str")
    # An address may come before the position, and a height after it.
    if (several := text.str.contains(r"\d\.\d+(?:[^\d.eE]+[\d.]+){3}")).any():
        raise InputError(
            f"Column {name!r} holds several positions in one row: {text[several].iloc[0][:60]}"
            "... Save the table with one row for each position, or with a column of WKT lines."
        )
    pair = text.str.extract(f"{_NUMBER}°?[,; ]+{_NUMBER}")
    a, b = (pair[i].rename(name) for i in (0, 1))
    shown = set()
    for order, lon in (("lonlat", a), ("latlon", b)):
        beyond = pd.to_numeric(lon, errors="coerce").abs().between(90, 180, "right")
        if (beyond | lon.str.endswith(("E", "W"), na=False)).sum() > lon.count() / 2:
            shown.add(order)
    is_wkt = text.head(200).str.contains("(?i)POINT").any()
    order = reading.order or ("lonlat" if is_wkt else names.order_in_name(name))
    if not order and len(shown := reading.shown(f"{name}: order", shown)) != 1:
        plain = "NAME" if re.search("[{}]", name) else name  # Advice is a template.
        raise InputError(
            f"Column {name!r} does not show whether the latitude or the longitude comes first.",
            f"Give {{columns:latlon={plain}}} or {{columns:lonlat={plain}}}.",
        )
    return (a, b) if (order or next(iter(shown))) == "lonlat" else (b, a)


def _axis(column: pd.Series, hemispheres: str, summary: Summary) -> Floats:
    values, name = numbers.degrees(column, hemispheres), str(column.name)
    gaps = np.isnan(values)
    if gaps.any() and len(unread := numbers.stripped_text(column[gaps]).dropna()):
        problem = f"Column {name!r} holds {unread.iloc[0][:60]!r}, which is no coordinate."
        if len(unread) > np.count_nonzero(~gaps):
            raise InputError(problem, names.NAME_THEM + " If they are not degrees, give {crs} too.")
        summary.say(problem)
    if re.search(_COUNTED_WEST_OR_SOUTH, name) and not re.search("(?i)e.w|n.s", name[-5:]):
        summary.say(
            f"Column {name!r} counts towards the {'west' if 'W' in hemispheres else 'south'}."
        )
        return values if (values < 0).any() else -values
    return values


def _has_unread_part(rows: pd.DataFrame, parts: list[str]) -> bool:
    """Whether a coordinate ends in whole numbers, beside numbers with its name or with none."""
    own = names.of_same_axis(list(rows), parts[0])
    beside = [n for n in _beside(rows, parts) if n in own or re.match("column_|Unnamed", str(n))]
    if not beside or len(parts) == 3:
        return False
    last, *others = (numbers.degrees(rows[n].head(200), "NSEW") for n in (parts[-1], *beside))
    return bool(
        (last % 1 == 0).any() and not (last % 1 > 0).any() and (np.abs(others) <= 180).any()
    )


def _beside(rows: pd.DataFrame, parts: list[str]) -> list[str]:
    columns = list(rows)
    return columns[columns.index(parts[-1]) + 1 :][:1] + columns[: columns.index(parts[0])][-1:]


def _with_minutes(degrees: Floats, parts: pd.DataFrame, summary: Summary) -> Floats:
    """Add minutes and seconds to whole degrees. The sign may stand on any part, as in -0, 30."""
    if not (whole := degrees % 1 == 0).any():
        return degrees
    summary.say(f"Columns {', '.join(parts)} are read together, as degrees and their parts.")
    text = parts.astype("str").apply(lambda part: part.str.strip(" '′\"″"))
    negative = text.apply(lambda part: part.str.startswith(("-", "−"), na=False)).any(axis=1)
    rest = np.abs([numbers.degrees(text[name], "") for name in parts.columns[1:]])
    rest = np.where(text.iloc[:, 1:].fillna("").T == "", 0, np.where(rest <= 60, rest, np.nan))
    size = np.abs(degrees) + rest.T @ [1 / 60, 1 / 3600][: len(rest)]
    return np.where(whole, np.where(negative | (degrees < 0), -size, size), degrees)


def _signs(rows: pd.DataFrame, parts: list[str], letters: str) -> Floats | None:
    """The signs in a column of E and W, or N and S, beside a coordinate or named after it."""
    plus, minus = (_HEMISPHERES[letter] for letter in letters)
    for name in _beside(rows, parts) + names.of_same_axis(list(rows), parts[0]):
        head = {text.upper() for text in numbers.sample(rows[name], 20)}
        if head and head <= {*plus, *minus}:
            return np.where(numbers.stripped_text(rows[name]).str.upper().isin(minus), -1.0, 1.0)
    return None
