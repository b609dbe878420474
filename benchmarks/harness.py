"""Clocks, a memory gauge and tables, for the benchmarks. Run each as python -m benchmarks.NAME."""

import multiprocessing
import os
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from pyproj import Transformer


def real(name: str) -> Path | None:
    """A file of real data, if GEOGRID_REAL_DATA names the folder. Otherwise data is simulated."""
    folder = os.environ.get("GEOGRID_REAL_DATA")
    return Path(folder) / name if folder else None


def timed(work, repeats: int = 3):
    """The least seconds of some runs, and the last one's result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def peak_memory(work, process: psutil.Process | None = None):
    """The most GB that a process holds while some work runs, and its result."""
    process, finished, peak = process or psutil.Process(), threading.Event(), [0]

    def watch():
        while not finished.wait(0.002):
            try:
                peak[0] = max(peak[0], process.memory_info().rss)
            except psutil.NoSuchProcess:
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        result = work()
    finally:
        finished.set()
        watcher.join()
    return peak[0] / 1e9, result


def in_fresh_process(function, *arguments):
    """Run a function where no earlier work has left memory behind."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def in_metres(points: pd.DataFrame) -> np.ndarray:
    """Longitudes and latitudes in an equal-area plane, which geogrid and its peers all get."""
    plane = f"+proj=laea +lon_0={points.lon.median()} +lat_0={points.lat.median()} +datum=WGS84"
    return np.column_stack(
        Transformer.from_crs(4326, plane, always_xy=True).transform(points.lon, points.lat)
    )


def table(title: str, header: list[str], rows: list[list[object]]) -> None:
    """Print a Markdown table."""
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print(
            "| "
            + " | ".join(
                (
                    f"{v:,.0f}"
                    if isinstance(v, float) and v >= 100
                    else f"{v:.3g}"
                    if isinstance(v, float)
                    else str(v)
                )
                for v in row
            )
            + " |",
            flush=True,
        )
