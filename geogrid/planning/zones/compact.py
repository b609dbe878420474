"""A given number of zones with straight borders: by the compact method, or on a grid."""

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import Floats, bounds, sums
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
        limits = capacity[zones] if even else new_limits(capacity, locations)
        # Divisible people are balanced exactly afterwards, so a rough fit is enough.
        rough, fixed = (
            demand.is_divisible and not len(heavy),
            sites.xy[zones[zones < len(sites.xy)]],
        )
        part, partition = power_partition(
            rest,
            len(zones),
            clearance(rest.X),
            sites=fixed,
            limits=limits,
            even=even,
            rough=rough,
            tolerance=problem.options.tolerance,
        )
    label[light] = zones[part]
    load = sums(label, locations.weight, k)
    return balance_by_area(
        Solution(locations, label, load, capacity, partition, heavy), demand, even
    )


def new_limits(capacity: Floats, locations: Locations) -> Floats:
    """New stations with no capacity of their own take an even share, or what the sites cannot."""
    new, total = np.isinf(capacity), locations.weight.sum()
    if not new.any():
        return capacity
    share = max(total / len(capacity), (total - capacity[~new].sum()) / new.sum())
    slack = locations.weight.max() * (np.ptp(locations.weight) > 0)
    return np.where(
        new, np.ceil(share / locations.weight.min()) * locations.weight.min() + slack, capacity
    )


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
