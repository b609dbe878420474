"""The kinds of population: at locations, spread over areas, or summed up in cells."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely

from geogrid.base.arrays import (
    Floats,
    Ints,
    Shapes,
    bounds,
    centroids,
    rows_by_label,
    sorted_with_rows,
    sums,
)
from geogrid.base.threads import batches, in_threads
from geogrid.cluster.balanced.loads import BALANCED, excess
from geogrid.cluster.balanced.locations import Locations
from geogrid.cluster.density.scale import Sample
from geogrid.dataset.chunks import Dataset
from geogrid.dataset.population import (
    areas_inside,
    discs_inside,
    points_inside,
    require_few_to_spread,
    require_people,
)
from geogrid.dataset.sites import SAME_LOCATION
from geogrid.dataset.study_area import Boundary, hull_vertices
from geogrid.earth.projection import Projection
from geogrid.grid import Lattice, bin_points, link_within, round_for_exact_sums
from geogrid.points import Points
from geogrid.polygons.locate import first_holder, holder_or_nearest
from geogrid.polygons.patches import Patches
from geogrid.zones.drawing import count_by_area, count_points
from geogrid.zones.problem import People, Plan, Zoning, ZoningProblem
from geogrid.zones.sketch import Cuts, Sketch

# Up to this many distinct locations, a partitioned input is gathered as it is.
GATHERED_LOCATIONS = 1_000_000
_SAMPLES_PER_ZONE = 600
_STRIP = 0x1E3779B97F4A7C15
_STRETCHES = 30_000
_CORRECTIONS = 3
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
        xy, people, _ = self.patches.samples(self.total / (_SAMPLES_PER_ZONE * max(n_zones, 30)))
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

    def balance(self, plan: Plan, even: bool, error: Floats | float = 0.0) -> Plan:
        from geogrid.zones.area_balance import balance_by_area  # scipy.sparse is slow to import.

        return balance_by_area(plan, self.patches, even, error)

    def draw_and_count(self, plan: Plan, problem: ZoningProblem) -> Zoning:
        return count_by_area(self.patches, plan, problem)


@dataclass(frozen=True)
class InCells(OverAreas):
    """More points than memory holds, as cells. The patches are the ground that each cell covers."""

    cells: Locations

    def locations(self, n_zones: int) -> Locations:
        return self.cells

    def draw_and_count(self, plan: Plan, problem: ZoningProblem) -> Zoning:
        """Count the points themselves. Where a zone differs from its plan, correct for that."""

        def miss(zoning: Zoning) -> tuple[float, float]:
            load = zoning.counts.weight[:-1]
            return excess(load, plan.capacity).sum(), np.abs(load - plan.load).max() / load.mean()

        best = last = count_points(plan, problem)
        error = np.zeros(len(plan.load))
        for _ in range(_CORRECTIONS):
            error += last.counts.weight[:-1] - last.plan.load
            if miss(best) < (0, BALANCED):
                break
            if (again := self.balance(plan, problem.sites.capacity is None, error)) is plan:
                break  # Its borders cannot be moved, so another count would show the same.
            best = min(best, last := count_points(again, problem), key=miss)
        return best


def gather(
    data: Dataset, projection: Projection, boundary: Boundary | None, spread: float | None
) -> People:
    """Collect the people of an input who are inside the boundary."""
    if data.has_areas:
        empty = data.points.take(data.points.weights == 0)
        x, y = shapely.get_coordinates(shapely.convex_hull(empty.geometry())).T
        corners = projection.from_crs(x, y, data.crs)
        return _over_areas(areas_inside(data, projection, boundary, spread), boundary, corners)
    sample = None if data.in_memory else data.reduce(_sample, Sample.merge, "Sampling")
    if sample and sample.n_distinct > GATHERED_LOCATIONS:
        require_few_to_spread(sample.n_distinct if spread else 0)
        return _in_cells(data, projection, boundary, sample)
    step = partial(_locations, projection, None if spread else boundary)
    found, hull = data.reduce(step, _merge_locations, "Projecting")
    if spread:
        return _over_areas(discs_inside(found, spread, boundary), boundary, hull)
    require_people(found.weight)
    whole = _merge_within_a_centimetre(found)
    return AtLocations(float(whole.weight.sum()), hull, found.X, whole)


def _over_areas(patches: Patches, boundary: Boundary | None, also_in_hull: Floats) -> People:
    hull = also_in_hull if boundary else np.vstack([hull_vertices(patches.xy), also_in_hull])
    return OverAreas(float(patches.people.sum()), hull, NO_POSITIONS, patches)


def _locations(
    projection: Projection, boundary: Boundary | None, points: Points
) -> tuple[Locations, Floats]:
    xy, weight = points_inside(projection, boundary, points)
    return Locations.distinct(xy, weight), hull_vertices(xy)


def _merge_locations(parts: list[tuple[Locations, Floats]]) -> tuple[Locations, Floats]:
    locations, hulls = zip(*parts)
    return Locations.distinct(*map(np.concatenate, zip(*locations))), hull_vertices(
        np.vstack(hulls)
    )


def _merge_within_a_centimetre(found: Locations) -> Locations:
    rows = _may_have_neighbours(found.X, SAME_LOCATION)
    near = found.take(rows)
    # Half-centimetre cells first, or nearly identical points could make billions of pairs.
    cells, cell = bin_points(near.X, *Lattice.square(SAME_LOCATION / 2))
    first = np.sort(np.unique(cell, return_index=True)[1])
    group = np.empty(len(cells), np.int64)
    group[cell[first]] = link_within(near.X[first], SAME_LOCATION * 0.999)
    group, n = group[cell], int(group.max()) + 1
    if n == len(rows):
        return found
    leaders = rows[np.unique(group, return_index=True)[1]]
    X, weight, kept = found.X.copy(), found.weight.copy(), np.ones(len(found.X), bool)
    X[leaders], weight[leaders] = centroids(group, *near, n), sums(group, near.weight, n)
    kept[rows], kept[leaders] = False, True
    return Locations(np.compress(kept, X, axis=0), weight[kept])


def _may_have_neighbours(X: Floats, distance: float) -> Ints:
    """All rows that have another within a distance, and a few more. Sorting beats a tree here.

    Two such points share a strip of twice that height, in one of two staggered sets of strips.
    """
    corner, bits = bounds(X)[0], len(X).bit_length()

    def in_strips(shift: int) -> Ints:
        keys = np.empty(len(X), np.int64)
        for rows in batches(len(X), 30_000):
            column, row = ((X[rows] - corner) / distance).astype(np.int64).T
            # Strips are laid end to end and wrapped around, to leave room for the row.
            keys[rows] = ((row + shift >> 1) * _STRIP + column) & (1 << 63 - bits) - 1
        packed = sorted_with_rows(keys)
        close = np.flatnonzero(np.diff(packed) < 2 << bits)
        return np.asarray(packed[np.concatenate([close, close + 1, [0, -1]])] & (1 << bits) - 1)

    return np.unique(np.concatenate(in_threads(in_strips, (0, 1))))


def _sample(points: Points) -> Sample:
    return Sample.of(np.column_stack(points.lonlat))


def _in_cells(
    data: Dataset, projection: Projection, boundary: Boundary | None, sample: Sample
) -> People:
    cuts = Cuts.of(projection.forward(*sample.X[:_STRETCHES].T))
    sketch = data.reduce(partial(_sketch, projection, boundary, cuts), Sketch.merge, "Binning")
    require_people(sketch.sums[:, 0])
    cells, boxes = sketch.cells()
    data.summary.say(f"The points are summed up in {len(cells.X):,} cells.")
    return InCells(float(boxes.people.sum()), sketch.hull, NO_POSITIONS, boxes, cells)


def _sketch(
    projection: Projection, boundary: Boundary | None, cuts: Cuts, points: Points
) -> Sketch:
    return Sketch.of(*points_inside(projection, boundary, points), cuts)
