"""Small odd traces through every job that uses times, against plain loops over their rows."""

import tempfile
from collections import Counter
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st

import geogrid as gg
from tests.checks import as_geodataframe, assert_same, at, metres_between

MINUTE, HOUR = pd.Timedelta("1min"), pd.Timedelta("1h")
# A zone, a position in it, and a start. Two are just before a change of the clocks.
SETTINGS = [
    ("Europe/Helsinki", (29.76, 62.6), "2024-10-26 23:00Z"),
    ("America/Denver", (-104.99, 39.74), "2024-03-10 07:00Z"),
    ("Asia/Kathmandu", (85.3, 27.7), "2024-06-02 17:00Z"),
    ("Pacific/Fiji", (179.99, -16.8), "2024-12-31 10:00Z"),
]
SPOTS = np.array([[0, 0], [0, 30], [700, 0], [3000, 500], [3000, 1400]])
FORMATS = [".gpkg", ".geojson", ".shp", ".fgb", ".csv", ".parquet", ".xlsx"]
ROLLOVER = -1024 * 7 * 1440
WINDOWS = {
    (): lambda local: True,
    (("hours", "0-3,3:30-9"),): lambda t: t.hour < 9 and not (t.hour == 3 and t.minute < 30),
    (("hours", "23-4"), ("weekdays", "sun-tue")): lambda t: (
        not 4 <= t.hour < 23 and t.day_of_week in (6, 0, 1)
    ),
}


@st.composite
def traces(draw, visits=False):
    """Fixes or visits of a few people, with stacks, repeated and stray times, and silences."""
    zone, origin, start = draw(st.sampled_from(SETTINGS))
    gaps = st.sampled_from([0, 1, 5, 10, 10, 10, 20, 60, 200, 1440, 3000])
    row = st.tuples(st.integers(0, 2), gaps, st.integers(0, 12), gaps, st.integers(0, 19))
    clock, spot, rows = Counter(), Counter(), []
    for who, gap, move, length, stray in draw(st.lists(row, min_size=2, max_size=30)):
        spot[who] = move if move < len(SPOTS) else spot[who]
        clock[who] += gap
        began = pd.Timestamp(start) + (clock[who] + ROLLOVER * (stray == 19)) * MINUTE
        rows.append((who, spot[who], began, began + length * MINUTE))
        # Some visits overlap the next.
        clock[who] += length * (visits and stray != 18)
    who, spots, began, ended = map(list, zip(*rows))
    times = {"started_at": began, "finished_at": ended} if visits else {"tracked_at": began}
    frame = as_geodataframe(at(SPOTS[spots], origin, user_id=who, **times))
    return frame.drop(columns=["lon", "lat"]), zone


@contextmanager
def unless(reason):
    """Skip an input that is refused for a reason."""
    try:
        yield
    except gg.InputError as error:
        assume(reason not in str(error))
        raise


def areas_of(points):
    """Two areas that part the spots of a trace, in a CRS of their own."""
    lon, lat = points.get_coordinates().iloc[0]
    plane = f"+proj=laea +lon_0={lon} +lat_0={lat} +datum=WGS84"
    shapes = shapely.box([-9000, 350], -9000, [350, 9000], 9000)
    return gpd.GeoDataFrame({"name": ["west", "east"]}, geometry=shapes, crs=plane)


def minutes_of(stays):
    """The row of the stay that has each minute of each person: the last one to start."""
    order = stays.assign(x=stays.geometry.x.round(7), y=stays.geometry.y.round(7))
    order = order.sort_values(["started_at", "x", "y", "finished_at"])
    return {
        (stay.user_id, minute): stay.Index
        for stay in order.itertuples()
        for minute in range(
            *(time.value // MINUTE.value for time in (stay.started_at, stay.finished_at))
        )
    }


def local_times(minutes, zone):
    return pd.to_datetime([minute for _, minute in minutes], unit="m", utc=True).tz_convert(zone)


def overlap(stays):
    ordered = stays.sort_values(["user_id", "started_at", "finished_at"])
    return (ordered.started_at < ordered.groupby("user_id").finished_at.shift()).any()


def assert_hours_agree(stays, source, zone, window):
    """Places, presence and cells have the hours that a count of minutes gives."""
    minutes, areas, when = minutes_of(stays), areas_of(stays), dict(window)
    name = gg.assign(stays, areas)
    expected = Counter(
        (name[row], local.day_of_week, local.hour)
        for row, local in zip(minutes.values(), local_times(minutes, zone))
        if WINDOWS[window](local)
    )
    total = pytest.approx(expected.total() / 60)
    with unless("rollover"):
        table = gg.presence(source, areas, **when).set_index(["name", "weekday", "hour"])
    assert (table.hours * 60).round(6).to_dict() == expected
    assert table.people.groupby(["weekday", "hour"]).sum().le(stays.user_id.nunique() + 1e-9).all()
    places = gg.find_places(stays, **when)
    assert places.hours.sum() == total
    if len(places):
        assert gg.weekly_hours(stays, places, **when).hours.sum() == total
    if expected:
        assert gg.grid_cells(stays, cell_size=500, **when).weight.sum() == total


def assert_trips_agree(stays, source, zone, window):
    """Trips and flows are those of a loop over each person's stays."""
    areas, expected, when = areas_of(stays), [], dict(window)
    stays = stays.assign(area=gg.assign(stays, areas))
    for a, b in pairwise(stays.sort_values(["user_id", "started_at"]).itertuples()):
        minutes = (b.started_at - a.finished_at) / MINUTE
        metres = metres_between(a.geometry.x, a.geometry.y, b.geometry.x, b.geometry.y)
        is_trip = minutes <= 360 and metres >= (200 if minutes else 500)
        is_trip &= "trip_m" not in stays or a.hours * b.hours > 0
        is_recorded = getattr(a, "trip_m", -1) >= 0
        is_trip = a.user_id == b.user_id and (is_trip or is_recorded)
        if not is_recorded and 60 * minutes - min(metres, (2000 * metres) ** 0.5) >= 900:
            minutes = np.nan
        if is_trip and WINDOWS[window](a.finished_at.tz_convert(zone)):
            expected.append((a.area, b.area, minutes))
    flows = gg.flows(source, areas, **when)
    between = Counter((a, b) for a, b, _ in expected if a != b)
    assert dict(zip(zip(flows.from_id, flows.to_id), flows.trips)) == between
    lines = gg.find_trips(source, **when)
    assert lines.minutes.tolist() == pytest.approx([own for *_, own in expected], nan_ok=True)
    assert lines.is_valid.all()
    if len(places := gg.find_places(stays, **when)):
        trips = gg.trips(stays, places, each=True, **when)
        assert trips.to_place.tolist() == lines.to_place.tolist()
        assert trips.minutes.tolist() == pytest.approx([own for *_, own in expected], nan_ok=True)


@given(traces(), st.sampled_from(list(WINDOWS)))
def test_a_trace_and_its_stays_agree(drawn, window):
    trace, zone = drawn
    with unless("no time of day"):
        stays = gg.find_stays(trace)
    assert_same(stays, gg.find_stays(trace.sample(frac=1, random_state=0)))
    assert not overlap(stays) and (stays.hours >= stays.inferred_hours).all()
    assert gg.find_stays(trace.to_crs(3832)).hours.tolist() == stays.hours.tolist()
    assume(len(stays))
    assert_hours_agree(stays, trace, zone, window)
    assert_trips_agree(stays, trace, zone, window)
    cut = gg.find_stays(trace, **dict(window))
    assert cut.hours.sum() == pytest.approx(gg.find_places(stays, **dict(window)).hours.sum())


@given(traces(visits=True), st.sampled_from(list(WINDOWS)))
def test_visits_have_the_same_hours_in_every_job(drawn, window):
    visits, zone = drawn
    assume(minutes_of(visits))
    assert_hours_agree(visits, visits.sample(frac=1, random_state=0).to_crs(3832), zone, window)
    if not overlap(visits) and not visits.duplicated(["user_id", "started_at"]).any():
        assert_trips_agree(visits, visits, zone, window)


@given(traces() | traces(visits=True))
def test_hours_and_people_are_conserved(drawn):
    rows, _ = drawn
    with unless("span no time"):
        cells = gg.grid_cells(rows, cell_size=500, weight="hours")
    times = rows.melt("user_id", list(rows.select_dtypes("datetimetz"))).groupby("user_id").value
    assert cells.weight.sum() <= (times.max() - times.min()).sum() / HOUR + 1e-4
    if "tracked_at" in rows and rows.tracked_at.dt.tz_localize(None).dt.hour.any():
        assert cells.weight.sum() >= gg.find_stays(rows).hours.sum() - 1e-6
    other = rows.sample(frac=1, random_state=0)
    assert_same(cells, gg.grid_cells(other, cell_size=500, weight="hours"))
    moved = gg.grid_cells(other.to_crs(3832), cell_size=500, weight="hours")
    assert moved.weight.sum() == pytest.approx(cells.weight.sum())
    assert gg.find_regions(rows, weight="hours").weight.sum() <= cells.weight.sum() + 1e-6
    with unless("rollover"):
        zone = gg.make_zones(rows, n_zones=1, weight="hours").iloc[0]
    assert 0 < zone.population <= rows.user_id.nunique() + 1e-9
    assert 0 < zone.peak_people <= rows.user_id.nunique() + 1e-9


@given(traces(visits=True), st.sampled_from(FORMATS))
def test_saved_stays_give_the_same_answers(drawn, suffix):
    assume(minutes_of(drawn[0]))
    stays = gg.find_stays(drawn[0])
    assume(len(stays))
    with tempfile.TemporaryDirectory() as folder:
        gg.write(stays, path := Path(folder) / f"stays{suffix}")
        areas = areas_of(stays)
        with unless("rollover"):
            expected = gg.presence(stays, areas)
        pd.testing.assert_frame_equal(gg.presence(path, areas), expected)
        assert gg.find_places(path).hours.tolist() == gg.find_places(stays).hours.tolist()
        assert gg.grid_cells(path, h3=7).weight.sum() == pytest.approx(stays.hours.sum())
