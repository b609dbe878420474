"""Regions: where activity concentrates."""

from typing import Any, Literal, Unpack

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Floats, sums
from geogrid.base.errors import InputError, one_of, positive_number, whole_number
from geogrid.base.units import Area, Length, Share, count_text
from geogrid.cluster.density.growing import Seeding
from geogrid.dataset import tally
from geogrid.dataset.binning import patches_of
from geogrid.dataset.inputs import PreparedInput, Source, prepare_input
from geogrid.polygons.edges import add_vertices_near
from geogrid.polygons.reproject import metres_per_unit, unproject
from geogrid.readers.options import ReadOptions
from geogrid.regions import adaptive, hot_spots, published
from geogrid.regions.projected import ProjectedRegions
from geogrid.results.kinds import as_int_if_whole

Method = Literal["ndgc", "ndgc-classic", "grid-growing"]

_METHODS: dict[str, Any] = {
    "ndgc": (adaptive.by_ndgc, {"cell_size", "area", "share"}),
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
    area: Area | None = None,
    share: Share | None = None,
    weight: str | None = "auto",
    min_points: int = 1,
    min_weight: float = 0.0,
    divisions: int | tuple[int, int] | None = None,
    distance: float | None = None,
    noise_density: float | None = None,
    n_seeds: int | None = None,
    seeding: Seeding | None = None,
    random_state: int | None = None,
    **options: Unpack[ReadOptions],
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
    area, share : float or str, optional
        Give only the densest ground: as much as an area, such as ``"4km2"``, or as holds a share
        of the weight, such as ``"50%"``. Numbers are square metres, and a fraction.
    weight : str or None
        A column, or None to count rows. "auto" takes a column named as the population, or
        else the hours spent where the points are a trace, or else counts rows.
    min_points, min_weight : optional
        Smaller regions are left out.
    divisions, distance, noise_density : optional
        As for `geogrid.cluster.ndgc_classic`.
    n_seeds, seeding, random_state : optional
        As for `geogrid.cluster.grid_growing`, which takes ``divisions`` too.
    **options
        As for `read_points`.

    Returns
    -------
    geopandas.GeoDataFrame
        Polygons with ``region_id`` (0 is the heaviest), ``n_points``, ``weight``, ``share``,
        ``area_km2``, ``density_km2``, ``cell_size_m``, ``peak_lon`` and ``peak_lat``.

    Examples
    --------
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
    if area is not None or share is not None:
        find = hot_spots.by_density
    least = (
        whole_number(min_points, "min_points", 2**53, 0),
        positive_number(min_weight, "min_weight", or_zero=True),
    )
    prepared = prepare_input(source, weight, options, by_time=True)
    return prepared.data.summary.attach(
        _table(prepared, find(prepared, **parameters), method, *least)
    )


def _method(method: str, given: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    find, accepted = _METHODS[one_of(method, "method", _METHODS)]
    parameters = {name: value for name, value in given.items() if value is not None}
    if name := min(parameters.keys() - accepted, default=None):
        owners = " or ".join(other for other, (_, names) in _METHODS.items() if name in names)
        raise InputError(f"belongs to the method {owners}, not {method}.", about=name)
    return find, parameters


def _table(
    prepared: PreparedInput,
    found: list[ProjectedRegions],
    method: str,
    min_points: int,
    min_weight: float,
) -> gpd.GeoDataFrame:
    data, crs = prepared.data, prepared.data.crs
    shapes = [unproject(f.polygons, f.projection, crs, f.tolerance, f.near) for f in found]
    polygons = np.concatenate(shapes)
    table = pd.DataFrame(index=range(len(polygons)))
    if not data.has_areas:
        tolerance = 2 * max(f.tolerance for f in found) / metres_per_unit(crs)
        counts = tally.count(data, polygons, tolerance=tolerance)
        # So that writing the result in another CRS moves no point across a border.
        polygons = add_vertices_near(polygons, counts.near, tolerance)
        table["n_points"], weight = as_int_if_whole(counts.n_points[:-1]), counts.weight[:-1]
    else:
        weight = _by_area(prepared, found[0])
    table["weight"], table["share"] = as_int_if_whole(weight), weight / prepared.total
    table["area_km2"] = np.concatenate([shapely.area(f.polygons) for f in found]) / 1e6
    table["peak_lon"], table["peak_lat"] = np.hstack([f.projection.inverse(f.peaks) for f in found])
    table["density_km2"] = weight / table["area_km2"]
    table["cell_size_m"] = np.repeat([f.cell_size for f in found], [len(f.polygons) for f in found])
    keep = (weight > 0) & (weight >= min_weight) & (table.get("n_points", min_points) >= min_points)
    regions = gpd.GeoDataFrame(table, geometry=polygons, crs=crs)[keep]
    regions = regions.sort_values("weight", ascending=False, kind="stable", ignore_index=True)
    regions.insert(0, "region_id", np.arange(len(regions)))
    if len(regions):
        share = f"{regions.share.sum():.0%} of the weight"
        data.summary.say(f"Found {count_text(len(regions), 'region')}, with {share}.")
    elif (weight > 0).any():
        data.summary.say("No region is large enough.", "Lower {min_points} or {min_weight}.")
    elif method == "ndgc" and data.schema.about.weighted_by_time:
        data.summary.say(
            "No regions found: the trace has no stays that stand out.",
            "To count its fixes, give {weight:none}.",
        )
    else:
        advice = "Try a larger {cell_size}." if method == "ndgc" else "Try fewer {divisions}."
        data.summary.say("No regions found at this scale.", advice)
    return regions


def _by_area(prepared: PreparedInput, found: ProjectedRegions) -> Floats:
    pieces, label = patches_of(prepared.data.points, found.projection).cut(found.polygons)
    return sums(label, pieces.people, len(found.polygons))
