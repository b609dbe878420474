"""What the summary says of some zones."""

import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Floats, Ints, floats, rows_by_label, sums
from geogrid.base.summary import Summary
from geogrid.base.units import amount_text, count_text, length_text, list_text
from geogrid.earth.crs import geocentric, ground_distance
from geogrid.model.areas import find_id
from geogrid.planning.measure import say_distances, site_names
from geogrid.planning.zones.connected import InUnits
from geogrid.planning.zones.people import OverAreas
from geogrid.planning.zones.problem import Zoning, ZoningProblem
from geogrid.planning.zones.request import USUAL_TOLERANCE

# A smaller share of a zone's people, or a gap of a smaller share of its width, is not worth a note:
# every town has parks and railways.
_LARGE_GROUP, _WIDE_GAP = 0.05, 0.1


def describe(table: pd.DataFrame, zoning: Zoning, problem: ZoningProblem) -> None:
    """Add the figures of some zones, and their exceptions. The table is in the plan's order."""
    _say_figures(table, zoning, problem)
    _say_balance(table, zoning, problem)
    _say_exceptions(table, zoning, problem)
    if isinstance(problem.people, InUnits):
        _say_bridged(table, zoning.plan.label, problem.people, problem.prepared.data.summary)


def _say_bridged(table: pd.DataFrame, label: Ints, people: InUnits, summary: Summary) -> None:
    """Name the zones that have large groups of people on both sides of wide empty ground."""
    from scipy.spatial import KDTree

    graph, zones = people.units.graph, set()
    if graph.weight.all() or not isinstance(people.everyone, OverAreas):
        return
    piece, group = (graph.pieces(own) for own in (label, np.where(graph.weight > 0, label, -1)))
    first = np.unique(group, return_index=True)[1]
    least = np.append(_LARGE_GROUP * table.population, np.inf)[label[first]]
    large, patches = first[sums(group, graph.weight, len(first)) > least], people.everyone.patches
    corners = rows_by_label(group[patches.row].repeat(np.diff(patches.starts)), len(first))
    for unit in large[np.bincount(piece[large])[piece[large]] > 1]:
        others = group[large[(piece[large] == piece[unit]) & (large != unit)]]
        tree = KDTree(patches.xy[np.concatenate([corners[other] for other in others])])
        wide = _WIDE_GAP * 1000 * np.sqrt(table.area_km2[label[unit]])
        if tree.query(patches.xy[corners[group[unit]]], distance_upper_bound=wide)[0].min() > wide:
            zones.add(int(table.zone_id[label[unit]]))
    if zones:
        summary.say(
            f"{count_text(len(zones), 'zone')} ({list_text(sorted(zones))}) would fall apart"
            " without units where nobody lives.",
            "If those are water that no zone should cross, give the land as {boundary}.",
            bridged_zones=sorted(zones),
        )


def _say_balance(table: pd.DataFrame, zoning: Zoning, problem: ZoningProblem) -> None:
    request, people, summary = problem.request, problem.people, problem.prepared.data.summary
    if request.method == "given":
        return
    mean = table.population.groupby(table.get("parent", 0 * table.zone_id), dropna=False).transform(
        "mean"
    )
    off = np.abs(signed := (table.population / mean - 1).to_numpy())
    if problem.sites.capacity is not None:
        return
    if "parent" in table:
        summary.say(f"Zones are within {amount_text(100 * off.max())}% of their own area's mean.")
    has_usual = isinstance(people, InUnits) or (
        problem.previous is not None and not request.capacity
    )
    if not (tolerance := request.tolerance or has_usual * USUAL_TOLERANCE):
        return
    summary.facts |= {
        "tolerance": tolerance,
        "within_tolerance": bool(off.max() <= tolerance + 1e-7),
    }
    if off.max() <= tolerance + 1e-7:
        return
    note = f"No plan was found within {100 * tolerance:g}%; this is the best."
    if isinstance(people, InUnits):
        summary.say(f"{note} {_in_the_way(people, zoning, problem, signed, table)}")
    else:
        summary.say(
            note,
            "" if people.divisible else "To divide points, give a distance such as {spread:500m}.",
        )


def _in_the_way(
    people: InUnits, zoning: Zoning, problem: ZoningProblem, off: Floats, table: pd.DataFrame
) -> str:
    """Name the heaviest unit in the worst zone if it is too heavy, or else along its border."""
    graph, label, points = people.units.graph, zoning.plan.label, problem.prepared.data.schema
    units = np.flatnonzero(label == (worst := np.abs(off).argmax()))
    if graph.weight[units].max() < table.population.mean():
        pairs, _ = graph.borders()
        on_border = pairs[(label[pairs] == worst).sum(axis=1) == 1].ravel()
        units = on_border if graph.weight[on_border].any() else units
    unit = units[graph.weight[units].argmax()]
    (lon,), (lat,) = problem.projection.inverse(people.units.inner[[unit]])
    column = find_id(points.rows) if points.areas is not None else None
    name = (
        f" {column} {str(points.rows[column].iloc[people.units.row[unit]])[:60]}," if column else ""
    )
    return (
        f"The unit that prevents balancing zone {table.zone_id[worst]} is{name} at"
        f" {lat:.5f}, {lon:.5f}, with {amount_text(graph.weight[unit])} people."
    )


def _say_figures(table: pd.DataFrame, zoning: Zoning, problem: ZoningProblem) -> None:
    summary, counts = problem.prepared.data.summary, zoning.counts
    total, worst = float(table.population.sum()), float(table.deviation_pct.abs().max())
    every, table = table, table[table.deviation_pct.notna()]
    least, most = amount_text(table.population.min()), amount_text(table.population.max())
    each = f"{least} each" if least == most else f"{least} to {most} each"
    if problem.sites.capacity is not None:
        each += f", using up to {table.utilisation_pct.max():.4g}% of a capacity"
    elif least != most:
        each += f", within {amount_text(worst)}% of the mean"
    zones = count_text(len(table), "zone") + " in use" * (len(table) < len(every))
    summary.say(
        f"{zones} for {amount_text(total)} people: {each}.",
        n_zones=len(every),
        population=total,
        worst_deviation_pct=worst,
    )
    if len(empty := every.drop(table.index)) and problem.request.method == "given":
        summary.say(
            f"With nobody or nearly nobody, and left out of these figures ({len(empty):,}):"
            f" {list_text(site_names(empty))}.",
            empty_zones=sorted(empty.zone_id.tolist()),
        )
    say_distances(counts, summary)
    shape = float(table.compactness.mean())
    summary.say(f"Mean compactness (Polsby-Popper): {shape:.2f}.", mean_compactness=shape)
    if problem.request.range:
        beyond = float(counts.beyond.sum())
        summary.say(
            f"{amount_text(beyond)} people ({beyond / total:.1%}) are more than"
            f" {length_text(problem.request.range)} from their station.",
            beyond_range=beyond,
        )
        if len(problem.sites.xy):
            _say_beyond_every_site(problem, problem.request.range, total)


def _say_beyond_every_site(problem: ZoningProblem, metres: float, total: float) -> None:
    from scipy.spatial import KDTree

    people = problem.people
    if isinstance(people := getattr(people, "everyone", people), OverAreas):
        X, weight, _ = problem.counter.samples(people.patches, 1)
    else:
        X, weight = people.locations(1)
    xyz = geocentric(*problem.projection.rough_inverse(X))
    sites = geocentric(*map(floats, problem.sites.lonlat.T))
    beyond = float(weight @ (ground_distance(xyz, sites[KDTree(sites).query(xyz)[1]]) > metres))
    problem.prepared.data.summary.say(
        f"{amount_text(beyond)} ({beyond / total:.1%}) are that far from every site.",
        "To plan for range, use {plan_coverage}.",
        beyond_every_site=beyond,
    )


def _say_exceptions(table: pd.DataFrame, zoning: Zoning, problem: ZoningProblem) -> None:
    summary, plan = problem.prepared.data.summary, zoning.plan
    outside = float(zoning.counts.weight[-1])
    if outside > 1e-6 * problem.prepared.total or zoning.counts.n_points[-1]:
        edge = "areas" if problem.request.method == "given" or "parent" in table else "boundary"
        note = f"{amount_text(outside)} people are outside the {edge}, and in no zone."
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
    if len(split := table[shapely.get_num_geometries(zoning.projected) > 1]):
        note = f"In several parts ({len(split):,}): {list_text(site_names(split))}."
        summary.say(note, multipart_zones=len(split))
    is_site = np.arange(len(table)) < len(problem.sites.xy)
    idle = is_site & (table.population == 0).to_numpy()
    elsewhere = is_site & ~shapely.intersects_xy(zoning.projected, *zoning.xy.T)
    for rows, note, fact in (
        (elsewhere, "outside their own zone", "sites_outside_zone"),
        (idle, "with no load", "idle_sites"),
    ):
        if rows.any():
            summary.say(
                f"Sites {note} ({rows.sum():,}): {list_text(site_names(table[rows]))}.",
                **{fact: sorted(table.zone_id[rows].tolist())},
            )
