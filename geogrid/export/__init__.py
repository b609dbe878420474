"""Results to files that open styled in QGIS."""

import os
from pathlib import Path

import geopandas as gpd
import numpy as np
from pyproj import CRS

from geogrid.base.errors import InputError
from geogrid.earth.crs import WGS84, CRSLike, is_wgs84, parse_crs
from geogrid.export import geojson, style, tables, vector
from geogrid.export.staging import Staging, copy_database, is_database
from geogrid.polygons.reproject import to_crs
from geogrid.results.kinds import STATION_AT, STATIONS, Kind, checked_result
from geogrid.results.stations import stations

_GEOJSON = (".geojson", ".json")
SUFFIXES = (*_GEOJSON, ".gpkg", ".parquet", ".geoparquet", ".fgb", ".shp", ".csv")


def write(
    result: gpd.GeoDataFrame,
    path: str | os.PathLike[str],
    *,
    dst_crs: CRSLike | None = None,
    style: bool = True,
    layer: str | None = None,
) -> None:
    """Write a result. The file appears whole or not at all, and replaces one that is there.

    Parameters
    ----------
    result : GeoDataFrame
    path : path
        The extension sets the format: .geojson, .gpkg, .parquet, .fgb, .shp or .csv. A GeoPackage
        keeps its other layers, and gets the stations of zones as a second layer.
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
    with Staging() as staging:
        stage(result, Path(path), staging, dst_crs=dst_crs, styled=style, layer=layer)


def checked_target(path: Path, dst_crs: CRSLike | None) -> CRS | None:
    """Check that a path names a format, and return the CRS that the file must have, if any."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path} has no extension that geogrid writes: {' '.join(SUFFIXES)}.")
    crs = None if dst_crs is None else parse_crs(dst_crs, "dst_crs")
    if suffix in _GEOJSON and crs and not is_wgs84(crs):
        raise InputError("GeoJSON is always in WGS84.", "For another {dst_crs}, write a .gpkg.")
    return crs or (WGS84 if suffix in (*_GEOJSON, ".csv") else None)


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
    path, fields, name = staging.path_for(target), {}, layer or (kind.name if kind else target.stem)
    if suffix == ".gpkg":
        layers = {name: (frame, kind)}
        if kind and kind.has_stations and set(STATION_AT) <= set(frame):
            layers[f"{layer}_stations" if layer else "stations"] = stations(frame), STATIONS
        return _stage_package(layers, target, path, styled)
    if suffix == ".csv":
        tables.write_csv([frame], path)
        return []
    if suffix in _GEOJSON:
        with path.open("w", encoding="utf-8") as file:
            geojson.dump(frame, file)
    elif suffix in vector.DRIVERS:
        fields = vector.write_layer(frame, path, name)
    else:
        tables.write_parquet([frame], path)
    if not (styled and kind):
        return []
    beside = target.expanduser().resolve().with_suffix(".qml")
    if beside.exists() and not style.is_ours(beside.read_text(encoding="utf-8", errors="replace")):
        return [f"Kept your own style in {beside.name}."]
    path.with_suffix(".qml").write_text(style.qml(frame, kind, fields), encoding="utf-8")
    return []


def _stage_package(
    layers: dict[str, tuple[gpd.GeoDataFrame, Kind | None]], target: Path, path: Path, styled: bool
) -> list[str]:
    if not path.exists() and is_database(target.expanduser()):
        copy_database(target.expanduser(), path)
    notes = []
    for name, (rows, kind) in layers.items():
        fields = vector.write_layer(rows, path, name)
        look = style.qml(rows, kind, fields) if styled and kind else None
        if not style.store(path, name, look):
            notes.append(f"Kept your own style for the layer {name}.")
    return notes
