"""Skip rows that are not on Earth or are marked as unusable, or say why all rows look misread."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from geogrid.base.arrays import Mask
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.earth.crs import crs_name
from geogrid.points import Points
from geogrid.readers.options import Reading
from geogrid.readers.table import numbers
from geogrid.readers.table.names import (
    is_identifier,
    is_time_of_fix,
    is_weight,
    normalise_name,
    order_in_name,
)

_GOOD_IF_TRUE = ("visible", "valid", "isvalid")
_FLAG = re.compile(r"visible|(is)?valid|(is|gps|.*marked)?outlier")
_TRUE, _FALSE = ["true", "1", "1.0", "yes", "y", "t"], ["false", "0", "0.0", "no", "n", "no fix"]


def drop_invalid_positions(
    points: Points, reading: Reading, roles: dict[str, str], summary: Summary
) -> Points:
    """Keep the rows that have a position on Earth, and that lie in the box if one is given."""
    if points.crs.is_geographic and not reading.bbox and _all_on_earth(points):
        return points
    keep = np.isfinite(points.x) & np.isfinite(points.y)
    summary.skip("no position", len(points) - np.count_nonzero(keep))
    if points.areas is None:  # Receivers with no fix, and geocoders with no match, write 0, 0.
        summary.skip("position 0, 0", np.count_nonzero(zero := (points.x == 0) & (points.y == 0)))
        keep &= ~zero
    if points.crs.is_geographic:
        possible = (np.abs(points.y) <= 90) & (points.x >= -180) & (points.x <= 360)
        if (keep & ~possible).any():
            _refuse_if_misread(points, keep, possible, roles, reading)
        points, possible = _wrap_longitudes(points, possible, summary)
    else:
        possible = np.isfinite(points.lonlat[0]) & (np.abs(points.lonlat[1]) <= 90)
        if np.count_nonzero(keep & ~possible) > np.count_nonzero(keep) / 2:
            name = crs_name(points.crs)
            raise InputError(f"Most coordinates lie outside {name}.", "Check {crs}.")
        if reading.crs:
            _refuse_if_degrees(points, keep, roles)
    summary.skip("position out of range", np.count_nonzero(keep & ~possible))
    keep &= possible
    if reading.bbox:
        inside = in_box(points, reading.bbox)
        summary.filtered += int(np.count_nonzero(keep & ~inside))
        keep &= inside
    return points if keep.all() else points.take(keep)


def in_box(points: Points, box: tuple[float, float, float, float]) -> Mask:
    """Which points lie in a box in WGS84, which may cross 180°."""
    (west, south, east, north), (lon, lat) = box, points.lonlat
    between = (lon >= west) & (lon <= east) if west <= east else (lon >= west) | (lon <= east)
    return between & (lat >= south) & (lat <= north)


def _all_on_earth(points: Points) -> bool:
    x, y = points.x, points.y
    on_earth = len(x) and -180 <= x.min() <= x.max() <= 180 and -90 <= y.min() <= y.max() <= 90
    return bool(on_earth and not (x == 0).any())


def _wrap_longitudes(points: Points, possible: Mask, summary: Summary) -> tuple[Points, Mask]:
    beyond = (points.x > 180) & possible
    if not beyond.any():
        return points, possible
    # Beside negative longitudes, a few over 180 are faults or codes for "unknown".
    if np.count_nonzero(points.x < 0) > np.count_nonzero(beyond) and points.areas is None:
        return points, possible & ~beyond
    summary.say("Longitudes of 0 to 360 are taken to -180 to 180.")
    return replace(points, x=np.where(beyond, points.x - 360, points.x)), possible


def _refuse_if_misread(
    points: Points, given: Mask, possible: Mask, roles: dict[str, str], reading: Reading
) -> None:
    wrong = np.flatnonzero(given & ~possible)
    share = len(wrong) / np.count_nonzero(given)
    x, y = points.x[wrong[0]], points.y[wrong[0]]
    fits_swapped = (np.abs(points.x) <= 90) & (points.y >= -180) & (points.y <= 360)
    if share > 0.01 and fits_swapped[wrong].all() and fits_swapped[given].mean() > 0.99:
        problem = f"Latitude {y:g} with longitude {x:g} is impossible: the columns look swapped."
        if "lon" not in roles:
            raise InputError(problem, "Swap the axes where the file was made.")
        if roles["lon"] == roles["lat"]:
            was_lonlat = (reading.order or order_in_name(roles["lon"])) == "lonlat"
            others = [f"{r}={name}" for r, name in reading.named.items() if r not in ("lon", "lat")]
            both = f"{'latlon' if was_lonlat else 'lonlat'}={roles['lon']}"
            raise InputError(problem, "Give {columns}.", columns=",".join([both, *others]))
        swap = {roles["lon"]: roles["lat"], roles["lat"]: roles["lon"]}
        swapped = {} if reading.listed else {"lon": roles["lat"], "lat": roles["lon"]}
        pairs = reading.named | swapped
        items = [swap.get(item, item) for item in reading.listed] + [*map("=".join, pairs.items())]
        raise InputError(problem, "Give {columns}.", columns=",".join(items))
    if share > 0.5:
        raise InputError(
            f"Coordinates such as {x:.10g}, {y:.10g} are not degrees.",
            "If they are metres or feet, give the EPSG code that the publisher states, with {crs}."
            " If they are scaled degrees, or degrees and minutes run together, convert them first.",
        )


def _refuse_if_degrees(points: Points, given: Mask, roles: dict[str, str]) -> None:
    """Degrees taken for metres would put a whole country beside the CRS's origin."""
    x, y = points.x[given], points.y[given]
    if len(x) == 0 or np.abs(x).max() > 180 or np.abs(y).max() > 90:
        return
    lon, lat = (values[given][0] for values in points.lonlat)
    area = points.crs.area_of_use
    west, south, east, north = area.bounds if area else (-180, -90, 180, 90)
    in_use = south - 1 <= lat <= north + 1 and (lon - west + 1) % 360 <= (east - west) % 360.001 + 2
    name = crs_name(points.crs)
    if not in_use or "lat" in str(roles.get("lat")).lower():
        raise InputError(
            f"Coordinates such as {x[0]:g}, {y[0]:g} look like degrees, not {name}.",
            "Give the input's own CRS, {crs:EPSG:4326}, or none.",
        )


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
