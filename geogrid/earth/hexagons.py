"""H3 indexes, and their hexagons in degrees."""

from collections.abc import Sequence
from types import ModuleType

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Shapes, floats, ranges
from geogrid.base.errors import require

# The share of an edge's length by which a polygon may differ from H3's own hexagon.
BOW = 2e-6


def h3() -> ModuleType:
    """The H3 library, with indexes as whole numbers."""
    require("h3", "h3", "H3")
    return require("h3.api.basic_int", "h3", "H3")


def hexagons(indexes: Sequence[int]) -> Shapes:
    """Polygons that follow H3's edges, which are great circles.

    Longitudes may jump across 180°.
    """
    rings = [*map(h3().cell_to_boundary, indexes)]
    sizes = np.array([*map(len, rings)], np.int64)
    lat, lon = np.radians(floats([corner for ring in rings for corner in ring]).reshape(-1, 2)).T
    # Neighbours compute their shared corners separately, so rounding makes them equal.
    start = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    start = start.round(13)
    ring, step = ranges(sizes)
    end = start[np.arange(len(ring)) + np.where(step + 1 == sizes[ring], -step, 1)]
    length, middle = np.linalg.norm(end - start, axis=1), (start + end) / 2
    curvature = 1 + 1.5 * np.abs(middle[:, 2]) / np.maximum(np.hypot(*middle.T[:2]), length)
    n_parts = np.ceil(np.sqrt(length * curvature / (8 * BOW))).astype(np.int64)
    edge, step = ranges(n_parts)
    xyz: Floats = start[edge] * (n_parts[edge] - step)[:, None] + end[edge] * step[:, None]
    x, y, z = (xyz / n_parts[edge, None]).T
    corners = np.degrees(np.column_stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]))
    return np.asarray(shapely.polygons(shapely.linearrings(corners.round(11), indices=ring[edge])))


def edge_metres(resolution: int) -> float:
    """The typical length of an edge."""
    return float(h3().average_hexagon_edge_length(resolution, "m"))
