"""More points than memory holds, as a fixed number of cells that are small where points are dense.

Cells are the halves of stretches of a Hilbert curve. Each keeps its people's centroid and spread,
which add up across chunks, and is replaced by a box with the same centroid and spread.
"""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, floats, search_sorted, sums
from geogrid.model.study_area import hull_vertices
from geogrid.polygons.patches import Patches
from geogrid.solvers.balanced.locations import Locations, curve_positions

_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


class Cuts(NamedTuple):
    """The square that the curve fills, and the places along it of a sample of the points."""

    corner: Floats
    side: float
    places: Floats

    @classmethod
    def of(cls, sample: Floats) -> "Cuts":
        """Cut the curve at each point of a sample. Points beyond the square go to its edge."""
        side = 3 * float(np.ptp(sample, axis=0).max())
        corner = sample.min(axis=0) - side / 3
        places = np.unique(np.append(curve_positions(sample, corner, side), [-1, 2**57]))
        return cls(corner, side, floats(places))


class Sketch(NamedTuple):
    """For each cell: its people, and their sums of x, y, x² and y². Also the hull of all points."""

    sums: Floats
    hull: Floats

    @classmethod
    def of(cls, xy: Floats, weight: Floats, cuts: Cuts) -> "Sketch":
        """Sum up a chunk."""
        places = floats(curve_positions(xy, cuts.corner, cuts.side))
        stretch, n = search_sorted(cuts.places, places) - 1, 2 * len(cuts.places)
        is_second_half = places - cuts.places[stretch] >= np.diff(cuts.places)[stretch] / 2
        cell = 2 * stretch + is_second_half
        moments = [sums(cell, weight * axis**power, n) for power in (1, 2) for axis in xy.T]
        return cls(np.column_stack([sums(cell, weight, n), *moments]), hull_vertices(xy))

    @classmethod
    def merge(cls, parts: list["Sketch"]) -> "Sketch":
        """The sketch of several chunks together."""
        added, hulls = zip(*parts)
        return cls(sum(added[1:], added[0]), hull_vertices(np.vstack(hulls)))

    def cells(self) -> tuple[Locations, Patches]:
        """The occupied cells as weighted points, and as boxes."""
        held = self.sums[self.sums[:, 0] > 0]
        people, centroid = held[:, 0], held[:, 1:3] / held[:, :1]
        half = np.sqrt(3 * np.maximum(held[:, 3:] / held[:, :1] - centroid**2, 1e-4))
        boxes = Patches.rings(centroid[:, None] + _CORNERS * half[:, None], people)
        return Locations.of(floats(centroid), floats(people))[0], boxes
