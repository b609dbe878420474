"""The stations of zones, as points."""

import geopandas as gpd

from geogrid.base.arrays import floats
from geogrid.base.errors import InputError
from geogrid.earth.crs import from_lonlat
from geogrid.results.kinds import STATION_AT, ZONES, checked_result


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
