"""Polygons from the plane to degrees."""

import numpy as np
import shapely

from geogrid.earth.crs import WGS84
from geogrid.earth.projection import Projection
from geogrid.polygons.reproject import project, unproject


def test_rings_come_out_with_the_inside_to_their_left_whichever_way_they_ran():
    ring = shapely.box(0, 0, 9e4, 9e4).difference(shapely.box(1e4, 1e4, 2e4, 2e4))
    both = shapely.MultiPolygon([ring, shapely.box(-2e4, 0, -1e4, 1e4)])
    given = np.array([ring, ring.reverse(), both, shapely.Polygon(), both.reverse()])
    projection = Projection.centred(29, 62)
    found = unproject(given, projection, WGS84, 0.01, np.empty((0, 2)))
    assert shapely.equals_identical(found, shapely.orient_polygons(found)).all()
    back = project(found, WGS84, projection, 0.01)
    np.testing.assert_allclose(shapely.area(back), shapely.area(given), rtol=1e-6)
