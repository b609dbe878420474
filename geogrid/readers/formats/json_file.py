"""JSON: GeoJSON, Google's location history, or a plain list of records."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.errors import NoPositions
from geogrid.base.summary import Summary
from geogrid.earth.crs import parse_crs
from geogrid.readers.formats import Format, google
from geogrid.readers.guards import check_json, damage_raises
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.text import as_utf8


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read a JSON document, or a file with one on each line."""
    data = as_utf8(path.read_bytes(), reading.encoding, summary)
    check_json(data)
    # The others come from a document whose members have other types than its format says.
    with damage_raises(ValueError, AttributeError, TypeError, LookupError, OverflowError):
        if path.suffix.lower() in (".jsonl", ".ndjson", ".geojsonl"):
            return _table([json.loads(line) for line in data.splitlines() if line.strip()])
        return _table(json.loads(data))


def _table(document: Any) -> Table:
    if table := google.read(document):
        return table
    if isinstance(document, dict) and "type" in document:
        return _geojson(document)
    if isinstance(document, list) and document and all(isinstance(item, dict) for item in document):
        if document[0].get("type") == "Feature":
            return _geojson({"features": document})
        return Table(pd.json_normalize(document), "JSON records")
    raise NoPositions(
        "This JSON has no positions: it is neither GeoJSON nor Google location history."
    )


def _geojson(document: dict[str, Any]) -> Table:
    """GDAL would fetch a linked CRS, so the features go from the parsed document to shapely."""
    bare = document if document.get("type") == "Feature" else {"geometry": document}
    features = document.get("features", [bare])
    geometries = [feature.get("geometry") for feature in features]
    texts = np.array(
        [json.dumps(geometry) if geometry else None for geometry in geometries], object
    )
    shapes = shapely.from_geojson(texts, on_invalid="ignore")
    # GEOS refuses what shapely can still take, such as a ring that is not closed. What neither
    # takes has no position.
    for i in np.flatnonzero(shapely.is_missing(shapes) & pd.notna(texts)):
        with suppress(TypeError, ValueError, KeyError, IndexError, shapely.errors.ShapelyError):
            shapes[i] = shapely.geometry.shape(geometries[i])
    rows = pd.DataFrame(
        [feature.get("properties") or {} for feature in features], range(len(features))
    )
    if "id" not in rows and any("id" in feature for feature in features):
        rows.insert(0, "id", [feature.get("id") for feature in features])
    crs = None
    if document.get("crs"):
        name = str(document["crs"].get("properties", {}).get("name", ""))
        code = re.search(r"(?i)(EPSG|ESRI|OGC)[:/]+(?:[\d.]*[:/]+)?(\w+)$", name)
        crs = parse_crs(f"{code[1]}:{code[2]}" if code else "a link or an unknown name")
    rows = rows.rename(columns={"geometry": "geometry_"})
    return Table(gpd.GeoDataFrame(rows, geometry=shapes, crs=crs), "GeoJSON")


FORMAT = Format((".geojson", ".json", ".geojsonl", ".jsonl", ".ndjson"), read, rb"[{\[]")
