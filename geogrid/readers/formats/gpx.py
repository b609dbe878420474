"""GPX. GDAL may choose a driver for it that fetches schemas, so this reads it itself."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base.arrays import Ints
from geogrid.base.errors import NoPositions
from geogrid.base.summary import Summary
from geogrid.readers.formats import XML_MEMORY, Format, Joiner, choose_layer
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.table.numbers import degrees
from geogrid.readers.text import read_xml

_TAGS = {"tracks": "trkpt", "routes": "rtept", "waypoints": "wpt"}
_CHILDREN, _ATTRIBUTES = ("ele", "time", "name"), ("lon", "lat")
# The kind of a file's points, and each field's text for all of them.
_Content = tuple[str, dict[str, list[str | None]]]


def _read(path: Path, reading: Reading, summary: Summary) -> Table:
    return _join([_load(path, reading, summary)[1]], path, reading, summary)[0]


def _load(path: Path, reading: Reading, summary: Summary) -> tuple[str, _Content]:
    """Read the tracks, or else the routes, or else the waypoints."""
    root = read_xml(path, "gpx", reading, summary)
    for kind in [choose_layer([*_TAGS], [], reading, Summary())] if reading.layer else _TAGS:
        if points := list(root.iter(_TAGS[kind])):
            fields = {tag: [p.findtext(tag) for p in points] for tag in _CHILDREN}
            return kind, (kind, fields | {a: [p.get(a) for p in points] for a in _ATTRIBUTES})
    raise NoPositions("The GPX file has no positions.")


def _join(files: list[_Content], path: Path, reading: Reading, _: Summary) -> tuple[Table, Ints]:
    kind, names = files[0]
    rows = pd.DataFrame({n: [v for _, own in files for v in own[n]] for n in names}, dtype="str")
    rows["ele"] = degrees(rows["ele"], "")
    x, y = (degrees(rows.pop(name).rename(None), "") for name in _ATTRIBUTES)
    rows = gpd.GeoDataFrame(rows.dropna(axis=1, how="all"), geometry=gpd.points_from_xy(x, y))
    file = np.repeat(np.arange(len(files)), [len(own["lon"]) for _, own in files])
    return Table(rows, f"GPX {kind}", utc=True, takes=("layer", "encoding")), file


FORMAT = Format((".gpx",), _read, rb"<(.*<)?gpx", memory=XML_MEMORY, joiner=Joiner(_load, _join))
