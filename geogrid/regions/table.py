"""Regions in the plane to the result: polygons in the input's CRS, and what each holds."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Floats, Ints, Mask, Shapes, significant, sums
from geogrid.base.units import count_text
from geogrid.dataset.binning import patches_of
from geogrid.dataset.chunks import Dataset
from geogrid.dataset.inputs import PreparedInput
from geogrid.model import tally
from geogrid.options.density import RegionOptions
from geogrid.polygons.edges import add_vertices_near
from geogrid.polygons.reproject import metres_per_unit, unproject
from geogrid.regions.projected import ProjectedRegions
from geogrid.regions.rhythm import rhythms
from geogrid.regions.stays import as_visits
from geogrid.regions.suppression import may_be_shown
from geogrid.results.kinds import as_int_if_whole
from geogrid.results.privacy import say_left_out, shares_in, tree_of
from geogrid.results.verify import require, require_sound

# In metres, the most that an edge moves when it is reprojected.
_TOLERANCE = 0.01


def regions_table(
    prepared: PreparedInput, found: list[ProjectedRegions], options: RegionOptions
) -> gpd.GeoDataFrame:
    """Count the input in the regions, and rank those that are large enough."""
    data, level = prepared.data, np.concatenate([f.level for f in found])
    min_points, min_people = options.min_points or 1, options.min_people or 0
    method, levels = options.method, options.levels
    most = [min(f.tolerance, _TOLERANCE) for f in found]
    drawn = [unproject(f.polygons, f.projection, data.crs, m, f.near) for f, m in zip(found, most)]
    polygons = np.concatenate(drawn)
    table = pd.DataFrame(index=range(len(polygons)))
    if data.has_areas:
        weight = _by_area(data, found[0], level)
    else:
        tolerance = 2 * _TOLERANCE / metres_per_unit(data.crs)
        polygons, n_points, weight = _by_point(data, polygons, level, tolerance)
        table["n_points"] = as_int_if_whole(n_points)
    table["weight"] = as_int_if_whole(weight)
    table["share"] = significant(weight / prepared.total, 11)
    table["area_km2"] = np.concatenate([shapely.area(f.polygons) for f in found]) / 1e6
    table["peak_lon"], table["peak_lat"] = np.hstack([f.projection.inverse(f.peaks) for f in found])
    table["density_km2"] = significant(weight / table["area_km2"].to_numpy(), 11)
    table["area_km2"] = significant(table["area_km2"].to_numpy(), 11)
    table["cell_size_m"] = np.concatenate([f.cell_sizes for f in found])
    table = table.join(rhythms(prepared, polygons, level))
    keep = (weight > 0) & (weight >= options.min_weight)
    keep = is_large = keep & np.asarray(table.get("n_points", min_points) >= min_points)
    firsts = np.cumsum([0, *(len(f.parent) for f in found)])
    parents = [np.where(f.parent < 0, -1, f.parent + n) for f, n in zip(found, firsts)]
    parent = np.concatenate(parents)
    if shares := shares_in(prepared, polygons, level, min_people):
        table["n_people"] = shares.n_people(len(table))
    if shares and min_people:
        allowed = _stays_hide_people(prepared, polygons, level, options)
        shown = keep & may_be_shown(shares, min_people, polygons, weight, parent, allowed)
        holder, level = tree_of(parent, shown)
        # Weight is lost only if no region that is shown holds it, around or within.
        lost = (weight - sums(np.where(keep, parent, -1), weight, len(weight))) * (holder < 0)
        say_left_out(lost[keep & ~shown], "region", prepared.unit, min_people, data.summary)
        keep, parent = shown, holder
        # The densest spot of a region is often one person's home.
        table = table.drop(columns=["peak_lon", "peak_lat"]).assign(min_people=min_people)
    order = np.flatnonzero(keep)[np.lexsort((-weight[keep], level[keep]))]
    ids = np.full(len(table) + 1, -1)
    ids[order] = np.arange(len(order))
    table.insert(0, "region_id", ids[:-1])
    if levels:
        table["level"], table["parent_id"] = level, ids[parent]
    regions = gpd.GeoDataFrame(table, geometry=polygons, crs=data.crs).iloc[order]
    require_sound(regions, "weight")
    in_levels = regions["share"].groupby(level[order]).sum()
    require(in_levels <= 1.001, "the regions of one level hold more than the input")
    coarser = "Try a larger {cell_size}" if method == "ndgc" else "Try fewer {divisions}"
    coarser += " in place of {levels}." if levels else "."
    if len(regions):
        share = f"{regions.share[level[order] == 0].sum():.0%} of the {prepared.unit}"
        tree = f" on {count_text(level[order].max() + 1, 'level')}" if levels else ""
        data.summary.say(f"Found {count_text(len(regions), 'region')}{tree}, with {share}.")
        if (
            len(regions) == 1
            and regions.share.iloc[0] > 0.9
            and not (options.area or options.share)
        ):
            data.summary.say("No valley divides it.", "For its densest ground, give {share:50%}.")
    elif min_people and is_large.any():
        data.summary.say("No region has enough people.", coarser)
    elif (weight > 0).any():
        data.summary.say("No region is large enough.", "Lower {min_points} or {min_weight}.")
    elif options.area or options.share:
        pass  # Hot spots and home ranges have given their own reason.
    elif method == "ndgc" and prepared.timing:
        note = "No regions found: the trace has no stays that stand out."
        data.summary.say(note, "To count its fixes, give {weight:none}.")
    else:
        data.summary.say("No regions found at this scale.", coarser)
    return regions.reset_index(drop=True)


def _stays_hide_people(
    prepared: PreparedInput, polygons: Shapes, level: Ints, options: RegionOptions
) -> Mask:
    """Where regions are made of stays, those who only pass through must not hide who stayed."""
    if not prepared.timing or options.method != "ndgc" or options.area or options.share:
        return np.ones(len(polygons), bool)
    stays, least = prepared._replace(data=as_visits(prepared, options)[0]), options.min_people or 0
    shares = shares_in(stays, polygons, level, least)
    assert shares
    return shares.hide(least, sums(shares.row, shares.amount, len(polygons)))


def _by_point(
    data: Dataset, polygons: Shapes, level: Ints, tolerance: float
) -> tuple[Shapes, Floats, Floats]:
    n_points, weight = np.zeros((2, len(polygons)))
    near = [np.empty((0, 2))]
    for rows in level == np.unique(level)[:, None]:
        counts = tally.count(data, polygons[rows], tolerance=tolerance)
        n_points[rows], weight[rows] = counts.n_points[:-1], counts.weight[:-1]
        near.append(counts.near)
    # So that writing the result in another CRS moves no point across a border.
    return add_vertices_near(polygons, np.vstack(near), tolerance), n_points, weight


def _by_area(data: Dataset, found: ProjectedRegions, level: Ints) -> Floats:
    patches, weight = patches_of(data.points, found.projection), np.zeros(len(level))
    for rows in level == np.unique(level)[:, None]:
        pieces, label = patches.cut(found.polygons[rows])
        weight[rows] = sums(label, pieces.people, rows.sum())
    return weight
