"""What the summary says of new zones: their balance, and their exceptions."""

import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Floats, Ints, rows_by_label, sums
from geogrid.base.units import amount_text, count_text, list_text
from geogrid.grid import kd_tree
from geogrid.model.areas import find_id
from geogrid.model.units import Units
from geogrid.planning import notes
from geogrid.planning.measure import Service, samples
from geogrid.planning.notes import site_names
from geogrid.planning.solution import Solution
from geogrid.planning.zones.problem import USUAL_TOLERANCE, ZoneProblem, Zoning
from geogrid.solvers.balanced.locations import Locations

# A smaller share of a zone's people, or a gap of a smaller share of its width, is not worth a note:
# every town has parks and railways.
_LARGE_GROUP, _WIDE_GAP = 0.05, 0.1


def describe(problem: ZoneProblem, zoning: Zoning, table: pd.DataFrame) -> None:
    """Add the figures of some zones, and their exceptions."""
    solution, service = zoning
    notes.say_sizes(problem, table)
    notes.say_distances(problem, service, table)
    notes.say_shapes_and_range(problem, table)
    if np.isfinite(problem.range) and len(problem.sites.xy):
        _say_beyond_every_site(problem, float(table.population.sum()))
    if problem.sites.capacity is None:
        _say_balance(problem, solution.label, table)
    notes.say_outside(problem, service, "areas" if problem.within else "boundary")
    if len(solution.heavy):
        _say_heavy(problem, solution, table)
    notes.say_split(problem, service, table)
    _say_odd_sites(problem, service, table)
    if problem.options.method == "connected":
        _say_bridged(problem, solution.label, table)


def _say_beyond_every_site(problem: ZoneProblem, total: float) -> None:
    demand = problem.demand
    if demand.patches and not problem.travel.table:
        people = Locations(*samples(problem, demand.patches, 1)[:2])
    else:
        people = demand.locations()
    nearest = problem.travel.to_nearest(people, problem.sites)
    beyond = float(people.weight @ (nearest > problem.range))
    problem.summary.say(
        f"{amount_text(beyond)} ({beyond / total:.1%}) are that far from every site.",
        "To plan for range, use {plan_coverage}.",
        beyond_every_site=beyond,
    )


def _say_balance(problem: ZoneProblem, label: Ints, table: pd.DataFrame) -> None:
    options, demand, summary = problem.options, problem.demand, problem.summary
    groups = table.population.groupby(table.get("parent", 0 * table.zone_id), dropna=False)
    worst = np.abs(off := (table.population / groups.transform("mean") - 1).to_numpy()).max()
    if problem.within:
        summary.say(f"Zones are within {amount_text(100 * worst)}% of their own area's mean.")
    has_usual = bool(demand.units or (problem.earlier and not options.capacity))
    if not (tolerance := options.tolerance or has_usual * USUAL_TOLERANCE):
        return
    is_met = bool(worst <= tolerance + 1e-7)
    summary.facts |= {"tolerance": tolerance, "within_tolerance": is_met}
    note = f"No plan was found within {100 * tolerance:g}%; this is the best."
    if is_met:
        return
    if problem.travel.table:
        summary.say(f"{note} Each row stays whole, and goes only to a site that the costs list.")
    elif demand.units:
        summary.say(f"{note} {_blocking_unit(problem, demand.units, label, off, table)}")
    else:
        advice = "To divide points, give a distance such as {spread:500m}."
        summary.say(note, "" if demand.is_divisible else advice)


def _blocking_unit(
    problem: ZoneProblem, units: Units, label: Ints, off: Floats, table: pd.DataFrame
) -> str:
    """Name the heaviest unit in the worst zone if it is too heavy, or else along its border."""
    graph, points = units.graph, problem.data.schema
    among = np.flatnonzero(label == (worst := np.abs(off).argmax()))
    if graph.weight[among].max() < table.population.mean():
        pairs, _ = graph.borders()
        on_border = pairs[(label[pairs] == worst).sum(axis=1) == 1].ravel()
        among = on_border if graph.weight[on_border].any() else among
    unit = among[graph.weight[among].argmax()]
    (lon,), (lat,) = problem.projection.inverse(units.inner[[unit]])
    column = find_id(points.rows) if points.areas is not None else None
    name = f" {column} {str(points.rows[column].iloc[units.row[unit]])[:60]}," if column else ""
    return (
        f"The unit that prevents balancing zone {table.zone_id[worst]} is{name} at"
        f" {lat:.5f}, {lon:.5f}, with {amount_text(graph.weight[unit])} people."
    )


def _say_heavy(problem: ZoneProblem, solution: Solution, table: pd.DataFrame) -> None:
    X, people = solution.locations.take(solution.heavy)
    lon, lat = problem.projection.inverse(X)
    zones = table.zone_id[solution.label[solution.heavy]].tolist()
    named = [
        f"{amount_text(n)} at {y:.5f}, {x:.5f} (zone {zone})"
        for n, y, x, zone in zip(people, lat, lon, zones)
    ]
    problem.summary.say(
        f"Locations with enough people for a zone get their own: {list_text(named, 5)}.",
        "To divide it, give a distance such as {spread:2km}.",
        heavy_zones=zones,
    )


def _say_odd_sites(problem: ZoneProblem, service: Service, table: pd.DataFrame) -> None:
    is_site = np.arange(len(table)) < len(problem.sites.xy)
    idle = is_site & (table.population == 0).to_numpy()
    elsewhere = is_site & ~shapely.intersects_xy(service.projected, *service.stations.xy.T)
    for rows, note, fact in (
        (elsewhere, "outside their own zone", "sites_outside_zone"),
        (idle, "with no load", "idle_sites"),
    ):
        if rows.any():
            text = f"Sites {note} ({rows.sum():,}): {list_text(site_names(table[rows]))}."
            problem.summary.say(text, **{fact: sorted(table.zone_id[rows].tolist())})


def _say_bridged(problem: ZoneProblem, label: Ints, table: pd.DataFrame) -> None:
    """Name the zones that have large groups of people on both sides of wide empty ground."""

    units, patches, zones = problem.demand.units, problem.demand.patches, set()
    if not units or not patches or (graph := units.graph).weight.all():
        return
    piece, group = (graph.pieces(own) for own in (label, np.where(graph.weight > 0, label, -1)))
    first = np.unique(group, return_index=True)[1]
    least = np.append(_LARGE_GROUP * table.population, np.inf)[label[first]]
    large = first[sums(group, graph.weight, len(first)) > least]
    corners = rows_by_label(group[patches.row].repeat(np.diff(patches.starts)), len(first))
    for unit in large[np.bincount(piece[large])[piece[large]] > 1]:
        others = group[large[(piece[large] == piece[unit]) & (large != unit)]]
        tree = kd_tree(patches.xy[np.concatenate([corners[other] for other in others])])
        wide = _WIDE_GAP * 1000 * np.sqrt(table.area_km2[label[unit]])
        if tree.query(patches.xy[corners[group[unit]]], distance_upper_bound=wide)[0].min() > wide:
            zones.add(int(table.zone_id[label[unit]]))
    if zones:
        problem.summary.say(
            f"{count_text(len(zones), 'zone')} ({list_text(sorted(zones))}) would fall apart"
            " without units where nobody lives.",
            "If those are water that no zone should cross, give the land as {boundary}.",
            bridged_zones=sorted(zones),
        )
