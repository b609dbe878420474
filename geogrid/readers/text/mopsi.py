"""Mopsi's files, from the University of Eastern Finland. They have no header."""

from pathlib import Path

import numpy as np

from geogrid.base.arrays import Floats
from geogrid.points import USER
from geogrid.readers.table import Table
from geogrid.readers.table.numbers import degrees

ROUTE = "Mopsi route"
LOCATIONS = "Mopsi locations"
SCALED_LOCATIONS = "Mopsi locations in degrees × 10,000"
_SCALE = 10_000
_FINLAND, _JOENSUU = (19, 59.5, 31.6, 70.1), (29.2, 62.3, 30.3, 62.9)


def recognise(values: Floats, path: Path) -> tuple[list[str], str] | None:
    """The columns and the name of the Mopsi layout that some rows of numbers are in, if any."""
    if values.shape[1] == 4 and np.mean((values[:, 2] > 9e11) & (values[:, 2] < 5e12)) > 0.5:
        return ["lat", "lon", "timestamp", "altitude"], ROUTE
    # Two bare columns could be anything, so they must lie around Joensuu unless the path says so.
    west, south, east, north = _FINLAND if "mopsi" in str(path.absolute()).lower() else _JOENSUU
    for scale, name in ((1, LOCATIONS), (_SCALE, SCALED_LOCATIONS)):
        lat, lon = values.T[:2] / scale
        inside = (lat > south) & (lat < north) & (lon > west) & (lon < east)
        if values.shape[1] == 2 and inside.mean() > 0.5:
            return ["lat", "lon"], name
    return None


def apply_layout(table: Table) -> Table:
    """Apply what a layout implies. A route's person is the name of its folder."""
    rows = table.rows
    if table.format == SCALED_LOCATIONS:
        scaled = {name: (degrees(rows[name], "") / _SCALE).astype("str") for name in ("lat", "lon")}
        return table._replace(rows=rows.assign(**scaled))
    if table.format == ROUTE:
        rows = rows.assign(altitude=rows["altitude"].mask(rows["altitude"].isin(["-1", "-1.0"])))
        return table._replace(rows=rows, text=(USER,), person=lambda path: path.parent.name)
    return table
