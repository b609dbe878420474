"""Even clusters on a grid, after Xie, Shi and Fu: add cells until the quota, and halve the last."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from geogrid.base.arrays import Floats, Ints
from geogrid.base.errors import whole_number
from geogrid.base.limits import MAX_EVEN_DIVISIONS
from geogrid.cluster.balanced.locations import Locations, checked_locations
from geogrid.grid import Lattice, bin_points

# Right, below, below right, below left, left, above left, above, above right; rows run downwards.
_AROUND = ((0, 1), (1, 0), (1, 1), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))

Box = tuple[float, float, float, float]
Cell = tuple[int, int]


class Tiling(NamedTuple):
    """The cluster of each location, and boxes (left, bottom, right, top) with that of each."""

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
    lattice = Lattice.dividing(people.X.min(axis=0), people.X.max(axis=0), divisions)
    label[label < 0] = grid_partition(
        rest, k - int((label >= 0).sum()), lattice, divisions, 0
    ).label
    labels = label[location]
    if (location < 0).any():
        from scipy.spatial import KDTree

        labels[location < 0] = label[KDTree(people.X).query(X[location < 0])[1]]
    return labels


def checked_grid_size(divisions: int | None, n_clusters: int) -> int:
    """The number of rows and columns."""
    if divisions is None:
        return int(np.ceil(8 * np.sqrt(n_clusters)))
    return whole_number(divisions, "divisions", MAX_EVEN_DIVISIONS)


def grid_partition(
    people: Locations, k: int, lattice: Lattice, divisions: int, clearance: float
) -> Tiling:
    """Grow k clusters, one after another. Points within ``clearance`` in x count as sharing it."""
    grid = _Grid(people, lattice, divisions, clearance)
    quotas = people.weight.sum() * np.arange(1, k + 1) / k
    if np.ptp(people.weight) == 0:
        quotas = np.rint(len(people.X) * np.arange(1, k + 1) / k) * people.weight[0]
    if k == len(people.X):
        grid.one_each = True
    # The quotas are running totals, so what one cluster misses is carried on to the next.
    for cluster, quota in enumerate(quotas):
        for cell in grid.spiral():
            if grid.fill(cell, cluster, quota if cluster < k - 1 else np.inf):
                break
    grid.assign_empty_cells()
    return Tiling(grid.label, np.array(grid.boxes), np.array(grid.box_label))


class _Grid:
    """The grid, with what is still unvisited of each cell as a stack of pieces."""

    def __init__(self, people: Locations, lattice: Lattice, divisions: int, clearance: float):
        self.people, self.clearance, self.size = people, clearance, divisions
        self.xs, self.ys = (lattice.origin + np.arange(divisions + 1)[:, None] * lattice.size).T
        cells, cell = bin_points(people.X, *lattice)
        members = np.split(np.argsort(cell, kind="stable"), np.cumsum(np.bincount(cell))[:-1])
        self.waiting: dict[Cell, list[tuple[Box, Ints]]] = {}
        for (column, up), rows in zip(cells.tolist(), members):
            place = divisions - 1 - up, column
            self.waiting[place] = [(self._box(place), rows)]
        self.populated = np.array(list(self.waiting))
        self.owner = np.full((divisions, divisions), -1)
        self.label = np.full(len(people.X), -1)
        self.boxes: list[Box] = []
        self.box_label: list[int] = []
        self.one_each = False
        self.taken, self.n_taken, self.first = 0.0, 0, 0

    def _box(self, cell: Cell) -> Box:
        up, column = self.size - 1 - cell[0], cell[1]
        return self.xs[column], self.ys[up], self.xs[column + 1], self.ys[up + 1]

    def _around(self, cell: Cell) -> Iterator[Cell]:
        for down, right in _AROUND:
            row, column = cell[0] + down, cell[1] + right
            if 0 <= row < self.size and 0 <= column < self.size and self.owner[row, column] < 0:
                yield row, column

    def spiral(self) -> Iterator[Cell]:
        """The first unvisited cell, then the neighbours of each cell in the order they joined."""
        while self.owner.flat[self.first] >= 0:
            self.first += 1
        cell = divmod(self.first, self.size)
        while True:
            yield cell
            joined = deque([cell])
            while joined:
                for cell in self._around(joined.popleft()):
                    yield cell
                    joined.append(cell)
            # Enclosed by visited cells: go on from the nearest unvisited cell that has people.
            self.populated = self.populated[self.owner[tuple(self.populated.T)] < 0]
            cell = tuple(
                self.populated[((self.populated - cell) ** 2).sum(axis=1).argmin()].tolist()
            )

    def fill(self, cell: Cell, cluster: int, quota: float) -> bool:
        """Add a cell to a cluster, halving it where it would overshoot. True once that is full."""
        pieces = self.waiting.get(cell) or [(self._box(cell), self.label[:0])]
        full = False
        while pieces and not full:
            box, rows = pieces.pop()
            after = self.taken + self.people.weight[rows].sum()
            over = len(rows) > 0 if self.one_each else after > quota
            if over and len(rows) > 1:
                pieces += self._halve(box, rows)
            elif over and not self.one_each and after - quota > quota - self.taken:
                pieces.append((box, rows))
                full = True
            else:
                self.label[rows] = cluster
                self.taken, self.n_taken = after, self.n_taken + len(rows)
                self._assign_box(box, cluster)
                reached = over if self.one_each else after >= quota
                full = reached or self.n_taken == len(self.label)
        # Halves that hold nobody go with the last cluster in the cell.
        if not any(len(rows) for _, rows in pieces):
            for box, _ in pieces:
                self._assign_box(box, cluster)
            self.owner[cell] = cluster
        return full

    def _halve(self, box: Box, rows: Ints) -> list[tuple[Box, Ints]]:
        """The right half and then the left; or the lower and then the upper, if all share an x."""
        left, bottom, right, top = box
        x, y = self.people.X[rows].T
        if np.ptp(x) > self.clearance or np.ptp(y) == 0:
            middle = _between(left, right, x)
            first = x < middle
            return [
                ((middle, bottom, right, top), rows[~first]),
                ((left, bottom, middle, top), rows[first]),
            ]
        middle = _between(bottom, top, y)
        first = y >= middle
        return [
            ((left, bottom, right, middle), rows[~first]),
            ((left, middle, right, top), rows[first]),
        ]

    def _assign_box(self, box: Box, cluster: int) -> None:
        self.boxes.append(box)
        self.box_label.append(cluster)

    def assign_empty_cells(self) -> None:
        """Let the clusters spread, side to side, over the cells that none of them took."""
        edge = deque((row, column) for row, column in np.argwhere(self.owner >= 0).tolist())
        while edge:
            source = edge.popleft()
            for cell in self._around(source):
                if cell[0] == source[0] or cell[1] == source[1]:
                    self.owner[cell] = self.owner[source]
                    self._assign_box(self._box(cell), int(self.owner[cell]))
                    edge.append(cell)


def _between(low: float, high: float, values: Floats) -> float:
    """The middle; or, where floating point has none left, a cut that still separates the values."""
    middle = (low + high) / 2
    return middle if low < middle < high else float(values.max())
