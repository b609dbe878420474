"""The records of any JSON document. Each list of objects is a table, wherever it lies.

Nested objects become dotted columns. The table with positions is the input; of several, the
longest, though an inner one must be ten times as long as an outer. In a history of visits and
journeys, which have a start and an end, all positions with times form one timeline.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from geogrid.base.summary import Summary
from geogrid.base.units import list_text
from geogrid.points import END, TIME
from geogrid.readers.formats import choose_layer
from geogrid.readers.options import Reading
from geogrid.readers.table import Table, names
from geogrid.readers.table.axes import read_axes
from geogrid.readers.table.coordinates import no_coordinates
from geogrid.readers.table.names import coordinate_pairs, find_roles, time_rank, words
from geogrid.readers.table.numbers import rounded_integers
from geogrid.readers.table.time_column import looks_like_time
from geogrid.readers.table.times import read_times

_PAIR = r"^(?:geo:)?(?P<lat>-?\d+\.?\d*)°?, ?(?P<lon>-?\d+\.?\d*)"
_FIRST, _LAST = {"start", "from", "origin", "pickup"}, {"end", "to", "destination", "dropoff"}
_KEY = re.compile(r"key_\d+")


def records_table(document: Any, reading: Reading, summary: Summary) -> Table:
    """Find the records that have positions."""
    root = flatten([{"": _keys_as_fields(document, 1)}]).rename(columns=lambda n: n.lstrip("."))
    tables = dict(_tables(root, "", root[[]], reading))
    root = tables.pop("")
    if reading.layer:
        tables = {name: tables[name] for name in [choose_layer([*tables], [], reading, summary)]}
    placed = {name: rows for name, rows in tables.items() if _has_position(rows, reading)}
    pairs = [(rows, pair) for rows in placed.values() for pair in coordinate_pairs(list(rows))]
    has_spans = any(_span(rows, lon)[1] for rows, (lon, _) in pairs)
    if len(pairs) > 1 and has_spans and "lon" not in reading.named:
        rows = pd.concat([fix for own in placed.values() for fix in _fixes(own, reading)])
        rows = rows.dropna(axis=1, how="all").reset_index(drop=True)
    elif placed:
        rows = placed.pop(max(placed, key=lambda name: len(placed[name]) / 10 ** name.count("/")))
        if placed:
            note = f"Other lists have positions too: {list_text(placed)}."
            summary.say(note, "Choose with {layer}.")
    else:
        rows = _as_columns(root)
        if not _has_position(rows[[name for name in rows if "." not in name]], reading):
            columns = list(max([rows, *tables.values()], key=len))
            raise no_coordinates(columns).within("The JSON has no positions")
    plain = [pair for pair in coordinate_pairs(list(rows)) if "." not in pair[0]]
    position = dict(zip(("lon", "lat"), plain[0])) if len(plain) == 1 else {}
    keys = sorted(name for name in rows if _KEY.fullmatch(name))
    rows = rows.drop(columns=[key for key in keys if rows[key].nunique() < 2])
    keys = [key for key in keys if key in rows]
    return Table(rows, "JSON records", keys=tuple(keys), roles=position)


def _has_position(rows: pd.DataFrame, reading: Reading) -> bool:
    try:
        return bool({"lon", "wkt"} & find_roles(list(rows), reading).keys())
    except (names.SeveralPositions, names.NoSuchColumn) as error:
        return isinstance(error, names.SeveralPositions)


def _as_columns(root: pd.DataFrame) -> pd.DataFrame:
    """A document that is one record; or a table, if its members are lists of one length."""
    lists = {name: value for name, value in root.iloc[0].items() if isinstance(value, list)}
    return pd.DataFrame(lists) if len({*map(len, lists.values())}) == 1 else root


def flatten(records: list[dict[str, Any]], *, nested: bool = True) -> pd.DataFrame:
    """Objects as rows; with ``nested``, the members of inner objects as dotted columns."""
    rows = pd.DataFrame(records, range(len(records)))
    for name in rounded_integers(rows, rows):
        rows[name] = pd.Series([record.get(name) for record in records], dtype=object).astype("str")
    parts = [rows[[]]]
    for name, column in rows.items() if nested else ():
        values = column.tolist() if column.dtype == object else []
        inner = [value if isinstance(value, dict) else {} for value in values]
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
) -> Iterator[tuple[str, pd.DataFrame]]:
    """A list's table and those within it, by path. ``outer`` has the record around each row."""
    lists = {name: _items(rows[name]) for name in rows if rows[name].dtype == object}
    lists = {name: items for name, items in lists.items() if len(items)}
    own = _with_plain_positions(rows.drop(columns=list(lists)))
    outer = outer.dropna(axis=1, how="all")
    has_position = _has_position(own, Reading())
    others = (name for name in own if not names.is_position(name))
    has_time = _time_names(own) or any(looks_like_time(own[name]) for name in others)
    if has_position and not has_time:
        own = _with_outer_times(own, path, outer, reading)
    untimed = (name for name in outer if time_rank(name) == names.NO_HINT)
    inherited = [name for name in untimed if name not in own and not names.is_position(name)]
    own = own.join(outer[inherited].reset_index(drop=True))
    yield path, own
    for name, items in lists.items():
        sample = str(items.iloc[:: len(items) // 100 + 1].tolist())
        if not has_position or re.search("(?i)lat|°|geo:|coordinates", sample):
            below = "/".join(filter(None, [path, name or "records"]))
            yield from _tables(flatten(items.tolist()), below, own.take(items.index), reading)


def _items(lists: pd.Series) -> pd.Series:
    """The objects in a column of lists, or of lists of lists, each on the index of its row."""
    items = lists[np.array([isinstance(value, list) for value in lists.tolist()], bool)].explode()
    are_objects = np.array([isinstance(value, dict) for value in items.tolist()], bool)
    return items if are_objects.all() else pd.concat([items[are_objects], _items(items)])


def _with_plain_positions(rows: pd.DataFrame) -> pd.DataFrame:
    """Split positions such as "geo:48.1,11.5" and GeoJSON's [11.5, 48.1] into two columns."""
    for name in [] if coordinate_pairs(list(rows)) else rows.select_dtypes(["str", "object"]):
        first = next(iter(rows[name].dropna().head(1)), "")
        if re.search("(?i)geo:|°|latlng", f"{name} {first}") and re.match(_PAIR, str(first)):
            pair = rows[name].astype("str").str.extract(_PAIR)
        elif _is_geojson(name, rows) and re.fullmatch(r"\[[-\d., ]+\]", str(first)):
            pair = pd.DataFrame({"lat": rows[name].str[1], "lon": rows[name].str[0]})
        else:
            continue
        prefix = re.sub("(?i)latlng", "at", name) + "."
        rows = rows.drop(columns=name).assign(**pair.add_prefix(prefix))
    return rows


def _is_geojson(name: str, rows: pd.DataFrame) -> bool:
    """Outside GeoJSON's objects, a list of two numbers may have either order."""
    kind = name.removesuffix("coordinates") + "type"
    return name.endswith("geometry.coordinates") or (name.endswith("coordinates") and kind in rows)


def _time_names(rows: pd.DataFrame) -> list[str]:
    hinted = (name for name in rows if time_rank(name) < names.NO_HINT)
    return [name for name in hinted if not {"offset", "zone"} & set(words(name))]


def _span(rows: pd.DataFrame, position: str) -> tuple[str | None, str | None]:
    """The columns of start and end that are nearest to a position, and not another position's."""
    others = [lon for lon, _ in coordinate_pairs(list(rows))]

    def distance(name: str) -> tuple[bool, int, int]:
        parent = name[: name.rfind(".") + 1]
        foreign = not position.startswith(parent) and any(lon.startswith(parent) for lon in others)
        shared = sum(a == b for a, b in zip(name.split(".")[:-1], position.split(".")))
        return foreign, -shared, time_rank(name)

    times = sorted((n for n in _time_names(rows) if rows[n].notna().any()), key=distance)
    start = next((name for name in times if "end" not in words(name)), None)
    end = start and re.sub("start(?!.*start)", "end", start)
    return start, end if end != start and end in rows else None


def _with_outer_times(
    rows: pd.DataFrame, path: str, outer: pd.DataFrame, reading: Reading
) -> pd.DataFrame:
    """Give positions with no time of their own that of the record around them, where it fits."""
    start, end = _span(outer, path.rpartition("/")[2] + ".")
    if start is None or "/" not in path:  # The document's own time is that of its export.
        return rows
    began, ended = (read_times(outer[name or start], reading) for name in (start, end))
    if minutes := [name for name in rows if {"minutes", "offset"} <= set(words(name))]:
        later = pd.to_timedelta(pd.to_numeric(rows[minutes[0]], errors="coerce"), "min")
        return rows.drop(columns=minutes).assign(**{TIME: began.reset_index(drop=True) + later})
    # Under a record with a position, these are alternatives to it, or an estimate of its route.
    free = outer[[lon for lon, _ in coordinate_pairs(list(outer))]].isna().all(axis=1).to_numpy()
    first, last = (~outer.index.duplicated(keep) for keep in ("first", "last"))
    if end and re.search("(?i)path|route|track|point", path.rpartition("/")[2]):
        began, free = began.where(first, ended.array), free & (first | last)
    elif end:
        return rows
    return rows.assign(**{TIME: began.where(free).array}) if free.any() else rows


def _fixes(rows: pd.DataFrame, reading: Reading) -> Iterator[pd.DataFrame]:
    """The rows of each position of a table, under standard names. A record has one at each time."""
    done: dict[object, pd.Index] = {}
    for lon, lat in coordinate_pairs(list(rows)):
        own = rows[rows[lon].notna() & rows[lat].notna()].dropna(axis=1, how="all")
        start, end = _span(own, lon)
        if start is None:
            continue
        if _LAST & set(words(lon)):
            start, end = end or start, None
        elif _FIRST & set(words(lon)):
            end = None
        x, y = read_axes(own, lon, lat, reading, Summary())
        part = pd.DataFrame({"lon": x, "lat": y, TIME: read_times(own[start], reading)})
        part[END] = read_times(own[end], reading) if end else part[TIME][:0]
        roles = find_roles(list(own), reading, position=False)
        kept = [roles[role] for role in ("user", "device", "accuracy") if role in roles]
        kept += [name for name in own if _KEY.fullmatch(name)]
        part = part.join(own[kept].rename(columns=lambda name: name.rpartition(".")[2]))
        earlier = done.get((start, end), part.index[:0])
        done[start, end] = earlier.union(part.index)
        yield part[part[TIME].notna() & ~part.index.isin(earlier)]
