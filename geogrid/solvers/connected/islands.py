"""Links across water, so that every unit can be reached from every other."""

import numpy as np
import scipy

from geogrid.base.arrays import Floats, Ints, floats, rows_by_label
from geogrid.grid import bin_points
from geogrid.solvers.balanced.power import delaunay_edges
from geogrid.solvers.connected.graph import Graph

# Shores are thinned to one point of each land mass in each cell of a grid this many cells wide.
_CELLS = 2_000


def island_links(graph: Graph, land: Ints, shore: Floats, unit: Ints) -> Ints:
    """Pairs of units that join each land mass to the nearest land: a minimum spanning tree.

    ``shore`` has points on the outlines of the land masses, and ``unit`` the unit of each. If most
    people are in isolated units, such as buildings, each is linked to all its Delaunay neighbours.
    """

    n = int(land.max()) + 1
    if n == 1:
        return np.empty((0, 2), np.int64)
    cell = np.ptp(shore, axis=0).max() / _CELLS
    keys = floats(np.column_stack([shore / cell, land[unit]]))
    kept = np.unique(bin_points(keys, np.zeros(3), np.ones(3))[1], return_index=True)[1]
    pairs = kept[delaunay_edges(shore[kept])]  # These include the shortest link out of any set.
    pairs = pairs[land[unit[pairs[:, 0]]] != land[unit[pairs[:, 1]]]]
    distance = np.hypot(*(shore[pairs[:, 0]] - shore[pairs[:, 1]]).T)
    links = pairs[np.argsort(distance, kind="stable")]
    links = links[np.sort(np.unique(np.sort(land[unit[links]]), axis=0, return_index=True)[1])]
    if graph.weight[np.diff(graph.starts) == 0].sum() > graph.weight.sum() / 2 and n > 50:
        return np.asarray(unit[links])
    ranks = scipy.sparse.coo_array((np.arange(1.0, len(links) + 1), land[unit[links]].T), (n, n))
    tree = links[scipy.sparse.csgraph.minimum_spanning_tree(ranks).data.astype(np.int64) - 1]
    return _move_to_inhabited(graph, land, unit[tree], shore[tree])


def _move_to_inhabited(graph: Graph, land: Ints, links: Ints, at: Floats) -> Ints:
    """Move the ends of links between inhabited lands to the nearest units with people.

    A census tract of coastal water is an empty ring: its zone would get all of an island's links.
    """
    inhabited = np.flatnonzero(graph.weight)
    on_land = rows_by_label(land[inhabited], int(land.max()) + 1)
    has_people = np.array([len(rows) > 0 for rows in on_land])[land[links]]
    for link, end in np.argwhere(has_people & has_people[:, ::-1] & (graph.weight[links] == 0)):
        units = inhabited[on_land[land[links[link, end]]]]
        links[link, end] = units[((graph.X[units] - at[link, end]) ** 2).sum(axis=1).argmin()]
    return links
