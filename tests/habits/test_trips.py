"""Trips against planted journeys: their ends, minutes, lengths, modes and routes."""

from functools import cache
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod
from sklearn.metrics import adjusted_rand_score

import geogrid as gg
from data import loggers
from tests.checks import as_geodataframe, assert_same, at, metres_between, notes, read_back

START = pd.Timestamp("2024-06-03 05:00Z")
HOME, WORK = (0, 0), (1500, 1000)
EAST, NORTH = [HOME, (1500, 0), WORK], [HOME, (0, 1000), WORK]


def way(corners, speed, hour=0.0, every=5.0, noise=0.0, origin=(29.76, 62.6)):
    """Fixes along some corners, at a speed in m/s for all sides or for each."""
    corners = np.array(corners, float)
    when = np.append(0, np.cumsum(np.hypot(*np.diff(corners, axis=0).T) / speed))
    times = np.append(np.arange(0, when[-1], every), when[-1])
    xy = np.column_stack([np.interp(times, when, axis) for axis in corners.T])
    xy += np.random.default_rng(int(hour)).normal(0, noise, xy.shape)
    return at(xy, origin, time=START + pd.to_timedelta((3600 * hour + times).round(3), "s"))


def rest(spot, hour, hours, every=60.0):
    times = 3600 * hour + np.arange(0, 3600 * hours, every)
    return at([spot] * len(times), time=START + pd.to_timedelta(times.round(3), "s"))


def joined(*parts):
    return pd.concat(parts, ignore_index=True)


@cache
def simulated():
    return loggers.travellers(10, seed=7)


def test_the_ends_of_recordings_are_places_with_no_hours():
    trace = joined(*(way(EAST, 5, 24 * day) for day in range(0, 20, 2)))
    places = gg.find_places(stays := gg.find_stays(trace))
    assert stays.hours.tolist() == [0] * 20 and "20 ends of recordings" in notes(stays)
    assert places[["role", "hours", "visits"]].to_numpy().tolist() == [
        ["home", 0, 10],
        ["work", 0, 10],
    ]
    assert places.usual_departure[0] == "08:00" and places.usual_arrival[1] == "08:08"
    assert pd.isna([places.usual_arrival[0], places.usual_departure[1]]).all()
    assert "10 ends of recordings" in places.evidence[0]
    assert gg.mobility(stays, places).radius_of_gyration_m[0] == pytest.approx(
        np.hypot(*WORK) / 2, rel=1e-3
    )
    found = gg.trips(stays, places)
    assert found[["from_role", "trips", "mode"]].to_numpy().tolist() == [["home", 10, "bike"]]
    assert found.median_minutes[0] == pytest.approx(2500 / 5 / 60)


def test_ends_add_no_hours_to_other_jobs():
    trace = joined(*(way(EAST, 5, 24 * day) for day in range(10)))
    with pytest.raises(gg.InputError, match="weight of zero"):
        gg.grid_cells(gg.find_stays(trace), cell_size=500)
    stays = gg.find_stays(simulated()[0].query("user_id == 1"))
    assert gg.grid_cells(stays, cell_size=500).weight.sum() == pytest.approx(stays.hours.sum())
    every, lasting = (gg.find_regions(own) for own in (stays, stays[stays.hours > 0]))
    assert every.weight.tolist() == pytest.approx(lasting.weight.tolist())


def test_a_silence_beside_a_trip_is_no_part_of_it():
    # The logger is switched off at home, and again on a walk that ends elsewhere.
    trace = joined(rest(HOME, 0, 1), way(EAST, 5, 3), way([(4000, 0), (5000, 0)], 1.25, 6))
    assert gg.find_trips(trace).minutes.tolist() == pytest.approx([500 / 60, 800 / 60], abs=0.1)


def test_a_gap_in_which_the_person_travelled_is_part_of_the_trip():
    trace = way([HOME, (600, 0), (12_600, 0), (13_200, 0)], np.array([1.25, 10, 1.25]))
    underground = trace.time.between(
        START + pd.Timedelta("8min"), START + pd.Timedelta("28min"), "neither"
    )
    legs = gg.find_trips(trace[~underground], legs=True)
    assert legs["mode"].tolist() == ["walk", "motor", "walk"] and set(legs.trip_id) == {0}
    assert legs.minutes.sum() == pytest.approx(36)


@pytest.mark.parametrize(("hours", "minutes"), [(0.4, 25), (3, np.nan)])
def test_an_unrecorded_trip_has_minutes_only_if_travel_fills_them(hours, minutes):
    trips = gg.find_trips(joined(rest(HOME, 0, 1), rest(WORK, 1 + hours, 1)))
    assert trips.minutes.tolist() == pytest.approx([minutes], nan_ok=True)
    assert trips.length_m[0] == pytest.approx(np.hypot(*WORK), abs=0.1)
    assert trips[["mode", "route_id"]].isna().all(axis=None)


@pytest.mark.parametrize(("corners", "speed"), [(EAST[:2], 0.3), (EAST, 0.45), (EAST, 0.8)])
@pytest.mark.parametrize(("every", "noise"), [(1, 0), (1, 8), (15, 5), (60, 5)])
def test_slow_walking_is_no_stay(corners, speed, every, noise):
    trace = way(corners, speed, every=every, noise=noise)
    assert gg.find_stays(trace).hours.sum() == 0
    assert gg.find_trips(trace)["mode"].tolist() == ["walk"]


def test_a_stay_lasts_from_the_arrival_to_the_departure():
    trace = joined(
        way([(-900, 0), HOME], 1), rest(HOME, 0.25, 0.25, 5), way([HOME, (900, 0)], 1, 0.5)
    )
    assert gg.find_stays(trace).hours.max() * 60 == pytest.approx(15, abs=0.6)
    assert gg.find_trips(trace).length_m.tolist() == pytest.approx([900, 900], abs=1)


@pytest.mark.parametrize("speed", [1.4, 5, 14])
@pytest.mark.parametrize("every", [1, 5, 15])
@pytest.mark.parametrize("noise", [3, 10, 20])
def test_noise_and_spikes_do_not_lengthen_a_trip(speed, every, noise):
    trace = way([HOME, (2500, 0), (2500, 1500)], speed, every=every, noise=noise)
    n = len(trace)
    trace.loc[[n // 5, n // 2, n // 2 + 1], "lat"] += 0.02
    trace.loc[0, "lon"] += 0.2
    (trip,) = gg.find_trips(trace).itertuples()
    assert trip.length_m == pytest.approx(4000, rel=0.04 + 0.002 * noise + speed * every / 4000)
    assert trip.length_m == pytest.approx(
        Geod(ellps="WGS84").geometry_length(trip.geometry), rel=1e-4
    )
    assert trip.mode == {1.4: "walk", 5: "bike", 14: "motor"}[speed]


def test_a_long_spike_and_times_cut_to_the_minute():
    trace = way(EAST, 1.4, every=1, noise=3)
    trace.loc[600:650, "lat"] += 0.02
    assert gg.find_trips(trace).length_m.tolist() == pytest.approx([2500], rel=0.02)
    trace = way([HOME, (9000, 0)], 5, every=1, noise=3)
    (trip,) = gg.find_trips(trace.assign(time=trace.time.dt.floor("min"))).itertuples()
    assert (trip.length_m, trip.mode) == (pytest.approx(9000, rel=0.03), "bike")


def test_a_bad_fix_after_a_gap_is_a_spike():
    trace = way(EAST, 5).drop(range(20, 45))
    trace.loc[45, "lat"] += 0.008
    assert gg.find_trips(trace).length_m.tolist() == pytest.approx([2500], rel=0.01)


def test_a_flight_is_measured_on_the_ground():
    trace = joined(rest(HOME, 0, 1), rest((0, -6e6), 9, 1))
    assert gg.find_trips(trace).length_m.tolist() == pytest.approx([6e6], rel=2e-3)


def test_a_rest_within_a_long_gap_is_no_travel():
    trace = joined(way([HOME, (30_000, 0)], 25), way([(130_000, 0), (160_000, 0)], 25, 3.9))
    assert gg.find_trips(trace).minutes.tolist() == pytest.approx([20, 20])


def test_fixes_that_a_receiver_kept_are_left_out():
    kept = [rest(WORK, 24 * day - 0.001, 0.001, 1) for day in range(10)]
    trace = joined(*kept, *(way(EAST, 5, 24 * day) for day in range(10)))
    with pytest.warns(gg.GeogridWarning, match="40 rows: a position that the receiver had kept"):
        stays = gg.find_stays(trace)
    assert stays.hours.sum() == 0 and gg.find_places(stays).role.tolist() == ["home", "work"]


def roles_of(trace):
    places = gg.find_places(gg.find_stays(trace))
    return places.role[gg.assign(at([HOME, WORK]), places).clip(0)].tolist()


def test_night_shifts_and_lunchtime_runs():
    days = [24 * day for day in range(42) if day % 7 < 4]
    shifts = [
        way(one, 5, day + hour) for day in days for one, hour in ((EAST, 10.5), (EAST[::-1], 23))
    ]
    assert roles_of(joined(*shifts)) == ["home", "work"]
    assert (
        roles_of(joined(*(way([WORK, HOME, (0, 1000), WORK], 3, day + 4) for day in days)))[1]
        == "work"
    )


def test_saved_trips_are_refused_where_they_would_mislead():
    trips, legs = (gg.find_trips(way(EAST, 5), legs=on) for on in (False, True))
    areas = gg.grid_cells(way(EAST, 5), cell_size=500)
    with pytest.raises(gg.InputError, match="trips already"):
        gg.find_trips(trips)
    with pytest.raises(gg.InputError, match="are legs"):
        gg.flows(legs, areas)
    with pytest.raises(gg.InputError, match="these are lines"):
        gg.find_places(trips)


def test_a_turn_back_is_no_spike():
    trace = way([HOME, (3000, 0), HOME], 10, every=60)
    trips = gg.find_trips(trace)
    assert trips.length_m.tolist() == pytest.approx([6000], abs=1)
    assert (trips.from_place == trips.to_place).all()


def test_legs_divide_a_trip():
    speeds = np.array([1.4, 13, 1.4, 4.5])
    trace = way([HOME, (700, 0), (9000, 0), (9000, 900), (12_000, 900)], speeds, noise=3)
    (trip,), legs = gg.find_trips(trace).itertuples(), gg.find_trips(trace, legs=True)
    assert trip.mode == "motor" and legs["mode"].tolist() == ["walk", "motor", "walk", "bike"]
    assert legs.length_m.tolist() == pytest.approx([700, 8300, 900, 3000], abs=90)
    assert legs.speed_kmh.tolist() == pytest.approx(3.6 * speeds, rel=0.12)
    assert legs.length_m.sum() == pytest.approx(trip.length_m) and legs.leg_id.tolist() == [
        0,
        1,
        2,
        3,
    ]
    assert legs.started_at[1:].tolist() == legs.finished_at[:-1].tolist()
    assert shapely.line_merge(shapely.multilinestrings(legs.geometry.array)).equals(trip.geometry)
    stays = gg.find_stays(trace)
    own = gg.mobility(stays, gg.find_places(stays)).iloc[0]
    assert own[["bike_m", "motor_m", "walk_m"]].tolist() == pytest.approx(
        legs.groupby("mode").length_m.sum()
    )
    with pytest.raises(gg.InputError, match="needs the fixes"):
        gg.find_trips(stays, legs=True)


def test_sparse_fixes_show_no_mode():
    trace = joined(
        rest(HOME, 0, 2, 600), way([HOME, (30_000, 0)], 10, 2, 600), rest((30_000, 0), 3, 2, 600)
    )
    (trip,) = gg.find_trips(trace).itertuples()
    assert pd.isna([trip.mode, trip.route_id]).all() and trip.minutes == 50


def test_routes_tell_ways_apart_but_not_directions():
    beside = [HOME, (0, 250), (1500, 250), WORK]
    ways = [EAST, EAST[::-1], NORTH, EAST, beside, NORTH[::-1]]
    trace = joined(*(way(one, 5, 30 * i, 1 + 4 * i, 8) for i, one in enumerate(ways)))
    trips = gg.find_trips(joined(trace.assign(user_id="a"), trace.assign(user_id="b")))
    assert trips.route_id.tolist() == [0, 0, 1, 0, 2, 1, 3, 3, 4, 3, 5, 4]
    assert trips.route_trips.tolist() == [3, 3, 2, 3, 1, 2] * 2


def test_a_late_first_fix_starts_from_where_the_person_was():
    trace = joined(way(EAST[::-1], 5), way(EAST, 5, 40)[12:])
    trips = gg.find_trips(trace)
    assert trips[["from_place", "to_place"]].to_numpy().tolist() == [[0, 1], [1, 0]]
    assert trips.length_m[1] == pytest.approx(2200, abs=15)


def test_simulated_loggers_show_homes_moves_and_work():
    trace, people, _ = simulated()
    places, n_right = gg.find_places(gg.find_stays(trace)), 0
    for person, true in people.iterrows():
        own = places[(places.user_id == person) & (places.role != "other")]
        found = own.sort_values(["role", "first_visit"]).representative_point().get_coordinates()
        planted = pd.DataFrame(true.to_numpy().reshape(3, 2)).drop_duplicates().dropna()
        n_right += (
            len(found) == len(planted)
            and metres_between(*found.T.to_numpy(), *planted.T.to_numpy()).max() < 150
        )
    assert n_right >= 9


def test_simulated_trips_are_found_as_they_were():
    trace, _, true = simulated()
    trips = gg.find_trips(trace)
    assert len(trips) == pytest.approx(len(true), rel=0.01)
    first = trace.groupby("user_id").tracked_at.min()[true.user_id].array
    seconds = true.second - true.groupby("user_id").second.transform("min")
    true = true.assign(started_at=(first + pd.to_timedelta(seconds, "s")).dt.as_unit("us"))
    both = (pd.DataFrame(table).sort_values("started_at") for table in (true, trips))
    pairs = pd.merge_asof(
        *both, on="started_at", by="user_id", direction="nearest", tolerance=pd.Timedelta("3min")
    )
    assert (pairs.mode_x == pairs.mode_y).mean() > 0.93
    assert (pairs.length_m_y / pairs.length_m_x).median() == pytest.approx(1, abs=0.05)
    assert (pairs.minutes_y - pairs.minutes_x).max() < 3
    assert adjusted_rand_score(pairs.route, pairs.route_id.fillna(-1)) > 0.8


@pytest.mark.parametrize("when", [{}, {"hours": "6-12", "weekdays": "mon-wed"}])
@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".csv"])
def test_every_job_counts_the_same_trips(tmp_path, when, suffix):
    trace = simulated()[0].query("user_id < 2")
    trips, areas = gg.find_trips(trace, **when), gg.grid_cells(trace, cell_size="1km")
    gg.write(gg.find_stays(trace), stays := tmp_path / f"stays{suffix}")
    places = gg.find_places(stays, **when)
    columns = ["user_id", "from_place", "to_place", "minutes", "length_m", "mode"]
    for other in (gg.trips(stays, places, each=True, **when), gg.find_trips(stays, **when)):
        pd.testing.assert_frame_equal(other[columns], trips[columns], check_dtype=False)
    own = gg.mobility(stays, places, **when)
    assert own.trips.sum() == gg.trips(stays, places, **when).trips.sum() == len(trips) > 20
    assert own.travelled_m.sum() == pytest.approx(trips.length_m.sum())
    flows = gg.flows(trace, areas, **when)
    assert flows.attrs["geogrid"]["trips"] == len(trips)
    pd.testing.assert_frame_equal(flows.to_wkb(), gg.flows(stays, areas, **when).to_wkb())
    gg.write(trips, saved := tmp_path / f"trips{suffix}")
    assert gg.flows(saved, areas).attrs["geogrid"]["trips"] == len(trips)


def test_other_times_beside_stays_change_nothing():
    stays = gg.find_stays(simulated()[0].query("user_id == 0"))
    local = stays.assign(local_time=stays.started_at.dt.tz_localize(None) + pd.Timedelta("3h"))
    assert_same(gg.find_trips(stays), gg.find_trips(local))
    assert gg.find_trips(stays[:0]).empty


def test_removed_stays_do_not_lend_their_trips_to_others():
    trace = joined(
        rest(HOME, 0, 1),
        way(EAST[:2], 5, 1),
        rest(EAST[1], 13 / 12, 0.25),
        way(EAST[1:], 5, 4 / 3),
        rest(WORK, 1.39, 1),
    )
    stays = gg.find_stays(trace)
    (trip,) = gg.find_trips(stays[stays.hours > 0.5]).itertuples()
    assert trip.length_m == pytest.approx(np.hypot(*WORK), abs=5) and pd.isna(trip.mode)


def test_row_order_and_dask_change_nothing():
    trace = simulated()[0].query("user_id < 4")
    before, legs = trace.copy(), gg.find_trips(trace, legs=True)
    shuffled = trace.sample(frac=1, random_state=0)
    assert_same(legs, gg.find_trips(shuffled, legs=True))
    for rows in (trace, shuffled):
        assert_same(legs, gg.find_trips(dd.from_pandas(rows, npartitions=5, sort=False), legs=True))
    pd.testing.assert_frame_equal(trace, before)


@pytest.mark.parametrize(
    ("origin", "crs"),
    [
        ((179.99, -17), 4326),
        ((179.99, -17), 3460),
        ((0, 89.99), 4326),
        ((25, 65), 3857),
        ((-105, 39.7), 2232),
    ],
)
def test_lengths_and_routes_are_true_anywhere(origin, crs):
    trace = joined(
        *(way(one, 5, 30 * i, origin=origin) for i, one in enumerate([EAST, NORTH, EAST]))
    )
    trips = gg.find_trips(as_geodataframe(trace)[["time", "geometry"]].to_crs(crs))
    assert trips.crs == crs and trips.route_id.tolist() == [0, 1, 0] and trips.is_valid.all()
    ground = [Geod(ellps="WGS84").geometry_length(line) for line in trips.to_crs(4326).geometry]
    assert [*trips.length_m, *ground] == pytest.approx([2500] * 6, abs=15)
    assert origin[1] > 80 or (trips.length < 3 * 2500 * (1e-5 if crs == 4326 else 2)).all()


def test_no_trips():
    trips = gg.find_trips(rest(HOME, 0, 1), legs=True)
    assert trips.empty and "Found 0 trips" in notes(trips)
    assert list(trips) == list(gg.find_trips(way(EAST, 5), legs=True))


def test_entropy_is_that_of_the_visits():
    spots = [HOME, WORK, HOME, (3000, 0)]
    stays = gg.find_stays(joined(*(rest(spot, 2 * i, 1 + i / 5) for i, spot in enumerate(spots))))
    own = gg.mobility(stays, gg.find_places(stays))
    assert own.entropy.tolist() == [1.5] and own.trips.tolist() == [3] and own.walk_m.isna().all()


def test_the_command_and_the_report(run):
    trace = joined(*(way(NORTH if d % 4 else EAST, 5, 48 * d) for d in range(30)))
    trace.to_csv("trace.csv", index=False)
    said = run("trips", "trace.csv", "-o", "t.csv", "--map", "t.png").stderr
    assert "30 trips follow 2 routes" in said
    assert read_back(Path("t.csv")).route_id.value_counts().tolist() == [22, 8]
    run("habits", "trace.csv", "-o", "p.gpkg", "--report", "r.html")
    page = Path("r.html").read_text()
    assert page.count("Usual routes") == 1 and "<td>22</td>" in page and "2024-07: 16 days" in page


def test_the_mopsi_user_moved_house(real):
    trace = gg.read_points(real / "mopsi" / "routes_user_1.zip")
    places = gg.find_places(stays := gg.find_stays(trace))
    homes = places[places.role == "home"]
    middles = shapely.get_coordinates(shapely.centroid(homes.geometry.array)).T
    assert metres_between(*middles, [29.7435, 29.808], [62.6148, 62.578]).max() < 100
    assert "to 2013-09" in homes.evidence.iloc[0] and "from 2013-11" in homes.evidence.iloc[1]
    trips = gg.trips(stays, places, each=True)
    commutes = trips[(trips.from_role + trips.to_role).isin(["homework", "workhome"])]
    assert len(commutes) >= 44 and commutes.minutes.median() < 40


def test_modes_of_labelled_people(real):
    from benchmarks.trips import score_modes

    right, held = score_modes(pd.read_parquet(real / "geolife_modes.parquet"))
    assert right >= 0.85 and held >= 0.7
