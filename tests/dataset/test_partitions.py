"""Dask frames, on a cluster of two worker processes on loopback."""

import os
import signal
import subprocess
import sys

import dask.dataframe as dd
import dask_geopandas
import distributed
import numpy as np
import pandas as pd
import pytest

import geogrid as gg
from data import simulate
from tests.checks import as_geodataframe, assert_same, assert_truthful, at, notes


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": None,
    }
    with (
        distributed.LocalCluster(processes=True, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def people():
    points = at(simulate.city(60_000))
    return points.assign(population=np.random.default_rng(0).lognormal(size=len(points)))


@pytest.fixture(scope="module")
def fixes():
    return simulate.commuters(8, days=8)[0].sample(frac=1, random_state=0).reset_index(drop=True)


@pytest.mark.parametrize(
    ("job", "options"),
    [
        (gg.find_regions, {"cell_size": 300}),
        (gg.find_regions, {}),
        (gg.find_regions, {"method": "ndgc-classic", "divisions": 40}),
        (gg.grid_cells, {"cell_size": 500, "grid_crs": 3067}),
        (gg.make_zones, {"n_zones": 6}),
    ],
)
def test_the_same_as_in_memory(client, people, job, options):
    parts = job(dd.from_pandas(people, npartitions=7), **options)
    whole = job(people, **options)
    assert_same(parts, whole)
    assert "Read 60,000 points" in notes(parts)


def test_people_scattered_over_partitions(client, fixes):
    frame = dd.from_pandas(fixes, npartitions=5)
    assert_same(gg.find_stays(frame), gg.find_stays(fixes))
    assert_same(gg.find_regions(frame, cell_size=50), gg.find_regions(fixes, cell_size=50))


@pytest.mark.parametrize("empty", [None, np.nan])
def test_an_empty_user_column_is_one_person(client, empty):
    times = pd.date_range("2024-06-03 08:00", periods=8, freq="10min", tz="UTC")
    trace = at([[0, 0]] * 4 + [[2000, 0]] * 4, tracked_at=times, user_id=empty)
    stays = gg.find_stays(dd.from_pandas(trace, npartitions=3))
    assert stays.n_points.tolist() == [4, 4]
    assert_same(stays, gg.find_stays(trace))
    assert "all rows are one person's" in notes(stays)
    labels = gg.assign(dd.from_pandas(trace, npartitions=3), gg.find_places(stays)).compute()
    assert labels.tolist() == [0] * 4 + [1] * 4


def test_a_partition_with_no_ids_is_not_a_person(client, fixes):
    some = fixes.assign(user_id=fixes.user_id.where(fixes.index >= len(fixes) // 2))
    with pytest.warns(gg.GeogridWarning, match="no person"):
        assert_same(gg.find_stays(dd.from_pandas(some, npartitions=4)), gg.find_stays(some))
    places = gg.find_places(gg.find_stays(fixes[fixes.user_id == 1]))
    labels = gg.assign(dd.from_pandas(some, npartitions=4), places).compute()
    assert labels.tolist() == gg.assign(some, places).tolist()
    assert (labels[some.user_id.isna()] == -1).all()


def test_geo_frames_empty_partitions_and_lazy_labels(client, people):
    points = as_geodataframe(people[:5000])[["geometry"]].to_crs(3067)
    frame = dask_geopandas.from_geopandas(points, npartitions=5).map_partitions(
        lambda part: part[part.index >= 1000]
    )
    cells = gg.grid_cells(frame, cell_size=1000)
    assert_same(cells, gg.grid_cells(points[1000:], cell_size=1000))
    pd.testing.assert_series_equal(
        gg.assign(frame, cells).compute(), gg.assign(points[1000:], cells), check_index_type=False
    )


@pytest.mark.parametrize("stacked", [False, True])
def test_zones_from_cells_balance_and_repeat(client, tmp_path, stacked):
    xy = simulate.city(1_300_000)
    points = at(np.vstack([xy, np.repeat(xy[:40], 2500 * stacked, axis=0)]))
    points.to_parquet(tmp_path / "people.parquet", row_group_size=200_000)
    frame = dd.read_parquet(tmp_path / "people.parquet", split_row_groups=True)
    zones = gg.make_zones(frame, n_zones=20)
    assert "summed up in" in notes(zones)
    assert zones.deviation_pct.abs().max() < 0.1
    if stacked:
        assert_truthful(zones, points)
    else:
        assert_same(zones, gg.make_zones(frame, n_zones=20))


@pytest.mark.parametrize("stack", [0, 9000])
def test_many_zones_are_corrected_from_a_sample_of_the_points(monkeypatch, tmp_path, stack):
    monkeypatch.setattr("geogrid.planning.zones.borders._IN_BANDS", 60_000)
    monkeypatch.setattr("geogrid.model.gathering._STRETCHES", 20_000)
    xy = simulate.city(1_200_000, seed=3)
    xy[:stack] = xy[0]
    (points := at(xy)).to_parquet(tmp_path / "people.parquet", row_group_size=300_000)
    frame = dd.read_parquet(tmp_path / "people.parquet", split_row_groups=True)
    zones = gg.make_zones(frame, n_zones=300)
    assert "summed up in" in notes(zones)
    held = np.sort(np.bincount(gg.assign(points, zones)))
    assert held.tolist() == sorted(zones.population)
    assert held[-1] >= stack
    light = held[: -1 if stack else None]
    assert np.abs(light / light.mean() - 1).max() < 0.001


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    points, path = at(simulate.city(1_200_000, seed=4)), tmp_path_factory.mktemp("crowd") / "a.pq"
    points.to_parquet(path, row_group_size=300_000)
    return points, dd.read_parquet(path, split_row_groups=True)


def test_full_sites_among_more_points_than_are_gathered(crowd):
    points, frame = crowd
    sites = points[:30].assign(capacity=[2000, 5000] + [50_000] * 28)
    zones, exact = (gg.make_zones(source, sites=sites) for source in (frame, points))
    assert (zones.population <= sites.capacity).all()
    assert np.abs(zones.population - exact.population).max() < 400


def test_a_boundary_with_few_of_many_points_gives_the_zones_of_memory(crowd):
    points, frame = crowd
    boundary = as_geodataframe(points[:1]).geometry[0].buffer(0.003)
    assert_same(*(gg.make_zones(one, n_zones=9, boundary=boundary) for one in (frame, points)))


def test_killing_a_worker_changes_nothing(client, people, tmp_path):
    def die_once(part):
        if 40_000 in part.index and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    frame = dd.from_pandas(people, npartitions=9).map_partitions(die_once, meta=people)
    assert_same(gg.find_regions(frame, cell_size=300), gg.find_regions(people, cell_size=300))
    assert (tmp_path / "died").exists()


def test_the_command_on_a_cluster(client, people, tmp_path):
    people.to_parquet(tmp_path / "people.parquet")
    command = [
        sys.executable,
        "-m",
        "geogrid",
        "cells",
        "people.parquet",
        "--cell-size",
        "2km",
        "--labels",
        "l.csv",
        "-q",
    ]
    with distributed.get_task_stream() as stream:
        remote = subprocess.run(
            [*command, "--scheduler", client.scheduler.address],
            cwd=tmp_path,
            capture_output=True,
            check=True,
        )
    assert stream.data
    assert len(pd.read_csv(tmp_path / "l.csv")) == len(people)
    assert (
        remote.stdout
        == subprocess.run([*command, "--overwrite"], cwd=tmp_path, capture_output=True).stdout
    )
