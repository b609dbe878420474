"""The time column is found by its values."""

import pandas as pd
import pytest

import geogrid as gg
from tests.checks import at, notes
from tests.readers.text.test_tables import saved
from tests.readers.week import EPOCH, ISO, WEEK, assert_the_week, week

PLACES = WEEK[["lon", "lat"]]
LOCAL = WEEK.time.dt.tz_convert("Europe/Berlin")
LATER = (WEEK.time + pd.Timedelta("3h7min")).dt.strftime("%Y-%m-%dT%H:%M:%SZ")
TABLES = {
    "a letter and a sparse column": {
        "t": "p",
        "created_at": EPOCH.where(EPOCH % 7 == 0),
        "tst": EPOCH,
    },
    "text with no hint": {"speed": 3, "gemessen": ISO},
    "ordered numbers with no hint": {"record_id": EPOCH + 999_999, "m": EPOCH},
    "elapsed seconds": {"time": EPOCH - EPOCH[0], "stamp": ISO},
    "a weaker name": {"upload_time": LATER, "timestamp": ISO},
    "the same on another clock": {"time": LOCAL.dt.strftime("%Y-%m-%d %H:%M"), "timestamp": EPOCH},
    "dates beside the full time": {"date": LOCAL.dt.strftime("%Y-%m-%d"), "observed": ISO},
    "basic ISO": {"time": LOCAL.dt.strftime("%Y%m%dT%H%M%S%z")},
    "a weekday between the date and the time": {
        "date": WEEK.time.dt.strftime("%Y-%m-%d"),
        "day_of_week": WEEK.time.dt.strftime("%A"),
        "day": WEEK.time.dt.day,
        "time_utc": WEEK.time.dt.strftime("%H:%M"),
    },
    "a date with no hint, far from the time": {
        "jour": WEEK.time.dt.strftime("%d %b %Y"),
        "speed": 3,
        "time_utc": WEEK.time.dt.strftime("%H:%M"),
        "holiday_date": "no",
    },
    "the date that is named like the time": {
        "Date occurred": WEEK.time.dt.strftime("%Y-%m-%d"),
        "Date reported": "2024-06-01",
        "Time occurred (UTC)": WEEK.time.dt.strftime("%H:%M"),
    },
    "a plain name for the date": {
        "upload_date": "2024-09-01",
        "time_utc": WEEK.time.dt.strftime("%H:%M"),
        "day": WEEK.time.dt.strftime("%Y-%m-%d"),
    },
    "HHMM": {
        "acq_date": WEEK.time.dt.strftime("%Y-%m-%d"),
        "acq_time (UTC)": WEEK.time.dt.strftime("%H%M"),
    },
    "HHMM with no zeros in front": {
        "DATE OCC": WEEK.time.dt.strftime("%Y-%m-%d"),
        "TIME OCC (UTC)": WEEK.time.dt.strftime("%H%M").astype(int),
    },
    "two pairs of date and time": {
        "UTC DATE": WEEK.time.dt.strftime("%Y/%m/%d"),
        "UTC TIME": WEEK.time.dt.strftime("%H:%M:%S"),
        "LOCAL DATE": LOCAL.dt.strftime("%Y/%m/%d"),
        "LOCAL TIME": LOCAL.dt.strftime("%H:%M:%S"),
    },
}


@pytest.mark.parametrize("table", TABLES)
def test_values_decide(tmp_path, table):
    rows = PLACES.assign(**TABLES[table])
    assert_the_week(rows)
    assert_the_week(saved(tmp_path, rows.to_csv(index=False)))


@pytest.mark.parametrize("names", [("time", "timestamp"), ("time_a", "time_b"), ("sent", "seen")])
def test_two_equally_good_columns_that_differ(names):
    rows = PLACES.assign(**dict(zip(names, (ISO, LATER))))
    with pytest.raises(gg.InputError, match="both hold times, and differ"):
        gg.read_points(rows)
    assert_the_week(rows, columns={"time": names[0]})
    assert len(gg.find_regions(rows, columns="time=none"))


def test_events_with_two_times_can_still_be_counted():
    rows = at([[i * 37 % 101 * 9, i * 53 % 97 * 9] for i in range(1008)], opened=ISO, closed=LATER)
    assert "both hold times" in notes(gg.find_regions(rows))
    with pytest.raises(gg.InputError, match="both hold times"):
        gg.find_stays(rows)


def test_numbers_in_no_order_are_only_pointed_out():
    rows = PLACES.assign(m=EPOCH).sample(frac=1, random_state=0)
    points = gg.read_points(rows)
    assert "tracked_at" not in points
    assert "Column 'm' looks like times. If it is, give `columns='time=m'`" in notes(points)


@pytest.mark.parametrize("date", ["date", "d"])
def test_a_time_of_day_with_no_telling_name_is_offered_with_its_date(date):
    rows = PLACES.assign(**{date: LOCAL.dt.strftime("%Y-%m-%d")}, c=LOCAL.dt.strftime("%H:%M"))
    assert f"give `columns='date={date},time=c'`" in notes(gg.read_points(rows))
    assert_the_week(rows, columns=f"date={date},time=c", input_timezone="local")


def test_a_named_date_is_used_or_refused():
    rows = PLACES.assign(d=LOCAL.dt.strftime("%Y-%m-%d"), c=LOCAL.dt.strftime("%H%M"), h=8)
    assert_the_week(rows, columns="date=d,time=c", input_timezone="local")
    assert gg.read_points(rows, columns="date=d").tracked_at.tolist() == [
        *map(pd.Timestamp, rows.d)
    ]
    with pytest.raises(gg.InputError, match="names the date 'd', but 'h'"):
        gg.read_points(rows, columns="date=d,time=h")


def test_a_duration_is_no_time_of_day():
    points = gg.read_points(PLACES.assign(date="2024-03-01", wait_time=120))
    assert (points.tracked_at == pd.Timestamp("2024-03-01")).all()


def test_a_date_of_birth_is_not_the_date_of_a_row():
    rows = PLACES.assign(date_of_birth="1980-05-05", time=LOCAL.dt.strftime("%H:%M"))
    assert "tracked_at" not in gg.read_points(rows)


def nights(**columns):
    """Three visits from 22:00 to 07:00."""
    days = [f"2024-03-0{day}" for day in range(1, 5)]
    values = {"first": days[:3], "last": days[1:], "in": "22:00", "out": "07:00"}
    return at([[0, 0], [5000, 0], [0, 0]], **{n: values[key] for n, key in columns.items()})


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        (nights(start_date="first", start_time="in", end_date="last", end_time="out"), None),
        (nights(enddate="last", startdate="first", starttime="in", endtime="out"), None),
        (nights(date="first", start_time="in", end_time="out"), None),
        (nights(a="first", b="in", out_date="last", out_time="out"), "date=a,time=b,end=out_time"),
    ],
)
def test_visits_across_midnight(rows, columns):
    assert gg.find_stays(rows, columns=columns, input_timezone="local").hours.tolist() == [9] * 3


def test_any_other_end_before_its_start_is_counted():
    rows = nights(start_date="first", start_time="in", end_date="last", end_time="out")
    rows.loc[2, "end_date"] = "2024-03-01"
    with pytest.warns(gg.GeogridWarning, match="1 row: an end before its start"):
        assert gg.find_stays(rows, input_timezone="local").hours.tolist() == [9] * 2
    cells = gg.grid_cells(rows, cell_size="99km", weight="hours", input_timezone="local")
    assert cells.weight.sum() == 18 and "1 row: an end before its start" in notes(cells)


@pytest.mark.parametrize(("spelling", "order"), [("%y%m%d", "ymd"), ("%d%m%y", "dmy")])
def test_a_loggers_compact_times_and_padding(tmp_path, spelling, order):
    rows = PLACES.assign(DATE=WEEK.time.dt.strftime(spelling), TIME=WEEK.time.dt.strftime("%H%M%S"))
    path = saved(tmp_path, rows.assign(HEIGHT="540__").to_csv(index=False).replace("_", "\0"))
    assert_the_week(path, input_timezone="UTC", date_order=order)
    with pytest.raises(gg.InputError, match="date_order"):
        gg.find_stays(path, input_timezone="UTC")


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("every", [1, 6])
def test_row_order_settles_the_hour_that_the_clocks_repeat(step, every):
    people = [week("2024-10-24")[::every].assign(user=name) for name in "ab"]
    rows = pd.concat(people).sort_values("time", kind="stable")[::step]
    naive = rows.assign(time=rows.time.dt.tz_convert("Europe/Berlin").dt.tz_localize(None))
    assert gg.read_points(naive, input_timezone="local").tracked_at.tolist() == rows.time.tolist()
