"""Regions: where activity concentrates."""

from typing import Any, Literal, Unpack

import geopandas as gpd

from geogrid.base.errors import InputError, one_of, positive_number, whole_number
from geogrid.base.units import Area, Length, Share
from geogrid.dataset.inputs import Source, prepare_input
from geogrid.dataset.outliers import say_outliers
from geogrid.options.shared import WeightedOptions
from geogrid.regions import adaptive, hot_spots, published
from geogrid.regions.table import regions_table
from geogrid.results.privacy import checked_min_people
from geogrid.solvers.density.growing import Seeding
from geogrid.traces.window import Options

Method = Literal["ndgc", "ndgc-classic", "grid-growing"]

_METHODS: dict[str, Any] = {
    "ndgc": (adaptive.by_ndgc, {"cell_size", "levels", "area", "share"}),
    "ndgc-classic": (published.by_ndgc_classic, {"divisions", "distance", "noise_density"}),
    "grid-growing": (
        published.by_grid_growing,
        {"divisions", "n_seeds", "seeding", "random_state"},
    ),
}


def find_regions(
    source: Source,
    *,
    method: Method = "ndgc",
    cell_size: Length | None = None,
    levels: bool = False,
    area: Area | None = None,
    share: Share | None = None,
    weight: str | None = "auto",
    min_points: int = 1,
    min_weight: float = 0.0,
    min_people: int | None = None,
    divisions: int | tuple[int, int] | None = None,
    distance: float | None = None,
    noise_density: float | None = None,
    n_seeds: int | None = None,
    seeding: Seeding | None = None,
    random_state: int | None = None,
    **options: Unpack[Options],
) -> gpd.GeoDataFrame:
    """Find the regions where points concentrate.

    Parameters
    ----------
    source : path, DataFrame, GeoDataFrame or Dask frame
    method : {"ndgc", "ndgc-classic", "grid-growing"}
        The default needs no parameter. The other two are as published.
    cell_size : float or str, optional
        The default method's scale: about 25 m for buildings, ``"5km"`` for towns. By default it
        follows the spacing of the points.
    levels : bool
        Give regions at all scales, one inside another, with ``level`` (0 is the coarsest) and
        ``parent_id`` (-1 for none).
    area, share : float or str, optional
        Give only the densest ground: as much as an area, such as ``"4km2"``, or as holds a share
        of the weight, such as ``"50%"``. Numbers are square metres, and a fraction.
    weight : str or None
        A column, or None to count rows. "auto" takes a column named as the population, or
        else the hours spent where the points are a trace, or else counts rows. "hours" takes
        timed points as a trace.
    min_points, min_weight : optional
        Smaller regions are left out.
    min_people : int, optional
        Leave out regions where fewer people made over 95% of the weight, and the peaks of all.
    divisions, distance, noise_density : optional
        As for `geogrid.cluster.ndgc_classic`.
    n_seeds, seeding, random_state : optional
        As for `geogrid.cluster.grid_growing`, which takes ``divisions`` too.
    **options
        Those of `read_points`; and ``hours``, ``weekdays``, ``dates`` and ``timezone``.

    Returns
    -------
    geopandas.GeoDataFrame
        Polygons with ``region_id`` (0 is the heaviest), ``n_points``, ``weight``, ``share``,
        ``area_km2``, ``density_km2``, ``cell_size_m``, ``peak_lon`` and ``peak_lat``; and
        ``n_people`` where the points name people, and ``min_people`` if it was given.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> random = np.random.default_rng(0)
    >>> spots = np.repeat([[29.74, 62.60], [29.78, 62.61]], [300, 200], axis=0)
    >>> points = pd.DataFrame(spots + random.normal(0, 0.0003, (500, 2)), columns=["lon", "lat"])
    >>> find_regions(points)[["region_id", "peak_lon", "peak_lat"]].round(2)
       region_id  peak_lon  peak_lat
    0          0     29.74     62.60
    1          1     29.78     62.61
    """
    given = {
        "cell_size": cell_size,
        "levels": levels or None,
        "area": area,
        "share": share,
        "divisions": divisions,
        "distance": distance,
        "noise_density": noise_density,
        "n_seeds": n_seeds,
        "seeding": seeding,
        "random_state": random_state,
    }
    find, parameters = _method(method, given)
    if random_state is not None and seeding != "random":
        raise InputError("is for random seeding.", "Give {seeding:random}.", about="random_state")
    if area is not None or share is not None:
        if levels:
            raise InputError("Hot spots have one level.", "Leave out {levels}.")
        find = hot_spots.by_density
    least = (
        whole_number(min_points, "min_points", 2**53, 0),
        positive_number(min_weight, "min_weight", or_zero=True),
        checked_min_people(min_people),
    )
    prepared = prepare_input(source, WeightedOptions(weight=weight, **options))
    if prepared.data.has_areas and min_points > 1:
        raise InputError("is for points, not areas.", "Give {min_weight}.", about="min_points")
    if method != "ndgc" and not min_people:
        say_outliers(prepared)
    return prepared.data.summary.attach(
        regions_table(prepared, find(prepared, **parameters), method, levels, *least)
    )


def _method(method: str, given: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    find, accepted = _METHODS[one_of(method, "method", _METHODS)]
    parameters = {name: value for name, value in given.items() if value is not None}
    if name := min(parameters.keys() - accepted, default=None):
        owners = " or ".join(other for other, (_, names) in _METHODS.items() if name in names)
        raise InputError(f"belongs to the method {owners}, not {method}.", about=name)
    return find, parameters
