"""What an error or a note suggests works when it is followed."""

import json
import os
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import geogrid as gg
from tests.checks import DATA, at, posix
from tests.readers.week import EPOCH, ISO, WEEK, week

PLACES, NAIVE = WEEK[["lon", "lat"]], WEEK.time.dt.tz_localize(None)
TWO = pd.concat([WEEK.assign(who="a"), week(east=5).assign(who="b")])
LINKED = {"type": "Point", "coordinates": [641_000, 6_944_000], "crs": {"type": "link"}}
ZONES = "zones --zones 1"
# The command, its file, and what to put for each NAME or bare flag in the remedy.
CASES = {
    "swapped": (ZONES, "lat,lon\n116.3,39.9\n"),
    "swapped by hand": ("habits --columns lon=b,lat=a,time=w", f"a,b,w\n116.3,39.9,{ISO[0]}\n"),
    "swapped with no header": (ZONES + " --columns lat,lon,name", "116.3,39.9,a\n"),
    "swapped hemispheres": (ZONES, "lat,lon\n13.4E,52.5N\n", "lat", "lon"),
    "metres": (ZONES, "x,y\n641000,6944000\n", "3067"),
    "eastings": (ZONES, "easting,northing\n641000,6944000\n", "3067"),
    "degrees": (ZONES + " --crs 3067", "lon,lat\n29.7,62.6\n"),
    "no header": (ZONES, "29.74,62.59\n"),
    "no header, with names": (ZONES + " --columns lon=1,lat=2", "29.74,62.59,5\n", "lon,lat"),
    "no coordinates": (ZONES, "a,b\n1,2\n", "a", "b"),
    "two positions": (ZONES, "from_lon,from_lat,to_lon,to_lat\n1,2,3,4\n"),
    "two populations": (ZONES, "lon,lat,pop2010,pop2020\n1,2,3,4\n", "pop2020"),
    "nobody": (ZONES, "lon,lat,pop\n1,2,0\n"),
    "decimal mark": (ZONES, "lon;lat;pop\n1.5;2.5;1.234\n2.5;3.5;870\n"),
    "decimal mark in JSON": (ZONES, json.dumps([{"lon": 1, "lat": 2, "pop": "1.234"}])),
    "encoding": (ZONES, "name,lon,lat\nЃЃ,1,2\n".encode("cp1251"), "cp1251"),
    "linked CRS": (ZONES, json.dumps(LINKED), "3067"),
    "lattice": (ZONES, at(np.indices((9, 9)).reshape(2, -1).T * 50, n=2)),
    "heavy point": ("zones --capacity 5", "lon,lat,pop\n1,2,9\n"),
    "no number": ("zones", "lon,lat\n1,2\n", "1"),
    "too many zones": ("zones --capacity 0.00001", "lon,lat\n1,2\n", "1"),
    "date order": (
        "habits --input-timezone UTC",
        PLACES.assign(time=NAIVE.dt.strftime("%d/%m/%Y %H:%M")),
    ),
    "no zone": ("habits", PLACES.assign(time=NAIVE)),
    "two times": ("habits", PLACES.assign(sent=ISO, seen=EPOCH + 5000)),
    "looks like times": ("habits", PLACES.assign(m=EPOCH).sample(frac=1, random_state=0)),
    "elapsed seconds": ("habits", PLACES.assign(m=EPOCH - EPOCH[0]), "m"),
    "dates only": (
        "habits --input-timezone UTC",
        PLACES.assign(date=NAIVE.dt.strftime("%Y-%m-%d"), c=NAIVE.dt.strftime("%H:%M")),
        "date",
        "c",
    ),
    "two people": ("habits", TWO, "who"),
    "distance": ("regions --method ndgc-classic --distance 0.001", PLACES),
    "small cells": ("cells --cell-size 0.01 --grid-crs 3067", "lon,lat\n29,62\n", "1km"),
    "exists": (ZONES + " -o old.geojson", "lon,lat\n1,2\n", ""),
}


@pytest.mark.parametrize("case", CASES)
def test_following_the_first_remedy(run, case):
    words, content, *values = CASES[case]
    content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
    Path("input").write_bytes(content.encode() if isinstance(content, str) else content)
    Path("old.geojson").touch()
    message = run(*words.split(), "input", code=2).stderr
    flag, value = re.search(r"(--[a-z-]+)(?: (?!to |or )(\.|\S*[^\s.,;]))?", message).groups()
    value = re.sub("NAME", lambda _: values.pop(0), value) if value else values.pop()
    others = re.sub(rf"{flag} [^-\s]\S*", "", words)  # The advice replaces a value that was given.
    run(*others.split(), "input", flag, *shlex.split(value))


def capped(*words):
    """Run the command with 4 GB of address space."""
    import resource

    return subprocess.run(
        [sys.executable, "-m", "geogrid", *map(str, words)],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9,) * 2),
    )


@posix
def test_a_small_file_that_unpacks_to_a_large_one(tmp_path):
    mark = b"<Placemark><Point><coordinates>1,2</coordinates></Point></Placemark>"
    with (
        zipfile.ZipFile(
            path := tmp_path / "a.kmz", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as z,
        z.open("doc.kml", "w") as file,
    ):
        file.writelines([b"<kml>", *[mark * 100_000] * 88, b"</kml>"])
    done = capped("info", path)
    assert done.returncode == 2
    assert "too large for memory" in done.stderr and "Split it into smaller files" in done.stderr


@posix
def test_the_most_zones_fit_under_a_cap_on_memory(tmp_path):
    lonlat = np.random.default_rng(0).normal([24.9, 60.2], 0.1, (30_000, 2))
    np.savetxt(path := tmp_path / "a.csv", lonlat, delimiter=",", header="lon,lat", comments="")
    done = capped("zones", path, "--zones", "10,000", "-o", tmp_path / "a.gpkg")
    assert done.returncode == 0
    assert gpd.read_file(tmp_path / "a.gpkg", layer=0).population.tolist() == [3] * 10_000


@pytest.mark.parametrize("number", ["150,000", "150 000", "150000.0"])
def test_thousands_separators_in_options(run, number):
    said = run("zones", DATA / "city.csv", "--capacity", number, "--range", "5,000m").stderr
    assert "10 zones" in said and "more than 5,000 m" in said
    assert "not a number" in run("zones", DATA / "city.csv", "--capacity", "1,5", code=2).stderr


def test_no_weight_by_name(city):
    assert gg.make_zones(city, n_zones=2, weight="none").population.sum() == len(city)


def test_a_console_that_lacks_a_character(tmp_path):
    (path := tmp_path / "a.csv").write_text("lon,lat,名前\n1,2,3\n", encoding="utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    for words in (["info", path], ["zones", path, "--zones", "1"], ["zones", "--help"]):
        command = [sys.executable, "-m", "geogrid", *words]
        subprocess.run(command, env=environment, capture_output=True, check=True)


def test_a_log_has_no_progress(run, monkeypatch):
    monkeypatch.setattr("geogrid.cli.display._BAR_AFTER", 0)
    said = run("zones", DATA / "city.csv", "--zones", 10).stderr
    assert not re.search(r"\.\.\.|\x1b|Reading|Counting", said)
