"""GeoPackage, FlatGeobuf and shapefile, through GDAL."""

import warnings
from pathlib import Path

import geopandas as gpd
import pyogrio

from geogrid.results.kinds import short_names

DRIVERS = {".gpkg": "GPKG", ".fgb": "FlatGeobuf", ".shp": "ESRI Shapefile"}


def write_layer(frame: gpd.GeoDataFrame, path: Path, layer: str) -> dict[str, str]:
    """Write one layer, and return each column's field name."""
    driver = DRIVERS[path.suffix.lower()]
    is_shapefile = path.suffix.lower() == ".shp"
    frame = frame.rename(columns=str)
    for name in frame.columns.drop(frame.geometry.name):
        kind = frame[name].dtype.kind
        if kind == "m" or (kind == "M" and is_shapefile) or frame[name].dtype == object:
            frame[name] = frame[name].astype("str")
    columns = frame.columns.drop(frame.geometry.name)
    names = _distinct_names(columns, short_names() if is_shapefile else None)
    taken = {name.lower() for name in names.values()}
    options = {
        # A column named fid or geom is the user's, and not GDAL's own.
        "GPKG": {"FID": _unused_name("fid", taken), "GEOMETRY_NAME": _unused_name("geom", taken)},
        # The index would reorder the features.
        "FlatGeobuf": {"SPATIAL_INDEX": "NO"},
    }.get(driver)
    kinds = set(frame.geom_type.dropna())
    with warnings.catch_warnings(action="ignore"):
        pyogrio.write_dataframe(
            frame.rename(columns=names),
            path,
            layer=None if is_shapefile else layer,
            driver=driver,
            promote_to_multi=len(kinds) > 1,
            geometry_type=None if kinds else "MultiPolygon",
            layer_options=options,
            # Older versions of QGIS warn about a newer GeoPackage.
            dataset_options={"VERSION": "1.2"} if driver == "GPKG" and not path.exists() else None,
        )
    return names


def _distinct_names(columns: list[str], short: dict[str, str] | None) -> dict[str, str]:
    """GDAL's formats ignore letter case, and a shapefile's names have ten bytes."""
    names: dict[str, str] = {}
    for column in columns:
        name, stem = column, column
        if short is not None:
            name = short.get(column, column).encode()[:10].decode(errors="ignore")
            stem = name[:7]
        taken = {other.lower() for other in names.values()}
        names[column] = _unused_name(stem, taken) if name.lower() in taken else name
    return names


def _unused_name(name: str, taken: set[str]) -> str:
    options = (f"{name}_{n}" if n else name for n in range(len(taken) + 1))
    return next(option for option in options if option.lower() not in taken)
