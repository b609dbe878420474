"""Clusters to outlines that lie apart, or one inside another."""

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes
from geogrid.grid import Lattice, kd_tree
from geogrid.polygons.edges import polygon_parts
from geogrid.polygons.squares import outlines, rounded, to_plane, without_pinholes
from geogrid.solvers.density.clusters import Cluster
from geogrid.solvers.density.locations import SpacedPoints
from geogrid.solvers.density.smoothing import REACH, smooth_points


def draw_clusters(
    clusters: list[Cluster], locations: SpacedPoints, finest: float, gap: float
) -> tuple[Shapes, Floats]:
    """The outline and the peak of each cluster. An outline is empty if others took its ground.

    Where outlines overlap, a heavy location or else the finer keeps the ground, and the other
    stays a ``gap`` away: borders that only nearly coincide would overlap in slivers.
    """
    polygons, is_heavy = np.empty(len(clusters), object), np.array([c.is_heavy for c in clusters])
    for rows in filter(len, map(np.flatnonzero, (is_heavy, ~is_heavy))):
        polygons[rows] = _outlines([clusters[i] for i in rows], locations, finest)
    rank = np.array([-1 / one.size if one.is_heavy else one.size for one in clusters])
    loser, winner = shapely.STRtree(polygons).query(polygons, "intersects")
    loser, winner = (rows[rank[loser] > rank[winner]] for rows in (loser, winner))
    for row in sorted(set(loser), key=lambda row: (rank[row], row)):
        taken = shapely.buffer(polygons[winner[loser == row]], gap, join_style="mitre")
        polygons[row] = polygons[row] - shapely.union_all(taken)
    shapely.prepare(polygons := largest_parts(polygons))
    for i, one in enumerate(clusters):
        if one.floor and shapely.contains_xy(polygons[i], *locations.X[one.rows].T).mean() < 0.5:
            polygons[i] = shapely.Polygon()  # What its neighbours have left is only a sliver.
    return polygons, np.vstack([_peak(one, locations) for one in clusters])


def _outlines(clusters: list[Cluster], locations: SpacedPoints, finest: float) -> Shapes:
    """A cell belongs to the cluster of the nearest location, if it is above that one's floor."""
    members = np.concatenate([one.rows for one in clusters])
    owner = np.repeat(np.arange(len(clusters)), [len(one.rows) for one in clusters])
    # The last of each stands for no location in reach.
    owner, spacing = np.append(owner, -1), np.append(locations.spacing[members], 0)
    tree, sizes = kd_tree(locations.X[members]), np.array([one.size for one in clusters])
    polygons = np.empty(len(clusters), object)
    for size in np.unique(sizes):
        which, lattice = np.flatnonzero(sizes == size), Lattice.square(size)
        own = [_cells_above_floor(clusters[i], locations) for i in which]
        cells, label = np.vstack(own), np.repeat(np.arange(len(which)), [*map(len, own)])
        distance, nearest = tree.query(lattice.centres(cells), distance_upper_bound=REACH * size)
        # Where close locations end abruptly, as at a coast, the outline ends soon after.
        is_near = distance < np.maximum(REACH * np.maximum(spacing[nearest], finest), size)
        kept = np.flatnonzero(is_near & (owner[nearest] == which[label]))
        kept = kept[np.lexsort(cells[kept].T[::-1])]
        polygons[which] = draw_cells(cells[kept], label[kept], len(which), lattice)
    return polygons


def _cells_above_floor(cluster: Cluster, locations: SpacedPoints) -> Ints:
    surface = smooth_points(locations.X[cluster.rows], locations.capped[cluster.rows], cluster.size)
    return surface.cells(np.flatnonzero(surface.density > cluster.floor))


def _peak(cluster: Cluster, locations: SpacedPoints) -> Floats:
    """The middle of the densest cell, with all weights in full."""
    surface = smooth_points(locations.X[cluster.rows], locations.weight[cluster.rows], cluster.size)
    return (surface.cells(surface.density.argmax(0, keepdims=True)) + 0.5) * cluster.size


def draw_cells(cells: Ints, label: Ints, n: int, lattice: Lattice) -> Shapes:
    """One smooth polygon for the sorted cells of each label."""
    stepped = without_pinholes(largest_parts(outlines(cells, label, n)))
    return to_plane(rounded(stepped), lattice)


def inside(children: Shapes, parents: Shapes, gap: float) -> tuple[Shapes, Ints]:
    """Cut each child back to a gap within the parent that holds most of it. Give that one's row."""
    shrunk = shapely.buffer(parents, -gap, join_style="mitre")
    child, parent = shapely.STRtree(shrunk).query(children, "intersects")
    shapely.prepare(shrunk)
    pieces, out = children[child], ~shapely.contains(shrunk[parent], children[child])
    pieces[out] = largest_parts(shapely.intersection(pieces[out], shrunk[parent[out]]))
    order, holder = np.argsort(shapely.area(pieces), kind="stable"), np.zeros(len(children), int)
    kept = np.full(len(children), shapely.Polygon(), object)
    kept[child[order]], holder[child[order]] = pieces[order], parent[order]  # The last stays.
    return kept, holder


def largest_parts(shapes: Shapes) -> Shapes:
    """The largest polygon of each shape, or an empty one."""
    parts, row = polygon_parts(shapes)
    order, largest = np.argsort(shapely.area(parts), kind="stable"), np.empty(len(shapes), object)
    largest[:] = shapely.Polygon()
    largest[row[order]] = parts[order]  # The last that is assigned stays.
    return largest
