"""Draw the manual's pictures from the samples."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import geogrid as gg
from data import simulate

HERE = Path(__file__).parent
DATA = HERE.parent / "data"


def draw(name, panels, height):
    """Save results side by side. Each panel is a title, a result and its points."""
    figure = Figure(figsize=(4.6 * len(panels), height), layout="constrained")
    for ax, (title, result, points) in zip(figure.subplots(1, len(panels)), panels):
        gg.plot(result, points=points, ax=ax).set_title(title)
        (west, east), (south, north) = ax.get_xlim(), ax.get_ylim()
        half = max(east - west, (north - south) * ax.get_aspect()) / 2 * np.array([-1, 1])
        ax.set(
            anchor="N",
            xlim=(west + east) / 2 + half,
            ylim=(south + north) / 2 + half / ax.get_aspect(),
        )
    figure.savefig(HERE / "pictures" / f"{name}.png", dpi=100, bbox_inches="tight")


if __name__ == "__main__":
    (HERE / "pictures").mkdir(exist_ok=True)
    city = gg.read_points(DATA / "city.csv")
    trace = gg.read_points(DATA / "joensuu_trace", bbox=(29.7, 62.58, 29.85, 62.62))
    zones = gg.make_zones(city, capacity=150_000)
    places = gg.find_places(gg.find_stays(trace))
    draw(
        "jobs",
        [
            ("Regions", gg.find_regions(city), city),
            ("Zones", zones, city),
            ("Habits", places, trace),
        ],
        5.4,
    )
    blocks = simulate.blocks(1500)
    methods = ("compact", "connected", "grid")
    cut = [(method, gg.make_zones(blocks, n_zones=9, method=method), blocks) for method in methods]
    draw("zones", cut, 5.4)
    methods = ("ndgc", "ndgc-classic", "grid-growing")
    draw(
        "regions", [(method, gg.find_regions(city, method=method), city) for method in methods], 5.4
    )
