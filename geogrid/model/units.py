"""Units that stay whole: polygons, pixels, or the ground nearest to a point."""

from typing import NamedTuple

import numpy as np
import shapely
from pyproj import CRS

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, Shapes, floats, sums
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_UNITS
from geogrid.earth.projection import Projection
from geogrid.model.study_area import TOLERANCE, require_people
from geogrid.points import Points
from geogrid.polygons.locate import Locator, holder_or_nearest
from geogrid.polygons.mosaic import Mosaic, joined, split_by, voronoi_cells
from geogrid.polygons.patches import Patches
from geogrid.polygons.reproject import metres_per_unit, unproject
from geogrid.solvers.balanced.locations import Locations, along_curve
from geogrid.solvers.connected.graph import Graph
from geogrid.solvers.connected.islands import island_links

_SQUARE = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])


class Units(NamedTuple):
    """Polygons in a CRS and their graph in the plane; and the input row of each, or -1.

    ``shore`` are points on the edges that no two share, and ``on_shore`` the unit of each.
    ``of_row`` is the unit of each of an input's polygons, or -1. Identical ones are one unit.
    """

    mosaic: Mosaic
    crs: CRS
    graph: Graph
    row: Ints
    inner: Floats
    shore: Floats
    on_shore: Ints
    of_row: Ints = np.empty(0, np.int64)

    @classmethod
    def of(
        cls, polygons: Shapes, crs: CRS, projection: Projection, people: Floats, row: Ints
    ) -> tuple["Units", Patches]:
        """Find which polygons share a border, and measure them. Give them as patches too."""
        _require_few(len(polygons))
        progress.report("Finding neighbours")
        mosaic = Mosaic.of(polygons)
        xy = projection.from_crs(floats(mosaic.vertices[:, 0]), floats(mosaic.vertices[:, 1]), crs)
        # Vertex by vertex, as any GIS would measure them.
        flat = shapely.set_coordinates(polygons.copy(), np.take(xy, mosaic.vertex, axis=0))
        area, X = shapely.area(flat), shapely.get_coordinates(shapely.centroid(flat))
        pairs, edge, share = mosaic.borders()
        length = share * np.hypot(*np.subtract(*np.take(xy, mosaic.ends[edge].T, axis=0)).T)
        graph = Graph.of(X, people, area, shapely.length(flat), pairs, length)
        is_open = mosaic.sides[:, 1] < 0
        shore = np.take(xy, mosaic.ends[is_open].T, axis=0).mean(axis=0)
        inner = X.copy()
        odd = ~shapely.contains_xy(flat, *X.T)
        inner[odd] = shapely.get_coordinates(shapely.point_on_surface(flat[odd]))
        filled = np.flatnonzero(people)
        patches = Patches.of_polygons(flat[filled], people[filled] / area[filled])
        units = cls(mosaic, crs, graph, row, inner, shore, mosaic.sides[is_open, 0])
        return units, patches._replace(row=filled[patches.row])

    def connected(self, members: Ints) -> Graph:
        """The graph of some units, with each island linked to the nearest land."""
        graph = self.graph.take(members)
        land = graph.pieces(np.zeros(len(members), np.int64))
        own = np.isin(self.on_shore, members)
        on_shore = np.searchsorted(members, self.on_shore[own])
        # A piece that other units surround has no shore.
        is_cut_off = np.diff(graph.starts) < np.diff(self.graph.starts)[members]
        inland = np.flatnonzero(~np.isin(land, land[on_shore]) | is_cut_off)
        shore = np.vstack([self.shore[own], self.inner[members[inland]]])
        links = island_links(graph, land, shore, np.append(on_shore, inland))
        return graph.linked(links) if len(links) else graph


def around_locations(locations: Locations, areas: Shapes, projection: Projection) -> Units:
    """The ground nearest to each location. What water or a border cuts off is an empty unit."""
    _require_few(len(locations.X))
    cells = voronoi_cells(locations.X, shapely.box(*shapely.total_bounds(areas)))
    pieces, cell, _ = split_by(cells, areas)
    own = np.searchsorted(cell, np.arange(len(cells)))
    # Only a cell in several pieces needs a search for the one with its point.
    is_cut = np.bincount(cell, minlength=len(cells)) != 1
    if is_cut.any():
        rows = np.flatnonzero(is_cut[cell])
        own[is_cut] = rows[holder_or_nearest(pieces[rows], locations.X[is_cut])]
    row = np.full(len(pieces), -1)
    row[own] = np.arange(len(own))
    people = sums(own, locations.weight, len(pieces))
    units, _ = Units.of(pieces, projection.crs, projection, people, row)
    units.graph.X[own] = units.inner[own] = locations.X
    return units


def of_areas(
    points: Points, projection: Projection, boundary: shapely.Geometry | None, areas: Shapes
) -> tuple[Units, Patches]:
    """An input's polygons inside a boundary; or its pixels and the empty ones, inside the areas."""
    order = along_curve(np.column_stack([points.x, points.y]), points.weights)
    first = np.arange(len(points))
    if lattice := _lattice_over(points, areas, projection):
        shapes, row = lattice
        pieces, source, _ = split_by(shapes, _in_crs(areas, projection, points.crs))
    else:
        shapes, is_repeat = points.geometry()[order], np.diff(points.x[order], prepend=np.nan) == 0
        is_repeat[is_repeat] = shapely.equals(shapes[is_repeat], np.roll(shapes, 1)[is_repeat])
        row, shapes = order[~is_repeat], shapes[~is_repeat]
        first[order] = row[np.cumsum(~is_repeat) - 1]
        pieces, source = shapes, np.arange(len(shapes))
        if boundary is not None:
            edge = _in_crs(np.array([boundary]), projection, points.crs)
            parts, of_part, _ = split_by(shapes, edge)
            # A boundary that runs along a unit's edge leaves a sliver of the unit beyond it.
            width = 2 * shapely.area(parts) / shapely.length(parts) * metres_per_unit(points.crs)
            is_real = width > 5 * TOLERANCE
            source, unit = np.unique(of_part[is_real], return_inverse=True)
            pieces = joined(parts[is_real], unit, len(source))
    share = np.round(shapely.area(pieces) / shapely.area(shapes)[source], 9)
    people = sums(first, points.weights, len(points) + 1)[row[source]] * share
    require_people(people)
    units, patches = Units.of(pieces, points.crs, projection, people, row[source])
    unit = np.full(len(points) + 1, -1)
    unit[units.row] = np.arange(len(pieces))
    return units._replace(of_row=unit[first]), patches


def _in_crs(areas: Shapes, projection: Projection, crs: CRS) -> Shapes:
    return unproject(areas, projection, crs, TOLERANCE, np.empty((0, 2)))


def _lattice_over(
    points: Points, areas: Shapes, projection: Projection
) -> tuple[Shapes, Ints] | None:
    """Every pixel that touches some areas, and its row or -1. None unless they form one raster."""
    if (corners := points.areas) is None or corners.ndim == 1:
        return None
    origin = corners[0, 0]
    axes = np.array([corners[0, 3], corners[0, 1]]) - origin
    index = (corners[:, [0, 2]] - origin) @ np.linalg.inv(axes) - [[0, 0], [1, 1]]
    if np.abs(index - np.rint(index[:, :1])).max() > 1e-3:
        return None
    outlines = _in_crs(areas, projection, points.crs)
    outlines = shapely.transform(outlines, lambda xy: (xy - origin) @ np.linalg.inv(axes))
    low, high = np.floor(shapely.total_bounds(outlines)).astype(int).reshape(2, 2)
    _require_few(max(shapely.area(outlines).sum(), np.prod(high - low + 1) / 10))
    cells = np.indices(high - low + 1).reshape(2, -1).T + low
    label, near = Locator.of(outlines, 0.75).find(*(cells + 0.5).T)
    own = np.rint(index[:, 0]).astype(np.int64) - low
    inside = ((own >= 0) & (own <= high - low)).all(axis=1)
    place = np.ravel_multi_index(tuple(own[inside].T), high - low + 1)
    if len(np.unique(place)) < len(place):
        return None
    row = np.full(len(cells), -1)
    row[place] = np.flatnonzero(inside)
    kept = np.flatnonzero((label >= 0) | near)
    kept = kept[along_curve(floats(cells[kept]))]
    return shapely.polygons(origin + (cells[kept, None] + _SQUARE) @ axes), row[kept]


def _require_few(n_units: float) -> None:
    if n_units > MAX_UNITS:
        raise InputError(
            f"Connected zones and costs take up to {MAX_UNITS:,} units, and this input makes more.",
            "Sum it up with {grid_cells} first, or use the default method.",
        )
