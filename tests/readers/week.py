"""A simulated week of one commuter, and the habits that any faithful copy of it must give."""

import numpy as np
import pandas as pd

import geogrid as gg

HOME, WORK = (11.55, 48.15), (11.60, 48.17)


def week(start="2024-05-06", east=0.0):
    """A fix every ten minutes: at work from 08:30 to 17:00 on weekdays, and else at home."""
    local = pd.date_range(start, periods=7 * 144, freq="10min", tz="Europe/Berlin")
    hour = (local.hour + local.minute / 60).to_numpy()
    way = np.interp(hour, [8, 8.5, 17, 17.5], [0, 1, 1, 0]) * (local.weekday < 5)
    lonlat = HOME + np.outer(way, np.subtract(WORK, HOME)) + [east, 0]
    lonlat += np.random.default_rng(0).normal(0, 8e-5, lonlat.shape)
    rows = pd.DataFrame(lonlat.round(6), columns=["lon", "lat"])
    return rows.assign(time=local.tz_convert("UTC"))


WEEK = week()
ISO = WEEK.time.dt.strftime("%Y-%m-%dT%H:%M:%SZ")
EPOCH = WEEK.time.dt.as_unit("s").astype("int64")
HOUR = WEEK.time.dt.tz_convert("Europe/Berlin").dt.hour


def assert_the_week(source, people=1, **options):
    stays = gg.find_stays(source, **options)
    places = gg.find_places(stays)
    assert len(stays) == 11 * people
    assert places.role.tolist() == ["home", "work"] * people
    assert places.user_id.nunique() == people
    for place, (lon, lat) in zip(places.geometry, (HOME, WORK)):
        assert abs(place.centroid.x - lon) < 1e-3 and abs(place.centroid.y - lat) < 1e-3
    assert places.usual_arrival[1] == "08:30"
    return stays


def skipped(result):
    return sum(result.attrs["geogrid"]["skipped"].values())
