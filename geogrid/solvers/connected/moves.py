"""Moves of one unit to a neighbouring zone, which keep every zone connected."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Ints, Records, inner_kernel, kernel
from geogrid.solvers.connected.graph import Graph

# The fields of a zone that are sums over its units. x and y are moments: weight times position.
TOTALS = "weight x y area perimeter n_units"
# A search for the rest of a zone gives up after this many units.
_MOST_VISITED = 150


class Traversal(NamedTuple):
    """Working arrays: the number of the search that last reached each unit, and the units found."""

    seen: Ints
    queue: Ints
    moving: Ints
    n_searches: Ints

    @classmethod
    def of(cls, graph: Graph) -> "Traversal":
        """Allocate the arrays for searches in a graph."""
        room = 2 * _MOST_VISITED + int(np.diff(graph.starts).max())
        seen, queue, moving, n = (np.zeros(n, np.int64) for n in (len(graph.X), room, room, 1))
        return cls(seen, queue, moving, n)


@kernel
def add_up(graph: Graph, label: Ints, zones: Records) -> None:
    """Add every unit to the totals of its zone."""
    for unit in range(len(label)):
        _count(graph, label, zones, unit, label[unit], 1.0, 1.0)


@inner_kernel
def move(graph: Graph, label: Ints, zones: Records, unit: int, target: int) -> None:
    """Give a unit to another zone."""
    _count(graph, label, zones, unit, label[unit], -1.0, 2.0)
    _count(graph, label, zones, unit, target, 1.0, 2.0)
    label[unit] = target


@inner_kernel
def _count(
    graph: Graph, label: Ints, zones: Records, unit: int, number: int, sign: float, sides: float
) -> None:
    """Add or subtract a unit. One or both ``sides`` of its border with the zone are not outline."""
    zone, weight, shared = zones[number], sign * graph.weight[unit], 0.0
    for border in range(graph.starts[unit], graph.starts[unit + 1]):
        shared += graph.length[border] * (label[graph.other[border]] == number)
    zone.weight += weight
    zone.x += weight * graph.X[unit, 0]
    zone.y += weight * graph.X[unit, 1]
    zone.area += sign * graph.area[unit]
    zone.perimeter += sign * (graph.perimeter[unit] - sides * shared)
    zone.n_units += sign


@inner_kernel
def list_movers(graph: Graph, label: Ints, search: Traversal, unit: int, n_beside: int) -> int:
    """List a unit, and the units that its move would cut off from their zone, such as an enclave.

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
        while head < size < _MOST_VISITED and (n_beside or has_rest) and not meets_rest:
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
