"""The kinds of result, each known by its columns, so that one read back from disk will do."""

from typing import Literal

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats
from geogrid.base.errors import InputError

Kind = Literal["zones", "stations", "regions", "places", "cells", "stays"]

ID_COLUMNS: dict[Kind, str] = {
    "zones": "zone_id",
    "stations": "zone_id",
    "regions": "region_id",
    "places": "place_id",
    "cells": "cell_id",
}
# A shapefile's field names have ten letters at most.
SHORT_NAMES = {
    "deviation_pct": "dev_pct",
    "station_lon": "stn_lon",
    "station_lat": "stn_lat",
    "mean_distance_m": "mean_dst_m",
    "max_distance_m": "max_dst_m",
    "utilisation_pct": "util_pct",
    "beyond_range": "beyond_rng",
    "density_km2": "dens_km2",
    "first_visit": "first_vis",
    "usual_arrival": "arrival",
    "usual_departure": "departure",
    "finished_at": "finished",
    "inferred_hours": "inferred_h",
}


def kind_of(frame: pd.DataFrame) -> Kind | None:
    """Which kind of result a frame is, if any."""
    if not isinstance(frame, gpd.GeoDataFrame):
        return None
    if frame.empty and "started_at" in frame:
        return "stays"
    if len(frame) and (frame.geom_type == "Point").all():
        if "zone_id" in frame and {"station_lon", "stn_lon"} & set(frame.columns):
            return "stations"
        return "stays" if "started_at" in frame else None
    return next((kind for kind, column in ID_COLUMNS.items() if column in frame), None)


def checked_result(result: object) -> tuple[gpd.GeoDataFrame, Kind | None]:
    """The door of whatever takes a result. Columns get their full names back."""
    if not isinstance(result, gpd.GeoDataFrame):
        raise InputError(f"The result must be a GeoDataFrame, not {type(result).__name__}.")
    if result.crs is None:
        raise InputError("The result has no CRS. Give it one with set_crs.")
    full = {short: name for name, short in SHORT_NAMES.items() if name not in result}
    from_shapefile = all(len(str(name)) <= 10 for name in result.columns)
    return result.rename(columns=full) if from_shapefile else result, kind_of(result)


def as_int_if_whole(values: Floats) -> np.ndarray:
    """Totals as integers, where they all are whole."""
    whole = bool((values % 1 == 0).all() and (values < 2**53).all())
    return values.astype(np.int64) if whole else values
