"""KML. GDAL drops the time of each fix in a gx:Track and follows links, so this reads it itself."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import geopandas as gpd
import shapely

from geogrid.base.errors import InputError, NoPositions
from geogrid.base.summary import Summary
from geogrid.points import END, TIME
from geogrid.readers.formats import XML_MEMORY, Format, choose_layer
from geogrid.readers.guards import damage_raises
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.text import read_xml


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read the placemarks: tracks by their fixes, and other geometries as they are."""
    records: list[dict[str, object]] = []
    root = read_xml(path, "kml", reading, summary)
    if reading.layer:  # As in GDAL, the layers are the folders, or else the document.
        groups = [*root.iter("Document"), *root.iter("Folder")]
        layers = {path.stem: root} | {g.findtext("name", path.stem).strip(): g for g in groups}
        root = layers[choose_layer([*layers], [], reading, summary)]
    for mark, began, ended in _placemarks(root, None, None):
        fields: dict[str, object] = {"name": mark.findtext("name", "").strip() or None}
        for data in mark.iterfind(".//Data"):
            fields[data.get("name", "data")] = data.findtext("value", "").strip() or None
        for data in mark.iterfind(".//SimpleData"):
            fields[data.get("name", "data")] = data.text
        tracks = mark.findall(".//Track")
        for track in tracks:
            records += [fields | fix for fix in _fixes(track)]
        if not tracks:
            with damage_raises(ValueError, shapely.errors.ShapelyError):
                shape = _shape(mark)
            records.append(fields | {TIME: began, END: ended, "geometry": shape})
    if not records:
        raise NoPositions("The KML file has no positions. Links to other files are not followed.")
    rows = gpd.GeoDataFrame(records, crs=4326)
    rows = rows.drop(columns=[n for n in ("name", TIME, END) if n in rows and not rows[n].count()])
    rows = rows.astype({name: "str" for name in rows if name != "geometry"})
    return Table(rows, "KML", untyped=True, decimal=".", takes=("layer", "encoding"))


def _placemarks(
    element: Element, began: str | None, ended: str | None
) -> Iterator[tuple[Element, str | None, str | None]]:
    """Each placemark with its times, or else those of the nearest folder around it."""
    for own in element.findall("TimeStamp") + element.findall("TimeSpan"):
        began, ended = own.findtext("when") or own.findtext("begin"), own.findtext("end")
    if element.tag == "Placemark":
        yield element, began, ended
    else:
        for child in element:
            yield from _placemarks(child, began, ended)


def _fixes(track: Element) -> list[dict[str, object]]:
    times = [when.text for when in track.iterfind("when")]
    places = [_numbers(coord.text or "") for coord in track.iterfind("coord")]
    if times and len(times) != len(places):
        raise InputError(f"A track has {len(times):,} times for {len(places):,} positions.")
    return [
        {TIME: time, "geometry": shapely.Point(place)}
        for time, place in zip(times or [None] * len(places), places)
    ]


def _shape(mark: Element) -> shapely.Geometry | None:
    parts = [shapely.Point(xy) for point in mark.iterfind(".//Point") for xy in _vertices(point)]
    parts += [shapely.MultiPoint(_vertices(line)) for line in mark.iterfind(".//LineString")]
    polygons = []
    for polygon in mark.iterfind(".//Polygon"):
        rings = [_vertices(ring) for ring in polygon.iterfind(".//LinearRing")]
        polygons += [shapely.Polygon(rings[0], rings[1:])] if rings else []
    # A point beside a polygon only says where its label goes.
    parts = polygons or parts
    return shapely.GeometryCollection(parts) if len(parts) > 1 else next(iter(parts), None)


def _vertices(element: Element) -> list[tuple[float, ...]]:
    text = re.sub(r"\s*,\s*", ",", element.findtext("coordinates", ""))
    return [_numbers(vertex) for vertex in text.split()]


def _numbers(position: str) -> tuple[float, ...]:
    try:
        lon, lat, *_ = position.replace(",", " ").split()
        return float(lon), float(lat)
    except ValueError:
        return math.nan, math.nan


FORMAT = Format((".kml",), read, rb"<(.*<)?kml", memory=XML_MEMORY)
