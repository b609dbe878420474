"""Tables of rides, and positions that are masts."""

import dask.dataframe as dd
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geogrid as gg
from tests.checks import assert_same, at, notes

WARDS = gpd.GeoDataFrame(
    {"name": ["W", "E"]},
    geometry=shapely.box([-87.7, -87.65], 41.8, [-87.65, -87.6], 41.9),
    crs=4326,
)
LEFT = pd.Timestamp("2024-06-03 07:00") + pd.to_timedelta(np.arange(60) * 4, "min")
FROM, TO = np.repeat([[-87.68, -87.63, -87.68], [-87.63, -87.68, -87.68]], [35, 20, 5], axis=1)
HEADERS = [
    "start_lng,start_lat,end_lng,end_lat,started_at,ended_at",
    "start station longitude,start station latitude,end station longitude,end station latitude,"
    "starttime,stoptime",
    "pickup_longitude,pickup_latitude,dropoff_longitude,dropoff_latitude,"
    "tpep_pickup_datetime,tpep_dropoff_datetime",
    "Pickup Centroid Longitude,Pickup Centroid Latitude,Dropoff Centroid Longitude,"
    "Dropoff Centroid Latitude,Trip Start Timestamp,Trip End Timestamp",
    "origin_x,origin_y,dest_x,dest_y,departure_time,arrival_time",
    "lon,lat,dest_lon,dest_lat,started_on,completed_on",
    "from_lon,from_lat,to_lon,to_lat,time_start,time_end",
    "FromLon,FromLat,ToLon,ToLat,StartDate,EndDate",
]


def rides(header=HEADERS[0]):
    values = FROM, 41.88, TO, 41.88, LEFT, LEFT + pd.Timedelta("18min")
    return pd.DataFrame(dict(zip(header.split(","), values)))


def counts(flows):
    return flows[["from_id", "trips", "median_minutes"]].to_numpy().tolist()


@pytest.mark.parametrize("header", HEADERS)
def test_rides_are_trips_as_they_stand(tmp_path, header):
    table = rides(header).sample(frac=1, random_state=0)
    table[table.columns[::-1]].to_csv(path := tmp_path / "rides.csv", index=False)
    options = {"crs": 4326} if "_x" in header else {}
    flows = gg.flows(path, WARDS, **options)
    assert counts(flows) == [["W", 35, 18], ["E", 20, 18]] and flows.n_people.isna().all()
    assert flows.attrs["geogrid"]["trips_within"] == 5
    trips = gg.find_trips(path, **options)
    assert trips.minutes.tolist() == [18] * 60 and trips.is_valid.all()
    assert trips.started_at[0] == pd.Timestamp("2024-06-03 12:00Z")
    assert trips.length_m.round(-1).tolist() == [4150] * 55 + [0] * 5


def test_rides_in_any_form():
    trips = gg.find_trips(table := rides().assign(started_at=LEFT.floor("h")))
    assert_same(trips, gg.find_trips(table.sample(frac=1, random_state=0)))
    assert_same(trips, gg.find_trips(dd.from_pandas(table, npartitions=3)))
    named = "lon=a,lat=b,end_lon=c,end_lat=d,time=e,end=f"
    assert_same(trips, gg.find_trips(table.set_axis(list("abcdef"), axis=1), columns=named))
    assert_same(trips, gg.find_trips(table, columns="lon=start_lng,lat=start_lat"))
    assert counts(gg.flows(gg.find_trips(rides()), WARDS)) == counts(gg.flows(rides(), WARDS))
    assert counts(gg.flows(rides(), WARDS, hours="7-8")) == [["W", 15, 18]]


def test_rides_that_lack_something():
    table = rides()
    table.loc[0, "end_lat"], table.loc[1, ["end_lng", "end_lat"]] = np.nan, 0
    table.loc[2, "ended_at"] -= pd.Timedelta("1h")
    with pytest.warns(gg.GeogridWarning, match="no position.*position 0, 0"):
        trips = gg.find_trips(table)
    assert len(trips) == 58 and trips.minutes.isna().tolist() == [True] + [False] * 57
    assert gg.find_trips(rides().drop(columns="ended_at")).minutes.isna().all()
    with pytest.raises(gg.InputError, match="no presence"):
        gg.presence(rides(), WARDS)
    with pytest.raises(gg.InputError, match="only for a trace"):
        gg.find_trips(rides(), radius=50)


def calls(seed, every=45, masts=((0, 0), (900, 300)), share=0.3):
    """Twenty weekdays of a commuter's phone, at one of two masts by home or by work."""
    random = np.random.default_rng(seed)
    minutes = np.cumsum(random.exponential(every, int(28 * 1440 / every)))
    hour, weekday = minutes / 60 % 24, minutes // 1440 % 7
    at_work = (hour > 8.5) & (hour < 17) & (weekday < 5)
    xy = np.array(masts)[(random.random(len(hour)) < share).astype(int)] + np.outer(
        at_work, [3000, 2500]
    )
    return at(
        xy, time=pd.Timestamp("2024-06-03 00:00+03:00") + pd.to_timedelta(minutes.round(), "min")
    )


@pytest.mark.parametrize(("every", "share"), [(5, 0.1), (20, 0.5), (45, 0.3), (80, 0.3)])
def test_switches_between_masts_are_no_trips(every, share):
    trips = gg.find_trips(calls(0, every, share=share))
    assert 32 <= len(trips) <= 42 and trips.length_m.min() > 2500
    assert "phone masts" in notes(trips)


def test_a_phone_that_keeps_to_a_mast_for_a_while():
    trace = calls(0, 2, share=0)
    trace["lon"] += 0.02 * (np.arange(len(trace)) // 15 % 2)
    assert len(gg.find_trips(trace)) == 40


def test_exact_positions_alone_are_no_switches():
    assert "masts" not in notes(trips := gg.find_trips(calls(0, 20, share=0)))
    assert len(trips) == 40


def test_a_shuttle_between_exact_positions_keeps_its_trips():
    minutes = np.flatnonzero(np.arange(6000) % 30 <= 20)[::3]
    times = pd.Timestamp("2024-06-03", tz="UTC") + pd.to_timedelta(minutes, "min")
    assert len(gg.find_trips(at(np.outer(minutes // 30 % 2, [6000, 0]), time=times))) == 199


def test_fixes_that_name_their_destination_are_no_rides():
    trace = calls(0, 20, share=0)
    assert_same(gg.find_trips(trace), gg.find_trips(trace.assign(dest_lon=30.1, dest_lat=62.0)))


def test_published_shapes(real):
    flows = gg.flows(real / "cases" / "bike_trips.csv", real / "cases" / "bike_areas.geojson")
    assert flows.trips.tolist() == [120, 50, 30]
    trips = gg.find_trips(real / "cases" / "cdr_joined.csv", input_timezone="local")
    assert 36 <= len(trips) <= 44 and trips.length_m.min() > 3000
