"""One trace, with its times spelled in many ways, gives the same stays."""

import pandas as pd
import pytest

import geogrid as gg
from tests.checks import assert_same
from tests.habits.test_stays import A, B, fixes

TRACE = fixes((A, range(0, 200, 10)), (B, range(210, 2000, 10)), start="2024-06-12 09:00Z")
UTC = TRACE.tracked_at
LOCAL = UTC.dt.tz_convert("Europe/Berlin")
SECONDS = UTC.dt.as_unit("s").astype("int64")
ZONED = {
    "ISO": UTC.dt.strftime("%Y-%m-%dT%H:%M:%S.000Z"),
    "offset": LOCAL.map(pd.Timestamp.isoformat),
    "mixed offsets": (
        LOCAL.map(pd.Timestamp.isoformat).where(
            UTC.index % 2 == 0, UTC.dt.strftime("%Y-%m-%d %H:%M:%S UTC")
        )
    ),
    "seconds": SECONDS,
    "fractional seconds": SECONDS.astype(float),
    "milliseconds": SECONDS * 1000,
    "nanoseconds": SECONDS * 10**9,
    "mail": LOCAL.dt.strftime("%a, %d %b %Y %H:%M:%S %z"),
    "JavaScript": LOCAL.dt.strftime("%a %b %d %Y %H:%M:%S GMT%z (CEST)"),
}
NAIVE = [
    "%Y-%m-%d %H:%M",
    "%Y/%m/%d %H:%M:%S",
    "%d.%m.%Y %H:%M",
    "%d.%m.%Y %H.%M.%S",
    "%d/%m/%Y %H:%M",
    "%m/%d/%Y %I:%M %p",
    "%d/%m/%y %H:%M",
    "%d %B %Y %H:%M",
    "%d-%b-%y %H:%M",
    "%Y%m%d%H%M%S",
]


def stays_of(tmp_path, columns, **options):
    TRACE[["lon", "lat"]].assign(**columns).to_csv(tmp_path / "trace.csv", index=False)
    return gg.find_stays(tmp_path / "trace.csv", **options)


@pytest.mark.parametrize("spelling", ZONED)
def test_times_with_a_zone(tmp_path, spelling):
    assert_same(stays_of(tmp_path, {"Timestamp": ZONED[spelling]}), gg.find_stays(TRACE))


@pytest.mark.parametrize("spelling", NAIVE)
def test_local_spellings(tmp_path, spelling):
    stays = stays_of(
        tmp_path, {"time": LOCAL.dt.strftime(spelling)}, input_timezone="Europe/Berlin"
    )
    assert_same(stays, gg.find_stays(TRACE))
    assert gg.read_points(tmp_path / "trace.csv").tracked_at[0] == pd.Timestamp("2024-06-12 11:00")


@pytest.mark.parametrize(
    ("date", "time"),
    [("%Y-%m-%d", "%H:%M:%S"), ("%d.%m.%Y", "%H:%M"), ("%Y%m%d", "%I:%M %p"), ("%Y%m%d", "%H%M%S")],
)
def test_dates_and_times_apart(tmp_path, date, time):
    columns = {"Date": LOCAL.dt.strftime(date), "Time": LOCAL.dt.strftime(time)}
    assert_same(stays_of(tmp_path, columns, input_timezone="local"), gg.find_stays(TRACE))


def test_excel_times(tmp_path):
    days = (LOCAL.dt.tz_localize(None) - pd.Timestamp("1899-12-30")) / pd.Timedelta("1D")
    for name in ("Date", "time"):
        assert_same(stays_of(tmp_path, {name: days}, input_timezone="local"), gg.find_stays(TRACE))
    TRACE.assign(tracked_at=LOCAL.dt.tz_localize(None)).to_excel(
        tmp_path / "trace.xlsx", index=False
    )
    found = gg.find_stays(tmp_path / "trace.xlsx", input_timezone="local")
    assert found.finished_at.tolist() == gg.find_stays(TRACE).finished_at.tolist()


def test_day_or_month_first():
    rows = pd.DataFrame({"lon": 1, "lat": 2, "date": ["03/04/2021", "05/04/2021"]})
    with pytest.raises(gg.InputError, match=r"03/04/2021.*date_order="):
        gg.read_points(rows)
    assert [
        gg.read_points(rows, date_order=order).tracked_at[0].month for order in ("dmy", "mdy")
    ] == [4, 3]
    assert gg.read_points(rows.replace("05/04/2021", "04/25/2021")).tracked_at[0].month == 3
    assert gg.read_points(rows.assign(date="01.03.2024")).tracked_at[0].month == 3
    assert len(gg.make_zones(rows, n_zones=1)) == 1


def test_a_formats_own_zone():
    rows = pd.DataFrame(
        {"location-long": [1], "location-lat": [2], "timestamp": ["2011-02-11 17:30:00.000"]}
    )
    assert gg.read_points(rows).tracked_at[0] == pd.Timestamp("2011-02-11 17:30Z")
    with pytest.raises(gg.InputError, match="input_timezone=` has no effect"):
        gg.read_points(rows, input_timezone="Asia/Tokyo")


def test_what_is_no_time_is_said():
    rows = pd.DataFrame({"lon": 1, "lat": 2, "time": [0, 5, 10]})
    assert "tracked_at" not in gg.read_points(rows)
    with pytest.raises(gg.InputError, match="holds values that are no time"):
        gg.find_stays(rows)
    with pytest.raises(gg.InputError, match="mixes times with a zone"):
        gg.read_points(rows.assign(time=["2024-01-01 10:00", "2024-01-01 11:00Z", None]))
    assert gg.read_points(
        rows.assign(time=["31.02.2024 10:00", "01.03.2024 10:00", "?"])
    ).tracked_at.isna().tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("name", "utc"),
    [("Time (UTC)", "10:00"), ("Time (UTC+8)", "02:00"), ("time [GMT-03:30]", "13:30")],
)
def test_a_zone_in_the_columns_name(name, utc):
    points = gg.read_points(pd.DataFrame({"lon": [1], "lat": [2], name: ["2024-06-15 10:00"]}))
    assert points.tracked_at[0] == pd.Timestamp(f"2024-06-15 {utc}Z")
