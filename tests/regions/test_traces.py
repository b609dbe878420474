import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from geopandas.testing import assert_geodataframe_equal

import geogrid as gg
from tests.checks import at

MONDAY = pd.Timestamp("2024-06-03", tz="Europe/Helsinki")
HOME, WORK, GYM, KIOSK, COTTAGE = np.array([[0, 0], [3, 0], [0, 2], [2, 2], [30, 9]]) * 1000.0


def person(days=21):
    """A fix every two minutes: at work by day, at a gym on Tuesdays, and once at a kiosk."""
    hours = np.arange(0, days * 24, 1 / 30)
    day, hour = np.divmod(hours, 24)
    xy = np.tile(HOME, (len(hours), 1))
    xy[(day % 7 < 5) & (hour >= 8) & (hour < 16)] = WORK
    xy[(day % 7 == 1) & (hour >= 18) & (hour < 20)] = GYM
    xy[(day % 7 >= 5) & (hour >= 10) & (hour < 16)] = COTTAGE
    xy[(day == 3) & (hour >= 16) & (hour < 16.3)] = KIOSK
    xy += np.random.default_rng(0).normal(0, 15, xy.shape)
    return at(xy, time=MONDAY + pd.to_timedelta(hours, "h"))


def of_places(regions):
    return regions.reindex(gg.assign(at([HOME, WORK, GYM, COTTAGE, KIOSK]), regions))


def test_places_are_regions_but_a_visit_of_minutes_is_not():
    regions = gg.find_regions(person())
    assert len(regions) == 4 and regions.area_km2.max() < 0.06
    np.testing.assert_allclose(of_places(regions).weight, [341.7, 120, 6, 36, np.nan], atol=0.3)


@pytest.mark.parametrize("options", [{}, {"hours": "17-9"}, {"cell_size": 50}])
def test_a_trace_and_its_stays_have_the_same_regions(options):
    found = [gg.find_regions(one, **options) for one in (person(), gg.find_stays(person()))]
    assert found[0].geometry.geom_equals_exact(found[1].geometry, 1e-7).all()
    assert len(found[0]) == (3 if "hours" in options else 4)


def test_places_weighed_by_their_hours_are_regions():
    regions = gg.find_regions(gg.find_places(gg.find_stays(person())), weight="hours")
    assert of_places(regions).index.tolist() == [0, 1, 3, 2, -1]


def test_the_stay_options_apply():
    assert of_places(gg.find_regions(person(), min_duration="3h")).index.tolist() == [
        0,
        1,
        -1,
        2,
        -1,
    ]
    wide = gg.find_regions(person(), radius="400m")
    assert wide.area_km2.min() > 8 * gg.find_regions(person()).area_km2.min()
    asleep = person()[person().time.dt.hour >= 6]
    home = [gg.find_regions(asleep, max_gap=gap).weight[0] for gap in ("24h", "2h")]
    assert home[0] - home[1] == pytest.approx(20 * 6, abs=3)
    with pytest.raises(gg.InputError, match="radius"):
        gg.find_regions(person()[["lon", "lat"]], radius="400m")


def test_stops_of_a_long_journey_are_not_one_region():
    hours = np.arange(0, 8 * 24, 0.1)
    xy = np.column_stack([hours // 24 * 60_000, 0 * hours])
    regions = gg.find_regions(at(xy, time=MONDAY + pd.to_timedelta(hours, "h")))
    assert len(regions) == 8 and regions.area_km2.max() < 0.06


def test_the_rhythm_of_a_persons_places():
    places = of_places(gg.find_regions(person()))[:4]
    assert places.rhythm.tolist() == ["night", "office hours", "evening", "weekend"]
    assert places.peak_weekday.iloc[2] == 1 and places.peak_weekday.iloc[3] >= 5
    assert places.peak_hour.iloc[2] in (18, 19) and 8 < places.peak_hour.iloc[1] < 15


def commuters(n):
    """Five days of people who live in three districts, are home by 18, and share an office."""
    random, hours = np.random.default_rng(0), np.arange(0, 120, 0.25)
    homes = np.resize([[-7000, 0], [7000, 0], [0, 8000]], (n, 2)) + random.normal(0, 700, (n, 2))
    is_home = (hours % 24 < 9) | (hours % 24 >= 18)
    xy = (homes[:, None] * is_home[:, None]).reshape(-1, 2) + random.normal(0, 10, (480 * n, 2))
    times = MONDAY + pd.to_timedelta(np.tile(hours, n), "h")
    return at(xy, time=times, user_id=np.arange(n).repeat(480))


def test_many_people_have_districts_and_not_homes():
    regions = gg.find_regions(commuters(150))
    assert regions.rhythm.tolist() == ["office hours"] + ["night"] * 3
    assert regions.share.sum() > 0.9 and regions.area_km2[0] < 0.06
    published = gg.find_regions(commuters(150), levels=True, min_people=5)
    assert published.n_people[0] == 150 and published.share[published.level == 0].sum() > 0.9


def test_slow_passers_by_do_not_hide_one_persons_home():
    resident = person(1).assign(user_id=-1).query("time.dt.hour < 2")
    seconds = np.tile(np.arange(0, 900, 5), 20)
    xy = np.column_stack([3.0 * seconds - 1350, 0 * seconds])
    times = MONDAY + pd.to_timedelta(seconds, "s")
    fixes = pd.concat([resident, at(xy, time=times, user_id=np.arange(20).repeat(180))])
    assert gg.find_regions(fixes).n_people.tolist() == [21]
    assert gg.find_regions(fixes, min_people=5).empty


def test_a_home_is_named_after_the_night_though_the_weekend_is_as_busy():
    fixes = person()
    assert gg.find_regions(fixes[fixes.lon < 29.9]).rhythm[0] == "night"


def events(days, hours, place, n=300):
    random = np.random.default_rng(len(days) + len(hours))
    day = 7 * random.integers(8, size=n) + random.choice(days, n)
    when = pd.to_timedelta(24 * day + random.choice(hours, n) + random.random(n), "h")
    return at(place + random.normal(0, 100, (n, 2)), time=MONDAY + when)


@pytest.fixture(scope="module")
def town():
    week = range(7)
    parts = [
        events(week, [23, 0, 1, 1, 2], HOME),
        events(range(5), range(9, 17), WORK),
        events(week, range(9, 21), GYM),
        events([5, 5, 6], range(10, 16), COTTAGE),
        events(week, range(24), KIOSK),
    ]
    return pd.concat(parts, ignore_index=True).assign(user_id=np.arange(1500) // 3)


@pytest.mark.parametrize("options", [{}, {"weight": "none"}, {"levels": True}, {"cell_size": 100}])
def test_the_rhythm_of_events(town, options):
    places = of_places(gg.find_regions(town, **options))
    assert places.rhythm.tolist() == ["night", "office hours", "mixed", "weekend", "mixed"]
    assert places.peak_hour.iloc[0] == 1 and places.peak_weekday.iloc[3] == 5


def test_rhythms_are_in_local_time_and_alike_on_dask(town):
    regions = gg.find_regions(town)
    assert_geodataframe_equal(gg.find_regions(dd.from_pandas(town, npartitions=3)), regions)
    naive = gg.find_regions(town.assign(time=town.time.dt.tz_localize(None)))
    assert naive.rhythm.equals(regions.rhythm)
    assert of_places(gg.find_regions(town, timezone="UTC")).peak_hour.iloc[0] == 22


def test_a_rhythm_is_not_that_of_the_window_or_of_chance(town):
    assert set(gg.find_regions(town, hours="22-6").rhythm) == {"mixed"}
    random = np.random.default_rng(0)
    when = MONDAY + pd.to_timedelta(random.uniform(0, 56, 1000), "D")
    xy = np.indices((10, 10)).reshape(2, -1).T.repeat(10, 0) * 5000 + random.normal(0, 9, (1000, 2))
    regions = gg.find_regions(at(xy, time=when))
    assert len(regions) == 100 and (regions.rhythm == "mixed").mean() > 0.9
    assert gg.find_regions(at(xy, time=when, harm=100), weight="harm").rhythm.equals(regions.rhythm)


def test_rows_with_only_a_date_are_not_at_night(town):
    partly = town.assign(time=town.time.mask(town.index % 3 == 0, town.time.dt.normalize()))
    assert of_places(gg.find_regions(partly)).rhythm.tolist()[1:3] == ["office hours", "mixed"]
    assert "rhythm" not in gg.find_regions(
        town.assign(time=town.time.dt.normalize()), weight="none"
    )
    assert "peak_weekday" not in gg.find_regions(town.assign(time=MONDAY), weight="none")


def test_a_misdated_row_changes_no_rhythm():
    hours = np.random.default_rng(0).uniform(5 * 24, 7 * 24, 600)
    rows = events([0], [0], HOME, 600).assign(time=MONDAY + pd.to_timedelta(hours, "h"))
    rows.loc[0, "time"] -= pd.Timedelta(days=9000)
    assert gg.find_regions(rows, weight="none").rhythm.tolist() == ["mixed"]


def test_dates_have_only_a_weekday_and_no_times_have_nothing(town):
    dated = gg.find_regions(town.assign(time=town.time.dt.strftime("%Y-%m-%d")))
    assert of_places(dated).peak_weekday.iloc[3] == 5
    assert not {"rhythm", "peak_hour"} & {*dated}
    assert "peak_weekday" not in gg.find_regions(town[["lon", "lat"]])


def test_six_years_of_a_mopsi_user(real):
    trace = gg.read_points(real / "mopsi/routes_user_1.zip")
    regions, of_stays = gg.find_regions(trace), gg.find_regions(gg.find_stays(trace))
    assert 10 < len(regions) <= 80 and 1 / 1.5 < len(regions) / len(of_stays) < 1.5
    assert regions.weight.min() > 0.9
