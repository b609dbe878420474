"""From a plan to polygons that tile the study area, with no gap and no overlap."""

from typing import NamedTuple

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes, floats, rows_by_label, sums
from geogrid.base.threads import in_threads
from geogrid.grid import link_within
from geogrid.model.demand import Demand
from geogrid.planning.solution import Part, Solution
from geogrid.polygons.clipping import power_cell
from geogrid.polygons.locate import first_holder, holder_or_nearest
from geogrid.polygons.mosaic import faces_between, joined
from geogrid.solvers.balanced.even_grid import Tiling
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.balanced.power import Diagram


def clearance(xy: Floats) -> float:
    """The metres that borders keep from every location: far more than rounding can move them."""
    return max(1e-6, 2e-12 * float(max(xy.max(), -xy.min())))


def tile(solution: Solution, area: shapely.Geometry) -> Shapes:
    """A polygon for each zone of a solution."""
    if isinstance(solution.borders, np.ndarray):
        return solution.borders
    k = len(solution.load)
    return _tile_parts([Part(area, np.arange(k), None, solution)], k)


def assemble(parts: list[Part], demand: Demand, capacity: Floats) -> Solution:
    """Join the parts' solutions. Their borders are joined here too, unless they are whole units."""
    k = len(capacity)
    if demand.units:
        label = np.full(len(demand.members), -1)
        for part in parts:
            assert part.demand and part.solution
            label[part.demand.members] = part.zones[part.solution.label]
        return Solution.of_units(demand, label, capacity)
    found = [(part.zones, part.solution or _one_zone(part.demand)) for part in parts if part.demand]
    X, weight = map(np.concatenate, zip(*(own.locations for _, own in found)))
    label = np.concatenate([zones[own.label] for zones, own in found])
    load = np.sum([sums(zones, own.load, k) for zones, own in found], axis=0)
    return Solution(Locations(X, weight), label, load, capacity, _tile_parts(parts, k))


def _one_zone(demand: Demand) -> Solution:
    locations = demand.locations()
    label = np.zeros(len(locations.X), np.int64)
    return Solution(locations, label, np.array([demand.total]), np.full(1, np.inf))


def _tile_parts(parts: list[Part], k: int) -> Shapes:
    """Cut areas along every border at once, and join the faces that belong together."""
    areas = np.array([part.area for part in parts], object)
    cuts = {i: _Cut.of(part.solution, part.area) for i, part in enumerate(parts) if part.solution}
    lines = [*shapely.boundary(areas)]
    for i, cut in cuts.items():
        borders = shapely.boundary(np.append(cut.own_cells, cut.zones))
        if len(parts) > 1:  # Borders must cross the edge of their area, but need go no farther.
            margin = 1e-3 * np.sqrt(areas[i].area)
            borders = shapely.intersection(borders, shapely.box(*areas[i].bounds).buffer(margin, 1))
        lines += [*borders[~shapely.is_empty(borders)]]
    faces, inner = faces_between(np.array(lines, object))
    real = shapely.area(faces) > 1e-8 * shapely.length(faces)
    faces, inner, label = faces[real], inner[real], np.full(real.sum(), -1)
    for i, rows in enumerate(rows_by_label(first_holder(areas, inner), len(parts))):
        label[rows] = parts[i].zones[cuts[i].label(inner[rows]) if i in cuts else 0]
    return joined(faces, label, k)


class _Cut(NamedTuple):
    """A plan's zones to well beyond an area, and the cells of its heavy locations."""

    solution: Solution
    zones: Shapes
    own_cells: Shapes

    @classmethod
    def of(cls, solution: Solution, area: shapely.Geometry) -> "_Cut":
        frame, borders = np.reshape(area.bounds, (2, 2)), solution.borders
        assert borders is not None
        if isinstance(borders, Diagram):
            borders = _cells(borders, np.arange(len(solution.zone_of_part)), frame)
        elif isinstance(borders, Tiling):
            borders = _dissolve_boxes(borders, frame)
        return cls(solution, borders, heavy_cells(solution, area))

    def label(self, xy: Floats) -> Ints:
        solution = self.solution
        if isinstance(solution.borders, Diagram):
            label = solution.zone_of_part[solution.borders.label(xy)]
        else:
            label = solution.zone_of_part[holder_or_nearest(self.zones, xy)]
        own_cell = first_holder(self.own_cells, xy)
        label[own_cell >= 0] = solution.label[solution.heavy[own_cell[own_cell >= 0]]]
        return label


def heavy_cells(solution: Solution, area: shapely.Geometry) -> Shapes:
    """The ground of each location that has a zone to itself: all that is nearest to it."""
    nearest = Diagram(solution.locations.X, np.zeros(len(solution.label)))
    return _cells(nearest, solution.heavy, np.reshape(area.bounds, (2, 2)))


def _cells(diagram: Diagram, which: Ints, frame: Floats) -> Shapes:
    """Some cells of a power diagram, to well beyond a frame, with shared corners exact."""
    centres, prices = floats(diagram.centres), floats(diagram.prices)
    # All cells end at one box, so that the two sides of a border have the same ends.
    box = frame + np.ptp(frame, axis=0).max() * np.array([[-1], [1]])
    rings = in_threads(
        lambda zone: power_cell(zone, centres, prices, box - centres[zone]) + centres[zone],
        which.tolist(),
    )
    if not rings:
        return np.empty(0, object)
    corners = np.vstack(rings)
    same = link_within(corners, clearance(frame) / 4)
    corners = corners[np.unique(same, return_index=True)[1]][same]
    rings = np.split(corners, np.cumsum([len(ring) for ring in rings])[:-1])
    return np.array([shapely.Polygon(ring if len(ring) > 2 else None) for ring in rings], object)


def _dissolve_boxes(tiling: Tiling, frame: Floats) -> Shapes:
    """Each cluster's boxes as one geometry. Those on the rim of the grid reach beyond the frame."""
    low, high = tiling.boxes[:, :2], tiling.boxes[:, 2:]
    low = np.where(low == low.min(axis=0), np.minimum(low, frame[0]) - 1, low)
    high = np.where(high == high.max(axis=0), np.maximum(high, frame[1]) + 1, high)
    boxes = shapely.box(*low.T, *high.T)
    return joined(boxes, tiling.box_label, int(tiling.box_label.max()) + 1)
