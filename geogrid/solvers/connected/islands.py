"""Links across water, so that every unit can be reached from every other."""

import numpy as np

from geogrid.base.arrays import Floats, Ints, floats, rows_by_label
from geogrid.grid import Lattice, bin_points
from geogrid.solvers.connected.graph import Graph

# Shores are thinned to one point of each land mass in each cell of a grid this many cells wide.
_CELLS = 2_000


def island_links(graph: Graph, land: Ints, shore: Floats, unit: Ints) -> Ints:
    """Pairs of units that join each land mass to the nearest land: a minimum spanning tree.

    ``shore`` has points on the outlines of the land masses, and ``unit`` the unit of each. Where
    most people are in many units that touch no other, as buildings do,
    each is linked to all its natural neighbours.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    n = int(land.max()) + 1
    if n == 1:
        return np.empty((0, 2), np.int64)
    cell = np.ptp(shore, axis=0).max() / _CELLS
    keys = floats(np.column_stack([shore / cell, land[unit]]))
    kept = np.unique(bin_points(keys, *Lattice.square(1, 3))[1], return_index=True)[1]
    pairs = kept[_natural_neighbours(shore[kept])]
    pairs = pairs[land[unit[pairs[:, 0]]] != land[unit[pairs[:, 1]]]]
    distance = np.hypot(*(shore[pairs[:, 0]] - shore[pairs[:, 1]]).T)
    links = pairs[np.argsort(distance, kind="stable")]
    links = links[np.sort(np.unique(np.sort(land[unit[links]]), axis=0, return_index=True)[1])]
    if graph.weight[np.diff(graph.starts) == 0].sum() > graph.weight.sum() / 2 and n > 50:
        return np.asarray(unit[links])
    ranks = coo_array((np.arange(1.0, len(links) + 1), land[unit[links]].T), (n, n))
    tree = links[minimum_spanning_tree(ranks).data.astype(np.int64) - 1]
    return _between_people(graph, land, unit[tree], shore[tree])


def _between_people(graph: Graph, land: Ints, links: Ints, at: Floats) -> Ints:
    """Move the ends of links between inhabited lands to the nearest units with people.

    Census tracts of coastal water are empty rings, and one zone would hold every link of theirs.
    """
    inhabited = np.flatnonzero(graph.weight)
    on_land = rows_by_label(land[inhabited], int(land.max()) + 1)
    has_people = np.array([len(rows) > 0 for rows in on_land])[land[links]]
    for end in map(
        tuple, np.argwhere(has_people & has_people[:, ::-1] & (graph.weight[links] == 0))
    ):
        units = inhabited[on_land[land[links[end]]]]
        links[end] = units[((graph.X[units] - at[end]) ** 2).sum(axis=1).argmin()]
    return links


def _natural_neighbours(X: Floats) -> Ints:
    """The edges of the Delaunay triangulation, which hold the shortest link out of any set."""
    from scipy.spatial import Delaunay

    if len(X) < 4:
        return np.column_stack(np.triu_indices(len(X), 1))
    triangles = Delaunay(X - X.mean(axis=0), qhull_options="QJ").simplices
    return np.asarray(np.column_stack([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()]))
