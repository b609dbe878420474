"""Simulated units, and an independent check of zones that are made of them."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from tests.checks import exported

CRS, CORNER = 3067, np.array([640_000, 6_940_000])


def squares(columns, rows, seed=0, left=0):
    """A block of 1 km squares with 50 to 150 people each."""
    x, y = (1000 * (np.indices((columns, rows)).reshape(2, -1).T + np.array([left, 0])) + CORNER).T
    people = np.random.default_rng(seed).integers(50, 150, len(x))
    shapes = shapely.box(x, y, x + 1000, y + 1000)
    return gpd.GeoDataFrame({"population": people}, geometry=shapes, crs=CRS)


def box(west, south, east, north):
    """A rectangle in the squares' kilometres."""
    return shapely.box(*(1000 * np.array([[west, south], [east, north]]) + CORNER).ravel())


def named(**shapes):
    return gpd.GeoDataFrame({"name": list(shapes)}, geometry=list(shapes.values()), crs=CRS)


def stack(*frames):
    return pd.concat(frames, ignore_index=True)


def assert_whole_units(zones, units, tolerance=0.01):
    """In the exported file, each zone is the union of its units, and has their people."""
    zones = exported(zones).to_crs(units.crs)
    shapes = units.make_valid()
    unit, zone = zones.sindex.query(shapes.representative_point(), "intersects")
    assert unit.tolist() == list(range(len(units)))
    assert zones.is_valid.all()
    assert np.bincount(zone, units.population).tolist() == zones.population.tolist()
    assert np.bincount(zone).tolist() == zones.n_units.tolist()
    np.testing.assert_allclose(np.bincount(zone, shapes.area), zones.area, rtol=2e-3)
    assert np.abs(zones.population / zones.population.mean() - 1).max() <= tolerance
    return zone


def stray_parts(zones, land):
    """The parts of zones beyond one on each land mass."""
    parts = zones.to_crs(land.crs).explode()
    masses = gpd.GeoSeries(shapely.get_parts(land.make_valid().union_all()))
    on = masses.sindex.nearest(parts.representative_point().to_numpy(), return_all=False)[1]
    return len(parts) - len(set(zip(parts.zone_id, on)))
