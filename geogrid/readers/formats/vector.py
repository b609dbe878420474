"""GeoPackage, shapefile and FlatGeobuf, through GDAL.

GDAL picks its driver by content, and some drivers follow references to other files or to URLs. So
a file reaches it only if it starts as its name says. Each of these starts has a zero byte, which
is where GDAL stops looking for the marks of other formats.
"""

import re
import warnings
from pathlib import Path

import pandas as pd
import pyogrio
from pyogrio.util import vsi_path
from pyproj.exceptions import ProjError

from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.points import END
from geogrid.readers.formats import Format, choose_layer
from geogrid.readers.guards import damage_raises
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.table.numbers import rounded_integers

_DAMAGE = (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, UnicodeError, ProjError)
_SIGNATURES = {
    ".gpkg": ("GeoPackage", b"SQLite format 3\0"),
    ".shp": ("shapefile", b"\0\0\x27\x0a"),
    ".fgb": ("FlatGeobuf", rb"fgb\x03fgb.{0,4}\0"),
}


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read the layer of a GIS file that has geometries."""
    name, signature = _SIGNATURES[path.suffix.lower()]
    with path.open("rb") as file:
        if not re.match(signature, file.read(16), re.S):
            raise InputError(f"This is no {name}, in spite of its name.")
    # In this form pyogrio sees no URL and no archive, whatever characters the path has.
    source = str(path.resolve())
    source = f"/vsisubfile/0,{source}" if vsi_path(source) != source else source
    with damage_raises(*_DAMAGE), warnings.catch_warnings(action="ignore"):
        options = {"layer": _layer(source, reading, summary), "encoding": reading.encoding}
        rows = pyogrio.read_dataframe(source, datetime_as_string=True, on_invalid="fix", **options)
        for column in rounded_integers(rows, rows):
            exact = pyogrio.read_arrow(source, columns=[column], **options)[1][column]
            rows[column] = pd.array(exact.to_pylist())
    if name == "shapefile" and "started_at" in rows and END not in rows:
        rows = rows.rename(columns={"finished": END, END[:10]: END})  # Names have ten letters.
    return Table(rows, name, takes=("layer", "encoding"))


def _layer(source: str, reading: Reading, summary: Summary) -> str:
    layers = pyogrio.list_layers(source)
    spatial = [layer for layer, kind in layers if kind]
    spatial = [layer for layer, kind in layers if kind and reading.kind in kind] or spatial
    if len(spatial) > 1:  # A plan that serves everyone has an empty layer of the unserved.
        spatial = [n for n in spatial if pyogrio.read_info(source, n)["features"]] or spatial
    if reading.kind == "Point":  # Of a plan's points, the stations are meant, not the unserved.
        spatial = [name for name in spatial if re.fullmatch(r"(.+_)?stations", name)] or spatial
    return choose_layer([layer for layer, _ in layers], spatial, reading, summary)


FORMAT = Format(tuple(_SIGNATURES), read)
