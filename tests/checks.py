"""Independent answers, and small inputs, for all tests."""

import os
import tempfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod

import geogrid as gg
from data.simulate import to_lonlat

ROOT = Path(__file__).parent.parent
DATA = ROOT / "data"
GEOD = Geod(ellps="WGS84")
JOENSUU = (29.76, 62.6)
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")
HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "</script>",
    "{{7*7}}",
    "{#",
    "{% raw",
    "=1+1",
    "a\\'\"`${b}&amp;",
]


def at(xy, origin=JOENSUU, **columns):
    """A table of points that lie some metres east and north of an origin."""
    return pd.DataFrame(to_lonlat(np.asarray(xy, float), origin), columns=["lon", "lat"]).assign(
        **columns
    )


def metres_between(lon1, lat1, lon2, lat2):
    arrays = np.broadcast_arrays(*(np.asarray(value, float) for value in (lon1, lat1, lon2, lat2)))
    return GEOD.inv(*(array.tolist() for array in arrays))[2] * np.ones(arrays[0].shape)


def ground_km2(polygons):
    return np.array(
        [abs(GEOD.geometry_area_perimeter(p.segmentize(0.01))[0]) / 1e6 for p in polygons]
    )


def exported(result, suffix=".geojson", **options):
    """A result as GDAL reads it back from a file."""
    with tempfile.TemporaryDirectory() as folder:
        gg.write(result, path := Path(folder) / f"result{suffix}", **options)
        return gpd.read_file(path, layer=0)


def read_back(path):
    if path.suffix == ".csv":
        rows = pd.read_csv(path, engine="pyarrow")
        shapes = shapely.from_wkt(rows.WKT) if "WKT" in rows else shapely.points(rows.lon, rows.lat)
        return gpd.GeoDataFrame(rows, geometry=np.asarray(shapes), crs=4326)
    return gpd.read_parquet(path) if path.suffix == ".parquet" else gpd.read_file(path, layer=0)


def notes(result):
    return " ".join(result.attrs["geogrid"]["notes"])


def as_geodataframe(points):
    if isinstance(points, gpd.GeoDataFrame):
        return points
    return gpd.GeoDataFrame(points, geometry=gpd.points_from_xy(points.lon, points.lat), crs=4326)


def assert_truthful(result, points, weights=None, *, all_inside=None):
    """A spatial join confirms a result and its labels, in memory and in its exported file."""
    frame = as_geodataframe(points)
    weights = np.ones(len(frame)) if weights is None else np.asarray(weights, float)
    key, amount = result.columns[0], "population" if "zone_id" in result else "weight"
    for polygons in (result, exported(result)) if len(result) else ():
        shapes = polygons.geometry.to_numpy()
        assert shapely.is_valid(shapes).all()
        assert set(polygons.geom_type) <= {"Polygon", "MultiPolygon"}
        assert shapely.area(shapes).sum() == pytest.approx(shapely.union_all(shapes).area, rel=1e-7)
        polygon, point = shapely.STRtree(frame.to_crs(polygons.crs).geometry).query(
            shapes, "intersects"
        )
        assert len(set(point)) == len(point), "a point lies in two polygons"
        assert np.bincount(polygon, minlength=len(shapes)).tolist() == polygons.n_points.tolist()
        np.testing.assert_allclose(
            np.bincount(polygon, weights[point], len(shapes)),
            polygons[amount],
            rtol=1e-9,
            atol=1e-9,
        )
        expected = np.full(len(frame), -1)
        expected[point] = polygons[key].to_numpy()[polygon]
        assert gg.assign(points, polygons).tolist() == expected.tolist()
        if key != "region_id" if all_inside is None else all_inside:
            assert len(point) == len(frame)


def by_overlay(result, areas, column):
    """The people of some polygons in each polygon of a result, by area."""
    middle = result.to_crs(4326).union_all().centroid
    plane = f"+proj=laea +lon_0={middle.x} +lat_0={middle.y} +datum=WGS84"
    sources, targets = (frame.to_crs(plane).make_valid().to_numpy() for frame in (areas, result))
    density, totals = areas[column].to_numpy() / shapely.area(sources), []
    tree = shapely.STRtree(sources)
    for target in targets:
        touched, within = tree.query(target, "intersects"), tree.query(target, "contains_properly")
        cut = np.setdiff1d(touched, within)
        parts = [
            shapely.clip_by_rect(target, *sources[i].buffer(1, 1).bounds)
            .buffer(0)
            .intersection(sources[i])
            for i in cut
        ]
        totals.append(
            areas[column].to_numpy()[within].sum() + (shapely.area(parts) * density[cut]).sum()
        )
    return np.array(totals)


def assert_same(a, b):
    """Two results are equal to the last bit."""
    pd.testing.assert_frame_equal(a.to_wkb(), b.to_wkb(), check_exact=True)


def needs(found, what):
    """Skip where a program is absent; under CI, which installs it, fail."""
    if not found:
        (pytest.fail if os.environ.get("GEOGRID_REQUIRE_PROGRAMS") else pytest.skip)(
            f"{what} is not installed"
        )
    return found


def country():
    """Two towns 100 km apart, each with three districts of three venues."""
    corners = np.array([[0, 0], [1, 0], [0.5, 0.9]])
    venues = np.array([[0, 0], [1e5, 0]])[:, None, None] + 8000 * corners[:, None] + 500 * corners
    noise = np.random.default_rng(0).normal(0, 20, (3600, 2))
    return at(venues.reshape(-1, 2).repeat(200, 0) + noise)
