"""The table of zones."""

from collections.abc import Sequence
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Ints, floats
from geogrid.dataset.totals import totals
from geogrid.grid import Lattice, bin_points
from geogrid.results.kinds import as_int_if_whole
from geogrid.zones.connected import InUnits
from geogrid.zones.notes import describe
from geogrid.zones.problem import Zoning, ZoningProblem


def tabulate(
    zoning: Zoning,
    problem: ZoningProblem,
    summed: Sequence[str],
    extra: dict[str, Any],
    zone_id: Ints | None = None,
) -> gpd.GeoDataFrame:
    """A row for each zone, with the totals of some columns and with some extra ones.

    By default the sites' zones come first, in their own order, then new ones from north to south.
    """
    plan, counts, sites = zoning.plan, zoning.counts, problem.sites
    population, k = counts.weight[:-1], len(plan.load)
    table = pd.DataFrame({"population": as_int_if_whole(population)})
    if not (problem.prepared.data.has_areas or problem.request.spread):
        table["n_points"] = as_int_if_whole(counts.n_points[:-1])
    table["deviation_pct"] = 100 * (population / population.mean() - 1)
    table["area_km2"] = shapely.area(zoning.projected) / 1e6
    table["station_lon"], table["station_lat"] = zoning.lonlat.T
    table["mean_distance_m"] = counts.metres[:-1] / np.maximum(population, 1e-300)
    table["max_distance_m"] = counts.farthest[:-1]
    if np.isfinite(plan.capacity).any():
        known = np.isfinite(plan.capacity)
        table["capacity"] = (
            as_int_if_whole(plan.capacity)
            if known.all()
            else np.where(known, plan.capacity, np.nan)
        )
        table["utilisation_pct"] = 100 * population / np.maximum(table["capacity"], 1e-300)
    if problem.request.range:
        table["beyond_range"] = as_int_if_whole(counts.beyond[:-1])
    table["n_parts"] = shapely.get_num_geometries(zoning.projected) * ~shapely.is_empty(
        zoning.projected
    )
    perimeter = np.maximum(shapely.length(zoning.projected), 1e-9)
    table["compactness"] = 4 * np.pi * shapely.area(zoning.projected) / perimeter**2
    if isinstance(people := problem.people, InUnits):
        is_given = (people.units.row >= 0) & (plan.label >= 0)
        pairs = floats(np.column_stack([people.units.row, plan.label])[is_given])
        table["n_units"] = np.bincount(bin_points(pairs, *Lattice.square(1))[0][:, 1], minlength=k)
    table = table.assign(**extra)
    data, spread = problem.prepared.data, problem.request.spread
    shapes = zoning.polygons, zoning.projected
    for name, total in totals(data, list(summed), *shapes, problem.projection, spread).items():
        is_taken = str(name).lower() in {"zone_id", "geometry", "existing", *map(str.lower, table)}
        table[f"sum_{name}" if is_taken else str(name)] = as_int_if_whole(total)
    if len(sites.xy):
        table["existing"] = np.arange(k) < len(sites.xy)
        taken = {*table.columns, "zone_id", "geometry"}
        own = sites.rows.rename(
            columns=lambda name: f"site_{name}" if str(name).lower() in taken else name
        )
        # New stations have no such values, which would turn whole numbers into floats.
        own = own.astype(
            {name: "Int64" for name in own if own[name].dtype.kind == "i" and k > len(own)}
        )
        table = table.join(own.reset_index(drop=True))
    if zone_id is None:
        new = np.arange(len(sites.xy), k)
        from_north = new[np.lexsort((zoning.xy[new, 0], -zoning.xy[new, 1].round()))]
        zone_id = np.argsort(np.append(np.argsort(sites.rows.index), from_north))
    table.insert(0, "zone_id", zone_id)
    describe(table, zoning, problem)
    zones = gpd.GeoDataFrame(table, geometry=zoning.polygons, crs=problem.prepared.data.crs)
    return zones.sort_values("zone_id", ignore_index=True)
