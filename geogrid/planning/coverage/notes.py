"""The table of service areas, and what the summary says of it."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Mask, sums
from geogrid.base.units import amount_text, count_text, list_text
from geogrid.model.thinning import Thinned
from geogrid.planning.coverage.serving import Served
from geogrid.planning.notes import say_distances, site_names
from geogrid.planning.problem import Problem
from geogrid.planning.table import finish, tabulate
from geogrid.polygons.locate import first_holder
from geogrid.results.attached import attach
from geogrid.results.kinds import as_int_if_whole
from geogrid.results.verify import require, require_total
from geogrid.solvers.covering.matching import Matching
from geogrid.solvers.covering.pairs import UNLIMITED

_MOST_SPOTS = 10_000


def coverage_table(problem: Problem, served: Served, target: float | None) -> gpd.GeoDataFrame:
    """A row for each station: the sites in their own order, then new ones from north to south."""
    service, reach, demand = served.service, served.service.stations.range, problem.demand
    is_site = np.arange(len(reach)) < len(problem.sites.xy)
    columns = {
        "status": np.select([~served.is_open, is_site], ["closed", "existing"], "new"),
        "sole_population": as_int_if_whole(_sole(problem, served)),
    }
    if np.isfinite(reach).all():
        columns["cost_range" if problem.travel.table else "range_m"] = as_int_if_whole(reach)
    table = tabulate(problem, service, columns)
    if problem.travel.table:
        is_beyond = (table.max_cost > reach) | (table.out_of_reach > 0)
    else:  # Corners of areas are measured after a rough projection, so they may seem a bit farther.
        is_beyond = table.max_distance_m > reach * (1 + 1e-4) + 0.05
    require(~is_beyond, "someone is out of range")
    require(table.population[~served.is_open] == 0, "a closed site serves people")
    if demand.cell:
        is_left = first_holder(service.projected, served.people.strips.xy) < 0
    else:
        is_left, planned = served.matching.station < 0, served.matching.served(served.people)
        require_total(served.total, planned / demand.scale, "people served")
    _describe(table, problem, served, is_left, target)
    table = table.drop(columns="out_of_reach") if problem.travel.table else table
    return attach(finish(problem, table), "unserved", _spots(problem, served, is_left))


def _sole(problem: Problem, served: Served) -> Floats:
    """Each station's people whom no other reaches. For a closed site, those left with none."""
    found, weight = served.matching, served.people.weight / problem.demand.scale
    population, k = served.service.population, len(served.is_open)
    planned = sums(found.station, weight, k)
    sole = sums(found.station, weight * (found.n_reaching == 1), k)
    if problem.demand.cell:
        sole = np.minimum((sole * population / np.maximum(planned, 1e-300)).round(1), population)
    closed = np.flatnonzero(~served.is_open)
    room = np.full(len(closed), UNLIMITED)
    places = problem.travel.site_arrays(served.service.stations.take(closed), room)
    former = Matching.of(served.people, places.for_people(served.people))
    lost = sums(former.station, weight * (found.n_reaching == 0), len(closed))
    sole[closed] = lost.round(1) if problem.demand.cell else lost
    return sole


def _spots(problem: Problem, served: Served, is_left: Mask) -> gpd.GeoDataFrame:
    """Where the unserved are, as few enough points for a map."""
    demand, left = served.people, _unserved(problem, served)
    spots = Thinned(demand.strips.xy[is_left], demand.weight[is_left] / problem.demand.scale)
    xy, people, _ = spots.at_most(_MOST_SPOTS, demand.strips.height / 16)
    kept = (people > 0) & bool(left)
    people = people[kept] * (left / (people.sum() or 1) if problem.demand.cell else 1)
    rows = {"unserved_id": np.arange(len(people)), "population": as_int_if_whole(people)}
    crs = problem.data.crs
    at = gpd.points_from_xy(*problem.projection.to_crs(xy[kept], crs).T)
    return gpd.GeoDataFrame(rows, geometry=at, crs=crs)


def _unserved(problem: Problem, served: Served) -> float:
    left = problem.demand.total - served.total
    return left if left > 1e-6 * problem.demand.total * bool(problem.demand.cell) else 0.0


def _describe(
    table: pd.DataFrame, problem: Problem, served: Served, is_left: Mask, target: float | None
) -> None:
    summary, total = problem.summary, problem.demand.total
    n = {status: int((table.status == status).sum()) for status in ("existing", "new", "closed")}
    left, k = _unserved(problem, served), n["existing"] + n["new"]
    kinds = ", ".join(f"{count:,} {status}" for status, count in [*n.items()][:2] if count)
    summary.say(
        f"{count_text(k, 'station')}{f' ({kinds})' if n['existing'] and n['new'] else ''}"
        f" {'serves' if k == 1 else 'serve'} {amount_text(total - left)} of {amount_text(total)}"
        f" people ({np.floor(1e4 * (1 - left / total) + 1e-6) / 100:g}%).",
        projection=problem.projection.crs.srs,
        spread=problem.spread,
        n_stations=k,
        **{f"n_{status}": count for status, count in n.items()},
        population=total,
        served=total - left,
        served_pct=100 * (1 - left / total),
        unserved=left,
    )
    say_distances(problem, served.service, table)
    is_met = target is None or total - left >= target * total * (1 - 1e-12)
    summary.facts |= {} if target is None else {"target": target, "target_met": is_met}
    if target is not None and not is_met:
        summary.say(f"The target of {100 * target:g}% cannot be met; this is the best plan found.")
    _say_why(problem, served, is_left, left, names_candidates=not is_met)
    if n["closed"]:
        summary.say(f"Closed ({n['closed']:,}): {list_text(site_names(table[~served.is_open]))}.")
    if (outside := problem.prepared.total - total) > 1e-6 * total:
        summary.say(f"{amount_text(outside)} people are outside the boundary.", outside=outside)


def _say_why(
    problem: Problem, served: Served, is_left: Mask, left: float, *, names_candidates: bool
) -> None:
    weight, summary = served.people.weight * is_left, problem.summary
    reached = served.matching.n_reaching > 0
    if problem.demand.cell:  # Samples in range may still be outside the polygon's straight sides.
        station = served.matching.station
        on_rim = served.matching.squared > (0.99 * served.service.stations.range[station]) ** 2
        reached &= (station < 0) | ~on_rim
    most = np.append(served.service.stations.capacities, problem.candidates.capacities).max()
    is_heavy = served.people.weight / problem.demand.scale > most
    what = "site and candidate" if names_candidates and len(problem.candidates.xy) else "station"
    remedy = "" if problem.travel.table else "See {spread}."
    reasons = {
        "too_heavy": (is_heavy, "at locations that each exceed the capacity", remedy),
        "no_room": (reached & ~is_heavy, "in range only of full stations", ""),
        "out_of_reach": (~reached & ~is_heavy, f"out of range of every {what}", ""),
    }
    for fact, (rows, why, advice) in reasons.items():
        summary.facts[fact] = people = left * float(weight @ rows) / float(weight.sum() or 1)
        if people := float(f"{people:.10g}"):
            summary.say(f"Unserved, {why}: {amount_text(people)}.", advice, **{fact: people})
