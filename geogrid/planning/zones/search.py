"""How many zones there are: as asked, or the fewest found whose loads fit their capacities."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from geogrid.base.arrays import Floats
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_ZONES
from geogrid.base.units import amount_text
from geogrid.planning.solution import Solution
from geogrid.planning.zones.borders import draw_and_count
from geogrid.planning.zones.methods import solve_compact, solve_connected
from geogrid.planning.zones.problem import ZoneProblem, Zoning
from geogrid.planning.zones.replan import replan
from geogrid.solvers.balanced.loads import excess

Found = TypeVar("Found", Solution, Zoning)

_ADD_STATIONS = "add stations with {n_zones} or {capacity}."


def least_zones(problem: ZoneProblem) -> int:
    """The number of zones that was asked for, or the fewest that could hold everyone."""
    options, people, sites = problem.options, problem.demand, problem.sites
    n_sites, total = len(sites.xy), people.total * (1 - 1e-12)
    n_previous = 0 if problem.previous is None else len(problem.previous)
    if (k := options.n_zones or n_sites or n_previous) < n_sites:
        raise InputError(f"must be at least {n_sites}, the number of sites.", about="n_zones")
    if sites.capacity is None:
        k = max(k, int(np.ceil(total / (options.capacity or np.inf))))
    elif options.capacity:
        k += int(np.ceil(max(total - sites.capacity.sum(), 0) / options.capacity))
    elif k == n_sites and (held := sites.capacity.sum()) < total:
        raise InputError(
            f"The sites hold {amount_text(held)} of {amount_text(people.total)} people, a shortfall"
            f" of {amount_text(people.total - held)}.",
            f"To serve them, {_ADD_STATIONS}",
        )
    if k > MAX_ZONES:
        problem_text = f"That takes {k:,} zones; the limit is {MAX_ZONES:,}."
        raise InputError(problem_text, "Give a larger {capacity}.")
    if not people.is_divisible:
        _require_room(problem, capacities(problem, k + bool(options.capacity)).max())
    return k


def _require_room(problem: ZoneProblem, capacity: float) -> None:
    X, weight = problem.demand.locations()
    if excess(weight.max(), np.array(capacity)):
        lon, lat = problem.projection.inverse(X[[weight.argmax()]])
        raise InputError(
            f"One {'unit' if problem.demand.units else 'location'}, at latitude {lat[0]:.5f} and"
            f" longitude {lon[0]:.5f}, holds"
            f" {amount_text(weight.max())}: more than the capacity of {amount_text(capacity)}.",
            _how_to_fit(problem),
        )


def _can_spread(problem: ZoneProblem) -> bool:
    return not (problem.demand.is_divisible or problem.demand.units)


def _how_to_fit(problem: ZoneProblem) -> str:
    spread = "Let zones divide points, as with {spread:2km}."
    return spread if _can_spread(problem) else "Raise {capacity}."


def search_zones(problem: ZoneProblem, least: int) -> Zoning:
    """The fewest zones found that fit their capacities, when they are drawn and counted."""

    def finish(solution: Solution) -> Zoning | None:
        zoning = draw_and_count(problem, solution)
        return None if zoning.service.excess.any() else zoning

    return _search(problem, least, finish)


def search_solution(problem: ZoneProblem, least: int) -> Solution:
    """The solution with the fewest zones found that fit their capacities."""
    return _search(problem, least, lambda solution: solution)


def _search(problem: ZoneProblem, least: int, finish: Callable[[Solution], Found | None]) -> Found:
    """Add zones in doubling steps until they fit, and then bisect.

    Without a capacity for new stations, only ``least`` is tried.
    """
    too_few, k, step, enough = least - 1, least, 1, 0
    best: Found | None = None
    while best is None or enough > too_few + 1:
        solution = _solve_if_fits(problem, k, is_first=k == least)
        if found := solution and finish(solution):
            best, enough = found, k
        elif not problem.options.capacity:
            spread = "Divide points with {spread}, or" if _can_spread(problem) else None
            advice = f"{spread or 'To serve everyone,'} {_ADD_STATIONS}"
            raise InputError(
                "No zones were found that keep every site within its capacity.", advice
            )
        elif k == (most := _most_zones(problem, k)):
            raise InputError(f"Even {k:,} zones exceed the capacity.", _how_to_fit(problem))
        else:
            too_few = k
        k = (too_few + enough) // 2 if best else min(k + step, most)
        step *= 2
    return best


def _most_zones(problem: ZoneProblem, k: int) -> int:
    return min(MAX_ZONES, len(problem.sites.xy) + len(problem.demand.locations(k).X))


def _solve_if_fits(problem: ZoneProblem, k: int, *, is_first: bool) -> Solution | None:
    """A solution with k zones, or None if it is over a capacity."""
    capacity, options = capacities(problem, k), problem.options
    is_replan = problem.previous is not None
    # A replan under a capacity moves only those who do not fit.
    only_fits = is_replan and options.capacity and not options.tolerance
    even = problem.sites.capacity is None and not only_fits
    solution = _solve(problem, capacity, even=even)
    if excess(solution.load, capacity).any():
        if problem.demand.units or is_replan:
            # Unequal loads may fit where equal ones do not.
            solution = _solve(problem, capacity, even=False) if even else solution
        elif is_first:
            # Where capacities are tight, the plain search for equal loads sometimes fits them.
            solution = _solve(problem, np.full(k, np.inf), even=True)._replace(capacity=capacity)
    return None if excess(solution.load, capacity).any() else solution


def _solve(problem: ZoneProblem, capacity: Floats, *, even: bool) -> Solution:
    if problem.previous is not None:
        afresh = partial(_solve, replace(problem, previous=None), capacity, even=True)
        return replan(problem, capacity, afresh, even=even)
    solve = solve_connected if problem.demand.units else solve_compact
    return solve(problem, capacity, even=even)


def capacities(problem: ZoneProblem, k: int) -> Floats:
    """The capacity of each of k zones, the sites' first; infinite where there is none."""
    capacity = np.full(k, problem.options.capacity or np.inf)
    if problem.sites.capacity is not None:
        capacity[: len(problem.sites.xy)] = problem.sites.capacity
    return capacity
