"""Simulated people and traces, for the samples, the tests and the benchmarks."""

from dataclasses import dataclass, field

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import Geod

HOUR = 3600.0
DAY = 24 * HOUR
# The usual start and length of work in hours, and its weekdays.
ROUTINES = {
    "office": (8.5, 8.0, (0, 1, 2, 3, 4)),
    "early": (6.0, 8.0, (0, 1, 2, 3, 4)),
    "late": (14.0, 8.0, (1, 2, 3, 4, 5)),
    "part time": (9.0, 4.5, (0, 2, 3)),
    "night": (22.0, 8.0, (0, 1, 2, 3)),
    "no job": (0.0, 0.0, ()),
}


def to_lonlat(xy: np.ndarray, origin: tuple[float, float]) -> np.ndarray:
    """Metres east and north of an origin, as (n, 2) degrees."""
    x, y = np.atleast_2d(xy).T.astype(float)
    start = [np.full(len(x), value, float) for value in origin]
    lon, lat, _ = Geod(ellps="WGS84").fwd(*start, np.degrees(np.arctan2(x, y)), np.hypot(x, y))
    return np.column_stack([lon, lat])


@dataclass
class Diary:
    """A person's way as corners in time and space. Between two, they move at an even speed."""

    here: np.ndarray
    now: float = 0.0
    corners: list[tuple[float, float, float]] = field(default_factory=list)

    def wait(self, until: float) -> None:
        """Stay put until a time, or for two minutes if that has passed."""
        self.corners.append((self.now, *self.here))
        self.now = max(until, self.now + 120)
        self.corners.append((self.now, *self.here))

    def go(self, there: np.ndarray) -> None:
        """Travel along a street grid in town, and across country to anywhere farther."""
        step = there - self.here
        far = np.hypot(*step) > 15_000
        bends = [(0.3, 0.2), (0.6, 0.7)] if far else [(0.4, 0), (0.4, 0.7), (1, 0.7)]
        for corner in [*(self.here + step * np.array(bends)), there]:
            self.now += np.hypot(*(corner - self.here)) / (24.0 if far else 5.0)
            self.here = corner
            self.corners.append((self.now, *corner))

    def visit(self, place: np.ndarray, leave_at: float, hours: float) -> None:
        """Set out at a time, and spend some hours at a place."""
        self.wait(leave_at)
        self.go(place)
        self.wait(self.now + hours * HOUR)


def live(random, days, home, work, others, routine="office", journeys=None) -> np.ndarray:
    """Rows of time, x and y, from a Monday. ``journeys`` maps a day to a place and its hours."""
    start, length, weekdays = ROUTINES[routine]
    diary = Diary(home)
    for day in range(days):
        midnight = day * DAY
        if diary.now > midnight + 15 * HOUR:
            continue
        if journeys and day in journeys:
            diary.visit(journeys[day][0], midnight + 8 * HOUR, journeys[day][1])
        elif day % 7 in weekdays and random.random() > 0.08:
            leave_at = midnight + (start - 0.3 + random.normal(0, 0.3)) * HOUR
            diary.visit(work, leave_at, length + random.normal(0, 0.5))
            if start < 12 and random.random() < 0.6:
                diary.visit(others[random.integers(len(others))], 0, random.uniform(0.3, 1.4))
        else:
            for _ in range(random.integers(3)):
                leave_at = midnight + random.uniform(11, 16) * HOUR
                diary.visit(
                    others[random.integers(len(others))], leave_at, random.uniform(0.3, 1.7)
                )
        diary.go(home)
    diary.wait(days * DAY)
    return np.array(diary.corners)


def record(random, corners, *, every=60.0, noise=12.0, sleepy=0.5, lost_days=0.1, spikes=0.003):
    """What a logger makes of a way: times and positions with noise, spikes and silences."""
    when, x, y = corners.T
    times = np.arange(0, when[-1], every)
    times += random.uniform(0, every / 2, len(times))
    leg = np.minimum(np.searchsorted(when, times, "right") - 1, len(when) - 2)
    still = (np.diff(x) == 0) & (np.diff(y) == 0)
    indoors = np.minimum(times - when[leg], when[leg + 1] - times) > 1.5 * every + 120
    asleep = (still & (random.random(len(still)) < sleepy))[leg] & indoors
    lost = (random.random(int(when[-1] // DAY) + 2) < lost_days)[(times // DAY).astype(int)]
    times = times[~asleep & ~lost]
    error = np.where(random.random(len(times)) < spikes, 600, noise)[:, None]
    xy = np.column_stack([np.interp(times, when, x), np.interp(times, when, y)])
    return times, xy + random.normal(size=xy.shape) * error


def trace(times, xy, origin, timezone, monday="2024-04-01") -> pd.DataFrame:
    """A table of fixes, whose times count from a local Monday midnight."""
    lon, lat = to_lonlat(xy, origin).T
    start = pd.Timestamp(monday, tz=timezone).tz_convert("UTC")
    return pd.DataFrame(
        {"lon": lon, "lat": lat, "tracked_at": start + pd.to_timedelta(times.round(), "s")}
    )


def commuters(n: int, *, days=28, seed=0, **logger) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fixes of people with varied routines and loggers in four cities, and the planted truth."""
    cities = [
        ((29.76, 62.6), "Europe/Helsinki"),
        ((116.35, 39.95), "Asia/Shanghai"),
        ((-104.99, 39.74), "America/Denver"),
        ((151.0, -33.85), "Australia/Sydney"),
    ]
    random, traces, truth = np.random.default_rng(seed), [], []
    for person in range(n):
        origin, timezone = cities[person % len(cities)]
        routine = random.choice(list(ROUTINES), p=[0.5, 0.1, 0.1, 0.1, 0.05, 0.15])
        home, work, *others = random.uniform(-4000, 4000, (7, 2))
        own = {
            "every": random.choice([60, 180, 600]),
            "noise": random.uniform(5, 30),
            "sleepy": random.random(),
        }
        fixes = record(random, live(random, days, home, work, others, routine), **own | logger)
        traces.append(trace(*fixes, origin, timezone).assign(user_id=person))
        truth.append((routine, *to_lonlat(np.array([home, work]), origin).ravel()))
    columns = ["routine", "home_lon", "home_lat", "work_lon", "work_lat"]
    return pd.concat(traces, ignore_index=True), pd.DataFrame(truth, columns=columns)


def town(n: int, days: int = 7) -> pd.DataFrame:
    """Fixes of people who live in eight blocks of flats, and share workplaces and shops."""
    random, traces = np.random.default_rng(0), []
    flats, offices, shops = (
        random.uniform(-r, r, (k, 2)) for r, k in ((3500, 8), (2000, 3), (2500, 3))
    )
    for person in range(n):
        routine = random.choice(list(ROUTINES), p=[0.6, 0.1, 0.05, 0.1, 0.05, 0.1])
        home, work = (random.normal(random.choice(spots), 30) for spots in (flats, offices))
        fixes = record(random, live(random, days, home, work, shops, routine), every=600)
        traces.append(trace(*fixes, (20.55, 47.05), "Europe/Budapest").assign(user_id=person))
    return pd.concat(traces, ignore_index=True).round({"lon": 5, "lat": 5})


def city(n: int, seed: int = 0) -> np.ndarray:
    """Metres of n homes: a core, suburbs along five roads, outlying towns, and an empty river."""
    random, layout = np.random.default_rng(seed), np.random.default_rng(7)
    bearing = np.repeat(np.array([0.3, 1.5, 2.7, 3.8, 5.2]), 5) + layout.normal(0, 0.12, 25)
    reach = np.tile([3500, 6000, 8500, 11_500, 15_500], 5) * layout.uniform(0.85, 1.15, 25)
    centres = np.vstack(
        [[0, 0], [500, 0], np.column_stack([np.cos(bearing), np.sin(bearing)]) * reach[:, None]]
    )
    spread = np.append([2300, 6500], layout.uniform(600, 1300, 25))
    share = np.append([9, 5], np.tile([1.2, 1, 0.8, 0.5, 0.45], 5) * layout.uniform(0.4, 1.6, 25))
    which = random.choice(len(centres), int(n * 1.2) + 50, p=share / share.sum())
    xy = centres[which] + random.normal(size=(len(which), 2)) * spread[which, None]
    river = 1500 * np.sin(xy[:, 1] / 3500) + 0.25 * xy[:, 1] - 1200
    return xy[(np.abs(xy[:, 0] - river) > 280) & (np.hypot(*xy.T) < 19_000)][:n]


def blocks(n: int, seed: int = 0) -> gpd.GeoDataFrame:
    """The ground nearest to each of n homes of the city, with a population of 40 or so."""
    edge = shapely.Point(0, 0).buffer(19_100)
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(city(n, seed))))
    is_cut = ~shapely.contains_properly(edge, cells)
    cells[is_cut] = shapely.intersection(cells[is_cut], edge)
    people = np.random.default_rng(seed).gamma(2, 20, len(cells)).round()
    plane = "+proj=laea +lon_0=20.55 +lat_0=47.05 +datum=WGS84"
    return gpd.GeoDataFrame({"population": people}, geometry=cells, crs=plane)


def resample(points: pd.DataFrame, n: int, noise: float, seed: int = 0) -> pd.DataFrame:
    """Draw n rows, by their population if they have one, with metres of Gaussian noise."""
    random = np.random.default_rng(seed)
    share = points["population"] / points["population"].sum() if "population" in points else None
    rows = random.choice(len(points), n, p=share)
    lon, lat = points["lon"].to_numpy()[rows], points["lat"].to_numpy()[rows]
    east, north = random.normal(0, noise / 111_200, (2, n))
    return pd.DataFrame({"lon": lon + east / np.cos(np.radians(lat)), "lat": lat + north})
