"""Which regions may be published with ``min_people``, where some lie in or around others."""

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Mask, Shapes, sums
from geogrid.dataset.privacy import Shares

_POINTS_OF_OUTLINE = 16


def may_be_shown(
    shares: Shares, least: int, polygons: Shapes, weight: Floats, parent: Ints, level: Ints
) -> Mask:
    """Which regions hide their people, and reveal no region that is left out."""
    shown, n = shares.hide(least, weight), len(weight)
    is_leaf = ~np.isin(np.arange(n), parent)
    shown[shown] = ~_drawn_around(polygons[shown], polygons[is_leaf & ~shown])
    # Anyone can subtract the regions shown within a parent. The rest must hide its people too.
    for one in reversed(range(level.max(initial=0))):
        holder, _ = tree_of(parent, shown | (level == one))
        holder[level[holder] != one] = -1
        holds_one_left_out = sums(holder, ~shown, n) > 0
        holder[~shown] = -1
        rest = Shares.of(
            np.append(shares.row, holder[shares.row]),
            np.tile(shares.person, 2),
            np.append(shares.amount, -shares.amount),
        )
        shown &= ~holds_one_left_out | rest.hide(least, weight - sums(holder, weight, n))
    return shown


def _drawn_around(polygons: Shapes, others: Shapes) -> Mask:
    """Which polygons follow most of the outline of one of the others, as a hole or a bulge."""
    along = np.linspace(0, 1, _POINTS_OF_OUTLINE, endpoint=False)
    points = shapely.line_interpolate_point(
        shapely.boundary(others)[:, None], along, normalized=True
    )
    reach = np.repeat(0.02 * np.sqrt(shapely.area(others)), len(along))
    tree = shapely.STRtree(shapely.boundary(polygons))
    point, polygon = tree.query(points.ravel(), "dwithin", reach)
    pairs, n_points = np.unique([polygon, point // len(along)], axis=1, return_counts=True)
    return np.isin(np.arange(len(polygons)), pairs[0, n_points > len(along) / 2])


def tree_of(parent: Ints, kept: Mask) -> tuple[Ints, Ints]:
    """Each region's parent and level in the tree of those that are kept."""
    holder, level = np.full((2, len(parent) + 1), -1)
    for row in reversed(range(len(parent))):  # A parent comes after its children.
        above = parent[row]
        holder[row] = above if above < 0 or kept[above] else holder[above]
        level[row] = level[holder[row]] + 1
    return holder[:-1], level[:-1]
