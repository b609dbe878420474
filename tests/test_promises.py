"""What holds for every job on any input: seeded shapes of data, anywhere on Earth."""

import json
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
import shapely

import geogrid as gg
from data import simulate
from tests.checks import (
    as_geodataframe,
    assert_same,
    assert_truthful,
    at,
    exported,
    ground_km2,
    metres_between,
    notes,
)

ORIGINS = {
    "equator": (0.001, 0),
    "Joensuu": (29.75, 62.5),
    "antimeridian": (180, -17),
    "Svalbard": (15, 80),
    "pole": (0, 89.995),
}


def by_costs(job, points, **options):
    """Run a job with seven sites on people. Costs are distances, with a detour for each site."""
    lonlat = as_geodataframe(points).to_crs(4326).get_coordinates().to_numpy()
    places, place = np.unique(lonlat, axis=0, return_inverse=True)
    ends = places[:: len(places) // 7][:7]
    sites = pd.DataFrame(ends, columns=["lon", "lat"]).assign(id=range(7))
    person, site = np.indices((len(places), 7)).reshape(2, -1)
    metres = metres_between(*places[person].T, *ends[site].T) * (1 + site / 9)
    costs = pd.DataFrame({"from_id": person, "to_id": site, "metres": metres})
    return job(points.assign(id=place.ravel()), sites=sites, costs=costs, **options)


JOBS = {
    "costs": partial(by_costs, gg.make_zones),
    "compact": partial(gg.make_zones, n_zones=7),
    "grid": partial(gg.make_zones, n_zones=7, method="grid"),
    "ndgc": partial(gg.find_regions, cell_size=150),
    "classic": partial(gg.find_regions, method="ndgc-classic", divisions=12),
    "growing": partial(gg.find_regions, method="grid-growing", divisions=12),
    "cells": partial(gg.grid_cells, cell_size=400),
}


def shaped(shape, origin, seed=0):
    random = np.random.default_rng(seed)
    xy = (
        random.normal(0, 250, (420, 2))
        + random.uniform(-2000, 2000, (4, 2))[random.integers(4, size=420)]
    )
    if shape == "duplicates":
        xy = xy[random.integers(60, size=420)]
    if shape == "collinear":
        xy[:, 0] = 0
    if shape == "lattice":
        xy = (np.indices((21, 20)).reshape(2, -1).T - 10) * 100.0
    points = at(xy, origin)
    return (
        points.assign(population=random.lognormal(size=420) * (random.random(420) > 0.1))
        if shape == "weighted"
        else points
    )


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("origin", ORIGINS)
@pytest.mark.parametrize("shape", ["clumps", "duplicates", "collinear", "lattice", "weighted"])
def test_true_polygons_in_metres_and_in_any_row_order(job, origin, shape):
    points = shaped(shape, ORIGINS[origin], seed=len(job + origin))
    before = points.copy()
    result = JOBS[job](points)
    assert len(result)
    assert_truthful(result, points, points.get("population"))
    assert np.abs(result.total_bounds[::2]).max() <= 180
    if "area_km2" in result and origin != "pole":
        np.testing.assert_allclose(result.area_km2, ground_km2(result.geometry), rtol=2e-3)
    if "zone_id" in result:
        assert shapely.coverage_is_valid(result.geometry.array) or origin in (
            "antimeridian",
            "pole",
        )
        assert not shapely.get_num_interior_rings(shapely.get_parts(result.union_all())).any()
        assert len(result) == 7
        assert result.population.min() > 0
        assert shape in ("duplicates", "weighted") or set(result.population) == {60}
    assert_same(result, JOBS[job](points.sample(frac=1, random_state=1)))
    pd.testing.assert_frame_equal(points, before)


@pytest.mark.parametrize("origin", ORIGINS)
@pytest.mark.parametrize("shape", ["clumps", "duplicates", "collinear", "lattice", "weighted"])
def test_service_areas_by_costs_are_true_in_any_row_order(origin, shape):
    points = shaped(shape, ORIGINS[origin])
    result = by_costs(gg.plan_coverage, points, range=450, capacity=50)
    assert 0 < result.population.sum() <= 350
    assert_truthful(result, points, points.get("population"), all_inside=False)
    shuffled = points.sample(frac=1, random_state=1)
    assert_same(result, by_costs(gg.plan_coverage, shuffled, range=450, capacity=50))


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    ("crs", "origin"),
    [
        (3857, (25, 65)),
        (2232, (-105, 39.7)),
        (27700, (-1, 52)),
        (3460, (180, -17)),
        (3857, (180, -17)),
        (4269, (-100, 40)),
    ],
)
def test_results_come_back_in_the_input_crs(job, crs, origin):
    points = as_geodataframe(shaped("clumps", origin))[["geometry"]].to_crs(crs)
    result = JOBS[job](points)
    assert result.crs == points.crs
    assert_truthful(result, points)
    if "area_km2" in result:
        np.testing.assert_allclose(
            result.area_km2, ground_km2(exported(result).geometry), rtol=2e-3
        )


def test_distances_are_true_on_the_ground_across_a_continent():
    points = at(np.random.default_rng(0).uniform(-2e6, 2e6, (3000, 2)), (-170, 55))
    zones = gg.make_zones(points, n_zones=5)
    assert_truthful(zones, points)
    own = zones.iloc[gg.assign(points, zones)]
    metres = pd.Series(
        metres_between(points.lon, points.lat, own.station_lon, own.station_lat)
    ).groupby(own.zone_id.to_numpy())
    np.testing.assert_allclose(zones.mean_distance_m, metres.mean(), rtol=1e-4)
    np.testing.assert_allclose(zones.max_distance_m, metres.max(), rtol=1e-4)


def test_zones_of_the_whole_world_hold_both_poles():
    random = np.random.default_rng(0)
    points = pd.DataFrame(
        {
            "lon": random.uniform(-130, 130, 2000),
            "lat": np.degrees(np.arcsin(random.uniform(-1, 1, 2000))),
        }
    )
    for n in (1, 6):
        assert_truthful(gg.make_zones(points, n_zones=n), points)


def test_rows_left_out_are_counted_and_warned_of():
    points = shaped("clumps", (10, 50))
    points.loc[[3, 4], "lat"] = [np.nan, 999]
    with pytest.warns(gg.GeogridWarning, match="1 row: no position"):
        zones = gg.make_zones(points.assign(height=1.5), n_zones=2)
    assert zones.attrs["geogrid"]["skipped"] == {"no position": 1, "position out of range": 1}
    assert "Each row counts 1. The numeric columns are: height." in notes(zones)
    with pytest.warns(gg.GeogridWarning):
        labels = gg.assign(points.set_axis([7] * len(points)), zones)
    assert labels.index.tolist() == [7] * len(points)
    assert np.flatnonzero(labels == -1).tolist() == [3, 4]


def test_the_number_of_threads_changes_nothing(tmp_path):
    # Large enough for the reader to parse and cast it in several blocks at once.
    people = at(simulate.city(300_000), weight=np.random.default_rng(0).random(300_000))
    people.to_csv(path := tmp_path / "people.csv", index=False)
    assert path.stat().st_size > 5 * 2**21

    def run(threads):
        limits = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"]
        script = (
            f"import pyarrow, geogrid.cli as c; assert pyarrow.cpu_count() == {threads}; c.main()"
        )
        command = [
            sys.executable,
            "-c",
            script,
            "zones",
            path,
            "--zones",
            "9",
            "--weight",
            "weight",
        ]
        environment = os.environ | dict.fromkeys(limits, threads)
        return subprocess.run(command, env=environment, capture_output=True, check=True).stdout

    assert run("1") == run("4")


def test_the_summary_is_plain_data(results):
    for result in results.values():
        assert json.loads(json.dumps(result.attrs)) == result.attrs
