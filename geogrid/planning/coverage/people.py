"""The people to be covered, as weighted points: the input's own, or a fine sample."""

from functools import partial
from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Mask, centroids, floats, stable_order, sums
from geogrid.dataset.chunks import Dataset
from geogrid.earth.projection import Projection
from geogrid.grid import Lattice, bin_points, round_for_exact_sums
from geogrid.model.population import (
    areas_inside,
    discs_inside,
    points_inside,
    require_few_to_spread,
    require_people,
)
from geogrid.model.study_area import Boundary
from geogrid.model.thinning import EXACT, Thinned
from geogrid.points import Points
from geogrid.polygons.patches import Patches
from geogrid.solvers.balanced.locations import Locations

_MOST_POINTS = 1_000_000
_CHUNK = 1_200_000
# How many samples of an area lie along a range, and how many fill a station, if they can.
_PER_RANGE, _PER_CAPACITY = 16, 400
_FEWEST_SAMPLES = 20_000


class People(NamedTuple):
    """Points with weights. Each stands for the people of a cell of some ``size``, or 0 if exact.

    Only some samples of areas lie on ``inhabited`` ground.
    """

    xy: Floats
    weight: Floats
    size: float
    inhabited: Mask
    patches: Patches | None = None

    @classmethod
    def gather(
        cls,
        data: Dataset,
        projection: Projection,
        boundary: Boundary | None,
        spread: float | None,
        reach: float,
        capacity: float,
    ) -> "People":
        """Collect those inside a boundary, finely enough for stations of a reach and a capacity."""
        if data.has_areas:
            return cls._sampled(areas_inside(data, projection, boundary, spread), reach, capacity)
        step = partial(_thinned, projection, None if spread else boundary, reach)
        xy, weight, size = data.reduce(step, partial(_merged, reach), "Projecting")
        if spread:
            require_few_to_spread(len(xy) if size == EXACT else np.inf)
            discs = discs_inside(Locations(xy, weight), spread, boundary)
            return cls._sampled(discs, reach, capacity)
        require_people(weight)
        return cls(xy, weight, size * (size > EXACT), np.ones(len(xy), bool))

    @classmethod
    def _sampled(cls, patches: Patches, reach: float, capacity: float) -> "People":
        area, total = patches.measures()[:, 0].sum(), patches.people.sum()
        size = min(reach / _PER_RANGE, np.sqrt(area / _FEWEST_SAMPLES))
        size = max(size, np.sqrt(area / _MOST_POINTS))
        xy, people, ring = patches.samples(
            max(capacity / _PER_CAPACITY, total / _MOST_POINTS), size
        )
        people = round_for_exact_sums(people, total)
        return cls(xy, people, float(size), patches.hold(ring, xy), patches)

    def coarsened(self, size: float, heaviest: float) -> tuple[Floats, Floats]:
        """The centroids and weights of cells, which are divided where they are too heavy."""
        cell = bin_points(self.xy, *Lattice.square(size))[1].astype(np.int64)
        if np.isfinite(heaviest):
            order = stable_order(cell)
            total = np.cumsum(self.weight[order])
            before = np.append(0, np.cumsum(sums(cell, self.weight, cell.max() + 1)))[cell[order]]
            part = np.column_stack([cell[order], (total - before) / heaviest])
            cell[order] = bin_points(floats(part), *Lattice.square(1))[1]
        n = int(cell.max()) + 1
        weight = sums(cell, self.weight, n)
        return centroids(cell, self.xy, self.weight, n)[weight > 0], weight[weight > 0]


def _thinned(
    projection: Projection, boundary: Boundary | None, reach: float, points: Points
) -> Thinned:
    xy, weight = points_inside(projection, boundary, points)
    found = Thinned(xy[:0], weight[:0])
    # A part at a time, so that only the first is binned finer than the whole needs.
    for start in range(0, len(xy), _CHUNK):
        rows = start + np.flatnonzero(weight[start : start + _CHUNK])
        found = _merged(reach, [found, Thinned(np.take(xy, rows, axis=0), weight[rows])])
    return found


def _merged(reach: float, parts: list[Thinned]) -> Thinned:
    return Thinned.joined(parts).at_most(_MOST_POINTS, reach / 64, reach / 4)
