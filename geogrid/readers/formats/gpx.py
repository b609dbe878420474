"""GPX. GDAL may choose a driver for it that fetches schemas, so this reads it itself."""

from pathlib import Path

import geopandas as gpd
import pandas as pd

from geogrid.base.errors import NoPositions
from geogrid.base.summary import Summary
from geogrid.readers.formats import XML_MEMORY, Format
from geogrid.readers.formats.layers import choose_layer
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.table.numbers import degrees
from geogrid.readers.text import read_xml

_TAGS = {"tracks": "trkpt", "routes": "rtept", "waypoints": "wpt"}


def _read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read the tracks, or else the routes, or else the waypoints."""
    root = read_xml(path, "gpx", reading, summary)
    for kind in [choose_layer([*_TAGS], [], reading, Summary())] if reading.layer else _TAGS:
        if points := list(root.iter(_TAGS[kind])):
            fields = {tag: [p.findtext(tag) for p in points] for tag in ("ele", "time", "name")}
            rows = pd.DataFrame(fields, dtype="str")
            rows["ele"] = degrees(rows["ele"], "")
            x, y = (
                degrees(pd.Series([p.get(a) for p in points], dtype="str"), "")
                for a in ("lon", "lat")
            )
            rows = gpd.GeoDataFrame(
                rows.dropna(axis=1, how="all"), geometry=gpd.points_from_xy(x, y)
            )
            return Table(rows, f"GPX {kind}", utc=True)
    raise NoPositions("The GPX file has no positions.")


FORMAT = Format((".gpx",), _read, rb"<(.*<)?gpx", memory=XML_MEMORY)
