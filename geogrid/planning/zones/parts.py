"""One plan from the plans of several parts of the study area."""

import numpy as np

from geogrid.base.arrays import Floats, sums
from geogrid.planning.zones.connected import InUnits
from geogrid.planning.zones.problem import Part, People, Plan
from geogrid.planning.zones.tiling import tile_parts
from geogrid.solvers.balanced.locations import Locations


def assembled(parts: list[Part], people: People, capacity: Floats) -> Plan:
    """Join the parts' plans. The zones of all but whole units are drawn here."""
    k = len(capacity)
    if isinstance(people, InUnits):
        label = np.full(len(people.members), -1)
        for _, zones, own, plan in parts:
            assert isinstance(own, InUnits) and plan is not None
            label[own.members] = zones[plan.label]
        return people.plan(label, capacity)
    plans = [(part.zones, part.plan or _whole(part.people)) for part in parts if part.people]
    X, weight = map(np.concatenate, zip(*(plan.locations for _, plan in plans)))
    label = np.concatenate([zones[plan.label] for zones, plan in plans])
    load = np.sum([sums(zones, plan.load, k) for zones, plan in plans], axis=0)
    none = np.empty(0, np.int64)
    return Plan(
        Locations(X, weight), label, tile_parts(parts, k), np.arange(k), none, load, capacity
    )


def _whole(people: People) -> Plan:
    locations, first = people.locations(1), np.zeros(1, np.int64)
    label = np.zeros(len(locations.X), np.int64)
    return Plan(
        locations, label, None, first, first[:0], np.array([people.total]), np.full(1, np.inf)
    )
