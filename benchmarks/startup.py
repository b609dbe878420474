"""How long the command takes to answer, warm and on its first run, beside bare imports."""

import compileall
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import geogrid
from benchmarks.harness import table, timed

COMMAND = str(Path(sys.executable).with_name("geogrid"))
JOBS = [
    "regions data/joensuu_trace",
    "zones data/city.csv --capacity 150000",
    "zones data/city.csv --zones 10 --method connected",
    "coverage data/city.csv --range 3km --target 95% --capacity 150000",
    "habits data/joensuu_trace",
    "trips data/joensuu_trace",
    "cells data/city.csv --cell-size 500m",
]


def seconds(words, repeats=5, **environment):
    return timed(
        partial(
            subprocess.run, words, check=True, capture_output=True, env=os.environ | environment
        ),
        repeats,
    )[0]


if __name__ == "__main__":
    compileall.compile_dir(Path(geogrid.__file__).parent, quiet=1)
    numpy, gis = (
        seconds([sys.executable, "-c", f"import {names}"])
        for names in ("numpy", "geopandas, folium")
    )
    help_seconds = seconds([COMMAND, "--help"])
    rows = [["--help", help_seconds, help_seconds / numpy, ""]]
    for job in JOBS:
        with tempfile.TemporaryDirectory() as folder:
            words = [
                COMMAND,
                *job.split(),
                "-o",
                f"{folder}/a.geojson",
                "--map",
                f"{folder}/a.html",
                "--overwrite",
            ]
            first, warm = (seconds(words, repeats, NUMBA_CACHE_DIR=folder) for repeats in (1, 5))
        rows.append([job, warm, warm / gis, first - warm])
    title = f"Importing numpy takes {numpy:.2f} s, and geopandas with folium {gis:.2f} s"
    table(title, ["Command", "Seconds", "Times the import", "First run, seconds more"], rows)
