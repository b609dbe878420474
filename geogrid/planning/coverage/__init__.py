"""Coverage: where stations of a limited range must stand to reach the people."""

from collections.abc import Sequence
from typing import Unpack

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid import readers
from geogrid.base.errors import InputError, whole_number
from geogrid.base.limits import MAX_ZONES
from geogrid.base.units import Length, Share, fraction
from geogrid.dataset.inputs import Source, prepare_input
from geogrid.model.site_columns import GivenColumns
from geogrid.model.totals import checked_columns
from geogrid.planning.coverage.search import Search
from geogrid.planning.coverage.serving import adding, as_they_stand, closing, for_target
from geogrid.planning.coverage.setting import Setting
from geogrid.planning.coverage.table import tabulate
from geogrid.results.kinds import as_int_if_whole
from geogrid.traces.window import Options


def plan_coverage(
    source: Source,
    *,
    range: Length | None = None,
    target: Share | None = None,
    add: int | None = None,
    close: int | None = None,
    sites: readers.Source | None = None,
    candidates: readers.Source | None = None,
    site_columns: GivenColumns = None,
    capacity: float | None = None,
    weight: str | None = "auto",
    boundary: readers.Source | shapely.Geometry | None = None,
    spread: Length | None = None,
    sum: str | Sequence[str] | None = None,
    **options: Unpack[Options],
) -> gpd.GeoDataFrame:
    """Place stations of a limited range, so that few of them serve many people.

    People go to the nearest station in range. Under capacities, as many are served as can be, and
    then distances are shortened. Range is a straight line.

    Parameters
    ----------
    source : path, DataFrame, GeoDataFrame or Dask frame
        Points, polygons with a count, or a GeoTIFF of people per pixel.
    range : float or str
        How far a station reaches, such as ``"15km"``.
    target : float or str, optional
        Find the fewest stations that serve this share, such as ``"95%"``. With no target and no
        count it is everyone; but ``sites`` alone give their coverage as it is.
    add, close : int, optional
        Add the stations that serve the most, or close the sites that are missed least.
    sites : path or frame, optional
        Existing stations. Their own ``range`` and ``capacity`` columns come before the options.
    candidates : path or frame, optional
        Where new stations may stand. By default it is wherever people live.
    site_columns : str or dict, optional
        The columns of sites and candidates by role, as ``"range=R,capacity=none"``. The roles are
        range, capacity, status, lon, lat and wkt.
    capacity : float, optional
        The most people that one station serves.
    weight, boundary, spread, sum : optional
        As for `make_zones`.
    **options
        Those of `read_points`; and ``hours``, ``weekdays``, ``dates`` and ``timezone``.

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
    if [target, add, close].count(None) < 2:
        raise InputError(
            "These options exclude each other.", "Give one of {target}, {add} and {close}."
        )
    if close is not None and (sites is None or candidates is not None):
        raise InputError(
            "chooses among the sites.", "Give {sites}, and no {candidates}.", about="close"
        )
    must_add = sites is None or candidates is not None
    n_added = None if add is None else whole_number(add, "add", MAX_ZONES, int(must_add))
    n_closed = None if close is None else whole_number(close, "close", MAX_ZONES, 0)
    is_open_ended = add is None and close is None and must_add
    share = 1.0 if target is None and is_open_ended else target
    share = None if share is None else fraction(share, "target")
    prepared = prepare_input(source, weight, options, as_people=True)
    summed, adds = checked_columns(prepared.data, sum), bool(share or n_added)
    setting = Setting.of(
        prepared, range, capacity, spread, sites, candidates, boundary, site_columns, adds=adds
    )
    if share:
        served = for_target(setting, share)
    elif n_added:
        served = adding(setting, n_added)
    else:
        served = closing(setting, n_closed) if n_closed else as_they_stand(setting)
    return tabulate(setting, served, summed, share)


def coverage_curve(
    source: Source,
    *,
    range: Length | None = None,
    target: Share = 1.0,
    add: int = MAX_ZONES,
    sites: readers.Source | None = None,
    candidates: readers.Source | None = None,
    site_columns: GivenColumns = None,
    capacity: float | None = None,
    weight: str | None = "auto",
    boundary: readers.Source | shapely.Geometry | None = None,
    spread: Length | None = None,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Estimate how many people each number of stations can serve. `plot` draws the curve.

    Each number gets a short search, so `plan_coverage` often does a little better.

    Parameters
    ----------
    source, range, sites, candidates, site_columns, capacity, weight, boundary, spread, **options
        As for `plan_coverage`.
    target, add : optional
        The share, and the number of new stations, at which the curve ends.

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
    share, n_added = fraction(target, "target"), whole_number(add, "add", MAX_ZONES)
    prepared = prepare_input(source, weight, options, as_people=True)
    setting = Setting.of(
        prepared, range, capacity, spread, sites, candidates, boundary, site_columns, adds=True
    )
    served = Search.of(setting).curve(share * setting.total, n_added) / setting.scale
    served = np.minimum(served.round(1), setting.total) if setting.people.size else served
    curve = pd.DataFrame({"n_stations": len(setting.sites.xy) + np.arange(len(served))})
    curve["served"], curve["served_pct"] = as_int_if_whole(served), 100 * served / setting.total
    return prepared.data.summary.attach(curve[curve.n_stations > 0].reset_index(drop=True))
