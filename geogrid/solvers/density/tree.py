"""Which cluster holds which, among those found at several cell sizes."""

import numpy as np

from geogrid.base.arrays import Floats, Ints, floats
from geogrid.grid import Grid, Lattice
from geogrid.solvers.density.descent import Scale


def nest(scales: list[Scale], count: Floats) -> tuple[Ints, Ints, Ints]:
    """The final clusters, and those that hold two or more but not all, from fine to coarse.

    Each is given by its scale, its label there, and the place of its parent or -1. The parent is
    the cluster that holds most of its weight.
    """
    nodes: list[tuple[int, int]] = []
    n_final = sum(len(scale.peaks) for scale in scales if scale.is_final)
    root, parent, joined = np.full(len(count), -1), np.full(2 * n_final + 1, -1), 0
    for index, scale in reversed(list(enumerate(scales))):
        if scale.is_final:
            root[scale.rows] = len(nodes) + scale.members
            nodes += [(index, label) for label in range(len(scale.peaks))]
            continue
        child, holder = _holders(root[scale.rows], scale.members, count[scale.rows])
        n_children = np.bincount(holder, minlength=len(scale.peaks))
        kept = np.flatnonzero((n_children > 1) & (n_children < n_final - joined))
        place = np.full(len(scale.peaks), -1)
        place[kept] = len(nodes) + np.arange(len(kept))
        parent[child], joined = place[holder], joined + int((n_children[kept] - 1).sum())
        nodes += [(index, label) for label in kept.tolist()]
        root = np.where((root >= 0) & (parent[root] >= 0), parent[root], root)
    which, labels = np.array(nodes, np.int64).reshape(-1, 2).T
    return which, labels, parent[: len(nodes)]


def _holders(child: Ints, holder: Ints, count: Floats) -> tuple[Ints, Ints]:
    """Each child that occurs, and the holder with which it shares most."""
    pairs = floats(np.column_stack([child, holder])[child >= 0])
    shared, _ = Grid.of(pairs, Lattice.square(1), count[child >= 0])
    child, holder = shared.cells[np.argsort(-shared.weight, kind="stable")].T
    child, first = np.unique(child, return_index=True)
    return child, holder[first]
