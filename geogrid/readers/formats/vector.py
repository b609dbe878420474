"""GeoPackage, shapefile, FlatGeobuf and GPX, through GDAL.

GDAL picks its driver by content, and some drivers follow references to other files or to URLs. So
a file reaches it only once it is known to be what its name says.
"""

import warnings
from pathlib import Path

import geopandas as gpd
import pyogrio

from geogrid.base.errors import InputError, NoPositions
from geogrid.base.summary import Summary
from geogrid.readers.formats.layers import choose_layer
from geogrid.readers.formats.markup import check_xml
from geogrid.readers.options import Reading
from geogrid.readers.table import Table

_SIGNATURES = {
    ".gpkg": ("GeoPackage", b"SQLite format 3\0"),
    ".shp": ("shapefile", b"\0\0\x27\x0a"),
    ".fgb": ("FlatGeobuf", b"fgb\x03fgb"),
}


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read the layer of a GIS file that has geometries."""
    name, signature = _SIGNATURES[path.suffix.lower()]
    with path.open("rb") as file:
        if not file.read(len(signature)).startswith(signature):
            raise InputError(f"This is no {name}, in spite of its name.")
    layers = pyogrio.list_layers(_literal(path))
    spatial = [layer for layer, kind in layers if kind]
    spatial = [layer for layer, kind in layers if kind and reading.kind in kind] or spatial
    layer = choose_layer([layer for layer, _ in layers], spatial, reading, summary)
    return Table(_layer(path, layer, encoding=reading.encoding), name)


def read_gpx(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read a GPX file's tracks, or else its routes, or else its waypoints."""
    check_xml(path, "gpx")
    kinds = {"tracks": "track_points", "routes": "route_points", "waypoints": "waypoints"}
    if reading.layer is not None:
        kinds = {kind: kinds[kind] for kind in [choose_layer(list(kinds), [], reading, Summary())]}
    for kind, layer in kinds.items():
        rows = _layer(path, layer, columns=["time", "ele", "name"])
        if len(rows):
            return Table(rows.dropna(axis=1, how="all"), f"GPX {kind}", utc=True)
    raise NoPositions("The GPX file has no positions.")


def _literal(path: Path) -> str:
    """A path in which pyogrio sees no URL and no archive, whatever characters it has."""
    text = str(path.resolve())
    return f"/vsisubfile/0,{text}" if set(text) & set("!?#;") else text


def _layer(path: Path, layer: str, **options: object) -> gpd.GeoDataFrame:
    with warnings.catch_warnings(action="ignore"):
        return pyogrio.read_dataframe(
            _literal(path), layer=layer, datetime_as_string=True, on_invalid="fix", **options
        )
