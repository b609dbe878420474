"""JSON: GeoJSON, or records under any keys."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.summary import Summary
from geogrid.earth.crs import parse_crs
from geogrid.readers.formats import Format, choose_layer
from geogrid.readers.formats.records import flatten, records_table
from geogrid.readers.guards import check_json, damage_raises
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.text import as_utf8

_NO_SHAPE = (AttributeError, TypeError, ValueError, LookupError, shapely.errors.ShapelyError)
_GEOMETRY = re.compile(r"GeometryCollection|(Multi)?(Point|LineString|Polygon)")


def _read(path: Path, reading: Reading, summary: Summary) -> Table:
    data = as_utf8(path.read_bytes(), reading.encoding, summary)
    check_json(data)
    with damage_raises(ValueError):
        document = _parse(data)
    is_geometry = isinstance(document, dict) and _GEOMETRY.fullmatch(str(document.get("type")))
    if features := [{"geometry": document}] if is_geometry else _features(document):
        crs = document.get("crs") if isinstance(document, dict) and not reading.crs else None
        own = document.get("name") if isinstance(document, dict) else None
        choose_layer(layers := [str(own or path.stem)], layers, reading, summary)
        return _geojson(features, crs)._replace(takes=("layer", "encoding"))
    return records_table(document, reading, summary)._replace(takes=("layer", "encoding"))


def _parse(data: bytes) -> Any:
    """One document; or an object on each line, which may follow a logger's own fields."""
    try:
        return json.loads(data)
    except json.JSONDecodeError:
        with suppress(json.JSONDecodeError):
            if lines := [json.loads(line) for line in re.findall(rb"\{[^\r\n]*", data)]:
                return lines
        raise


def _features(value: Any) -> list[Any]:
    """GeoJSON's features, under whatever keys. A list is searched if its first item has any."""
    if isinstance(value, dict) and (
        value.get("type") == "Feature" or {"geometry", "properties"} <= value.keys()
    ):
        return [value]
    if isinstance(value, dict) or (isinstance(value, list) and value and _features(value[0])):
        members = value.values() if isinstance(value, dict) else value
        return [feature for member in members for feature in _features(member)]
    return []


def _geojson(features: list[dict[str, Any]], crs: object) -> Table:
    """GDAL would fetch a linked CRS, so the features go from the parsed document to shapely."""
    geometries = [feature.get("geometry") for feature in features]
    texts = np.array([json.dumps(shape) if shape else None for shape in geometries], object)
    shapes = shapely.from_geojson(texts, on_invalid="ignore")
    # GEOS refuses a position of four numbers, and a ring that is not closed.
    for i in np.flatnonzero(shapely.is_missing(shapes) & pd.notna(texts)):
        flat = re.sub(r"(\[[^][{,]+,[^][,]+),[^][]*\]", r"\1]", texts[i])
        with suppress(*_NO_SHAPE):
            shapes[i] = shapely.geometry.shape(json.loads(flat))
    properties: list[Any] = [feature.get("properties") for feature in features]
    properties = [own if isinstance(own, dict) else {} for own in properties]
    if any("id" in feature for feature in features) and not any("id" in own for own in properties):
        properties = [{"id": feature.get("id")} | own for feature, own in zip(features, properties)]
    rows = flatten(properties, nested=False).rename(columns={"geometry": "geometry_"})
    code = re.search(r"(?i)(EPSG|ESRI|OGC(?=.*CRS84))\W.*?\b(CRS84|\d{4,})\b", str(crs))
    name = f"{code[1]}:{code[2]}" if code else "a link or an unknown name"
    frame = gpd.GeoDataFrame(rows, geometry=shapes, crs=parse_crs(name) if crs else None)
    return Table(frame, "GeoJSON")


_SUFFIXES = (".geojson", ".json", ".geojsonl", ".jsonl", ".ndjson", ".rec")
FORMAT = Format(_SUFFIXES, _read, rb'[{\[]|[^\n{,;]*\s\{"', memory=8)
