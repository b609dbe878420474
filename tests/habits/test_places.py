import numpy as np
import pandas as pd
import pytest
import shapely

import geogrid as gg
from data import simulate
from tests.checks import DATA, assert_same, at, exported, metres_between, notes
from tests.habits.test_stays import A, B, fixes

BEIJING = (116.35, 39.95)


def routine(days, day, *, every=10, start="2024-06-03 00:00+08:00", origin=BEIJING):
    """``day(d)`` lists the positions of a day, each with its first and last hour."""
    legs = [
        (place, range(int((24 * d + a) * 60), int((24 * d + b) * 60) + 1, every))
        for d in range(days)
        for place, a, b in day(d)
    ]
    return fixes(*legs, start=start, origin=origin)


def commuter(d, home=A):
    return [(home, 0, 8), (B, 8.5, 17), (home, 17.5, 23.9)] if d % 7 < 5 else [(home, 0, 23.9)]


def places_of(trace, **options):
    return gg.find_places(gg.find_stays(trace), **options)


def middles(places):
    return shapely.get_coordinates(shapely.centroid(places.geometry.array)).T


def role_at(places, xy, origin=BEIJING):
    return places.role[gg.assign(at([xy], origin), places)[0]]


def test_a_week_in_beijing_in_any_zone():
    trace = routine(7, commuter)
    places = places_of(trace)
    assert_same(places, places_of(trace.assign(tracked_at=trace.tracked_at.dt.tz_convert("UTC"))))
    assert (role_at(places, A), role_at(places, B)) == ("home", "work")
    assert set(places.timezone) == {"Asia/Shanghai"}
    assert (
        "on 8 of 8 nights" in places.evidence[0]
        and "on 5 days from 2024-06-03 to 2024-06-07" in places.evidence[1]
    )
    assert places.loc[
        1, ["hours", "visits", "days", "usual_arrival", "usual_departure"]
    ].tolist() == [42.5, 5, 5, "08:30", "17:00"]
    assert set(places_of(trace, timezone="UTC").timezone) == {"UTC"}


def test_the_habit_tables():
    stays = gg.find_stays(routine(7, commuter))
    places = exported(gg.find_places(stays))
    week = gg.weekly_hours(stays, places)
    assert week.hours.sum() == pytest.approx(stays.hours.sum())
    at_work = week[week.role == "work"].set_index(["weekday", "hour"]).hours.to_dict()
    assert at_work == {
        (day, hour): 0.5 if hour == 8 else 1 for day in range(5) for hour in range(8, 17)
    }
    assert gg.trips(stays, places)[["from_role", "trips", "median_minutes"]].values.tolist() == [
        ["home", 5, 30],
        ["work", 5, 30],
    ]
    share = 42.5 / stays.hours.sum()
    ranges = gg.mobility(stays, places).iloc[0]
    assert ranges.commute_m == pytest.approx(2000, abs=0.1)
    assert ranges.radius_of_gyration_m == pytest.approx(
        2000 * np.sqrt(share * (1 - share)), abs=0.1
    )


def test_a_move_gives_two_homes_and_a_holiday_does_not():
    places = places_of(routine(60, lambda d: commuter(d, A if d < 30 else (0, 5000))))
    homes = places[places.role == "home"].sort_values("first_visit")
    assert [text.split("from ")[1] for text in homes.evidence] == [
        "2024-06-02 to 2024-07-01.",
        "2024-07-02 to 2024-08-01.",
    ]
    places = places_of(
        routine(60, lambda d: [((0, 90_000), 0, 23.9)] if 20 <= d < 34 else commuter(d))
    )
    assert places.role.tolist() == ["home", "other", "work"]


def test_no_role_where_the_data_cannot_tell():
    daytime = places_of(routine(14, lambda d: [(A, 10, 12), (B, 13, 14)]))
    assert "home" not in set(daytime.role)
    assert "No home for 1 person (0): there are no stays at night" in notes(daytime)
    errands = places_of(routine(14, lambda d: [(A, 0, 10), (B, 10.2, 11.4), (A, 11.6, 23.9)]))
    assert errands.role.tolist() == ["home", "other"]
    assert (
        "No workplace for 1 person (0): the place that leads in office hours has too few"
        in notes(errands)
    )


@pytest.mark.parametrize("every", [1, 10, 60])
def test_a_work_phone_has_no_home(every):
    places = places_of(routine(28, lambda d: [(B, 9, 17)] * (d % 7 < 5), every=every))
    assert places.role.tolist() == ["work"]
    assert "silent every night" in notes(places)


def test_a_phone_that_is_off_at_night_at_home():
    assert places_of(routine(14, lambda d: [(A, 7, 23)])).role.tolist() == ["home"]


def test_trips_only():
    road = np.column_stack([np.linspace(0, 2000, 21), np.zeros(21)])
    legs = [
        (way, 60 * (24 * d + hour) + np.arange(21) / 2)
        for d in range(12)
        if d % 7 < 5
        for way, hour in ((road, 8), (road[::-1], 17))
    ]
    places = places_of(fixes(*legs, start="2024-06-03 00:00+08:00", origin=BEIJING))
    assert places.role.tolist() == ["home", "work"]


def test_each_place_keeps_its_own_time_zone():
    abroad = routine(
        3, lambda d: [(A, 0, 23.9)], start="2024-06-11 00:00+05:45", origin=(85.3, 27.7)
    )
    stays = gg.find_stays(pd.concat([routine(7, commuter), abroad]))
    places = gg.find_places(stays)
    far = places[places.timezone == "Asia/Kathmandu"].iloc[0]
    assert (far.role, far.usual_arrival) == ("other", "00:00")
    week = gg.weekly_hours(stays, places)
    assert set(week[week.place_id == far.place_id].weekday) == {1, 2, 3}


@pytest.mark.parametrize("origin", [BEIJING, (180, -17), (0, 89.999)])
def test_places_hold_their_stays_and_never_overlap(origin):
    random = np.random.default_rng(0)
    began = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(np.arange(900) * 5, "h")
    ended = began + pd.to_timedelta(random.integers(0, 250, 900), "min")
    stays = at(
        random.normal(0, 350, (900, 2)),
        origin,
        user_id=np.arange(900) % 2,
        started_at=began,
        finished_at=ended,
    )
    places = gg.find_places(stays)
    assert_same(places, gg.find_places(stays.sample(frac=1, random_state=0)))
    for person, own in exported(places).groupby("user_id"):
        rows = stays[stays.user_id == person]
        assert own.is_valid.all()
        assert own.union_all().area == pytest.approx(
            shapely.area(own.geometry.array).sum(), rel=1e-9
        )
        holds = np.array(
            [shapely.intersects_xy(shape, rows.lon, rows.lat) for shape in own.geometry]
        )
        assert holds.sum(axis=1).tolist() == own.visits.tolist()
        np.testing.assert_allclose(
            holds @ ((rows.finished_at - rows.started_at) / pd.Timedelta("1h")), own.hours
        )
        assert (
            gg.assign(rows, places).tolist()
            == own.place_id.to_numpy()[holds.argmax(axis=0)].tolist()
        )


def test_stays_from_a_file_and_bad_stays(results, trace, tmp_path):
    for suffix in (".gpkg", ".csv", ".shp"):
        gg.write(results["stays"], tmp_path / f"stays{suffix}")
        assert (
            gg.find_places(tmp_path / f"stays{suffix}").role.tolist()
            == results["places"].role.tolist()
        )
    with pytest.raises(gg.InputError, match="find_stays first"):
        gg.find_places(trace)
    with pytest.raises(gg.InputError, match="row 0 runs from"):
        gg.find_places(
            results["stays"].rename(
                columns={"started_at": "finished_at", "finished_at": "started_at"}
            )
        )
    with pytest.raises(gg.InputError, match="no time zone"):
        gg.find_places(results["stays"], timezone="Mars/Olympus")


def test_the_planted_home_and_work_of_the_sample(results):
    planted = pd.read_csv(DATA / "joensuu_planted.csv", index_col="place").loc[["home", "work"]]
    found = results["places"].set_index("role").loc[["home", "work"]]
    assert metres_between(*middles(found), planted.lon, planted.lat).max() < 30


def test_two_hundred_simulated_people():
    trace, truth = simulate.commuters(200)
    places = places_of(trace)
    for role, people, least in (
        ("home", truth, 0.97),
        ("work", truth[truth.routine != "no job"], 0.9),
    ):
        found = places[places.role == role].groupby("user_id").head(1)
        own = truth.loc[found.user_id]
        near = metres_between(*middles(found), own[f"{role}_lon"], own[f"{role}_lat"]) < 100
        assert near.sum() >= least * len(people)
        assert near.mean() >= 0.95
    assert (own.routine == "no job").sum() <= 2


def test_labelled_stops(real):
    stops = pd.read_parquet(real / "stops" / "howde_stops.parquet")
    spot = pd.factorize(stops["loc"])[0]
    times = {
        name: pd.to_datetime(stops[column], unit="s", utc=True)
        for name, column in (("started_at", "start"), ("finished_at", "end"))
    }
    stays = pd.DataFrame(
        {"user_id": stops.useruuid, "lon": 1 + spot % 20 / 10, "lat": spot // 20 / 10, **times}
    )
    places = gg.find_places(stays, timezone="UTC")
    places["label"] = stops.true_location_type.groupby(gg.assign(stays, places)).first()
    home, work = (
        places[places.role == role].sort_values("hours").groupby("user_id").tail(1)
        for role in ("home", "work")
    )
    assert (home.label == "H").sum() >= 0.99 * stops.useruuid.nunique()
    assert (
        2
        * (work.label == "W").sum()
        / (len(work) + stops[stops.true_location_type == "W"].useruuid.nunique())
        >= 0.82
    )


def test_geolife_homes_survive_thinning(real):
    trace = gg.read_points(real / "geolife")
    homes = [
        places_of(part).query("role == 'home'").groupby("user_id").head(1)
        for part in (trace, trace[::10], trace.sample(frac=0.1, random_state=0))
    ]
    for found in homes:
        assert found.user_id.tolist() == ["001", "006"]
        assert set(found.timezone) == {"Asia/Shanghai"}
        assert metres_between(*middles(found), *middles(homes[0])).max() < 200


@pytest.mark.parametrize(
    ("place_radius", "visits"), [(150, [3, 1]), ("0.3km", [4]), ("50m", [2, 1, 1])]
)
def test_the_place_radius_sets_which_stays_share_a_place(place_radius, visits):
    began = pd.date_range("2024-06-03", periods=4, freq="1D", tz="UTC")
    stays = at([[0, 0], [0, 0], [100, 0], [-250, 0]], started_at=began)
    stays["finished_at"] = began + pd.to_timedelta([5, 5, 2, 1], "h")
    assert gg.find_places(stays, place_radius=place_radius).visits.tolist() == visits


C = (0, 3000)


@pytest.mark.parametrize(
    "day",
    [
        lambda d: [(B, 0, 1.5), (A, 2, 11), (B, 14, 23.99)],
        lambda d: [(B, 0, 6), (A, 6.5, 21.5), (B, 22, 23.99)],
        lambda d: [(B, 0, 7), (A, 7.5, 18.5), (B, 19, 23.99)] if d % 7 < 5 else [(A, 0.5, 23.5)],
    ],
    ids=["late sleeper", "every night", "long nights"],
)
def test_home_is_where_a_person_sleeps(day):
    places = places_of(routine(21, day))
    assert (role_at(places, A), role_at(places, B)) == ("home", "work")


def test_a_tie_is_no_home_and_evidence_counts_all_nights():
    def slept(*spots):
        began = pd.date_range("2024-06-03 21:00+08:00", periods=len(spots))
        stays = at(spots, BEIJING, started_at=began, finished_at=began + pd.Timedelta("10h"))
        return gg.find_places(stays)

    elsewhere = [(5000, 0), (7000, 0), (9000, 0)]
    tied = slept(A, A, B, B, *elsewhere)
    assert "home" not in set(tied.role) and "as many nights" in notes(tied)
    assert "on 3 of 8 nights" in slept(A, A, A, B, B, *elsewhere).evidence[0]


def test_the_reason_names_the_rule_that_failed():
    places = places_of(routine(28, lambda d: [(A if d % 7 > 1 else C, 0, 23.9)]))
    assert "leads in office hours is often slept at" in notes(places)


def test_inferred_hours_are_in_the_places_and_their_evidence():
    stays = gg.find_stays(routine(7, lambda d: [(A, 0, 0.5), (A, 7, 23.9)]))
    place = gg.find_places(stays).iloc[0]
    assert place.inferred_hours == pytest.approx(7 * 6.5)
    assert "46 are inferred" in place.evidence


def test_fixes_that_wander_make_one_place_and_no_trips():
    minutes = np.arange(5000)
    xy = np.random.default_rng(0).normal(0, 8, (5000, 2)) + np.outer(minutes // 45 % 2, [120, 0])
    stays = gg.find_stays(fixes((xy, minutes)))
    assert len(stays) > 20 and len(places := gg.find_places(stays)) == 1
    assert gg.trips(stays, places).empty


def test_trips_take_time(real):
    stays = gg.find_stays(real / "geolife")
    trips = gg.trips(stays, places := gg.find_places(stays), each=True)
    assert (trips.minutes < 0.5).mean() < 0.01
    assert len(trips) == gg.trips(stays, places).trips.sum() > 200


def test_a_person_with_no_stay_is_named():
    walker = fixes((np.outer(np.arange(30), [80, 0]), range(30)), user_id="walker")
    stays = gg.find_stays(pd.concat([walker, fixes((A, range(30)), user_id="sitter")]))
    assert "No stay for 1 person (walker)" in notes(stays)
    assert "walker" in gg.report(stays, gg.find_places(stays))
