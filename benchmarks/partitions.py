"""200 million simulated points of Parquet through --dask, beside reading and projecting them once.

Every row is a whole process with the same number of threads. The files take about 3 GB.
"""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pyarrow.parquet as pq
from pyproj import Transformer

from benchmarks.harness import peak_memory, table, timed
from data import simulate

FILES, ROWS = 200, 1_000_000


def read_and_project(folder):
    plane = Transformer.from_crs(
        4326, "+proj=laea +lon_0=20.55 +lat_0=47.05 +datum=WGS84", always_xy=True
    )

    def one(path):
        plane.transform(
            *(column.to_numpy() for column in pq.read_table(path, use_threads=False).columns)
        )

    with ThreadPoolExecutor(psutil.cpu_count()) as pool:
        list(pool.map(one, sorted(Path(folder).iterdir())))


def measure(*words):
    with psutil.Popen([sys.executable, *words], stdout=subprocess.PIPE) as process:
        memory, (seconds, (output, _)) = peak_memory(lambda: timed(process.communicate, 1), process)
    assert process.returncode == 0
    return seconds, memory, output


def main():
    with tempfile.TemporaryDirectory() as folder:
        for i in range(FILES):
            lonlat = simulate.city(ROWS, seed=i) / [75_900, 111_200] + [20.55, 47.05]
            pd.DataFrame(lonlat, columns=["lon", "lat"]).to_parquet(
                f"{folder}/{i:03}.parquet", use_dictionary=False
            )
        jobs = {"regions": ["regions"], "100 zones": ["zones", "--zones", "100"]}
        for job in jobs.values():  # Two files are enough to compile everything.
            measure(
                "-m",
                "geogrid",
                *job,
                f"{folder}/000.parquet",
                f"{folder}/001.parquet",
                "--dask",
                "-q",
            )
        runs = {"read and project once": measure("-m", "benchmarks.partitions", folder)}
        runs |= {
            name: measure("-m", "geogrid", *job, folder, "--dask", "-q")
            for name, job in jobs.items()
        }
    base = runs["read and project once"][0]
    rows = [[name, seconds, seconds / base, memory] for name, (seconds, memory, _) in runs.items()]
    table(f"{FILES * ROWS:,} points", ["Work", "Seconds", "Times the first", "GB"], rows)
    zones = pd.DataFrame(
        feature["properties"] for feature in json.loads(runs["100 zones"][2])["features"]
    )
    print(f"\nThe zones' worst deviation from the mean is {zones.deviation_pct.abs().max():.3f}%.")


if __name__ == "__main__":
    read_and_project(sys.argv[1]) if sys.argv[1:] else main()
