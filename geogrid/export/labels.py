"""The input's rows, each with the id of its region, zone, cell or place."""

from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
from pyproj import CRS

from geogrid import export
from geogrid.base.errors import InputError
from geogrid.dataset.chunks import Dataset
from geogrid.export import tables
from geogrid.export.staging import Staging
from geogrid.points import STANDARD_NAMES, Points
from geogrid.results.labels import Labeller

_IN_PARTS = {".csv": tables.write_csv, ".parquet": tables.write_parquet}


def check_partitioned(target: Path) -> None:
    """Refuse a format that cannot be written one partition at a time."""
    if target.suffix.lower() not in _IN_PARTS:
        raise InputError("must be a .csv or a .parquet file with Dask.", about="labels")


def stage_labels(
    data: Dataset, result: gpd.GeoDataFrame, target: Path, staging: Staging, dst_crs: str | None
) -> None:
    """Write the labelled rows. A table that came with its own coordinates stays a plain table."""
    roles, in_parts = data.schema.about.columns, _IN_PARTS.get(target.suffix.lower())
    added = [name for role, name in STANDARD_NAMES.items() if roles.get(role, name) != name]
    crs = export.checked_target(target, dst_crs)
    plain = in_parts is not None and "lon" in roles and dst_crs is None
    step = partial(_label_rows, Labeller(result), added, plain, crs)
    parts = data.chunks(step, "Writing labels")
    if in_parts:
        with staging.file(target) as path:
            in_parts(parts, path)
    else:
        export.stage(next(parts), target, staging, styled=False, layer="labels")


def _label_rows(
    labeller: Labeller, added: list[str], plain: bool, crs: CRS | None, points: Points
) -> pd.DataFrame:
    new: dict[str, Any] = {"weight": points.weights} if points.about.weighted_by_time else {}
    new[labeller.column] = labeller(points)
    rows = points.rows.drop(columns=added, errors="ignore").reset_index(drop=True)
    rows = rows.rename(columns={name: f"input_{name}" for name in [*new, "geometry"]}).assign(**new)
    if plain:
        return rows
    return export.reproject_frame(
        gpd.GeoDataFrame(rows, geometry=points.geometry(), crs=points.crs), crs
    )
