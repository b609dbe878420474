"""The study area that zones tile: a boundary, or the hull of the people with a margin."""

import re
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS

from geogrid import readers
from geogrid.base.arrays import Floats, Mask, floats, kernel
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.dataset.chunks import Dataset
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.projection import Projection
from geogrid.points import Points
from geogrid.polygons.edges import polygon_parts
from geogrid.polygons.locate import Locator
from geogrid.polygons.reproject import project
from geogrid.readers import Source
from geogrid.readers.options import Reading

# In metres, the most that a border moves when it is projected.
TOLERANCE = 0.02
_MARGIN = 0.01
_LEAST_MARGIN = 10.0


class Boundary(NamedTuple):
    """Outlines in their own CRSs, which decide who is inside; and their overlap in the plane."""

    outlines: list[tuple[Locator, CRS]]
    shape: shapely.Geometry

    @classmethod
    def read(cls, source: Source | None, prepared: PreparedInput) -> "Boundary | None":
        """Read a file, a frame, or a shapely geometry in the input's CRS, if one is given."""
        if source is None:
            return None
        if isinstance(source, shapely.Geometry):
            source = gpd.GeoSeries([source], crs=prepared.data.crs)
        found = read_second_input(source, prepared.data, "The boundary", "Polygon")
        if found.areas is None:
            raise InputError("must hold polygons, but it has points or lines.", about="boundary")
        return cls.of(shapely.union_all(found.geometry()), found.crs, prepared.projection)

    @classmethod
    def of(cls, outline: shapely.Geometry, crs: CRS, projection: Projection) -> "Boundary":
        """The boundary of one geometry."""
        copies = parts = polygon_parts(np.array([outline]))[0]
        # Some boundaries have longitudes from 180 to 360, where points have -180 to 0.
        if crs.is_geographic and shapely.bounds(parts)[:, 2].max() > 180:
            copies = np.append(parts, shapely.transform(parts, lambda xy: xy - [360, 0]))
        shape = shapely.union_all(project(parts, crs, projection, TOLERANCE))
        return cls([(Locator.of(copies), crs)], shape)

    def inside(self, other: "Boundary | None") -> "Boundary":
        """What lies inside both boundaries."""
        if other is None:
            return self
        parts, _ = polygon_parts(np.array([self.shape & other.shape]))
        return Boundary(self.outlines + other.outlines, shapely.multipolygons(parts))

    def holds(self, points: Points) -> Mask:
        """Which points lie inside or on the boundary."""
        tests = [locator.find(*points.in_crs(crs))[0] >= 0 for locator, crs in self.outlines]
        return np.asarray(np.all(tests, axis=0))

    def around(self, xy: Floats) -> shapely.Geometry:
        """The shape, widened by a millimetre where a point that it holds lies on its edge."""
        label, near = Locator.of(np.array([self.shape]), 1e-4).find(*xy.T)
        edge = xy[near | (label < 0)]
        if len(edge) == 0:
            return self.shape
        radius = shapely.distance(shapely.points(edge), self.shape) + 1e-3
        squares = shapely.box(*(edge - radius[:, None]).T, *(edge + radius[:, None]).T)
        return shapely.union_all([self.shape, *squares])


def require_people(weight: Floats) -> None:
    """Refuse a study area with nobody in it."""
    if not weight.sum() > 0:
        advice = "Check the extent and CRS of {boundary}."
        raise InputError("Nobody is inside the boundary.", advice)


def read_second_input(
    source: Source, first: Dataset, what: str, kind: str, columns: dict[str, str] | None = None
) -> Points:
    """Read a boundary or sites. With no CRS, and not in degrees, they have the first input's."""
    own, summary, job = Summary(), first.summary, {"fallback_crs": first.crs, "kind": kind}
    try:
        found = readers.read(source, Reading.of({"columns": columns}, times=False, **job), own)
    except InputError as error:
        # Reading options apply to the first input alone, so they are no remedy here.
        remedy = "Save it with columns lon and lat in degrees, or as a GIS file of one layer."
        message = error.message
        if columns is not None and re.search(r"\{columns(:lon=NAME|\})", message.advice):
            remedy = "Name the columns of the position with {site_columns:lon=NAME,lat=NAME}."
        raise InputError(f"{what}: {message.text}", message.advice and remedy) from error.__cause__
    for note in [own.reading, *(note.text for note in own.notes)]:
        summary.say(f"{what}: {note}")
    for reason, n in own.skipped.items():
        summary.skip(f"{reason}, in {what.lower()}", n)
    return found


def hull_vertices(xy: Floats) -> Floats:
    """The corners of the convex hull of some points."""
    if len(xy) < 3:
        return xy
    # The hull of a few of them rules most of the others out.
    if len(xy) > 20_000 and len(inner := hull_vertices(xy[:: len(xy) // 5_000])) > 3:
        xy = np.vstack([inner, xy[_outside(floats(xy), floats(inner))]])
    return np.asarray(shapely.get_coordinates(shapely.convex_hull(shapely.linestrings(xy))))


@kernel
def _outside(xy: Floats, clockwise: Floats) -> Mask:
    outside = np.zeros(len(xy), np.bool_)
    for start in range(0, len(xy), 1024):
        x, y = xy[start : start + 1024, 0].copy(), xy[start : start + 1024, 1].copy()
        block = outside[start : start + 1024]
        for corner in range(len(clockwise) - 1):
            ax, ay = clockwise[corner, 0], clockwise[corner, 1]
            dx, dy = clockwise[corner + 1, 0] - ax, clockwise[corner + 1, 1] - ay
            for i in range(len(x)):
                block[i] |= dx * (y[i] - ay) > dy * (x[i] - ax)
    return outside


def padded_hull(xy: Floats, projection: Projection) -> shapely.Geometry:
    """The hull of some points with a small margin, so that none lies on its edge."""
    hull = shapely.convex_hull(shapely.multipoints(np.unique(hull_vertices(xy), axis=0)))
    margin = max(_MARGIN * float(np.ptp(xy, axis=0).max()), _LEAST_MARGIN)
    area = hull.buffer(margin, quad_segs=3)
    return area if np.abs(xy).max() < 8e6 else area.intersection(projection.domain())
