"""scikit-learn, movingpandas, trackintel, H3 and Excel."""

import json
from pathlib import Path

import h3
import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import geogrid as gg
from geogrid.export import excel
from tests.checks import DATA, HOSTILE, assert_same, at, exported, ground_km2


@parametrize_with_checks([gg.cluster.NDGC(), gg.cluster.EvenClusters(n_clusters=3)])
def test_the_estimators_pass_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_estimators_predict_their_own_labels():
    X, weight = np.random.default_rng(0).normal(size=(500, 2)), np.append(400, np.ones(499))
    even = gg.cluster.EvenClusters(5).fit(X, sample_weight=weight)
    assert even.predict(X).tolist() == even.labels_.tolist()
    assert len(set(zip(even.labels_, gg.cluster.even_compact(X, 5, weights=weight)))) == 5
    assert gg.cluster.NDGC().fit(X).predict(X).tolist() == gg.cluster.ndgc(X).tolist()


@pytest.fixture
def two_people(trace):
    fixes = trace[["tracked_at", "geometry"]][:3000]
    return pd.concat([fixes.assign(user_id=name) for name in "ab"], ignore_index=True)


def test_times_and_people_in_the_index(two_people):
    stays = gg.find_stays(two_people)
    for frame in (
        two_people.set_index(["user_id", "tracked_at"]),
        two_people.rename(columns={"user_id": "traj_id"}).set_index("tracked_at").rename_axis(None),
    ):
        assert_same(gg.find_stays(frame), stays)
        assert gg.assign(frame, gg.find_places(stays)).index.equals(frame.index)


@pytest.mark.filterwarnings("ignore")
def test_movingpandas_in_and_trackintel_out(two_people):
    movingpandas, trackintel = map(pytest.importorskip, ("movingpandas", "trackintel"))
    renamed = two_people.rename(columns={"user_id": "who", "tracked_at": "t"})
    stays = gg.find_stays(movingpandas.TrajectoryCollection(renamed, "who", t="t"))
    assert_same(stays, gg.find_stays(two_people))
    places = gg.find_places(stays)
    extents = places.set_index("place_id").rename_geometry("extent")
    locations = trackintel.io.read_locations_gpd(
        extents.assign(center=extents.representative_point())
    )
    staypoints = trackintel.Staypoints(stays.assign(location_id=gg.assign(stays, places)))
    assert staypoints.groupby("location_id").size().tolist() == locations.visits.tolist()


@pytest.mark.parametrize(
    ("origin", "resolution"), [((29.76, 62.6), 8), ((180, -17), 7), ((0, 89.99), 8), ((10, 45), 2)]
)
def test_h3_cells_are_h3s_own(origin, resolution):
    points = at(np.random.default_rng(0).normal(0, 2000, (4000, 2)), origin)
    cells = gg.grid_cells(points, h3=resolution)
    expected = [h3.latlng_to_cell(*one, resolution) for one in zip(points.lat, points.lon)]
    assert gg.assign(points, exported(cells)).tolist() == expected
    assert dict(zip(cells.cell_id, cells.n_points)) == pd.Series(expected).value_counts().to_dict()
    if origin[1] < 80:
        assert (cells.weight / cells.density_km2).to_numpy() == pytest.approx(
            ground_km2(cells.geometry), 1e-3
        )


@pytest.mark.parametrize("spell", [str, str.upper, h3.str_to_int])
def test_a_table_of_h3_counts_is_an_input(tmp_path, spell):
    cells = h3.grid_disk(h3.latlng_to_cell(62.6, 29.76, 8), 4)
    table = pd.DataFrame({"H3_08": [*map(spell, cells)], "population": np.arange(61) + 10})
    table.to_csv(path := tmp_path / "counts.csv", sep=";", index=False)
    for source in (path, table.set_index("H3_08")):
        zones = gg.make_zones(source, n_zones=2, method="connected")
        assert zones.population.sum() == table.population.sum() and set(zones.n_parts) == {1}
    again = gg.grid_cells(path, h3=8).set_index("cell_id").weight
    assert again[cells].to_numpy() == pytest.approx(table.population, rel=1e-3)


def test_a_first_row_that_is_no_h3_index_is_left_out():
    table = pd.DataFrame({"h3": ["total", h3.latlng_to_cell(62.6, 29.76, 8)], "population": 5})
    with pytest.warns(gg.GeogridWarning, match="1 row"):
        assert len(gg.read_points(table)) == 1


def test_text_stays_text_in_excel(run):
    names = [*HOSTILE, "007", "#N/A", "1e5"]
    at(np.random.default_rng(0).normal(0, 900, (len(names), 2)), name=names).to_parquet(
        "in.parquet"
    )
    run(
        "cells",
        "in.parquet",
        "--cell-size",
        500,
        "-o",
        "c.xlsx",
        "--labels",
        "l.xlsx",
        "--summary",
        "s.json",
    )
    header, *rows = openpyxl.load_workbook("l.xlsx").active.rows
    assert [cell.value for cell in header] == ["lon", "lat", "name", "cell_id"]
    assert [(row[2].value, row[2].data_type) for row in rows] == [(name, "s") for name in names]
    cells = pd.read_excel("c.xlsx", dtype={"cell_id": str})
    assert {row[3].value for row in rows} == set(cells.cell_id)
    assert json.loads(Path("s.json").read_bytes())["n_points"] == cells.n_points.sum() == len(names)


def test_more_rows_than_excel_holds_are_refused(run, monkeypatch):
    monkeypatch.setattr(excel, "MAX_EXCEL_ROWS", 1000)
    outcome = run(
        "zones", DATA / "city.csv", "--zones", 2, "-o", "z.xlsx", "--labels", "l.xlsx", code=2
    )
    assert "all that Excel holds" in outcome.stderr and not list(Path().iterdir())
