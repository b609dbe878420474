"""People, stations, and an index of the pairs that may be in range."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, inner_kernel, kernel, stable_order
from geogrid.solvers.costs import CostMatrix, squared_cost
from geogrid.solvers.covering.strips import Strips, within

UNLIMITED = 2**61
# Consecutive people share one list of the stations that may reach them.
_BLOCK = 32


class SiteArrays(NamedTuple):
    """Sites or candidates as kernels take them: positions, ranges, and room in whole numbers.

    A ``matrix`` lists the people in range, with costs that are scaled to metres. ``reach`` is then
    an upper bound on those costs, and on the straight distances to those people.
    """

    xy: Floats
    xyz: Floats
    reach: Floats
    room: Ints
    matrix: CostMatrix | None = None

    def take(self, rows: Ints) -> "SiteArrays":
        """Some of the sites."""
        matrix = None if self.matrix is None else self.matrix.of_sites(rows)
        return SiteArrays(self.xy[rows], self.xyz[rows], self.reach[rows], self.room[rows], matrix)

    def for_people(self, people: "DemandArrays") -> "SiteArrays":
        """The same sites, with the people of their matrix in the order of an index."""
        return self._replace(matrix=self.matrix and self.matrix.of_people(people.row))

    def unlimited(self) -> "SiteArrays":
        """The same sites with no capacities."""
        return self._replace(room=np.full(len(self.room), UNLIMITED))


class DemandArrays(NamedTuple):
    """People as kernels take them. Weights are whole numbers, so that sums are exact.

    They are sorted into strips, and ``row`` is the place that each had before.
    """

    strips: Strips
    weight: Ints
    row: Ints


class Pairs(NamedTuple):
    """People's positions and weights, the stations, and the stations ``listed`` for each block.

    A station that ``may_fill`` has more weight in range than it has room for. A person costs the
    squared distance plus the station's ``price``, and may not go where that is over their ``most``.
    """

    people: Floats
    weight: Ints
    stations: SiteArrays
    starts: Ints
    listed: Ints
    may_fill: Mask
    price: Floats
    most: Floats = np.empty(0)

    @classmethod
    def of(cls, demand: DemandArrays, stations: SiteArrays) -> "Pairs":
        """Index some people and stations. A station with no room at all reaches nobody."""
        found, may_fill = np.empty(len(demand.weight) + 1, np.int64), stations.room < 0
        pairs = _blocks_in_reach(demand, stations, found, may_fill)
        order = stable_order(pairs[:, 0].copy())
        starts = np.searchsorted(pairs[order, 0], np.arange(len(demand.weight) // _BLOCK + 2))
        listed, price = pairs[order, 1], np.zeros(len(may_fill))
        return cls(demand.strips.xyz, demand.weight, stations, starts, listed, may_fill, price)

    def spare_room(self, station: Ints) -> Ints:
        """The room that each station has left when it holds the people who are labelled with it."""
        room = np.append(self.stations.room, 0)
        np.subtract.at(room, station, self.weight)
        return room[:-1]


@kernel
def _blocks_in_reach(
    demand: DemandArrays, stations: SiteArrays, found: Ints, may_fill: Mask
) -> Ints:
    pairs = [(0, 0)][:0]
    for j in range(len(stations.reach)):
        n = in_reach(stations.matrix, demand.strips, stations, j, 1.0, found)
        block, total = -1, 0
        for i in found[: n if stations.room[j] else 0]:
            total += demand.weight[i]
            if i // _BLOCK != block:
                block = i // _BLOCK
                pairs.append((block, j))
        may_fill[j] = total > stations.room[j]
    table = np.empty((len(pairs), 2), np.int64)
    for row in range(len(pairs)):
        table[row, 0], table[row, 1] = pairs[row]
    return table


@inner_kernel
def in_reach(
    matrix: CostMatrix | None, people: Strips, sites: SiteArrays, j: int, factor: float, found: Ints
) -> int:
    """Put the people in a site's range into ``found``, and return their number.

    The ``factor`` lengthens a straight range.
    """
    if matrix is None:
        return within(people, sites.xy[j], sites.xyz[j], factor * sites.reach[j], found)
    first, end = matrix.starts[j], matrix.starts[j + 1]
    for slot in range(first, end):
        found[slot - first] = matrix.people[slot]
    return int(end - first)


@inner_kernel
def slots(pairs: Pairs, person: int) -> tuple[int, int]:
    """Where in ``pairs.listed`` the stations that may reach a person start and end."""
    return pairs.starts[person // _BLOCK], pairs.starts[person // _BLOCK + 1]


@inner_kernel
def squared_distance(pairs: Pairs, person: int, station: int) -> float:
    """The squared distance to a station; infinite if the person may not go there."""
    squared = squared_cost(pairs.stations.matrix, pairs.people, person, pairs.stations.xyz, station)
    reach = pairs.stations.reach[station]
    if len(pairs.most) and squared + pairs.price[station] > pairs.most[person]:
        return np.inf
    return squared if squared <= reach * reach else np.inf


@inner_kernel
def nearest_with_room(pairs: Pairs, person: int, room: Ints, other_than: int) -> int:
    """The nearest station in range that has room for a person, or -1."""
    (first, end), nearest, least = slots(pairs, person), -1, np.inf
    for slot in range(first, end):
        j = pairs.listed[slot]
        if j != other_than and pairs.weight[person] <= room[j]:
            squared = squared_distance(pairs, person, j)
            if squared < least:
                nearest, least = j, squared
    return nearest
