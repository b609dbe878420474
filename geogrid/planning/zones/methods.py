"""A given number of new zones, by each method: compact, on a grid, or connected."""

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import Floats, bounds, sums
from geogrid.base.errors import InputError
from geogrid.base.units import count_text
from geogrid.grid import Lattice
from geogrid.model.sites import Sites
from geogrid.planning.draw.tiles import clearance
from geogrid.planning.solution import Solution
from geogrid.planning.zones.area_balance import balance_by_area
from geogrid.planning.zones.problem import ZoneProblem
from geogrid.solvers.balanced.compact import power_partition
from geogrid.solvers.balanced.even_grid import Tiling, checked_grid_size, grid_partition
from geogrid.solvers.balanced.locations import Locations, require_enough
from geogrid.solvers.balanced.power import Diagram
from geogrid.solvers.connected.partition import connected_partition

_SHARED_X = 1e-3


def solve_compact(problem: ZoneProblem, capacity: Floats, *, even: bool) -> Solution:
    """Find a zone for each capacity: with equal loads if ``even``, else the shortest distances."""
    k, demand, sites = len(capacity), problem.demand, problem.sites
    progress.report(f"Cutting {k:,} zones")
    locations = demand.locations(k)
    require_enough(locations, k - len(sites.xy))
    heavy = locations.heavy(k) if even else np.empty(0, np.int64)
    label, light = np.empty(len(locations.X), np.int64), np.ones(len(locations.X), bool)
    label[heavy], light[heavy] = _zones_for(locations.X[heavy], sites, k), False
    zones = np.setdiff1d(np.arange(k), label[heavy])
    rest = locations.take(light) if len(heavy) else locations
    partition: Diagram | Tiling
    if problem.options.method == "grid":
        partition = _on_grid(rest, len(zones), checked_grid_size(problem.options.divisions, k))
        part = partition.label
    else:
        limits = capacity[zones] if even else _new_limits(capacity, locations)
        # Divisible people are balanced exactly afterwards, so a rough fit is enough.
        rough = demand.is_divisible and not len(heavy)
        fixed, gap = sites.xy[zones[zones < len(sites.xy)]], clearance(rest.X)
        tolerance = problem.options.tolerance
        part, partition = power_partition(
            rest,
            len(zones),
            gap,
            sites=fixed,
            limits=limits,
            even=even,
            rough=rough,
            tolerance=tolerance,
        )
    label[light] = zones[part]
    load = sums(label, locations.weight, k)
    solution = Solution(locations, label, load, capacity, partition, heavy)
    return balance_by_area(solution, demand, even)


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
    low, high = problem.bounds(capacity if even else _new_limits(capacity, locations), even=even)
    label = connected_partition(graph, low, high, problem.sites.xy)
    return Solution.of_units(demand, label, capacity)


def _new_limits(capacity: Floats, locations: Locations) -> Floats:
    """New stations with no capacity of their own take an even share, or what the sites cannot."""
    new, total = np.isinf(capacity), locations.weight.sum()
    if not new.any():
        return capacity
    share = max(total / len(capacity), (total - capacity[~new].sum()) / new.sum())
    slack = locations.weight.max() * (np.ptp(locations.weight) > 0)
    lightest = locations.weight.min()
    return np.where(new, np.ceil(share / lightest) * lightest + slack, capacity)


def _zones_for(heavy: Floats, sites: Sites, k: int) -> list[int]:
    """A heavy location takes the site on it, or a new station, or else the nearest free site."""
    new, free, zones = list(range(len(sites.xy), k)), np.ones(len(sites.xy), bool), []
    for xy in heavy:
        distance = np.where(free, np.hypot(*(sites.xy - xy).T), np.inf)
        if new and not distance.min(initial=np.inf) < 1:
            zones.append(new.pop())
        else:
            zones.append(int(distance.argmin()))
            free[zones[-1]] = False
    return zones


def _on_grid(locations: Locations, k: int, divisions: int) -> Tiling:
    low, high = bounds(locations.X)
    # An irregular margin keeps the lines of the grid, and every halving, off rows of points.
    margin = 1e-4 * (high - low).max() + 0.1
    lattice = Lattice.dividing(low - margin, high + margin * np.sqrt(2), divisions)
    return grid_partition(locations, k, lattice, divisions, _SHARED_X)
