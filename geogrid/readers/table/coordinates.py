"""Where a table's rows are: from two columns, a column of WKT or H3, or its own geometry."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Floats
from geogrid.base.errors import InputError, NoPositions
from geogrid.base.limits import MAX_NESTING
from geogrid.base.summary import Summary
from geogrid.base.units import list_text
from geogrid.earth.crs import WGS84, crs_name, parse_crs
from geogrid.earth.hexagons import h3, hexagons
from geogrid.points import Points
from geogrid.polygons.reproject import from_degrees
from geogrid.readers.options import Reading
from geogrid.readers.table import numbers
from geogrid.readers.table.geometries import from_geometries
from geogrid.readers.table.names import NAME_THEM, latitude_first, normalise_name, words

_COUNTED_WEST_OR_SOUTH = r"(?i)[\s_(\[°](w|west|s|south)[)\]]?\s*$"
_H3 = re.compile(r"(?i)8[\da-f]{14}|[56]\d{17}")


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
        x, y = read_pair(rows[roles["lon"]], rows[roles["lat"]], reading, summary)
        if (signs := _hemisphere_columns(rows, roles)) is not None:
            summary.say("The columns beside the coordinates give their hemispheres.")
            x, y = np.abs([x, y]) * signs
        return Points(rows, x, y, reading.crs or WGS84)
    shapes = _from_wkt(rows, roles) if shapes is None else shapes
    own, is_index = shapes.crs, shapes.attrs.get("h3")
    if reading.crs and own and not own.equals(reading.crs, ignore_axis_order=True):
        summary.say(f"The input says {crs_name(own)}, but is read as {crs_name(reading.crs)}.")
    crs = reading.crs or (parse_crs(own) if own else WGS84)
    return from_geometries(
        rows if is_index else rows.drop(columns=shapes.name), np.asarray(shapes.array), crs, summary
    )


def no_coordinates(columns: list[str]) -> InputError:
    """The error for a header with no position in it."""
    return NoPositions(f"No coordinate columns among: {list_text(columns, 30)}.", NAME_THEM)


def read_pair(
    lon: pd.Series, lat: pd.Series, reading: Reading, summary: Summary
) -> tuple[Floats, Floats]:
    """Read two columns of coordinates, which may be the same one."""
    name = str(lon.name)
    if lon.name == lat.name:
        pair = lon.astype("str").str.extract(r"(-?\d+\.\d+)°?[,; ]+(-?\d+\.\d+)")
        lon, lat = (pair[i].rename(name) for i in ((1, 0) if latitude_first(name) else (0, 1)))
    if reading.fallback_crs or (reading.crs and reading.crs.is_projected):
        lon, lat = numbers.without_thousands(lon, lat, reading, ask=reading.crs is not None)
    x, y = _axis(lon, "EW", summary), _axis(lat, "NS", summary)
    if normalise_name(name).endswith("e7"):  # Some store negative ones as unsigned 32-bit numbers.
        x, y = ((axis - 2.0**32 * (axis >= 2**31)) / 1e7 for axis in (x, y))
    return x, y


def _hemisphere_columns(rows: pd.DataFrame, roles: dict[str, str]) -> Floats | None:
    """The signs of both coordinates, where each is followed by a column of E and W, or N and S."""
    signs = []
    for role, letters in (("lon", "EW"), ("lat", "NS")):
        following = rows.columns.get_loc(roles[role]) + 1
        if following == rows.shape[1] or not numbers.is_text(after := rows.iloc[:, following]):
            return None
        head = numbers.stripped_text(after.iloc[:200]).dropna().str.upper()
        if head.empty or not head.isin(list(letters)).all():
            return None
        signs.append(np.where(numbers.stripped_text(after).str.upper() == letters[1], -1.0, 1.0))
    return np.array(signs)


def _axis(column: pd.Series, hemispheres: str, summary: Summary) -> Floats:
    values, name = numbers.degrees(column, hemispheres), str(column.name)
    gaps = np.isnan(values)
    if gaps.any() and len(unread := numbers.stripped_text(column[gaps]).dropna()):
        problem = f"Column {name!r} holds {unread.iloc[0][:60]!r}, which is no coordinate."
        if len(unread) > np.count_nonzero(~gaps):
            raise InputError(problem, NAME_THEM + " If they are not degrees, give {crs} too.")
        summary.say(problem)
    if re.search(_COUNTED_WEST_OR_SOUTH, name) and not re.search("(?i)e.w|n.s", name[-5:]):
        summary.say(
            f"Column {name!r} counts towards the {'west' if 'W' in hemispheres else 'south'}."
        )
        return values if (values < 0).any() else -values
    return values


def _from_wkt(rows: pd.DataFrame, roles: dict[str, str]) -> gpd.GeoSeries:
    """Geometries from a column of WKT, or of WKB or shapely objects in a DataFrame."""
    if "wkt" in roles:
        column = rows[roles["wkt"]]
        first = next(iter(column.dropna()), "")
        if isinstance(first, shapely.Geometry):
            return gpd.GeoSeries(column)
        if any(_H3.fullmatch(str(value).strip()) for value in column.dropna()[:100]):
            return _from_h3(column)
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


def _from_h3(column: pd.Series) -> gpd.GeoSeries:
    """Hexagons from H3 indexes, as text or as whole numbers. Other values give no geometry."""
    text, is_cell = column.astype("str").str.strip().fillna(""), h3().is_valid_cell
    indexes = [int(one, 16 if len(one) == 15 else 10) if _H3.fullmatch(one) else 0 for one in text]
    rows = [row for row, index in enumerate(indexes) if is_cell(index)]
    shapes = np.full(len(column), None, object)
    shapes[rows] = from_degrees(hexagons([indexes[row] for row in rows]), WGS84)
    found = gpd.GeoSeries(shapes, name=column.name, crs=WGS84)
    found.attrs["h3"] = True
    return found
