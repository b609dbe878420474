"""What released versions saved is accepted, whole, by every function that takes a result."""

import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import geogrid as gg
from tests.checks import ROOT, read_back
from tests.export.test_layers import layers_of

RELEASED = ROOT / "tests" / "released"
KINDS = ["zones", "stations", "regions", "cells", "stays", "places"]
SUFFIXES = ["geojson", "gpkg", "parquet", "fgb", "shp", "csv"]


@pytest.fixture(params=["0.1.0", "0.2.0"])
def folder(request):
    return RELEASED / request.param


@pytest.fixture(params=SUFFIXES)
def suffix(request):
    return request.param


def saved(folder, kind, suffix):
    if suffix == "gpkg":
        name = "coverage.gpkg" if kind == "coverage" else "all.gpkg"
        return gpd.read_file(folder / name, layer=kind)
    return read_back(folder / suffix / f"{kind}.{suffix}")


@pytest.mark.parametrize("kind", KINDS)
def test_writing_and_drawing(tmp_path, kind, folder, suffix):
    result, original = saved(folder, kind, suffix), saved(folder, kind, "parquet")
    gg.write(result, tmp_path / "again.gpkg")
    again = gpd.read_file(tmp_path / "again.gpkg", layer=kind)
    assert set(original.columns) <= set(again.columns)
    numbers = original.select_dtypes("number").columns
    np.testing.assert_allclose(again[numbers].astype(float), original[numbers], atol=1e-9)
    assert f'"{kind.capitalize()}"' in gg.explore(result).get_root().render()
    legend = gg.plot(result, ax=Figure().subplots()).get_legend()
    assert legend.get_title().get_text().startswith(f"{len(original)} {kind}")


@pytest.mark.parametrize("kind", ["zones", "regions", "cells"])
def test_assign_gives_the_saved_counts(city, trace, kind, folder, suffix):
    result = saved(folder, kind, suffix)
    labels = gg.assign(trace if kind == "regions" else city, result)
    assert [(labels == one).sum() for one in result.iloc[:, 0]] == result.n_points.tolist()


def test_stations(folder, suffix):
    found = gg.stations(saved(folder, "zones", suffix))
    np.testing.assert_allclose(
        found.get_coordinates(), saved(folder, "stations", suffix).get_coordinates()
    )


def test_habits(folder, suffix):
    stays, places = saved(folder, "stays", suffix), saved(folder, "places", suffix)
    assert np.bincount(gg.assign(stays, places)).tolist() == places.visits.tolist()
    exact = saved(folder, "stays", "parquet"), saved(folder, "places", "parquet")
    for table in (gg.weekly_hours, gg.trips, gg.mobility):
        found, expected = (
            table(*pair).drop(columns="user_id") for pair in ((stays, places), exact)
        )
        pd.testing.assert_frame_equal(found, expected, check_dtype=False)
    assert places.evidence[0] in gg.report(stays, places)
    expected = gg.find_places(exact[0])
    for source in [stays] + [folder / suffix / f"stays.{suffix}"] * (suffix != "gpkg"):
        found = gg.find_places(source)
        assert found.evidence.tolist() == expected.evidence.tolist()
        np.testing.assert_allclose(found.hours, expected.hours)


def test_a_saved_style_is_known_as_ours_and_replaced(tmp_path, folder, suffix):
    shutil.copy(folder / "geojson" / "zones.qml", tmp_path / "a.qml")
    gg.write(saved(folder, "cells", suffix), tmp_path / "a.geojson")
    assert 'attr="density_km2"' in (tmp_path / "a.qml").read_text()


@pytest.mark.parametrize("kind", ["coverage", "flows"])
def test_coverage_and_flows(tmp_path, kind, suffix):
    result, original = (saved(RELEASED / "0.2.0", kind, own) for own in (suffix, "parquet"))
    gg.write(result, tmp_path / "again.gpkg")
    again = gpd.read_file(tmp_path / "again.gpkg", layer=kind)
    numbers = original.select_dtypes("number").columns
    np.testing.assert_allclose(again[numbers].astype(float), original[numbers], atol=1e-9)
    assert gg.plot(result, ax=Figure().subplots()).get_legend()


@pytest.mark.parametrize(
    ("name", "kind", "replaced"),
    [
        ("0.1.0/all.gpkg", "zones", ["zones", "stations"]),
        ("0.2.0/all.gpkg", "zones", ["zones", "stations"]),
        ("0.2.0/all.gpkg", "flows", ["flows", "areas"]),
        ("0.2.0/all.gpkg", "coverage", ["coverage", "coverage_stations", "unserved"]),
        ("0.2.0/coverage.gpkg", "coverage", ["coverage", "stations", "unserved"]),
        ("0.2.0/coverage.gpkg", "zones", ["zones", "zones_stations"]),
    ],
)
def test_a_saved_package_is_written_into_again(results, tmp_path, name, kind, replaced):
    shutil.copy(RELEASED / name, path := tmp_path / "a.gpkg")
    gg.write(results[kind], path)
    gg.write(results[kind], tmp_path / "alone.gpkg")
    fresh = dict(zip(replaced, layers_of(tmp_path / "alone.gpkg").values(), strict=True))
    assert layers_of(path) == layers_of(RELEASED / name) | fresh
