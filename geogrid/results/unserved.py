"""Where the people are whom a coverage plan leaves unserved."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, floats
from geogrid.earth.crs import from_lonlat
from geogrid.results.kinds import as_int_if_whole

# As text, which pandas copies at no cost and Parquet can store.
_KEY = "geogrid_unserved"


def attach_unserved(
    plan: gpd.GeoDataFrame, lon: Floats, lat: Floats, people: Floats
) -> gpd.GeoDataFrame:
    """Keep the unserved with a plan, for its maps and its GeoPackage."""
    plan.attrs[_KEY] = json.dumps([lon.round(9).tolist(), lat.round(9).tolist(), people.tolist()])
    return plan


def unserved_of(plan: gpd.GeoDataFrame) -> gpd.GeoDataFrame | None:
    """Points with a ``population``; or None if the plan does not know, as one from a file."""
    if _KEY not in plan.attrs:
        return None
    lon, lat, people = map(floats, json.loads(plan.attrs[_KEY]))
    rows = pd.DataFrame({"unserved_id": np.arange(len(lon)), "population": as_int_if_whole(people)})
    at = gpd.points_from_xy(*from_lonlat(lon, lat, plan.crs))
    return gpd.GeoDataFrame(rows, geometry=at, crs=plan.crs)
