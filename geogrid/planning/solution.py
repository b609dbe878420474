"""What every solver gives: who goes to which station, before there are any polygons."""

from typing import NamedTuple

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes, sums
from geogrid.model.demand import Demand
from geogrid.solvers.balanced.even_grid import Tiling
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.balanced.power import Diagram


class Solution(NamedTuple):
    """People shared out among stations, of which the existing sites come first.

    Attributes
    ----------
    locations, label
        The points that were shared out, and the station of each, or -1.
    load, capacity
        For each station. The capacity is infinite where there is none.
    borders
        A power diagram, boxes or finished polygons. With None, the locations are whole units,
        which are dissolved by their labels.
    heavy
        The locations that have a zone to themselves. The borders part the other zones.
    """

    locations: Locations
    label: Ints
    load: Floats
    capacity: Floats
    borders: Diagram | Tiling | Shapes | None = None
    heavy: Ints = np.empty(0, np.int64)

    @classmethod
    def of_units(cls, demand: Demand, label: Ints, capacity: Floats) -> "Solution":
        """The solution that gives each unit a station."""
        load = sums(label, demand.weight, len(capacity))
        return cls(Locations(demand.xy, demand.weight), label, load, capacity)

    @property
    def zone_of_part(self) -> Ints:
        """The zone that each part between the borders stands for."""
        return np.delete(np.arange(len(self.load)), self.label[self.heavy])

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
    """Some of the study area, the zones that share it, and its people.

    With no solution, the one zone has it all.
    """

    area: shapely.Geometry
    zones: Ints
    demand: Demand | None
    solution: Solution | None
