"""People, stations, and an index of the pairs that may be in range."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, inner_kernel, kernel, stable_order
from geogrid.solvers.balanced.reach import apart
from geogrid.solvers.covering.strips import Strips, within

UNLIMITED = 2**61
# Consecutive people share one list of the stations that may reach them.
_BLOCK = 32


class Places(NamedTuple):
    """Where stations stand or could, how far each reaches, and the weight that it has room for."""

    xy: Floats
    xyz: Floats
    reach: Floats
    room: Ints

    def take(self, rows: Ints) -> "Places":
        """Some of the places."""
        return Places._make(column[rows] for column in self)

    def unlimited(self) -> "Places":
        """The same places with no capacities."""
        return self._replace(room=np.full(len(self.room), UNLIMITED))


class Demand(NamedTuple):
    """People, whose weights are whole numbers so that sums are exact."""

    strips: Strips
    weight: Ints


class Pairs(NamedTuple):
    """People's positions and weights, the stations, and the stations ``listed`` for each block.

    A station that ``may_fill`` has more weight in range than it has room for. A person costs the
    squared distance plus the station's ``price``, and may not go where that is over their ``most``.
    """

    people: Floats
    weight: Ints
    stations: Places
    starts: Ints
    listed: Ints
    may_fill: Mask
    price: Floats
    most: Floats = np.empty(0)

    @classmethod
    def of(cls, demand: Demand, stations: Places) -> "Pairs":
        """Index some people and stations. A station with no room at all reaches nobody."""
        found, may_fill = np.empty(len(demand.weight) + 1, np.int64), stations.room < 0
        pairs = _blocks_in_reach(demand, stations, found, may_fill)
        order = stable_order(pairs[:, 0].copy())
        starts = np.searchsorted(pairs[order, 0], np.arange(len(demand.weight) // _BLOCK + 2))
        people, price = (demand.strips.xyz, demand.weight), np.zeros(len(may_fill))
        return cls(*people, stations, starts, pairs[order, 1], may_fill, price)

    def spare_room(self, station: Ints) -> Ints:
        """The room that each station has left when it holds the people who are labelled with it."""
        room = np.append(self.stations.room, 0)
        np.subtract.at(room, station, self.weight)
        return room[:-1]


@kernel
def _blocks_in_reach(demand: Demand, stations: Places, found: Ints, may_fill: Mask) -> Ints:
    pairs = [(0, 0)][:0]
    for j in range(len(stations.reach)):
        n = within(demand.strips, stations.xy[j], stations.xyz[j], stations.reach[j], found)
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
def slots(pairs: Pairs, person: int) -> tuple[int, int]:
    """Where in ``pairs.listed`` the stations that may reach a person start and end."""
    return pairs.starts[person // _BLOCK], pairs.starts[person // _BLOCK + 1]


@inner_kernel
def squared_distance(pairs: Pairs, person: int, station: int) -> float:
    """The squared distance to a station; infinite if the person may not go there."""
    squared = apart(pairs.people, person, pairs.stations.xyz, station)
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
