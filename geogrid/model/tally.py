"""The count that every result's figures come from: the input, located in the final polygons."""

from functools import partial
from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Shapes, floats, kernel, sums
from geogrid.dataset.chunks import Dataset
from geogrid.earth.crs import EARTH_RADIUS, Pair, geocentric
from geogrid.points import Points
from geogrid.polygons.locate import Locator, RasterLocator

_LONGEST = np.pi * EARTH_RADIUS
_SPLIT = 2.0**25


class DistanceTo(NamedTuple):
    """Each polygon's station in space; the range to count people beyond; and the total weight."""

    xyz: Floats
    range: float
    total: float


class Tally(NamedTuple):
    """What each polygon holds, with what lies in none as the last item of each array.

    ``metres`` and ``squares`` are weighted sums of distances to the station and of their squares.
    ``near`` are the points close to a border.
    """

    n_points: Floats
    weight: Floats
    metres: Floats
    squares: Floats
    beyond: Floats
    farthest: Floats
    near: Floats

    @classmethod
    def of(
        cls, label: Ints, weight: Floats, n: int, lonlat: Pair, stations: DistanceTo | None
    ) -> "Tally":
        """Add up labelled points."""
        place = np.where(label < 0, n, label)
        n_points, total = (sums(place, w, n + 1) for w in (None, weight))
        metres, squares, beyond, farthest = np.zeros((4, n + 1))
        if stations:
            # Integer sums are the same in any order. Squares are split in two to keep precision.
            per_metre = 2.0 ** (62 - np.ceil(np.log2(stations.total * _LONGEST)))
            xyz, whole = geocentric(*map(floats, lonlat)), np.zeros((3, n + 1), np.int64)
            _add_distances(label, floats(weight), xyz, stations, per_metre, whole, beyond, farthest)
            metres, squares = whole[0] / per_metre, (whole[1] * _SPLIT + whole[2]) / per_metre
        return cls(n_points, total, metres, squares, beyond, farthest, np.empty((0, 2)))

    @classmethod
    def merge(cls, parts: list["Tally"]) -> "Tally":
        """The tally of several chunks together."""
        *added, farthest, near = zip(*parts)
        n_points, weight, metres, squares, beyond = np.sum(added, axis=1)
        most = np.max(farthest, axis=0)
        return cls(n_points, weight, metres, squares, beyond, most, np.vstack(near))


def count(
    data: Dataset, polygons: Shapes, stations: DistanceTo | None = None, tolerance: float = 0.0
) -> Tally:
    """Count an input in polygons that are in its own CRS."""
    many = len(polygons) and (not data.in_memory or len(data.points) > 2_000_000)
    locator = (RasterLocator if many else Locator).of(polygons, tolerance)
    step = partial(_count_chunk, locator, len(polygons), stations)
    return data.add_up(step, Tally.merge, "Counting")


def _count_chunk(
    locator: Locator | RasterLocator, n: int, stations: DistanceTo | None, points: Points
) -> Tally:
    label, near = locator.find(points.x, points.y)
    tally = Tally.of(label, points.weights, n, points.lonlat, stations)
    return tally._replace(near=np.unique(np.column_stack([points.x[near], points.y[near]]), axis=0))


@kernel
def _add_distances(
    label: Ints,
    weight: Floats,
    xyz: Floats,
    stations: DistanceTo,
    per_metre: float,
    fixed_point: Ints,
    beyond: Floats,
    farthest: Floats,
) -> None:
    for i in range(len(label)):
        zone = label[i]
        if zone < 0 or weight[i] == 0:
            continue
        chord = 0.0
        for axis in range(3):
            chord += (xyz[i, axis] - stations.xyz[zone, axis]) ** 2
        distance = 2 * EARTH_RADIUS * np.arcsin(min(np.sqrt(chord) / (2 * EARTH_RADIUS), 1.0))
        square = weight[i] * distance * distance * (per_metre / _SPLIT)
        fixed_point[0, zone] += int(weight[i] * distance * per_metre + 0.5)
        fixed_point[1, zone] += int(square)
        fixed_point[2, zone] += int((square - int(square)) * _SPLIT)
        beyond[zone] += weight[i] * (distance > stations.range)
        farthest[zone] = max(farthest[zone], distance)
