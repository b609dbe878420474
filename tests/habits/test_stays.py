import numpy as np
import pandas as pd
import pytest

import geogrid as gg
from tests.checks import as_geodataframe, assert_same, at, metres_between, notes

A, B = (0, 0), (2000, 0)


def fixes(*legs, start="2024-06-03 08:00Z", origin=(13.4, 52.5), **columns):
    """Each leg is a position and the minutes at which it is logged."""
    minutes = np.concatenate([list(times) for _, times in legs])
    xy = np.vstack([np.broadcast_to(place, (len(list(times)), 2)) for place, times in legs])
    return at(
        xy, origin, tracked_at=pd.Timestamp(start) + pd.to_timedelta(minutes, "min"), **columns
    )


def test_the_night_that_the_clocks_go_back():
    trace = fixes((A, range(0, 241, 10)), start="2024-10-26 23:00Z")
    for times in (trace.tracked_at, trace.tracked_at.dt.tz_convert("Europe/Berlin")):
        stays = gg.find_stays(trace.assign(tracked_at=times))
        assert stays[["hours", "inferred_hours", "n_points"]].values.tolist() == [[4, 0, 25]]
    week = gg.weekly_hours(stays, gg.find_places(stays))
    assert week[["weekday", "hour", "hours"]].values.tolist() == [[6, 1, 1], [6, 2, 2], [6, 3, 1]]


def test_a_silence_that_ends_elsewhere_is_no_part_of_a_stay():
    stays = gg.find_stays(fixes((A, range(11)), (B, [56])))
    assert (stays.hours * 60).tolist() == [10]


def test_a_silent_night_is_a_stay_and_counted_apart():
    stays = gg.find_stays(
        fixes(
            ((-3000, 0), [-9]),
            (A, [0]),
            ((150, 0), [570]),
            (B, [580]),
            start="2024-06-03 22:00+02:00",
        )
    )
    assert stays[["hours", "inferred_hours"]].values.tolist() == [[9.5, 9.5]]
    assert metres_between(stays.geometry.x, stays.geometry.y, 13.4, 52.5) < 1


def test_no_stay_spans_years():
    trace = pd.concat(
        [
            fixes((A, [0]), start="2007-01-01 00:00Z"),
            fixes((A, range(21)), start="2011-01-01 00:00Z"),
        ]
    )
    assert gg.find_stays(trace).started_at.dt.year.tolist() == [2011]
    assert gg.find_stays(fixes((A, [0, 300])), max_gap="4h").empty


def test_the_last_stay_is_kept_in_any_row_order_and_with_repeats():
    trace = fixes((A, range(31)), (B, range(35, 66)), ((2010, 5), range(40, 50)))
    stays = gg.find_stays(trace)
    assert stays.hours.tolist() == [0.5, 0.5]
    assert_same(stays, gg.find_stays(trace.sample(frac=1, random_state=0)))


@pytest.mark.parametrize("every", [1, 5, 10])
@pytest.mark.parametrize("spike", [1, 3, -2])
def test_a_spike_does_not_end_a_stay(every, spike):
    xy = np.zeros((60 // every + 1, 2))
    xy[spike] = 800, 0
    assert gg.find_stays(fixes((xy, range(0, 61, every)))).hours.tolist() == [1]


@pytest.mark.parametrize("seconds", [1, 10, 60])
def test_a_walked_loop_has_no_stay(seconds):
    minutes = np.arange(0, 30.01, seconds / 60)
    angle = minutes / 30 * 2 * np.pi
    loop = np.column_stack([np.cos(angle), np.sin(angle)]) * 2000 / (2 * np.pi)
    stays = gg.find_stays(
        fixes((loop + np.random.default_rng(0).normal(0, 5, loop.shape), minutes))
    )
    assert stays.hours.tolist() == [0, 0]
    assert gg.find_places(stays).hours.tolist() == [0]


def test_a_junction_is_no_place_and_the_stop_is_the_top_region():
    road = np.column_stack([np.arange(-300, 301, 10), np.zeros(61)])
    passes = [(road, 30 * i + np.arange(61) / 60) for i in range(100)]
    trace = fixes(*passes, ((3000, 3000), range(3000, 3121, 5)))
    places = gg.find_places(gg.find_stays(trace))
    assert places.hours.sum() == 2 and gg.assign(at([[0, 0]], (13.4, 52.5)), places).tolist() == [
        -1
    ]
    stop = at([[3000, 3000]], (13.4, 52.5))
    assert gg.assign(stop, gg.find_regions(trace)).tolist() == [0]
    assert gg.assign(stop, gg.find_regions(trace, weight=None)).tolist() != [0]


@pytest.mark.parametrize("people", [1, 50])
def test_timestamped_events_are_counted(people):
    random = np.random.default_rng(0)
    xy = np.array([A, B, (0, 900)])[random.choice(3, 3000, p=[0.8, 0.1, 0.1])] + random.normal(
        0, 40, (3000, 2)
    )
    events = fixes(
        (xy, np.cumsum(random.exponential(3, 3000))), user_id=random.integers(people, size=3000)
    )
    regions = gg.find_regions(events)
    assert regions.weight.tolist() == regions.n_points.tolist()


def test_a_population_column_wins_over_time(trace):
    assert "weighted by population" in notes(gg.find_regions(trace.assign(population=2)))


def test_people_are_never_merged():
    trace = pd.concat(
        [fixes((A, range(0, 61, 2)), user_id="007"), fixes((A, range(31, 92, 2)), user_id="7")]
    )
    stays = gg.find_stays(trace)
    assert stays[["user_id", "hours"]].values.tolist() == [["007", 1], ["7", 1]]
    places = gg.find_places(stays)
    assert gg.assign(stays, places).tolist() == [0, 1]


def test_visits_keep_their_duration():
    trace = fixes((A, [0]), (B, [100]), (B, [200]))
    trace["finished_at"] = trace.tracked_at + pd.to_timedelta([180, None, 45], "min")
    assert gg.find_stays(trace)[["hours", "inferred_hours"]].values.tolist() == [[3, 0], [0.75, 0]]


def test_times_must_be_there_and_have_a_zone():
    trace = fixes((A, range(31)), start="2024-06-03 08:00")
    with pytest.raises(gg.InputError, match="find_regions"):
        gg.find_stays(trace[["lon", "lat"]])
    with pytest.raises(gg.InputError, match="input_timezone="):
        gg.find_stays(trace)
    for zone in ("europe/berlin", "local"):
        assert gg.find_stays(trace, input_timezone=zone).started_at[0] == pd.Timestamp(
            "2024-06-03 06:00Z"
        )


def test_rows_with_no_time_or_person_are_counted():
    trace = fixes((A, range(31)), user_id="a")
    trace.loc[3, "tracked_at"], trace.loc[4, "user_id"] = pd.NaT, None
    with pytest.warns(gg.GeogridWarning):
        assert gg.find_stays(trace).attrs["geogrid"]["skipped"] == {"no time": 1, "no person": 1}


def test_several_people_with_no_ids_are_refused():
    trace = pd.concat([fixes((place, range(60)), id=name) for name, place in (("a", A), ("b", B))])
    with pytest.raises(gg.InputError, match="columns='user="):
        gg.find_stays(trace)
    assert gg.find_stays(trace, columns="user=id").user_id.tolist() == ["a", "b"]


def test_the_order_of_files_and_reading_them_first_change_nothing(tmp_path):
    trace = fixes((A, range(300)), (B, range(300, 500)))
    trace.to_csv(timed := tmp_path / "timed.csv", index=False)
    trace[["lon", "lat"]][:9].to_csv(untimed := tmp_path / "untimed.csv", index=False)
    trace[::40].assign(end_time=trace.tracked_at[::40] + pd.Timedelta("9min")).to_csv(
        events := tmp_path / "events.csv", index=False
    )
    for files in ([timed, untimed], [events]):
        regions = gg.find_regions(files)
        assert_same(regions, gg.find_regions(files[::-1]))
        assert_same(regions, gg.find_regions(gg.read_points(files)))
    assert "No weight for 9 rows" in notes(gg.find_regions([timed, untimed]))


def test_each_file_can_be_a_person(tmp_path):
    for name, place in (("01", A), ("02", B)):
        fixes((place, range(60))).to_csv(tmp_path / f"{name}.csv", index=False)
    with pytest.raises(gg.InputError, match="user=file"):
        gg.find_stays(tmp_path)
    with pytest.raises(gg.InputError, match="names 'who', but there is no such column"):
        gg.find_stays(tmp_path, columns="user=who")
    assert gg.find_stays(tmp_path, columns="user=file").user_id.tolist() == ["01", "02"]


def test_dates_alone_show_no_stays():
    with pytest.raises(gg.InputError, match="no time of day"):
        gg.find_stays(
            at([A] * 3, date=["2024-06-01", "2024-06-02", "2024-06-03"]), input_timezone="local"
        )


@pytest.mark.filterwarnings("ignore::geogrid.GeogridWarning")
@pytest.mark.parametrize("first", [pd.NaT, pd.Timestamp("2024-06-01", tz="UTC")])
def test_the_first_rows_alone_do_not_make_times_dates(first):
    trace = fixes((A, [0] * 1200), (B, range(61)))
    trace.loc[:1199, "tracked_at"] = first
    assert gg.find_stays(trace).hours.tolist() == [1]


def test_fixes_at_one_time_have_the_same_order_in_any_crs():
    times = pd.Timestamp("2024-06-03 08:00Z") + pd.to_timedelta([0, 10, 10, 15, 25], "min")
    trace = as_geodataframe(at([[0, 0]] * 2 + [[3000, 0]] * 3, (179.99, -17), time=times))
    assert gg.find_stays(trace).hours.tolist() == gg.find_stays(trace.to_crs(3832)).hours.tolist()
