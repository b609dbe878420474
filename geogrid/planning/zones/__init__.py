"""Zones: areas of equal population, with a station each."""

from typing import Any

import geopandas as gpd
import shapely

from geogrid.base.arrays import Shapes
from geogrid.base.errors import InputError
from geogrid.base.units import count_text
from geogrid.dataset.inputs import Source, prepare_input
from geogrid.model.areas import Areas
from geogrid.model.site_columns import SiteColumns
from geogrid.model.totals import checked_columns
from geogrid.options.planning import ZoneOptions
from geogrid.options.public import takes
from geogrid.planning.zones.connected import InUnits
from geogrid.planning.zones.previous import carried_over
from geogrid.planning.zones.problem import Zoning, ZoningProblem
from geogrid.planning.zones.request import Request
from geogrid.planning.zones.search import least_zones, search_zones
from geogrid.planning.zones.setting import Setting
from geogrid.planning.zones.table import tabulate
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
    request = Request(*(getattr(options, name) for name in Request._fields))
    sites, boundary, method = options.sites, options.boundary, options.method
    within, previous, id_column = options.within, options.previous, options.id_column
    columns = SiteColumns.of(options.site_columns, ("capacity", "status"))
    prepared = prepare_input(source, options, as_people=True)
    data, summed = prepared.data, checked_columns(prepared.data, options.sum)
    parents = None if within is None else Areas.read(within, data, "The areas", id_column)
    own_id = None if parents else id_column
    earlier = None if previous is None else Areas.read(previous, data, "The previous zones", own_id)
    setting = Setting.of(request, prepared, sites, columns, boundary, parents, earlier)
    problem = setting.problem
    zoning, extra = _within(problem, *setting.within) if setting.within else (_whole(problem), {})
    facts = {"method": method, "projection": problem.projection.crs.srs, "spread": request.spread}
    data.summary.say(f"Zones are cut by the {method} method.", **facts)
    if not setting.is_bounded and zoning.counts.n_points[-1]:
        raise InputError(f"The zones cross the edge of {data.crs.name}. Reproject to WGS84 first.")
    zone_id, moves = (
        carried_over(*setting.previous, zoning, problem) if setting.previous else (None, {})
    )
    return data.summary.attach(tabulate(zoning, problem, summed, extra | moves, zone_id))


def _whole(problem: ZoningProblem) -> Zoning:
    zoning = search_zones(problem, least := least_zones(problem))
    if (k := len(zoning.polygons)) > least:
        note = f"No way was found to keep {least:,} zones within the capacity. It takes {k:,}."
        problem.prepared.data.summary.say(note)
    return zoning


def _within(
    problem: ZoningProblem, areas: Areas, projected: Shapes
) -> tuple[Zoning, dict[str, Any]]:
    zoning, parent = zones_within(problem, projected, areas.ids)
    if isinstance(problem.people, InUnits):
        others = shapely.difference(zoning.projected, projected[parent])
        if n := int((shapely.area(others) > 1e-3 * shapely.area(zoning.projected)).sum()):
            note = (
                f"Units lie across the areas' borders, and stay whole, in {count_text(n, 'zone')}."
            )
            problem.prepared.data.summary.say(note)
    return zoning, {"parent": areas.ids[parent].array}
