"""Zones: areas of equal population, with a station each."""

from collections.abc import Sequence
from typing import Any, Literal, Unpack

import geopandas as gpd
import shapely

from geogrid import readers
from geogrid.base.arrays import Shapes
from geogrid.base.errors import InputError
from geogrid.base.units import Length, Share, count_text
from geogrid.dataset.inputs import Source, prepare_input
from geogrid.model.areas import Areas
from geogrid.model.site_columns import GivenColumns, SiteColumns
from geogrid.model.totals import checked_columns
from geogrid.planning.zones.connected import InUnits
from geogrid.planning.zones.previous import carried_over
from geogrid.planning.zones.problem import Zoning, ZoningProblem
from geogrid.planning.zones.request import Request
from geogrid.planning.zones.search import least_zones, search_zones
from geogrid.planning.zones.setting import Setting
from geogrid.planning.zones.table import tabulate
from geogrid.planning.zones.within import zones_within
from geogrid.traces.window import Options


def make_zones(
    source: Source,
    *,
    n_zones: int | None = None,
    capacity: float | None = None,
    sites: readers.Source | None = None,
    site_columns: GivenColumns = None,
    weight: str | None = "auto",
    boundary: readers.Source | shapely.Geometry | None = None,
    method: Literal["compact", "connected", "grid"] = "compact",
    tolerance: Share | None = None,
    within: readers.Source | None = None,
    previous: readers.Source | None = None,
    id_column: str | None = None,
    sum: str | Sequence[str] | None = None,
    spread: Length | None = None,
    range: Length | None = None,
    divisions: int | None = None,
    **options: Unpack[Options],
) -> gpd.GeoDataFrame:
    """Cut a population into zones of equal size, with a station in each.

    Parameters
    ----------
    source : path, DataFrame, GeoDataFrame or Dask frame
        Points, polygons with a count, or a GeoTIFF of people per pixel.
    n_zones : int, optional
        The number of zones, those of the sites included.
    capacity : float, optional
        The most people that one station serves. It sets the number of zones.
    sites : path or frame, optional
        Existing stations, which stay put and keep their columns. They get equal loads; or, with
        ``capacity`` or such a column, the shortest distances that respect it.
    site_columns : str or dict, optional
        The sites' columns by role, as ``"capacity=Beds"``. The roles are capacity, status, lon, lat
        and wkt.
    weight : str or None
        A column; None to count rows; or "auto", for a column named as the population.
    boundary : path, frame or shapely geometry, optional
        The area to tile. By default it is the hull of the people, with a small margin.
    method : {"compact", "connected", "grid"}
        Convex zones with short distances; zones of whole polygons, pixels or points, each in one
        piece; or the published grid method.
    tolerance : float or str, optional
        How far a zone may be from the mean, such as ``"0.5%"``. For connected zones and replans
        it is 1% by default.
    within : path or frame, optional
        Polygons whose borders no zone crosses. They get their zones by population.
    previous : path or frame, optional
        An earlier plan, in any form that `evaluate` takes. Its ids and colours are kept, and as few
        people as can be change zones.
    id_column : str, optional
        The column that names the polygons of ``within``, or else those of ``previous``.
    sum : str or list of str, optional
        Other columns of the input to total for each zone.
    spread : float or str, optional
        Spread each point's people over this radius, so that zones can divide them.
    range : float or str, optional
        Count the people farther than this from their station, as ``beyond_range``.
    divisions : int, optional
        The rows and columns of the grid method.
    **options
        Those of `read_points`; and ``hours``, ``weekdays``, ``dates`` and ``timezone``.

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
    request = Request.of(
        *(n_zones, capacity, method, spread, range, divisions, tolerance),
        has_sites=sites is not None,
        is_replan=previous is not None,
    )
    if id_column is not None and within is None and previous is None:
        raise InputError(
            "names the polygons of another option.",
            "Give {within} or {previous}.",
            about="id_column",
        )
    columns = SiteColumns.of(site_columns, ("capacity", "status"), has_sites=sites is not None)
    prepared = prepare_input(source, weight, options, as_people=True)
    data, summed = prepared.data, checked_columns(prepared.data, sum)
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
