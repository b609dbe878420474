"""Every job on a few simulated rows. As a program, it pickles the results to a given file."""

import sys
from unittest.mock import patch

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

import geogrid as gg
from geogrid.solvers.connected import partition
from geogrid.solvers.covering import search


def points(n):
    random = np.random.default_rng(0)
    lonlat = random.normal([25, 60], [0.02, 0.01], (n, 2))
    return pd.DataFrame(lonlat, columns=["lon", "lat"]).assign(population=random.integers(1, 9, n))


def squares():
    x, y = 1000 * np.indices((3, 2)).reshape(2, -1) + np.array([[400_000], [6_660_000]])
    shapes = shapely.box(x, y, x + 1000, y + 1000)
    return gpd.GeoDataFrame({"population": [5, 3, 2, 7, 4, 3]}, geometry=shapes, crs=3067)


def commuter():
    times = pd.date_range("2024-03-04", periods=3 * 48, freq="30min", tz="Europe/Helsinki")
    at_work = (times.hour >= 9) & (times.hour < 17)
    return pd.DataFrame({"time": times, "lon": 24.97 + 0.06 * at_work, "lat": 60.0})


# The annealers take a fixed number of steps, which would need minutes without the compiler.
@patch.multiple(partition, _VISITS=100, _SWEEPS=40)
@patch.multiple(search, _MOST_VISITS=300)
def run_jobs():
    return dict(jobs())


def jobs():
    people, trace = points(24), commuter()
    yield "regions", gg.find_regions(points(200))
    yield "classic", gg.find_regions(people, method="ndgc-classic", divisions=4)
    yield "hot spots", gg.find_regions(people, share="30%")
    yield "cells", (cells := gg.grid_cells(people, cell_size="2km"))
    yield "compact", (zones := gg.make_zones(people, n_zones=2))
    yield "compact by area", gg.make_zones(squares(), sites=squares().centroid[::5])
    yield "grid", gg.make_zones(people, n_zones=3, method="grid")
    yield "connected", gg.make_zones(squares(), n_zones=2, method="connected")
    yield "evaluate", gg.evaluate(people, zones, range="1km")
    yield "coverage", gg.plan_coverage(people, range="1km", add=2)
    yield "capacities", gg.plan_coverage(people, range="2km", add=2, capacity=40)
    yield "stays", (stays := gg.find_stays(trace))
    yield "places", gg.find_places(stays)
    yield "trips", gg.find_trips(trace)
    yield "flows", gg.flows(stays, cells)


if __name__ == "__main__":
    pd.to_pickle(run_jobs(), sys.argv[1])
