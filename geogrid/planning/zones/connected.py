"""Connected zones, which are made of whole units."""

from geogrid.base.arrays import Floats
from geogrid.base.errors import InputError
from geogrid.base.units import count_text
from geogrid.planning.solution import Solution
from geogrid.planning.zones.compact import new_limits
from geogrid.planning.zones.problem import ZoneProblem
from geogrid.solvers.connected.partition import connected_partition


def solve_connected(problem: ZoneProblem, capacity: Floats, *, even: bool) -> Solution:
    """Find a connected zone for each capacity."""
    demand, locations, k = problem.demand, problem.demand.locations(), len(capacity)
    assert demand.units
    if k > len(locations.X):
        raise InputError(
            f"That takes {k:,} zones, but people live in only"
            f" {count_text(len(locations.X), 'unit')}, which stay whole."
        )
    graph = demand.units.connected(demand.members)
    low, high = problem.bounds(capacity if even else new_limits(capacity, locations), even=even)
    label = connected_partition(graph, low, high, problem.sites.xy)
    return Solution.of_units(demand, label, capacity)
