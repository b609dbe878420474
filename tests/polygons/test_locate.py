import numpy as np
import pytest
import shapely

from geogrid.polygons.edges import add_vertices_near
from geogrid.polygons.locate import Locator, RasterLocator


def jagged(seed):
    random = np.random.default_rng(seed)
    blobs = shapely.union_all(
        shapely.buffer(shapely.points(random.uniform(0, 100, (60, 2))), 6, quad_segs=3)
    )
    tiles = shapely.get_parts(
        shapely.voronoi_polygons(shapely.multipoints(random.uniform(0, 100, (9, 2))))
    )
    return np.append(shapely.intersection(tiles, blobs), shapely.box(110, 0, 120, 10))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", [Locator, RasterLocator])
def test_points_are_located_as_geos_does(seed, kind):
    polygons = jagged(seed)
    xy = np.vstack(
        [
            np.random.default_rng(seed).uniform(-10, 125, (5000, 2)),
            shapely.get_coordinates(polygons),
            [[115, 0], [110, 5]],
        ]
    )
    label, near = kind.of(polygons, 0.2).find(*xy.T)
    holds = np.array([shapely.intersects_xy(polygon, *xy.T) for polygon in polygons])
    assert label.tolist() == np.where(holds.any(axis=0), holds.argmax(axis=0), -1).tolist()
    distance = shapely.distance(shapely.points(xy), shapely.union_all(shapely.boundary(polygons)))
    assert near[distance < 0.199].all()
    assert not near[distance > 0.3].any()


def test_both_sides_of_an_edge_get_the_same_pins():
    polygons = shapely.polygons([[(0, 0), (7, 3), (0, 9)], [(7, 3), (0, 0), (8, -5)]])
    pinned = add_vertices_near(polygons, np.array([[2.33, 1.0], [4.67, 2.0], [1, 5]]), 0.01)
    assert shapely.get_num_coordinates(pinned).tolist() == [6, 6]
    assert shapely.coverage_is_valid(pinned)
