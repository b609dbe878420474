"""Whom some stations serve, counted in their final polygons."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, Mask, Shapes, sums
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_ZONES
from geogrid.base.units import count_text
from geogrid.model.service import Service
from geogrid.model.sites import Sites
from geogrid.planning.coverage.search import SPARE_ROOM, Search
from geogrid.planning.coverage.service_areas import service_areas
from geogrid.planning.coverage.setting import Setting
from geogrid.planning.measure import nullable
from geogrid.results.verify import require
from geogrid.solvers.balanced.loads import excess
from geogrid.solvers.covering.matching import Matching
from geogrid.solvers.covering.pairs import Demand, Places

_CORRECTIONS = 30
_MORE_SPARE = np.array([1, 5, 15, 40])
# Where samples stand for the people, the search first leaves out this share fewer than it may.
_FIRST_EXCESS = 0.01
# To serve everyone, samples must be in reach by this share of their cells' size.
_CAUTION = (0.75, 1.1, 1.5, 2.5)


class Served(NamedTuple):
    """Stations, the sites first; those that are open; and whom they serve."""

    stations: Sites
    is_open: Mask
    service: Service
    demand: Demand
    matching: Matching

    @classmethod
    def of(
        cls, setting: Setting, demand: Demand, stations: Sites, closed: Ints, goal: int = 0
    ) -> "Served":
        """Match, draw and count. The ``goal`` is the weight that a search has planned for.

        Samples misjudge loads a little, so an area may be over its capacity. Then all are matched
        with more room to spare or, where that is impossible, the area loses its farthest people.
        """
        is_open = ~np.isin(np.arange(k := len(stations.xy)), closed)
        roomier = _matchings(setting, demand, stations, is_open, goal)
        (places, matching), capacity = next(roomier), stations.capacities
        cut_off, to_lose, n_cuts = np.full(k, np.inf), np.zeros(k), 0
        for _ in range(_CORRECTIONS):
            progress.report("Drawing service areas")
            projected = service_areas(setting, demand, places, matching, cut_off)
            planned = sums(matching.station, demand.weight, k) / setting.scale
            if not (over := _overfull(setting, projected, planned, capacity)).any():
                service = _counted(setting, projected, stations)
                if not (over := excess(service.counts.weight[:-1], capacity)).any():
                    break
            if other := next(roomier, None):
                places, matching = other
                continue
            to_lose += np.where(over, over + SPARE_ROOM * capacity, 0) * 1.5**n_cuts
            cut_off = _cut_offs(demand, places, matching.station, to_lose * setting.scale)
            n_cuts += 1
        require(not over.any(), "a service area is over its capacity")
        return cls(stations, is_open, service, demand, matching)

    @property
    def people(self) -> float:
        """How many are served."""
        return float(self.service.counts.weight[:-1].sum())


def _matchings(
    setting: Setting, demand: Demand, stations: Sites, is_open: Mask, goal: int
) -> Iterator[tuple[Places, Matching]]:
    """The best matching; and then those with ever more room to spare that still hold everyone."""
    places, is_sample = setting.places(stations), bool(setting.people.size)
    for attempt, spare in enumerate(SPARE_ROOM * _MORE_SPARE if is_sample else [0]):
        room = setting.room(np.where(is_open, stations.capacities * (1 - spare), 0))
        places = places._replace(room=room)
        matching = Matching.best(demand, places, None if is_sample else goal)
        has_room = not (demand.weight @ ((matching.station < 0) & (matching.n_reaching > 0)))
        if has_room or not attempt:
            yield places, matching
        if not has_room:
            return


def _cut_offs(demand: Demand, places: Places, station: Ints, to_lose: Floats) -> Floats:
    """The distance beyond which each station has some weight; infinite where that is none."""
    rows = np.flatnonzero(np.append(to_lose, 0)[station])
    distance = np.linalg.norm(demand.strips.xyz[rows] - places.xyz[station[rows]], axis=1)
    order = np.argsort(-distance, kind="stable")
    rows, distance = rows[order], distance[order]
    beyond = pd.Series(demand.weight[rows]).groupby(station[rows]).cumsum().to_numpy()
    kept, cut_off = beyond > to_lose[station[rows]], np.where(to_lose, 0.0, np.inf)
    np.maximum.at(cut_off, station[rows[kept]], distance[kept])
    return cut_off


def _overfull(setting: Setting, projected: Shapes, planned: Floats, capacity: Floats) -> Floats:
    """A quick overlay of the areas that are nearly full, where people have areas."""
    over, full = np.zeros(len(planned)), planned > 0.9 * capacity
    if setting.people.patches and full.any():
        pieces, label = setting.people.patches.cut(projected[full])
        over[full] = excess(sums(label, pieces.people, full.sum()), capacity[full])
    return over


def _counted(setting: Setting, projected: Shapes, stations: Sites) -> Service:
    counter, people, at = setting.counter, setting.people, (stations.xy, stations.lonlat)
    drawn = counter.drawn(projected, people.xy[: 0 if people.size else None])
    if people.patches is None:
        return counter.of_points(drawn, *at)
    return counter.of_areas(drawn, *at, *people.patches.cut(projected), stations.capacities)


def as_they_stand(setting: Setting) -> Served:
    """The sites alone."""
    search = Search.of(setting)
    return _with_new(search, search.fixed)


def adding(setting: Setting, n: int) -> Served:
    """The sites, and n new stations."""
    if n > len(setting.candidates.xy):
        places = count_text(len(setting.candidates.xy), "place")
        raise InputError(f"is {n:,}, but new stations have only {places} to stand.", about="add")
    if n + len(setting.sites.xy) > MAX_ZONES:
        raise InputError(f"makes over {MAX_ZONES:,} stations, which is the limit.", about="add")
    search = Search.of(setting)
    return _with_new(search, search.with_number(n).place)


def closing(setting: Setting, n: int) -> Served:
    """All but n of the sites."""
    if n >= (k := len(setting.sites.xy)):
        raise InputError(f"must be under {k:,}, the number of sites' positions.", about="close")
    search = Search.of(setting, closes=True)
    closed = np.delete(search.candidates, search.without(n).place)
    stations = setting.sites._replace(rows=setting.sites.rows.reset_index(drop=True))
    return Served.of(setting, search.problems[-1].demand, stations, closed)


def for_target(setting: Setting, share: float) -> Served:
    """The sites, and as few new stations as serve a share of the people.

    Where samples stand for them, the count may fall short. Then the search aims higher.
    """
    wanted = share * setting.total * (1 - 1e-13)
    if (most := _most_at_the_limit(setting)) < wanted * (1 - 1e-6):
        raise _too_many(f"could serve {most / setting.total:.1%} at most")
    search = Search.of(setting)
    goal, plan = setting.total if share == 1 else wanted, None
    caution = _CAUTION[0] * (share == 1)
    if setting.people.size and share < 1:
        goal = min(wanted + _FIRST_EXCESS * (setting.total - wanted), setting.total)
    for attempt in range(_CORRECTIONS):
        plan = search.for_goal(goal, caution, plan)
        if (planned := plan.served / setting.scale) < wanted and len(plan.place) == MAX_ZONES:
            raise _too_many(f"serve {planned / setting.total:.1%}")
        served = _with_new(search, plan.place, min(plan.served, int(np.ceil(goal * setting.scale))))
        short = wanted - served.people
        if short <= 1e-6 * setting.total * (share == 1) or planned < goal * (1 - 1e-12):
            break
        if goal >= setting.total:
            if not setting.people.size or caution == _CAUTION[-1]:
                break
            caution = min(step for step in _CAUTION if step > caution)
        goal = min(planned + short * 1.5 * 2**attempt, setting.total)
    return served


def _most_at_the_limit(setting: Setting) -> float:
    """A bound on the people whom the most stations could serve: by capacity, and by area."""
    sites, candidates, patches = setting.sites, setting.candidates, setting.people.patches
    if len(candidates.xy) <= (n_new := MAX_ZONES - len(sites.xy)):
        return np.inf
    room = float(sites.capacities.sum() + (n_new and n_new * candidates.capacities.max()))
    ground = np.pi * ((sites.range**2).sum() + n_new * candidates.range.max() ** 2)
    if patches is None or (area := patches.measures()[:, 0]).sum() <= ground:
        return room
    order = np.argsort(-patches.people / np.maximum(area, 1e-300))
    area, people = (np.append(0, own[order].cumsum()) for own in (area, patches.people))
    return min(room, float(np.interp(ground, area, people)))


def _too_many(outcome: str) -> InputError:
    return InputError(
        f"The plan needs too many stations: {MAX_ZONES:,}, which is the limit, {outcome}.",
        "Give a lower {target}, or a longer {range} or larger {capacity}.",
    )


def _with_new(search: Search, place: Ints, goal: int = 0) -> Served:
    setting, sites = search.setting, search.setting.sites
    new = setting.candidates.take(search.candidates[place[len(search.fixed) :]])
    if not len(place):
        raise InputError(
            "No station can serve anyone.", "Check {range}, {capacity} and {candidates}."
        )
    rows = [nullable(own.rows) if len(own.xy) < len(place) else own.rows for own in (sites, new)]
    stations = Sites(
        np.vstack([sites.xy, new.xy]),
        np.vstack([sites.lonlat, new.lonlat]),
        np.append(sites.capacities, new.capacities),
        pd.concat(rows, ignore_index=True),
        np.append(sites.range, new.range),
    )
    return Served.of(setting, search.problems[-1].demand, stations, place[:0], goal)
