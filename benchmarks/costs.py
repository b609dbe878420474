"""Large jobs in units of projecting 10 million points, and folders beside a loop of pandas."""

import shutil
import sys
import tempfile
import warnings
from pathlib import Path

import pandas as pd
from pyproj import Transformer

import geogrid as gg
from benchmarks.harness import in_metres, real, table, timed
from data import simulate
from geogrid import cluster


def population(name):
    return real(f"population/{name}") or Path("data/city.csv")


def work(frame):
    million = in_metres(frame[:1_000_000])
    points = gg.read_points(population("us_block_groups.parquet"))
    groups, weight = in_metres(points), points.population.to_numpy(float)
    return {
        "find_regions, 10 million": lambda: gg.find_regions(frame),
        "grid_cells, 10 million, 1 km": lambda: gg.grid_cells(frame, cell_size="1km"),
        "make_zones, 10 million, 100 zones": lambda: gg.make_zones(frame, n_zones=100),
        "even_compact, a million, 1,000 zones": lambda: cluster.even_compact(million, 1000),
        "even_compact, a million, 10,000 zones": lambda: cluster.even_compact(million, 10_000),
        "US block groups, 435 zones": lambda: cluster.even_compact(groups, 435, weights=weight),
        "Denver's centroids, capacity 5,000": lambda: gg.make_zones(
            population("denver_block_centroids.csv"), capacity=5000
        ),
        "Cells of Finland's raster, 1 km": lambda: gg.grid_cells(
            population("worldpop_finland.tif"), cell_size="1km"
        ),
    }


def folders(frame, root):
    (small := root / "small").mkdir()
    for i in range(1000):
        frame[i * 200 : i * 200 + 200].to_csv(small / f"{i}.csv", index=False)
    yield "1,000 CSVs of 200 rows", small, "*.csv", {}
    if source := real("geolife"):
        for copy in range(10):
            shutil.copytree(source, root / "geolife" / str(copy))
        yield "990 GeoLife files", root / "geolife", "*.plt", {"skiprows": 6, "header": None}


def main(only=""):
    warnings.simplefilter("ignore", gg.GeogridWarning)
    source = gg.read_points(population("california_block_groups.csv"))
    frame = simulate.resample(pd.DataFrame(source), 10_000_000, noise=300)
    plane = "+proj=laea +lon_0=-119 +lat_0=36 +datum=WGS84"
    project = Transformer.from_crs(4326, plane, always_xy=True).transform
    unit = timed(lambda: project(frame.lon.to_numpy(), frame.lat.to_numpy()))[0]
    rows = []
    for name, job in work(frame).items():
        if only in name:
            seconds = timed(job, 1 if "10,000" in name else 2)[0]
            rows.append([name, seconds, seconds / unit])
    table(f"The unit is {unit:.2f} s", ["Work", "Seconds", "Units"], rows)

    rows = []
    with tempfile.TemporaryDirectory() as root:
        for name, folder, pattern, options in folders(frame, Path(root)):
            files = list(folder.rglob(pattern))
            own = timed(lambda: gg.read_points(folder), 2)[0]  # noqa: B023
            peer = timed(lambda: pd.concat(pd.read_csv(f, **options) for f in files), 2)[0]  # noqa: B023
            rows.append([name, own, peer, own / peer])
    table("Folders", ["Folder", "geogrid", "pandas.read_csv", "Ratio"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
