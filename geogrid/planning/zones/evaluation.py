"""The figures of zones, for anyone's polygons."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid import readers
from geogrid.base.arrays import Floats, Shapes, sums
from geogrid.base.errors import InputError
from geogrid.dataset.inputs import Source, prepare_input
from geogrid.model.areas import Areas
from geogrid.model.overlay import Overlay
from geogrid.model.service import Drawn
from geogrid.model.sites import Sites
from geogrid.model.totals import checked_columns
from geogrid.options.planning import EvaluateOptions
from geogrid.options.public import takes
from geogrid.planning.zones.drawing import count_drawn, count_pieces
from geogrid.planning.zones.gathering import gather
from geogrid.planning.zones.people import OverAreas
from geogrid.planning.zones.problem import Plan, Zoning, ZoningProblem
from geogrid.planning.zones.request import Request
from geogrid.planning.zones.table import tabulate
from geogrid.polygons.locate import first_holder
from geogrid.polygons.reproject import to_crs
from geogrid.results.kinds import STATION_AT, ZONES


@takes(EvaluateOptions)
def evaluate(source: Source, areas: readers.Source, options: EvaluateOptions) -> gpd.GeoDataFrame:
    """Score a plan that exists: its populations, balance, distances, parts and compactness.

    Parameters
    ----------
    source : path, DataFrame, GeoDataFrame or Dask frame
        Points, polygons with a count, or a GeoTIFF of people per pixel.
    areas : path or frame
        The plan's polygons, where rows with one id are one zone. Or a table that gives each of the
        input's ids a zone; or the labels that a plan wrote.

    Returns
    -------
    geopandas.GeoDataFrame
        The polygons, with their id and the columns of `make_zones`. Distances are to each one's
        centre of population, unless it has a ``station_lon`` and a ``station_lat``.

    Examples
    --------
    >>> people = pd.DataFrame({"lon": [24.2, 24.8, 25.5], "lat": 60.5, "population": [30, 30, 40]})
    >>> shapes = shapely.box([24, 25], 60, [25, 26], 61)
    >>> wards = gpd.GeoDataFrame({"ward": ["West", "East"]}, geometry=shapes, crs=4326)
    >>> evaluate(people, wards)[["ward", "population", "deviation_pct"]]
       ward  population  deviation_pct
    0  West          60           20.0
    1  East          40          -20.0
    """
    request = Request(None, None, "given", None, options.range, None)
    prepared = prepare_input(source, options, as_people=True)
    data, projection = prepared.data, prepared.extent.projection()
    summed = checked_columns(data, options.sum)
    given = Areas.read(areas, data, "The areas", options.id_column)
    projected = given.in_plane(projection, data.summary)
    people = gather(prepared, projection, None, None)
    problem = ZoningProblem(
        request, prepared, projection, people, Sites.none(), shapely.Polygon(), True
    )
    zoning = _counted(given, projected, problem)
    name, ids = str(given.ids.name), given.ids.array
    is_taken = name.lower() in {*ZONES.columns, "n_parts", "n_points"} - {"name", "site_name"}
    names = {} if is_taken or name not in given.rows else {name: ids}
    if not given.are_numbers and name.lower() != "name":
        names["name"] = given.ids.astype("str").array
    return data.summary.attach(tabulate(zoning, problem, summed, names, given.zone_ids()))


def _counted(given: Areas, projected: Shapes, problem: ZoningProblem) -> Zoning:
    data, people, k = problem.prepared.data, problem.people, len(projected)
    if given.crs.equals(data.crs, ignore_axis_order=True):
        polygons = given.polygons
    else:
        polygons = to_crs(given.polygons, given.crs, data.crs)
    locations, stations = people.locations(k), _stations(given, problem)
    label = first_holder(projected, locations.X)
    if not (load := sums(label, locations.weight, k)).any():
        raise InputError("Nobody is inside the areas.", "Check the extent and CRS of {areas}.")
    plan = Plan(locations, label, projected, np.arange(k), label[:0], load, np.full(k, np.inf))
    if stations is not None:
        problem = problem._replace(sites=stations)
    drawn = Drawn(projected, polygons, 0.01)
    if not (isinstance(people, OverAreas) and data.has_areas):
        return count_drawn(plan, drawn, problem)
    zoning = count_pieces(*people.patches.cut(projected), plan, drawn, problem)
    # Where the areas are made of whole rows, so are their populations.
    row, label, share, _ = Overlay.of(data.points, projected, problem.projection)
    if (share == 1).all():
        exact = np.roll(sums(label + 1, data.points.weights[row], k + 1), -1)
        zoning = zoning._replace(counts=zoning.counts._replace(weight=exact))
    return zoning


def _stations(given: Areas, problem: ZoningProblem) -> Sites | None:
    rows = ZONES.restore(given.rows)
    if not set(STATION_AT) <= set(rows):
        return None
    lonlat: Floats = rows[list(STATION_AT)].apply(pd.to_numeric, errors="coerce").to_numpy(float)
    if not np.isfinite(lonlat).all():
        return None
    problem.prepared.data.summary.say("Distances are to the areas' own stations.")
    return Sites(problem.projection.forward(*lonlat.T.copy()), lonlat, None, rows[[]])
