"""An option that is given changes the run, or is refused with advice that works."""

import inspect
import re
import shlex
from pathlib import Path
from unittest import mock

import geopandas as gpd
import pandas as pd
import pytest
import typer

import geogrid as gg
from data import simulate
from geogrid import export
from geogrid.cli import app
from geogrid.cli.options import OutputOptions, RunOptions
from geogrid.dataset.partitions import Partitioned
from tests.export.test_layers import layers_of, query

JOBS = {
    "cells": "--cell-size 2km",
    "regions": "",
    "zones": "--zones 2",
    "coverage": "--range 3km --add 1",
    "evaluate": "--areas {inputs}/areas.geojson",
    "habits": "",
    "trips": "",
    "flows": "--areas {inputs}/areas.geojson",
}
# Each option's words, and the other outputs with which it must change the run or be refused.
# Every job tries the first of each list.
CASES = {
    "output": ("-o b.csv", ["-o a.gpkg", ""], []),
    "map": ("--map b.html", [""], []),
    "labels": ("--labels b.csv", [""], []),
    "summary": ("--summary b.json", [""], []),
    "tiles": ("--tiles OpenTopoMap", ["--map a.html"], ["--map a.png", "", "-o a.gpkg"]),
    "title": ("--title Mine", ["--map a.html", "--map a.png"], ["", "--summary a.json"]),
    "no_points": ("--no-points", ["--map a.html", "--map a.png"], [""]),
    "dst_crs": (
        "--dst-crs EPSG:3067",
        ["-o a.gpkg", "-o a.csv", "-o a.xlsx -o a.fgb", "-o a.xlsx --labels a.csv"],
        ["-o a.xlsx", "", "-o a.geojson", "--map a.html"],
    ),
    "no_style": ("--no-style", ["-o a.gpkg", "-o a.geojson"], []),
    "dask": ("--dask", [""], []),
    "quiet": ("--quiet", [""], []),
}
# A permission, which is tested below; and an address, which the tests of Dask give.
TESTED_APART = {"overwrite", "scheduler"}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    simulate.commuters(4, days=2, every=900)[0].to_parquet(folder / "in.parquet")
    gg.write(gg.grid_cells(folder / "in.parquet", cell_size="2km"), folder / "areas.geojson")
    return folder


@pytest.fixture
def job(run, inputs):
    def invoke(name, words, code=0):
        own = [word.format(inputs=inputs) for word in JOBS[name].split()]
        return run(name, inputs / "in.parquet", *own, *shlex.split(words), code=code)

    return invoke


def take_files():
    """Remove the files that were written. Return their content, without times and random ids."""
    found = {}
    for path in Path().iterdir():
        if path.suffix == ".gpkg":
            found[path.name] = layers_of(path), query(path, "SELECT table_name FROM gpkg_contents")
        elif path.suffix == ".xlsx":
            found[path.name] = pd.read_excel(path).to_csv()
        else:
            found[path.name] = re.sub(rb"[0-9a-f]{32}", b"", path.read_bytes())
        path.unlink()
    return found


def test_every_option_and_job_has_a_case():
    names = {*OutputOptions.declared, *RunOptions.declared}
    assert names == set(CASES) | TESTED_APART
    assert set(typer.main.get_command(app).commands) == {*JOBS, "info"}


@pytest.mark.parametrize("name", JOBS)
def test_each_option_changes_the_run(job, name):
    def outcome(words):
        with mock.patch.object(Partitioned, "open", wraps=Partitioned.open) as on_dask:
            printed = job(name, words)
        return printed.stdout, printed.stderr, take_files(), on_dask.called

    tried = {key: own if name == "cells" else own[:1] for key, (_, own, _) in CASES.items()}
    without = {others: outcome(others) for others in set().union(*tried.values())}
    if name == "cells":  # Or any option would seem to make a change.
        assert without == {others: outcome(others) for others in without}
    if name in ("flows", "trips"):  # Its map has no points anyway.
        assert "--labels" in job(name, CASES["labels"][0], code=2).stderr
        del tried["labels"], tried["no_points"]
    for key, own in tried.items():
        for others in own:
            assert outcome(f"{others} {CASES[key][0]}") != without[others], (key, others)


@pytest.mark.parametrize("name", JOBS)
def test_an_option_that_no_output_uses_is_refused(job, name):
    for words, _, unused in CASES.values():
        for others in unused:
            assert words.split()[0] in job(name, f"{others} {words}", code=2).stderr
            assert not take_files()


@pytest.mark.parametrize("words", ["--title Mine", "--tiles OpenTopoMap"])
def test_a_report_takes_a_title_and_tiles(job, words):
    job("habits", f"--report a.html {words}")
    assert words.split()[1].lower() in Path("a.html").read_text(encoding="utf-8").lower()


@pytest.mark.parametrize(
    ("words", "file", "expected"),
    [
        ("--title Mine", "map.html", b"Mine"),
        ("--tiles OpenTopoMap", "map.html", b"opentopomap.org"),
        ("--no-points", "map.html", b"Cells"),
        ("-o a.xlsx --dst-crs EPSG:3067", "result.gpkg", b"TM35FIN"),
        ("-o old.csv", "old.csv", b"cell_id"),
    ],
)
def test_adding_the_option_that_an_error_names(job, words, file, expected):
    Path("old.csv").write_text("old")
    error = job("cells", words, code=2).stderr
    advice = re.search(r"(?:Give|Add) (--\S+(?: \w+\.\w+)?)", error)[1]
    job("cells", f"{words} {advice}")
    assert expected in Path(file).read_bytes()


@pytest.mark.parametrize(
    ("words", "advice", "followed"),
    [
        ("--dst-crs EPSG:3067", "write a .gpkg", "--dst-crs EPSG:3067 -o a.gpkg"),
        ("--labels a.csv --min-people 2", "--labels or --min-people", "--min-people 2 -o a.csv"),
        ("--labels a.csv --min-people 2", "--labels or --min-people", "--labels a.csv"),
        ("--labels a.gpkg --dask", ".csv, .parquet or .xlsx", "--labels a.xlsx --dask"),
    ],
)
def test_following_other_advice(job, words, advice, followed):
    assert advice in job("cells", words, code=2).stderr
    job("cells", followed)
    assert take_files()


def test_several_outputs(job):
    assert "Wrote a.gpkg, a.xlsx." in job("zones", "-o a.gpkg --output a.xlsx").stderr
    saved = gpd.read_file("a.gpkg", layer="zones").population
    assert len(saved) == 2 and pd.read_excel("a.xlsx").population.tolist() == pytest.approx(saved)


def test_no_option_takes_the_last_of_two_values(run):
    for name, command in typer.main.get_command(app).commands.items():
        needed = ["--areas", "1"] * (name in ("evaluate", "flows"))
        for option in command.params:
            flag = option.opts[-1]
            if flag.startswith("--") and not option.is_flag and flag not in ("--output", "--sum"):
                error = run(name, "in.csv", *needed, flag, 1, flag, 2, code=2).stderr
                assert f"{flag}: it takes one value, but got both 1 and 2" in error


def test_the_code_for_no_value_may_be_negative(run):
    Path("in.csv").write_text("lon,lat,people\n5,52,30\n5.1,52,-99997\n5.2,52,12\n")
    words = "cells", "in.csv", "--cell-size", "1km", "-o", "a.csv"
    assert "--missing -99997" in run(*words, code=2).stderr
    run(*words, "--missing", "-99997")
    assert pd.read_csv("a.csv").weight.sum() == 42


def test_an_option_may_repeat_its_value(job):
    assert job("zones", "--zones 2").stdout == job("zones", "").stdout


@pytest.mark.parametrize("suffix", export.SUFFIXES)
@pytest.mark.parametrize("kind", ["zones", "stations"])
def test_each_keyword_of_write_changes_the_file_or_is_refused(
    results, tmp_path, monkeypatch, kind, suffix
):
    monkeypatch.chdir(tmp_path)
    keywords = {"dst_crs": 3067, "layer": "mine", "style": False}
    assert set(inspect.signature(gg.write).parameters) == {"result", "path", *keywords}
    if suffix in (".csv", ".xlsx"):  # These have no style anyway.
        del keywords["style"]
    gg.write(results[kind], f"a{suffix}")
    plain = take_files()
    for keyword, value in keywords.items():
        try:
            gg.write(results[kind], f"a{suffix}", **{keyword: value})
        except gg.InputError as error:
            assert f"`{keyword}=`" in str(error) and ".gpkg" in str(error) and not take_files()
            assert suffix != ".gpkg"
        else:
            assert take_files() != plain, keyword


def test_no_style_removes_the_style_of_the_file_that_is_replaced(job):
    job("zones", "-o a.geojson")
    job("cells", "-o a.geojson --no-style --overwrite")
    assert list(take_files()) == ["a.geojson"]
