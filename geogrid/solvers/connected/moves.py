"""Moves of one unit to a neighbouring zone, which keep every zone connected."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, inner_kernel, kernel
from geogrid.solvers.connected.graph import Graph

# The columns of a zone's totals.
WEIGHT, MOMENT_X, MOMENT_Y, AREA, PERIMETER, UNITS = range(6)
# A search among a zone's units gives up after so many.
REACH = 150


class Search(NamedTuple):
    """Working arrays: the number of the search that last reached each unit, and the units found."""

    seen: Ints
    queue: Ints
    moving: Ints
    n_searches: Ints

    @classmethod
    def of(cls, graph: Graph) -> "Search":
        """Room for searches in a graph."""
        room = 2 * REACH + int(np.diff(graph.starts).max())
        seen, queue, moving, n = (np.zeros(n, np.int64) for n in (len(graph.X), room, room, 1))
        return cls(seen, queue, moving, n)


def zone_totals(graph: Graph, label: Ints, k: int) -> Floats:
    """A row of totals for each zone."""
    _add_up(graph, label, totals := np.zeros((k, 6)))
    return totals


@kernel
def _add_up(graph: Graph, label: Ints, totals: Floats) -> None:
    for unit in range(len(label)):
        shared = 0.0
        for border in range(graph.starts[unit], graph.starts[unit + 1]):
            shared += graph.length[border] * (label[graph.other[border]] == label[unit])
        zone, weight = label[unit], graph.weight[unit]
        totals[zone, WEIGHT] += weight
        totals[zone, MOMENT_X] += weight * graph.X[unit, 0]
        totals[zone, MOMENT_Y] += weight * graph.X[unit, 1]
        totals[zone, AREA] += graph.area[unit]
        totals[zone, PERIMETER] += graph.perimeter[unit] - shared
        totals[zone, UNITS] += 1


@inner_kernel
def move(graph: Graph, label: Ints, totals: Floats, unit: int, taker: int) -> None:
    """Give a unit to another zone."""
    giver, weight = label[unit], graph.weight[unit]
    for zone, sign in ((giver, -1.0), (taker, 1.0)):
        shared = 0.0
        for border in range(graph.starts[unit], graph.starts[unit + 1]):
            shared += graph.length[border] * (label[graph.other[border]] == zone)
        totals[zone, WEIGHT] += sign * weight
        totals[zone, MOMENT_X] += sign * weight * graph.X[unit, 0]
        totals[zone, MOMENT_Y] += sign * weight * graph.X[unit, 1]
        totals[zone, AREA] += sign * graph.area[unit]
        totals[zone, PERIMETER] += sign * (graph.perimeter[unit] - 2 * shared)
        totals[zone, UNITS] += sign
    label[unit] = taker


@inner_kernel
def must_follow(graph: Graph, label: Ints, search: Search, unit: int, n_beside: int) -> int:
    """List a unit, and what it alone connects to the rest of its zone, such as an enclave.

    ``n_beside`` counts its neighbours in the zone. Return how many units were put in
    ``search.moving``, or 0 if the zone would fall into large pieces.
    """
    seen, queue, moving, n_searches = search
    starts, others, zone = graph.starts, graph.other, label[unit]
    moving[0], n_moving, has_rest = unit, 1, False
    beside = n_searches[0] = n_searches[0] + 1
    for border in range(starts[unit], starts[unit + 1]):
        seen[others[border]] = beside
    for first in others[starts[unit] : starts[unit + 1]]:
        if label[first] != zone or seen[first] != beside:
            continue
        own = n_searches[0] = n_searches[0] + 1
        queue[0], seen[first], head, size, meets_rest = first, own, 0, 1, False
        n_beside -= 1
        while head < size < REACH and (n_beside or has_rest) and not meets_rest:
            for border in range(starts[queue[head]], starts[queue[head] + 1]):
                other = others[border]
                if label[other] == zone and other != unit and seen[other] != own:
                    meets_rest |= seen[other] > beside
                    if seen[other] <= beside and size < len(queue):
                        n_beside -= seen[other] == beside
                        seen[other], queue[size] = own, other
                        size += 1
            head += 1
        if meets_rest:
            continue
        if head < size or not (n_beside or has_rest):
            if has_rest:
                return 0
            has_rest = True
        elif n_moving + size > len(moving):
            return 0
        else:
            for place in range(size):
                moving[n_moving + place] = queue[place]
            n_moving += size
    return n_moving
