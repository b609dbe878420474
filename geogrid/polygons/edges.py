"""Extra vertices that keep an edge in its place when it is reprojected.

A straight edge bows in another CRS. Short segments keep the bow under a tolerance, and a vertex
beside each point that is nearer than that keeps the point on its side. Both polygons along an edge
get the very same vertices, so no gap or overlap opens between them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes, ranges
from geogrid.base.threads import in_parts

Ragged = tuple[Floats, Ints, Ints, Ints]
_MOST_PARTS = 8


class Edges(NamedTuple):
    """The edges of some polygons, each from its lower end to its higher, whichever way it runs."""

    low: Floats
    high: Floats
    backwards: np.ndarray
    vertex: Ints
    part: Ints

    @classmethod
    def of(cls, polygons: Ragged) -> "Edges":
        """Take the edges from shapely's ragged arrays."""
        xy, rings, parts, _ = polygons
        ring, step = ranges(np.maximum(np.diff(rings) - 1, 0))
        vertex = rings[ring] + step
        a, b = np.take(xy, vertex, axis=0), np.take(xy, vertex + 1, axis=0)
        backwards = np.where(a[:, 0] == b[:, 0], a[:, 1] > b[:, 1], a[:, 0] > b[:, 0])
        low, high = np.where(backwards[:, None], b, a), np.where(backwards[:, None], a, b)
        return cls(low, high, backwards, vertex, ranges(np.diff(parts))[0][ring])


def ragged(polygons: Shapes) -> Ragged:
    """Coordinates, and where each ring, each part and each polygon starts."""
    sizes = shapely.get_num_coordinates(polygons)
    is_polygon = shapely.get_type_id(polygons) == shapely.GeometryType.POLYGON
    if is_polygon.all() and sizes.all() and not shapely.get_num_interior_rings(polygons).any():
        each = np.arange(len(polygons) + 1)  # Taking rings would copy each.
        return shapely.get_coordinates(polygons), np.append(0, np.cumsum(sizes)), each, each
    with_a_multi = np.append(polygons, shapely.MultiPolygon())
    _, xy, (rings, parts, wholes) = shapely.to_ragged_array(with_a_multi, include_z=False)
    return xy, rings.astype(np.int64), parts.astype(np.int64), wholes[:-1].astype(np.int64)


def from_ragged(xy: Floats, rings: Ints, parts: Ints, wholes: Ints) -> Shapes:
    """The reverse of `ragged`. Those of one part are polygons."""
    kinds, has_rings = shapely.GeometryType, np.diff(parts) > 0
    # shapely crashes on a part with no rings, as that of an empty polygon.
    parts, wholes = parts[np.append(True, has_rings)], np.append(0, np.cumsum(has_rings))[wholes]
    if (np.diff(wholes) == 1).all():
        return np.asarray(shapely.from_ragged_array(kinds.POLYGON, xy, (rings, parts)))
    offsets = (rings, parts, wholes)
    return _unwrap_single_parts(shapely.from_ragged_array(kinds.MULTIPOLYGON, xy, offsets))


def _unwrap_single_parts(multipolygons: Shapes) -> Shapes:
    """Turn multipolygons of one part into polygons."""
    single = shapely.get_num_geometries(multipolygons) == 1
    return np.asarray(np.where(single, shapely.get_geometry(multipolygons, 0), multipolygons))


def collect_by_label(parts: Shapes, label: Ints, n: int) -> Shapes:
    """One geometry for each label from 0 to n - 1, made of the parts that have it."""
    order = np.flatnonzero(label >= 0)
    order = order[np.argsort(label[order], kind="stable")]
    wholes = np.full(n, shapely.MultiPolygon(), object)
    if len(order):
        shapely.multipolygons(parts[order], indices=label[order], out=wholes)
    return _unwrap_single_parts(wholes)


def polygon_parts(shapes: Shapes) -> tuple[Shapes, Ints]:
    """The polygons within any geometries, and the geometry that each came from."""
    if (shapely.get_type_id(shapes) == shapely.GeometryType.POLYGON).all():
        rows = np.flatnonzero(~shapely.is_empty(shapes))  # Taking parts would copy each.
        return shapes[rows], rows
    parts, outer = shapely.get_parts(shapes, return_index=True)
    parts, inner = shapely.get_parts(parts, return_index=True)
    keep = (shapely.get_type_id(parts) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(parts)
    return parts[keep], outer[inner][keep]


def make_valid(polygons: Shapes) -> Shapes:
    """Make invalid polygons valid, and keep them polygons."""
    invalid = ~in_parts(shapely.is_valid, polygons)
    valid = shapely.make_valid(polygons[invalid], method="structure", keep_collapsed=False)
    polygons = polygons.copy()
    polygons[invalid] = collect_by_label(*polygon_parts(valid), len(valid))
    return polygons


def densify(polygons: Ragged, longest: Callable[[Floats, Floats], Floats]) -> Ragged:
    """Split edges evenly until none is longer than ``longest(low, high)`` allows."""
    while len((edges := Edges.of(polygons)).low):
        wanted = np.ceil(np.hypot(*(edges.high - edges.low).T) / longest(edges.low, edges.high))
        # A few parts at a time, since what is allowed varies along a long edge.
        parts = np.clip(wanted, 1, _MOST_PARTS).astype(np.int64)
        edge, step = ranges(parts - 1)
        polygons = _insert(polygons, edges, edge, (step + 1) / parts[edge])
        if not (wanted > _MOST_PARTS).any():
            break
    return polygons


def add_vertices_near(polygons: Shapes, points: Floats, tolerance: float) -> Shapes:
    """Put a vertex on every edge beside each point that is within reach of it."""
    points = np.unique(points, axis=0)
    tree = shapely.STRtree(shapely.box(*(points - tolerance).T, *(points + tolerance).T))
    if len(touched := np.unique(tree.query(polygons)[0])) == 0:
        return polygons
    edges = Edges.of(own := ragged(polygons[touched]))
    lines = shapely.linestrings(np.stack([edges.low, edges.high], 1))
    edge, point = tree.query(lines, "intersects")
    along, towards = (edges.high - edges.low)[edge], points[point] - edges.low[edge]
    length = np.hypot(*along.T) + 1e-300
    at = (along * towards).sum(axis=1) / length
    # A vertex that is already beside the point will do.
    inner = np.minimum(at, length - at) > 1e-4 * tolerance
    edge, fraction = np.unique([edge[inner], (at / length)[inner]], axis=1)
    polygons = polygons.copy()
    polygons[touched] = from_ragged(*_insert(own, edges, edge.astype(np.int64), fraction))
    return polygons


def _insert(polygons: Ragged, edges: Edges, edge: Ints, fraction: Floats) -> Ragged:
    """Add a vertex at a fraction of each of some edges."""
    xy, rings, parts, wholes = polygons
    low, high = (np.take(ends, edge, axis=0) for ends in (edges.low, edges.high))
    order = np.lexsort((np.where(edges.backwards[edge], -fraction, fraction), edge))
    new, after = (low + (high - low) * fraction[:, None])[order], edges.vertex[edge[order]]
    rings = rings + np.searchsorted(after, rings)
    return np.insert(xy, after + 1, new, axis=0), rings, parts, wholes
