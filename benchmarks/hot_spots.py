"""Hot spots and home ranges beside scipy: what they hold of later data, and their speed."""

import warnings
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.signal import lfilter
from scipy.stats import gaussian_kde

import geogrid as gg
from benchmarks.harness import in_metres, real, table, timed
from data.simulate import to_lonlat

EVENTS = [
    ("Portland", "portland_car_thefts.csv", "date", "2016", 4),
    ("Portland", "portland_car_thefts.csv", "date", "2016", 16),
    ("Memphis", "memphis_robberies.csv", "time", "2019-07", 10),
]


def by_geogrid(before, after, **options):
    """The share of later rows inside, the pieces, the km² and the seconds."""
    seconds, found = timed(partial(gg.find_regions, before, **options), 2)
    points = gpd.GeoDataFrame(geometry=gpd.points_from_xy(after.lon, after.lat), crs=4326)
    return len(points.sjoin(found)) / len(points), len(found), found.area_km2.sum(), seconds


def by_gaussian(before, after, *, area, width):
    """The same, for the densest cells of 25 m under one Gaussian."""
    xy = in_metres(pd.concat([before, after]))
    edges = [np.arange(axis.min() - 2000, axis.max() + 2000, 25) for axis in xy.T]

    def densest():
        counts = np.histogram2d(*xy[: len(before)].T, edges)[0]
        density = ndimage.gaussian_filter(counts, width / 25)
        return density >= np.partition(density, -int(area / 625), None)[-int(area / 625)]

    seconds, is_hot = timed(densest, 1)
    held = np.histogram2d(*xy[len(before) :].T, edges)[0][is_hot].sum() / len(after)
    return held, ndimage.label(is_hot)[1], is_hot.sum() * 625 / 1e6, seconds


def by_scotts_rule(before, after, *, share):
    """The same, for scipy's kernel density on cells of 100 m."""
    xy = in_metres(pd.concat([before, after]))
    axes = [np.arange(axis.min() - 2000, axis.max() + 2000, 100) for axis in xy.T]
    cells, kde = np.array(np.meshgrid(*axes)), gaussian_kde(xy[: len(before)].T)
    seconds, density = timed(lambda: kde(cells.reshape(2, -1)).reshape(cells.shape[1:]), 1)
    level = np.quantile(density, 1 - share, weights=density, method="inverted_cdf")
    held = np.mean(kde(xy[len(before) :].T) >= level)
    return held, ndimage.label(density >= level)[1], np.sum(density >= level) / 100, seconds


def hot_spots():
    methods = {
        "geogrid": by_geogrid,
        "geogrid, single addresses": partial(by_geogrid, min_points=1),
        "scipy, 100 m": partial(by_gaussian, width=100),
        "scipy, 400 m": partial(by_gaussian, width=400),
    }
    rows = []
    for city, name, time, split, km2 in EVENTS if real("events") else ():
        events = pd.read_csv(real(f"events/{name}"))
        before, after = events[events[time] < split], events[events[time] >= split]
        for label, method in methods.items():
            held, pieces, _, seconds = method(before, after, area=km2 * 1e6)
            rows.append([f"{city}, {km2} km²", label, f"{held:.1%}", pieces, seconds])
    table("Hot spots", ["Data", "Method", "Later events", "Patches", "Seconds"], rows)


def walk(n, seed, step="15min"):
    """A simulated animal: an Ornstein-Uhlenbeck walk with a spread of 500 m and a 6 h memory."""
    kept = np.exp(-pd.Timedelta(step) / pd.Timedelta("6h"))
    noise = np.random.default_rng(seed).normal(0, 500, (n + 500, 2))
    xy = lfilter([np.sqrt(1 - kept**2)], [1, -kept], noise, axis=0)[500:]
    fixes = pd.DataFrame(to_lonlat(xy, (29.76, 62.6)), columns=["lon", "lat"])
    return fixes.assign(time=pd.date_range("2024", periods=n, freq=step))


def home_ranges():
    sets = {
        f"Simulated, {days} days": [(walk(96 * days, i), walk(2000, 99, "1D")) for i in range(8)]
        for days in (2, 5, 30)
    }
    if path := real("formats/csv/fishers.csv.gz"):
        fixes = pd.read_csv(path).rename(columns={"location-long": "lon", "location-lat": "lat"})
        animals = fixes.dropna(subset="lon").groupby("individual-local-identifier")
        sets["Fishers"] = [
            (own[: len(own) // 2], own[len(own) // 2 :])
            for _, own in animals[["lon", "lat", "timestamp"]]
        ]
    methods = {"geogrid": partial(by_geogrid, weight="hours"), "scipy": by_scotts_rule}
    rows = []
    for name, halves in sets.items():
        for label, method in methods.items():
            held, *rest = np.mean([method(*own, share=0.95) for own in halves], axis=0)
            rows.append([name, label, f"{held:.0%}", *rest])
    table("95% ranges", ["Data", "Method", "Later fixes", "Pieces", "km²", "Seconds"], rows)


def speed(n=1_000_000):
    fixes = walk(n, 0, "1min")
    events = fixes[["lon", "lat"]]
    rows = [
        ["Projecting, by pyproj", timed(partial(in_metres, events), 1)[0]],
        ["scipy, one Gaussian", by_gaussian(events, events[:9], area=1e6, width=100)[-1]],
        ["Hot spots", by_geogrid(events, events[:9], area=1e6)[-1]],
        ["Hours in cells of 25 m", timed(partial(gg.grid_cells, fixes, cell_size=25), 2)[0]],
        ["Home range", by_geogrid(fixes, events[:9], share=0.95)[-1]],
    ]
    table(f"{n:,} simulated fixes", ["Work", "Seconds"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    hot_spots()
    home_ranges()
    speed()
