"""People in whole units, and the connected zones that are made of those."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes, rows_by_label, sums
from geogrid.base.errors import InputError
from geogrid.base.units import count_text
from geogrid.model.service import Drawn
from geogrid.model.study_area import TOLERANCE
from geogrid.planning.zones.drawing import count_pieces, count_points
from geogrid.planning.zones.gathering import GATHERED_LOCATIONS
from geogrid.planning.zones.people import NO_POSITIONS, AtLocations, OverAreas
from geogrid.planning.zones.plan import new_limits
from geogrid.planning.zones.problem import People, Plan, Zoning, ZoningProblem
from geogrid.planning.zones.units import Units, around_locations, of_areas
from geogrid.polygons.locate import first_holder, holder_or_nearest
from geogrid.polygons.reproject import project
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.connected.partition import connected_partition


@dataclass(frozen=True)
class InUnits(People):
    """The people of some ``members`` of all the units. ``everyone`` is the same with no units."""

    everyone: People
    units: Units
    members: Ints
    divisible = False

    @classmethod
    def of(
        cls, problem: ZoningProblem, boundary: shapely.Geometry | None, areas: Shapes
    ) -> "InUnits":
        """Make units of a problem's people. Only the input's own polygons can cross the areas."""
        people, data = problem.people, problem.prepared.data
        if data.has_areas:
            units, patches = of_areas(data.points, problem.projection, boundary, areas)
            people = OverAreas(float(units.graph.weight.sum()), people.hull, NO_POSITIONS, patches)
        elif isinstance(people, AtLocations):
            units = around_locations(people.whole, areas, problem.projection)
        else:
            raise InputError(
                f"With Dask, connected zones take up to {GATHERED_LOCATIONS:,} locations.",
                "Sum them up with {grid_cells} first, or use the default method.",
            )
        return cls(
            people.total, people.hull, people.positions, people, units, np.arange(len(units.row))
        )

    def locations(self, n_zones: int) -> Locations:
        every = Locations(self.units.graph.X, self.units.graph.weight).take(self.members)
        return every.take(every.weight > 0)

    def split(self, areas: Shapes) -> list[People | None]:
        find = first_holder if isinstance(self.everyone, OverAreas) else holder_or_nearest
        label = find(areas, self.units.inner[self.members])
        groups = (self.members[rows] for rows in rows_by_label(label, len(areas)))
        return [
            replace(self, total=total, members=own)
            if (total := float(self.units.graph.weight[own].sum()))
            else None
            for own in groups
        ]

    def overlaps(self, these: Shapes, those: Shapes) -> tuple[Ints, Ints, Floats]:
        return self.everyone.overlaps(these, those)

    def plan(self, label: Ints, capacity: Floats) -> Plan:
        """The plan that gives each member a zone."""
        locations = Locations(self.units.graph.X, self.units.graph.weight).take(self.members)
        k, none = len(capacity), np.empty(0, np.int64)
        return Plan(
            locations, label, None, np.arange(k), none, sums(label, locations.weight, k), capacity
        )

    def draw_and_count(self, plan: Plan, problem: ZoningProblem) -> Zoning:
        polygons = self.units.mosaic.dissolve(plan.label, len(plan.load))
        if not isinstance(self.everyone, OverAreas):
            return count_points(plan._replace(partition=polygons), problem)
        projected = project(polygons, self.units.crs, problem.projection, TOLERANCE)
        drawn = Drawn(projected, polygons, TOLERANCE)
        pieces = self.everyone.patches.take(plan.label[self.everyone.patches.row] >= 0)
        return count_pieces(pieces, plan.label[pieces.row], plan, drawn, problem)


def plan_connected(
    problem: ZoningProblem, people: InUnits, capacity: Floats, *, even: bool
) -> Plan:
    """Plan a connected zone for each capacity."""
    locations, k = people.locations(1), len(capacity)
    if k > len(locations.X):
        raise InputError(
            f"That takes {k:,} zones, but people live in only"
            f" {count_text(len(locations.X), 'unit')}, which stay whole."
        )
    graph, _ = people.units.connected(people.members)
    low, high = problem.bounds(capacity if even else new_limits(capacity, locations), even=even)
    return people.plan(connected_partition(graph, low, high, problem.sites.xy), capacity)
