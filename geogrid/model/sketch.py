"""More points than memory holds, as a fixed number of cells that are small where points are dense.

Cells are stretches of a Hilbert curve. Each keeps its people's centroid and spread, which add up
across chunks, and is replaced by a box with the same centroid and spread.
"""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, floats, kernel, search_sorted
from geogrid.model.study_area import hull_vertices
from geogrid.polygons.patches import Patches
from geogrid.solvers.balanced.locations import Locations, curve_positions

_CELLS_PER_STRETCH = 2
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
        sums = np.zeros((len(cuts.places) * _CELLS_PER_STRETCH, 5))
        stretch = search_sorted(cuts.places, places)
        _add_up(floats(xy), floats(weight), places, cuts.places, stretch, sums)
        return cls(sums, hull_vertices(xy))

    @classmethod
    def merge(cls, parts: list["Sketch"]) -> "Sketch":
        """The sketch of several chunks together."""
        sums, hulls = zip(*parts)
        return cls(sum(sums[1:], sums[0]), hull_vertices(np.vstack(hulls)))

    def cells(self) -> tuple[Locations, Patches]:
        """The occupied cells as weighted points, and as boxes."""
        sums = self.sums[self.sums[:, 0] > 0]
        people, centroid = sums[:, 0], sums[:, 1:3] / sums[:, :1]
        half = np.sqrt(3 * np.maximum(sums[:, 3:] / sums[:, :1] - centroid**2, 1e-4))
        boxes = Patches.rings(centroid[:, None] + _CORNERS * half[:, None], people)
        return Locations.of(floats(centroid), floats(people))[0], boxes


@kernel
def _add_up(
    xy: Floats, weight: Floats, places: Floats, cuts: Floats, cell: Ints, sums: Floats
) -> None:
    for i in range(len(xy)):
        stretch = cell[i] - 1
        along = (places[i] - cuts[stretch]) / (cuts[stretch + 1] - cuts[stretch])
        part = min(int(along * _CELLS_PER_STRETCH), _CELLS_PER_STRETCH - 1)
        cell[i] = stretch * _CELLS_PER_STRETCH + part
    for i in range(len(xy)):
        sums[cell[i], 0] += weight[i]
        for axis in range(2):
            sums[cell[i], 1 + axis] += weight[i] * xy[i, axis]
            sums[cell[i], 3 + axis] += weight[i] * xy[i, axis] ** 2
