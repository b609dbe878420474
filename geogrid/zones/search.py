"""How many zones there are: as asked, or the fewest found whose loads fit their capacities."""

import numpy as np

from geogrid.base.arrays import Floats
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_ZONES
from geogrid.base.memory import require_memory
from geogrid.base.units import amount_text
from geogrid.cluster.balanced.loads import excess
from geogrid.zones.plan import plan_zones
from geogrid.zones.problem import Zoning, ZoningProblem

_ADD_STATIONS = "add stations with {n_zones} or {capacity}."
# Transport reserves room for an arc between every two zones, though it writes very little of it.
_RESERVED_PER_PAIR = 64


def least_zones(problem: ZoningProblem) -> int:
    """The number of zones that was asked for, or the fewest that could hold everyone."""
    request, people, sites = problem.request, problem.people, problem.sites
    n_sites, total = len(sites.xy), people.total * (1 - 1e-12)
    if (k := request.n_zones or n_sites) < n_sites:
        raise InputError(f"must be at least {n_sites}, the number of sites.", about="n_zones")
    if sites.capacity is None:
        k = max(k, int(np.ceil(total / (request.capacity or np.inf))))
    elif request.capacity:
        k += int(np.ceil(max(total - sites.capacity.sum(), 0) / request.capacity))
    elif k == n_sites and (held := sites.capacity.sum()) < total:
        raise InputError(
            f"The sites hold {amount_text(held)} of {amount_text(people.total)} people, a shortfall"
            f" of {amount_text(people.total - held)}.",
            f"To serve them, {_ADD_STATIONS}",
        )
    if k > MAX_ZONES:
        problem_text = f"That takes {k:,} zones; the limit is {MAX_ZONES:,}."
        raise InputError(problem_text, "Give a larger {capacity}.")
    if request.method == "compact":
        what, advice = f"A plan of {k:,} zones", "Ask for fewer with {n_zones} or {capacity}."
        require_memory(_RESERVED_PER_PAIR * k**2, what, advice, reserved=True)
    if not people.divisible:
        _require_room(problem, _capacities(problem, k + bool(request.capacity)).max())
    return k


def _require_room(problem: ZoningProblem, capacity: float) -> None:
    X, weight = problem.people.locations(1)
    if excess(weight.max(), np.array(capacity)):
        lon, lat = problem.projection.inverse(X[[weight.argmax()]])
        raise InputError(
            f"One location, at latitude {lat[0]:.5f} and longitude {lon[0]:.5f}, holds "
            f"{amount_text(weight.max())}: more than the capacity of {amount_text(capacity)}.",
            "Let zones divide it, as with {spread:2km}.",
        )


def search_zones(problem: ZoningProblem, least: int) -> Zoning:
    """Add zones in doubling steps until they fit, and then bisect.

    Without a capacity for new stations, only ``least`` is tried.
    """
    too_few, k, step = least - 1, least, 1
    best: Zoning | None = None
    while best is None or len(best.polygons) > too_few + 1:
        if zoning := _fitting_zones(problem, k, also_plain=k == least):
            best = zoning
        elif not problem.request.capacity:
            raise InputError(
                "No zones were found that keep every site within its capacity.",
                (
                    "To serve everyone, "
                    if problem.people.divisible
                    else "Divide points with {spread}, or "
                )
                + _ADD_STATIONS,
            )
        elif k == (most := _most_zones(problem, k)):
            raise InputError(f"Even {k:,} zones exceed the capacity.", "Try {spread}.")
        else:
            too_few = k
        k = (too_few + len(best.polygons)) // 2 if best else min(k + step, most)
        step *= 2
    return best


def _most_zones(problem: ZoningProblem, k: int) -> int:
    return min(MAX_ZONES, len(problem.sites.xy) + len(problem.people.locations(k).X))


def _fitting_zones(problem: ZoningProblem, k: int, *, also_plain: bool) -> Zoning | None:
    """Plan k zones, draw them and recount. None if the plan or the count is over a capacity."""
    capacity = _capacities(problem, k)
    plan = plan_zones(problem, capacity, even=problem.sites.capacity is None)
    if also_plain and excess(plan.load, capacity).any():
        # Where capacities are tight, the plain search for equal loads sometimes fits them.
        plan = plan_zones(problem, np.full(k, np.inf), even=True)._replace(capacity=capacity)
    if excess(plan.load, capacity).any():
        return None
    zoning = problem.people.draw_and_count(plan, problem)
    return None if excess(zoning.counts.weight[:-1], capacity).any() else zoning


def _capacities(problem: ZoningProblem, k: int) -> Floats:
    capacity = np.full(k, problem.request.capacity or np.inf)
    if problem.sites.capacity is not None:
        capacity[: len(problem.sites.xy)] = problem.sites.capacity
    return capacity
