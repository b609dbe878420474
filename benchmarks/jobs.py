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


def zones(**options):
    return "people", partial(gg.make_zones, **{"n_zones": 50} | options)


def labelled(file):
    points = gg.read_points(file)
    result = gg.make_zones(points, n_zones=50)
    gg.write(points.assign(zone_id=gg.assign(points, result)), "labels.csv")
    return result


def flows_and_presence(file):
    stays = gg.find_stays(file)
    gg.presence(stays, "cells.gpkg").to_csv("presence.csv")
    return gg.flows(stays, "cells.gpkg")


def coverage(**options):
    return "people", partial(gg.plan_coverage, range="10km", **options)


# Each command's words; and its input, and the same through the library.
JOBS = {
    "regions": ("people", gg.find_regions),
    "regions --levels": ("people", partial(gg.find_regions, levels=True)),
    "regions --share 50%": ("people", partial(gg.find_regions, share="50%")),
    "regions --hours 22-6 --min-people 2": (
        "trace",
        partial(gg.find_regions, hours="22-6", min_people=2),
    ),
    "zones --zones 50": zones(),
    "zones --zones 50 --labels labels.csv": ("people", labelled),
    "zones --zones 50 --method grid": zones(method="grid"),
    "zones --zones 50 --method connected": zones(method="connected"),
    "zones --zones 50 --spread 1km": zones(spread="1km"),
    "zones --zones 50 --within areas.gpkg": zones(within="areas.gpkg"),
    "zones --zones 52 --previous zones.gpkg": zones(n_zones=52, previous="zones.gpkg"),
    "zones --zones 60 --sites sites.gpkg": zones(n_zones=60, sites="sites.gpkg"),
    "evaluate --areas zones.gpkg": ("people", lambda file: gg.evaluate(file, "zones.gpkg")),
    "coverage --range 10km --add 50": coverage(add=50),
    "coverage --range 10km --target 90%": coverage(target="90%"),
    "coverage --range 10km --sites sites.gpkg": coverage(sites="sites.gpkg"),
    "cells --cell-size 1km": ("people", partial(gg.grid_cells, cell_size="1km")),
    "cells --h3 8": ("people", partial(gg.grid_cells, h3=8)),
    "habits": ("trace", lambda file: gg.find_places(gg.find_stays(file))),
    "trips": ("trace", gg.find_trips),
    "flows --areas cells.gpkg --presence presence.csv": ("trace", flows_and_presence),
}


def write_inputs(n, population, week):
    """People drawn from a population, and copies of a simulated week under new names."""
    simulate.resample(population, n, noise=300).to_parquet("people.parquet")
    ids = pd.factorize(week.user_id)[0]
    copies = [week.assign(user_id=ids + i * (ids.max() + 1)) for i in range(n // len(week) + 1)]
    pd.concat(copies, ignore_index=True)[:n].to_parquet("trace.parquet")
    gg.write(plan := gg.make_zones("people.parquet", n_zones=50), "zones.gpkg")
    gg.stations(plan)[["geometry"]].to_file("sites.gpkg")
    gg.write(gg.make_zones("people.parquet", n_zones=7), "areas.gpkg")
    gg.write(gg.grid_cells("trace.parquet", cell_size="1km"), "cells.gpkg")


def in_library(function, file):
    Path("out.gpkg").unlink(missing_ok=True)
    gg.write(result := function(file), "out.gpkg")
    gg.explore(result).save("out.html")


def by_command(words, file):
    Path("out.gpkg").unlink(missing_ok=True)
    rest = [file, "-o", "out.gpkg", "--map", "out.html", "--overwrite"]
    command = [sys.executable, "-m", "geogrid", *words.split(), *rest]
    subprocess.run(command, check=True, capture_output=True)


def main(only=""):
    warnings.simplefilter("ignore", gg.GeogridWarning)
    population = pd.read_csv(real("population/california_block_groups.csv") or "data/city.csv")
    week = gg.read_points(Path("data/town_week.parquet"))
    rows = {words: [words] for words in JOBS if only in words}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for n in SIZES:
            write_inputs(n, population, week)
            for words in rows:
                name, function = JOBS[words]
                file = f"{name}.parquet"
                rows[words].append(timed(partial(in_library, function, file), 2)[0])
                rows[words].append(timed(partial(by_command, words, file), 1)[0])
    header = [f"{way}, {n:,}" for n in SIZES for way in ("Library", "Command")]
    table("Seconds from Parquet to a GeoPackage and a web map", ["Job", *header], [*rows.values()])


if __name__ == "__main__":
    main(*sys.argv[1:])
