"""Whom some stations serve, counted in their final polygons."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, Mask, sums
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_ZONES
from geogrid.base.units import count_text
from geogrid.model.demand import Demand
from geogrid.model.sites import Sites
from geogrid.planning.coverage.search import SPARE_ROOM, StationSearch
from geogrid.planning.draw.discs import service_areas
from geogrid.planning.draw.ground import dissolve_units, near_their_people, with_empty_units
from geogrid.planning.measure import Service, draw_and_measure
from geogrid.planning.problem import Problem
from geogrid.planning.solution import Solution
from geogrid.results.verify import require
from geogrid.solvers.balanced.loads import excess
from geogrid.solvers.covering.matching import Matching
from geogrid.solvers.covering.pairs import DemandArrays, SiteArrays

_CORRECTIONS = 30
_MORE_SPARE = np.array([1, 5, 15, 40])
# Where samples stand for the people, the first goal is above the target by this share of the rest.
_FIRST_EXCESS = 0.01
# To serve everyone, samples must be in reach by this share of their cells' size.
_CAUTION = (0.75, 1.1, 1.5, 2.5)


class Served(NamedTuple):
    """What some stations serve; which of them are open; and the matching that was drawn."""

    service: Service
    is_open: Mask
    people: DemandArrays
    matching: Matching

    @property
    def total(self) -> float:
        """How many are served."""
        return float(self.service.population.sum())


def _serve(
    problem: Problem, people: DemandArrays, stations: Sites, closed: Ints, goal: int = 0
) -> Served:
    """Match, draw and measure. The ``goal`` is the weight that a search has planned for.

    Samples misjudge loads a little, so an area may be over its capacity. Then all are matched
    with more room to spare or, where that is impossible, the area loses its farthest people.
    """
    is_open, scale = ~np.isin(np.arange(k := len(stations.xy)), closed), problem.demand.scale
    roomier = _matchings(problem, people, stations, is_open, goal)
    (places, matching), capacity = next(roomier), stations.capacities
    cut_off, to_lose, n_cuts = np.full(k, np.inf), np.zeros(k), 0
    for _ in range(_CORRECTIONS):
        progress.report("Drawing service areas")
        label = np.empty_like(matching.station)
        label[people.row] = matching.station
        if problem.travel.table:
            solution = _in_units(problem, stations, label)
        else:
            load = sums(matching.station, people.weight, k) / scale
            areas = service_areas(problem, people, places, matching, cut_off)
            solution = Solution(problem.demand.locations(), label, load, capacity, areas)
        if not (over := _overfull(problem.demand, solution)).any():
            service = draw_and_measure(problem, solution, stations)
            if not (over := service.excess).any():
                break
        if other := next(roomier, None):
            places, matching = other
            continue
        to_lose += np.where(over, over + SPARE_ROOM * capacity, 0) * 1.5**n_cuts
        cut_off = _cut_offs(people, places, matching.station, to_lose * scale)
        n_cuts += 1
    require(not over.any(), "a service area is over its capacity")
    return Served(service, is_open, people, matching)


def _in_units(problem: Problem, stations: Sites, label: Ints) -> Solution:
    """The ground of each station's people. An empty polygon joins it only if it is in range."""
    demand, costs = problem.demand, problem.travel.table
    assert demand.units and costs
    every = with_empty_units(demand, label)
    if problem.data.has_areas:
        cost = costs.of_rows(demand.units.row, stations.number[every])
        every[(demand.weight == 0) & ~(cost <= stations.range[every])] = -1
    solution = Solution.of_units(demand, every, stations.capacities)
    if problem.data.has_areas:
        return solution
    areas = near_their_people(dissolve_units(demand, solution), demand.locations().X, label)
    return solution._replace(borders=areas)


def _matchings(
    problem: Problem, people: DemandArrays, stations: Sites, is_open: Mask, goal: int
) -> Iterator[tuple[SiteArrays, Matching]]:
    """The best matching; and then those with ever more room to spare that still hold everyone."""
    demand = problem.demand
    for attempt, spare in enumerate(SPARE_ROOM * _MORE_SPARE if demand.cell else [0]):
        room = demand.room(np.where(is_open, stations.capacities * (1 - spare), 0))
        places = problem.travel.site_arrays(stations, room).for_people(people)
        matching = Matching.best(people, places, None if demand.cell else goal)
        has_room = not (people.weight @ ((matching.station < 0) & (matching.n_reaching > 0)))
        if has_room or not attempt:
            yield places, matching
        if not has_room:
            return


def _cut_offs(demand: DemandArrays, places: SiteArrays, station: Ints, to_lose: Floats) -> Floats:
    """The distance beyond which each station has some weight; infinite where that is none."""
    rows = np.flatnonzero(np.append(to_lose, 0)[station])
    distance = np.linalg.norm(demand.strips.xyz[rows] - places.xyz[station[rows]], axis=1)
    order = np.argsort(-distance, kind="stable")
    rows, distance = rows[order], distance[order]
    beyond = pd.Series(demand.weight[rows]).groupby(station[rows]).cumsum().to_numpy()
    kept, cut_off = beyond > to_lose[station[rows]], np.where(to_lose, 0.0, np.inf)
    np.maximum.at(cut_off, station[rows[kept]], distance[kept])
    return cut_off


def _overfull(demand: Demand, solution: Solution) -> Floats:
    """The excess of areas that are nearly full, by an overlay of those alone, which is quick."""
    over, full = np.zeros(len(solution.load)), solution.load > 0.9 * solution.capacity
    if demand.patches and isinstance(solution.borders, np.ndarray) and full.any():
        pieces, label = demand.patches.cut(solution.borders[full])
        over[full] = excess(sums(label, pieces.people, full.sum()), solution.capacity[full])
    return over


def serve_from_sites(problem: Problem) -> Served:
    """The sites alone."""
    search = StationSearch.of(problem)
    return _with_new(search, search.fixed)


def add_stations(problem: Problem, n: int) -> Served:
    """The sites, and n new stations."""
    if n > len(problem.candidates.xy):
        places = count_text(len(problem.candidates.xy), "place")
        raise InputError(f"is {n:,}, but new stations have only {places} to stand.", about="add")
    if n + len(problem.sites.xy) > MAX_ZONES:
        raise InputError(f"makes over {MAX_ZONES:,} stations, which is the limit.", about="add")
    search = StationSearch.of(problem)
    return _with_new(search, search.with_number(n).place)


def close_sites(problem: Problem, n: int) -> Served:
    """All but n of the sites."""
    if n >= (k := len(problem.sites.xy)):
        raise InputError(f"must be under {k:,}, the number of sites' positions.", about="close")
    search = StationSearch.of(problem, closes=True)
    closed = np.delete(search.candidates, search.without(n).place)
    return _serve(problem, search.levels[-1].demand, problem.sites, closed)


def meet_target(problem: Problem, share: float) -> Served:
    """The sites, and as few new stations as serve a share of the people.

    Where samples stand for them, the count may fall short. Then the search aims higher.
    """
    total, scale, is_sample = problem.demand.total, problem.demand.scale, problem.demand.cell > 0
    wanted = share * total * (1 - 1e-13)
    if (most := _most_at_the_limit(problem)) < wanted * (1 - 1e-6):
        raise _too_many(f"could serve {most / total:.1%} at most")
    search = StationSearch.of(problem)
    goal, plan = total if share == 1 else wanted, None
    caution = _CAUTION[0] * (share == 1)
    if is_sample and share < 1:
        goal = min(wanted + _FIRST_EXCESS * (total - wanted), total)
    for attempt in range(_CORRECTIONS):
        plan = search.for_goal(goal, caution, plan)
        if (planned := plan.served / scale) < wanted and len(plan.place) == MAX_ZONES:
            raise _too_many(f"serve {planned / total:.1%}")
        served = _with_new(search, plan.place, min(plan.served, int(np.ceil(goal * scale))))
        short = wanted - served.total
        if short <= 1e-6 * total * (share == 1) or planned < goal * (1 - 1e-12):
            break
        if goal >= total:
            if not is_sample or caution == _CAUTION[-1]:
                break
            caution = min(step for step in _CAUTION if step > caution)
        goal = min(planned + short * 1.5 * 2**attempt, total)
    return served


def _most_at_the_limit(problem: Problem) -> float:
    """A bound on the people whom the most stations could serve: by capacity, and by area."""
    sites, candidates, patches = problem.sites, problem.candidates, problem.demand.patches
    if len(candidates.xy) <= (n_new := MAX_ZONES - len(sites.xy)):
        return np.inf
    room = float(sites.capacities.sum() + (n_new and n_new * candidates.capacities.max()))
    if patches is None or problem.travel.table:
        return room
    ground = np.pi * ((sites.range**2).sum() + n_new * candidates.range.max() ** 2)
    if (area := patches.measures()[:, 0]).sum() <= ground:
        return room
    order = np.argsort(-patches.people / np.maximum(area, 1e-300))
    area, people = (np.append(0, own[order].cumsum()) for own in (area, patches.people))
    return min(room, float(np.interp(ground, area, people)))


def _too_many(outcome: str) -> InputError:
    return InputError(
        f"The plan needs too many stations: {MAX_ZONES:,}, which is the limit, {outcome}.",
        "Give a lower {target}, or a longer {range} or larger {capacity}.",
    )


def _with_new(search: StationSearch, place: Ints, goal: int = 0) -> Served:
    if not len(place):
        raise InputError(
            "No station can serve anyone.", "Check {range}, {capacity} and {candidates}."
        )
    problem = search.problem
    new = problem.candidates.take(search.candidates[place[len(search.fixed) :]])
    stations = problem.sites.followed_by(new)
    return _serve(problem, search.levels[-1].demand, stations, place[:0], goal)
