"""Layers that go with a result to its maps and files, such as stations and unserved people."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geogrid.base.arrays import floats
from geogrid.base.errors import InputError
from geogrid.earth.crs import from_lonlat
from geogrid.polygons.reproject import to_crs
from geogrid.results.kinds import STATION_AT, ZONES, checked_result

# Attached layers are kept as text, which pandas copies at no cost and Parquet can store.
_PREFIX = "geogrid_"


def stations(zones: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The stations of some zones, as points with the zones' columns.

    Parameters
    ----------
    zones : GeoDataFrame
        A result of `make_zones`, fresh or read back from disk.

    Returns
    -------
    geopandas.GeoDataFrame

    Examples
    --------
    >>> import pandas as pd, geogrid as gg
    >>> people = pd.DataFrame({"lon": [24.0, 24.2], "lat": [60.0, 60.0]})
    >>> stations(gg.make_zones(people, n_zones=1)).geometry.x.round(3).tolist()
    [24.1]
    """
    zones = ZONES.restore(checked_result(zones)[0])
    if not set(STATION_AT) <= set(zones.columns):
        raise InputError("Only zones have stations: these have no station_lon and station_lat.")
    lon, lat = (floats(zones[name]) for name in STATION_AT)
    return zones.set_geometry(gpd.points_from_xy(*from_lonlat(lon, lat, zones.crs)), crs=zones.crs)


def attach(result: gpd.GeoDataFrame, name: str, layer: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Keep a layer with a result."""
    columns = pd.DataFrame(layer.drop(columns=layer.geometry.name)).to_dict("list")
    shapes = shapely.to_wkb(layer.geometry.array, hex=True).tolist()
    result.attrs[_PREFIX + name] = json.dumps([columns, shapes, layer.crs.to_wkt()], default=str)
    return result


def attached(result: gpd.GeoDataFrame, name: str) -> gpd.GeoDataFrame | None:
    """A layer, in the result's present CRS; or None if it has none, as one from a file."""
    if (text := result.attrs.get(_PREFIX + name)) is None:
        return None
    columns, shapes, crs = json.loads(text)
    shapes = to_crs(shapely.from_wkb(np.array(shapes, object)), CRS(crs), result.crs)
    return gpd.GeoDataFrame(columns, geometry=shapes, crs=result.crs)
