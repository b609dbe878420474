"""GeoPackage, shapefile and FlatGeobuf, through GDAL.

GDAL picks its driver by content, and some drivers follow references to other files or to URLs. So
a file reaches it only once it is known to be what its name says.
"""

import warnings
from pathlib import Path

import geopandas as gpd
import pyogrio
from pyproj.exceptions import ProjError

from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.readers.formats import Format
from geogrid.readers.formats.layers import choose_layer
from geogrid.readers.guards import damage_raises
from geogrid.readers.options import Reading
from geogrid.readers.table import Table

_DAMAGE = (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, UnicodeError, ProjError)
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
    with damage_raises(*_DAMAGE):
        layers = pyogrio.list_layers(_literal(path))
    spatial = [layer for layer, kind in layers if kind]
    spatial = [layer for layer, kind in layers if kind and reading.kind in kind] or spatial
    layer = choose_layer([layer for layer, _ in layers], spatial, reading, summary)
    return Table(read_layer(path, layer, encoding=reading.encoding), name)


def _literal(path: Path) -> str:
    """A path in which pyogrio sees no URL and no archive, whatever characters it has."""
    text = str(path.resolve())
    return f"/vsisubfile/0,{text}" if set(text) & set("!?#;") else text


def read_layer(path: Path, layer: str, **options: object) -> gpd.GeoDataFrame:
    """Read one layer of a file that has been checked."""
    with damage_raises(*_DAMAGE), warnings.catch_warnings(action="ignore"):
        return pyogrio.read_dataframe(
            _literal(path), layer=layer, datetime_as_string=True, on_invalid="fix", **options
        )


FORMAT = Format(tuple(_SIGNATURES), read)
