"""The zones of existing sites, where a table of costs replaces the straight line."""

import numpy as np
import pandas as pd

from geogrid.base import progress
from geogrid.base.errors import InputError
from geogrid.base.units import amount_text
from geogrid.model.travel import Travel
from geogrid.planning.draw.ground import with_empty_units
from geogrid.planning.solution import Solution
from geogrid.planning.zones.problem import USUAL_TOLERANCE, ZoneProblem
from geogrid.solvers.covering.even import even_loads
from geogrid.solvers.covering.matching import Matching


def solve_by_costs(problem: ZoneProblem) -> Solution:
    """Equal loads, or loads within the capacities, at the least sum of squared costs."""
    progress.report("Sharing out the people")
    demand, travel, sites = problem.demand, _reaching_everyone(problem), problem.sites
    X, weight = demand.locations()
    sites = sites._replace(range=np.full(len(sites.xy), np.inf))
    stations = travel.site_arrays(sites, demand.room(sites.capacities))
    people = travel.demand_arrays(X, demand.scaled(weight), float(np.median(stations.reach)))
    stations, label = stations.for_people(people), np.empty(len(X), np.int64)
    if sites.capacity is None:
        tolerance = problem.options.tolerance or USUAL_TOLERANCE
        label[people.row] = even_loads(people, stations, tolerance)
    else:
        label[people.row] = Matching.best(people, stations, int(people.weight.sum())).station
    if (label < 0).any():
        held, total = amount_text(weight[label >= 0].sum()), amount_text(demand.total)
        raise InputError(
            f"The best plan found fits only {held} of {total} people into the sites' capacities."
            " Raise those, or list more pairs in the costs.",
            "To see who is left out, use {plan_coverage}.",
        )
    return Solution.of_units(demand, with_empty_units(demand, label), sites.capacities)


def _reaching_everyone(problem: ZoneProblem) -> Travel:
    """Zones leave no gap, so people with no cost at all go as their nearest neighbours do."""
    from scipy.spatial import KDTree

    table, weight = problem.travel.table, problem.demand.locations().weight
    assert table
    has_cost = np.bincount(table.by_location.location, minlength=len(weight)) > 0
    if 2 * (reached := weight[has_cost].sum()) < weight.sum():
        raise InputError(
            f"The costs lead only {amount_text(reached)} of {amount_text(weight.sum())} people to"
            " a site, but zones are for everyone.",
            "List more pairs, or use {plan_coverage}.",
        )
    listed, lacking = np.flatnonzero(has_cost), np.flatnonzero(~has_cost)
    nearest = listed[KDTree(table.xy[listed]).query(table.xy[lacking])[1]]
    borrowed = pd.DataFrame({"own": lacking, "location": nearest}).merge(table.by_location)
    pairs = pd.concat([table.by_location, borrowed.assign(location=borrowed.pop("own"))])
    return problem.travel._replace(table=table._replace(by_location=pairs))
