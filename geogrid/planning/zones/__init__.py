"""Zones: areas of equal population, with a station each."""

from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from geogrid.base.arrays import floats
from geogrid.base.errors import InputError
from geogrid.base.units import count_text
from geogrid.dataset.inputs import Source, prepare_input
from geogrid.grid import Lattice, bin_points
from geogrid.options.planning import ZoneOptions
from geogrid.options.public import takes
from geogrid.planning.table import finish, tabulate
from geogrid.planning.zones.borders import draw_and_count
from geogrid.planning.zones.methods import solve_by_costs
from geogrid.planning.zones.notes import describe
from geogrid.planning.zones.previous import compare_with_earlier
from geogrid.planning.zones.problem import ZoneProblem, Zoning, prepare_zones
from geogrid.planning.zones.search import least_zones, search_zones
from geogrid.planning.zones.within import zones_within


@takes(ZoneOptions)
def make_zones(source: Source, options: ZoneOptions) -> gpd.GeoDataFrame:
    """Cut a population into zones of equal size, with a station in each.

    Parameters
    ----------
    source : path, DataFrame, GeoDataFrame or Dask frame
        Points, polygons with a count, or a GeoTIFF of people per pixel.

    Returns
    -------
    geopandas.GeoDataFrame
        Polygons with ``zone_id``, ``population``, ``n_points``, ``deviation_pct``, ``area_km2``,
        ``station_lon``, ``station_lat``, ``mean_distance_m``, ``max_distance_m``, ``n_parts`` and
        ``compactness``. docs/zones.md lists those that options add.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> spots = np.random.default_rng(0).normal([24.94, 60.17], 0.05, (1000, 2))
    >>> people = pd.DataFrame(spots, columns=["lon", "lat"])
    >>> make_zones(people, capacity=300).population.tolist()
    [250, 250, 250, 250]
    """
    problem = prepare_zones(prepare_input(source, options, as_people=True), options)
    zoning, columns = _solve(problem)
    demand, service, method, zone_id = problem.demand, zoning.service, options.method, None
    facts = {"projection": problem.projection.crs.srs, "spread": options.spread}
    if problem.travel.table:
        problem.summary.say("Zones follow the costs.", method="costs", **facts)
    else:
        problem.summary.say(f"Zones are cut by the {method} method.", method=method, **facts)
    if service.counts.n_points[-1] and not (problem.boundary or problem.earlier or demand.units):
        crs = problem.data.crs.name
        raise InputError(f"The zones cross the edge of {crs}. Reproject to WGS84 first.")
    if demand.units and (method == "connected" or problem.data.has_areas):
        pairs = np.column_stack([zoning.solution.label, demand.units.row])
        zone, _ = bin_points(floats(pairs[(pairs >= 0).all(axis=1)]), *Lattice.square(1))[0].T
        columns = {"n_units": np.bincount(zone, minlength=len(service.polygons))} | columns
    if problem.earlier:
        zone_id, moves = compare_with_earlier(*problem.earlier, service.projected, problem)
        columns |= moves
    table = tabulate(problem, service, columns, zone_id)
    describe(problem, zoning, table)
    return finish(problem, table)


def _solve(problem: ZoneProblem) -> tuple[Zoning, dict[str, Any]]:
    """The zones, drawn and counted; and their parent areas, if they have any."""
    if problem.travel.table:
        return draw_and_count(problem, solve_by_costs(problem)), {}
    if not problem.within:
        zoning = search_zones(problem, least := least_zones(problem))
        if (k := len(zoning.service.polygons)) > least:
            note = f"No way was found to keep {least:,} zones within the capacity. It takes {k:,}."
            problem.summary.say(note)
        return zoning, {}
    areas, projected = problem.within
    zoning, parent = zones_within(problem, projected, areas.ids)
    if problem.demand.units:
        zones = zoning.service.projected
        outside = shapely.area(shapely.difference(zones, projected[parent]))
        if n := int((outside > 1e-3 * shapely.area(zones)).sum()):
            note = "Units lie across the areas' borders, and stay whole, in"
            problem.summary.say(f"{note} {count_text(n, 'zone')}.")
    return zoning, {"parent": areas.ids[parent].array}
