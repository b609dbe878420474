"""A result's layers in a GeoPackage: its own, and side layers such as its stations."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import geopandas as gpd

from geogrid.base.errors import InputError
from geogrid.base.units import list_text
from geogrid.export import style, vector
from geogrid.results.attached import attached, stations
from geogrid.results.kind import Kind
from geogrid.results.kinds import KINDS, STATION_AT, STATIONS, ZONES
from geogrid.results.privacy import min_people_of

_STATION_KEY = ["zone_id", *STATION_AT]
# This goes in a layer's description, since side layers and empty layers have no column for it.
_PRIVATE = "Made by geogrid with min_people="
_ELSEWHERE = "Write to another file."
_CREATE_STYLES = """CREATE TABLE IF NOT EXISTS layer_styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT(256),
    f_table_schema TEXT(256), f_table_name TEXT(256), f_geometry_column TEXT(256),
    styleName TEXT(30), styleQML TEXT, styleSLD TEXT, useAsDefault BOOLEAN, description TEXT,
    owner TEXT(30), ui TEXT(30), update_time DATETIME)"""
_REGISTER_STYLES = """INSERT OR IGNORE INTO gpkg_contents (table_name, data_type, identifier)
    VALUES ('layer_styles', 'attributes', 'layer_styles')"""
_INSERT_STYLE = """INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name,
    f_geometry_column, styleName, styleQML, styleSLD, useAsDefault)
    SELECT '', '', table_name, column_name, 'geogrid', ?, '', 1
    FROM gpkg_geometry_columns WHERE table_name = ?"""


def write_result(
    frame: gpd.GeoDataFrame, kind: Kind | None, name: str, styled: bool, path: Path
) -> list[str]:
    """Write a result in place of an earlier one and its side layers. Return notes."""
    if frame.empty and name == ZONES.name and name not in _tables_in(path) and _stations_in(path):
        kind, name = STATIONS, STATIONS.name  # With no rows, stations look like zones.
    earlier = _side_layers(path, name)
    if kind is STATIONS and name == kind.name:
        _check_stations_replaceable(frame, path)
    notes, written = _write_layer(frame, kind, name, styled, path), [name]
    for side, rows in _sides_of(frame, kind):
        free = (n for n in _side_names(name, side) if n.lower() not in _tables_in(path))
        if not (layer := earlier.pop(side.name, None) or next(free, None)):
            raise InputError(f"{path.name} has another layer {name}_{side.name}. {_ELSEWHERE}")
        if layer != _side_names(name, side)[0]:
            notes.append(f"{path.name} has another layer {side.name}, so these are in {layer}.")
        notes += _write_layer(rows, side, layer, styled, path)
        written.append(layer)
    for layer in earlier.values():
        _remove_layer(path, layer)
    if least := min_people_of(frame):
        _keep_private(path, least, written)
    return notes


def _sides_of(frame: gpd.GeoDataFrame, kind: Kind | None) -> list[tuple[Kind, gpd.GeoDataFrame]]:
    sides = []
    if kind and kind.has_stations and set(STATION_AT) <= set(frame):
        sides.append((STATIONS, stations(frame)))
    if kind and kind.beside and (rows := attached(frame, kind.beside.name)) is not None:
        sides.append((kind.beside, rows.drop(columns="week", errors="ignore")))
    return sides


def _side_names(result: str, side: Kind) -> list[str]:
    """The names that a side layer may have. The plain one is for a result with its default name."""
    owners = [k.name for k in KINDS if k.beside is side or (side is STATIONS and k.has_stations)]
    prefixed = f"{result}_{side.name}"
    return [side.name, prefixed] if result.lower() in owners else [prefixed]


def _side_layers(path: Path, result: str) -> dict[str, str]:
    """A saved result's side layers, by kind. Content decides: a user's layer may have the name."""
    found, own = {}, _stations_in(path, result)
    for layer in _side_names(result, STATIONS) if own is not None else ():
        if _stations_in(path, layer) == own:
            found[STATIONS.name] = layer
    for kind in KINDS:
        if kind.beside and set(kind.required) <= _columns(path, result):
            for layer in _side_names(result, kind.beside):
                if set(kind.beside.columns) <= _columns(path, layer):
                    found[kind.beside.name] = layer
    return found


def _check_stations_replaceable(frame: gpd.GeoDataFrame, path: Path) -> None:
    """Stations that are written alone replace neither a user's layer nor another result's."""
    saved, new = _stations_in(path), frame.reindex(columns=_STATION_KEY)
    if "stations" in _tables_in(path) and saved != list(new.itertuples(index=False)):
        owners = (_side_layers(path, kind.name) for kind in KINDS if kind.has_stations)
        if saved is None or any("stations" in sides.values() for sides in owners):
            raise InputError(f"{path.name} has another layer stations. {_ELSEWHERE}")


def _keep_private(path: Path, least: int, written: list[str]) -> None:
    """Refuse a file with layers made under a lower limit or none, and erase its deleted rows."""
    mark = "UPDATE gpkg_contents SET description = ? WHERE table_name = ? COLLATE NOCASE"
    for layer in written:
        _query(path, mark, f"{_PRIVATE}{least}", layer)
    others = "SELECT table_name, description FROM gpkg_contents WHERE table_name != 'layer_styles'"
    if shown := sorted(
        layer
        for layer, text in _query(path, others)
        if not (made := re.fullmatch(rf"{_PRIVATE}(\d+)", text or "")) or int(made[1]) < least
    ):
        raise InputError(
            f"{path.name} has layers that may show where fewer than {least:,} people were:"
            f" {list_text(shown)}. {_ELSEWHERE}"
        )
    _query(path, "VACUUM")


def _write_layer(
    rows: gpd.GeoDataFrame, kind: Kind | None, name: str, styled: bool, path: Path
) -> list[str]:
    before = _tables_in(path)
    name = before.get(name.lower(), name)
    fields = vector.write_layer(rows, path, name)
    # GDAL starts a file anew if it cannot open it.
    if lost := [t for t in before.keys() - _tables_in(path).keys() if not t.startswith("rtree_")]:
        raise InputError(f"{path.name} would lose its table {min(lost)}. {_ELSEWHERE}")
    return _replace_style(path, name, style.qml(rows, kind, fields) if styled and kind else None)


def _replace_style(path: Path, layer: str, qml: str | None) -> list[str]:
    """Replace or remove geogrid's style for a layer. A user's own style is kept, with a note."""
    saved = "SELECT id, styleQML FROM layer_styles WHERE f_table_name = ?"
    found = _query(path, saved, layer) if "layer_styles" in _tables_in(path) else []
    ours = [row for row, text in found if style.is_ours(text or "")]
    for row in ours:
        _query(path, "DELETE FROM layer_styles WHERE id = ?", row)
    if qml is not None and len(ours) == len(found):
        _query(path, _CREATE_STYLES)
        _query(path, _REGISTER_STYLES)
        _query(path, _INSERT_STYLE, qml, layer)
    return [] if len(ours) == len(found) else [f"Kept your own style for the layer {layer}."]


def _remove_layer(path: Path, layer: str) -> None:
    """Remove a layer with its index, its style and its rows in the GeoPackage's own tables."""
    tables = _tables_in(path)
    _replace_style(path, layer := tables[layer.lower()], None)
    for table in (layer, *(f"rtree_{layer}_{column}" for column in _columns(path, layer))):
        _query(path, f"DROP TABLE IF EXISTS {_quoted(table)}")
    for table in tables:
        if table.startswith("gpkg_") and "table_name" in _columns(path, table):
            _query(path, f"DELETE FROM {_quoted(table)} WHERE table_name = ?", layer)


def _stations_in(path: Path, layer: str = "stations") -> list[Any] | None:
    if not set(_STATION_KEY) <= _columns(path, layer):
        return None
    return _query(path, f"SELECT {', '.join(_STATION_KEY)} FROM {_quoted(layer)}")


def _tables_in(path: Path) -> dict[str, str]:
    """The tables and views, by their names in lower case, as SQLite compares them."""
    names = _query(path, "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
    return {name.lower(): name for (name,) in names}


def _columns(path: Path, layer: str) -> set[str]:
    return {name for (name,) in _query(path, "SELECT name FROM pragma_table_info(?)", layer)}


def _query(path: Path, statement: str, *values: object) -> list[Any]:
    if not path.exists():
        return []
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(statement, values).fetchall()


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
