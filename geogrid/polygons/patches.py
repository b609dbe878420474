"""People spread evenly over polygons, pixels or discs, as flat arrays of rings in the plane."""

from typing import NamedTuple

import numpy as np
import shapely
from pyproj import CRS

from geogrid.base.arrays import Floats, Ints, Mask, Shapes, floats, ranges
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_CELLS
from geogrid.base.threads import in_parts, in_threads, row_ranges
from geogrid.earth.projection import Projection
from geogrid.polygons.clipping import dice_rings, in_rings, ring_measures
from geogrid.polygons.edges import make_valid, polygon_parts
from geogrid.polygons.locate import Locator
from geogrid.polygons.reproject import project

_TOLERANCE = 1.0
_LARGE_PIXEL = 10_000.0
_FEW_VERTICES = 64


class Patches(NamedTuple):
    """Rings with no holes, either way round and not closed, each with its people and its row."""

    xy: Floats
    starts: Ints
    people: Floats
    row: Ints

    @classmethod
    def of(cls, areas: Shapes, people: Floats, crs: CRS, projection: Projection) -> "Patches":
        """Project polygons, or the (n, 4, 2) corners of pixels."""
        if areas.dtype != object:
            xy = projection.from_crs(areas[..., 0].ravel(), areas[..., 1].ravel(), crs)
            if np.abs(xy[::4] - xy[2::4]).max(initial=0) < _LARGE_PIXEL:
                return cls.rings(xy.reshape(-1, 4, 2), people)
            areas = shapely.polygons(areas)
        polygons = project(areas, crs, projection, _TOLERANCE)
        return cls.of_polygons(polygons, people / np.maximum(shapely.area(polygons), 1e-300))

    @classmethod
    def rings(cls, corners: Floats, people: Floats) -> "Patches":
        """Patches from an (n, corners, 2) array."""
        starts = np.arange(len(corners) + 1) * corners.shape[1]
        return cls(floats(corners.reshape(-1, 2)), starts, floats(people), np.arange(len(corners)))

    @classmethod
    def discs(cls, centres: Floats, people: Floats, radius: float) -> "Patches":
        """A regular polygon around each point, with the area of the circle."""
        sides = 128 if len(centres) < 2_000 else 32  # The errors of many discs cancel out.
        turn = 2 * np.pi / sides
        angle = np.arange(sides) * turn
        rim = np.column_stack([np.cos(angle), np.sin(angle)]) * radius
        return cls.rings(centres[:, None] + rim * np.sqrt(turn / np.sin(turn)), people)

    @classmethod
    def of_polygons(cls, shapes: Shapes, density: Floats) -> "Patches":
        """Patches from polygons in the plane, and their people per square metre."""
        parts, source = polygon_parts(shapes)
        holed = shapely.get_num_interior_rings(parts) > 0
        triangles, of_part = polygon_parts(shapely.constrained_delaunay_triangles(parts[holed]))
        parts = np.append(parts[~holed], triangles)
        source = np.append(source[~holed], source[holed][of_part])
        starts = np.append(0, np.cumsum(shapely.get_num_coordinates(parts)))
        xy = np.delete(shapely.get_coordinates(parts), starts[1:] - 1, axis=0)
        people = shapely.area(parts) * density[source]
        return cls(floats(xy), starts - np.arange(len(starts)), floats(people), source)

    def take(self, which: Mask | Ints) -> "Patches":
        """Some of the rings."""
        rings = np.flatnonzero(which) if which.dtype == bool else which
        sizes = self.starts[rings + 1] - self.starts[rings]
        ring, step = ranges(sizes)
        xy = np.take(self.xy, self.starts[rings][ring] + step, axis=0)
        return Patches(xy, np.append(0, np.cumsum(sizes)), self.people[rings], self.row[rings])

    def measures(self) -> Floats:
        """For each ring: its area, its centroid's x and y, and its farthest vertex from that."""
        return ring_measures(self.xy, self.starts)

    def hold(self, ring: Ints, xy: Floats) -> Mask:
        """Whether each of some rings holds its point."""
        return in_rings(self.xy, self.starts, ring, floats(xy))

    def dice(self, size: Floats | float) -> tuple[Floats, Floats, Ints]:
        """Cut rings along square grids that start at the origin, with a cell size for each ring.

        Return the centroid, the people and the ring of each piece. An infinite size cuts nothing.
        """
        sizes = floats(np.broadcast_to(size, self.people.shape))
        area, _, _, radius = self.measures().T

        def some(rings: slice) -> tuple[Floats, Floats, Ints]:
            room = int(min(((2 * radius[rings] / sizes[rings] + 2) ** 2).sum() + 1, MAX_CELLS))
            pieces, ring = dice_rings(self.xy, self.starts[rings.start :], sizes[rings], room)
            ring += rings.start
            return pieces[:, 1:], pieces[:, 0] * self.people[ring], ring

        if (area / sizes**2).sum() < MAX_CELLS:
            parts = in_threads(some, row_ranges(len(sizes), 20_000))
            xy, people, ring = map(np.concatenate, zip(*parts))
            if len(ring) < MAX_CELLS:
                return floats(xy), people, ring
        raise InputError(f"The areas cover over {MAX_CELLS:,} cells.", "Use a larger {cell_size}.")

    def samples(self, most_people: float, most_size: float = np.inf) -> tuple[Floats, Floats, Ints]:
        """Weighted points that stand for the rings, none for more people or ground than given."""
        area = self.measures()[:, 0]
        size = np.minimum(np.sqrt(area * most_people / np.maximum(self.people, 1e-300)), most_size)
        return self.dice(np.where(size**2 < area, size, np.inf))

    def cut(self, polygons: Shapes) -> tuple["Patches", Ints]:
        """Split rings at the borders of polygons. Return those inside, and each one's polygon."""
        area, x, y, radius = self.measures().T
        usual_radius = float(np.quantile(radius, 0.9))
        usual_radius = float(radius.max() if radius.max() < 2 * usual_radius else usual_radius)
        label, near = Locator.of(polygons, usual_radius).find(x, y)
        crossed = (near | (radius > usual_radius)) & (area > 0)
        inside = ~crossed & (label >= 0)
        whole, border = self.take(inside), self.take(crossed)
        rings = shapely.linearrings(border.xy, indices=ranges(np.diff(border.starts))[0])
        shapes = make_valid(shapely.polygons(rings))
        tiles, owner = _subdivide(polygons)
        shape, tile = shapely.STRtree(tiles).query(shapes)
        density = (border.people / np.maximum(shapely.area(shapes), 1e-300))[shape]
        overlaps = in_parts(shapely.intersection, shapes[shape], tiles[tile])
        parts = Patches.of_polygons(overlaps, density)
        joined = Patches(
            np.vstack([whole.xy, parts.xy]),
            np.append(whole.starts[:-1], parts.starts + len(whole.xy)),
            np.append(whole.people, parts.people),
            np.append(whole.row, border.row[shape[parts.row]]),
        )
        return joined, np.append(label[inside], owner[tile[parts.row]])


def _subdivide(polygons: Shapes) -> tuple[Shapes, Ints]:
    """Halve polygons until each has few vertices, so that long coastlines do not slow overlays."""
    tiles, owner = polygon_parts(polygons)
    for _ in range(40):
        large = shapely.get_num_coordinates(tiles) > _FEW_VERTICES
        if not large.any():
            break
        first, second = shapely.bounds(tiles[large]), shapely.bounds(tiles[large])
        rows, axis = np.arange(len(first)), (first[:, 2:] - first[:, :2]).argmax(axis=1)
        first[rows, axis + 2] = second[rows, axis] = (first[rows, axis] + first[rows, axis + 2]) / 2
        boxes = shapely.box(*np.vstack([first, second]).T)
        halves, source = polygon_parts(shapely.intersection(np.tile(tiles[large], 2), boxes))
        tiles = np.append(tiles[~large], halves)
        owner = np.append(owner[~large], np.tile(owner[large], 2)[source])
    return tiles, owner
