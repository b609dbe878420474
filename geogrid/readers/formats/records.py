"""The records of any JSON document. Each list of objects is a table, wherever it lies.

Nested objects become dotted columns. Where one table has positions, it is the input. Where several
have positions with times, as in a history of visits, journeys and fixes, they form one timeline.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from geogrid.base.arrays import Mask
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.base.units import count_text
from geogrid.points import END, TIME
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.table.coordinates import no_coordinates, read_pair
from geogrid.readers.table.names import NO_HINT, coordinate_pairs, find_roles, time_rank, words
from geogrid.readers.table.numbers import rounded_integers
from geogrid.readers.table.times import read_times

_PAIR = r"^(?:geo:)?(?P<lat>-?\d+\.?\d*)°?, ?(?P<lon>-?\d+\.?\d*)"
_KEY = re.compile(r"key_\d+")


def records_table(document: Any, reading: Reading, summary: Summary) -> Table:
    """Find the records that have positions."""
    root = flatten([{"": _keys_as_fields(document, 1)}]).rename(columns=lambda n: n.lstrip("."))
    root, *lists = _tables(root, "", root[[]], reading)
    named = {name.lower() for role, name in reading.named.items() if role in ("lon", "wkt")}
    placed = [rows for rows in lists if named & set(rows.columns.str.lower())]
    placed = placed or [rows for rows in lists if not named and coordinate_pairs(list(rows))]
    timed = [rows for rows in placed if _time_names(rows)]
    fixes = [] if named else [part for rows in timed for part in _fixes(rows, reading)]
    if len(fixes) > 1:
        rows = pd.concat([read() for read in fixes], ignore_index=True).dropna(axis=1, how="all")
    else:
        rows = max(timed or placed or lists or [root], key=len)
        if others := sum(len(other) for other in placed if other is not rows):
            summary.say(f"Left out {count_text(others, 'position')} in other lists of the file.")
    if not (reading.listed or {"lon", "wkt"} & find_roles(list(rows), reading).keys()):
        raise no_coordinates(list(rows)).within("The JSON has no positions")
    keys = sorted(name for name in rows if _KEY.fullmatch(name))
    rows = rows.drop(columns=[key for key in keys if rows[key].nunique() < 2])
    return Table(rows, "JSON records", keys=tuple(key for key in keys if key in rows))


def flatten(records: list[dict[str, Any]], *, nested: bool = True) -> pd.DataFrame:
    """Objects as rows; with ``nested``, the members of inner objects as dotted columns."""
    rows = pd.DataFrame(records, range(len(records)))
    for name in rounded_integers(rows, rows):
        rows[name] = pd.Series([record.get(name) for record in records], dtype=object).astype("str")
    parts = [rows[[]]]
    for name, column in rows.items() if nested else ():
        inner = (
            [v if isinstance(v, dict) else {} for v in column.tolist()]
            if column.dtype == object
            else []
        )
        parts.append(flatten(inner).add_prefix(f"{name}.") if any(inner) else column)
    rows = pd.concat(parts, axis=1) if nested else rows
    return rows.loc[:, ~rows.columns.duplicated()]


def _keys_as_fields(value: Any, depth: int) -> Any:
    """Turn an object whose members are all alike, such as one for each person, into a list."""
    if not isinstance(value, dict) or not value:
        return value
    fields = [_first_fields(member) for member in value.values() if member not in ([], {})]
    if not all(2 * len(own & fields[0]) > len(own) for own in fields):
        return {key: _keys_as_fields(member, depth) for key, member in value.items()}
    members = ((key, _keys_as_fields(member, depth + 1)) for key, member in value.items())
    return [{f"key_{depth}": key} | (m if isinstance(m, dict) else {"": m}) for key, m in members]


def _first_fields(value: Any) -> set[str]:
    """The keys of the first object within a value that has plain members."""
    while isinstance(value, dict | list) and value:
        if isinstance(value, dict) and not all(isinstance(m, dict | list) for m in value.values()):
            return set(value)
        value = next(filter(None, value.values() if isinstance(value, dict) else value), None)
    return set()


def _tables(
    rows: pd.DataFrame, path: str, outer: pd.DataFrame, reading: Reading
) -> Iterator[pd.DataFrame]:
    """A list's table and those within it. ``outer`` has the enclosing record of each row."""
    lists = {name: rows[name].explode() for name in rows if rows[name].dtype == object}
    lists = {name: items[_are_objects(items)] for name, items in lists.items()}
    lists = {name: items for name, items in lists.items() if len(items)}
    own = _with_plain_positions(rows.drop(columns=list(lists)))
    has_positions, outer = bool(coordinate_pairs(list(own))), outer.dropna(axis=1, how="all")
    if has_positions and not _time_names(own):
        own = _with_outer_times(own, path, outer, reading)
    spent = {
        *own,
        *_time_names(outer),
        *(n for pair in coordinate_pairs(list(outer)) for n in pair),
    }
    own = own.join(outer[[name for name in outer if name not in spent]].reset_index(drop=True))
    yield own
    for name, items in lists.items():
        sample = str(items.iloc[:: len(items) // 100 + 1].tolist())
        if not has_positions or re.search("(?i)lat|°|geo:|coordinates", sample):
            yield from _tables(flatten(items.tolist()), f"{name}.", own.take(items.index), reading)


def _are_objects(values: pd.Series) -> Mask:
    return np.array([isinstance(value, dict) for value in values.tolist()], bool)


def _with_plain_positions(rows: pd.DataFrame) -> pd.DataFrame:
    """Split positions such as "geo:48.1,11.5" and GeoJSON's [11.5, 48.1] into two columns."""
    for name in [] if coordinate_pairs(list(rows)) else rows.select_dtypes(["str", "object"]):
        first = next(iter(rows[name].dropna().head(1)), "")
        if re.search("(?i)geo:|°|latlng", f"{name} {first}") and re.match(_PAIR, str(first)):
            pair = rows[name].astype("str").str.extract(_PAIR)
        elif name.endswith("coordinates") and re.fullmatch(r"\[[-\d., ]+\]", str(first)):
            pair = pd.DataFrame({"lat": rows[name].str[1], "lon": rows[name].str[0]})
        else:
            continue
        rows = rows.drop(columns=name).assign(
            **pair.add_prefix(re.sub("(?i)latlng", "at", name) + ".")
        )
    return rows


def _time_names(rows: pd.DataFrame) -> list[str]:
    return [n for n in rows if time_rank(n) < NO_HINT and not {"offset", "zone"} & set(words(n))]


def _span(rows: pd.DataFrame, position: str) -> tuple[str | None, str | None]:
    """The columns of start and end that are nearest to a position, and not another position's."""
    others = [lon for lon, _ in coordinate_pairs(list(rows))]

    def distance(name: str) -> tuple[bool, int, int]:
        parent = name[: name.rfind(".") + 1]
        foreign = not position.startswith(parent) and any(lon.startswith(parent) for lon in others)
        shared = sum(a == b for a, b in zip(name.split(".")[:-1], position.split(".")))
        return foreign, -shared, time_rank(name)

    names = sorted((n for n in _time_names(rows) if rows[n].notna().any()), key=distance)
    start = next((name for name in names if "end" not in words(name)), None)
    end = start and re.sub("start(?!.*start)", "end", start)
    return start, end if end != start and end in rows else None


def _with_outer_times(
    rows: pd.DataFrame, path: str, outer: pd.DataFrame, reading: Reading
) -> pd.DataFrame:
    """Give positions with no time of their own that of the record around them, where it fits."""
    start, end = _span(outer, path)
    if start is None:
        return rows
    began, ended = (read_times(outer[name or start], reading) for name in (start, end))
    if minutes := [name for name in rows if {"minutes", "offset"} <= set(words(name))]:
        later = pd.to_timedelta(pd.to_numeric(rows[minutes[0]], errors="coerce"), "min")
        return rows.drop(columns=minutes).assign(**{TIME: began.reset_index(drop=True) + later})
    # Under a record with a position, these are alternatives to it, or an estimate of its route.
    free = outer[[lon for lon, _ in coordinate_pairs(list(outer))]].isna().all(axis=1).to_numpy()
    first, last = (~outer.index.duplicated(keep) for keep in ("first", "last"))
    if end and re.search("(?i)path|route|track|point", path):
        began, free = began.where(first, ended.array), free & (first | last)
    elif end:
        return rows
    return rows.assign(**{TIME: began.where(free).array}) if free.any() else rows


def _fixes(rows: pd.DataFrame, reading: Reading) -> Iterator[Any]:
    """For each position of a table, a function that gives its rows under standard names."""
    pairs = coordinate_pairs(list(rows))
    if len({lon.rpartition(".")[0] for lon, _ in pairs}) < len(pairs):
        pairs = pairs[:1]
    done: dict[object, pd.Series] = {}

    def read(lon: str, lat: str) -> pd.DataFrame:
        own = rows[rows[lon].notna()].dropna(axis=1, how="all")
        (start, end), ends = _span(own, lon), {"start", "end"} & set(words(lon))
        if start is None or lat not in own:
            return pd.DataFrame()
        start, end = (end or start if "end" in ends else start), None if ends else end
        x, y = read_pair(own[lon], own[lat], reading, Summary())
        part = pd.DataFrame({"lon": x, "lat": y, TIME: read_times(own[start], reading)})
        part[END] = read_times(own[end], reading) if end else part[TIME][:0]
        earlier = done.get((start, end), part.lat[:0])
        if (part.lat - earlier).abs().median() > 0.01:
            raise InputError(
                "Each record has several positions.",
                "Choose, as in {columns}.",
                columns=f"lon={lon},lat={lat}",
            )
        done[start, end] = earlier.combine_first(part.lat)
        roles = find_roles(list(own), reading, position=False)
        kept = [roles[role] for role in ("user", "device", "accuracy") if role in roles]
        kept += [name for name in own if _KEY.fullmatch(name)]
        part = part.join(own[kept].rename(columns=lambda name: name.rpartition(".")[2]))
        return part[part[TIME].notna() & ~part.index.isin(earlier.index)]

    return (partial(read, *pair) for pair in pairs)
