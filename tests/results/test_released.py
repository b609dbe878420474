"""What released versions saved is accepted, whole, by every function that takes a result."""

import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import geogrid as gg
from tests.checks import ROOT, read_back

SAVED = ROOT / "tests" / "released" / "0.1.0"
KINDS = ["zones", "stations", "regions", "cells", "stays", "places"]
pytestmark = pytest.mark.parametrize("suffix", ["geojson", "gpkg", "parquet", "fgb", "shp", "csv"])


def saved(kind, suffix):
    if suffix == "gpkg":
        return gpd.read_file(SAVED / "all.gpkg", layer=kind)
    return read_back(SAVED / suffix / f"{kind}.{suffix}")


@pytest.mark.parametrize("kind", KINDS)
def test_writing_and_drawing(tmp_path, kind, suffix):
    result, original = saved(kind, suffix), saved(kind, "parquet")
    gg.write(result, tmp_path / "again.gpkg")
    again = gpd.read_file(tmp_path / "again.gpkg", layer=kind)
    assert set(original.columns) <= set(again.columns)
    numbers = original.select_dtypes("number").columns
    np.testing.assert_allclose(again[numbers].astype(float), original[numbers], atol=1e-9)
    assert f'"{kind.capitalize()}"' in gg.explore(result).get_root().render()
    legend = gg.plot(result, ax=Figure().subplots()).get_legend()
    assert legend.get_title().get_text().startswith(f"{len(original)} {kind}")


@pytest.mark.parametrize("kind", ["zones", "regions", "cells"])
def test_assign_gives_the_saved_counts(city, trace, kind, suffix):
    result = saved(kind, suffix)
    labels = gg.assign(trace if kind == "regions" else city, result)
    assert np.bincount(labels[labels >= 0]).tolist() == result.n_points.tolist()


def test_stations(suffix):
    found = gg.stations(saved("zones", suffix))
    np.testing.assert_allclose(found.get_coordinates(), saved("stations", suffix).get_coordinates())


def test_habits(suffix):
    stays, places = saved("stays", suffix), saved("places", suffix)
    assert np.bincount(gg.assign(stays, places)).tolist() == places.visits.tolist()
    exact = saved("stays", "parquet"), saved("places", "parquet")
    for table in (gg.weekly_hours, gg.trips, gg.mobility):
        found, expected = (
            table(*pair).drop(columns="user_id") for pair in ((stays, places), exact)
        )
        pd.testing.assert_frame_equal(found, expected, check_dtype=False)
    assert places.evidence[0] in gg.report(stays, places)
    expected = gg.find_places(exact[0])
    for source in [stays] + [SAVED / suffix / f"stays.{suffix}"] * (suffix != "gpkg"):
        found = gg.find_places(source)
        assert found.evidence.tolist() == expected.evidence.tolist()
        np.testing.assert_allclose(found.hours, expected.hours)


def test_a_saved_style_is_known_as_ours_and_replaced(tmp_path, suffix):
    shutil.copy(SAVED / "geojson" / "zones.qml", tmp_path / "a.qml")
    gg.write(saved("cells", suffix), tmp_path / "a.geojson")
    assert 'attr="density_km2"' in (tmp_path / "a.qml").read_text()
