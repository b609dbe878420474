"""The demand for stations of a limited range: the input's own points, or a fine sample."""

from functools import partial
from typing import NamedTuple

import numpy as np

from geogrid.dataset.inputs import PreparedInput
from geogrid.grid import round_for_exact_sums
from geogrid.model import gathering
from geogrid.model.demand import Demand
from geogrid.model.study_area import Boundary, require_people
from geogrid.model.thinning import EXACT, Thinned
from geogrid.points import Points
from geogrid.polygons.patches import Patches
from geogrid.solvers.balanced.locations import Locations

_MOST_POINTS = 1_000_000
_CHUNK = 1_200_000
# How many samples of an area lie along a range, and how many fill a station, if they can.
_PER_RANGE, _PER_CAPACITY = 16, 400
_FEWEST_SAMPLES = 20_000


class Fineness(NamedTuple):
    """The range and the capacity of a typical station, which a sample must resolve."""

    reach: float
    capacity: float


def sample(
    prepared: PreparedInput, boundary: Boundary | None, spread: float | None, fineness: Fineness
) -> Demand:
    """Collect the people inside a boundary as weighted points, of which there are not too many."""
    if prepared.data.has_areas:
        return _of_areas(gathering.areas_inside(prepared, boundary, spread), fineness)
    inside = partial(gathering.points_inside, prepared.projection, None if spread else boundary)
    step, merge = partial(_thin, inside, fineness.reach), partial(_merge, fineness.reach)
    xy, weight, size = prepared.data.reduce(step, merge, "Projecting")
    if spread:
        gathering.require_few_to_spread(len(xy) if size == EXACT else np.inf)
        return _of_areas(gathering.discs_inside(Locations(xy, weight), spread, boundary), fineness)
    require_people(weight)
    if size > EXACT:
        return Demand(xy, weight[:, None], cell=size)
    return Demand(xy, weight[:, None], positions=xy)


def _of_areas(patches: Patches, fineness: Fineness) -> Demand:
    area, total = patches.measures()[:, 0].sum(), patches.people.sum()
    size = min(fineness.reach / _PER_RANGE, np.sqrt(area / _FEWEST_SAMPLES))
    size = max(size, np.sqrt(area / _MOST_POINTS))
    heaviest = max(fineness.capacity / _PER_CAPACITY, total / _MOST_POINTS)
    xy, people, ring = patches.samples(heaviest, size)
    weights, is_inhabited = round_for_exact_sums(people, total)[:, None], patches.hold(ring, xy)
    return Demand(xy, weights, patches, cell=float(size), is_inhabited=is_inhabited)


def _thin(inside: gathering.Inside, reach: float, points: Points) -> Thinned:
    xy, weight = inside(points)
    found = Thinned(xy[:0], weight[:0])
    # A part at a time, so that only the first is binned finer than the whole needs.
    for start in range(0, len(xy), _CHUNK):
        rows = start + np.flatnonzero(weight[start : start + _CHUNK])
        found = _merge(reach, [found, Thinned(np.take(xy, rows, axis=0), weight[rows])])
    return found


def _merge(reach: float, parts: list[Thinned]) -> Thinned:
    xy, weight, sizes = zip(*parts)
    joined = Thinned(np.vstack(xy), np.concatenate(weight), max(sizes))
    return joined.at_most(_MOST_POINTS, reach / 64, reach / 4)
