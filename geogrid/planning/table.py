"""The table of every plan: a row for each station, with its people and their distances."""

from functools import partial
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Floats, Ints, Mask, significant, sums
from geogrid.earth.clock import HOUR
from geogrid.model.overlay import totals
from geogrid.model.sites import nullable
from geogrid.model.travel import CostTable
from geogrid.planning.draw import Rows
from geogrid.planning.measure import Service
from geogrid.planning.problem import Problem
from geogrid.polygons.locate import Locator
from geogrid.results.kinds import as_int_if_whole
from geogrid.results.verify import require, require_sound, require_total

# The share to which counts by area are exact.
_SLIVER = 1e-3
# The figures that are null for an area with nobody, and for a station with no capacity.
_OF_PEOPLE = ["mean_distance_m", "max_distance_m", "compactness"]
_OF_COSTS = ["mean_cost", "max_cost", "cost_range", "out_of_reach"]
_MAY_BE_NULL = [*_OF_PEOPLE, *_OF_COSTS, "deviation_pct", "capacity", "utilisation_pct"]


def tabulate(
    problem: Problem, service: Service, own: dict[str, Any], zone_id: Ints | None = None
) -> gpd.GeoDataFrame:
    """The result in the order of the stations, with a job's ``own`` columns.

    By default the sites have the first ids, in their own order; then new stations from the north.
    """
    table, rows = _figures(problem, service).assign(**own), service.stations.rows
    shapes = service.polygons, service.projected
    found = totals(problem.prepared, problem.summed, *shapes, problem.spread)
    taken = {"zone_id", "geometry", "existing", *map(str.lower, table)}
    for name, total in found.items():
        table[f"sum_{name}" if str(name).lower() in taken else str(name)] = as_int_if_whole(total)
    if len(rows):
        table["existing"] = np.arange(len(table)) < len(problem.sites.xy)
        # Sites may come from an earlier plan, whose figures must not pass for this one's.
        taken = {*table.columns, "zone_id", "geometry", *_OF_COSTS}
        taken |= {"range_m"} if problem.travel.table else set()
        clashing = {name: f"site_{name}" for name in rows if str(name).lower() in taken}
        rows = rows.drop(columns=[*clashing.values()], errors="ignore")
        rows = rows.rename(columns=clashing).reset_index(drop=True)
        table = table.join(nullable(rows) if len(rows) < len(table) else rows)
    if zone_id is None:
        zone_id = _station_ids(problem.sites.rows.index, service.stations.xy)
    table.insert(0, "zone_id", zone_id)
    return gpd.GeoDataFrame(table, geometry=service.polygons, crs=problem.data.crs)


def finish(problem: Problem, table: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The result in the order of its ids, with its summary."""
    return problem.summary.attach(table.sort_values("zone_id", ignore_index=True))


def _figures(problem: Problem, service: Service) -> pd.DataFrame:
    counts, projected, population = service.counts, service.projected, service.population
    table = pd.DataFrame({"population": as_int_if_whole(population)})
    if not (problem.data.has_areas or problem.spread):
        table["n_points"] = as_int_if_whole(counts.n_points[:-1])
    counted = table.population.where(is_inhabited(population, is_overlay="n_points" not in table))
    table["deviation_pct"] = (100 * (counted / counted.mean() - 1)).round(6) + 0.0
    people = np.where(population > 0, population, np.nan)
    table["area_km2"] = shapely.area(projected) / 1e6
    table["station_lon"], table["station_lat"] = service.stations.lonlat.T
    table["mean_distance_m"] = (counts.metres[:-1] / people).round(3)
    table["max_distance_m"] = np.where(population > 0, counts.farthest[:-1].round(3), np.nan)
    if (known := np.isfinite(capacity := service.stations.capacities)).any():
        capacity = np.where(known, capacity, np.nan)
        table["capacity"] = as_int_if_whole(capacity) if known.all() else capacity
        table["utilisation_pct"] = (100 * population / np.maximum(capacity, 1e-300)).round(6)
    if problem.travel.table:
        table = table.assign(**_costs(problem, service, problem.travel.table))
    elif np.isfinite(problem.range):
        table["beyond_range"] = as_int_if_whole(counts.beyond[:-1])
    if (timing := problem.prepared.timing) and timing.periods:
        step = partial(timing.week, Locator.of(service.polygons), len(table))
        week = problem.data.reduce(step, partial(np.sum, axis=0), "Finding the peaks")
        people = week / np.maximum(timing.periods.exposure, 1e-300)
        table["peak_people"] = significant(people.max(axis=1) / HOUR, 11)
        table["peak_weekday"], table["peak_hour"] = np.divmod(people.argmax(axis=1), 24)
    table["n_parts"] = shapely.get_num_geometries(projected) * ~shapely.is_empty(projected)
    perimeter = np.where(shapely.is_empty(projected), np.nan, shapely.length(projected))
    table["compactness"] = 4 * np.pi * shapely.area(projected) / perimeter**2
    _verify(table, problem, service)
    return table


def _costs(problem: Problem, service: Service, costs: CostTable) -> dict[str, Any]:
    """The figures of a cost table, from each row's own entry for the polygon that holds it."""
    points, k, rows = problem.data.points, len(service.polygons), service.rows
    if rows is None:
        label, _ = Locator.of(service.polygons).find(points.x, points.y)
        rows = Rows(np.arange(len(points)), label, points.weights)
    inside = (rows.label >= 0) & (rows.people > 0)
    label, people = rows.label[inside], rows.people[inside]
    cost = costs.of_rows(rows.row[inside], service.stations.number[label])
    reached, most = sums(label, people * ~np.isnan(cost), k), np.full(k, np.nan)
    np.fmax.at(most, label, cost)
    mean = sums(label, people * np.nan_to_num(cost), k) / np.maximum(reached, 1e-300)
    columns = {
        "mean_cost": np.where(reached > 0, significant(mean, 8), np.nan),
        "max_cost": most,
        "out_of_reach": as_int_if_whole(sums(label, people * np.isnan(cost), k)),
    }
    if np.isfinite(problem.range):
        columns["beyond_range"] = as_int_if_whole(sums(label, people * ~(cost <= problem.range), k))
    return columns


def is_inhabited(population: Floats, *, is_overlay: bool) -> Mask:
    """Which areas hold people. An overlay leaves slivers of their neighbours' in areas of water."""
    usual = np.median(population[population > 0]) if population.any() else 0
    is_whole = (population > 0.5) & (np.abs(population - population.round()) < _SLIVER)
    return np.asarray(is_whole | (population > _SLIVER * usual * is_overlay))


def _verify(table: pd.DataFrame, problem: Problem, service: Service) -> None:
    frame = gpd.GeoDataFrame(table, geometry=service.polygons)
    require_sound(frame, "population", _MAY_BE_NULL)
    require(table[_OF_PEOPLE][table.population > 0].notna(), "a figure is missing")
    require_total(service.counts.weight.sum(), problem.prepared.total, "people", _SLIVER)
    is_too_long = table.mean_distance_m > 1.01 * table.max_distance_m + 1
    require(~is_too_long, "a mean distance is too long")
    require(service.excess == 0, "a load is over its capacity")


def _station_ids(site_rows: pd.Index, xy: Floats) -> Ints:
    new = np.arange(len(site_rows), len(xy))
    from_north = new[np.lexsort((xy[new, 0], -xy[new, 1].round()))]
    return np.argsort(np.append(np.argsort(site_rows), from_north))
