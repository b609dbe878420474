"""No input is changed, and no output is lost or left half written."""

import os
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest

import geogrid as gg
from geogrid.export import stage, staging
from geogrid.export.staging import Staging
from tests.checks import DATA, posix, read_back

CELLS = ("cells", DATA / "city.csv", "--cell-size", "2km")


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def layers(path):
    return {name for name, kind in pyogrio.list_layers(path) if kind}


@pytest.mark.parametrize(("source", "target"), [("shp", "SHP"), ("shp", "Shp"), ("SHP", "shp")])
def test_a_shapefile_in_another_case_is_still_the_input(run, city, source, target):
    city[:50].to_file("towns.shp")
    for part in list(Path().iterdir()) if source == "SHP" else ():
        part.rename(part.with_suffix(part.suffix.upper()))
    before = contents()
    words = ("zones", f"towns.{source}", "--zones", 2, "-o", f"towns.{target}", "--overwrite")
    assert "is an input" in run(*words, code=2).stderr
    assert contents() == before


def test_any_part_of_a_shapefile_needs_overwrite(run):
    Path("a.dbf").write_text("mine")
    assert "a.dbf exists" in run(*CELLS, "-o", "a.SHP", code=2).stderr
    assert "Wrote a.shp" in run(*CELLS, "-o", "a.SHP", "--overwrite").stderr


@pytest.mark.parametrize("suffix", [".shp", ".gpkg", ".fgb", ".parquet"])
@pytest.mark.parametrize("name", ["new!cells", "a!b/cells", "what;now?/cells"])
def test_marks_in_a_path_are_only_a_name(run, name, suffix):
    Path(name).parent.mkdir(exist_ok=True)
    Path(f"cells{suffix}").write_text("mine")
    for _ in range(2):
        run(*CELLS, "-o", name + suffix, "--overwrite")
    assert {str(path.with_suffix("")) for path in contents()} == {name, "cells"}
    assert Path(f"cells{suffix}").read_text() == "mine"
    assert gg.read_points(name + suffix).weight.sum() == 1_487_000


@pytest.mark.parametrize("suffix", [".geojson", ".gpkg", ".parquet", ".fgb", ".shp", ".csv"])
@posix
def test_a_full_disk_keeps_the_old_file(run, suffix):
    import resource

    words = [*CELLS[:-1], "300m", "-o", f"a{suffix}", "--overwrite"]
    run(*words)
    whole = max(map(len, contents().values()))
    run(*CELLS, *words[-3:])
    before = contents()
    for limit in (whole // 2, whole - 9000):
        done = subprocess.run(
            [sys.executable, "-m", "geogrid", *words],
            capture_output=True,
            text=True,
            preexec_fn=lambda limit=limit: resource.setrlimit(
                resource.RLIMIT_FSIZE, (limit, limit)
            ),
        )
        assert done.returncode == 2
        assert done.stderr.startswith(f"Error: a{suffix} cannot be written")
        assert done.stderr.count("\n") == 1
        assert contents() == before and len(list(Path().iterdir())) == len(before)


@pytest.mark.parametrize("exists", [False, True])
def test_a_layer_written_meanwhile_is_kept(results, tmp_path, exists):
    path = tmp_path / "a.gpkg"
    if exists:
        gg.write(results["stays"], path)
    with closing(Staging()) as slower:
        stage(results["cells"], path, slower)
        gg.write(results["regions"], path)
        slower.commit()
    assert layers(path) == {"cells", "regions"} | ({"stays"} if exists else set())


@pytest.mark.parametrize("journal", [None, "delete", "wal"])
def test_many_writers_at_once(results, tmp_path, journal):
    path, names = tmp_path / "a.gpkg", {f"layer_{i}" for i in range(5)}
    if journal:
        gg.write(results["cells"], path, layer="layer_0")
        with closing(sqlite3.connect(path)) as database:
            database.execute(f"PRAGMA journal_mode = {journal}")
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda name: gg.write(results["cells"], path, layer=name), names))
    assert layers(path) == names


def test_a_layer_in_another_case_is_the_same_layer(results, tmp_path):
    results["cells"][:2].to_file(path := tmp_path / "a.gpkg", layer="Cells")
    gg.write(results["cells"], path)
    assert layers(path) == {"Cells"}
    assert len(gpd.read_file(path, layer="Cells")) == len(results["cells"])


@pytest.mark.parametrize("locked", ["a.shp", "a.shx", "l.csv", "a.qml"])
def test_a_failed_move_undoes_the_others(run, monkeypatch, locked):
    run(*CELLS, "-o", "a.shp", "--labels", "l.csv")
    Path("a.qix").write_text("index")
    before, move = contents(), os.replace

    def refuse(source, target):
        if Path(target).name == locked:
            raise PermissionError(13, "Permission denied")
        move(source, target)

    monkeypatch.setattr(os, "replace", refuse)
    words = (*CELLS[:-1], "5km", "-o", "a.shp", "--labels", "l.csv", "--map", "a.html")
    assert f"{locked} cannot be written" in run(*words, "--overwrite", code=2).stderr
    assert contents() == before


def test_no_output_goes_where_the_next_run_would_read_it(run):
    Path("in").mkdir()
    Path("in/a.csv").write_text("lon,lat\n1,2\n")
    for output in (["--labels", "in/l.csv"], ["-o", "in/c.gpkg"]):
        assert "inside the input folder" in run("cells", "in", *CELLS[2:], *output, code=2).stderr
    run("cells", "in", *CELLS[2:], "--map", "in/map.html")


def test_no_file_gets_anothers_style(run, results, city):
    said = run("zones", CELLS[1], "--zones", 2, "-o", "s.geojson", "--stations", "s.shp").stderr
    assert "would share a style" in said and not Path("s.qml").exists()
    for suffix in ("geojson", "fgb"):
        gg.write(results["zones"], f"a.{suffix}")
    assert Path("a.qml").exists()
    gg.write(results["cells"], "a.parquet")
    assert not Path("a.qml").exists()
    city.to_file("towns.shp")
    run("cells", "towns.shp", *CELLS[2:], "-o", "towns.geojson")
    assert not Path("towns.qml").exists()


def test_a_carriage_return_starts_no_row_and_no_formula(results, tmp_path):
    gg.write(results["stations"][:2].assign(name=["a\r=1+1", "b\rc"]), path := tmp_path / "a.csv")
    assert pd.read_csv(path)["name"].tolist() == ["a\r'=1+1", "b\rc"]
    assert not [line for line in path.read_text().splitlines() if line.startswith("=")]


@pytest.mark.parametrize("suffix", [".shp", ".geojson", ".gpkg"])
def test_saved_habits_say_the_same(trace, tmp_path, suffix):
    def main(stays, places):
        return gg.report(stays, places).split("<main>")[1].split("</main>")[0]

    stays = gg.find_stays(trace[trace.tracked_at.dt.weekday >= 5])
    places = gg.find_places(stays)
    back = []
    for name, result in (("stays", stays), ("places", places)):
        gg.write(result, path := tmp_path / f"{name}{suffix}")
        back.append(read_back(path))
    assert "No workplace" in main(stays, places)
    assert main(*back) == main(stays, places)
    assert gg.find_places(tmp_path / f"stays{suffix}").evidence.tolist() == places.evidence.tolist()


def test_the_next_run_clears_what_a_killed_one_left(results, tmp_path):
    script = (
        "import os, pathlib, geogrid.export.staging as s;"
        " s.Staging().put(b'', pathlib.Path('a.html')); os._exit(1)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False)
    assert len(list(tmp_path.iterdir())) == 1
    alive = {f"{staging._PREFIX}{os.getpid()}-1234abcd", ".geogrid-00000000-5-1234abcd"}
    for name in (*alive, ".geogrid-abcd1234", ".geogrid-my-notes"):
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, (time.time() - 1e6 * (name not in alive),) * 2)
    gg.write(results["cells"], tmp_path / "a.csv")
    assert {path.name for path in tmp_path.iterdir()} == {"a.csv", ".geogrid-my-notes", *alive}


def test_outputs_have_the_permissions_of_any_new_file(run):
    Path("plain").touch()
    Path("folder").mkdir()
    run(*CELLS, "-o", "a.shp", "--labels", "l.parquet", "--map", "a.html")
    run(*CELLS, "-o", "a.gpkg")
    assert len({path.stat().st_mode for path in contents()}) == 1
    # On Windows, files inherit who may read them from the folder that they were made in.
    with closing(Staging()) as pending, pending.file(Path("b.csv")) as path:
        assert path.parent.stat().st_mode == Path("folder").stat().st_mode
