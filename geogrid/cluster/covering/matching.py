"""Who is served by which station: the nearest in range that has room.

Where room is short, those nearest to a station come first. That is the stable matching.
"""

import heapq
from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, kernel, stable_order
from geogrid.cluster.covering.strips import Strips, apart, within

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


class Demand(NamedTuple):
    """People, whose weights are whole numbers so that sums are exact."""

    strips: Strips
    weight: Ints


class Matching(NamedTuple):
    """Each person's station or -1, the squared distance to it, and how many stations reach them.

    ``detour`` is how much farther the next station is. The last two list the stations by block.
    """

    station: Ints
    squared: Floats
    n_reaching: Ints
    detour: Floats
    starts: Ints
    listed: Ints

    @classmethod
    def of(cls, demand: Demand, stations: Places) -> "Matching":
        """Match people to stations."""
        pairs, may_fill = _blocks_in_reach(demand, stations)
        order = stable_order(pairs[:, 0].copy())
        starts = np.searchsorted(pairs[order, 0], np.arange(len(demand.weight) // _BLOCK + 2))
        lists = starts, pairs[order, 1]
        station, squared, n_reaching, detour = _nearest(demand, stations, *lists)
        if may_fill.any():
            waiting = np.flatnonzero(np.append(may_fill, False)[station])
            _queue(demand, stations, *lists, waiting, station, squared)
        return cls(station, squared, n_reaching, detour, *lists)

    def served(self, demand: Demand) -> int:
        """The weight of those who have a station."""
        return int(demand.weight @ (self.station >= 0))

    def first_refusals(self, demand: Demand, stations: Places, beyond: Floats) -> Floats:
        """For each station, the least squared distance beyond another at which it had no room."""
        return _first_refusals(demand, stations, self, beyond)


@kernel
def _blocks_in_reach(demand: Demand, stations: Places) -> tuple[Ints, Mask]:
    """Pairs of a block and a station; and whether each station reaches more than it holds."""
    found, pairs = np.empty(len(demand.weight) + 1, np.int64), [(0, 0)][:0]
    may_fill = np.zeros(len(stations.reach), np.bool_)
    for j in range(len(stations.reach)):
        n = within(demand.strips, stations.xy[j], stations.xyz[j], stations.reach[j], found)
        block, total = -1, 0
        for i in found[:n]:
            total += demand.weight[i]
            if i // _BLOCK != block:
                block = i // _BLOCK
                pairs.append((block, j))
        may_fill[j] = total > stations.room[j]
    table = np.empty((len(pairs), 2), np.int64)
    for row in range(len(pairs)):
        table[row, 0], table[row, 1] = pairs[row]
    return table, may_fill


@kernel
def _nearest(
    demand: Demand, stations: Places, starts: Ints, listed: Ints
) -> tuple[Ints, Floats, Ints, Floats]:
    n, people, xyz, reach = len(demand.weight), demand.strips.xyz, stations.xyz, stations.reach
    station, squared = np.full(n, -1), np.full(n, np.inf)
    n_reaching, detour = np.zeros(n, np.int64), np.zeros(n)
    for i in range(n):
        second = np.inf
        for slot in range(starts[i // _BLOCK], starts[i // _BLOCK + 1]):
            j = listed[slot]
            distance = apart(people, i, xyz, j)
            if distance <= reach[j] * reach[j]:
                n_reaching[i] += 1
                second = min(second, max(distance, squared[i]))
                if distance < squared[i]:
                    station[i], squared[i] = j, distance
        if second < np.inf:
            detour[i] = np.sqrt(second) - np.sqrt(squared[i])
    return station, squared, n_reaching, detour


@kernel
def _queue(
    demand: Demand,
    stations: Places,
    starts: Ints,
    listed: Ints,
    waiting: Ints,
    station: Ints,
    squared: Floats,
) -> None:
    """Admit people in the order of distance. One who does not fit queues at the next station."""
    room, weight, reach = stations.room.copy(), demand.weight, stations.reach
    queue = [(squared[i], i) for i in waiting]
    heapq.heapify(queue)
    while queue:
        i = heapq.heappop(queue)[1]
        if weight[i] <= room[station[i]]:
            room[station[i]] -= weight[i]
            continue
        station[i], squared[i] = -1, np.inf
        for slot in range(starts[i // _BLOCK], starts[i // _BLOCK + 1]):
            j = listed[slot]
            if weight[i] <= room[j]:
                distance = apart(demand.strips.xyz, i, stations.xyz, j)
                if distance <= reach[j] * reach[j] and distance < squared[i]:
                    station[i], squared[i] = j, distance
        if station[i] >= 0:
            heapq.heappush(queue, (squared[i], i))


@kernel
def _first_refusals(demand: Demand, stations: Places, found: Matching, beyond: Floats) -> Floats:
    first, starts, listed = np.full(len(beyond), np.inf), found.starts, found.listed
    for i in range(len(demand.weight)):
        for slot in range(starts[i // _BLOCK], starts[i // _BLOCK + 1]):
            j = listed[slot]
            distance = apart(demand.strips.xyz, i, stations.xyz, j)
            if beyond[j] <= distance < found.squared[i] and distance <= stations.reach[j] ** 2:
                first[j] = min(first[j], distance)
    return first
