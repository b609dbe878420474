"""The first step of all planning: from an input and a job's options to its problem."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Shapes
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.dataset.chunks import Dataset
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.projection import Projection
from geogrid.model import costs
from geogrid.model.cost_file import CostFile
from geogrid.model.demand import Demand
from geogrid.model.gathering import gather, in_units
from geogrid.model.overlay import checked_columns
from geogrid.model.sampling import Fineness, sample
from geogrid.model.sites import NO_SITES, Sites
from geogrid.model.study_area import Boundary, padded_hull
from geogrid.model.travel import CostTable, Travel
from geogrid.options.planning import PlanOptions


@dataclass(frozen=True)
class Problem:
    """What stays the same from one solution to the next.

    Attributes
    ----------
    sites, candidates
        The stations that exist, and the places where new ones may stand.
    boundary, area
        The outline that the user gave, if any; and the ground that polygons may cover.
    spread, summed
        The radius over which points are spread, and the input's other columns to total.
    range
        The distance or cost beyond which people are counted apart.
    stations_inside
        Whether a new station must stand inside its own polygon.
    """

    prepared: PreparedInput
    demand: Demand
    travel: Travel
    sites: Sites
    boundary: Boundary | None
    area: shapely.Geometry
    spread: float | None
    summed: list[str]
    candidates: Sites = NO_SITES
    range: float = np.inf
    stations_inside: bool = True

    @property
    def data(self) -> Dataset:
        """The input."""
        return self.prepared.data

    @property
    def summary(self) -> Summary:
        """The job's own summary."""
        return self.prepared.data.summary

    @property
    def projection(self) -> Projection:
        """The plane that the work is done in."""
        return self.travel.projection


def prepare(
    prepared: PreparedInput,
    options: PlanOptions,
    boundary: Boundary | None = None,
    sites: Sites = NO_SITES,
    fineness: Fineness | None = None,
) -> Problem:
    """Gather the people inside a boundary: all as they are, or a sample of some fineness."""
    given, projection = options.given(), prepared.projection
    summed, spread = checked_columns(prepared.data, given.get("sum")), given.get("spread")
    if options.costs is not None and not prepared.data.in_memory:
        raise InputError("has rows for each person, so it needs an input in memory.", about="costs")
    if fineness:
        demand, area = sample(prepared, boundary, spread, fineness), shapely.Polygon()
    else:
        demand = gather(prepared, boundary, spread)
        hull = np.vstack([demand.hull, sites.xy])
        area = boundary.around(demand.positions) if boundary else padded_hull(hull, projection)
    return Problem(prepared, demand, Travel(projection), sites, boundary, area, spread, summed)


P = TypeVar("P", bound=Problem)


def with_units(problem: P, boundary: Boundary | None, areas: Shapes | None = None) -> P:
    """The same problem in whole units. Those made from points or pixels lie in one area each."""
    areas = np.array([problem.area]) if areas is None else areas[~shapely.is_empty(areas)]
    demand = in_units(problem.demand, problem.prepared, boundary, areas)
    return replace(problem, demand=demand)


def with_costs(
    problem: P, file: CostFile, id_column: str | None, ids: dict[str, pd.Series] | None = None
) -> P:
    """The same problem with a table of costs in place of the straight line.

    The stations' ``ids`` are by default those of the sites and the candidates.
    """
    sites, data, demand = problem.sites, problem.data, problem.demand
    numbers = len(sites.xy) + np.arange(len(problem.candidates.xy))
    candidates = problem.candidates._replace(number=numbers)
    ids = ids or {
        what: costs.ids_in(own.rows, id_column, what).set_axis(own.number)
        for what, own in (("sites", sites), ("candidates", candidates))
        if len(own.xy)
    }
    people = costs.ids_in(data.points.rows, id_column)
    costs.require_used(id_column, [people, *ids.values()])
    key, by_key = costs.join_costs(file, people, ids, problem.summary)
    table = CostTable(file.columns["cost"], key, by_key, demand.locations().X, pd.DataFrame())
    if demand.units:  # Only solvers need more than the input's rows.
        costs.require_distinct(pd.concat(ids.values()))
        residents = costs.residents(problem.prepared, demand)
        pairs = costs.by_location(by_key, key, residents, problem.summary)
        table = table._replace(by_location=pairs)
        costs.say_if_unrelated(table, np.vstack([sites.xy, candidates.xy]), problem.summary)
    return replace(problem, candidates=candidates, travel=Travel(problem.projection, table))
