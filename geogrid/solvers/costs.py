"""What it costs a person to go to a site: the straight line between them, or a table's entry."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, inner_kernel, ranges, stable_order


class CostMatrix(NamedTuple):
    """Squared costs as a sparse matrix, with a row of sorted ``people`` for each site.

    A pair that is absent is out of reach. Kernels take None for the straight line, and numba then
    compiles only that branch.
    """

    starts: Ints
    people: Ints
    squared: Floats

    @classmethod
    def of(cls, site: Ints, person: Ints, squared: Floats, n_sites: int) -> "CostMatrix":
        """Index some pairs. Those of site -1 or person -1 are left out."""
        order = np.flatnonzero((site >= 0) & (person >= 0))
        order = order[stable_order(site[order] * (person.max(initial=0) + 1) + person[order])]
        starts = np.searchsorted(site[order], np.arange(n_sites + 1))
        return cls(starts, person[order], squared[order])

    def of_sites(self, sites: Ints) -> "CostMatrix":
        """The rows of some sites."""
        sizes = np.diff(self.starts)[sites]
        row, step = ranges(sizes)
        slots = self.starts[sites][row] + step
        return CostMatrix(np.append(0, np.cumsum(sizes)), self.people[slots], self.squared[slots])

    def of_people(self, people: Ints) -> "CostMatrix":
        """The columns of some people, who are numbered anew in that order."""
        number = np.full(max(people.max(), self.people.max(initial=0)) + 1, -1)
        number[people] = np.arange(len(people))
        return CostMatrix.of(self.sites, number[self.people], self.squared, len(self.starts) - 1)

    @property
    def sites(self) -> Ints:
        """The site of each pair."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


@inner_kernel
def apart(one: Floats, i: int, other: Floats, j: int) -> float:
    """The squared distance between two rows of positions in space."""
    dx, dy, dz = one[i, 0] - other[j, 0], one[i, 1] - other[j, 1], one[i, 2] - other[j, 2]
    return float(dx * dx + dy * dy + dz * dz)


@inner_kernel
def squared_cost(matrix: CostMatrix | None, people: Floats, i: int, sites: Floats, j: int) -> float:
    """The squared cost from person i to site j; infinite if a matrix lacks the pair."""
    if matrix is None:
        return apart(people, i, sites, j)
    first, end = matrix.starts[j], matrix.starts[j + 1]
    while first < end:
        middle = (first + end) >> 1
        if matrix.people[middle] == i:
            return float(matrix.squared[middle])
        first, end = (middle + 1, end) if matrix.people[middle] < i else (first, middle)
    return np.inf


class Reach(NamedTuple):
    """Positions in space, each point's own weight, and each centre's range and capacity.

    One more zone follows those of the centres. It takes the unserved, each at the ``penalty``.
    No distance in space is over ``stretch`` times that in the plane. A ``matrix`` replaces the
    distances.
    """

    points: Floats
    weight: Floats
    centres: Floats
    range: Floats
    capacity: Floats
    penalty: float
    stretch: float
    matrix: CostMatrix | None


@inner_kernel
def cost(reach: Reach, point: int, zone: int) -> float:
    """The squared cost from a point to a centre; infinite if that cannot take it."""
    if zone == len(reach.centres):
        return reach.penalty
    squared = squared_cost(reach.matrix, reach.points, point, reach.centres, zone)
    fits = reach.weight[point] <= reach.capacity[zone]
    return squared if fits and squared <= reach.range[zone] * reach.range[zone] else np.inf


@inner_kernel
def least_extra(reach: Reach, point: int, radius: float, giver: int, taker: int) -> float:
    """A lower bound on the cost of moving any point within a radius of one to another zone."""
    if reach.matrix is not None:  # Its costs need not follow the positions.
        return -np.inf
    before = after = reach.penalty
    if giver < len(reach.centres):
        before = (np.sqrt(apart(reach.points, point, reach.centres, giver)) + radius) ** 2
    if taker < len(reach.centres):
        distance = max(np.sqrt(apart(reach.points, point, reach.centres, taker)) - radius, 0.0)
        after = distance**2 if distance <= reach.range[taker] else np.inf
    return float(after - before)
