"""The table of zones, and what the summary says of them."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.units import amount_text, count_text, length_text, list_text
from geogrid.readers.table.names import normalise_name
from geogrid.results.kinds import as_int_if_whole
from geogrid.zones.problem import Zoning, ZoningProblem


def tabulate(zoning: Zoning, problem: ZoningProblem) -> gpd.GeoDataFrame:
    """A row for each zone: the sites' in their own order, then new ones from north to south."""
    plan, counts, sites = zoning.plan, zoning.counts, problem.sites
    population, k = counts.weight[:-1], len(plan.load)
    table = pd.DataFrame({"population": as_int_if_whole(population)})
    if problem.people.are_points:
        table["n_points"] = as_int_if_whole(counts.n_points[:-1])
    table["deviation_pct"] = 100 * (population / population.mean() - 1)
    table["area_km2"] = shapely.area(zoning.projected) / 1e6
    table["station_lon"], table["station_lat"] = zoning.lonlat.T
    table["mean_distance_m"] = counts.metres[:-1] / np.maximum(population, 1e-300)
    table["max_distance_m"] = counts.farthest[:-1]
    if np.isfinite(plan.capacity).any():
        known = np.isfinite(plan.capacity)
        table["capacity"] = (
            as_int_if_whole(plan.capacity)
            if known.all()
            else np.where(known, plan.capacity, np.nan)
        )
        table["utilisation_pct"] = 100 * population / np.maximum(table["capacity"], 1e-300)
    if problem.request.range:
        table["beyond_range"] = as_int_if_whole(counts.beyond[:-1])
    if len(sites.xy):
        table["existing"] = np.arange(k) < len(sites.xy)
        taken = {*table.columns, "zone_id", "geometry"}
        own = sites.rows.rename(
            columns=lambda name: f"site_{name}" if str(name).lower() in taken else name
        )
        # New stations have no such values, which would turn whole numbers into floats.
        own = own.astype(
            {name: "Int64" for name in own if own[name].dtype.kind == "i" and k > len(own)}
        )
        table = table.join(own.reset_index(drop=True))
    new = np.arange(len(sites.xy), k)
    order = np.append(
        np.argsort(sites.rows.index),
        new[np.lexsort((zoning.xy[new, 0], -zoning.xy[new, 1].round()))],
    ).astype(int)
    zone_id = np.argsort(order)
    table.insert(0, "zone_id", zone_id)
    _say_figures(table, zoning, problem)
    _say_exceptions(table, zoning, problem)
    zones = gpd.GeoDataFrame(table, geometry=zoning.polygons, crs=problem.prepared.data.crs)
    return zones.iloc[order].reset_index(drop=True)


def _say_figures(table: pd.DataFrame, zoning: Zoning, problem: ZoningProblem) -> None:
    summary, counts = problem.prepared.data.summary, zoning.counts
    total, worst = float(table.population.sum()), float(table.deviation_pct.abs().max())
    least, most = amount_text(table.population.min()), amount_text(table.population.max())
    each = f"{least} each" if least == most else f"{least} to {most} each"
    if problem.sites.capacity is not None:
        each += f", using up to {table.utilisation_pct.max():.4g}% of a capacity"
    elif least != most:
        each += f", within {amount_text(worst)}% of the mean"
    summary.say(
        f"{count_text(len(table), 'zone')} for {amount_text(total)} people: {each}.",
        n_zones=len(table),
        population=total,
        worst_deviation_pct=worst,
    )
    mean, rms = counts.metres.sum() / total, np.sqrt(counts.squares.sum() / total)
    farthest = counts.farthest.max()
    summary.say(
        f"Distance to the station: mean {length_text(mean)}, RMS {length_text(rms)}, most"
        f" {length_text(farthest)}.",
        mean_distance_m=float(mean),
        rms_distance_m=float(rms),
        max_distance_m=float(farthest),
    )
    if problem.request.range:
        beyond = float(counts.beyond.sum())
        summary.say(
            f"{amount_text(beyond)} people ({beyond / total:.1%}) are more than"
            f" {length_text(problem.request.range)} from their station.",
            beyond_range=beyond,
        )


def _say_exceptions(table: pd.DataFrame, zoning: Zoning, problem: ZoningProblem) -> None:
    summary, plan = problem.prepared.data.summary, zoning.plan
    outside = float(zoning.counts.weight[-1])
    if outside > 1e-6 * problem.prepared.total or zoning.counts.n_points[-1]:
        note = f"{amount_text(outside)} people are outside the boundary, and in no zone."
        summary.say(note, outside=outside)
    if len(plan.heavy):
        lon, lat = problem.projection.inverse(plan.locations.X[plan.heavy])
        places = zip(
            plan.locations.weight[plan.heavy], lat, lon, table.zone_id[plan.label[plan.heavy]]
        )
        named = [f"{amount_text(n)} at {y:.5f}, {x:.5f} (zone {zone})" for n, y, x, zone in places]
        summary.say(
            f"Locations with enough people for a zone get their own: {list_text(named, 5)}.",
            "To divide it, give a distance such as {spread:2km}.",
            heavy_zones=table.zone_id[plan.label[plan.heavy]].tolist(),
        )
    if split := sorted(table.zone_id[shapely.get_num_geometries(zoning.projected) > 1]):
        which = f"Zone {split[0]} is" if len(split) == 1 else f"Zones {list_text(split)} are"
        summary.say(f"{which} in several parts.", multipart_zones=len(split))
    is_site = np.arange(len(table)) < len(problem.sites.xy)
    idle = is_site & (table.population == 0).to_numpy()
    elsewhere = is_site & ~shapely.intersects_xy(zoning.projected, *zoning.xy.T)
    for rows, note, fact in (
        (elsewhere, "outside their own zone", "sites_outside_zone"),
        (idle, "with no load", "idle_sites"),
    ):
        if rows.any():
            summary.say(
                f"Sites {note} ({rows.sum():,}): {list_text(_names(table[rows]))}.",
                **{fact: sorted(table.zone_id[rows].tolist())},
            )


def _names(table: pd.DataFrame) -> list[str]:
    table = table.sort_values("zone_id")
    usual = ("name", "sitename", "site", "siteid", "id")
    column = next((name for name in table if normalise_name(name) in usual), None)
    if column is None:
        return [f"zone {zone}" for zone in table.zone_id]
    return [f"{name} (zone {zone})" for name, zone in zip(table[column], table.zone_id)]
