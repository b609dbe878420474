"""Every job from a file to a written result and a map, at two sizes a factor of ten apart."""

import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from functools import partial
from pathlib import Path

import pandas as pd

import geogrid as gg
from benchmarks.harness import real, table, timed
from data import simulate

SIZES = (100_000, 1_000_000)
# Each job's input and its command's options, and the same through the library.
JOBS = {
    "regions": ("people", gg.find_regions),
    "regions --levels": ("people", partial(gg.find_regions, levels=True)),
    "regions --share 50%": ("people", partial(gg.find_regions, share="50%")),
    "zones --zones 50": ("people", partial(gg.make_zones, n_zones=50)),
    "coverage --range 10km --add 50": ("people", partial(gg.plan_coverage, range="10km", add=50)),
    "evaluate --areas zones.gpkg": ("people", lambda file: gg.evaluate(file, "zones.gpkg")),
    "cells --cell-size 1km": ("people", partial(gg.grid_cells, cell_size="1km")),
    "habits": ("trace", lambda file: gg.find_places(gg.find_stays(file))),
    "flows --areas cells.gpkg": ("trace", lambda file: gg.flows(file, "cells.gpkg")),
}


def write_inputs(n, population, week):
    """People drawn from a population, and copies of a simulated week under new names."""
    simulate.resample(population, n, noise=300).to_parquet("people.parquet")
    ids = pd.factorize(week.user_id)[0]
    copies = [week.assign(user_id=ids + i * (ids.max() + 1)) for i in range(n // len(week) + 1)]
    pd.concat(copies, ignore_index=True)[:n].to_parquet("trace.parquet")
    gg.write(gg.make_zones("people.parquet", n_zones=50), "zones.gpkg")
    gg.write(gg.grid_cells("trace.parquet", cell_size="1km"), "cells.gpkg")


def in_library(function, file):
    gg.write(result := function(file), "out.gpkg")
    gg.explore(result).save("out.html")


def by_command(words, file):
    rest = [file, "-o", "out.gpkg", "--map", "out.html", "--overwrite"]
    command = [sys.executable, "-m", "geogrid", *words.split(), *rest]
    subprocess.run(command, check=True, capture_output=True)


def main():
    warnings.simplefilter("ignore", gg.GeogridWarning)
    population = pd.read_csv(real("population/california_block_groups.csv") or "data/city.csv")
    week = gg.read_points(Path("data/town_week.parquet"))
    rows = {words: [words] for words in JOBS}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for n in SIZES:
            write_inputs(n, population, week)
            for words, (name, function) in JOBS.items():
                file = f"{name}.parquet"
                rows[words].append(timed(partial(in_library, function, file), 2)[0])
                rows[words].append(timed(partial(by_command, words, file), 1)[0])
    header = [f"{way}, {n:,}" for n in SIZES for way in ("Library", "Command")]
    table("Seconds from Parquet to a GeoPackage and a web map", ["Job", *header], [*rows.values()])


if __name__ == "__main__":
    main()
