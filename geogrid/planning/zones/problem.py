"""The types that the steps of zoning share: the problem, a plan, and the finished zones."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.projection import Projection
from geogrid.model.service import Counter, Service
from geogrid.model.sites import Sites
from geogrid.model.tally import Tally
from geogrid.planning.zones.request import USUAL_TOLERANCE, Request
from geogrid.solvers.balanced.even_grid import Tiling
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.balanced.power import Diagram


class Plan(NamedTuple):
    """Zones before they are polygons. The sites' zones come first.

    Attributes
    ----------
    locations, label
        The points that were shared out, and the zone of each.
    partition, zone_of_part
        A diagram, boxes or finished polygons, and the zone that each of its parts stands for. Whole
        units need none.
    heavy
        The locations that have a zone to themselves.
    load, capacity
        For each zone; the capacity is infinite where there is none.
    """

    locations: Locations
    label: Ints
    partition: Diagram | Tiling | Shapes | None
    zone_of_part: Ints
    heavy: Ints
    load: Floats
    capacity: Floats

    def targets(self, even: bool, margin: float = 0.0) -> Floats:
        """Equal loads; or those planned, with any excess moved to where there is room.

        Those stay a ``margin`` below their capacities, as far as everyone still fits.
        """
        if even:
            return np.full(len(self.load), self.load.mean())
        total = self.load.sum()
        spare = max(np.minimum(self.capacity, total).sum() - total, 0) / len(self.load)
        most = np.maximum(self.capacity - min(margin, spare / 2), 0)
        target = np.minimum(self.load, most)
        room = np.minimum(most - target, total) * np.where(target > 0, 1, 1e-9)
        return np.asarray(target + room * ((total - target.sum()) / max(room.sum(), 1e-300)))


class Part(NamedTuple):
    """Some of the study area, and the zones that share it.

    With no plan, the one zone has it all. ``people`` are those that the plan is of.
    """

    area: shapely.Geometry
    zones: Ints
    people: "People | None"
    plan: Plan | None


class Zoning(NamedTuple):
    """A plan, and the fields of its `Service`."""

    plan: Plan
    projected: Shapes
    polygons: Shapes
    xy: Floats
    lonlat: Floats
    counts: Tally

    @property
    def service(self) -> Service:
        """All but the plan."""
        return Service(*self[1:])


@dataclass(frozen=True)
class People(ABC):
    """Everyone in the study area. Each kind of population is a subclass.

    The convex hull of ``hull`` contains every row of the input. ``positions`` are those
    that borders must keep clear of. Borders may cut the locations of a ``divisible`` population.
    """

    total: float
    hull: Floats
    positions: Floats
    divisible: ClassVar[bool] = True

    @abstractmethod
    def locations(self, n_zones: int) -> Locations:
        """The weighted points to cut into zones."""

    @abstractmethod
    def split(self, areas: Shapes) -> list["People | None"]:
        """The people in each of some polygons in the plane, or None where there is nobody."""

    @abstractmethod
    def overlaps(self, these: Shapes, those: Shapes) -> tuple[Ints, Ints, Floats]:
        """Groups of people: the polygon of each in two sets, or -1, and how many they are."""

    def balance(self, plan: Plan, even: bool) -> Plan:
        """Adjust a plan that was made on the locations to the people themselves."""
        return plan

    @abstractmethod
    def draw_and_count(self, plan: Plan, problem: "ZoningProblem") -> Zoning:
        """Draw a plan's zones, place their stations, and count the people in them."""


class ZoningProblem(NamedTuple):
    """What stays the same from one plan to the next."""

    request: Request
    prepared: PreparedInput
    projection: Projection
    people: People
    sites: Sites
    area: shapely.Geometry
    stations_inside: bool
    previous: Shapes | None = None

    @property
    def counter(self) -> Counter:
        """What counts the input in finished zones."""
        return Counter(self.prepared, self.projection, self.request.range or np.inf)

    def bounds(self, capacity: Floats, *, even: bool) -> tuple[Floats, Floats]:
        """The least and the most load of each zone, where a tolerance applies."""
        if not even:
            return np.zeros(len(capacity)), capacity
        mean = np.full(len(capacity), self.people.total / len(capacity))
        room = mean * (self.request.tolerance or USUAL_TOLERANCE)
        return mean - room, np.minimum(mean + room, capacity)
