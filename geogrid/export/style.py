"""A result's QGIS style as QML, for a file beside it or a GeoPackage's table of styles."""

import hashlib
import re
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import geopandas as gpd

from geogrid.results.kind import Kind
from geogrid.results.kinds import TRIPS
from geogrid.results.levels import Zooms
from geogrid.results.palette import INK, RAMP, ROLES

_CHECKSUM = "<!-- Made by geogrid, which replaces this style only while it is unchanged: {} -->\n"
_SYMBOLS = {"point": "marker", "line": "line", "polygon": "fill"}
_PIXELS_PER_METRE = 96 / 0.0254


def qml(result: gpd.GeoDataFrame, kind: Kind, fields: dict[str, str]) -> str:
    """The style of a result. ``fields`` gives each column's name in the file.

    It refers to fields and never holds their values, so a user's text cannot get into it.
    """
    root = Element("qgis", version="3.22.0", styleCategories="Symbology|Labeling")
    root.set("labelsEnabled", str(int(bool(kind.label))))
    shown = _shown_at_scale(result)
    _renderer(root, result, kind, fields, shown)
    if kind.label:
        named = "name" in kind.columns and "name" in result
        label = f"""concat("name" || '\\n', {kind.label})""" if named else kind.label
        _labelling(root, kind, f"if({shown}, {label}, NULL)" if shown else label)
    # QGIS then keeps the style off a file of the same name that has other geometries.
    SubElement(root, "layerGeometryType").text = str(list(_SYMBOLS).index(kind.geometry))
    indent(root)
    body = tostring(root, encoding="unicode") + "\n"
    return body + _checksum_line(body)


def subject(style: str) -> list[str]:
    """The field and the geometry that a style draws. Two results of one kind have the same."""
    return re.findall(r' attr="[^"]*"', style) + re.findall(r'"(marker|line|fill)"', style)[:1]


def is_ours(style: str) -> bool:
    """Whether geogrid made a style, and nobody has changed it since."""
    body, end, checksum = style.rpartition("</qgis>\n")
    return checksum == _checksum_line(body + end)


def _checksum_line(body: str) -> str:
    return _CHECKSUM.format(hashlib.sha256(body.encode()).hexdigest()[:16])


def _shown_at_scale(result: gpd.GeoDataFrame) -> str:
    """An expression for whether a nested region suits the map's scale. Empty without nesting."""
    if (zooms := Zooms.of(result)) is None:
        return ""
    scales = ", ".join(f"{metres * _PIXELS_PER_METRE:.0f}" for metres in zooms.appears)
    parents = ", ".join(str(int(n)) for n in result["region_id"][zooms.is_parent])
    appears = f'@map_scale < array_get(array({scales}), "level"'
    return f'{appears}) AND NOT ("region_id" IN ({parents}) AND {appears} + 1))'


def _renderer(
    root: Element, result: gpd.GeoDataFrame, kind: Kind, fields: dict[str, str], condition: str
) -> None:
    colours = kind.colouring(result)
    renderer, shown = SubElement(root, "renderer-v2", type="singleSymbol"), list(colours.colours)
    renderer.set("symbollevels", str(int(kind.geometry == "line")))
    if column := colours.column:
        renderer.set("type", "graduatedSymbol" if colours.breaks else "categorizedSymbol")
        renderer.set("attr", fields.get(column, column))
        if colours.breaks:
            # The outer classes reach a little farther, since a file may round its numbers.
            edges = (colours.breaks[0] * 0.999, *colours.breaks[1:-1], colours.breaks[-1] * 1.001)
            pairs = zip(pairwise(map(repr, edges)), colours.labels)
            classes = [{"lower": low, "upper": high, "label": text} for (low, high), text in pairs]
        elif colours.labels:
            # QGIS gives the class with no value to all other features.
            values = (label.lower().removesuffix("unknown") for label in colours.labels)
            classes = [{"value": v, "label": label} for v, label in zip(values, colours.labels)]
        else:
            noun, shown = kind.columns[column].label, [shown[i] for i in colours.classes]
            classes = [{"value": f"{int(n)}", "label": f"{noun} {int(n)}"} for n in result[column]]
        group, tag = ("ranges", "range") if colours.breaks else ("categories", "category")
        parent = SubElement(renderer, group)
        for i, attributes in enumerate(classes):
            SubElement(parent, tag, attributes, symbol=str(i), render="true")
    symbols = SubElement(renderer, "symbols")
    for i, colour in enumerate(shown):
        _symbol(symbols, str(i), colour, kind, condition)


def _symbol(symbols: Element, name: str, colour: str, kind: Kind, condition: str) -> None:
    paint, shape = kind.paint, _SYMBOLS[kind.geometry]
    symbol = SubElement(symbols, "symbol", name=name, type=shape, alpha="1")
    if kind is TRIPS:
        line = _layer(symbol, "SimpleLine", line_color=_rgba(colour), capstyle="round")
        trips = f'coalesce(try("route_trips"), try("{kind.columns[kind.weight].short}"), 1)'
        _define(line, "outlineWidth", f"min(0.3 * sqrt({trips}), 3)")
        return
    if kind.geometry == "line":
        _arrow(symbol, name, colour)
        return
    if kind.geometry == "point":
        _marker(symbol, paint.marker, colour, f"{paint.marker_size:g}")
        return
    outline = {"outline_color": _rgba(paint.outline or colour), "outline_width": "0.35"}
    outline["outline_style"] = "solid" if paint.width else "no"
    _define(_layer(symbol, "SimpleFill", color=_rgba(colour, 190), **outline), "enabled", condition)
    if paint.least_pixels and paint.width:
        # These may be a few dozen metres across, and would vanish on a map of a town.
        centroid = _layer(symbol, "CentroidFill", point_on_all_parts="0")
        is_heavy = f'coalesce(try("{kind.required[0]}"), 0) < {paint.most_enlarged}'
        _define(centroid, "enabled", condition or (is_heavy if paint.most_enlarged else ""))
        dot = SubElement(centroid, "symbol", name=f"@{name}@1", type="marker")
        large = colour in (ROLES["home"], ROLES["work"], *RAMP[-2:])
        _marker(dot, "circle", colour, "3.2" if large else "2")


def _arrow(symbol: Element, name: str, colour: str) -> None:
    """Half an arrow, to the right of its line, so that the two directions lie side by side."""
    width = 0.7 * 1.6 ** (RAMP.index(colour) if colour in RAMP else 2)
    sizes = {"arrow_width": width, "arrow_start_width": width, "offset": 0.2}
    sizes |= {"head_length": 2.5 + width, "head_thickness": 1 + width / 2}
    options = {key: f"{size:.2f}" for key, size in sizes.items()}
    arrow = _layer(symbol, "ArrowLine", arrow_type="2", is_curved="0", is_repeated="0", **options)
    arrow.set("pass", name)  # The heaviest on top.
    fill = SubElement(arrow, "symbol", name=f"@{name}@0", type="fill")
    _layer(fill, "SimpleFill", color=_rgba(colour), outline_style="no")


def _define(layer: Element, setting: str, expression: str) -> None:
    """Let an expression give a setting for each feature."""
    if not expression:
        return
    parent = SubElement(SubElement(layer, "data_defined_properties"), "Option", type="Map")
    for name in ("properties", setting):
        parent = SubElement(parent, "Option", name=name, type="Map")
    SubElement(parent, "Option", name="active", type="bool", value="true")
    SubElement(parent, "Option", name="expression", type="QString", value=expression)
    SubElement(parent, "Option", name="type", type="int", value="3")


def _marker(symbol: Element, shape: str, colour: str, size: str) -> None:
    fill, white = _rgba(colour), _rgba("#ffffff")
    _layer(symbol, "SimpleMarker", name=shape, color=fill, outline_color=white, size=size)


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
    buffer = SubElement(text, "text-buffer", bufferDraw="1", bufferSize="0.8", bufferSizeUnits="MM")
    buffer.attrib |= {"bufferColor": _rgba("#ffffff"), "bufferOpacity": "0.85"}
    SubElement(settings, "text-format", multilineAlign="1")
    # 0 is around the middle, which suits small things; 4 is level, inside the polygon.
    placement = SubElement(settings, "placement", placement="4" if kind.paint.tile else "0")
    placement.attrib |= {"dist": "2", "distUnits": "MM", "centroidInside": "1"}
    SubElement(settings, "rendering", drawLabels="1", obstacle="0")


def _rgba(colour: str, alpha: int = 255) -> str:
    return ",".join(map(str, [*bytes.fromhex(colour[1:]), alpha]))
