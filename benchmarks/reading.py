"""From a CSV file to checked arrays, beside a plain pandas.read_csv."""

import tempfile
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.harness import table, timed
from data import simulate
from geogrid.dataset.inputs import Input

N = 5_000_000

if __name__ == "__main__":
    random = np.random.default_rng(0)
    places = pd.DataFrame(
        simulate.to_lonlat(simulate.city(N), (20.55, 47.05)), columns=["lon", "lat"]
    ).round(6)
    times = np.datetime_as_string(
        np.datetime64("2024-01-01T00:00:00") + np.arange(N), timezone="UTC"
    )
    tables = {
        "lon, lat": places,
        "lon, lat, population": places.assign(population=random.integers(0, 900, N)),
        "lon, lat, time, user": places.assign(time=times, user_id=np.arange(N) // 5000),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, content in tables.items():
            content.to_csv(path := f"{folder}/points.csv", index=False)
            works = lambda path=path: Input(path, {}).open(times=True), partial(pd.read_csv, path)
            # In turns, since runs this short feel every other load on the machine.
            ours, plain = np.min([[timed(work, 1)[0] for work in works] for _ in range(9)], axis=0)
            rows.append([name, ours, plain, ours / plain])
        # Plain read_csv leaves times as text, which geogrid cannot.
        plain = timed(partial(pd.read_csv, path, parse_dates=["time"]), 1)[0]
        rows.append(["the same, with parse_dates", ours, plain, ours / plain])
    table(f"Seconds for {N:,} rows", ["Columns", "geogrid", "pandas.read_csv", "Ratio"], rows)
