"""From the options of `make_zones` to its problem: the people, and the ground to cut."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Shapes, sums
from geogrid.base.errors import InputError
from geogrid.base.units import count_text
from geogrid.dataset.inputs import PreparedInput
from geogrid.dataset.outliers import say_outliers
from geogrid.model.areas import Areas
from geogrid.model.cost_file import CostFile
from geogrid.model.site_columns import SiteColumns
from geogrid.model.sites import Sites
from geogrid.model.study_area import Boundary
from geogrid.options.planning import ZoneOptions
from geogrid.planning.measure import Service
from geogrid.planning.problem import Problem, prepare, with_costs, with_units
from geogrid.planning.solution import Solution
from geogrid.planning.table import is_inhabited
from geogrid.polygons.mosaic import cover, outline

# Of zones that are made of whole units, and of replans.
USUAL_TOLERANCE = 0.01


@dataclass(frozen=True, kw_only=True)
class ZoneProblem(Problem):
    """A problem and its options; and the zones to start from, which tile the study area.

    ``within`` and ``earlier`` are the areas to keep within and the earlier plan, each as it was
    read and in the plane.
    """

    options: ZoneOptions
    within: tuple[Areas, Shapes] | None = None
    earlier: tuple[Areas, Shapes] | None = None
    previous: Shapes | None = None

    def bounds(self, capacity: Floats, *, even: bool) -> tuple[Floats, Floats]:
        """The least and the most load of each zone, where a tolerance applies."""
        if not even:
            return np.zeros(len(capacity)), capacity
        mean = np.full(len(capacity), self.demand.total / len(capacity))
        room = mean * (self.options.tolerance or USUAL_TOLERANCE)
        return mean - room, np.minimum(mean + room, capacity)


class Zoning(NamedTuple):
    """A solution, and what its polygons were found to hold."""

    solution: Solution
    service: Service


def prepare_zones(prepared: PreparedInput, options: ZoneOptions) -> ZoneProblem:
    """Read the other inputs, and gather the people inside the study area."""
    data, projection, id_column = prepared.data, prepared.projection, options.id_column
    columns = SiteColumns.of(options.site_columns, ("capacity", "status"))
    within = earlier = None
    if options.within is not None:
        within, id_column = Areas.read(options.within, data, "The areas", id_column), None
    if options.previous is not None:
        earlier = Areas.read(options.previous, data, "The previous zones", id_column)
    edge = given = Boundary.read(options.boundary, prepared)
    if within:
        edge = Boundary.of(outline(within.polygons), within.crs, projection).inside(given)
    if edge is None:
        say_outliers(prepared)
    sites = Sites.read(options.sites, prepared, columns, {"capacity": options.capacity})
    columns.require_all_seen()
    if sites.capacity is not None and options.tolerance:
        raise InputError(
            "is for equal loads, and sites with capacities get the shortest distances instead.",
            "Leave it out; or for equal loads, leave out {capacity} and give {site_columns}.",
            about="tolerance",
            site_columns="capacity=none",
        )
    shared = prepare(prepared, options, edge, sites)
    shared = replace(shared, range=options.range or np.inf)
    problem = ZoneProblem(**vars(shared), options=options)
    if earlier:
        problem = _with_earlier(problem, earlier)
    if options.method == "grid" and not edge:  # As published, at the very centre.
        problem = replace(problem, stations_inside=False)
    if within:
        parents = cover(within.in_plane(projection, data.summary), problem.area)
        problem = replace(problem, within=(within, parents))
    if options.costs is not None:
        file = CostFile.read(options.costs, options.cost_columns)
        return with_costs(with_units(problem, given), file, options.id_column)
    if options.method == "connected":
        problem = with_units(problem, given, parents if within else None)
        _say_islands(problem)
    return problem


def _with_earlier(problem: ZoneProblem, earlier: Areas) -> ZoneProblem:
    demand, edge, area = problem.demand, problem.boundary, problem.area
    zones = projected = earlier.in_plane(problem.projection, problem.summary)
    old, _, held = demand.overlaps(zones, np.array([area]))
    if not (inside := held[old >= 0].sum()):
        raise InputError("holds none of these people. Check its extent and CRS.", about="previous")
    if edge is None:  # The previous outline stays, and grows only if it must.
        edge = Boundary([], outline(zones))
        is_enough = inside > (1 - 1e-6) * demand.total
        area = edge.around(demand.positions) if is_enough else edge.shape | area
    # A district of water is no zone to fill, unless the number asked for includes it.
    kept = is_inhabited(sums(old, held, len(zones)), is_overlay=demand.is_divisible)
    previous = covering(zones if (problem.options.n_zones or 0) > kept.sum() else zones[kept], area)
    return replace(problem, area=area, earlier=(earlier, projected), previous=previous)


def covering(previous: Shapes, area: shapely.Geometry) -> Shapes:
    """The previous zones, fitted to today's study area."""
    zones = cover(previous, area)
    return np.asarray(zones[~shapely.is_empty(zones)])


def _say_islands(problem: Problem) -> None:
    assert problem.demand.units
    if n := int(problem.demand.units.graph.pieces(0 * problem.demand.members).max()):
        note = f"{count_text(n, 'island')} {'joins' if n == 1 else 'join'} the nearest land."
        problem.summary.say(note, islands=n)
