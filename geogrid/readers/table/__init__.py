"""A table of any origin to points: find its columns, read them, and skip rows with no position."""

import re
from dataclasses import replace
from datetime import UTC
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.earth.crs import WGS84
from geogrid.points import STANDARD_NAMES, VERTEX_SHARE, Description, Points
from geogrid.readers.options import Reading
from geogrid.readers.table import numbers
from geogrid.readers.table.coordinates import geometry_of, read_coordinates
from geogrid.readers.table.names import find_roles, is_identifier, is_population
from geogrid.readers.table.positions import drop_invalid_positions
from geogrid.readers.table.times import local_to_utc, read_times, zone_in_name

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
    rows, reading = table.rows, replace(reading, decimal=reading.decimal or table.decimal)
    if not rows.columns.is_unique:
        raise InputError(f"Two columns are named {rows.columns[rows.columns.duplicated()][0]!r}.")
    roles = find_roles(list(rows.columns), reading, position=geometry_of(rows) is None)
    points = _without_totals(read_coordinates(rows, roles, reading, summary), summary)
    if reading.fallback_crs and points.crs is WGS84 and (np.abs(points.x) > 360).any():
        points = replace(points, crs=reading.fallback_crs)
    points = drop_invalid_positions(points, reading, roles, summary)
    if table.untyped:
        points = points.changed(rows=_with_numbers(points, roles, table.text, reading.decimal))
    if VERTEX_SHARE in points.rows and VERTEX_SHARE not in rows:
        points = points.changed(rows=_share_among_vertices(points.rows))
    is_movebank = {"location-long", "timestamp"} <= set(rows.columns)
    found, about = _times(points, roles, reading, table.utc or is_movebank, summary)
    found |= {"user": points.rows[roles["user"]]} if "user" in roles else {}
    used = {*found, "lon", "lat", "wkt", *["date"] * ("time" in found)}
    if "user" in found and found["user"].isna().all():
        used.remove("user")
    columns = {role: str(name) for role, name in roles.items() if role in used}
    about = replace(about, formats=(table.format,), columns=columns)
    return points.changed(rows=_with_standard_names(points.rows, roles, found), about=about)


def _without_totals(points: Points, summary: Summary) -> Points:
    """Drop a last row that is called a total, unless it has a position like any other row's."""
    if len(points) < 2 or not any(
        isinstance(value, str) and _TOTAL.fullmatch(value) for value in points.rows.iloc[-1]
    ):
        return points
    x, last = points.x[:-1], points.x[-1]
    others = x[np.isfinite(x)] if np.isfinite(x).any() else np.zeros(1)
    if (
        np.isfinite(last)
        and not np.isclose(last, [others.sum(), others.mean()], rtol=1e-6, atol=0).any()
    ):
        return points
    summary.skip("a totals row", 1)
    return points.take(np.arange(len(points) - 1))


def _with_numbers(
    points: Points, roles: dict[str, str], text: tuple[str, ...], decimal: str | None
) -> pd.DataFrame:
    columns = dict(points.rows.items())
    likely = decimal or (numbers.decimal_mark(columns[roles["lon"]]) if "lon" in roles else ".")
    read = {roles["lon"]: points.x, roles["lat"]: points.y} if {"lon", "lat"} <= set(roles) else {}
    for name, column in columns.items():
        # Coordinates in plain numbers are not read twice.
        if name in read and np.array_equal(
            pd.to_numeric(column.head(200), errors="coerce"), read[name][:200]
        ):
            columns[name] = read[name]
        elif name not in text:
            is_code = name == roles.get("user") or is_identifier(name)
            columns[name] = numbers.numbers_if_safe(
                column, likely, certain=bool(decimal), is_code=is_code
            )
    return pd.DataFrame(columns, points.rows.index, copy=False)


def _share_among_vertices(rows: pd.DataFrame) -> pd.DataFrame:
    """Divide populations now, so that they still add up. Other weights are divided when used."""
    people = [name for name in rows if is_population(name) and not numbers.is_text(rows[name])]
    return rows.assign(**{name: rows[name] * rows[VERTEX_SHARE].to_numpy() for name in people})


def _has_clock(times: pd.Series) -> bool | None:
    """Whether any time is not a midnight. A few rows settle it for nearly any trace."""
    parts = (part.dropna() for part in (times.head(1000), times))
    found = any((part != part.dt.normalize()).any() for part in parts)
    return found if found or len(times) > 2 else None


def _times(
    points: Points, roles: dict[str, str], reading: Reading, utc: bool, summary: Summary
) -> tuple[dict[str, pd.Series], Description]:
    """The start and the end of each row, where they can be read."""
    found: dict[str, pd.Series] = {}
    about = Description()
    date = points.rows[roles["date"]] if "date" in roles else None
    for role in ("time", "end"):
        if role not in roles or not reading.times:
            continue
        column, by_hand = points.rows[roles[role]], role in reading.named
        times = read_times(column, date, reading.date_order, named=by_hand)
        if len(unread := numbers.stripped_text(column[times.isna().to_numpy()]).dropna()):
            example = repr(unread.iloc[0][:60])
            problem = f"Column {column.name!r} holds values that are no time, such as {example}."
            if by_hand and times.isna().all():
                raise InputError(problem)
            summary.say(problem)
            about = replace(about, unread_time=problem)
        if len(times) and times.isna().all():
            continue
        if role == "time":
            about = replace(about, has_clock=_has_clock(times))
        if times.dt.tz is None and (zone := UTC if utc else zone_in_name(str(column.name))):
            times = times.dt.tz_localize(zone).dt.tz_convert("UTC")
        elif times.dt.tz is None and reading.input_timezone:
            times = local_to_utc(times, reading.input_timezone, *points.lonlat)
            summary.say(f"Times have no zone, and are taken as {reading.input_timezone} time.")
        found[role] = times
    return found, about


def _with_standard_names(
    rows: pd.DataFrame, roles: dict[str, str], found: dict[str, pd.Series]
) -> pd.DataFrame:
    """Add the time and the person under standard names. Columns that had those are renamed."""
    standard = {role: name for role, name in STANDARD_NAMES.items() if role in found}
    clashes = {name: f"input_{name}" for role, name in standard.items() if roles[role] != name}
    return rows.rename(columns=clashes).assign(
        **{name: found[role].array for role, name in standard.items()}
    )
