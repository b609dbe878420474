"""Which regions may be published with ``min_people``, where some lie in or around others."""

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Mask, Shapes
from geogrid.results.privacy import Shares

_POINTS_OF_OUTLINE = 16


def may_be_shown(
    shares: Shares, least: int, polygons: Shapes, weight: Floats, parent: Ints, allowed: Mask
) -> Mask:
    """Which of the ``allowed`` regions hide their people, and reveal no region that is left out."""
    shown = allowed & shares.hide(least, weight)
    is_leaf = ~np.isin(np.arange(len(weight)), parent)
    shown[shown] = ~_drawn_around(polygons[shown], polygons[is_leaf & ~shown])
    return shares.hide_nested(least, weight, parent, shown)


def _drawn_around(polygons: Shapes, others: Shapes) -> Mask:
    """Which polygons follow most of the outline of one of the others, as a hole or a bulge."""
    along = np.linspace(0, 1, _POINTS_OF_OUTLINE, endpoint=False)
    rims = shapely.boundary(others)[:, None]
    points = shapely.line_interpolate_point(rims, along, normalized=True)
    reach = np.repeat(0.02 * np.sqrt(shapely.area(others)), len(along))
    tree = shapely.STRtree(shapely.boundary(polygons))
    point, polygon = tree.query(points.ravel(), "dwithin", reach)
    pairs, n_points = np.unique([polygon, point // len(along)], axis=1, return_counts=True)
    return np.isin(np.arange(len(polygons)), pairs[0, n_points > len(along) / 2])
