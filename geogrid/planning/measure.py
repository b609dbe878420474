"""Whom some polygons hold, and how far from their stations, counted in the final geometry."""

from typing import NamedTuple

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes, centroids, sums
from geogrid.model import tally
from geogrid.model.sites import Sites
from geogrid.model.tally import DistanceTo, Tally
from geogrid.planning.draw import Drawn, Rows, draw
from geogrid.planning.problem import Problem
from geogrid.planning.solution import Solution
from geogrid.polygons.edges import add_vertices_near
from geogrid.polygons.patches import Patches
from geogrid.polygons.reproject import metres_per_unit
from geogrid.solvers.balanced.loads import excess
from geogrid.solvers.balanced.locations import Locations


class Service(NamedTuple):
    """Final polygons in the plane and in the input's CRS, their stations, and their counts."""

    projected: Shapes
    polygons: Shapes
    stations: Sites
    counts: Tally
    rows: Rows | None

    @property
    def population(self) -> Floats:
        """The people in each polygon."""
        return self.counts.weight[:-1]

    @property
    def excess(self) -> Floats:
        """How far each station is over its capacity."""
        return excess(self.population, self.stations.capacities)


def draw_and_measure(problem: Problem, solution: Solution, sites: Sites) -> Service:
    """Finish a solution. Stations beyond the ``sites`` stand at the centre of their people."""
    drawn = draw(problem, solution)
    if (n := len(sites.xy)) < len(solution.load):
        xy = centres(problem, drawn, solution.locations, solution.label)
        if drawn.pieces and problem.data.has_areas:
            xy = _on_inhabited_ground(xy, *drawn.pieces)
        lonlat = np.column_stack(problem.projection.inverse(xy[n:]))
        sites = sites.followed_by(Sites.at(xy[n:], lonlat))._replace(rows=sites.rows)
    return measure(problem, drawn, sites._replace(capacity=solution.capacity))


def measure(problem: Problem, drawn: Drawn, stations: Sites) -> Service:
    """Count the people in some polygons, each of which has a station."""
    to, polygons = DistanceTo(stations.xyz, problem.range, problem.prepared.total), drawn.polygons
    if drawn.pieces:
        counts = _count_pieces(problem, *drawn.pieces, stations, to)
    else:
        tolerance = 2 * drawn.tolerance / metres_per_unit(problem.data.crs)
        counts = tally.count(problem.data, polygons, to, tolerance)
        # Add vertices near all counted points, so that reprojection moves none across an edge.
        polygons = add_vertices_near(polygons, counts.near, tolerance)
    if drawn.rows:
        inside = sums(drawn.rows.label, drawn.rows.people, len(polygons))
        outside = max(problem.data.points.weights.sum() - inside.sum(), 0)
        counts = counts._replace(weight=np.append(inside, outside))
    return Service(drawn.projected, polygons, stations, counts, drawn.rows)


def samples(problem: Problem, pieces: Patches, k: int) -> tuple[Floats, Floats, Ints]:
    """Points that stand for some areas closely enough to give the distances in k polygons."""
    reach = np.inf if problem.travel.table else problem.range
    fine = max(reach / 20, np.sqrt(pieces.measures()[:, 0].sum() / 2e6))
    return pieces.samples(pieces.people.sum() / min(2000 * k, 2e6), fine)


def _count_pieces(
    problem: Problem, pieces: Patches, label: Ints, stations: Sites, to: DistanceTo
) -> Tally:
    total, k, to_degrees = pieces.people.sum(), len(stations.xy), problem.projection.rough_inverse
    at, people, ring = samples(problem, pieces, k)
    counts = Tally.of(label[ring], people, k, to_degrees(at), to)
    # The farthest person of an area stands at one of its corners.
    corner_label = np.repeat(label, np.diff(pieces.starts))
    distance = np.hypot(*(pieces.xy - stations.xy[corner_label]).T)
    farthest = np.zeros(k)
    np.maximum.at(farthest, corner_label, distance)
    far = distance >= 0.9 * farthest[corner_label]
    corners = Tally.of(corner_label[far], np.ones(far.sum()), k, to_degrees(pieces.xy[far]), to)
    weight = np.append(sums(label, pieces.people, k), max(problem.prepared.total - total, 0))
    # Seven digits hide the noise of the overlay, so that 250 people do not show as 250.0000001,
    # nor as over a capacity of 250.
    digits = 7 - int(np.ceil(np.log10((total or 1) / k)))
    most = np.append(stations.capacities, np.inf)
    most = np.where(weight > most * (1 + 1e-6), np.inf, most)
    weight = np.minimum(weight.round(digits), most)
    return counts._replace(weight=weight, farthest=corners.farthest)


def centres(problem: Problem, drawn: Drawn, people: Locations, label: Ints) -> Floats:
    """Each polygon's centre of population, or the nearest point inside it."""
    if drawn.pieces:
        pieces, label = drawn.pieces
        people = Locations(pieces.measures()[:, 1:3], pieces.people)
    k, polygons = len(drawn.projected), drawn.projected
    load, xy = sums(label, people.weight, k), centroids(label, people.X, people.weight, k)
    outside = ~shapely.contains_xy(polygons, *xy.T) & problem.stations_inside
    for zone in np.flatnonzero((outside | (load == 0)) & ~shapely.is_empty(polygons)):
        xy[zone] = _nearest_inside(polygons[zone], xy[zone])
    return xy


def _nearest_inside(zone: shapely.Geometry, xy: Floats) -> Floats:
    core = zone.buffer(-1e-3 * np.sqrt(zone.area), quad_segs=1)
    core = zone.point_on_surface() if core.is_empty else core
    return np.asarray(shapely.get_coordinates(shapely.shortest_line(core, shapely.Point(xy)))[0])


def _on_inhabited_ground(xy: Floats, pieces: Patches, label: Ints) -> Floats:
    """Move stations that stand where nobody lives, as in a lake, to the nearest inhabited spot."""
    is_lost = sums(label, pieces.hold(np.arange(len(label)), xy[label]), len(xy)) == 0
    own = pieces.take(is_lost[label])
    area = own.measures()[:, 0]
    at, _, ring = own.samples(np.inf, np.sqrt(area.sum() / (2000 * max(is_lost.sum(), 1))))
    rows = np.flatnonzero(own.hold(ring, at))
    zone = label[is_lost[label]][ring[rows]]
    order = np.argsort(-np.hypot(*(at[rows] - xy[zone]).T), kind="stable")
    xy[zone[order]] = at[rows[order]]  # The last value assigned is the nearest.
    return xy
