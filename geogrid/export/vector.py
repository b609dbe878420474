"""GeoPackage, FlatGeobuf and shapefile, through GDAL."""

import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyogrio.util import vsi_path

from geogrid.base.errors import first_line
from geogrid.results.kinds import short_names

DRIVERS = {".gpkg": "GPKG", ".fgb": "FlatGeobuf", ".shp": "ESRI Shapefile"}


def write_layer(frame: gpd.GeoDataFrame, path: Path, layer: str) -> dict[str, str]:
    """Write one layer, and return each column's field name."""
    driver = DRIVERS[path.suffix.lower()]
    is_shapefile = path.suffix.lower() == ".shp"
    frame = frame.rename(columns=str)
    frame.attrs = {}  # pandas would copy the summary at every step.
    for name in (columns := frame.columns.drop(frame.geometry.name)):
        kind = frame[name].dtype.kind
        if kind == "m" or (kind == "M" and is_shapefile) or frame[name].dtype == object:
            frame[name] = frame[name].astype("str")
    names = _distinct_names(columns, short_names() if is_shapefile else None)
    taken = {name.lower() for name in names.values()}
    options = {
        # A column named fid or geom is the user's, and not GDAL's own.
        "GPKG": {"FID": _unused_name("fid", taken), "GEOMETRY_NAME": _unused_name("geom", taken)},
        # The index would reorder the features.
        "FlatGeobuf": {"SPATIAL_INDEX": "NO"},
    }.get(driver)
    kinds, is_new_package = set(frame.geom_type.dropna()), driver == "GPKG" and not path.exists()
    with warnings.catch_warnings(action="ignore"), _name_for_gdal(path) as plain:
        try:
            pyogrio.write_dataframe(
                frame.rename(columns=names),
                plain,
                layer=None if is_shapefile else layer,
                driver=driver,
                promote_to_multi=len(kinds) > 1,
                geometry_type=None if kinds else "MultiPolygon",
                layer_options=options,
                # Older versions of QGIS warn about a newer GeoPackage.
                dataset_options={"VERSION": "1.2"} if is_new_package else {},
            )
            if not _is_whole(frame, plain, layer if driver == "GPKG" else None):
                raise OSError("it came out incomplete. Is the disk full?")
        except (DataSourceError, DataLayerError) as error:
            raise OSError(f"{first_line(error)}. Is the disk full?") from error
    return names


def _is_whole(frame: gpd.GeoDataFrame, path: Path, layer: str | None) -> bool:
    """Read a layer back, since GDAL does not report every write that fails."""
    about, table = pyogrio.read_arrow(path, layer=layer)
    shapes = table[about["geometry_name"] or "wkb_geometry"]
    drawn = np.count_nonzero(shapely.get_num_coordinates(frame.geometry.array))
    complete = table.shape == frame.shape and len(shapes) - shapes.null_count >= drawn
    return bool(complete and about["crs"])


@contextmanager
def _name_for_gdal(path: Path) -> Iterator[Path]:
    """A path to write in place of one that pyogrio would take for a URL or an archive."""
    if vsi_path(path) == str(path):
        yield path
        return
    with TemporaryDirectory(prefix="geogrid-") as scratch:
        plain = Path(scratch) / f"layer{path.suffix}"
        if vsi_path(plain) != str(plain):
            raise OSError(f"GDAL cannot write in {path.parent} or in {scratch}")
        if path.exists():
            shutil.copyfile(path, plain)
        yield plain
        for file in plain.parent.iterdir():
            shutil.copyfile(file, path.with_suffix(file.suffix))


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
