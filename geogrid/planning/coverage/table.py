"""The table of service areas, and what the summary says of it."""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Mask, sums
from geogrid.base.units import amount_text, count_text, list_text
from geogrid.model.thinning import Thinned
from geogrid.planning import measure as shared
from geogrid.planning.coverage.serving import Served
from geogrid.planning.coverage.setting import Setting
from geogrid.polygons.locate import first_holder
from geogrid.results.attached import attach
from geogrid.results.kinds import as_int_if_whole
from geogrid.results.verify import require, require_total
from geogrid.solvers.covering.matching import Matching

_MOST_SPOTS = 10_000


def tabulate(
    setting: Setting, served: Served, summed: Sequence[str], target: float | None
) -> gpd.GeoDataFrame:
    """A row for each station: the sites in their own order, then new ones from north to south."""
    stations, service, counter = served.stations, served.service, setting.counter
    n_sites, capacity = len(setting.sites.xy), stations.capacities
    is_site = np.arange(len(stations.xy)) < n_sites
    table = shared.station_table(service, capacity, counter, setting.spread)
    table["status"] = np.select([~served.is_open, is_site], ["closed", "existing"], "new")
    table["sole_population"] = as_int_if_whole(_sole(setting, served))
    # Corners of areas are measured after a rough projection, and so may seem a little farther.
    require(~(table.max_distance_m > stations.range * (1 + 1e-4) + 0.05), "someone is out of range")
    require(table.population[~served.is_open] == 0, "a closed site serves people")
    table["range_m"] = as_int_if_whole(stations.range)
    table = shared.with_totals(table, summed, service, counter, setting.spread)
    table["existing"] = is_site
    table = shared.with_site_columns(table, stations.rows)
    table.insert(0, "zone_id", shared.station_ids(setting.sites.rows.index, service.xy))
    is_left = first_holder(service.projected, served.demand.strips.xy) < 0
    if not setting.people.size:
        planned = served.matching.served(served.demand) / setting.scale
        require_total(served.people, planned, "people served")
    _describe(table, setting, served, is_left, target)
    result = counter.prepared.data.summary.attach(shared.in_order(table, service, counter))
    return attach(result, "unserved", _spots(setting, served, is_left))


def _sole(setting: Setting, served: Served) -> Floats:
    """Those of each station's people whom no other reaches; or those whom its closing leaves."""
    found, weight = served.matching, served.demand.weight / setting.scale
    population, k = served.service.counts.weight[:-1], len(served.is_open)
    planned = sums(found.station, weight, k)
    sole = sums(found.station, weight * (found.n_reaching == 1), k)
    if setting.people.size:
        sole = np.minimum((sole * population / np.maximum(planned, 1e-300)).round(1), population)
    closed = np.flatnonzero(~served.is_open)
    former = Matching.of(served.demand, setting.places(served.stations.take(closed)).unlimited())
    lost = sums(former.station, weight * (found.n_reaching == 0), len(closed))
    sole[closed] = lost.round(1) if setting.people.size else lost
    return sole


def _spots(setting: Setting, served: Served, is_left: Mask) -> gpd.GeoDataFrame:
    """Where the unserved are, as few enough points for a map."""
    demand, left = served.demand, _unserved(setting, served)
    spots = Thinned(demand.strips.xy[is_left], demand.weight[is_left] / setting.scale)
    xy, people, _ = spots.at_most(_MOST_SPOTS, demand.strips.height / 16)
    kept = (people > 0) & bool(left)
    people = people[kept] * (left / (people.sum() or 1) if setting.people.size else 1)
    rows = {"unserved_id": np.arange(len(people)), "population": as_int_if_whole(people)}
    crs = setting.counter.prepared.data.crs
    at = gpd.points_from_xy(*setting.counter.projection.to_crs(xy[kept], crs).T)
    return gpd.GeoDataFrame(rows, geometry=at, crs=crs)


def _unserved(setting: Setting, served: Served) -> float:
    left = setting.total - served.people
    return left if left > 1e-6 * setting.total * bool(setting.people.size) else 0.0


def _describe(
    table: pd.DataFrame, setting: Setting, served: Served, is_left: Mask, target: float | None
) -> None:
    summary, total = setting.counter.prepared.data.summary, setting.total
    n = {status: int((table.status == status).sum()) for status in ("existing", "new", "closed")}
    left, k = _unserved(setting, served), n["existing"] + n["new"]
    kinds = ", ".join(f"{count:,} {status}" for status, count in [*n.items()][:2] if count)
    summary.say(
        f"{count_text(k, 'station')}{f' ({kinds})' if n['existing'] and n['new'] else ''}"
        f" {'serves' if k == 1 else 'serve'} {amount_text(total - left)} of {amount_text(total)}"
        f" people ({np.floor(1e4 * (1 - left / total) + 1e-6) / 100:g}%).",
        projection=setting.counter.projection.crs.srs,
        spread=setting.spread,
        n_stations=k,
        **{f"n_{status}": count for status, count in n.items()},
        population=total,
        served=total - left,
        served_pct=100 * (1 - left / total),
        unserved=left,
    )
    shared.say_distances(served.service.counts, summary)
    is_met = target is None or total - left >= target * total * (1 - 1e-12)
    summary.facts |= {} if target is None else {"target": target, "target_met": is_met}
    if target is not None and not is_met:
        summary.say(f"The target of {100 * target:g}% cannot be met; this is the best plan found.")
    _say_why(setting, served, is_left, left, names_candidates=not is_met)
    if n["closed"]:
        summary.say(
            f"Closed ({n['closed']:,}): {list_text(shared.site_names(table[~served.is_open]))}."
        )
    if (outside := setting.counter.prepared.total - total) > 1e-6 * total:
        summary.say(f"{amount_text(outside)} people are outside the boundary.", outside=outside)


def _say_why(
    setting: Setting, served: Served, is_left: Mask, left: float, *, names_candidates: bool
) -> None:
    weight, summary = served.demand.weight * is_left, setting.counter.prepared.data.summary
    reached = served.matching.n_reaching > 0
    if setting.people.size:  # Samples in range may still be outside the polygon's straight sides.
        station = served.matching.station
        on_rim = served.matching.squared > (0.99 * served.stations.range[station]) ** 2
        reached &= (station < 0) | ~on_rim
    most = max(own.capacities.max(initial=0) for own in (served.stations, setting.candidates))
    is_heavy = served.demand.weight / setting.scale > most
    what = "site and candidate" if names_candidates and len(setting.candidates.xy) else "station"
    reasons = {
        "too_heavy": (is_heavy, "at locations that each exceed the capacity", "See {spread}."),
        "no_room": (reached & ~is_heavy, "in range only of full stations", ""),
        "out_of_reach": (~reached & ~is_heavy, f"out of range of every {what}", ""),
    }
    for fact, (rows, why, advice) in reasons.items():
        summary.facts[fact] = people = left * float(weight @ rows) / float(weight.sum() or 1)
        if people := float(f"{people:.10g}"):
            summary.say(f"Unserved, {why}: {amount_text(people)}.", advice, **{fact: people})
