"""Regions: where activity concentrates."""

from collections.abc import Callable

import geopandas as gpd

from geogrid.base.errors import InputError
from geogrid.dataset.inputs import Source, prepare_input
from geogrid.dataset.outliers import say_outliers
from geogrid.options.density import RegionOptions
from geogrid.options.public import takes
from geogrid.regions import adaptive, hot_spots, published
from geogrid.regions.projected import ProjectedRegions
from geogrid.regions.table import regions_table
from geogrid.results.names import with_names

_PUBLISHED: dict[str, Callable[..., list[ProjectedRegions]]] = {
    "ndgc-classic": published.by_ndgc_classic,
    "grid-growing": published.by_grid_growing,
}


@takes(RegionOptions)
def find_regions(source: Source, options: RegionOptions) -> gpd.GeoDataFrame:
    """Find the regions where points concentrate.

    Parameters
    ----------
    source : path, DataFrame, GeoDataFrame or Dask frame

    Returns
    -------
    geopandas.GeoDataFrame
        Polygons with ``region_id`` (0 is the heaviest), ``n_points``, ``weight``, ``share``,
        ``area_km2``, ``density_km2``, ``cell_size_m``, ``peak_lon`` and ``peak_lat``; and
        ``n_people`` where the points name people, and ``min_people`` if it was given, which also
        hides the peaks. ``levels`` adds ``level`` (0 is the coarsest) and ``parent_id`` (or -1).
        Input with times adds ``peak_weekday`` (0 is Monday), ``peak_hour`` and ``rhythm``.
        ``names`` adds ``name``.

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
    prepared = prepare_input(source, options, timed=True)
    if not prepared.timing:
        options.refuse_changes("is only for a trace that is weighed by its hours.")
    if prepared.data.has_areas and (options.min_points or 1) > 1:
        raise InputError("is for points, not areas.", "Give {min_weight}.", about="min_points")
    if options.method != "ndgc" and not options.min_people:
        say_outliers(prepared)
    if options.area or options.share:
        found = hot_spots.by_density(prepared, options)
    elif options.method == "ndgc":
        found = adaptive.by_ndgc(prepared, options)
    else:
        own = {k: value for k, value in options.given().items() if options.declared[k].methods}
        found = _PUBLISHED[options.method](prepared, **own)
    summary = prepared.data.summary
    return summary.attach(with_names(regions_table(prepared, found, options), options, summary))
