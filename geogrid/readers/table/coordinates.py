"""Where a table's rows are: from coordinates, WKT, cell codes, or its own geometry."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.errors import InputError, NoPositions
from geogrid.base.limits import MAX_NESTING
from geogrid.base.summary import Summary
from geogrid.base.units import list_text
from geogrid.earth.crs import WGS84, crs_name, parse_crs
from geogrid.points import Points
from geogrid.readers.options import Reading
from geogrid.readers.table import codes, numbers
from geogrid.readers.table.axes import read_axes
from geogrid.readers.table.geometries import from_geometries
from geogrid.readers.table.names import NAME_THEM, datum_in_name, words

_IN_ONE = " For both in one column, give latlon=NAME or lonlat=NAME; for WKT, wkt=NAME."


def geometry_of(rows: pd.DataFrame) -> gpd.GeoSeries | None:
    """A frame's own geometry, if it has one."""
    if isinstance(rows, gpd.GeoDataFrame) and rows.active_geometry_name in rows:
        return rows.geometry
    shapes = rows.select_dtypes("geometry")
    return gpd.GeoSeries(shapes.iloc[:, 0]) if shapes.shape[1] else None


def read_coordinates(
    rows: pd.DataFrame, roles: dict[str, str], reading: Reading, summary: Summary
) -> Points:
    """Give every row its coordinates, or NaN."""
    shapes, rows = geometry_of(rows), pd.DataFrame(rows)
    if {"lon", "lat"} <= roles.keys():
        if not (reading.crs or reading.fallback_crs) and "easting" in words(str(roles["lon"])):
            raise InputError("Eastings and northings need their coordinate system.", "Give {crs}.")
        rows = rows if shapes is None else rows.drop(columns=shapes.name)
        x, y = read_axes(rows, roles["lon"], roles["lat"], reading, summary)
        if not (reading.crs or (np.abs(y[:200]) > 90).any()):  # Metres have their own error.
            _refuse_other_datum(roles["lon"])
        return Points(rows, x, y, reading.crs or WGS84)
    if roles.keys() & {"lon", "lat"}:
        raise InputError("must name both lon and lat, or neither.", about="columns")
    used = [] if shapes is None else [shapes.name]
    if shapes is None or "wkt" in roles:
        shapes = _from_column(rows, roles, reading)
    own = shapes.crs
    if reading.crs and own and not own.equals(reading.crs, ignore_axis_order=True):
        summary.say(f"The input says {crs_name(own)}, but is read as {crs_name(reading.crs)}.")
    if not (reading.crs or own):
        _refuse_other_datum(str(shapes.name))
    crs = reading.crs or (parse_crs(own) if own else WGS84)
    # Shapes from cell codes have no name, so the codes stay.
    rows = rows.drop(columns=[name for name in (*used, shapes.name) if name is not None])
    return from_geometries(rows, np.asarray(shapes.array), crs, summary)


def _refuse_other_datum(name: str) -> None:
    if not (datum := datum_in_name(name)):
        return
    problem = f"By its name, column {name!r} is not in WGS84"
    if datum.startswith("EPSG"):
        raise InputError(f"{problem}.", "If that is so, give {crs}.", crs=datum)
    raise InputError(
        f"{problem} but in {datum}, which is shifted by hundreds of metres and has no EPSG code. "
        "Convert the positions to WGS84 first."
    )


def no_coordinates(columns: list[str]) -> InputError:
    """The error for a header with no position in it."""
    problem = f"No coordinate columns among: {list_text(columns, 30)}."
    return NoPositions(problem, NAME_THEM + _IN_ONE)


def _from_column(rows: pd.DataFrame, roles: dict[str, str], reading: Reading) -> gpd.GeoSeries:
    """Geometries from a column of WKT, WKB, cell codes or shapely objects."""
    if "wkt" in roles:
        column = rows[roles["wkt"]]
        first = next(iter(column.dropna()), "")
        if isinstance(first, shapely.Geometry):
            return gpd.GeoSeries(column)
        if any(map(codes.H3.fullmatch, numbers.sample(column))):
            return codes.from_h3(column)
        if codes.finest_squares(column.to_frame()):
            return codes.from_squares(column, reading)
        if isinstance(first, bytes):
            return gpd.GeoSeries.from_wkb(column, on_invalid="ignore").rename(column.name)
        text = column.astype("str").str.replace(r"^SRID=\d+;", "", regex=True)
        # Deeply nested collections would overflow GEOS's stack.
        text = text.mask(text.str.count("(?i)COLLECTION") > MAX_NESTING)
        with np.errstate(all="ignore"):
            shapes = shapely.from_wkt(text.to_numpy(object, na_value=None), on_invalid="ignore")
        if len(shapes) == 0 or not shapely.is_missing(shapes).all():
            srid = re.match(r"SRID=(\d+);", str(first))
            crs = parse_crs(int(srid[1])) if srid else None
            return gpd.GeoSeries(shapes, name=column.name, crs=crs)
    raise no_coordinates(list(rows.columns))
