"""A table of any origin to points: find its columns, read them, and skip rows with no position."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.earth.crs import WGS84
from geogrid.points import (
    END_AT,
    ID_SAMPLE,
    STANDARD_NAMES,
    TIME,
    USER,
    VERTEX_SHARE,
    Description,
    Points,
)
from geogrid.readers.options import ROLES, Reading
from geogrid.readers.table import numbers
from geogrid.readers.table.coordinates import finest_squares, geometry_of, read_coordinates
from geogrid.readers.table.names import (
    NO_HINT,
    find_roles,
    is_h3,
    is_identifier,
    is_population,
    is_time_of_fix,
    normalise_name,
    time_rank,
)
from geogrid.readers.table.rides import lines_as_rides, ride_roles, with_ends
from geogrid.readers.table.skipping import (
    drop_invalid_positions,
    drop_outliers,
    drop_suppressed,
    without_codes,
)
from geogrid.readers.table.traces import TIME_OPTIONS, trace_columns

TOTAL = re.compile(r"(?i)\s*(grand )?(totals?|totale|sum|summe|summa|gesamt|yhteensä)\s*:?\s*")
_TRAJECTORY_IDS = ("objid", "objectid", "trajid", "trajectoryid")


class Table(NamedTuple):
    """What a format's reader gives: a DataFrame or GeoDataFrame, and what the format knows of it.

    In an ``untyped`` table, columns of text that are not listed as ``text`` may hold numbers.
    Times with no zone are ``utc``, and the ``decimal`` mark is known, where the format says so.
    ``keys`` are columns that group the rows, and may tell people or devices apart.
    ``roles`` are the position's columns, where the format knows them and the user named none.
    ``person`` gives the rows' user id from their file's path.
    ``takes`` lists which of the options "layer" and "encoding" apply to the file.
    """

    rows: pd.DataFrame
    format: str
    untyped: bool = False
    utc: bool = False
    decimal: str | None = None
    text: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    roles: dict[str, str] | None = None
    person: Callable[[Path], str] | None = None
    takes: tuple[str, ...] = ()


def to_points(table: Table, given: Reading, summary: Summary) -> Points:
    """Turn a table into points."""
    rows, reading = table.rows, replace(given, decimal=given.decimal or table.decimal)
    if not rows.columns.is_unique:
        raise InputError(f"Two columns are named {rows.columns[rows.columns.duplicated()][0]!r}.")
    rows = with_index_as_columns(rows, reading)
    roles = ride_roles(rows, _roles(rows, table.roles or {}, reading), reading)
    rows = without_codes(rows, roles, reading)
    points = _without_totals(read_coordinates(rows, roles, reading, summary), summary)
    if reading.fallback_crs and points.crs is WGS84 and (np.abs(points.x) > 360).any():
        points = replace(points, crs=reading.fallback_crs)
    points = drop_invalid_positions(points, reading, roles, summary)
    if "end_lon" in roles:
        points = with_ends(points, roles, reading, summary)
    elif reading.rides:
        points, roles = lines_as_rides(points, roles)
    points = drop_outliers(points, roles, reading, summary)
    if table.untyped:
        # Codes such as -99,997 can be told only once they are numbers.
        typed = _with_numbers(points, roles, table.text, reading)
        points = points.changed(rows=without_codes(typed, roles, reading))
    points = drop_suppressed(points, reading, summary)
    if VERTEX_SHARE in points.rows and VERTEX_SHARE not in rows:
        points = points.changed(rows=_share_among_vertices(points.rows))
    found: dict[str, pd.Series] = {}
    # Where a job does not read times, options about them are judged by the columns' names.
    about, options = Description(), TIME_OPTIONS * any(time_rank(str(n)) < NO_HINT for n in rows)
    if reading.times and "time" not in reading.off:
        utc = table.utc or {"location-long", "timestamp"} <= set(rows.columns)  # That is Movebank.
        roles, found, about, options = trace_columns(
            points, roles, table.keys, reading, utc, summary
        )
    degrees = [roles["lon"], roles["lat"]] if "lon" in roles and points.crs.is_geographic else []
    if given.decimal and numbers.decimal_applies(rows, given.decimal, degrees):
        options.append("decimal")
    if "user" in roles:
        ids = points.rows[roles["user"]]
        found["user"] = ids.str.strip() if isinstance(ids.dtype, pd.StringDtype) else ids
    used = {*found, "lon", "lat", "wkt", "outlier", *END_AT, *["date"] * ("time" in found)}
    if "user" in found and found["user"].isna().all():
        used.remove("user")
    columns = {role: str(roles[role]) for role in ROLES if role in used and role in roles}
    unused = given.unused("columns", *table.takes, *options)
    about = replace(about, formats=(table.format,), columns=columns, unused=unused)
    if "user" in columns:
        about = replace(about, id_counts=_count_ids(found["user"], "end" in roles, reading))
    rows = _with_standard_names(points.rows, roles, found, reading)
    return points.changed(rows=rows, about=about)


def _roles(rows: pd.DataFrame, known: dict[str, str], reading: Reading) -> dict[str, str]:
    """The columns of each role: by their names, or for grid codes by their values."""
    known = {} if reading.listed or "wkt" in reading.named else known
    position = geometry_of(rows) is None and not known
    roles = known | find_roles(list(rows), reading, position=position)
    if position and not ("lon" in roles or "wkt" in reading.named):
        roles |= {"wkt": squares} if (squares := finest_squares(rows)) else {}
    return roles


def _count_ids(ids: pd.Series, are_visits: bool, reading: Reading) -> dict[str, int] | None:
    """The rows of the lowest ids, or None if these are surely people. Each may have one visit."""
    is_certain = ids.name == USER or are_visits or "user" in reading.named or reading.listed
    if is_certain or (head := ids.iloc[:20_000]).nunique() < head.count() / 2:
        return None
    return dict(ids.astype("str").value_counts().sort_index().head(ID_SAMPLE).items())


def _without_totals(points: Points, summary: Summary) -> Points:
    """Drop a last row that is called a total, unless it has a position like any other row's."""
    cells = points.rows.iloc[-1] if len(points) > 1 else ()
    if not any(isinstance(value, str) and TOTAL.fullmatch(value) for value in cells):
        return points
    x, last = points.x[:-1], points.x[-1]
    others = x[np.isfinite(x)] if np.isfinite(x).any() else np.zeros(1)
    adds_up = np.isclose(last, [others.sum(), others.mean()], rtol=1e-6, atol=0).any()
    if np.isfinite(last) and not adds_up:
        return points
    summary.skip("a totals row", 1)
    return points.take(np.arange(len(points) - 1))


def _with_numbers(
    points: Points, roles: dict[str, str], text: tuple[str, ...], reading: Reading
) -> pd.DataFrame:
    columns = dict(points.rows.items())
    likely = numbers.decimal_mark(columns[roles["lon"]]) if "lon" in roles else "."
    read = {roles["lon"]: points.x, roles["lat"]: points.y} if {"lon", "lat"} <= set(roles) else {}
    for name, column in columns.items():
        # Coordinates in plain numbers are not read twice.
        if name in read and np.array_equal(
            pd.to_numeric(column.head(200), errors="coerce"), read[name][:200]
        ):
            columns[name] = read[name]
        elif name not in text:
            is_code = name == roles.get("user") or is_identifier(name)
            columns[name] = numbers.numbers_if_safe(column, likely, reading, is_code=is_code)
    return pd.DataFrame(columns, points.rows.index, copy=False)


def _share_among_vertices(rows: pd.DataFrame) -> pd.DataFrame:
    """Divide populations now, so that they still add up. Other weights are divided when used."""
    people = [name for name in rows if is_population(name) and not numbers.is_text(rows[name])]
    return rows.assign(**{name: rows[name] * rows[VERTEX_SHARE].to_numpy() for name in people})


def _with_standard_names(
    rows: pd.DataFrame, roles: dict[str, str], found: dict[str, pd.Series], reading: Reading
) -> pd.DataFrame:
    """Add each role under its standard name. Another column of that name is renamed."""
    names = {role: name for role, name in STANDARD_NAMES.items() if role in {*found, *reading.off}}
    clashes = {name: f"input_{name}" for role, name in names.items() if roles.get(role) != name}
    return rows.rename(columns=clashes).assign(**{names[r]: found[r].array for r in found})


def with_index_as_columns(rows: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Add the index's times, people and H3 cells, where no column has them."""
    if isinstance(rows.index, pd.RangeIndex):
        return rows
    levels = [rows.index.get_level_values(i) for i in range(rows.index.nlevels)]
    free = [level for level in levels if level.name is None or level.name not in rows]
    added = {
        level.name: level.array
        for level in free
        if isinstance(level.name, str)
        and (is_h3(level.name) or level.name in reading.named.values() or _has_people([level.name]))
    }
    times = [level for level in free if level.dtype.kind == "M"]
    has_time = "time" in reading.named or any(is_time_of_fix(str(name)) for name in rows)
    if times and not has_time:
        added[TIME] = times[0].array
        ids = {normalise_name(name): name for name in rows}
        found = [ids[name] for name in _TRAJECTORY_IDS if name in ids]
        is_settled = "user" in {*reading.named, *reading.off} or _has_people([*rows, *added])
        if found and not is_settled:
            added[USER] = rows[found[0]].array
    return rows.assign(**added) if added else rows


def _has_people(names: list[str]) -> bool:
    return "user" in find_roles(names, Reading(), position=False)
