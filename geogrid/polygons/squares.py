"""Grid cells to polygons. Cells are joined in whole indices and scaled afterwards."""

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Mask, Shapes, floats, kernel, sums
from geogrid.grid import Lattice, bin_points, neighbours
from geogrid.polygons.edges import collect_by_label

_SIDES = np.array([[-1, 0], [0, -1], [1, 0], [0, 1]])
_SIDE_ENDS = np.array([[[0, 0], [0, 1]], [[0, 0], [1, 0]], [[1, 0], [1, 1]], [[0, 1], [1, 1]]])
_SMALL_HOLE_CELLS = 25
# Taubin's smoothing: each pull is followed by a push, so that shapes do not shrink.
_PULLS = (0.6, -0.6) * 40
_SLACK = 0.49


def outlines(cells: Ints, label: Ints, n: int) -> Shapes:
    """The union of the sorted cells of each label, in index space."""
    cells, label = cells[label >= 0], label[label >= 0]
    beside = np.append(label, -1)[neighbours(cells, _SIDES)]
    # A side that two clusters share is drawn once, by the higher.
    cell, side = np.nonzero(beside < label[:, None])
    sides = shapely.linestrings(floats(cells[cell, None] + _SIDE_ENDS[side]))
    borders = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(sides)))
    borders = shapely.simplify(borders, 0, preserve_topology=False)
    faces = shapely.get_parts(shapely.polygonize(borders))
    inner = shapely.get_coordinates(shapely.point_on_surface(faces))
    found, row = bin_points(np.vstack([cells, inner]), *Lattice.square(1))
    label_of = np.full(len(found), -1)
    label_of[row[: len(cells)]] = label
    return collect_by_label(faces, label_of[row[len(cells) :]], n)


def without_pinholes(polygons: Shapes) -> Shapes:
    """Fill the holes of single polygons, except large ones and those that hold another polygon."""
    polygons = polygons.copy()
    tree = shapely.STRtree(shapely.point_on_surface(polygons))
    for i in np.flatnonzero(shapely.get_num_interior_rings(polygons)):
        shell, *rings = shapely.get_rings(polygons[i])
        holes = shapely.polygons(rings)
        keep = shapely.area(holes) > max(_SMALL_HOLE_CELLS, polygons[i].area / 4)
        keep[tree.query(holes, "intersects")[0]] = True
        polygons[i] = shapely.Polygon(shell, [ring for ring, kept in zip(rings, keep) if kept])
    return polygons


def rounded(polygons: Shapes) -> Shapes:
    """Smooth the stepped outlines of cells. Shared borders stay shared.

    Each corner is drawn towards the two beside it, but stays within half a cell of where it was, so
    no border can cross another. Corners where three borders meet do not move.
    """
    polygons = shapely.segmentize(polygons, 1)
    rings = shapely.get_rings(shapely.get_parts(polygons))
    xy, ring = shapely.get_coordinates(rings, return_index=True)
    corners, corner = bin_points(xy + 0.5, *Lattice.square(1))
    sides = np.column_stack([corner[:-1], corner[1:]])[np.diff(ring) == 0]
    start, end = bin_points(floats(np.vstack([sides, sides[:, ::-1]])), *Lattice.square(1))[0].T
    is_free, moved = np.bincount(start, minlength=len(corners))[:, None] == 2, floats(corners)
    for pull in _PULLS:
        beside = np.column_stack([sums(start, axis[end], len(corners)) for axis in moved.T]) / 2
        moved = (moved + pull * is_free * (beside - moved)).clip(corners - _SLACK, corners + _SLACK)
    return np.asarray(shapely.set_coordinates(polygons, moved[corner]))


def to_plane(polygons: Shapes, lattice: Lattice) -> Shapes:
    """From index space to metres."""
    return np.asarray(shapely.transform(polygons, lambda ij: lattice.origin + ij * lattice.size))


def tolerance_for(lattice: Lattice) -> float:
    """How far the sides of cells may move when they are reprojected."""
    return float(1e-4 * lattice.size.min())


def near_lines(X: Floats, lattice: Lattice) -> Floats:
    """The distinct points that lie so near a side of their cell that it could move past them."""
    return np.unique(X[_near_lines(floats(X), *lattice, 2 * tolerance_for(lattice))], axis=0)


@kernel
def _near_lines(X: Floats, origin: Floats, size: Floats, tolerance: float) -> Mask:
    near = np.empty(len(X), np.bool_)
    for i in range(len(X)):
        u, v = (X[i, 0] - origin[0]) / size[0], (X[i, 1] - origin[1]) / size[1]
        near[i] = min(abs(u - np.rint(u)) * size[0], abs(v - np.rint(v)) * size[1]) < tolerance
    return near
