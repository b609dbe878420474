import json
import sqlite3

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely

import geogrid as gg
from geogrid.results.kinds import checked_result
from tests.checks import HOSTILE, assert_truthful, at, exported, read_back

KINDS = ["zones", "stations", "regions", "cells", "stays", "places", "trips"]


@pytest.mark.parametrize("suffix", [".geojson", ".gpkg", ".parquet", ".fgb", ".shp", ".csv"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_result_in_every_format(results, tmp_path, kind, suffix):
    result = results[kind]
    gg.write(result, path := tmp_path / f"out{suffix}")
    back = checked_result(read_back(path))[0]
    assert shapely.equals(back.geometry.array, result.geometry.array).all()
    assert set(result.columns) <= set(back.columns)
    numbers = result.select_dtypes("number").columns
    np.testing.assert_allclose(
        back[numbers].astype(float), result[numbers].astype(float), rtol=1e-12, atol=1e-13
    )
    assert (tmp_path / "out.qml").exists() == (suffix not in (".gpkg", ".csv"))
    assert not list(tmp_path.glob(".*"))
    gg.write(result[:0], path)
    if suffix == ".csv":
        header = pd.read_csv(path)
        assert header.empty and set(result.columns.drop("geometry")) <= set(header.columns)
    else:
        assert read_back(path).empty


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_every_table_in_every_format(results, city, tmp_path, suffix):
    stays, places, path = results["stays"], results["places"], tmp_path / f"table{suffix}"
    tables = [job(stays, places) for job in (gg.weekly_hours, gg.trips, gg.mobility)]
    tables += [gg.trips(stays, places, each=True), gg.presence(stays, results["regions"])]
    tables += [gg.coverage_curve(city[:200], range="5km"), gg.assign(stays, places)]
    for table in tables:
        gg.write(table, path)
        back = {".csv": pd.read_csv, ".xlsx": pd.read_excel}.get(suffix, pd.read_parquet)(path)
        numbers = pd.DataFrame(table).select_dtypes("number")
        assert list(back) == list(pd.DataFrame(table))
        np.testing.assert_allclose(back[numbers.columns], numbers)
    with pytest.raises(gg.InputError, match="no geometry"):
        gg.write(tables[0], tmp_path / "table.geojson")


def test_geojson_follows_rfc_7946(results, tmp_path):
    gg.write(results["zones"].to_crs(3857).assign(odd=np.inf), tmp_path / "a.geojson")
    document = json.loads((tmp_path / "a.geojson").read_text(), parse_constant=pytest.fail)
    assert "crs" not in document
    for feature, zone in zip(document["features"], results["zones"].geometry, strict=True):
        shape = shapely.geometry.shape(feature["geometry"])
        assert shape.exterior.is_ccw and shape.hausdorff_distance(zone) < 1e-9
        assert feature["properties"]["odd"] is None
    with pytest.raises(gg.InputError, match="always in WGS84"):
        gg.write(results["zones"], tmp_path / "a.geojson", dst_crs=3857)


@pytest.mark.parametrize(
    ("origin", "crs"), [((25, 65), 3067), ((180, -17), 3460), ((10, 50), 3035), ((-1, 53), 27700)]
)
def test_another_crs_keeps_the_counts(origin, crs):
    points = at(np.random.default_rng(0).normal(0, 30_000, (50_000, 2)), origin)
    zones = exported(gg.make_zones(points, n_zones=12), ".gpkg", dst_crs=crs)
    assert zones.crs == crs
    assert (zones.count_geometries() == 1).all()
    assert_truthful(zones, points)


def test_a_package_keeps_its_other_layers(results, tmp_path):
    path = tmp_path / "plan.gpkg"
    results["cells"].to_file(path, layer="mine")
    for n in (10, 4):
        gg.write(results["zones"][:n].assign(fid="text", geom=1), path)
    assert [name for name, kind in pyogrio.list_layers(path) if kind] == [
        "mine",
        "zones",
        "stations",
    ]
    assert [len(gpd.read_file(path, layer=name)) for name in ("mine", "zones", "stations")] == [
        len(results["cells"]),
        4,
        4,
    ]


def test_a_users_style_is_never_replaced(results, tmp_path):
    style = tmp_path / "a.qml"
    gg.write(results["zones"], tmp_path / "a.geojson", style=False)
    assert not style.exists()
    for kind, field in (("zones", "zone_id"), ("cells", "density_km2")):
        gg.write(results[kind], tmp_path / "a.geojson")
        assert f'attr="{field}"' in style.read_text()
    style.write_text(edited := style.read_text().replace("0.35", "2"))
    gg.write(results["zones"], tmp_path / "a.geojson")
    assert style.read_text() == edited

    gg.write(results["regions"], tmp_path / "a.gpkg")
    with sqlite3.connect(tmp_path / "a.gpkg") as database:
        database.execute("UPDATE layer_styles SET styleQML = '<qgis>mine</qgis>'")
    gg.write(results["regions"], tmp_path / "a.gpkg")
    assert database.execute("SELECT styleQML FROM layer_styles").fetchall() == [
        ("<qgis>mine</qgis>",)
    ]
    database.close()


def test_formulas_stay_text_in_a_csv(results, tmp_path):
    names = ["=1+1", "+SUM(A1)", "@x", "-2+3", "-12,5", HOSTILE[0]]
    gg.write(results["stations"][:6].assign(**{"=name": names}), tmp_path / "a.csv")
    assert (
        pd.read_csv(tmp_path / "a.csv")["'=name"].tolist()
        == [f"'{name}" for name in names[:4]] + names[4:]
    )


def test_a_failed_write_leaves_the_old_file(results, tmp_path, monkeypatch):
    (path := tmp_path / "a.geojson").write_text("old")
    monkeypatch.setattr("geogrid.export.style.qml", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        gg.write(results["zones"], path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_locked_package_is_refused(results, tmp_path, monkeypatch):
    monkeypatch.setattr("geogrid.export.package._LOCK_WAIT_SECONDS", 0)
    gg.write(results["zones"], tmp_path / "a.gpkg")
    editor = sqlite3.connect(tmp_path / "a.gpkg")
    editor.execute("BEGIN IMMEDIATE")
    with pytest.raises(gg.InputError, match="is locked"):
        gg.write(results["zones"], tmp_path / "a.gpkg")
    editor.close()
