"""Several results in one GeoPackage."""

import sqlite3
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import pyogrio
import pytest

import geogrid as gg
from data import simulate
from tests.checks import DATA

SECRET = "a person's own id"


def layers_of(path):
    """The content of each layer that has geometry, in a form that can be compared."""
    names = [name for name, kind in pyogrio.list_layers(path) if kind]
    return {name: gpd.read_file(path, layer=name).to_csv() for name in names}


def query(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.gpkg"


def test_each_result_keeps_its_own_side_layers(results, path):
    gg.write(results["coverage"], path)
    before = layers_of(path)
    assert list(before) == ["coverage", "stations", "unserved"]
    for n in (10, 4):
        gg.write(results["zones"][:n], path)
        assert set(layers_of(path)) == {*before, "zones", "zones_stations"}
        assert before.items() <= layers_of(path).items()
        assert len(gpd.read_file(path, layer="zones_stations")) == n
    gg.write(results["coverage"][:2], path)
    assert [len(gpd.read_file(path, layer=name)) for name in ("stations", "zones_stations")] == [
        2,
        4,
    ]


@pytest.mark.parametrize("layer", [None, 'my "plan"'])
@pytest.mark.parametrize("kind", ["zones", "coverage", "flows"])
def test_replacing_a_result_removes_its_side_layers(results, path, tmp_path, kind, layer):
    gg.write(results[kind], path, layer=layer)
    for file in (path, fresh := tmp_path / "fresh.gpkg"):
        gg.write(results["cells"], file, layer=layer or kind)
    for statement in (
        "SELECT name FROM sqlite_master",
        "SELECT f_table_name FROM layer_styles",
        *(f"SELECT table_name FROM gpkg_{t}" for t in ("contents", "extensions", "ogr_contents")),
    ):
        assert set(query(path, statement)) == set(query(fresh, statement))


@pytest.mark.parametrize(
    ("kind", "name"),
    [("zones", "Stations"), ("coverage", "stations"), ("coverage", "unserved"), ("flows", "areas")],
)
def test_a_users_layer_with_a_side_layers_name_is_kept(results, city, path, kind, name):
    city[:3].to_file(path, layer=name)
    mine = layers_of(path)
    for result in (results[kind], results[kind][:2]):
        gg.write(result, path)
        assert f"{kind}_{name.lower()}" in layers_of(path)
    gg.write(results["cells"], path, layer=kind)
    assert set(layers_of(path)) == {name, kind} and mine.items() <= layers_of(path).items()
    city[:3].to_file(path, layer=f"{kind}_{name}")
    with pytest.raises(gg.InputError, match=f"another layer {kind}_{name.lower()}"):
        gg.write(results[kind], path)


def test_stations_alone_replace_only_stations_that_were_written_alone(results, city, path):
    gg.write(results["zones"], path)
    gg.write(results["stations"], path)
    with pytest.raises(gg.InputError, match="another layer stations"):
        gg.write(results["stations"][:2], path)
    city[:3].to_file(path, layer="stations")
    with pytest.raises(gg.InputError, match="another layer stations"):
        gg.write(results["stations"], path)
    path.unlink()
    for n in (5, 2):
        gg.write(results["stations"][:n], path)
    assert len(gpd.read_file(path, layer="stations")) == 2


def test_stations_into_the_results_own_file(run):
    for n in (3, 2):
        files = "-o", "a.gpkg", "--stations", "a.gpkg", "--overwrite"
        run("zones", DATA / "city.csv", "--zones", n, *files)
        assert list(layers_of("a.gpkg")) == ["zones", "stations"]
        assert len(gpd.read_file("a.gpkg", layer="stations")) == n


@pytest.fixture(scope="module")
def fixes():
    rows = simulate.commuters(12, days=3, every=900)[0]
    return gg.read_points(rows.assign(user_id=SECRET + rows.user_id.astype(str)))


@pytest.fixture(scope="module")
def private(fixes):
    return gg.grid_cells(fixes, cell_size="20km", min_people=3)


def test_min_people_is_refused_beside_labels(run, fixes):
    fixes.to_parquet("in.parquet")
    words = "cells", "in.parquet", "--cell-size", "1km", "--overwrite", "-o"
    run(*words, "a.gpkg", "--labels", "a.gpkg")
    before = Path("a.gpkg").read_bytes()
    error = run(*words, "a.gpkg", "--min-people", 5, code=2).stderr
    assert "fewer than 5 people were: labels. Write to another file" in error
    assert Path("a.gpkg").read_bytes() == before
    run(*words, "b.gpkg", "--min-people", 5)


@pytest.mark.parametrize("name", ["stays", "places", "regions", "flows", "coverage", "fixes"])
def test_min_people_is_refused_beside_other_raw_layers(results, fixes, private, path, name):
    gg.write(results.get(name, fixes), path, layer="earlier")
    with pytest.raises(gg.InputError, match="fewer than 3 people were: earlier"):
        gg.write(private, path)


@pytest.mark.parametrize("least", [None, 2])
def test_min_people_is_refused_beside_a_result_with_a_lower_limit(fixes, private, path, least):
    earlier = gg.grid_cells(fixes, cell_size="20km", min_people=least)
    gg.write(earlier[earlier.n_people >= 3], path, layer="earlier")
    with pytest.raises(gg.InputError, match="fewer than 3 people were: earlier"):
        gg.write(private, path)


def test_min_people_is_refused_beside_zones_and_layers_of_unknown_content(
    results, fixes, private, path
):
    fixes.rename(columns={"user_id": "q7"})[["q7", "geometry"]].to_file(path, layer="mine")
    gg.write(results["zones"], path)
    with pytest.raises(gg.InputError, match="were: mine, stations, zones"):
        gg.write(private.merge(private[["cell_id"]]), path)


def test_min_people_may_replace_a_result_and_join_those_with_its_limit(fixes, private, path):
    gg.write(gg.grid_cells(fixes, cell_size="200m"), path)
    gg.write(private, path)
    gg.write(gg.flows(fixes, private, min_people=3), path)
    gg.write(private, path, layer="again")
    assert set(layers_of(path)) == {"cells", "flows", "areas", "again"}


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_min_people_erases_deleted_rows(fixes, private, path, journal):
    fixes.to_file(path, layer="deleted")
    with closing(sqlite3.connect(path)) as other_program:
        other_program.executescript(
            f"PRAGMA journal_mode = {journal}; PRAGMA secure_delete = OFF; DROP TABLE deleted;"
            "DELETE FROM gpkg_contents; DELETE FROM gpkg_geometry_columns"
        )
        assert SECRET.encode() in path.read_bytes()
        gg.write(private, path)
        assert not [file for file in path.parent.iterdir() if SECRET.encode() in file.read_bytes()]
    assert len(gpd.read_file(path, layer="cells")) == len(private) > 0
