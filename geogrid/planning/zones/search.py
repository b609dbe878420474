"""How many zones there are: as asked, or the fewest found whose loads fit their capacities."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np

from geogrid.base.arrays import Floats
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_ZONES
from geogrid.base.units import amount_text
from geogrid.planning.zones.connected import InUnits, plan_connected
from geogrid.planning.zones.plan import plan_zones
from geogrid.planning.zones.problem import Plan, Zoning, ZoningProblem
from geogrid.planning.zones.replan import replan
from geogrid.solvers.balanced.loads import excess

Found = TypeVar("Found", Plan, Zoning)

_ADD_STATIONS = "add stations with {n_zones} or {capacity}."


def least_zones(problem: ZoningProblem) -> int:
    """The number of zones that was asked for, or the fewest that could hold everyone."""
    request, people, sites = problem.request, problem.people, problem.sites
    n_sites, total = len(sites.xy), people.total * (1 - 1e-12)
    n_previous = 0 if problem.previous is None else len(problem.previous)
    if (k := request.n_zones or n_sites or n_previous) < n_sites:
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
    if not people.divisible:
        _require_room(problem, capacities(problem, k + bool(request.capacity)).max())
    return k


def _require_room(problem: ZoningProblem, capacity: float) -> None:
    X, weight = problem.people.locations(1)
    is_unit = isinstance(problem.people, InUnits)
    if excess(weight.max(), np.array(capacity)):
        lon, lat = problem.projection.inverse(X[[weight.argmax()]])
        raise InputError(
            f"One {'unit' if is_unit else 'location'}, at latitude {lat[0]:.5f} and longitude "
            f"{lon[0]:.5f}, holds "
            f"{amount_text(weight.max())}: more than the capacity of {amount_text(capacity)}.",
            _how_to_fit(problem),
        )


def _how_to_fit(problem: ZoningProblem) -> str:
    can_spread = not (problem.people.divisible or isinstance(problem.people, InUnits))
    return "Let zones divide points, as with {spread:2km}." if can_spread else "Raise {capacity}."


def search_zones(problem: ZoningProblem, least: int) -> Zoning:
    """The fewest zones found that fit their capacities, when they are drawn and counted."""

    def counted(plan: Plan) -> Zoning | None:
        zoning = problem.people.draw_and_count(plan, problem)
        return None if excess(zoning.counts.weight[:-1], plan.capacity).any() else zoning

    return _search(problem, least, counted)


def search_plan(problem: ZoningProblem, least: int) -> Plan:
    """The plan with the fewest zones found that fit their capacities."""
    return _search(problem, least, lambda plan: plan)


def _search(problem: ZoningProblem, least: int, finish: Callable[[Plan], Found | None]) -> Found:
    """Add zones in doubling steps until they fit, and then bisect.

    Without a capacity for new stations, only ``least`` is tried.
    """
    too_few, k, step, enough = least - 1, least, 1, 0
    best: Found | None = None
    while best is None or enough > too_few + 1:
        if zoning := (plan := _fitting_plan(problem, k, is_first=k == least)) and finish(plan):
            best, enough = zoning, k
        elif not problem.request.capacity:
            raise InputError(
                "No zones were found that keep every site within its capacity.",
                (
                    "To serve everyone, "
                    if problem.people.divisible or isinstance(problem.people, InUnits)
                    else "Divide points with {spread}, or "
                )
                + _ADD_STATIONS,
            )
        elif k == (most := _most_zones(problem, k)):
            raise InputError(f"Even {k:,} zones exceed the capacity.", _how_to_fit(problem))
        else:
            too_few = k
        k = (too_few + enough) // 2 if best else min(k + step, most)
        step *= 2
    return best


def _most_zones(problem: ZoningProblem, k: int) -> int:
    return min(MAX_ZONES, len(problem.sites.xy) + len(problem.people.locations(k).X))


def _fitting_plan(problem: ZoningProblem, k: int, *, is_first: bool) -> Plan | None:
    """A plan of k zones, or None if it is over a capacity."""
    capacity, request = capacities(problem, k), problem.request
    # A replan under a capacity moves only those who do not fit.
    is_free = problem.previous is not None and request.capacity and not request.tolerance
    plan = _plan(problem, capacity, even=problem.sites.capacity is None and not is_free)
    if excess(plan.load, capacity).any() and (
        isinstance(problem.people, InUnits) or problem.previous is not None
    ):
        plan = (
            plan
            if is_free or problem.sites.capacity is not None
            else _plan(problem, capacity, even=False)
        )
    elif excess(plan.load, capacity).any() and is_first:
        # Where capacities are tight, the plain search for equal loads sometimes fits them.
        plan = _plan(problem, np.full(k, np.inf), even=True)._replace(capacity=capacity)
    return None if excess(plan.load, capacity).any() else plan


def _plan(problem: ZoningProblem, capacity: Floats, *, even: bool) -> Plan:
    if problem.previous is not None:
        afresh = partial(_plan, problem._replace(previous=None), capacity, even=True)
        return replan(problem, problem.previous, capacity, afresh, even=even)
    if isinstance(problem.people, InUnits):
        return plan_connected(problem, problem.people, capacity, even=even)
    return plan_zones(problem, capacity, even=even)


def capacities(problem: ZoningProblem, k: int) -> Floats:
    """The capacity of each of k zones, the sites' first; infinite where there is none."""
    capacity = np.full(k, problem.request.capacity or np.inf)
    if problem.sites.capacity is not None:
        capacity[: len(problem.sites.xy)] = problem.sites.capacity
    return capacity
