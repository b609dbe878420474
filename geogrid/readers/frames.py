"""A table of any origin to points: find its columns, read them, and skip the rows with no place."""

import re
from dataclasses import replace
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.arrays import Floats
from geogrid.crs import WGS84, crs_name, parse_crs
from geogrid.errors import InputError, NoPositions
from geogrid.points import END, TIME, USER, Points
from geogrid.readers import numbers
from geogrid.readers.geometries import from_geometries
from geogrid.readers.names import find_roles, latitude_first, squeezed, words
from geogrid.readers.options import Reading
from geogrid.readers.positions import placed
from geogrid.readers.times import localised, read_times
from geogrid.summary import Summary
from geogrid.units import list_text

_TOTAL = re.compile(r"(?i)\s*(grand )?(totals?|totale|sum|summe|summa|gesamt|yhteensä)\s*:?\s*")


class Table(NamedTuple):
    """What a format's reader gives: a DataFrame or GeoDataFrame, and what the format knows of it.

    In an ``untyped`` table, columns of text that are not listed as ``text`` may hold numbers.
    Times with no zone are ``utc``, and the ``decimal`` mark is known, where the format says so.
    """

    rows: pd.DataFrame
    format: str
    untyped: bool = False
    utc: bool = False
    decimal: str | None = None
    text: tuple[str, ...] = ()


def to_points(table: Table, reading: Reading, summary: Summary) -> Points:
    """Turn a table into points."""
    rows = table.rows
    if not rows.columns.is_unique:
        raise InputError(f"Two columns are named {rows.columns[rows.columns.duplicated()][0]!r}.")
    shapes = _geometry(rows)
    roles = find_roles(list(rows.columns), reading, position=shapes is None)
    if len(rows) and _is_total(rows.iloc[-1]) and shapes is None:
        rows = rows.iloc[:-1]
        summary.skip("a totals row", 1)
    points = _positions(rows, shapes, roles, reading, summary)
    if reading.fallback_crs and points.crs is WGS84 and (np.abs(points.x) > 360).any():
        points = replace(points, crs=reading.fallback_crs)
    points = placed(points, reading, roles, summary)
    if table.untyped:
        points = replace(points, rows=_typed(points, roles, table, reading))
    utc = table.utc or {"location-long", "timestamp"} <= set(rows.columns)  # Movebank
    points = _with_times(points, roles, reading, utc, summary)
    if "user" in roles and len(points) and points.rows[roles["user"]].isna().all():
        summary.say(f"Column {roles.pop('user')!r} is empty, so all rows are one person's.")
        points = replace(points, rows=points.rows.drop(columns=USER, errors="ignore"))
    if "user" in roles:
        points = replace(points, rows=points.rows.assign(**{USER: points.rows[roles["user"]]}))
    summary.facts["format"] = table.format
    summary.facts["columns"] = {role: str(name) for role, name in roles.items()}
    return points


def _geometry(rows: pd.DataFrame) -> gpd.GeoSeries | None:
    if isinstance(rows, gpd.GeoDataFrame) and rows.active_geometry_name in rows:
        return rows.geometry
    shapes = rows.select_dtypes("geometry")
    return gpd.GeoSeries(shapes.iloc[:, 0]) if shapes.shape[1] else None


def _is_total(row: pd.Series) -> bool:
    return any(isinstance(value, str) and _TOTAL.fullmatch(value) for value in row)


def _positions(
    rows: pd.DataFrame,
    shapes: gpd.GeoSeries | None,
    roles: dict[str, str],
    reading: Reading,
    summary: Summary,
) -> Points:
    own = None if shapes is None else shapes.crs
    if reading.crs and own and not own.equals(reading.crs, ignore_axis_order=True):
        summary.say(
            f"The input says {crs_name(own)}; --crs puts {crs_name(reading.crs)} in its place."
        )
    crs = reading.crs or (parse_crs(own, "The input's CRS") if own else WGS84)
    rows = pd.DataFrame(rows)
    if {"lon", "lat"} <= roles.keys():
        if shapes is not None:
            rows, crs = rows.drop(columns=shapes.name), reading.crs or WGS84
        if not (reading.crs or reading.fallback_crs) and "easting" in words(str(roles["lon"])):
            raise InputError("Eastings and northings need their coordinate system: give --crs.")
        return Points(rows, *_coordinates(rows, roles["lon"], roles["lat"], summary), crs)
    if shapes is None:
        shapes = _from_wkt(rows, roles)
        crs = reading.crs or shapes.crs or WGS84
    rows = rows.drop(columns=shapes.name)
    return from_geometries(rows, np.asarray(shapes.array), crs, reading.weight, summary)


def _coordinates(
    rows: pd.DataFrame, lon_name: str, lat_name: str, summary: Summary
) -> tuple[Floats, Floats]:
    lon, lat = rows[lon_name], rows[lat_name]
    if lon_name == lat_name:
        pair = lon.astype("str").str.extract(r"(-?\d+\.\d+)°?[,; ]+(-?\d+\.\d+)")
        lon, lat = (pair[1], pair[0]) if latitude_first(lon_name) else (pair[0], pair[1])
    x, y = numbers.degrees(lon, "EW"), numbers.degrees(lat, "NS")
    for column, values in ((lon, x), (lat, y)):
        if not numbers.is_text(column):
            continue
        unread = numbers.trimmed(column[np.isnan(values)]).dropna()
        if len(unread) > np.count_nonzero(~np.isnan(values)):
            raise InputError(
                f"Column {column.name!r} holds {unread.iloc[0][:60]!r}, which is no coordinate. "
                "Name the right columns with --columns lon=NAME,lat=NAME."
            )
        if len(unread):
            summary.say(
                f"Column {column.name!r} holds values that are no coordinate, such as"
                f" {unread.iloc[0][:60]!r}."
            )
    return (x / 1e7, y / 1e7) if squeezed(lon_name).endswith("e7") else (x, y)


def _from_wkt(rows: pd.DataFrame, roles: dict[str, str]) -> gpd.GeoSeries:
    """Geometries from a column of WKT, or of WKB or shapely objects in a DataFrame."""
    if "wkt" in roles:
        column = rows[roles["wkt"]]
        first = next(iter(column.dropna()), "")
        if isinstance(first, shapely.Geometry):
            return gpd.GeoSeries(column)
        if isinstance(first, bytes):
            return gpd.GeoSeries.from_wkb(column, on_invalid="ignore").rename(column.name)
        text = column.astype("str")
        srid = re.match(r"SRID=(\d+);", str(first))
        text = text.str.replace(r"^SRID=\d+;", "", regex=True).mask(
            text.str.count("(?i)COLLECTION") > 8
        )
        with np.errstate(all="ignore"):
            shapes = shapely.from_wkt(text.to_numpy(object, na_value=None), on_invalid="ignore")
        if len(shapes) == 0 or not shapely.is_missing(shapes).all():
            crs = parse_crs(int(srid[1]), "The SRID") if srid else None
            return gpd.GeoSeries(shapes, name=column.name, crs=crs)
    raise no_coordinates(list(rows.columns))


def no_coordinates(columns: list[str]) -> InputError:
    """The complaint about a header with no position in it."""
    return NoPositions(
        f"No coordinate columns among: {list_text(columns, 30)}. "
        "Name them with --columns lon=NAME,lat=NAME."
    )


def _typed(points: Points, roles: dict[str, str], table: Table, reading: Reading) -> pd.DataFrame:
    rows = points.rows
    certain = reading.decimal or table.decimal
    likely = certain or (numbers.decimal_mark(rows[roles["lon"]]) if "lon" in roles else ".")
    # Coordinates in plain numbers are already read.
    known = {
        roles[role]: values
        for role, values in (("lon", points.x), ("lat", points.y))
        if role in roles
        and np.array_equal(
            pd.to_numeric(rows[roles[role]].head(200), errors="coerce"), values[:200]
        )
    } | {name: rows[name] for name in table.text}
    columns = {
        name: (
            known[name]
            if name in known
            else numbers.typed(rows[name], likely, certain=bool(certain))
        )
        for name in rows
    }
    return pd.DataFrame(columns, rows.index, copy=False)


def _with_times(
    points: Points, roles: dict[str, str], reading: Reading, utc: bool, summary: Summary
) -> Points:
    rows, found = points.rows, {}
    if "time" not in roles and "date" in roles:
        roles["time"] = roles.pop("date")
    for role, name in (("time", TIME), ("end", END)):
        if role not in roles or not reading.times:
            roles.pop(role, None)
            continue
        date = rows[roles["date"]] if "date" in roles else None
        by_hand = role in reading.named
        times = read_times(rows[roles[role]], date, reading.date_order, named=by_hand)
        unread = numbers.trimmed(rows[roles[role]][times.isna().to_numpy()]).dropna()
        if len(unread):
            complaint = (
                f"Column {roles[role]!r} holds values that are no time, such as"
                f" {unread.iloc[0][:60]!r}."
            )
            if by_hand and times.isna().all():
                raise InputError(complaint)
            summary.say(complaint)
        if times.isna().all() and len(rows):
            del roles[role]
            continue
        if times.dt.tz is None and (utc or re.search("(?i)utc|gmt", str(roles[role]))):
            times = times.dt.tz_localize("UTC")
        elif times.dt.tz is None and reading.input_timezone:
            times = localised(times, reading.input_timezone, *points.lonlat)
            summary.say(f"Times have no zone, and are taken as {reading.input_timezone} time.")
        found[name] = times.array
    if not found:
        roles.pop("date", None)
    return replace(points, rows=rows.assign(**found)) if found else points
