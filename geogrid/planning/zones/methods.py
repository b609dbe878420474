"""A given number of zones, by each method: compact, on a grid, connected, or by costs."""

import numpy as np
import pandas as pd

from geogrid.base import progress
from geogrid.base.arrays import Floats, bounds, sums
from geogrid.base.errors import InputError
from geogrid.base.units import amount_text, count_text
from geogrid.grid import Lattice, kd_tree
from geogrid.model.sites import Sites
from geogrid.model.travel import Travel
from geogrid.planning.draw.ground import with_empty_units
from geogrid.planning.draw.tiles import clearance
from geogrid.planning.solution import Solution
from geogrid.planning.zones.area_balance import balance_by_area
from geogrid.planning.zones.problem import USUAL_TOLERANCE, ZoneProblem
from geogrid.solvers.balanced.compact import power_partition
from geogrid.solvers.balanced.even_grid import Tiling, checked_grid_size, grid_partition
from geogrid.solvers.balanced.locations import Locations, require_enough
from geogrid.solvers.balanced.power import Diagram
from geogrid.solvers.connected.partition import connected_partition
from geogrid.solvers.covering.even import even_loads
from geogrid.solvers.covering.matching import Matching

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


def solve_by_costs(problem: ZoneProblem) -> Solution:
    """Equal loads, or loads within the capacities, at the least sum of squared costs."""
    progress.report("Sharing out the people")
    demand, travel, sites = problem.demand, _reaching_everyone(problem), problem.sites
    X, weight = demand.locations()
    sites = sites._replace(range=np.full(len(sites.xy), np.inf))
    stations = travel.site_arrays(sites, demand.room(sites.capacities))
    people = travel.demand_arrays(X, demand.scaled(weight), float(np.median(stations.reach)))
    stations, label = stations.for_people(people), np.empty(len(X), np.int64)
    if sites.capacity is None:
        tolerance = problem.options.tolerance or USUAL_TOLERANCE
        label[people.row] = even_loads(people, stations, tolerance)
    else:
        label[people.row] = Matching.best(people, stations, int(people.weight.sum())).station
    if (label < 0).any():
        held, total = amount_text(weight[label >= 0].sum()), amount_text(demand.total)
        raise InputError(
            f"The best plan found fits only {held} of {total} people into the sites' capacities."
            " Raise those, or list more pairs in the costs.",
            "To see who is left out, use {plan_coverage}.",
        )
    return Solution.of_units(demand, with_empty_units(demand, label), sites.capacities)


def _reaching_everyone(problem: ZoneProblem) -> Travel:
    """Zones leave no gap, so people with no cost at all go as their nearest neighbours do."""

    table, weight = problem.travel.table, problem.demand.locations().weight
    assert table
    has_cost = np.bincount(table.by_location.location, minlength=len(weight)) > 0
    if 2 * (reached := weight[has_cost].sum()) < weight.sum():
        raise InputError(
            f"The costs lead only {amount_text(reached)} of {amount_text(weight.sum())} people to"
            " a site, but zones are for everyone.",
            "List more pairs, or use {plan_coverage}.",
        )
    listed, lacking = np.flatnonzero(has_cost), np.flatnonzero(~has_cost)
    nearest = listed[kd_tree(table.xy[listed]).query(table.xy[lacking])[1]]
    borrowed = pd.DataFrame({"own": lacking, "location": nearest}).merge(table.by_location)
    pairs = pd.concat([table.by_location, borrowed.assign(location=borrowed.pop("own"))])
    return problem.travel._replace(table=table._replace(by_location=pairs))
