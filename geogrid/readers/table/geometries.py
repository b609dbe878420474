"""Geometries of any kind to points, or to the polygons that people are spread over."""

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geogrid.base.arrays import Shapes
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.base.units import count_text
from geogrid.points import TIME, VERTEX_SHARE, Points
from geogrid.polygons.edges import collect_by_label, make_valid, polygon_parts


def from_geometries(rows: pd.DataFrame, shapes: Shapes, crs: CRS, summary: Summary) -> Points:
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
