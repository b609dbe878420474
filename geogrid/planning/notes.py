"""What the summary says of any plan. Each table is in the order of the stations."""

import numpy as np
import pandas as pd
import shapely

from geogrid.base.units import amount_text, count_text, length_text, list_text
from geogrid.model.sites import name_column
from geogrid.planning.measure import Service
from geogrid.planning.problem import Problem


def say_sizes(problem: Problem, table: pd.DataFrame) -> None:
    """Give the number of zones and their populations."""
    total, worst = float(table.population.sum()), float(table.deviation_pct.abs().max())
    used = table[table.deviation_pct.notna()]
    least, most = amount_text(used.population.min()), amount_text(used.population.max())
    each = f"{least} each" if least == most else f"{least} to {most} each"
    if problem.sites.capacity is not None:
        each += f", using up to {used.utilisation_pct.max():.4g}% of a capacity"
    elif least != most:
        each += f", within {amount_text(worst)}% of the mean"
    zones = count_text(len(used), "zone") + " in use" * (len(used) < len(table))
    facts = {"n_zones": len(table), "population": total, "worst_deviation_pct": worst}
    problem.summary.say(f"{zones} for {amount_text(total)} people: {each}.", **facts)


def say_distances(problem: Problem, service: Service, table: pd.DataFrame) -> None:
    """Give the distances, and any costs, of those who have a station."""
    counts, total, costs = service.counts, service.population.sum() or 1, problem.travel.table
    if costs and (reached := table.population - table.out_of_reach).any():
        mean = float((table.mean_cost * reached).sum() / reached.sum())
        most = float(table.max_cost.max())
        note = f"Cost to the station, in {costs.name}: mean {amount_text(mean)}, most"
        problem.summary.say(f"{note} {amount_text(most)}.", mean_cost=mean, max_cost=most)
    if costs and (lacking := float(table.out_of_reach.sum())):
        problem.summary.say(
            f"{amount_text(lacking)} people ({lacking / total:.1%}) have no cost to their station."
            " They count in its population, but not in its mean cost.",
            out_of_reach=lacking,
        )
    mean, rms = counts.metres.sum() / total, np.sqrt(counts.squares.sum() / total)
    farthest = counts.farthest[counts.weight > 0].max(initial=0)
    problem.summary.say(
        f"{'Straight distance' if costs else 'Distance'} to the station: mean {length_text(mean)},"
        f" RMS {length_text(rms)}, most {length_text(farthest)}.",
        mean_distance_m=float(mean),
        rms_distance_m=float(rms),
        max_distance_m=float(farthest),
    )


def say_shapes_and_range(problem: Problem, table: pd.DataFrame) -> None:
    """Give the mean compactness, and the people beyond a range."""
    shape = float(table.compactness[table.deviation_pct.notna()].mean())
    problem.summary.say(f"Mean compactness (Polsby-Popper): {shape:.2f}.", mean_compactness=shape)
    if np.isfinite(problem.range):
        beyond, total = float(table.beyond_range.sum()), table.population.sum()
        far = f"a cost of {problem.range:g}" if problem.travel.table else length_text(problem.range)
        who = f"{amount_text(beyond)} people ({beyond / total:.1%})"
        problem.summary.say(f"{who} are more than {far} from their station.", beyond_range=beyond)


def say_outside(problem: Problem, service: Service, edge: str) -> None:
    """Count the people whom no zone holds."""
    outside = float(service.counts.weight[-1])
    if outside > 1e-6 * problem.prepared.total or service.counts.n_points[-1]:
        note = f"{amount_text(outside)} people are outside the {edge}, and in no zone."
        problem.summary.say(note, outside=outside)


def say_split(problem: Problem, service: Service, table: pd.DataFrame) -> None:
    """Name the zones that are in several parts."""
    if len(split := table[shapely.get_num_geometries(service.projected) > 1]):
        note = f"In several parts ({len(split):,}): {list_text(site_names(split))}."
        problem.summary.say(note, multipart_zones=len(split))


def site_names(table: pd.DataFrame) -> list[str]:
    """Some rows as the summary names them."""
    table = table.sort_values("zone_id")
    column = name_column(table)
    if column is None:
        return [f"zone {zone}" for zone in table.zone_id]
    return [f"{name} (zone {zone})" for name, zone in zip(table[column], table.zone_id)]
