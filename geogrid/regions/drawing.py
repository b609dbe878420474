"""Clusters to outlines that lie apart, or one inside another."""

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes
from geogrid.grid import Lattice, kd_tree
from geogrid.polygons.edges import polygon_parts
from geogrid.polygons.squares import outlines, rounded, to_plane, without_pinholes
from geogrid.solvers.density.clusters import REACH, Cluster
from geogrid.solvers.density.locations import SpacedPoints
from geogrid.solvers.density.smoothing import smooth_points


def draw_clusters(
    clusters: list[Cluster], locations: SpacedPoints, finest: float, gap: float
) -> tuple[Shapes, Floats]:
    """The outline and the peak of each cluster. An outline is empty if others took its ground.

    A cell belongs to the cluster of the nearest location, if it is above that cluster's floor.
    Where outlines of two sizes overlap, the finer keeps the ground, and the other a ``gap`` away:
    borders that only nearly coincide would overlap in slivers.
    """
    polygons, peaks = np.empty(len(clusters), object), np.empty((len(clusters), 2))
    owner, cells = np.full(len(locations.X), -1), []
    for i, (rows, size, floor) in enumerate(clusters):
        X, weight, capped = locations.X[rows], locations.weight[rows], locations.capped[rows]
        surface = true = smooth_points(X, capped, size)
        if (weight > capped).any():
            true = smooth_points(X, weight, size)
        owner[rows], peaks[i] = i, (true.cells(true.density.argmax(0, keepdims=True)) + 0.5) * size
        cells.append(surface.cells(np.flatnonzero(surface.density > floor)))
    members = np.flatnonzero(owner >= 0)
    tree, spacing = kd_tree(locations.X[members]), np.append(locations.spacing[members], 0)
    owner = np.append(owner[members], -1)  # The last stands for no location in reach.
    sizes = np.array([one.size for one in clusters])
    for size in np.unique(sizes):
        which, lattice = np.flatnonzero(sizes == size), Lattice.square(size)
        index = np.vstack([cells[i] for i in which])
        label = np.repeat(np.arange(len(which)), [len(cells[i]) for i in which])
        distance, nearest = tree.query(lattice.centres(index), distance_upper_bound=REACH * size)
        # Where close locations end abruptly, as at a coast, the outline ends soon after.
        is_near = distance < np.maximum(REACH * np.maximum(spacing[nearest], finest), size)
        kept = np.flatnonzero(is_near & (owner[nearest] == which[label]))
        kept = kept[np.lexsort(index[kept].T[::-1])]
        polygons[which] = draw_cells(index[kept], label[kept], len(which), lattice)
    coarse, fine = shapely.STRtree(polygons).query(polygons, "intersects")
    coarse, fine = (rows[sizes[coarse] > sizes[fine]] for rows in (coarse, fine))
    for row in sorted(set(coarse), key=lambda row: (sizes[row], row)):
        taken = shapely.buffer(polygons[fine[coarse == row]], gap, join_style="mitre")
        polygons[row] = polygons[row] - shapely.union_all(taken)
    return largest_parts(polygons), peaks


def draw_cells(cells: Ints, label: Ints, n: int, lattice: Lattice) -> Shapes:
    """One smooth polygon for the sorted cells of each label."""
    stepped = without_pinholes(largest_parts(outlines(cells, label, n)))
    return to_plane(rounded(stepped), lattice)


def inside(children: Shapes, parents: Shapes, gap: float) -> Shapes:
    """Cut each child back to its parent, and a gap more."""
    children, shrunk = children.copy(), shapely.buffer(parents, -gap, join_style="mitre")
    out = ~shapely.contains(shrunk, children)
    children[out] = largest_parts(shapely.intersection(children[out], shrunk[out]))
    return children


def largest_parts(shapes: Shapes) -> Shapes:
    """The largest polygon of each shape, or an empty one."""
    parts, row = polygon_parts(shapes)
    order, largest = np.argsort(shapely.area(parts), kind="stable"), np.empty(len(shapes), object)
    largest[:] = shapely.Polygon()
    largest[row[order]] = parts[order]  # The last that is assigned stays.
    return largest
