import gzip
import inspect
import io
import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
import typer

import geogrid as gg
from geogrid.cli import app
from tests.checks import DATA, ROOT, assert_truthful, metres_between, posix

CITY, TRACE = DATA / "city.csv", DATA / "joensuu_trace"


def test_zones_with_every_output(run, city):
    files = ["-o", "z.gpkg", "--stations", "s.geojson", "--labels", "l.csv", "--map", "z.png"]
    outcome = run("zones", CITY, "--capacity", 150_000, "--range", "5km", *files)
    assert outcome.stdout == ""
    assert (
        "10 zones for 1,487,000 people" in outcome.stderr and "more than 5,000 m" in outcome.stderr
    )
    zones, labels = gpd.read_file("z.gpkg", layer="zones"), pd.read_csv("l.csv")
    assert_truthful(zones, city, city.population)
    station = zones[["station_lon", "station_lat"]].to_numpy()[labels.zone_id]
    distance = metres_between(labels.lon, labels.lat, *station.T)
    assert labels.pop("distance_m").to_numpy() == pytest.approx(distance, abs=0.06)
    pd.testing.assert_frame_equal(labels, pd.read_csv(CITY).assign(zone_id=gg.assign(city, zones)))
    assert gpd.read_file("s.geojson").within(zones).all()
    assert Path("z.png").read_bytes().startswith(b"\x89PNG")


def test_regions_go_to_stdout_and_labels_carry_derived_weights(run):
    outcome = run("regions", TRACE, "--labels", "l.csv", "--map", "r.html", "-q")
    assert outcome.stderr == ""
    regions, labels = gpd.read_file(io.BytesIO(outcome.stdout_bytes)), pd.read_csv("l.csv")
    assert_truthful(regions, labels, labels.weight)
    assert labels.region_id.tolist() == gg.assign(labels, regions).tolist()
    counted = json.loads(
        run(
            "regions", TRACE, "--weight", "none", "--method", "grid-growing", "--divisions", "40,60"
        ).stdout
    )
    assert all(
        f["properties"]["weight"] == f["properties"]["n_points"] for f in counted["features"]
    )


def test_habits(run):
    outcome = run(
        "habits",
        TRACE,
        "-o",
        "h.gpkg",
        "--stays",
        "h.gpkg",
        "--report",
        "r.html",
        "--labels",
        "l.parquet",
        "--min-duration",
        "10min",
    )
    assert "1 home and 1 workplace" in outcome.stderr and "10 min or more" in outcome.stderr
    places, stays = (gpd.read_file("h.gpkg", layer=layer) for layer in ("places", "stays"))
    assert places.visits.sum() == len(stays)
    assert places.evidence[0] in Path("r.html").read_text()
    assert pd.read_parquet("l.parquet").place_id.mode()[0] == 0


def test_labels_keep_codes_and_the_inputs_own_columns(run):
    text = "id;zone_id;lon;lat;time\n007;old;1,5;2;03/04/2021\nNA;=1+1;3;4;04/04/2021\n"
    run("cells", "-", "--cell-size", "1km", "--labels", "l.csv", stdin=gzip.compress(text.encode()))
    run("zones", "-", "--zones", 1, "--labels", "m.csv", stdin=text)
    labels = pd.read_csv("m.csv", dtype=str, keep_default_na=False)
    assert labels[["id", "input_zone_id", "time", "zone_id"]].values.tolist() == [
        ["007", "old", "03/04/2021", "0"],
        ["NA", "'=1+1", "04/04/2021", "0"],
    ]
    assert pd.read_csv("l.csv").cell_id.nunique() == 2


def test_info(run):
    Path("a.csv").write_text(
        "lon,lat,time,note\n1,2,2024-01-01 10:00,x\n,,,y\n3,4,2024-01-02 11:00,z\n"
    )
    facts = json.loads(run("info", "a.csv", "--json").stdout)
    wanted = ("n_points", "skipped", "bounds", "crs", "first_time", "last_time")
    assert [facts[name] for name in wanted] == [
        2,
        1,
        [1, 2, 3, 4],
        "EPSG:4326",
        "2024-01-01T10:00:00",
        "2024-01-02T11:00:00",
    ]
    text = run("info", "a.csv", "--input-timezone", "Asia/Tokyo").stdout
    assert all(
        part in text
        for part in (
            "lon=lon, lat=lat, time=time",
            "2024-01-01T01:00:00+00:00",
            "1 row: no position",
        )
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("zones missing.csv --zones 2", "missing.csv: No such file"),
        ("zones empty.csv --zones 2", "empty.csv: The file is empty"),
        ("zones a.csv --zones 2 --weight people", "no such column"),
        ("zones a.csv --zones 3", "only 2 distinct locations"),
        ("zones a.csv", "--zones, --capacity or --sites"),
        ("zones a.csv --zones 2 --labels a.csv --overwrite", "is an input"),
        ("zones a.csv --zones 2 --labels empty.csv", "--overwrite"),
        ("zones a.csv --zones 2 --labels out.geojson", "two outputs"),
        ("zones a.csv --zones 2 --labels no/l.csv", "does not exist"),
        ("zones a.csv --zones 2 --labels l.xyz", "no extension that geogrid writes"),
        ("zones a.csv --zones 2 --tiles nowhere", "not known"),
        ("zones a.csv --zones 2 --crs EPSG:0", "no coordinate system"),
        ("regions a.csv --cell-size 5parsecs", "500m or 2km"),
        ("regions a.csv --method ndgc-classic --divisions many", "whole number"),
        ("regions a.csv --bbox 1,2,3", "west,south,east,north"),
        ("regions a.csv --bbox 50,50,60,60", "2 rows outside the bbox"),
        ("habits a.csv", "geogrid regions"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(run, words, message):
    Path("a.csv").write_text("lon,lat\n1,2\n1.1,2\n")
    Path("empty.csv").touch()
    outcome = run(*words.split(), "-o", "out.geojson", "--map", "out.html", code=2)
    assert re.fullmatch(f"Error: .*{message}.*\n", outcome.stderr)
    assert "In Python" not in outcome.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "empty.csv"]


def test_overwrite(run):
    Path("c.geojson").write_text("old")
    run("cells", CITY, "--cell-size", "5km", "-o", "c.geojson", "--overwrite", "--no-style")
    assert gpd.read_file("c.geojson").weight.sum() == 1_487_000
    assert not Path("c.qml").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@posix
def test_an_interrupt_leaves_no_file(tmp_path, stop):
    # The map's input never ends, so the signal comes while the zones wait to be moved into place.
    script = (
        "import threading, geogrid.maps.web as web, geogrid.cli as cli; web.explore = lambda *_,"
        " **__: threading.Event().wait(); cli.main()"
    )
    command = [
        sys.executable,
        "-c",
        script,
        "zones",
        CITY,
        "--zones",
        "2",
        "-o",
        "z.geojson",
        "--map",
        "z.html",
    ]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        while process.poll() is None and not list(tmp_path.glob(".*/z.geojson")):
            time.sleep(0.05)
        process.send_signal(stop)
        assert process.communicate()[1].endswith(b"Stopped.\n")
    assert process.returncode == 130
    assert not list(tmp_path.iterdir())


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "geogrid", "zones", "--help"]
    outcome = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--capacity" in outcome.stdout
    assert not re.search(r"\| +(numpy|pandas|rich)$", outcome.stderr, re.M)


def test_the_reference_names_every_option_and_function():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    for command in typer.main.get_command(app).commands.values():
        assert not [
            name
            for option in command.params
            for name in option.opts
            if name.startswith("--") and name not in reference
        ]
    functions = [getattr(gg, name) for name in gg.__all__] + [
        getattr(gg.cluster, name) for name in gg.cluster.__all__
    ]
    for function in filter(inspect.isfunction, functions):
        assert f"{function.__name__}(" in reference
        assert ">>>" in function.__doc__
