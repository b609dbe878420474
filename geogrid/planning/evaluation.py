"""The figures of zones, for anyone's polygons. Nothing is solved: the plan is only measured."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid import readers
from geogrid.base.arrays import Shapes
from geogrid.base.errors import InputError
from geogrid.base.units import list_text
from geogrid.dataset.inputs import Source, prepare_input
from geogrid.model.areas import Areas
from geogrid.model.cost_file import CostFile
from geogrid.model.costs import id_column_in, id_names
from geogrid.model.overlay import Overlay
from geogrid.model.sites import Sites
from geogrid.options.planning import EvaluateOptions
from geogrid.options.public import takes
from geogrid.planning import notes
from geogrid.planning.draw import Drawn, Rows
from geogrid.planning.measure import centres, measure
from geogrid.planning.problem import Problem, prepare, with_costs
from geogrid.planning.table import finish, tabulate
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
    >>> import shapely
    >>> people = pd.DataFrame({"lon": [24.2, 24.8, 25.5], "lat": 60.5, "population": [30, 30, 40]})
    >>> shapes = shapely.box([24, 25], 60, [25, 26], 61)
    >>> wards = gpd.GeoDataFrame({"ward": ["West", "East"]}, geometry=shapes, crs=4326)
    >>> evaluate(people, wards)[["ward", "population", "deviation_pct"]]
       ward  population  deviation_pct
    0  West          60           20.0
    1  East          40          -20.0
    """
    prepared = prepare_input(source, options, as_people=True)
    data, projection = prepared.data, prepared.projection
    given = Areas.read(areas, data, "The areas", _column_of_areas(options, data.schema.rows))
    projected = given.in_plane(projection, data.summary)
    problem = replace(prepare(prepared, options), range=options.range or np.inf)
    drawn = _as_drawn(problem, given, projected, has_costs=options.costs is not None)
    stations = _stations(problem, given, drawn)
    if options.costs is not None:
        file, ids = CostFile.read(options.costs, options.cost_columns), _site_ids(given, options)
        problem = with_costs(problem, file, options.id_column, {"areas": ids})
    service = measure(problem, drawn, stations)
    name = str(given.ids.name)
    is_taken = name.lower() in {*ZONES.columns, "n_parts", "n_points"} - {"name", "site_name"}
    names = {} if is_taken or name not in given.rows else {name: given.ids.array}
    if not given.are_numbers and name.lower() != "name":
        names["name"] = given.ids.astype("str").array
    table = tabulate(problem, service, names, given.zone_ids())
    notes.say_sizes(problem, table)
    if len(empty := table[table.deviation_pct.isna()]):
        problem.summary.say(
            f"With nobody or nearly nobody, and left out of these figures ({len(empty):,}):"
            f" {list_text(notes.site_names(empty))}.",
            empty_zones=sorted(empty.zone_id.tolist()),
        )
    notes.say_distances(problem, service, table)
    notes.say_shapes_and_range(problem, table)
    notes.say_outside(problem, service, "areas")
    notes.say_split(problem, service, table)
    return finish(problem, table)


def _column_of_areas(options: EvaluateOptions, people: pd.DataFrame) -> str | None:
    """With costs, the option may name the people's ids too."""
    if options.costs is None:
        return options.id_column
    names = id_names(options.id_column)
    own = str(id_column_in(people, names)).strip().lower()
    return next((name for name in reversed(names) if name != own), None)


def _site_ids(given: Areas, options: EvaluateOptions) -> pd.Series:
    """The site that each area stands for: in a column that it took from the site, or its own id."""
    names = id_names(options.id_column)[::-1]
    # A site's column has a prefix in a result, if the result has one of that name too.
    if column := id_column_in(given.rows, ["site_zone_id"] * ("zone_id" in names) + names):
        return given.rows[column].rename(str(column).replace("site_zone_id", "zone_id"))
    if given.ids.name in ("zone_id", "area_id"):
        raise InputError(
            "The areas are only numbered, so the costs cannot tell which site each one stands for.",
            "Give polygons that have the sites' ids, and name that column with {id_column}.",
        )
    return given.ids


def _as_drawn(problem: Problem, given: Areas, projected: Shapes, *, has_costs: bool) -> Drawn:
    data, patches, pieces, rows = problem.data, problem.demand.patches, None, None
    if patches and data.has_areas:
        pieces = patches.cut(projected)
        row, label, share, _ = Overlay.of(data.points, projected, problem.projection)
        # Where the areas are made of whole rows, their populations are exact.
        if has_costs or (share == 1).all():
            rows = Rows(row, label, data.points.weights[row] * share)
    return Drawn(projected, to_crs(given.polygons, given.crs, data.crs), 0.01, pieces, rows)


def _stations(problem: Problem, given: Areas, drawn: Drawn) -> Sites:
    """The areas' own stations, or else their centres of population."""
    people = problem.demand.locations(len(drawn.projected))
    label = first_holder(drawn.projected, people.X)
    if (label < 0).all():
        raise InputError("Nobody is inside the areas.", "Check the extent and CRS of {areas}.")
    rows = ZONES.restore(given.rows).reindex(columns=STATION_AT)
    lonlat = rows.apply(pd.to_numeric, errors="coerce").to_numpy(float)
    if np.isfinite(lonlat).all():
        problem.summary.say("Distances are to the areas' own stations.")
        return Sites.at(problem.projection.forward(*lonlat.T.copy()), lonlat)
    xy = centres(problem, drawn, people, label)
    return Sites.at(xy, np.column_stack(problem.projection.inverse(xy)))
