"""The people that zones share out: at locations, spread over areas, or summed up in cells."""

from functools import partial
from typing import NamedTuple

import numpy as np
import shapely

from geogrid.base.arrays import Floats, centroids, sums
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_SPREAD_POINTS
from geogrid.cluster.balanced.locations import Locations
from geogrid.cluster.density.scale import Sample
from geogrid.dataset.binning import in_plane
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.projection import Projection
from geogrid.grid import Lattice, bin_points, link_within, round_for_exact_sums
from geogrid.points import Points
from geogrid.polygons.patches import Patches
from geogrid.zones.area import Boundary, hull_vertices
from geogrid.zones.sites import SAME_LOCATION
from geogrid.zones.sketch import Cuts, Sketch

# Up to this many distinct locations, a partitioned input is gathered as it is.
GATHERED_LOCATIONS = 1_000_000
_SAMPLES_PER_ZONE = 600
_STRETCHES = 30_000


class People(NamedTuple):
    """Everyone in the study area.

    Attributes
    ----------
    whole
        Locations that cannot be divided, or cells that stand for many points.
    patches
        The areas that people are spread over, or the ground that each of those cells covers.
    positions
        The distinct positions of the points, where they are all known.
    hull
        Positions whose hull holds every row of the input.
    """

    whole: Locations | None
    patches: Patches | None
    positions: Floats
    hull: Floats

    @property
    def total(self) -> float:
        """How many they are."""
        return float(
            self.locations(1).weight.sum() if self.patches is None else self.patches.people.sum()
        )

    def locations(self, n_zones: int) -> Locations:
        """Weighted points to cut into zones: the locations, or fine enough samples of the areas."""
        if self.whole is not None:
            return self.whole
        assert self.patches is not None
        xy, people, _ = self.patches.samples(self.total / (_SAMPLES_PER_ZONE * max(n_zones, 30)))
        return Locations.of(xy, round_for_exact_sums(people, self.total))[0]


def gather(
    prepared: PreparedInput, projection: Projection, boundary: Boundary | None, spread: float | None
) -> People:
    """Collect the people of an input who are inside the boundary."""
    data = prepared.data
    if data.head.areas is not None:
        if spread:
            raise InputError("--spread is for points. These people are already spread over areas.")
        people = _by_area(Patches.of(data.head, projection), boundary)
        empty = data.head.take(data.head.weights == 0)
        corners = shapely.get_coordinates(shapely.convex_hull(empty.geometry()))
        return people._replace(
            hull=np.vstack(
                [people.hull, projection.from_crs(corners[:, 0], corners[:, 1], empty.crs)]
            )
        )
    if not data.in_memory:
        sample = data.reduce(_sample, Sample.merge, "Sampling")
        if sample.n_distinct > GATHERED_LOCATIONS:
            if spread:
                raise _too_many_to_spread()
            return _sketched(prepared, projection, boundary, sample)
    step = partial(_locations, projection, None if spread else boundary)
    found, hull = data.reduce(step, _merge_locations, "Projecting")
    if spread:
        if len(found.X) > MAX_SPREAD_POINTS:
            raise _too_many_to_spread()
        people = _by_area(Patches.discs(found.X, found.weight, spread), boundary)
        return people._replace(hull=np.vstack([people.hull, hull]))
    if len(found.X) == 0:
        raise _nobody_inside()
    return People(_merged_within_a_centimetre(found), None, found.X, hull)


def _by_area(patches: Patches, boundary: Boundary | None) -> People:
    if boundary:
        patches, _ = patches.cut(np.array([boundary.shape]))
    if not patches.people.sum() > 0:
        raise _nobody_inside()
    return People(
        None, patches, np.empty((0, 2)), patches.xy[:0] if boundary else hull_vertices(patches.xy)
    )


def _inside(
    projection: Projection, boundary: Boundary | None, points: Points
) -> tuple[Floats, Floats]:
    xy = in_plane(points, projection)
    if boundary is None:
        return xy, points.weights
    inside = boundary.holds(points)
    return xy[inside], points.weights[inside]


def _locations(
    projection: Projection, boundary: Boundary | None, points: Points
) -> tuple[Locations, Floats]:
    xy, weight = _inside(projection, boundary, points)
    return _distinct(xy, weight), hull_vertices(xy)


def _merge_locations(parts: list[tuple[Locations, Floats]]) -> tuple[Locations, Floats]:
    locations, hulls = zip(*parts)
    return _distinct(*map(np.concatenate, zip(*locations))), hull_vertices(np.vstack(hulls))


def _distinct(xy: Floats, weight: Floats) -> Locations:
    return Locations.of(xy, weight)[0] if weight.any() else Locations(xy[:0], weight[:0])


def _merged_within_a_centimetre(found: Locations) -> Locations:
    # Half-centimetre cells first, so that a trembling stack cannot make billions of pairs.
    cells, cell = bin_points(found.X, *Lattice.square(SAME_LOCATION / 2))
    first = np.sort(np.unique(cell, return_index=True)[1])
    group = np.empty(len(cells), np.int64)
    group[cell[first]] = link_within(found.X[first], SAME_LOCATION * 0.999)
    n = int(group.max()) + 1
    if n == len(found.X):
        return found
    return Locations(centroids(group[cell], *found, n), sums(group[cell], found.weight, n))


def _sample(points: Points) -> Sample:
    return Sample.of(np.column_stack(points.lonlat))


def _sketched(
    prepared: PreparedInput, projection: Projection, boundary: Boundary | None, sample: Sample
) -> People:
    cuts = Cuts.of(projection.forward(*sample.X[:_STRETCHES].T))
    sketch = prepared.data.reduce(
        partial(_sketch, projection, boundary, cuts), Sketch.merge, "Binning"
    )
    if not sketch.sums.any():
        raise _nobody_inside()
    cells, boxes = sketch.cells()
    prepared.data.summary.say(f"The points are summed up in {len(cells.X):,} cells.")
    return People(cells, boxes, np.empty((0, 2)), sketch.hull)


def _sketch(
    projection: Projection, boundary: Boundary | None, cuts: Cuts, points: Points
) -> Sketch:
    return Sketch.of(*_inside(projection, boundary, points), cuts)


def _nobody_inside() -> InputError:
    return InputError(
        "Nobody is inside the --boundary. Check that it covers the input, and its CRS."
    )


def _too_many_to_spread() -> InputError:
    return InputError(
        f"--spread takes up to {MAX_SPREAD_POINTS:,} locations. So many need no spreading."
    )
