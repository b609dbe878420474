"""Up to a billion points of Parquet through --dask, beside reading and projecting them once.

Every row is a whole process with the same number of threads. The files take about 16 GB.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import geopandas as gpd
import pandas as pd
import psutil
import pyarrow.parquet as pq
from pyproj import Transformer

from benchmarks.harness import peak_memory, real, table, timed
from data import simulate

ROWS = 1_000_000
# By the number of files.
JOBS = {100: ["zones --zones 100", "zones --zones 10000"], 1000: ["regions"]}


def write_files(folder, numbers):
    population = pd.read_csv(real("population/california_block_groups.csv") or "data/city.csv")

    def one(i):
        people = simulate.resample(population, ROWS, noise=300, seed=i)
        people.to_parquet(folder / f"{i:03}.parquet", use_dictionary=False)

    with ThreadPoolExecutor(psutil.cpu_count()) as pool:
        list(pool.map(one, numbers))


def read_and_project(folder):
    plane = "+proj=laea +lon_0=-119 +lat_0=36 +datum=WGS84"
    project = Transformer.from_crs(4326, plane, always_xy=True).transform

    def one(path):
        project(*(column.to_numpy() for column in pq.read_table(path, use_threads=False).columns))

    with ThreadPoolExecutor(psutil.cpu_count()) as pool:
        list(pool.map(one, sorted(Path(folder).iterdir())))


def measure(*words):
    with psutil.Popen([sys.executable, "-m", *words]) as process:
        memory, (seconds, status) = peak_memory(lambda: timed(process.wait, 1), process)
    assert status == 0
    return seconds, memory


def run(job, folder, out):
    out.unlink(missing_ok=True)
    return measure("geogrid", *job.split(), folder, "--dask", "-q", "-o", out)


def main():
    rows = []
    with tempfile.TemporaryDirectory() as root:
        folder, out = Path(root, "points"), Path(root, "out.gpkg")
        folder.mkdir()
        write_files(folder, range(written := 2))
        for job in ("regions", "zones --zones 100"):  # To compile everything.
            run(job, folder, out)
        for files, jobs in JOBS.items():
            write_files(folder, range(written, written := files))
            base, memory = measure("benchmarks.partitions", folder)
            rows.append([f"{files * ROWS:,}", "read and project once", base, 1, memory, ""])
            for job in jobs:
                seconds, memory = run(job, folder, out)
                off = gpd.read_file(out, layer=0).get("deviation_pct")
                worst = "" if off is None else off.abs().max()
                rows.append(["", job, seconds, seconds / base, memory, worst])
    header = ["Points", "Work", "Seconds", "Times reading", "GB", "Worst deviation %"]
    table("With --dask", header, rows)


if __name__ == "__main__":
    read_and_project(sys.argv[1]) if sys.argv[1:] else main()
