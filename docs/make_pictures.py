"""Draw the manual's pictures from the samples."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import geogrid as gg
from data import simulate
from geogrid.maps.scene import Scene

HERE = Path(__file__).parent
DATA = HERE.parent / "data"


def draw(name, panels):
    """Save results side by side. Each panel is a title, a result and its points."""
    rows = len(panels) // 3
    figure = Figure(figsize=(13.5, 6.2 * rows), layout="constrained")
    for ax, (title, result, points) in zip(figure.subplots(rows, 3).flat, panels):
        west, south, east, north = Scene.of(result, None).bounds
        squeeze = np.cos(np.radians(south))
        half = 0.54 * max((east - west) * squeeze, north - south) * np.array([1 / squeeze, 1])
        middle = np.array([west + east, south + north]) / 2
        gg.plot(
            result, points=points, ax=ax, title=title, extent=[*(middle - half), *(middle + half)]
        )
    figure.savefig(HERE / "pictures" / f"{name}.png", dpi=100, bbox_inches="tight")


if __name__ == "__main__":
    (HERE / "pictures").mkdir(exist_ok=True)
    city = gg.read_points(DATA / "city.csv")
    trace = gg.read_points(DATA / "joensuu_trace", bbox=(29.7, 62.58, 29.85, 62.62))
    zones = gg.make_zones(city, capacity=150_000)
    sites, town = DATA / "city_sites.csv", DATA / "town_week.parquet"
    shared = gg.grid_cells(town, cell_size="1500m")
    places = gg.find_places(gg.find_stays(trace))
    draw(
        "jobs",
        [
            ("Regions", gg.find_regions(city), city),
            ("Zones", zones, None),
            ("Coverage", gg.plan_coverage(city, range="3km", sites=sites, target="90%"), None),
            ("Habits", places, trace),
            ("Flows", gg.flows(town, shared, min_people=3), None),
            ("Cells", gg.grid_cells(city, cell_size="700m"), None),
        ],
    )
    blocks = simulate.blocks(1500)
    methods = ("compact", "connected", "grid")
    cut = [(method, gg.make_zones(blocks, n_zones=9, method=method), None) for method in methods]
    draw("zones", cut)
    methods = ("ndgc", "ndgc-classic", "grid-growing")
    draw("regions", [(method, gg.find_regions(city, method=method), city) for method in methods])
