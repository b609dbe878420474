"""Zones: areas of equal population, with a station each."""

from typing import Literal, Unpack

import geopandas as gpd
import numpy as np
import shapely

from geogrid import readers
from geogrid.base.errors import InputError
from geogrid.base.units import Length
from geogrid.dataset.inputs import Source, prepare_input
from geogrid.dataset.outliers import say_outliers
from geogrid.readers.options import ReadOptions
from geogrid.zones.area import Boundary, padded_hull
from geogrid.zones.people import gather
from geogrid.zones.problem import ZoningProblem
from geogrid.zones.request import Request
from geogrid.zones.search import least_zones, search_zones
from geogrid.zones.sites import Sites
from geogrid.zones.table import tabulate


def make_zones(
    source: Source,
    *,
    n_zones: int | None = None,
    capacity: float | None = None,
    sites: readers.Source | None = None,
    weight: str | None = "auto",
    boundary: readers.Source | shapely.Geometry | None = None,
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
        A column; None to count rows; or "auto", for a column named as the population.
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
    prepared = prepare_input(source, weight, options)
    data, projection = prepared.data, prepared.extent.projection()
    edge = None if boundary is None else Boundary.read(boundary, data, projection)
    if edge is None:
        say_outliers(prepared)
    existing = Sites.none() if sites is None else Sites.read(sites, prepared, projection)
    people = gather(data, projection, edge, request.spread)
    hull = np.vstack([people.hull, existing.xy])
    area = edge.around(people.positions) if edge else padded_hull(hull, projection)
    inside = method == "compact" or edge is not None
    problem = ZoningProblem(request, prepared, projection, people, existing, area, inside)
    least = least_zones(problem)
    zoning, summary = search_zones(problem, least), data.summary
    note = f"Zones are cut by the {method} method."
    summary.say(note, method=method, projection=projection.crs.srs)
    if edge is None and zoning.counts.n_points[-1]:
        raise InputError(f"The zones cross the edge of {data.crs.name}. Reproject to WGS84 first.")
    if (k := len(zoning.polygons)) > least:
        summary.say(
            f"No way was found to keep {least:,} zones within the capacity. It takes {k:,}."
        )
    return summary.attach(tabulate(zoning, problem))
