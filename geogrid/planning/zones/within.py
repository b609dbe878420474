"""Zones that cross no border of some larger areas, which get their zones by population."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes, rows_by_label
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_ZONES
from geogrid.base.units import count_text, list_text
from geogrid.model.demand import Demand
from geogrid.planning.draw.tiles import assemble
from geogrid.planning.solution import Part, Solution
from geogrid.planning.zones.borders import draw_and_count
from geogrid.planning.zones.problem import ZoneProblem, Zoning, covering
from geogrid.planning.zones.search import capacities, least_zones, search_solution
from geogrid.polygons.locate import first_holder, holder_or_nearest

_CORRECTIONS = 8


def zones_within(problem: ZoneProblem, areas: Shapes, names: pd.Series) -> tuple[Zoning, Ints]:
    """Plan each area by itself, and count the zones. Also give the area of each zone.

    A plan that was made on a sample may be over a capacity. Its area is planned again with less.
    """
    usable = np.ones(len(areas))
    for attempt in range(_CORRECTIONS):
        solution, parent = _solve_each(problem, areas, names, usable)
        zoning = draw_and_count(problem, solution)
        if not (over := zoning.service.excess).any():
            break
        worst = np.zeros(len(areas))
        np.maximum.at(worst, parent[over > 0], over[over > 0] / solution.capacity[over > 0])
        usable -= worst * 2**attempt
    return zoning, parent


def _solve_each(
    problem: ZoneProblem, areas: Shapes, names: pd.Series, usable: Floats
) -> tuple[Solution, Ints]:
    """Plan for the ``usable`` share of the capacities in each area."""
    groups, n = problem.demand.split(areas), len(areas)
    sites = rows_by_label(first_holder(areas, problem.sites.xy), n)
    if lost := len(problem.sites.xy) - sum(len(sites[i]) for i in range(n) if groups[i]):
        raise InputError(
            f"No inhabited area holds {count_text(lost, 'site')}.",
            "Take them out of {sites}, or change {within}.",
        )
    if empty := [name for name, people in zip(names, groups) if not people]:
        note = f"Areas with nobody have no zone: {list_text(empty)}."
        problem.summary.say(note, empty_areas=len(empty))
    previous = _previous_in_each(problem, areas)
    counts = _zones_in_each(problem, groups, sites, previous)
    parts, parent, next_new = [], [], len(problem.sites.xy)
    for i, people in ((i, people) for i, people in enumerate(groups) if people):
        capacity = (problem.options.capacity or 0) * usable[i]
        existing = problem.sites.take(sites[i])
        if existing.capacity is not None:
            existing = existing._replace(capacity=existing.capacity * usable[i])
        options = problem.options.changed(n_zones=counts[i], capacity=capacity or None)
        start = covering(previous[i], areas[i]) if len(previous[i]) else None
        own = replace(
            problem, options=options, demand=people, sites=existing, area=areas[i], previous=start
        )
        try:
            solution = search_solution(own, least_zones(own))
        except InputError as error:
            raise error.within(names[i]) from None
        n_new = len(solution.load) - len(sites[i])
        zones = np.append(sites[i], next_new + np.arange(n_new))
        parts.append(Part(areas[i], zones, people, solution))
        parent += [i] * len(solution.load)
        if (next_new := next_new + n_new) > MAX_ZONES:
            raise InputError(f"That takes over {MAX_ZONES:,} zones, which is the limit.")
    order = np.argsort(np.concatenate([part.zones for part in parts]))
    solution = assemble(parts, problem.demand, capacities(problem, next_new))
    return solution, np.array(parent)[order]


def _previous_in_each(problem: ZoneProblem, areas: Shapes) -> list[Shapes]:
    """The previous zones, by the area that most of their people are in."""
    if (previous := problem.previous) is None:
        return [np.empty(0, object)] * len(areas)
    zone, area, people = problem.demand.overlaps(previous, areas)
    home = holder_or_nearest(areas, shapely.get_coordinates(shapely.point_on_surface(previous)))
    shared = pd.Series(people).groupby([zone, area]).sum().sort_values().reset_index().to_numpy()
    zone, area = shared[(shared[:, :2] >= 0).all(axis=1), :2].T.astype(np.int64)
    home[zone] = area  # The last value assigned is the largest.
    return [previous[rows] for rows in rows_by_label(home, len(areas))]


def _zones_in_each(
    problem: ZoneProblem, groups: list[Demand | None], sites: list[Ints], previous: list[Shapes]
) -> list[int | None]:
    """How many zones each area has, or None where its capacity will tell."""
    people = np.array([own.total if own else 0.0 for own in groups])
    n_sites = np.array([len(own) for own in sites])
    if problem.options.capacity:
        return [None] * len(groups)
    if problem.options.n_zones is None:  # Sites that are too small are then an error.
        least = np.maximum(n_sites, people > 0)
    else:  # One new station takes whoever an area's sites cannot hold.
        held = [problem.sites.capacities[own].sum() for own in sites]
        least = n_sites + (people * (1 - 1e-12) > held)
    k = problem.options.n_zones or max(sum(map(len, previous)), int(least.sum()))
    if k < least.sum():
        raise InputError(
            f"must be at least {least.sum():,}: one for each site, and one for each area with"
            " people whom no site can hold.",
            about="n_zones",
        )
    most = [
        np.inf if not own or own.is_divisible else len(own.locations().X) + n
        for own, n in zip(groups, n_sites)
    ]
    return [int(n) for n in apportion(people, k, least, np.array(most))]


def apportion(people: Floats, k: int, least: Ints, most: Floats) -> Ints:
    """Share out k zones by the method of equal proportions (Huntington and Hill)."""
    count = least.copy()
    for _ in range(k - count.sum()):
        claim = people / np.sqrt(np.maximum(count * (count + 1), 1))
        with_room = claim * (count < most)
        count[np.argmax(with_room if with_room.any() else claim)] += 1
    return count
