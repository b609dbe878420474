"""Zones: areas of equal population, with a station each."""

from typing import Literal, Unpack

import geopandas as gpd
import numpy as np

from geogrid.base.errors import InputError
from geogrid.base.units import Length
from geogrid.dataset.inputs import survey
from geogrid.readers import Source
from geogrid.readers.options import ReadOptions
from geogrid.zones.area import Boundary, padded_hull
from geogrid.zones.drawing import Zoning, ZoningProblem, draw_and_count
from geogrid.zones.people import gather
from geogrid.zones.plan import ROUNDING, Plan, balance_by_area, least_zones, plan_zones
from geogrid.zones.request import Request
from geogrid.zones.sites import Sites
from geogrid.zones.table import tabulate

_CELLS_BALANCE = 8e-4


def make_zones(
    source: Source,
    *,
    n_zones: int | None = None,
    capacity: float | None = None,
    sites: Source = None,
    weight: str | None = "auto",
    boundary: Source = None,
    method: Literal["compact", "grid"] = "compact",
    spread: Length | None = None,
    range: Length | None = None,
    divisions: int | None = None,
    **options: Unpack[ReadOptions],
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
        Existing stations, which stay put and keep their columns. They get equal loads; or, if they
        have a ``capacity`` column, the shortest distances that respect it.
    weight : str or None
        A column; None to count rows; or "auto", for a column plainly named as the population.
    boundary : path, frame or shapely geometry, optional
        The area to tile. By default it is the hull of the people, with a small margin.
    method : {"compact", "grid"}
        Convex zones with short distances, or the published grid method.
    spread : float or str, optional
        Spread each point's people over this radius, so that zones can divide them.
    range : float or str, optional
        Count the people farther than this from their station, as ``beyond_range``.
    divisions : int, optional
        The rows and columns of the grid method.
    **options
        As for `read_points`.

    Returns
    -------
    geopandas.GeoDataFrame
        Polygons with ``zone_id``, ``population``, ``n_points``, ``deviation_pct``, ``area_km2``,
        ``station_lon``, ``station_lat``, ``mean_distance_m`` and ``max_distance_m``; and
        ``capacity`` and ``utilisation_pct`` where there is a capacity.

    Examples
    --------
    >>> import pandas as pd
    >>> spots = np.random.default_rng(0).normal([24.94, 60.17], 0.05, (1000, 2))
    >>> people = pd.DataFrame(spots, columns=["lon", "lat"])
    >>> make_zones(people, capacity=300).population.tolist()
    [250, 250, 250, 250]
    """
    request = Request.of(
        n_zones, capacity, method, spread, range, divisions, has_sites=sites is not None
    )
    prepared = survey(source, weight, options)
    head, summary, projection = (
        prepared.data.head,
        prepared.data.summary,
        prepared.extent.projection(),
    )
    edge = None if boundary is None else Boundary.read(boundary, head, projection, summary)
    existing = Sites.none() if sites is None else Sites.read(sites, prepared, projection)
    people = gather(prepared, projection, edge, request.spread)
    area = (
        edge.around(people.positions)
        if edge
        else padded_hull(np.vstack([people.hull, existing.xy]), projection)
    )
    inside = method == "compact" or edge is not None
    problem = ZoningProblem(
        prepared, projection, people, existing, area, request.range or np.inf, inside
    )
    least = least_zones(people, existing, request, projection)
    plan, zoning = _settled(problem, request, least)
    summary.say(
        f"Zones are cut by the {method} method.", method=method, projection=projection.crs.srs
    )
    if edge is None and zoning.counts.n_points[-1]:
        raise InputError(
            f"The zones cross the edge of {head.crs.name}. Reproject the input to WGS84."
        )
    if added := len(plan.load) - least:
        summary.say(
            f"No way was found to keep {least:,} zones within the capacity, so it takes {added:,}"
            " more."
        )
    return summary.attach(tabulate(plan, zoning, problem))


def _settled(problem: ZoningProblem, request: Request, least: int) -> tuple[Plan, Zoning]:
    """Plan and count. Where the count differs from the plan, it has the last word."""
    people, sites = problem.people, problem.sites
    while True:
        plan = plan_zones(people, sites, request, least)
        zoning = draw_and_count(plan, problem)
        if people.whole is not None and people.patches is not None:
            plan, zoning = _corrected(plan, zoning, problem)
        if (zoning.counts.weight[:-1] <= plan.capacity * (1 + 10 * ROUNDING)).all():
            return plan, zoning
        if not request.capacity:
            raise InputError(
                "The points do not quite fit the capacities of the --sites. Add --capacity."
            )
        least = len(plan.load) + 1


def _corrected(plan: Plan, zoning: Zoning, problem: ZoningProblem) -> tuple[Plan, Zoning]:
    """Cells only stand for their points. If the count shows a zone off, correct for that."""

    def miss(state: tuple[Plan, Zoning]) -> tuple[float, float]:
        load = state[1].counts.weight[:-1]
        return (
            np.maximum(load - plan.capacity, 0).sum(),
            np.abs(load - plan.load).max() / load.mean(),
        )

    best = last = plan, zoning
    error = np.zeros(len(plan.load))
    for _ in (1, 2, 3):
        if miss(best) < (0, _CELLS_BALANCE):
            break
        error += last[1].counts.weight[:-1] - last[0].load
        again = balance_by_area(plan, problem.people, problem.sites.capacity is None, error)
        if again is plan:  # Its borders cannot be moved, so another count would show the same.
            break
        last = again, draw_and_count(again, problem)
        best = min(best, last, key=miss)
    return best
