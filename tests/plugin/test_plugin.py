"""The built plug-in, installed in a new profile of QGIS."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import typer

import geogrid as gg
from geogrid.cli import app
from plugin.build import SOURCE, build
from plugin.geogrid_qgis.jobs import JOBS
from tests.checks import DATA, assert_same, needs

# Debian 12's wrapper script passes an option that the program does not know.
PROCESS = (
    os.environ.get("GEOGRID_QGIS_PROCESS") or shutil.which("qgis_process.bin") or "qgis_process"
)
PYTHON = os.environ.get("GEOGRID_QGIS_PYTHON", "/usr/bin/python3")
COMMAND = shutil.which("geogrid", path=Path(sys.executable).parent)
COMES_WITH_QGIS = {"qgis", "osgeo", "numpy"}
# What Processing does by itself.
NOT_IN_QGIS = {"output", "overwrite", "quiet", "dask", "scheduler", "no-style", "dst-crs"}


def test_the_parameters_are_the_commands_options():
    commands = typer.main.get_command(app).commands
    assert {job.command for job in JOBS} == set(commands) - {"info"}
    for job in JOBS:
        options = {o[2:]: p for p in commands[job.command].params for o in p.opts if o[:2] == "--"}
        own = {p.flag: p for p in job.parameters if p.flag != "count-rows"}
        refused = {"labels"} if job.command in ("flows", "trips") else set()
        assert set(own) == set(options) - NOT_IN_QGIS - refused
        for flag, parameter in own.items():
            assert (parameter.kind == "switch") == options[flag].is_flag
            assert parameter.is_required == options[flag].required
            if parameter.kind == "choice":
                assert "|".join(parameter.detail) == options[flag].metavar
    assert f"version={gg.__version__}\n" in (SOURCE / "metadata.txt").read_text(encoding="utf-8")


def test_it_imports_only_what_comes_with_qgis():
    nodes = [n for file in SOURCE.glob("*.py") for n in ast.walk(ast.parse(file.read_bytes()))]
    names = [alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names]
    names += [n.module for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
    assert {name.split(".")[0] for name in names} - sys.stdlib_module_names == COMES_WITH_QGIS


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    needs(os.name == "posix" and shutil.which(PROCESS), "qgis_process on POSIX")
    folder = tmp_path_factory.mktemp("qgis home")
    with ZipFile(build(folder)) as archive:
        assert any(name.endswith(".whl") for name in archive.namelist())
        archive.extractall(folder / "profiles" / "default" / "python" / "plugins")
    assert qgis(folder, PROCESS, "plugins", "enable", "geogrid_qgis").returncode == 0
    return folder


def qgis(home, *words, cwd=None, **variables):
    variables |= {
        "HOME": str(home),
        "QGIS_CUSTOM_CONFIG_PATH": str(home),
        "QT_QPA_PLATFORM": "offscreen",
    }
    environment = os.environ | {"PATH": os.defpath} | variables
    words = [shutil.which(words[0]), *map(str, words[1:])]
    return subprocess.run(words, cwd=cwd or home, env=environment, capture_output=True, text=True)


def process(home, name, **given):
    values = (f"{key}={value}" for key, value in given.items())
    return qgis(home, PROCESS, "run", f"geogrid:{name}", "--", *values)


@pytest.fixture(scope="module")
def ready(home, city, trace, results):
    assert (
        "not set up yet"
        in process(home, "cells", INPUT_FILE=DATA / "city.csv", OUTPUT="a.gpkg").stderr
    )
    assert "install geogrid yourself" in process(home, "setup", PYTHON="/bin/false").stderr
    assert "no working geogrid" in process(home, "setup", COMMAND="/bin/true").stderr
    assert "geogrid is ready" in process(home, "setup", COMMAND=COMMAND).stdout
    city[::4].to_file(home / "city.gpkg")
    trace.to_file(home / "trace.gpkg")
    gg.write(results["zones"], home / "wards.geojson")
    gg.write(results["regions"], home / "regions.geojson")
    return home


@pytest.mark.parametrize(
    ("name", "given", "words"),
    [
        ("regions", {"INPUT": "trace.gpkg", "CELL_SIZE": 50, "HOURS": "8-18"},
         "--cell-size 50m --hours 8-18"),
        ("zones", {"INPUT": "city.gpkg", "ZONES": 5, "METHOD": 1, "TOLERANCE": 2},
         "--zones 5 --method connected --tolerance 2%"),
        ("coverage", {"INPUT": "city.gpkg", "RANGE": 4000, "TARGET": 80},
         "--range 4km --target 80%"),
        ("evaluate", {"INPUT": "city.gpkg", "AREAS": "wards.geojson"}, "--areas wards.geojson"),
        ("habits", {"INPUT": "trace.gpkg", "MIN_DURATION": 10}, "--min-duration 10min"),
        ("trips", {"INPUT": "trace.gpkg", "LEGS": "true"}, "--legs"),
        ("flows", {"INPUT": "trace.gpkg", "AREAS": "regions.geojson"}, "--areas regions.geojson"),
        ("cells", {"INPUT": "city.gpkg", "H3": 7, "COUNT_ROWS": "true"}, "--h3 7 --weight none"),
    ],
)  # fmt: skip
def test_each_algorithm_gives_the_commands_result(ready, run, monkeypatch, name, given, words):
    outcome = process(ready, name, **given, OUTPUT=f"{name} $(x).gpkg", SUMMARY=f"{name}.json")
    assert outcome.returncode == 0, outcome.stderr
    assert json.loads((ready / f"{name}.json").read_bytes())["notes"][0] in outcome.stdout
    monkeypatch.chdir(ready)
    run(name, given["INPUT"], *words.split(), "-o", f"own {name}.gpkg")
    assert_same(
        *(gpd.read_file(file, layer=0) for file in (f"{name} $(x).gpkg", f"own {name}.gpkg"))
    )


def test_bad_input_gives_geogrids_own_message(ready):
    outcome = process(ready, "habits", INPUT="city.gpkg", OUTPUT="b.gpkg")
    assert outcome.returncode and "The input has no times" in outcome.stderr
    assert '"Fields by role"' in outcome.stderr and "--columns" not in outcome.stderr


def test_selected_features_in_memory_styles_models_and_cancel(ready):
    plugins, script = (
        ready / "profiles/default/python/plugins",
        Path(__file__).with_name("in_qgis.py"),
    )
    outcome = qgis(ready, PYTHON, script, plugins, DATA / "city.csv", GEOGRID_COMMAND=COMMAND)
    assert outcome.stdout, outcome.stderr
    found = json.loads(outcome.stdout.splitlines()[-1])
    assert found["zones"]["layers"] == [["categorizedSymbol", 80]]
    assert "4 zones for 80 people" in found["zones"]["log"]
    (_, served), (_, again), (renderer, unserved) = found["coverage"]["layers"]
    assert (served, renderer, served + unserved) == (again, "graduatedSymbol", 40)
    assert found["model"] == [20, 20, 20]
    assert "cancelled" in found and not list(ready.glob("*cancelled*"))


@pytest.fixture
def desktop(home, tmp_path, monkeypatch):
    """Run jobs in one session of QGIS, in an empty folder. See ``with_files.py``."""
    monkeypatch.chdir(tmp_path)
    plugins, script = (
        home / "profiles/default/python/plugins",
        Path(__file__).parent / "with_files.py",
    )

    def invoke(*cases, failing=0):
        words = PYTHON, script, plugins, json.dumps(cases)
        printed = qgis(home, *words, cwd=tmp_path, GEOGRID_COMMAND=COMMAND)
        assert printed.stdout, printed.stderr
        found = json.loads(printed.stdout.splitlines()[-1])
        assert sum(not one["is_done"] for one in found) == failing, [one["log"] for one in found]
        return found

    return invoke


@pytest.fixture
def lattice():
    """Simulated points 1 km apart, where the meridians lean far from the grid's north."""
    x, y = (axis.ravel() for axis in np.mgrid[200_500:220_000:1000, 7_600_500:7_620_000:1000])
    shapes = gpd.points_from_xy(x, y)
    return gpd.GeoDataFrame({"people": np.arange(400) % 7 + 1}, geometry=shapes, crs=3067)


def test_no_output_replaces_an_inputs_file(desktop, lattice, tmp_path):
    for name in ("a.shp", "a.geojson", "a.gpkg", "a.fgb", "b.geojson"):
        lattice.to_file(name)
    lattice.assign(x=lattice.geometry.x, y=lattice.geometry.y).to_csv("a.csv")
    Path("link.geojson").symlink_to("a.geojson")
    Path("hard.fgb").hardlink_to("a.fgb")
    Path("a.vrt").write_text(
        '<OGRVRTDataSource><OGRVRTLayer name="a"><SrcDataSource>a.shp</SrcDataSource>'
        "</OGRVRTLayer></OGRVRTDataSource>"
    )
    text = f"{(tmp_path / 'a.csv').as_uri()}?xField=x&yField=y&crs=EPSG:3067"
    text = {"vector": text, "provider": "delimitedtext"}
    cases = [
        {"INPUT": "a.shp", "OUTPUT": "a.shp"},
        {"INPUT": {"vector": "a.shp"}, "OUTPUT": "a.SHP"},
        {"INPUT": {"vector": "a.geojson", "filter": "people > 2"}, "OUTPUT": "a.geojson"},
        {"INPUT": {"vector": "a.geojson", "select": "people > 2"}, "OUTPUT": "link.geojson"},
        {"INPUT": {"vector": "a.fgb", "select": "people > 2"}, "LABELS": "hard.fgb"},
        {"INPUT": {"vector": "a.gpkg|layername=a", "filter": "people > 2"}, "OUTPUT": "a.gpkg"},
        {"INPUT": text, "LABELS": "a.csv"},
        {"INPUT": text, "CURVE": "a.csv"},
        {"INPUT": {"vector": "a.vrt"}, "OUTPUT": "a.shp"},
        {"INPUT": {"vector": "?layer=ogr:a.shp:a", "provider": "virtual"}, "OUTPUT": "a.shp"},
        {"INPUT": {"vector": "a.shp", "join": text}, "LABELS": "a.csv"},
        {"INPUT": "a.shp", "SITES": "b.geojson", "STATIONS": "b.geojson"},
        {"INPUT_FILE": "a.shp", "CANDIDATES": "b.geojson", "OUTPUT": "b.geojson"},
    ]
    # QGIS changes a counter in the first 100 bytes of a GeoPackage that it opens.
    before = {path: path.read_bytes()[100:] for path in Path().iterdir()}
    usual = {"RANGE": 9000, "OUTPUT": "new.gpkg"}
    found = desktop(*(("coverage", usual | case) for case in cases), failing=len(cases))
    assert all("is an input" in one["log"] for one in found)
    assert {path: path.read_bytes()[100:] for path in Path().iterdir()} == before
    desktop(("cells", {"INPUT": "a.shp", "CELL_SIZE": 9000, "OUTPUT": "a.parquet"}))
    assert not Path("a.qml").exists()


def test_a_filter_or_a_selection_keeps_the_zones_of_times(desktop):
    # One event in each hour of a day, whose weight is its hour in Helsinki.
    times = pd.date_range("2024-06-03 00:30", periods=24, freq="h", tz="Europe/Helsinki")
    shapes = gpd.points_from_xy(25 + np.arange(24) % 5 / 10, 60 + np.arange(24) % 7 / 10)
    events = gpd.GeoDataFrame({"people": times.hour}, geometry=shapes, crs=4326)
    events.assign(time=times.tz_convert("UTC")).to_file("utc.gpkg")
    events.assign(time=times.tz_convert("Asia/Kolkata")).to_file("offset.geojson")
    events.assign(time=times.tz_localize(None)).to_file("local.geojson")
    inputs = [
        {"INPUT": {"vector": "utc.gpkg", "filter": "people > 2"}},
        {"INPUT": {"vector": "offset.geojson", "select": "people > 2"}},
        {"INPUT": {"vector": "local.geojson", "filter": "people > 2"}, "INPUT_TIMEZONE": "local"},
    ]
    usual = {"CELL_SIZE": 9000, "HOURS": "8-10", "WEIGHT": "people"}
    desktop(*(("cells", usual | one | {"OUTPUT": f"{i}.csv"}) for i, one in enumerate(inputs)))
    assert [pd.read_csv(f"{i}.csv").weight.sum() for i in range(3)] == [8 + 9] * 3


def test_rasters_and_extents_are_read_as_qgis_shows_them(desktop, lattice):
    rasterio = pytest.importorskip("rasterio")
    values = lattice.people.to_numpy("int16").reshape(20, 20).T[::-1]
    grid = rasterio.Affine(1000, 0, 200_000, 0, -1000, 7_620_000)
    for name, crs, scale in (("a.tif", 3067, 1), ("wrong.tif", 3857, 1), ("scaled.tif", 3067, 10)):
        with rasterio.open(name, "w", "GTiff", 20, 20, 1, f"EPSG:{crs}", grid, "int16") as file:
            file.write(values, 1)
            file.scales = [scale]
    lattice.to_file("a.gpkg")
    lattice.to_crs(3035).to_file("other.gpkg")
    extent, people = "203200,215700,7604200,7612700 [EPSG:3067]", lattice.people
    inside = lattice.cx[203_200:215_700, 7_604_200:7_612_700].people.sum()
    cases = [
        ({"INPUT_RASTER": {"raster": "a.tif", "no_data": [[5, 7]]}}, people[people < 5].sum()),
        ({"INPUT_RASTER": {"raster": "scaled.tif", "no_data": [[20, 70]]}}, 10 * sum(people == 1)),
        ({"INPUT_RASTER": {"raster": "wrong.tif", "crs": "EPSG:3067"}}, people.sum()),
        ({"INPUT_RASTER": "a.tif", "BBOX": extent}, inside),
        ({"INPUT": "other.gpkg", "BBOX": extent}, inside),
        (
            {"INPUT_FILE": "a.gpkg", "BBOX": "19,19.9,68,68.45 [EPSG:4326]"},
            lattice.to_crs(4326).cx[19:19.9, 68:68.45].people.sum(),
        ),
    ]
    jobs = [case | {"CELL_SIZE": 5000, "OUTPUT": f"{i}.fgb"} for i, (case, _) in enumerate(cases)]
    jobs.append({"INPUT_FILE": "a.gpkg", "BBOX": extent, "CELL_SIZE": 5000, "OUTPUT": "a.csv"})
    found = desktop(*(("cells", job) for job in jobs), failing=1)
    assert "Give the extent in EPSG:4326" in found[-1]["log"]
    for i, (_, expected) in enumerate(cases):
        assert gpd.read_file(f"{i}.fgb").weight.sum() == pytest.approx(expected)
    assert gpd.read_file("2.fgb").crs == 3067


def test_the_right_layers_of_a_package_are_loaded_and_read(desktop, lattice):
    lattice.to_file("in.gpkg")
    for name in ("mine", "stations"):
        lattice[:7].to_file("a.gpkg", layer=name)
    plan = gg.plan_coverage(lattice, range="3km", add=3)
    gg.write(plan, "plan.gpkg")
    both = {"INPUT": "in.gpkg", "OUTPUT": {"load": "a.gpkg"}}
    coverage, zones, _, _ = desktop(
        ("coverage", both | {"RANGE": 3000, "SITES": "plan.gpkg"}),
        ("zones", both | {"ZONES": 2, "STATIONS": both["OUTPUT"], "LABELS": both["OUTPUT"]}),
        ("cells", {"INPUT": "plan.gpkg", "CELL_SIZE": 5000, "OUTPUT": "first.csv"}),
        ("cells", {"INPUT_FILE": "a.gpkg", "LAYER": "mine", "H3": 3, "OUTPUT": "mine.csv"}),
    )
    n_unserved = len(gpd.read_file("plan.gpkg", layer="unserved"))
    expected = {"coverage": 3, "coverage_stations": 3, "unserved": n_unserved}
    assert coverage["loaded"] == {f"a.gpkg|layername={k}": n for k, n in expected.items()}
    expected = {"zones": 2, "zones_stations": 2, "labels": 400}
    assert zones["loaded"] == {f"a.gpkg|layername={k}": n for k, n in expected.items()}
    assert zones["results"]["LABELS"].endswith("a.gpkg|layername=labels")
    assert pd.read_csv("first.csv").weight.sum() == pytest.approx(plan.population.sum())
    assert pd.read_csv("mine.csv").weight.sum() == 28
