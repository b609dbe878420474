"""Whom some stations serve, counted in their final polygons."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, Mask, Shapes, sums
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_ZONES
from geogrid.base.units import count_text
from geogrid.cluster.balanced.loads import excess
from geogrid.cluster.covering.matching import UNLIMITED, Demand, Matching
from geogrid.coverage.search import SPARE_ROOM, Search
from geogrid.coverage.service_areas import service_areas
from geogrid.coverage.setting import Setting
from geogrid.dataset.service import Service
from geogrid.dataset.sites import Sites
from geogrid.results.station_table import nullable

_CORRECTIONS = 30
# Where samples stand for the people, the search first leaves out this share fewer than it may.
_FIRST_EXCESS = 0.005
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
    def of(cls, setting: Setting, demand: Demand, stations: Sites, closed: Ints) -> "Served":
        """Draw and count. Where samples have misjudged a load, plan for less there, and repeat."""
        places, capacity = setting.places(stations), stations.capacities
        is_open = ~np.isin(np.arange(len(capacity)), closed)
        places = places._replace(reach=places.reach * is_open)
        room = capacity * (1 - SPARE_ROOM * bool(setting.people.size))
        room[~is_open] = 0 if np.isfinite(capacity).any() else np.inf
        for attempt in range(_CORRECTIONS):
            progress.report("Drawing service areas")
            places = places._replace(room=np.where(np.isinf(room), UNLIMITED, setting.whole(room)))
            matching = Matching.of(demand, places)
            projected = service_areas(setting, demand, places, matching)
            planned = sums(matching.station, demand.weight, len(room)) / setting.scale
            over = _overfull(setting, projected, planned, capacity)
            if not over.any():
                service = _counted(setting, projected, stations)
                if not (over := excess(service.counts.weight[:-1], capacity)).any():
                    return cls(stations, is_open, service, demand, matching)
            less = (over + SPARE_ROOM * np.where(over, capacity, 0)) * 1.5**attempt
            room = np.where(over, np.maximum(planned - less, 0), room)
        raise InputError("No service areas were found within the capacities.", "Raise {capacity}.")

    @property
    def people(self) -> float:
        """How many are served."""
        return float(self.service.counts.weight[:-1].sum())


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
    search, wanted = Search.of(setting), share * setting.total * (1 - 1e-13)
    goal, plan = setting.total if share == 1 else wanted, None
    caution = _CAUTION[0] * (share == 1)
    if setting.people.size and share < 1:
        goal = min(wanted + _FIRST_EXCESS * (setting.total - wanted), setting.total)
    for attempt in range(_CORRECTIONS):
        plan = search.for_goal(goal, caution, plan)
        if (planned := plan.served / setting.scale) < wanted and len(plan.place) == MAX_ZONES:
            raise InputError(
                f"{MAX_ZONES:,} stations, which is the limit, serve {planned / setting.total:.1%}.",
                "Give a lower {target}, or a longer {range}.",
            )
        served = _with_new(search, plan.place)
        short = wanted - served.people
        if short <= 1e-6 * setting.total * (share == 1) or planned < goal * (1 - 1e-12):
            break
        if goal >= setting.total:
            if not setting.people.size or caution == _CAUTION[-1]:
                break
            caution = min(step for step in _CAUTION if step > caution)
        goal = min(planned + short * 1.5 * 2**attempt, setting.total)
    return served


def _with_new(search: Search, place: Ints) -> Served:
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
    return Served.of(setting, search.problems[-1].demand, stations, place[:0])
