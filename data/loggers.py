"""Simulated people whose loggers record only journeys, with the truth of each."""

import numpy as np
import pandas as pd

from data.simulate import DAY, HOUR, to_lonlat, trace

# The usual metres per second of each mode, and the metres from one halt to the next.
PACES = {"walk": (1.35, 700), "bike": (4.8, 1200), "motor": (12.5, 700)}
CITIES = [((29.76, 62.6), "Europe/Helsinki"), ((-104.99, 39.74), "America/Denver")]


def streets(start, end, way=0) -> np.ndarray:
    """The corners of one of two ways along a street grid, the same in both directions."""
    if tuple(start) > tuple(end):
        return streets(end, start, way)[::-1]
    bends = [(0.6, 0), (0.6, 0.5), (1, 0.5)] if way == 0 else [(0, 0.8), (0.5, 0.8), (0.5, 1)]
    return np.array([start, *(start + (end - start) * np.array(bends)), end])


def travel(random, corners, mode) -> np.ndarray:
    """Rows of seconds, x and y along some corners, with halts and a speed that varies."""
    usual, between_halts = PACES[mode]
    along = np.append(0, np.cumsum(np.hypot(*np.diff(corners, axis=0).T)))
    metres = np.append(np.arange(0, along[-1], 5), along[-1])
    halts = random.uniform(0, along[-1], random.poisson(along[-1] / between_halts))
    to_halt = np.abs(metres[:, None] - np.append(halts, [0, along[-1]])).min(axis=1)
    speed = usual * random.uniform(0.8, 1.25) * (1 + 0.15 * np.sin(metres / 90 + random.random()))
    speed = np.minimum(speed, np.sqrt(1 + 2 * to_halt))  # Braking and starting at 1 m/s².
    seconds = np.append(0, np.diff(metres) / speed[1:])
    np.add.at(seconds, metres.searchsorted(halts), random.uniform(5, 40, len(halts)))
    xy = [np.interp(metres, along, axis) for axis in corners.T]
    return np.column_stack([seconds.cumsum(), *xy])


def log(random, rows, *, every=3.0, noise=5.0, spikes=0.002, late=0.0) -> np.ndarray:
    """What a logger makes of a journey. It finds itself only after ``late`` seconds."""
    times = np.append(np.arange(min(late, rows[-1, 0] / 3), rows[-1, 0], every), rows[-1, 0])
    xy = np.column_stack([np.interp(times, rows[:, 0], axis) for axis in rows[:, 1:].T])
    error = np.where(random.random(len(times)) < spikes, 500, noise)[:, None]
    return np.column_stack([times, xy + random.normal(size=xy.shape) * error])


def _day(random, day, home, work, others):
    """The hour, the start and the end of each journey."""
    if work is not None and day % 7 < 5:
        morning = random.normal(8, 0.6)
        yield morning, home, work
        yield morning + random.normal(8.7, 0.6), work, home
        hour = 20.0
    else:
        hour = random.uniform(9.5, 15)
    if random.random() < (0.25 if hour == 20 else 0.8):
        errand = others[random.integers(len(others))]
        yield hour, home, errand
        yield hour + random.uniform(1.2, 2), errand, home


def travellers(n, *, days=120, seed=0, **logger) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The fixes, the people and the recorded trips.

    Every second person moves house half way, and every fifth has no job. Each leaves out a share
    of their days, and of the other days' journeys.
    """
    random, traces, people, trips = np.random.default_rng(seed), [], [], []
    for person in range(n):
        origin, zone = CITIES[person // 2 % len(CITIES)]
        spots = random.permutation(np.mgrid[-2:3, -2:3].reshape(2, -1).T)[:7] * 1000.0
        first, second, work, *others = spots + random.uniform(-150, 150, spots.shape)
        second, work = second if person % 2 else first, work if person % 5 < 4 else None
        own = {"every": random.choice([1, 3, 10, 30]), "noise": random.uniform(2, 12)} | logger
        days_kept, kept, rows = random.uniform(0.3, 0.9), random.uniform(0.5, 1), []
        for day in np.flatnonzero(random.random(days) < days_kept):
            home = first if day < days / 2 else second
            for hour, start, end in _day(random, day, home, work, others):
                if random.random() > kept:
                    continue
                corners = streets(start, end, way := int(random.random() < 0.3))
                length = np.hypot(*np.diff(corners, axis=0).T).sum()
                mode = random.choice(list(PACES)[int(length > 2500) :])
                true = travel(random, corners, mode)
                fixes = log(random, true, **{"late": random.exponential(15)} | own)
                rows.append(np.add(fixes, [day * DAY + hour * HOUR, 0, 0]))
                route = f"{sorted([tuple(start), tuple(end)])}{way}"
                trips.append((person, rows[-1][0, 0], true[-1, 0] / 60, length, mode, route))
        rows = np.vstack(rows)
        traces.append(trace(rows[:, 0], rows[:, 1:], origin, zone).assign(user_id=person))
        ends = [first, second, [np.nan] * 2 if work is None else work]
        people.append(to_lonlat(np.array(ends), origin).ravel())
    names = [f"{place}_{axis}" for place in ("first", "second", "work") for axis in ("lon", "lat")]
    columns = ["user_id", "second", "minutes", "length_m", "mode", "route"]
    tables = pd.DataFrame(people, columns=names), pd.DataFrame(trips, columns=columns)
    return pd.concat(traces, ignore_index=True), *tables
