"""Polygons that lie side by side: which share a border, and the outlines of groups of them.

Nearly all edges are shared vertex for vertex, and are matched by their ends alone. Only the rest
are compared as geometry, so slivers, overlaps and T-junctions cost little.
"""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from geogrid.base.arrays import Floats, Ints, Mask, Shapes, floats, ranges, stable_order
from geogrid.grid import Lattice, bin_points
from geogrid.polygons.edges import Edges, collect_by_label, make_valid, polygon_parts, ragged
from geogrid.polygons.locate import first_holder, holder_or_nearest

# Edges this near, as a share of the typical polygon's width, are one border.
_SLIVER = 2e-3


class Mosaic(NamedTuple):
    """Distinct vertices, and each edge's two ``ends`` and the polygons on its two ``sides``.

    The second side is -1 where no other polygon has that very edge. ``vertex`` is the place of
    each of the polygons' coordinates among the vertices.
    """

    polygons: Shapes
    vertices: Floats
    vertex: NDArray[np.int32]
    ends: Ints
    sides: Ints
    sliver: float

    @classmethod
    def of(cls, polygons: Shapes) -> "Mosaic":
        """Match the edges of valid polygons."""
        xy, rings, parts, wholes = ragged(polygons)
        ring, step = ranges(np.maximum(np.diff(rings) - 1, 0))
        owner = ranges(np.diff(wholes))[0][ranges(np.diff(parts))[0]][ring]
        cells, vertex = bin_points(xy, *Lattice.square(2.0**-44 * np.abs(xy).max()))
        vertices = np.empty((len(cells), 2))
        vertices[vertex] = xy
        a, b = (vertex[rings[ring] + step + end].astype(np.int64) for end in (0, 1))
        key = np.minimum(a, b) * len(cells) + np.maximum(a, b)
        order = np.flatnonzero(a != b)
        order = order[np.argsort(key[order], kind="stable")]
        first = np.flatnonzero(np.diff(key[order], prepend=-1))
        is_shared = np.diff(first, append=len(order)) > 1
        other = np.where(is_shared, owner[order[first + is_shared]], -1)
        first = order[first]
        sliver = _SLIVER * float(np.sqrt(np.median(shapely.area(polygons))))
        ends, sides = np.column_stack([a[first], b[first]]), np.column_stack([owner[first], other])
        return cls(polygons, vertices, vertex, ends, sides, sliver)

    def borders(self) -> tuple[Ints, Ints, Floats]:
        """Pairs of polygons, an edge of the first, and the share of it that borders the second."""
        is_shared = self.sides[:, 1] >= 0
        shared, open_ = np.flatnonzero(is_shared), np.flatnonzero(~is_shared)
        start, end = self.vertices[self.ends[open_].T]
        low, high = np.minimum(start, end) - self.sliver, np.maximum(start, end) + self.sliver
        boxes = shapely.box(*low.T, *high.T)
        one, other = shapely.STRtree(boxes).query(boxes)
        apart = self.sides[open_[one], 0] < self.sides[open_[other], 0]
        one, other = one[apart], other[apart]
        share = _share_beside(start[one], end[one], start[other], end[other], self.sliver)
        pairs = self.sides[open_[np.column_stack([one, other])], 0]
        # Polygons that meet at a corner run beside each other for a sliver's width or so.
        _, pair = bin_points(floats(pairs), *Lattice.square(1))
        length = np.bincount(pair, share * np.hypot(*(end - start)[one].T))
        real = (length[pair] > 10 * self.sliver) & (share > 0)
        return (
            np.vstack([self.sides[shared], pairs[real]]),
            np.append(shared, open_[one[real]]),
            np.append(np.ones(len(shared)), share[real]),
        )

    def dissolve(self, label: Ints, n: int) -> Shapes:
        """The union of the polygons with each label.

        Where polygons overlap, the first keeps the ground. Slivers between them are filled.
        """
        left, right = np.append(label, -1)[self.sides.T]
        lines = shapely.linestrings(self.vertices[self.ends[left != right]])
        lines, label = shapely.line_merge(shapely.multilinestrings(lines)), np.append(label, -1)
        tree = shapely.STRtree(self.polygons)

        def unions(cracks: Shapes | None) -> Shapes:
            faces, inner = faces_between(np.append(lines, [] if cracks is None else cracks))
            owner, inner = np.full(len(faces), len(self.polygons)), shapely.points(inner)
            np.minimum.at(owner, *tree.query(inner, "intersects"))
            # The point inside a face may fall in a hairline crack between two of its polygons.
            lost = np.flatnonzero(owner == len(self.polygons))
            face, polygon = tree.query(inner[lost], "dwithin", self.sliver / 1000)
            np.minimum.at(owner, lost[face], polygon)
            is_thin = shapely.area(faces) < self.sliver * shapely.length(faces) / 2
            gaps = np.flatnonzero(is_thin & (owner == len(self.polygons)) & (cracks is not None))
            gap, nearest = tree.query_nearest(inner[gaps], all_matches=False)
            owner[gaps[gap]] = nearest
            return joined(faces, label[owner], n)

        return unions(_around_cracks(unions(None), self.sliver))


def _around_cracks(unions: Shapes, width: float) -> Shapes:
    """Lines around the cracks between a union's parts, which may open into other gaps."""
    parts, union = polygon_parts(unions)
    one, other = shapely.STRtree(parts).query(parts, "dwithin", width)
    cracked = unions[np.unique(union[one[(one != other) & (union[one] == union[other])]])]
    wider = shapely.buffer(cracked, width, join_style="mitre")
    cracks, _ = polygon_parts(shapely.buffer(wider, -width, join_style="mitre") - cracked)
    cracks = cracks[shapely.area(cracks) > 1e-4 * width * shapely.length(cracks)]
    return np.asarray(shapely.boundary(shapely.buffer(cracks, width / 100, join_style="mitre")))


def faces_between(lines: Shapes, grid_size: float | None = None) -> tuple[Shapes, Floats]:
    """The faces that some lines enclose, and a point inside each.

    Lines that nearly coincide become one if they are snapped to a grid.
    """
    # A union with one of their own points makes GEOS split the lines wherever they cross.
    own_point = shapely.get_point(shapely.get_parts(lines[:1])[0], 0)
    noded = shapely.union_all([*lines, own_point], grid_size=grid_size)
    faces, _ = polygon_parts(np.array([shapely.polygonize(shapely.get_parts(noded))]))
    return faces, shapely.get_coordinates(shapely.point_on_surface(faces))


def joined(faces: Shapes, label: Ints, n: int) -> Shapes:
    """For each label, the union of its faces."""
    unions = collect_by_label(faces, label, n)
    for i in np.flatnonzero(shapely.get_num_geometries(unions) > 1):
        unions[i] = shapely.union_all(shapely.get_parts(unions[i]))
    return unions


def split_by(polygons: Shapes, areas: Shapes) -> tuple[Shapes, Ints, Ints]:
    """Cut polygons along the borders of some areas, and keep what lies inside those.

    Return the pieces, and the polygon and the area of each. Pieces side by side share their edges.
    """
    polygons, of_part = polygon_parts(polygons)
    edges = Edges.of(ragged(areas))
    borders = shapely.linestrings(np.stack([edges.low, edges.high], 1))
    is_crossed = np.zeros(len(polygons), bool)
    is_crossed[shapely.STRtree(borders).query(polygons, "intersects")[0]] = True
    whole, crossed = np.flatnonzero(~is_crossed), np.flatnonzero(is_crossed)
    faces, inner = faces_between(shapely.boundary(np.append(polygons[crossed], areas)))
    source = first_holder(polygons[crossed], inner)
    xy, rings, parts, wholes = ragged(polygons[whole])
    at = np.vstack([xy[rings[parts[wholes[:-1]]]], inner])
    pieces = np.append(polygons[whole], faces)
    source = np.append(whole, np.append(crossed, -1)[source])
    area = first_holder(areas, at)
    kept: Mask = (source >= 0) & (area >= 0)
    order = np.flatnonzero(kept)[stable_order(source[kept])]
    return pieces[order], of_part[source[order]], area[order]


def outline(polygons: Shapes) -> shapely.Geometry:
    """The union of some polygons, with no slivers left between them."""
    return Mosaic.of(polygons).dissolve(np.zeros(len(polygons), np.int64), 1)[0]


def cover(polygons: Shapes, area: shapely.Geometry) -> Shapes:
    """Polygons cut and extended to tile an area. Ground in none of them joins the nearest."""
    present = polygons[~shapely.is_empty(polygons)]
    parts = np.append(present, area)
    if shapely.difference(area, shapely.union_all(present)).area > 1e-4 * area.area:
        # Large gaps are divided first, so that each piece of them has one nearest polygon.
        middles = shapely.get_coordinates(shapely.point_on_surface(present))
        parts = np.append(parts, voronoi_cells(np.unique(middles, axis=0), area))
    faces, inner = faces_between(shapely.boundary(parts))
    inside = first_holder(np.array([area]), inner) >= 0
    return joined(faces[inside], holder_or_nearest(polygons, inner[inside]), len(polygons))


def voronoi_cells(xy: Floats, area: shapely.Geometry) -> Shapes:
    """The ground nearest to each of some distinct points, to well beyond an area."""
    low, high = np.reshape(area.bounds, (2, 2))
    # Four far points close every cell.
    far = (low + high) / 2 + 3 * (high - low).max() * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    cells = shapely.voronoi_polygons(shapely.multipoints(np.vstack([xy, far])), ordered=True)
    return make_valid(shapely.get_parts(cells)[: len(xy)])


def _share_beside(a: Floats, b: Floats, c: Floats, d: Floats, width: float) -> Floats:
    """The share of each edge from a to b along which the edge from c to d runs within a width."""
    a, b, c, d = (end[:, 0] + 1j * end[:, 1] for end in (a, b, c, d))
    start, end, near = (c - a) / (b - a), (d - a) / (b - a), width / np.abs(b - a)
    first, last = np.clip(np.sort([start.real, end.real], axis=0), 0, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        slope = (end - start).imag / (end - start).real
        off = np.abs(start.imag + slope * ([first, last] - start.real)).max(axis=0)
    return np.where(off < near, last - first, 0)
