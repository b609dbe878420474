"""The kinds of population: at locations, spread over areas, or summed up in cells."""

from dataclasses import dataclass

import numpy as np

from geogrid.base.arrays import Floats, Ints, Shapes, rows_by_label
from geogrid.grid import round_for_exact_sums
from geogrid.planning.zones.borders import Inside, corrected
from geogrid.planning.zones.drawing import count_by_area, count_points
from geogrid.planning.zones.problem import People, Plan, Zoning, ZoningProblem
from geogrid.polygons.locate import first_holder, holder_or_nearest
from geogrid.polygons.patches import Patches
from geogrid.solvers.balanced.loads import BALANCED, excess
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.balanced.power import Diagram

_SAMPLES_PER_ZONE, _MOST_SAMPLES = 600, 1_000_000
# Each correction and each count is a pass over the input.
# The last two are only for a capacity or a tolerance.
_USUAL_CORRECTIONS, _CORRECTIONS = 2, 4
# With fewer cells than this to a zone, a plan that was made on them is not worth counting.
_FINE_ENOUGH = 2_000
# An area with a smaller share of the mean has only the slivers of its neighbours' people.
_SLIVER = 1e-6
NO_POSITIONS = np.empty((0, 2))


@dataclass(frozen=True)
class AtLocations(People):
    """People at points, which stay whole."""

    whole: Locations
    divisible = False

    def locations(self, n_zones: int) -> Locations:
        return self.whole

    def split(self, areas: Shapes) -> list[People | None]:
        label = holder_or_nearest(areas, self.whole.X)
        groups = (self.whole.take(rows) for rows in rows_by_label(label, len(areas)))
        return [
            AtLocations(float(own.weight.sum()), own.X, own.X, own) if len(own.X) else None
            for own in groups
        ]

    def overlaps(self, these: Shapes, those: Shapes) -> tuple[Ints, Ints, Floats]:
        X, weight = self.whole
        return first_holder(these, X), first_holder(those, X), weight

    def draw_and_count(self, plan: Plan, problem: ZoningProblem) -> Zoning:
        return count_points(plan, problem)


@dataclass(frozen=True)
class OverAreas(People):
    """People spread evenly over polygons, pixels or discs. Plans are made on a fine sample."""

    patches: Patches

    def locations(self, n_zones: int) -> Locations:
        n = min(_SAMPLES_PER_ZONE * max(n_zones, 30), _MOST_SAMPLES)
        xy, people, _ = self.patches.samples(self.total / n)
        return Locations.of(xy, round_for_exact_sums(people, self.total))[0]

    def split(self, areas: Shapes) -> list[People | None]:
        pieces, label = self.patches.cut(areas)
        groups = (pieces.take(rows) for rows in rows_by_label(label, len(areas)))
        return [
            OverAreas(total, own.xy, NO_POSITIONS, own)
            if (total := float(own.people.sum())) > _SLIVER * self.total / len(areas)
            else None
            for own in groups
        ]

    def overlaps(self, these: Shapes, those: Shapes) -> tuple[Ints, Ints, Floats]:
        pieces, this = self.patches.cut(these)
        pieces, that = pieces._replace(row=this).cut(those)
        return pieces.row, that, pieces.people

    def balance(self, plan: Plan, even: bool) -> Plan:
        from geogrid.planning.zones.area_balance import (
            balance_by_area,  # scipy.sparse is slow to import.
        )

        return balance_by_area(plan, self.patches, even, self.negligible(len(plan.load)))

    def negligible(self, n_zones: int) -> float:
        """The error in a load that is not worth mending on the patches."""
        return 1e-9 * self.total / n_zones

    def draw_and_count(self, plan: Plan, problem: ZoningProblem) -> Zoning:
        return count_by_area(self.patches, plan, problem)


@dataclass(frozen=True)
class InCells(OverAreas):
    """More points than memory holds, as cells. The patches are the ground that each cell covers."""

    cells: Locations
    inside: Inside

    def locations(self, n_zones: int) -> Locations:
        return self.cells

    def negligible(self, n_zones: int) -> float:
        return self.total / len(self.cells.X) / 2

    def balance(self, plan: Plan, even: bool) -> Plan:
        """Only a count can tell whether a zone is over its capacity, so the loads are the aims."""
        if not isinstance(plan.partition, Diagram) or len(plan.heavy):
            return plan
        plan = plan._replace(load=plan.targets(even, BALANCED / 2 * plan.load.mean()))
        return super().balance(plan, even)._replace(load=plan.load)

    def draw_and_count(self, plan: Plan, problem: ZoningProblem) -> Zoning:
        """Count the points themselves. Until zones match the plan, move borders among them."""
        if not isinstance(plan.partition, Diagram) or len(plan.zone_of_part) < 2:
            return count_points(plan, problem)
        allowed = (problem.request.tolerance or BALANCED) * plan.load.mean()

        def miss(zoning: Zoning) -> tuple[float, float]:
            load, own = zoning.counts.weight[:-1], plan.zone_of_part
            aim = load[own].mean() if problem.sites.capacity is None else zoning.plan.load[own]
            return excess(load, plan.capacity).sum(), np.abs(load[own] - aim).max()

        variance, counted = np.ones(len(plan.zone_of_part)), []
        is_likely = len(self.cells.X) >= _FINE_ENOUGH * len(plan.load)
        for done in range(_CORRECTIONS + 1):
            if is_likely or done >= _USUAL_CORRECTIONS:
                counted.append(count_points(plan, problem))
                over, off = miss(counted[-1])
                is_optional = done >= _USUAL_CORRECTIONS and not problem.request.tolerance
                if done == _CORRECTIONS or (not over and (off < allowed or is_optional)):
                    break
            plan, variance = corrected(plan, problem, self.inside, variance, allowed)
            is_likely = 2 * np.sqrt(variance.max()) < allowed
        return min(counted, key=miss)
