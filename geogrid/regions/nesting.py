"""Outlines from different scales, made to lie apart or one inside another."""

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes


def nested(polygons: Shapes, size: Floats, parent: Ints, gap: float) -> Shapes:
    """Let finer regions keep their ground, and then make each parent hold its children.

    Parents come after their children. Borders that are cut stay a ``gap`` apart, since two that
    only nearly coincide would overlap in slivers.
    """
    polygons, is_leaf = polygons.copy(), ~np.isin(np.arange(len(parent)), parent)
    leaves = np.flatnonzero(is_leaf)
    coarse, fine = leaves[shapely.STRtree(polygons[leaves]).query(polygons[leaves], "intersects")]
    coarse, fine = (rows[size[coarse] > size[fine]] for rows in (coarse, fine))
    for row in sorted(set(coarse), key=lambda row: (size[row], row)):
        parts = shapely.get_parts(polygons[row] - _around(polygons[fine[coarse == row]], gap))
        polygons[row] = parts[shapely.area(parts).argmax()]
    is_top, bounds = is_leaf, shapely.bounds(polygons)
    for row in np.flatnonzero(~is_leaf):
        children = parent == row
        is_top &= ~children
        shape = polygons[row] | _around(polygons[children], gap)
        low, high = np.split(shapely.bounds(shape), 2)
        near = is_top & (bounds[:, :2] < high).all(axis=1) & (bounds[:, 2:] > low).all(axis=1)
        if len(others := polygons[near][shapely.intersects(shape, polygons[near])]):
            shape = shapely.union_all([shape - _around(others, gap / 2), *polygons[children]])
        parts = shapely.get_parts(shape)
        kept = parts[np.unique(shapely.STRtree(parts).query(polygons[children], "intersects")[1])]
        polygons[row] = kept[0] if len(kept) == 1 else shapely.multipolygons(kept)
        is_top[row], bounds[row] = True, polygons[row].bounds
    return polygons


def _around(polygons: Shapes, distance: float) -> shapely.Geometry:
    return shapely.union_all(shapely.buffer(polygons, distance, join_style="mitre"))
