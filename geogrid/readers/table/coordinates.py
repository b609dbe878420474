"""The positions of a table's rows: from coordinates, WKT, H3 or INSPIRE codes, or its geometry."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geogrid.base.arrays import Shapes
from geogrid.base.errors import InputError, NoPositions
from geogrid.base.limits import MAX_NESTING
from geogrid.base.summary import Summary
from geogrid.base.units import count_text, list_text
from geogrid.earth.crs import WGS84, crs_name, parse_crs
from geogrid.earth.hexagons import h3, hexagons
from geogrid.points import TIME, VERTEX_SHARE, Points
from geogrid.polygons.edges import collect_by_label, make_valid, polygon_parts
from geogrid.polygons.reproject import from_degrees
from geogrid.readers.options import Reading
from geogrid.readers.table.axes import read_axes
from geogrid.readers.table.names import NAME_THEM, datum_in_name, words
from geogrid.readers.table.numbers import is_text, sample

_ONE_COLUMN = " For both in one column, give latlon=NAME or lonlat=NAME; for WKT, wkt=NAME."
_H3 = re.compile(r"(?i)8[\da-f]{14}|[56]\d{17}")
# CRS3035RES200mN2890000E3760000, or the short form 1kmN2890E3760. A country may come first.
SQUARE = re.compile(
    r"(?i)^(?:[a-z]{2}_)?(?:CRS(?P<epsg>\d+)RES)?(?P<size>[1-9]\d*)(?P<kilo>k?)m"
    r"(?P<axis>[NE])(?P<first>\d+)[NE](?P<second>\d+)$"
)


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
    return _from_geometries(rows, np.asarray(shapes.array), crs, summary)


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
    return NoPositions(problem, NAME_THEM + _ONE_COLUMN)


def _from_column(rows: pd.DataFrame, roles: dict[str, str], reading: Reading) -> gpd.GeoSeries:
    """Geometries from a column of WKT, WKB, cell codes or shapely objects."""
    if "wkt" in roles:
        column = rows[roles["wkt"]]
        first = next(iter(column.dropna()), "")
        if isinstance(first, shapely.Geometry):
            return gpd.GeoSeries(column)
        if any(map(_H3.fullmatch, sample(column))):
            return _from_h3(column)
        if finest_squares(column.to_frame()):
            return _from_squares(column, reading)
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
    return gpd.GeoSeries(shapes, crs=WGS84)


def finest_squares(rows: pd.DataFrame) -> str | None:
    """The column with the codes of the smallest squares. Other columns may have their parents'."""
    sizes = {
        name: int(code["size"]) * (1000 if code["kilo"] else 1)
        for name, column in rows.items()
        if is_text(column)
        for code in filter(None, map(SQUARE.match, sample(column, 20)))
    }
    return min(sizes, key=sizes.__getitem__, default=None)


def _from_squares(column: pd.Series, reading: Reading) -> gpd.GeoSeries:
    """Squares from codes that give their size and lower left corner. Other values give none."""
    parts = column.astype("str").str.strip().str.upper().str.extract(SQUARE)
    if len(systems := parts.epsg.dropna().unique()) > 1:
        raise InputError(
            f"The grid codes in column {column.name!r} are in both EPSG:{systems[0]} and "
            f"EPSG:{systems[1]}. Save the rows of each coordinate system as a file of their own."
        )
    if not (crs := parse_crs(int(systems[0])) if len(systems) else reading.crs):
        raise InputError(
            f"The grid codes in column {column.name!r} name no coordinate system.",
            "Give it with {crs}. The European grid has EPSG:3035, but national grids differ.",
        )
    size = parts["size"].astype(float).to_numpy() * np.where(parts.kilo == "K", 1000, 1)
    corner = parts[["first", "second"]].astype(float).to_numpy().T
    # The short form leaves out as many zeros as the size has, but some publishers keep them.
    zeros = np.sum([size % 10**power == 0 for power in range(1, 7)], axis=0)
    scaled = corner * np.where(parts.epsg.isna(), 10**zeros, 1)
    in_metres = not (corner % size > 0).any() and (column.nunique() > 2 or (scaled > 1e7).any())
    corner = corner if in_metres else scaled
    x, y = np.where(parts.axis == "E", corner, corner[::-1])
    return gpd.GeoSeries(shapely.box(x, y, x + size, y + size), crs=crs)


def _from_geometries(rows: pd.DataFrame, shapes: Shapes, crs: CRS, summary: Summary) -> Points:
    """One point for each point, vertex or polygon. A row with no geometry gets NaN."""
    kinds = shapely.get_type_id(shapes)
    if (kinds <= shapely.GeometryType.POINT).all():
        x, y = shapely.bounds(shapes).T[:2].copy()
        return Points(rows, x, y, crs)
    present = ~(shapely.is_missing(shapes) | shapely.is_empty(shapes))
    areal = (shapely.get_dimensions(shapes) == 2) & present
    if not areal.any():
        return _vertices(rows, shapes, crs, summary)
    if (present & ~areal).any():
        raise InputError(
            f"The input mixes {count_text(int(areal.sum()), 'polygon')} with points or lines, so "
            "it is not clear which hold the people. Save one kind in a file or layer of its own."
        )
    polygons = _valid_polygons(shapes, crs, summary)
    x, y = shapely.bounds(shapely.point_on_surface(polygons)).T[:2].copy()
    return Points(rows, x, y, crs, areas=polygons)


def _vertices(rows: pd.DataFrame, shapes: Shapes, crs: CRS, summary: Summary) -> Points:
    is_empty = shapely.get_num_coordinates(shapes) == 0
    shapes = np.where(is_empty, shapely.Point(np.nan, np.nan), shapes)
    xy, row = shapely.get_coordinates(shapes, return_index=True)
    # Converters from GPX keep the time of each vertex in a list.
    times = rows["coordTimes"].explode().explode() if "coordTimes" in rows else ()
    rows, n_vertices = rows.iloc[row], np.bincount(row)[row]
    if len(times) == len(rows):
        rows = rows.drop(columns="coordTimes").assign(**{TIME: np.asarray(times)})
    if (n_vertices > 1).any():
        summary.say(
            "Lines and multipoints count by their vertices, which share their row's weight."
        )
        rows = rows.assign(**{VERTEX_SHARE: 1 / n_vertices})
    return Points(rows, xy[:, 0].copy(), xy[:, 1].copy(), crs)


def _valid_polygons(shapes: Shapes, crs: CRS, summary: Summary) -> Shapes:
    polygons = collect_by_label(*polygon_parts(shapely.force_2d(shapes)), len(shapes))
    if not np.isfinite(shapely.get_coordinates(polygons)).all():
        raise InputError("A polygon has a coordinate that is not a number.")
    west, _, east, _ = shapely.bounds(polygons).T
    if crs.is_geographic:
        for i in np.flatnonzero((east - west > 180) & (east - west <= 360)):
            polygons[i] = _across_antimeridian(polygons[i], summary)
    if invalid := int((~shapely.is_valid(polygons)).sum()):
        summary.say(f"Repaired {count_text(invalid, 'invalid polygon')}.")
    return make_valid(polygons)


def _across_antimeridian(shape: shapely.Geometry, summary: Summary) -> shapely.Geometry:
    """An edge from 179° to -179° crosses the antimeridian; it does not go round the Earth."""
    for ring in shapely.get_rings(shapely.get_parts(shape)):
        lon = shapely.get_coordinates(ring)[:, 0]
        jump = np.abs(np.diff(lon))
        if ((jump > 180) & (jump < 360)).any() and np.ptp(lon % 360) < 180:
            summary.say("Polygons with an edge of over 180° are taken to cross the antimeridian.")
            return shapely.transform(shape, lambda xy: np.column_stack([xy[:, 0] % 360, xy[:, 1]]))
    return shape
