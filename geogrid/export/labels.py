"""The input's rows, each with the id of its region, zone, cell or place."""

from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geogrid import export
from geogrid.base.arrays import Floats, Ints, Shapes, floats
from geogrid.dataset.chunks import Dataset
from geogrid.earth.crs import geocentric, ground_distance, to_lonlat
from geogrid.earth.projection import Extent, Projection
from geogrid.export.staging import Staging
from geogrid.model.overlay import Overlay
from geogrid.model.sites import name_column
from geogrid.model.study_area import TOLERANCE
from geogrid.points import STANDARD_NAMES, Points
from geogrid.polygons.reproject import project
from geogrid.results.kinds import STATION_AT
from geogrid.results.labels import Labeller


def _projected(polygons: Shapes, crs: CRS) -> tuple[Shapes, Projection]:
    """Polygons in a plane that is centred on them, and its projection."""
    x, y = shapely.get_coordinates(shapely.envelope(polygons)).T.copy()
    projection = Extent.of(*to_lonlat(x, y, crs)).projection()
    return project(polygons, crs, projection, TOLERANCE), projection


def _about_stations(zones: pd.DataFrame, found: Ints, lon: Floats, lat: Floats) -> dict[str, Any]:
    """Each row's distance to its station, and that site's name if it has one."""
    stations = geocentric(*(floats(zones[name]) for name in STATION_AT))
    distance = ground_distance(geocentric(lon, lat), np.take(stations, found, axis=0))
    columns: dict[str, Any] = {"distance_m": np.where(found >= 0, distance.round(1), np.nan)}
    if "existing" in zones and (name := name_column(zones)):
        columns["site_name"] = zones[name].astype("str").array.take(found, allow_fill=True)
    return columns


def stage_labels(
    data: Dataset, result: gpd.GeoDataFrame, target: Path, staging: Staging, dst_crs: str | None
) -> None:
    """Write the labelled rows. A table that came with its own coordinates stays a plain table."""
    roles, write_table = data.schema.about.columns, export.TABLES.get(target.suffix.lower())
    added = [name for role, name in STANDARD_NAMES.items() if roles.get(role, name) != name]
    crs = export.checked_target(target, dst_crs)
    is_plain = write_table is not None and "lon" in roles and dst_crs is None
    labeller = Labeller(result)
    spread = labeller.result.attrs.get("geogrid", {}).get("spread")
    # Polygons, pixels and discs are cut at the borders, and each piece gets a row.
    if is_cut := (data.has_areas or spread) and len(labeller.layers) == 1:
        polygons, projection = _projected(labeller.polygons, labeller.result.crs)

    def label_rows(points: Points) -> pd.DataFrame:
        if is_cut:
            row, found, share, xy = Overlay.of(points, polygons, projection, spread)
            points, at = points.take(row), projection.rough_inverse(xy)
        else:
            found, at = labeller(points), points.lonlat
        new: dict[str, Any] = {"weight": points.weights} if points.about.weighted_by_time else {}
        new[labeller.column] = labeller.named(found).array
        new |= {"share": share.round(9)} if is_cut else {}
        new |= _about_stations(labeller.result, found, *at) if labeller.kind.has_stations else {}
        rows = points.rows.drop(columns=added, errors="ignore").reset_index(drop=True)
        rows = rows.rename(columns={n: f"input_{n}" for n in [*new, "geometry"]}).assign(**new)
        if is_plain:
            return rows
        frame = gpd.GeoDataFrame(rows, geometry=points.geometry(), crs=points.crs)
        return export.reproject_frame(frame, crs)

    parts = data.chunks(label_rows, "Writing labels")
    if write_table:
        with staging.file(target) as path:
            write_table(parts, path)
    else:
        export.stage(next(parts), target, staging, styled=False, layer="labels")
