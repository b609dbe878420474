"""Layers that go with a result to its maps and its GeoPackage, such as the unserved people."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geogrid.polygons.reproject import to_crs

# They are kept as text, which pandas copies at no cost and Parquet can store.
_PREFIX = "geogrid_"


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
