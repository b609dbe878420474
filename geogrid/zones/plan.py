"""From people to a plan of zones: how many there are, and whose is whose."""

from typing import NamedTuple

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, sums
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_ZONES
from geogrid.base.units import amount_text
from geogrid.cluster.balanced.compact import power_partition
from geogrid.cluster.balanced.even_grid import Tiling, checked_grid_size, grid_partition
from geogrid.cluster.balanced.locations import Locations, require_enough
from geogrid.cluster.balanced.power import Diagram
from geogrid.earth.projection import Projection
from geogrid.grid import Lattice
from geogrid.zones.people import People
from geogrid.zones.request import Request
from geogrid.zones.sites import Sites

_SHARED_X = 1e-3
ROUNDING = 1e-7


class Plan(NamedTuple):
    """Zones before they are polygons. The sites' zones come first.

    Attributes
    ----------
    locations, label
        The points that were shared out, and the zone of each.
    shape, shaped
        A diagram or boxes, and the zone that each of their labels stands for.
    heavy
        The locations that have a zone to themselves.
    load, capacity
        For each zone; the capacity is infinite where there is none.
    """

    locations: Locations
    label: Ints
    shape: Diagram | Tiling
    zone_of_part: Ints
    heavy: Ints
    load: Floats
    capacity: Floats

    @property
    def fits(self) -> bool:
        """Whether no zone is over its capacity."""
        return bool((self.load <= self.capacity * (1 + ROUNDING)).all())


def clearance(xy: Floats) -> float:
    """The metres that borders keep from every location: far more than rounding can move them."""
    return max(1e-6, 2e-12 * float(np.abs(xy).max()))


def least_zones(people: People, sites: Sites, request: Request, projection: Projection) -> int:
    """The number of zones that was asked for, or the fewest that could hold everyone."""
    n_sites, total = len(sites.xy), people.total * (1 - 1e-12)
    if request.n_zones is not None and request.n_zones < n_sites:
        raise InputError(
            f"--zones {request.n_zones} is the total, but the --sites have {n_sites} positions."
        )
    k = request.n_zones or n_sites
    if (
        sites.capacity is not None
        and k == n_sites
        and not request.capacity
        and sites.capacity.sum() < total
    ):
        raise InputError(
            f"The sites hold {amount_text(sites.capacity.sum())} of {amount_text(people.total)}"
            f" people, a shortfall of {amount_text(people.total - sites.capacity.sum())}. Add new"
            " stations with --zones or --capacity."
        )
    if request.capacity and sites.capacity is not None:
        k += int(np.ceil(max(total - sites.capacity.sum(), 0) / request.capacity))
    elif request.capacity:
        k = max(k, int(np.ceil(total / request.capacity)))
    if k > MAX_ZONES:
        raise InputError(
            f"That takes {k:,} zones; the limit is {MAX_ZONES:,}. Give a larger --capacity."
        )
    if people.patches is None:
        _require_room(
            people.locations(k), _capacities(sites, request, k + bool(request.capacity)), projection
        )
    return k


def _require_room(locations: Locations, capacity: Floats, projection: Projection) -> None:
    heaviest = locations.weight.argmax()
    if locations.weight[heaviest] > capacity.max() * (1 + 1e-12):
        lon, lat = projection.inverse(locations.X[[heaviest]])
        raise InputError(
            f"One location, at latitude {lat[0]:.5f} and longitude {lon[0]:.5f}, holds "
            f"{amount_text(locations.weight[heaviest])}: more than the capacity of "
            f"{amount_text(capacity.max())}. Let zones divide it with --spread, as in --spread 2km."
        )


def plan_zones(people: People, sites: Sites, request: Request, least: int) -> Plan:
    """Plan the least number of zones; under a capacity, add zones until whole points fit."""
    plan = _plan(people, sites, request, least)
    if plan.fits:
        return plan
    # Where capacities are tight, the plain search for equal loads sometimes lands within them.
    equal = _plan(people, sites._replace(capacity=None), request._replace(capacity=None), least)
    if (equal := equal._replace(capacity=plan.capacity)).fits:
        return equal
    if not request.capacity:
        raise InputError(
            "No way was found to fit whole points to the capacities of the --sites: "
            f"{amount_text(np.maximum(plan.load - plan.capacity, 0).sum())} people are left over. "
            "Let zones divide them with --spread, or add stations with --zones or --capacity."
        )
    most = min(MAX_ZONES, len(sites.xy) + len(plan.locations.X))
    too_few, enough, step = least, least, 1
    while not plan.fits:
        if enough == most:
            raise InputError(
                f"Whole points do not fit in {most:,} zones of that --capacity. Try --spread."
            )
        too_few, enough, step = enough, min(enough + step, most), 2 * step
        plan = _plan(people, sites, request, enough)
    while enough - too_few > 1:
        middle = (enough + too_few) // 2
        if (trial := _plan(people, sites, request, middle)).fits:
            plan, enough = trial, middle
        else:
            too_few = middle
    return plan


def _capacities(sites: Sites, request: Request, k: int) -> Floats:
    capacity = np.full(k, request.capacity or np.inf)
    if sites.capacity is not None:
        capacity[: len(sites.xy)] = sites.capacity
    return capacity


def _plan(people: People, sites: Sites, request: Request, k: int) -> Plan:
    progress.report(f"Cutting {k:,} zones")
    locations, capacity, even = (
        people.locations(k),
        _capacities(sites, request, k),
        sites.capacity is None,
    )
    require_enough(locations, k - len(sites.xy))
    heavy = locations.heavy(k) if even else np.empty(0, np.int64)
    label = np.full(len(locations.X), -1)
    label[heavy] = _zones_for(locations.X[heavy], sites, k)
    light, zone_of_part = label < 0, np.setdiff1d(np.arange(k), label)
    rest = locations.take(light) if len(heavy) else locations
    shape: Diagram | Tiling
    if request.method == "grid":
        shape = _on_grid(rest, len(zone_of_part), checked_grid_size(request.divisions, k))
        label[light] = zone_of_part[shape.label]
    else:
        limits = capacity[zone_of_part] if even else _limits(capacity, locations)
        # Areas and cells are evened out exactly afterwards, so a rough fit will do.
        rough = people.patches is not None and not len(heavy)
        fixed = sites.xy[zone_of_part[zone_of_part < len(sites.xy)]]
        found, shape = power_partition(
            rest,
            len(zone_of_part),
            clearance(rest.X),
            sites=fixed,
            limits=limits,
            even=even,
            rough=rough,
        )
        label[light] = zone_of_part[found]
    plan = Plan(
        locations, label, shape, zone_of_part, heavy, sums(label, locations.weight, k), capacity
    )
    return plan if people.patches is None else balance_by_area(plan, people, even)


def balance_by_area(plan: Plan, people: People, even: bool, error: Floats | float = 0.0) -> Plan:
    """Settle the borders on the areas themselves. ``error`` is what they are known to miscount."""
    from geogrid.zones.area_balance import balance_prices

    assert people.patches is not None
    if not isinstance(plan.shape, Diagram) or len(plan.heavy) or len(plan.load) == 1:
        return plan
    target = np.full(len(plan.load), plan.load.mean()) if even else _under_capacity(plan)
    target *= people.total / target.sum()
    shape, load = balance_prices(people.patches, plan.shape, target - error)
    return plan._replace(shape=shape, load=load + error)


def _under_capacity(plan: Plan) -> Floats:
    """The planned loads, with what rounding put over a capacity moved to where there is room."""
    target = np.minimum(plan.load, plan.capacity)
    room: Floats = np.minimum(plan.capacity - target, plan.load.sum()) * np.where(
        target > 0, 1, 1e-9
    )
    return target + room * float((plan.load.sum() - target.sum()) / max(room.sum(), 1e-300))


def _limits(capacity: Floats, locations: Locations) -> Floats:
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
    low, high = locations.X.min(axis=0), locations.X.max(axis=0)
    # An odd margin keeps the lines of the grid, and every halving, off rows of points.
    margin = 1e-4 * (high - low).max() + 0.1
    lattice = Lattice.dividing(low - margin, high + margin * np.sqrt(2), divisions)
    return grid_partition(locations, k, lattice, divisions, _SHARED_X)
