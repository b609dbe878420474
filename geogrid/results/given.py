"""What to label or draw by: a result of geogrid, or anyone's polygons."""

import os
from typing import TypeAlias

import geopandas as gpd
import pandas as pd

from geogrid import readers
from geogrid.model.areas import Areas
from geogrid.readers.folders import PathLike
from geogrid.readers.options import Reading
from geogrid.results.kind import Kind
from geogrid.results.kinds import AREAS, REGIONS, checked_result

Given: TypeAlias = gpd.GeoDataFrame | PathLike


def result_or_areas(
    given: Given, id_column: str | None
) -> tuple[gpd.GeoDataFrame, Kind, pd.Series]:
    """A result, its kind and its ids. Of other polygons, only the id is kept."""
    if isinstance(given, str | os.PathLike):
        given = readers.read_frame(given, Reading(kind="Polygon"))
    result, kind = checked_result(given)
    if result.empty or (kind and id_column in (None, kind.required[0])):
        kind = kind or REGIONS
        return (
            result,
            kind,
            result.get(kind.required[0], pd.Series(name=kind.required[0], dtype=int)),
        )
    areas = Areas.of(given, id_column)
    frame = gpd.GeoDataFrame({"area_id": areas.ids}, geometry=areas.polygons, crs=areas.crs)
    return frame, AREAS, areas.ids
