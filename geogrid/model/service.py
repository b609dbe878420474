"""Polygons that each have a station: their final geometry, and whom they hold how far from it."""

from typing import NamedTuple

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes, sums
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.crs import geocentric
from geogrid.earth.projection import Projection
from geogrid.model import tally
from geogrid.model.tally import Stations, Tally
from geogrid.polygons.edges import add_vertices_near
from geogrid.polygons.locate import Locator
from geogrid.polygons.patches import Patches
from geogrid.polygons.reproject import metres_per_unit, unproject


class Drawn(NamedTuple):
    """Polygons in the plane and in the input's CRS, and the metres by which they may differ."""

    projected: Shapes
    polygons: Shapes
    tolerance: float


class Service(NamedTuple):
    """Polygons in the plane and in the input's CRS, their stations likewise, and what they hold."""

    projected: Shapes
    polygons: Shapes
    xy: Floats
    lonlat: Floats
    counts: Tally


class Counter(NamedTuple):
    """An input and its plane, and the range beyond which people are counted too."""

    prepared: PreparedInput
    projection: Projection
    range: float = np.inf

    def drawn(self, projected: Shapes, positions: Floats) -> Drawn:
        """Take polygons to the input's CRS, so that some positions stay on their side."""
        area = shapely.area(projected)
        tolerance = max(1e-5 * float(np.sqrt(np.median(area[area > 0]))) if area.any() else 0, 1e-3)
        # Vertices are treated like points, so that the sides of a narrow tip cannot cross.
        vertices = np.unique(shapely.get_coordinates(projected), axis=0)
        locator = Locator.of(projected, 2 * tolerance)
        near = np.vstack([xy[locator.find(*xy.T)[1]] for xy in (positions, vertices)])
        polygons = unproject(projected, self.projection, self.prepared.data.crs, tolerance, near)
        return Drawn(projected, polygons, tolerance)

    def of_points(self, drawn: Drawn, xy: Floats, lonlat: Floats) -> Service:
        """Count the input's points."""
        data = self.prepared.data
        tolerance = 2 * drawn.tolerance / metres_per_unit(data.crs)
        counts = tally.count(data, drawn.polygons, self._stations(lonlat), tolerance)
        # Add vertices near all counted points, so that reprojection moves none across an edge.
        polygons = add_vertices_near(drawn.polygons, counts.near, tolerance)
        return Service(drawn.projected, polygons, xy, lonlat, counts)

    def samples(self, pieces: Patches, k: int) -> tuple[Floats, Floats, Ints]:
        """Points that stand for some areas closely enough to give the distances in k polygons."""
        fine = max(self.range / 20, np.sqrt(pieces.measures()[:, 0].sum() / 2e6))
        return pieces.samples(pieces.people.sum() / min(2000 * k, 2e6), fine)

    def of_areas(
        self,
        drawn: Drawn,
        xy: Floats,
        lonlat: Floats,
        pieces: Patches,
        label: Ints,
        capacity: Floats,
    ) -> Service:
        """Count the people of areas that each lie in one polygon."""
        total, k, stations = pieces.people.sum(), len(xy), self._stations(lonlat)
        at, people, ring = self.samples(pieces, k)
        counts = Tally.of(label[ring], people, k, *self.projection.rough_inverse(at), stations)
        # The farthest person of an area stands at one of its corners.
        corner_label = np.repeat(label, np.diff(pieces.starts))
        distance = np.hypot(*(pieces.xy - xy[corner_label]).T)
        farthest = np.zeros(k)
        np.maximum.at(farthest, corner_label, distance)
        far = distance >= 0.9 * farthest[corner_label]
        ends = self.projection.rough_inverse(pieces.xy[far])
        corners = Tally.of(corner_label[far], np.ones(far.sum()), k, *ends, stations)
        weight = np.append(sums(label, pieces.people, k), max(self.prepared.total - total, 0))
        # Seven digits hide the noise of the overlay, so that 250 people do not show as 250.0000001,
        # nor as over a capacity of 250.
        digits = 7 - int(np.ceil(np.log10((total or 1) / k)))
        most = np.append(capacity, np.inf)
        most = np.where(weight > most * (1 + 1e-6), np.inf, most)
        weight = np.minimum(weight.round(digits), most)
        counts = counts._replace(weight=weight, farthest=corners.farthest)
        return Service(drawn.projected, drawn.polygons, xy, lonlat, counts)

    def _stations(self, lonlat: Floats) -> Stations:
        xyz = geocentric(lonlat[:, 0].copy(), lonlat[:, 1].copy())
        return Stations(xyz, self.range, self.prepared.total)
