"""From the options of `plan_coverage` to its problem: the people, the sites and the candidates."""

from dataclasses import replace

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats
from geogrid.base.errors import InputError
from geogrid.base.units import count_text
from geogrid.dataset.inputs import PreparedInput
from geogrid.dataset.outliers import say_outliers
from geogrid.grid import kd_tree
from geogrid.model import costs
from geogrid.model.cost_file import CostFile, Ids
from geogrid.model.sampling import Fineness
from geogrid.model.site_columns import SiteColumns
from geogrid.model.sites import Sites
from geogrid.model.study_area import Boundary
from geogrid.model.thinning import SAME_LOCATION
from geogrid.options.planning import StationOptions
from geogrid.planning.problem import Problem, prepare, with_costs, with_units
from geogrid.polygons.locate import first_holder


def prepare_coverage(prepared: PreparedInput, options: StationOptions, *, adds: bool) -> Problem:
    """Read the other inputs, and gather the people. A plan that ``adds`` has candidates."""
    has_costs = options.costs is not None
    roles = ("range", "capacity", *["status"] * (options.sites is not None))
    columns = SiteColumns.of(options.site_columns, roles, has_costs=has_costs)
    if (edge := Boundary.read(options.boundary, prepared)) is None:
        say_outliers(prepared)
    # With costs and no range, every pair that is listed is in reach.
    reach, capacity = options.range or (np.inf if has_costs else np.nan), options.capacity or np.inf
    usual = {"range": reach, "capacity": options.capacity}
    sites = Sites.read(options.sites, prepared, columns, usual)
    given = Sites.read(options.candidates, prepared, columns, usual, "candidates")
    columns.require_all_seen()
    anywhere = adds and options.candidates is None
    if np.isnan(ranges := np.concatenate([sites.range, given.range, [reach] * anywhere])).any():
        raise InputError("The stations' range is missing.", "Give {range:5km}.")
    if not anywhere:
        _refuse_unused(options, [own for own in (sites, given) if len(own.xy)])
    if has_costs:
        problem = with_units(prepare(prepared, options, edge, sites), edge)
        file = CostFile.read(options.costs, options.cost_columns)
        given = _listed_people(problem, file, options.id_column) if anywhere else given
    else:
        typical = max(float(reach if anywhere else np.median(ranges)), 1.0)
        room = _small_capacity(np.concatenate([sites.capacities, given.capacities, [capacity]]))
        problem = prepare(prepared, options, edge, sites, Fineness(typical, room))
        given = _inhabited_places(problem) if anywhere else given
    if anywhere:
        n = len(given.xy)
        given = given._replace(capacity=np.full(n, capacity), range=np.full(n, reach))
    problem = replace(problem, candidates=_usable(problem, given, is_given=not anywhere))
    return with_costs(problem, file, options.id_column) if has_costs else problem


def _refuse_unused(options: StationOptions, stations: list[Sites]) -> None:
    for role, value in (("range", options.range), ("capacity", options.capacity)):
        if value and all(role in own.overruled for own in stations):
            raise InputError(
                f"has no effect, since every station has its own {role} in a column.",
                "To use it in place of those, add {site_columns}.",
                about=role,
                site_columns=f"{role}=none",
            )


def _small_capacity(capacities: Floats) -> float:
    limited = capacities[np.isfinite(capacities) & (capacities > 0)]
    return float(np.quantile(limited, 0.1)) if len(limited) else np.inf


def _inhabited_places(problem: Problem) -> Sites:
    demand = problem.demand
    xy = demand.xy if demand.is_inhabited is None else demand.xy[demand.is_inhabited]
    places = Sites.at(xy, np.column_stack(problem.projection.rough_inverse(xy)))
    return places._replace(rows=pd.DataFrame(index=range(len(xy))))


def _listed_people(problem: Problem, file: CostFile, id_column: str | None) -> Sites:
    """The places where people live, as candidates that have those people's ids."""
    demand, ids = problem.demand, costs.ids_in(problem.data.points.rows, id_column)
    assert demand.units
    found = costs.residents(problem.prepared, demand)
    found = found.assign(id=ids.array[found.row]).sort_values("id").drop_duplicates("location")
    own = Ids.of(found.id)
    is_listed = np.append(own.among(file.destinations) >= 0, False)[own.code]
    # Ids such as 1, 2 and 3 match by chance, so a few that do show nothing.
    if 2 * is_listed.sum() < len(found):
        raise InputError(
            f"New stations need ids that the costs lead to, but only {is_listed.sum():,} of the"
            f" {len(found):,} places where people live are in their {file.columns['to']}.",
            "Give the places that they do lead to as {candidates}.",
        )
    if len(problem.sites.xy):
        taken = Ids.of(costs.listed_ids(costs.ids_in(problem.sites.rows, id_column, "sites")))
        is_listed &= (own.among(taken) < 0)[own.code]
    found = found[is_listed].sort_values("location")
    xy = demand.units.inner[demand.weight > 0][found.location]
    places = Sites.at(xy, np.column_stack(problem.projection.inverse(xy)))
    return places._replace(rows=found.id.to_frame(ids.name))


def _usable(problem: Problem, candidates: Sites, *, is_given: bool) -> Sites:
    """The candidates inside the boundary, and not on a site: no border could part the two."""

    if problem.boundary and is_given:
        inside = first_holder(np.array([problem.boundary.shape]), candidates.xy) >= 0
        if n := int((~inside).sum()):
            problem.summary.say(f"Left out {count_text(n, 'candidate')} outside the boundary.")
        candidates = candidates.take(np.flatnonzero(inside))
    if not len(problem.sites.xy):
        return candidates
    distance, _ = kd_tree(problem.sites.xy).query(candidates.xy, distance_upper_bound=SAME_LOCATION)
    if is_given and (n := int(np.isfinite(distance).sum())):
        note = f"Left out {count_text(n, 'candidate')} where a site stands already."
        problem.summary.say(f"{note} To enlarge a site, change its own range or capacity.")
    return candidates.take(np.flatnonzero(np.isinf(distance)))
