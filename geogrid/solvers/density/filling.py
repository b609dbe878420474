"""Fill an area or a weight with patches of cells that each hold enough."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, floats, kernel
from geogrid.grid import Grid, find_root, kd_tree, neighbours

_SIDES = np.array([[-1, 0], [0, -1], [1, 0], [0, 1]])
_ANGLES = np.arange(16) * np.pi / 8
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
# The most occupied cells that a hull joins, and the most cells that they lie from its first.
_NEAREST, _REACH = 16, 20
# Just over half the diagonal of a cell, so that the cells along any line share sides.
_MARGIN = 0.75


class Quota(NamedTuple):
    """An area in cells, or else a weight; and the least weight and rows of each patch."""

    amount: float
    is_area: bool
    least: Floats


def fill(ground: Grid, density: Floats, side: int, quota: Quota, *, may_exceed: bool) -> Mask:
    """Take cells from the densest down, until the patches that hold enough meet the quota."""
    order = np.argsort(-density, kind="stable")[: np.count_nonzero(density)]
    cost = np.full(len(density), float(side**2)) if quota.is_area else ground.weight
    beside = neighbours(ground.cells, _SIDES).astype(np.int64)
    held, least = np.column_stack([ground.sums, cost]), floats(quota.least)
    return _fill(order, beside, held, least, quota.amount, np.inf if may_exceed else quota.amount)


@kernel
def _fill(order: Ints, beside: Ints, held: Floats, least: Floats, goal: float, most: float) -> Mask:
    """The columns of ``held`` are weight, rows and cost. A patch adds them up at its root."""
    parent, met_by = np.full(len(held), -1), np.full(len(held), -1)
    is_kept, spent = np.zeros(len(held), np.bool_), 0.0
    for cell in order:
        weight, rows, cost = held[cell, 0], held[cell, 1], held[cell, 2]
        for other in beside[cell]:
            root = find_root(parent, other) if other >= 0 and parent[other] >= 0 else -1
            if root >= 0 and met_by[root] != cell:
                met_by[root], weight, rows = cell, weight + held[root, 0], rows + held[root, 1]
                cost += 0 if is_kept[root] else held[root, 2]
        is_enough = weight >= least[0] and rows >= max(least[1], 1)
        if is_enough and spent + cost > most + 1e-6:
            continue  # The patch that this cell would complete is too large. Others may grow.
        parent[cell], is_kept[cell] = cell, is_enough
        held[cell, 0], held[cell, 1], held[cell, 2] = weight, rows, cost
        for other in beside[cell]:
            if other >= 0 and parent[other] >= 0:
                parent[find_root(parent, other)] = cell
        spent += cost * is_enough
        if spent >= goal * (1 - 1e-11):
            break
    for cell in order:
        is_kept[cell] = parent[cell] >= 0 and is_kept[find_root(parent, cell)]
    return is_kept


def convex_hulls(grid: Grid, least: Floats) -> list[Ints]:
    """The cells of convex hulls of nearest neighbours that together hold enough.

    Each occupied cell proposes one. The fullest for their size come first, and none touch.
    """
    tree = kd_tree(floats(grid.cells))
    nearest = tree.query(grid.cells, _NEAREST, distance_upper_bound=_REACH)[1]
    held = np.vstack([grid.sums, [0, 0]])[nearest].cumsum(axis=1)
    n_short = (held < least).any(axis=2).sum(axis=1)
    first = np.flatnonzero(n_short < _NEAREST)
    members = nearest[first[:, None], np.minimum(np.arange(_NEAREST), n_short[first, None])]
    # A hull is kept as how far it extends in each direction.
    extent = np.einsum("ij,jk", grid.cells, _DIRECTIONS)[members].max(axis=1) + _MARGIN
    width = extent[:, :8] + extent[:, 8:]
    box = (width[:, :4] * width[:, 4:]).min(axis=1).round(3)
    hulls, taken = [], set[tuple[int, ...]]()
    for i in np.argsort(box / held[first, n_short[first], 0], kind="stable"):
        own = grid.cells[members[i]]
        if taken.isdisjoint(map(tuple, own.tolist())):
            cells = own.min(axis=0) + np.indices(np.ptp(own, axis=0) + 1).reshape(2, -1).T
            cells = cells[(cells @ _DIRECTIONS <= extent[i]).all(axis=1)]
            if taken.isdisjoint(map(tuple, cells.tolist())):
                taken.update(map(tuple, np.vstack([cells, *(cells + _SIDES[:, None])]).tolist()))
                hulls.append(cells)
    return hulls
