"""Coverage: where stations of a limited range must stand to reach the people."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.dataset.inputs import Source, prepare_input
from geogrid.options.planning import CoverageOptions, CurveOptions
from geogrid.options.public import takes
from geogrid.planning.coverage import serving
from geogrid.planning.coverage.notes import coverage_table
from geogrid.planning.coverage.problem import prepare_coverage
from geogrid.planning.coverage.search import StationSearch
from geogrid.results.kinds import as_int_if_whole


@takes(CoverageOptions)
def plan_coverage(source: Source, options: CoverageOptions) -> gpd.GeoDataFrame:
    """Place stations of a limited range, so that few of them serve many people.

    People go to the nearest station in range. Under capacities, as many are served as can be, and
    then distances are shortened. Range is a straight line, unless there is a table of costs.

    Parameters
    ----------
    source : path, DataFrame, GeoDataFrame or Dask frame
        Points, polygons with a count, or a GeoTIFF of people per pixel.

    Returns
    -------
    geopandas.GeoDataFrame
        A service area for each station, with the columns of `make_zones`, and with ``status``
        (existing, new or closed), ``range_m`` and ``sole_population``: those whom no other reaches.

    Examples
    --------
    >>> towns = pd.DataFrame({"lon": [24.0, 24.1, 25.0], "lat": 60.0, "population": [60, 30, 10]})
    >>> plan_coverage(towns, range="10km", target="90%")[["population", "status"]]
       population status
    0          90    new
    """
    is_open_ended = options.add is None and options.close is None and options.must_add
    share = 1.0 if options.target is None and is_open_ended else options.target
    prepared = prepare_input(source, options, as_people=True)
    problem = prepare_coverage(prepared, options, adds=bool(share or options.add))
    if share:
        served = serving.meet_target(problem, share)
    elif options.add:
        served = serving.add_stations(problem, options.add)
    elif options.close:
        served = serving.close_sites(problem, options.close)
    else:
        served = serving.serve_from_sites(problem)
    return coverage_table(problem, served, share)


@takes(CurveOptions)
def coverage_curve(source: Source, options: CurveOptions) -> pd.DataFrame:
    """Estimate how many people each number of stations can serve. `plot` draws the curve.

    Each number gets a short search, so `plan_coverage` often does a little better.

    Parameters
    ----------
    source : path, DataFrame, GeoDataFrame or Dask frame
        As for `plan_coverage`.

    Returns
    -------
    pandas.DataFrame
        ``n_stations``, the sites included, from 1 or their number up; ``served``; ``served_pct``.

    Examples
    --------
    >>> towns = pd.DataFrame({"lon": [24.0, 24.1, 25.0], "lat": 60.0, "population": [60, 30, 10]})
    >>> coverage_curve(towns, range="10km")
       n_stations  served  served_pct
    0           1      90        90.0
    1           2     100       100.0
    """
    problem = prepare_coverage(prepare_input(source, options, as_people=True), options, adds=True)
    demand, search = problem.demand, StationSearch.of(problem)
    served = search.curve(options.target * demand.total, options.add) / demand.scale
    served = np.minimum(served.round(1), demand.total) if demand.cell else served
    curve = pd.DataFrame({"n_stations": len(problem.sites.xy) + np.arange(len(served))})
    curve["served"], curve["served_pct"] = as_int_if_whole(served), 100 * served / demand.total
    return problem.summary.attach(curve[curve.n_stations > 0].reset_index(drop=True))
