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
# What Processing does by itself, or what only a file needs that QGIS could not open.
NOT_IN_QGIS = {"output", "overwrite", "quiet", "dask", "scheduler", "no-style", "dst-crs"}
NOT_IN_QGIS |= {"layer", "encoding", "decimal"}


def test_the_parameters_are_the_commands_options():
    commands = typer.main.get_command(app).commands
    assert {job.command for job in JOBS} == set(commands) - {"info"}
    for job in JOBS:
        options = {o[2:]: p for p in commands[job.command].params for o in p.opts if o[:2] == "--"}
        own = {p.flag: p for p in job.parameters if p.flag != "count-rows"}
        refused = {"labels"} if job.command == "flows" else set()
        assert set(own) == set(options) - NOT_IN_QGIS - refused
        for flag, parameter in own.items():
            assert (parameter.kind == "switch") == options[flag].is_flag
            assert parameter.is_required == options[flag].required
            assert parameter.kind != "choice" or all(
                c in f"{options[flag].help}{options[flag].metavar}" for c in parameter.detail
            )
    assert f"version={gg.__version__}\n" in (SOURCE / "metadata.txt").read_text(encoding="utf-8")


def test_it_imports_only_qgis_and_the_standard_library():
    nodes = [n for file in SOURCE.glob("*.py") for n in ast.walk(ast.parse(file.read_bytes()))]
    names = [alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names]
    names += [n.module for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
    assert {name.split(".")[0] for name in names} - sys.stdlib_module_names == {"qgis"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    needs(os.name == "posix" and shutil.which(PROCESS), "qgis_process on POSIX")
    folder = tmp_path_factory.mktemp("qgis home")
    with ZipFile(build(folder)) as archive:
        assert any(name.endswith(".whl") for name in archive.namelist())
        archive.extractall(folder / "profiles" / "default" / "python" / "plugins")
    assert qgis(folder, PROCESS, "plugins", "enable", "geogrid_qgis").returncode == 0
    return folder


def qgis(home, *words, **variables):
    variables |= {
        "HOME": str(home),
        "QGIS_CUSTOM_CONFIG_PATH": str(home),
        "QT_QPA_PLATFORM": "offscreen",
    }
    environment = os.environ | {"PATH": os.defpath} | variables
    words = [shutil.which(words[0]), *map(str, words[1:])]
    return subprocess.run(words, cwd=home, env=environment, capture_output=True, text=True)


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
