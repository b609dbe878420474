"""Results to files that open styled in QGIS."""

import os
from contextlib import closing
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import CRS

from geogrid.base.errors import InputError, require
from geogrid.earth.crs import WGS84, CRSLike, is_wgs84, parse_crs
from geogrid.export import excel, geojson, style, tables, vector
from geogrid.export.layers import write_result
from geogrid.export.staging import SHAPEFILE_INDEXES, Staging, real_path
from geogrid.polygons.reproject import to_crs
from geogrid.results.kinds import checked_result

_GEOJSON = (".geojson", ".json")
_STYLED_BY_NAME = (*_GEOJSON, ".parquet", ".geoparquet", ".fgb", ".shp")
TABLES = {".csv": tables.write_csv, ".parquet": tables.write_parquet, ".xlsx": excel.write_excel}
SUFFIXES = (*_STYLED_BY_NAME, ".gpkg", ".csv", ".xlsx")
NO_SHAPES_IN_EXCEL = "has no effect on an .xlsx file, which holds no polygons or lines."


def write(
    result: gpd.GeoDataFrame | pd.DataFrame | pd.Series,
    path: str | os.PathLike[str],
    *,
    dst_crs: CRSLike | None = None,
    style: bool = True,
    layer: str | None = None,
) -> None:
    """Write a result. The file appears whole or not at all, and replaces one that is there.

    Parameters
    ----------
    result : GeoDataFrame, DataFrame or Series
        A table with no geometry, such as that of `mobility`, goes to .csv, .xlsx or .parquet.
    path : path
        The extension sets the format: .geojson, .gpkg, .parquet, .fgb, .shp, .csv, or .xlsx, which
        has no polygons. A GeoPackage keeps its other layers, and gets the result's side layers,
        such as its stations, in place of those of the result that it replaces.
    dst_crs : optional
        The file's CRS: by default the result's, or WGS84 for CSV. GeoJSON is always WGS84.
    style : bool
        Whether a QGIS style goes with the file. One that you made or changed is kept.
    layer : str, optional
        The name of a GeoPackage's layer. By default it is the kind of result, such as "zones".

    Examples
    --------
    >>> import tempfile, pandas as pd, geogrid as gg
    >>> zones = gg.make_zones(pd.DataFrame({"lon": [24, 25], "lat": [60, 61]}), n_zones=2)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write(zones, f"{folder}/zones.geojson")
    ...     sorted(os.listdir(folder))
    ['zones.geojson', 'zones.qml']
    """
    suffix = Path(path).suffix.lower()
    if layer is not None and suffix not in (".gpkg", ".fgb"):
        raise InputError(f"has no effect on a {suffix} file.", "Write a .gpkg.", about="layer")
    if isinstance(result, pd.DataFrame | pd.Series) and not isinstance(result, gpd.GeoDataFrame):
        _write_table(pd.DataFrame(result), Path(path), dst_crs)
        return
    loses_shapes = suffix == ".xlsx" and (checked_result(result)[0].geom_type != "Point").any()
    if dst_crs is not None and loses_shapes:
        raise InputError(NO_SHAPES_IN_EXCEL, "Write a .csv or a .gpkg.", about="dst_crs")
    with closing(Staging()) as staging:
        stage(result, Path(path), staging, dst_crs=dst_crs, styled=style, layer=layer)
        staging.commit()


def _write_table(table: pd.DataFrame, path: Path, dst_crs: CRSLike | None) -> None:
    if path.suffix.lower() not in TABLES:
        formats = " ".join(TABLES)
        raise InputError(f"The table has no geometry, so {path.name} must end in one of {formats}.")
    if dst_crs is not None:
        raise InputError("has no effect on a table with no geometry.", about="dst_crs")
    checked_target(path, None)
    # An index with a name, as after a groupby, holds the rows' keys.
    table = table.reset_index() if any(table.index.names) else table
    with closing(Staging()) as staging:
        stage_table(table, path, staging)
        staging.commit()


def stage_table(table: pd.DataFrame, target: Path, staging: Staging) -> None:
    """Write a table that has no geometry to the staging folder."""
    with staging.file(target) as path:
        TABLES[target.suffix.lower()]([table], path)


def checked_target(path: Path, dst_crs: CRSLike | None) -> CRS | None:
    """Check that a path names a format, and return the CRS that the file must have, if any."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path} has no extension that geogrid writes: {' '.join(SUFFIXES)}.")
    if suffix == ".xlsx":
        require("openpyxl", "excel", "Writing Excel files")
    crs = None if dst_crs is None else parse_crs(dst_crs, "dst_crs")
    if suffix in _GEOJSON and crs and not is_wgs84(crs):
        raise InputError("GeoJSON is always in WGS84.", "For another {dst_crs}, write a .gpkg.")
    return crs or (WGS84 if suffix in (*_GEOJSON, ".csv", ".xlsx") else None)


def reproject_frame(frame: gpd.GeoDataFrame, crs: CRS | None) -> gpd.GeoDataFrame:
    """A frame in another CRS, cut at 180° if that is geographic."""
    if crs is None:
        return frame
    shapes = to_crs(np.asarray(frame.geometry.array), frame.crs, crs)
    return frame.set_geometry(gpd.array.from_shapely(shapes, crs), crs=crs)


def stage(
    result: gpd.GeoDataFrame,
    target: Path,
    staging: Staging,
    *,
    dst_crs: CRSLike | None = None,
    styled: bool = True,
    layer: str | None = None,
) -> list[str]:
    """Write a result to the staging folder. Return notes for the summary."""
    result, kind = checked_result(result)
    frame, suffix = reproject_frame(result, checked_target(target, dst_crs)), target.suffix.lower()
    real, name = real_path(target), layer or (kind.name if kind else target.stem)
    fields: dict[str, str] = {}
    with staging.file(target) as path:
        if suffix == ".gpkg":
            change = partial(write_result, frame, kind, name, styled)
            return staging.package(real, path).edit(change)
        if suffix in _GEOJSON:
            with path.open("w", encoding="utf-8") as file:
                geojson.dump(frame, file)
        elif suffix in vector.DRIVERS:
            fields = vector.write_layer(frame, path, name)
        else:
            TABLES.get(suffix, tables.write_parquet)([frame], path)
    if suffix == ".shp":  # An earlier shapefile's index would hide features of the new one.
        staging.obsolete += [real.with_suffix(index) for index in SHAPEFILE_INDEXES]
    if suffix in _STYLED_BY_NAME:
        qml = style.qml(frame, kind, fields) if styled and kind else None
        return _stage_style(qml, real, staging)
    return []


def _stage_style(qml: str | None, real: Path, staging: Staging) -> list[str]:
    """QGIS gives a .qml to every layer of the same name, so it must suit them all."""
    path = real.with_suffix(".qml")
    saved = path.read_text(encoding="utf-8", errors="replace") if path.exists() else None
    if saved is not None and not style.is_ours(saved):
        return [f"Kept your own style in {path.name}."]
    others = [real.with_suffix(s) for s in _STYLED_BY_NAME if s != real.suffix.lower()]
    is_shared = any(map(Path.exists, others))
    if qml is None:
        if not is_shared:  # The style of the file that is replaced would apply to the new one.
            staging.obsolete.append(path)
        return []
    if any(source.resolve() in others for source in staging.protected.inputs):
        return [f"{real.name} has no style, since it would change the input of the same name."]
    earlier = saved if is_shared else None
    if style.subject(staging.styles.get(path, earlier or qml) or "") == style.subject(qml):
        staging.styles[path] = qml
        return []
    staging.styles[path] = None
    return [f"The files named {real.stem} would share a style, so they have none. Name them apart."]
