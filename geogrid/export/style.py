"""QGIS styles: a .qml file beside a result, or a row in a GeoPackage's own table of styles."""

import hashlib
import sqlite3
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import geopandas as gpd

from geogrid.results.kinds import Kind
from geogrid.results.palette import INK, RAMP, ROLES, Colouring, colouring

_LABELS: dict[Kind, str] = {
    "zones": """concat('Zone ', "zone_id", '\\n', format_number("population", 0))""",
    "regions": '"region_id"',
    "places": """if("role" = 'other', NULL, title("role"))""",
    "stations": '"zone_id"',
}
_CHECKSUM = "<!-- Made by geogrid, which replaces this style only while it is unchanged: {} -->\n"
_STYLES_TABLE = """CREATE TABLE IF NOT EXISTS layer_styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT(256),
    f_table_schema TEXT(256), f_table_name TEXT(256), f_geometry_column TEXT(256),
    styleName TEXT(30), styleQML TEXT, styleSLD TEXT, useAsDefault BOOLEAN, description TEXT,
    owner TEXT(30), ui TEXT(30), update_time DATETIME)"""


def qml(result: gpd.GeoDataFrame, kind: Kind, fields: dict[str, str]) -> str:
    """The style of a result. ``fields`` gives the columns that the file names otherwise.

    It refers to fields and never holds their values, so no text of a user's can get into it.
    """
    root = Element(
        "qgis",
        version="3.22.0",
        styleCategories="Symbology|Labeling",
        labelsEnabled=str(int(kind in _LABELS)),
    )
    _renderer(root, result, kind, colouring(result, kind), fields)
    if kind in _LABELS:
        named = kind in ("zones", "stations") and "name" in result
        _labelling(
            root, kind, f"""concat("name" || '\\n', {_LABELS[kind]})""" if named else _LABELS[kind]
        )
    indent(root)
    body = tostring(root, encoding="unicode") + "\n"
    return body + _checksum_line(body)


def is_ours(style: str) -> bool:
    """Whether geogrid made a style, and nobody has changed it since."""
    body, end, checksum = style.rpartition("</qgis>\n")
    return checksum == _checksum_line(body + end)


def store(database: Path, layer: str, style: str | None) -> bool:
    """Make a style a layer's default in a GeoPackage, or take ours out. False if a user's."""
    with closing(sqlite3.connect(database)) as connection, connection:
        has_table = connection.execute(
            "SELECT 1 FROM sqlite_master WHERE name = 'layer_styles'"
        ).fetchone()
        query = "SELECT id, styleQML FROM layer_styles WHERE f_table_name = ?"
        found = connection.execute(query, [layer]).fetchall() if has_table else []
        ours = [[row] for row, text in found if is_ours(text or "")]
        for row in ours:
            connection.execute("DELETE FROM layer_styles WHERE id = ?", row)
        if style is not None and len(ours) == len(found):
            connection.execute(_STYLES_TABLE)
            connection.execute(
                "INSERT OR IGNORE INTO gpkg_contents (table_name, data_type, identifier) "
                "VALUES ('layer_styles', 'attributes', 'layer_styles')"
            )
            connection.execute(
                "INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name, "
                "f_geometry_column, styleName, styleQML, styleSLD, useAsDefault) "
                "SELECT '', '', table_name, column_name, 'geogrid', ?, '', 1 "
                "FROM gpkg_geometry_columns WHERE table_name = ?",
                [style, layer],
            )
    return len(ours) == len(found)


def _checksum_line(body: str) -> str:
    return _CHECKSUM.format(hashlib.sha256(body.encode()).hexdigest()[:16])


def _renderer(
    root: Element, result: gpd.GeoDataFrame, kind: Kind, colours: Colouring, fields: dict[str, str]
) -> None:
    renderer = SubElement(root, "renderer-v2", type="singleSymbol")
    shown = list(colours.colours[:1])
    if colours.breaks:
        renderer.attrib |= {
            "type": "graduatedSymbol",
            "attr": fields.get(str(colours.column), str(colours.column)),
        }
        ranges, shown = SubElement(renderer, "ranges"), list(colours.colours)
        # The outer classes reach a little farther, since a file may round its numbers.
        edges = (colours.breaks[0] * 0.999, *colours.breaks[1:-1], colours.breaks[-1] * 1.001)
        for i, ((low, high), label) in enumerate(zip(pairwise(edges), colours.labels)):
            SubElement(
                ranges,
                "range",
                lower=repr(low),
                upper=repr(high),
                symbol=str(i),
                label=label,
                render="true",
            )
    elif kind == "zones" or colours.column:
        renderer.attrib |= {"type": "categorizedSymbol", "attr": colours.column or "zone_id"}
        if colours.column:
            names, shown = {label.lower(): label for label in colours.labels}, list(colours.colours)
        else:
            names = {str(int(zone)): f"Zone {int(zone)}" for zone in result["zone_id"]}
            shown = [colours.colours[i] for i in colours.classes]
        categories = SubElement(renderer, "categories")
        for i, (value, label) in enumerate(names.items()):
            SubElement(
                categories, "category", value=value, label=label, symbol=str(i), render="true"
            )
    symbols = SubElement(renderer, "symbols")
    for i, colour in enumerate(shown):
        _symbol(symbols, str(i), colour, kind)


def _symbol(symbols: Element, name: str, colour: str, kind: Kind) -> None:
    is_point = kind in ("stations", "stays")
    symbol = SubElement(
        symbols, "symbol", name=name, type="marker" if is_point else "fill", alpha="1"
    )
    if is_point:
        shape = "triangle" if kind == "stations" else "circle"
        _layer(
            symbol,
            "SimpleMarker",
            name=shape,
            color=_rgba(colour),
            outline_color=_rgba("#ffffff"),
            size="3.2",
        )
        return
    outline = _rgba("#ffffff" if kind == "zones" else colour)
    style = "no" if kind == "cells" else "solid"
    _layer(
        symbol,
        "SimpleFill",
        color=_rgba(colour, 190),
        outline_color=outline,
        outline_width="0.35",
        outline_style=style,
    )
    if kind in ("places", "regions"):
        # These may be a few dozen metres across, and would vanish on a map of a town.
        dot = SubElement(
            _layer(symbol, "CentroidFill", point_on_all_parts="0"),
            "symbol",
            name=f"@{name}@1",
            type="marker",
        )
        _layer(
            dot,
            "SimpleMarker",
            name="circle",
            color=_rgba(colour),
            outline_color=_rgba("#ffffff"),
            size="3.2" if colour in (ROLES["home"], ROLES["work"], *RAMP[-2:]) else "2",
        )


def _layer(symbol: Element, kind: str, **options: str) -> Element:
    layer = SubElement(symbol, "layer", {"class": kind, "enabled": "1"})
    settings = SubElement(layer, "Option", type="Map")
    for name, value in options.items():
        SubElement(settings, "Option", name=name, value=value, type="QString")
    return layer


def _labelling(root: Element, kind: Kind, expression: str) -> None:
    settings = SubElement(SubElement(root, "labeling", type="simple"), "settings")
    text = SubElement(
        settings, "text-style", fieldName=expression, isExpression="1", fontSize="9",
        fontWeight="50", fontSizeUnit="Point", textColor=_rgba(INK), textOpacity="1",
        multilineHeight="1",
    )  # fmt: skip
    SubElement(
        text,
        "text-buffer",
        bufferDraw="1",
        bufferSize="0.8",
        bufferSizeUnits="MM",
        bufferColor=_rgba("#ffffff"),
        bufferOpacity="0.85",
    )
    SubElement(settings, "text-format", multilineAlign="1")
    # 0 is around the middle, which suits small things; 4 is level, inside the polygon.
    SubElement(
        settings,
        "placement",
        placement="4" if kind == "zones" else "0",
        dist="2",
        distUnits="MM",
        centroidInside="1",
    )
    SubElement(settings, "rendering", drawLabels="1", obstacle="0")


def _rgba(colour: str, alpha: int = 255) -> str:
    return ",".join(map(str, [*bytes.fromhex(colour[1:]), alpha]))
