"""One solution from those of several parts of the study area."""

import numpy as np

from geogrid.base.arrays import Floats, sums
from geogrid.model.demand import Demand
from geogrid.planning.draw.tiles import tile_parts
from geogrid.planning.solution import Part, Solution
from geogrid.solvers.balanced.locations import Locations


def assemble(parts: list[Part], demand: Demand, capacity: Floats) -> Solution:
    """Join the parts' solutions. Their borders are joined here too, unless they are whole units."""
    k = len(capacity)
    if demand.units:
        label = np.full(len(demand.members), -1)
        for part in parts:
            assert part.demand and part.solution
            label[part.demand.members] = part.zones[part.solution.label]
        return Solution.of_units(demand, label, capacity)
    found = [(part.zones, part.solution or _one_zone(part.demand)) for part in parts if part.demand]
    X, weight = map(np.concatenate, zip(*(own.locations for _, own in found)))
    label = np.concatenate([zones[own.label] for zones, own in found])
    load = np.sum([sums(zones, own.load, k) for zones, own in found], axis=0)
    return Solution(Locations(X, weight), label, load, capacity, tile_parts(parts, k))


def _one_zone(demand: Demand) -> Solution:
    locations = demand.locations()
    label = np.zeros(len(locations.X), np.int64)
    return Solution(locations, label, np.array([demand.total]), np.full(1, np.inf))
