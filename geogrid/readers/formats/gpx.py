"""GPX, through GDAL."""

from pathlib import Path

from geogrid.base.errors import NoPositions
from geogrid.base.summary import Summary
from geogrid.readers.formats import Format
from geogrid.readers.formats.layers import choose_layer
from geogrid.readers.formats.vector import read_layer
from geogrid.readers.guards import checked_xml
from geogrid.readers.options import Reading
from geogrid.readers.table import Table


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read a GPX file's tracks, or else its routes, or else its waypoints."""
    checked_xml(path, "gpx")
    kinds = {"tracks": "track_points", "routes": "route_points", "waypoints": "waypoints"}
    if reading.layer is not None:
        kinds = {kind: kinds[kind] for kind in [choose_layer(list(kinds), [], reading, Summary())]}
    for kind, layer in kinds.items():
        rows = read_layer(path, layer, columns=["time", "ele", "name"])
        if len(rows):
            return Table(rows.dropna(axis=1, how="all"), f"GPX {kind}", utc=True)
    raise NoPositions("The GPX file has no positions.")


FORMAT = Format((".gpx",), read, rb"<(.*<)?gpx")
