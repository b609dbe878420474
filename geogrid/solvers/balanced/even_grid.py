"""Even clusters on a grid, after Xie, Shi and Fu: add cells until the quota, and halve the last."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from geogrid.base.arrays import Floats, Ints, bounds, kernel, rows_by_label
from geogrid.base.errors import whole_number
from geogrid.base.limits import MAX_EVEN_DIVISIONS
from geogrid.grid import Lattice, bin_points, kd_tree
from geogrid.solvers.balanced.locations import Locations, checked_locations

# Right, below, below right, below left, left, above left, above, above right; rows run downwards.
_AROUND = ((0, 1), (1, 0), (1, 1), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
# In place of a cluster: a cell with nobody in it, and one whose people have no cluster yet.
_EMPTY, _WAITING = -1, -2

Box = tuple[float, float, float, float]
Cell = tuple[int, int]


class Tiling(NamedTuple):
    """The cluster of each location, and boxes (left, bottom, right, top) with their clusters."""

    label: Ints
    boxes: Floats
    box_label: Ints


def even_grid(
    X: ArrayLike, n_clusters: int, *, weights: ArrayLike | None = None, divisions: int | None = None
) -> Ints:
    """Cut points into clusters of equal weight by the published grid method.

    The balance is that of `even_compact`, but clusters are less compact, and some are in parts.

    Parameters
    ----------
    X : array of shape (n, 2)
    n_clusters : int
    weights : array of shape (n,), optional
        What each point counts for. Weighted or coincident points stay whole.
    divisions : int, optional
        The grid's rows, and its columns. The default gives 64 cells to a cluster.

    Returns
    -------
    numpy.ndarray
        A label from 0 to ``n_clusters - 1`` for each point.

    References
    ----------
    Xie, Shi and Fu, "A New Method For Partioning Even Clusters Based On Grid", Shandong University.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((120, 2))
    >>> np.bincount(even_grid(X, 6))
    array([20, 20, 20, 20, 20, 20])
    """
    X, people, location, k = checked_locations(X, n_clusters, weights)
    label, rest = people.set_aside(k)
    divisions = checked_grid_size(divisions, k)
    low, high = bounds(people.X)
    lattice = Lattice.dividing(low, high, divisions)
    tiling = grid_partition(rest, k - int((label >= 0).sum()), lattice, divisions, 0)
    label[label < 0] = tiling.label
    labels = label[location]
    if (location < 0).any():
        labels[location < 0] = label[kd_tree(people.X).query(X[location < 0])[1]]
    return labels


def checked_grid_size(divisions: int | None, n_clusters: int) -> int:
    """The number of rows and columns."""
    if divisions is None:
        return int(np.ceil(8 * np.sqrt(n_clusters)))
    return whole_number(divisions, "divisions", MAX_EVEN_DIVISIONS)


def grid_partition(
    people: Locations, k: int, lattice: Lattice, divisions: int, clearance: float
) -> Tiling:
    """Grow k clusters, one after another. Values of x within ``clearance`` count as equal."""
    grid = _CellFiller(people, lattice, divisions, clearance)
    one_each = k == len(people.X)
    quotas = people.weight.sum() * np.arange(1, k + 1) / k
    if np.ptp(people.weight) == 0:
        quotas = np.rint(len(people.X) * np.arange(1, k + 1) / k) * people.weight[0]
    # The quotas are running totals, so what one cluster misses is carried on to the next.
    for cluster, quota in enumerate(quotas):
        for cell in grid.spiral():
            if grid.fill(cell, cluster, quota if cluster < k - 1 else np.inf, one_each):
                break
    return grid.tiling()


class _CellFiller:
    """Fills clusters from a grid. What is left of each cell waits as a stack of boxes."""

    def __init__(self, people: Locations, lattice: Lattice, divisions: int, clearance: float):
        self.people, self.clearance, self.size = people, clearance, divisions
        self.xs, self.ys = (lattice.origin + np.arange(divisions + 1)[:, None] * lattice.size).T
        cells, cell = bin_points(people.X, lattice.origin, lattice.size)
        members = rows_by_label(cell, len(cells))
        self.waiting: dict[Cell, list[tuple[Box, Ints]]] = {}
        for (column, up), rows in zip(cells.tolist(), members):
            place = divisions - 1 - up, column
            self.waiting[place] = [(self._box(place), rows)]
        self.populated = np.array(list(self.waiting))
        self.owner = np.full((divisions, divisions), _EMPTY)
        self.owner[tuple(self.populated.T)] = _WAITING
        self.queue = np.empty((divisions**2, 2), np.int64)
        self.is_cut = np.zeros(self.owner.shape, bool)
        self.label = np.full(len(people.X), -1)
        self.boxes: list[Box] = []
        self.box_label: list[int] = []
        self.taken, self.n_taken, self.first = 0.0, 0, 0

    def _box(self, cell: Cell) -> Box:
        up, column = self.size - 1 - cell[0], cell[1]
        return self.xs[column], self.ys[up], self.xs[column + 1], self.ys[up + 1]

    def spiral(self) -> Iterator[Cell]:
        """The first unvisited cell, then the neighbours of each cell in the order they joined.

        Empty cells join the cluster on the way.
        """
        while self.owner.flat[self.first] >= 0:
            self.first += 1
        cell = divmod(self.first, self.size)
        while True:
            yield cell
            self.queue[0], done, joined = cell, 0, 1
            while done < joined:
                done, joined = _spread(self.owner, self.queue, done, joined, False)
                cell = tuple(self.queue[joined - 1].tolist())
                if done < joined:
                    yield cell
            # Enclosed by visited cells: go on from the nearest unvisited cell that has people.
            self.populated = self.populated[self.owner[tuple(self.populated.T)] < 0]
            nearest = ((self.populated - cell) ** 2).sum(axis=1).argmin()
            cell = tuple(self.populated[nearest].tolist())

    def fill(self, cell: Cell, cluster: int, quota: float, one_each: bool) -> bool:
        """Add a cell to a cluster, halving it where it would overshoot. True once that is full."""
        pieces = self.waiting.get(cell) or [(self._box(cell), self.label[:0])]
        full = False
        while pieces and not full:
            box, rows = pieces.pop()
            after = self.taken + self.people.weight[rows].sum()
            over = len(rows) > 0 if one_each else after > quota
            if over and len(rows) > 1:
                pieces += self._halve(box, rows)
                self.is_cut[cell] = True
            elif over and not one_each and after - quota > quota - self.taken:
                pieces.append((box, rows))
                full = True
            else:
                self.label[rows] = cluster
                self.taken, self.n_taken = after, self.n_taken + len(rows)
                self._assign_box(cell, box, cluster)
                reached = over if one_each else after >= quota
                full = reached or self.n_taken == len(self.label)
        # Halves that hold nobody go with the last cluster in the cell.
        if not any(len(rows) for _, rows in pieces):
            for box, _ in pieces:
                self._assign_box(cell, box, cluster)
            self.owner[cell] = cluster
        return full

    def _halve(self, box: Box, rows: Ints) -> list[tuple[Box, Ints]]:
        """The right half and then the left; or the lower and then the upper, if all share an x."""
        left, bottom, right, top = box
        x, y = self.people.X[rows].T
        if np.ptp(x) > self.clearance or np.ptp(y) == 0:
            middle = _between(left, right, x)
            is_first = x < middle
            first, second = (left, bottom, middle, top), (middle, bottom, right, top)
        else:
            middle = _between(bottom, top, y)
            is_first = y >= middle
            first, second = (left, middle, right, top), (left, bottom, right, middle)
        return [(second, rows[~is_first]), (first, rows[is_first])]

    def _assign_box(self, cell: Cell, box: Box, cluster: int) -> None:
        if self.is_cut[cell]:
            self.boxes.append(box)
            self.box_label.append(cluster)

    def tiling(self) -> Tiling:
        """Let the clusters spread over the cells that none took, and join each row's runs."""
        taken = np.argwhere(self.owner >= 0)
        self.queue[: len(taken)] = taken
        _spread(self.owner, self.queue, 0, len(taken), True)
        whole = np.where(self.is_cut, -1, self.owner)
        changes = np.diff(whole, prepend=-1, append=-1) != 0
        row, left = np.nonzero(changes[:, :-1] & (whole >= 0))
        right, up = np.nonzero(changes[:, 1:] & (whole >= 0))[1] + 1, self.size - 1 - row
        runs = np.column_stack([self.xs[left], self.ys[up], self.xs[right], self.ys[up + 1]])
        labels = np.append(whole[row, left], np.array(self.box_label, np.int64))
        return Tiling(self.label, np.vstack([runs, np.reshape(self.boxes, (-1, 4))]), labels)


@kernel
def _spread(owner: Ints, queue: Ints, done: int, joined: int, by_sides: bool) -> tuple[int, int]:
    """Give empty cells the owner of the queued cell beside them, and queue them in turn.

    Stop once a cell with people is queued. Return how many cells are done, and how many queued.
    """
    while done < joined:
        for down, right in _AROUND:
            row, column = queue[done, 0] + down, queue[done, 1] + right
            is_inside = 0 <= row < len(owner) and 0 <= column < len(owner)
            if is_inside and owner[row, column] < 0 and not (by_sides and down and right):
                queue[joined, 0], queue[joined, 1] = row, column
                joined += 1
                if owner[row, column] == _WAITING:
                    return done, joined
                owner[row, column] = owner[queue[done, 0], queue[done, 1]]
        done += 1
    return done, joined


def _between(low: float, high: float, values: Floats) -> float:
    """The middle; or, if no float lies between the ends, a cut that separates the values."""
    middle = (low + high) / 2
    return middle if low < middle < high else float(values.max())
