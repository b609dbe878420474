"""Traces against events, and averages over the time that was observed."""

import dask.dataframe as dd
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geogrid as gg
from tests.checks import DATA, at, notes

TOWN = pd.read_parquet(DATA / "town_week.parquet")
WHOLE = gpd.GeoDataFrame({"name": ["town"]}, geometry=[shapely.box(20, 46, 21, 48)], crs=4326)
ROW, ROLLOVER = np.arange(len(TOWN)), pd.Timedelta(weeks=-1024)


def moved(which, by):
    return TOWN.assign(tracked_at=TOWN.tracked_at.mask(which, TOWN.tracked_at + by))


def thinned(every):
    return TOWN.groupby(["user_id", TOWN.tracked_at.dt.floor(every)]).head(1)


def present(source, **options):
    return gg.evaluate(source, WHOLE, **options).iloc[0]


def test_the_town_has_the_people_of_a_plain_sum_of_gaps():
    gaps = TOWN.groupby("user_id").tracked_at.diff() / pd.Timedelta("1h")
    assert present(TOWN).population == pytest.approx(gaps[gaps <= 24].sum() / 168, rel=0.005)


STRAYS = {
    "rollover": moved(ROW == 500, ROLLOVER),
    "1970": moved(ROW % 1000 == 1, pd.Timestamp(0, tz="UTC") - TOWN.tracked_at),
    "future": moved(ROW % 3000 == 1, pd.Timedelta("20000D")),
    "scattered": moved(ROW % 150 == 1, pd.to_timedelta(ROW * 7919 % 9000 + 240, "h")),
    "a day of one": moved((TOWN.user_id == 3) & (TOWN.tracked_at.dt.day == 3), ROLLOVER),
    "a week of one": moved(TOWN.user_id == 3, ROLLOVER),
}


@pytest.mark.parametrize("kind", STRAYS)
def test_stray_times_are_named_and_change_no_average(kind):
    trace = STRAYS[kind]
    plan = gg.evaluate(trace, WHOLE)
    assert [plan.population[0], plan.peak_people[0]] == pytest.approx([46.5, 56], rel=0.02)
    strays = trace.tracked_at[trace.tracked_at != TOWN.tracked_at].dt.tz_convert("Europe/Budapest")
    assert f"{strays.max():%Y-%m-%d}" in notes(plan) and "2024-04-07" not in notes(plan)
    assert gg.presence(trace, WHOLE).people.sum() / 168 == pytest.approx(44.3, rel=0.02)


def later(trace, **by):
    return trace.assign(tracked_at=trace.tracked_at + pd.Timedelta(**by))


@pytest.mark.parametrize(("loggers", "weeks"), [(1, 8), (1, 70), (8, 2), (1, -8)])
def test_a_few_loggers_that_run_on_are_left_out_of_averages(loggers, weeks):
    few = TOWN[TOWN.user_id.between(3, 2 + loggers)]
    trace = pd.concat(
        [TOWN, *(later(few, weeks=np.sign(weeks) * (n + 1)) for n in range(abs(weeks)))]
    )
    plan = gg.evaluate(trace, WHOLE)
    assert plan.population[0] == pytest.approx(46.5, rel=0.01)
    assert ("2024-04-08.." if weeks > 0 else ": 2024-02-04..") in notes(plan)
    assert gg.presence(trace, WHOLE).people.sum() / 168 == pytest.approx(44.3, rel=0.01)


def test_a_stay_that_ends_a_year_late_is_cut_off_in_averages():
    stays = gg.find_stays(TOWN)
    stays.loc[5, "finished_at"] += pd.Timedelta("365D")
    plan, table = gg.evaluate(stays, WHOLE), gg.presence(stays, WHOLE)
    assert [plan.population[0], table.people.sum() / 168] == pytest.approx([44.4] * 2, rel=0.01)
    assert "2024-04-08..2025-04" in notes(plan)


def visits(*groups):
    """Simulated visits from (people, first day, days)."""
    rows = [(day, day + days) for people, day, days in groups for _ in range(people)]
    began, ended = (pd.Timestamp("2024-01-01 12:00Z") + pd.to_timedelta(d, "D") for d in zip(*rows))
    who = np.arange(len(rows))
    return at(
        np.zeros((len(rows), 2)), (20.5, 47), user_id=who, started_at=began, finished_at=ended
    )


@pytest.mark.parametrize(
    ("groups", "people"),
    [
        ([(20, 0, 5), (20, 7, 5), (1, 0, 12)], 212 / 12),
        ([(10, 0, 300), (60, 100, 1)], 3060 / 300),
        ([(20, 0, 5), (20, 50, 5), (1, 0, 55)], 21),
        ([(20, 0, 5), (10, 5000, 5)], 15),
    ],
    ids=["quiet weekend", "one crowded day", "one between campaigns", "14 years apart"],
)
def test_which_time_is_observed(groups, people):
    assert present(visits(*groups)).population == pytest.approx(people)


def test_one_person_with_a_clock_that_starts_in_1970():
    one = TOWN[TOWN.user_id == 3].reset_index(drop=True)
    one.loc[:2, "tracked_at"] = pd.to_datetime([0, 60, 120], unit="s", utc=True)
    assert gg.evaluate(one, WHOLE).attrs["geogrid"]["stray_times"] == ["1970-01-01"]


@pytest.mark.parametrize("devices", [6, 15, 40])
def test_a_rollover_in_many_devices_is_an_error_where_it_would_change_an_average(devices):
    trace = moved(TOWN.user_id < devices, ROLLOVER)
    for job in (gg.evaluate, gg.presence):
        with pytest.raises(gg.InputError, match=r"2004-08-16\.\.2004-08-22 are 1,024 weeks before"):
            job(trace, WHOLE)
    others = present(TOWN[TOWN.user_id >= devices]).population
    assert present(trace, dates="2024").population == pytest.approx(others)
    assert gg.grid_cells(trace, h3=3).weight.sum() == pytest.approx(46.5 * 168, rel=0.005)


@pytest.mark.parametrize(("every", "fixes"), [("1h", 2), ("1h", 3), ("1h", 12), ("4h", 3)])
def test_bursts_of_fixes_count_as_single_fixes_do(every, fixes):
    bursts = pd.concat([later(thinned(every), seconds=10 * n) for n in range(fixes)])
    single = present(thinned(every)).population
    assert present(bursts).population == pytest.approx(single, rel=0.01)


def test_stray_times_in_every_job_that_averages():
    trace = STRAYS["rollover"]
    results = gg.make_zones(trace, n_zones=2), gg.plan_coverage(trace, range="20km")
    results += (gg.make_zones(dd.from_pandas(trace, npartitions=3), n_zones=2),)
    assert [one.population.sum() for one in results] == pytest.approx([46.5] * 3, rel=0.005)


def test_dates_can_select_a_stray_period():
    assert 0.5 < present(STRAYS["a week of one"], dates="2004").population <= 1


def test_the_years_between_two_campaigns_do_not_count():
    half = TOWN[TOWN.user_id < 30]
    both = pd.concat([TOWN, half.assign(tracked_at=half.tracked_at + pd.Timedelta(weeks=104))])
    mean = (present(TOWN).population + present(half).population) / 2
    assert present(both).population == pytest.approx(mean, rel=0.001)
    apart = sum(gg.presence(one, WHOLE).people.sum() for one in (TOWN, half)) / 2
    assert gg.presence(both, WHOLE).people.sum() == pytest.approx(apart)


def test_a_visit_that_starts_in_1970_is_refused():
    ends = pd.date_range("2024-06-03", periods=3, tz="UTC")
    starts = [pd.Timestamp(0, tz="UTC"), *ends[:-1]]
    with pytest.raises(gg.InputError, match="its start or its end is wrong"):
        gg.grid_cells(at(np.zeros((3, 2)), started_at=starts, finished_at=ends), cell_size=100)


@pytest.mark.parametrize("every", ["30min", "1h", "3h"])
def test_a_thinned_trace_has_the_same_people_in_the_same_places(every):
    assert present(thinned(every)).population == pytest.approx(46.5, rel=0.03)
    full, thin = (
        gg.grid_cells(one, cell_size="1km").set_index("cell_id").weight
        for one in (TOWN, thinned(every))
    )
    assert full.sub(thin, fill_value=0).abs().sum() < 0.15 * full.sum()


@pytest.mark.parametrize(
    "trace", [thinned("6h"), thinned("12h"), TOWN.sample(9000, random_state=0)]
)
def test_a_sparse_trace_is_a_question(trace):
    with pytest.raises(gg.InputError, match=r"weight='hours'.*weight='none'"):
        present(trace)
    assert present(trace, weight="hours").population == pytest.approx(46.5, rel=0.12)
    assert present(trace, weight="none").population == len(trace)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_random_fixes_of_each_person_are_a_question(seed):
    with pytest.raises(gg.InputError, match="could be a sparse trace"):
        present(TOWN.sample(frac=0.02, random_state=seed))


@pytest.mark.parametrize("speed", [0, 20_000], ids=["moored", "under way"])
@pytest.mark.parametrize("every", ["10min", "6h", "7D"])
def test_a_ship_is_one_at_any_rate(every, speed):
    times = pd.date_range("2024-06-03 08:00", periods=60, freq=every, tz="UTC")
    ship = at(np.arange(60)[:, None] * [speed, 0], time=times)
    hours = (times[-1] - times[0]) / pd.Timedelta("1h")
    assert gg.grid_cells(ship, cell_size="50km").weight.sum() == pytest.approx(hours)


@pytest.mark.parametrize("days", [7, 30, 365])
@pytest.mark.parametrize("in_bursts", [False, True])
@pytest.mark.parametrize(("favourite", "noise"), [(0.5, 0), (0.5, 15), (0.8, 0)])
def test_check_ins_are_counted(days, in_bursts, favourite, noise):
    random = np.random.default_rng(0)
    user, venues = np.arange(40).repeat(30), random.normal(0, 1500, (40, 6, 2)) + 20_000
    hours = random.uniform(0, 24 * days, 1200)
    hours = hours[::3].repeat(3) + random.uniform(0, 2, 1200) if in_bursts else hours
    times = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(hours, "h")
    which = random.choice(6, 1200, p=[favourite, *np.array([4, 2, 2, 1, 1]) * (1 - favourite) / 10])
    rows = at(venues[user, which] + random.normal(0, noise, (1200, 2)), user_id=user, time=times)
    assert gg.grid_cells(rows, cell_size="5km").weight.sum() == 1200


@pytest.mark.parametrize("name", ["memphis_robberies.csv", "portland_car_thefts.csv"])
def test_real_events_are_counted(real, name):
    path = real / "events" / name
    assert gg.grid_cells(path, cell_size="5km").weight.sum() == len(pd.read_csv(path))


def test_repeated_fixes_add_no_time():
    assert present(pd.concat([TOWN, TOWN])).population == pytest.approx(present(TOWN).population)


def test_totals_are_of_the_rows_in_the_window():
    inside = TOWN.tracked_at.dt.tz_convert("Europe/Budapest").dt.hour == 9
    assert present(TOWN.assign(steps=ROW), hours="9-10", sum="steps").steps == ROW[inside].sum()


def test_one_set_of_stays_has_the_same_hours_in_every_job():
    began = pd.date_range("2024-06-03", periods=40, freq="70min", tz="UTC")
    length = pd.to_timedelta([60, 0, 65, 30] * 10, "min")
    stays = at(np.zeros((40, 2)), (20.5, 47), started_at=began, finished_at=began + length)
    totals = [gg.find_regions(stays).weight, gg.grid_cells(stays, cell_size=100).weight]
    totals += [gg.find_places(stays).hours, gg.presence(stays, WHOLE).hours]
    totals += [gg.presence(dd.from_pandas(stays, npartitions=3), WHOLE).hours]
    totals += [gg.find_stays(stays[length > pd.Timedelta(0)]).hours]
    assert [one.sum() for one in totals] == pytest.approx([155 / 6] * 6)


def test_a_time_zone_takes_effect_or_is_refused():
    for job, source in ((gg.find_regions, TOWN.drop(columns="tracked_at")), (gg.find_stays, TOWN)):
        with pytest.raises(gg.InputError, match="no effect here without a window"):
            job(source, timezone="UTC")
    assert present(TOWN, timezone="UTC").peak_hour == (present(TOWN).peak_hour - 2) % 24
    naive = TOWN.assign(tracked_at=TOWN.tracked_at.dt.tz_localize(None))
    with pytest.raises(gg.InputError, match="input_timezone='UTC'"):
        present(naive, hours="9-10", timezone="Asia/Tokyo")
    advised = present(naive, hours="9-10", timezone="Asia/Tokyo", input_timezone="UTC")
    assert advised.population == pytest.approx(present(TOWN, hours="2-3").population)


def test_stays_under_other_names_are_never_counted_in_silence():
    stays = gg.find_stays(TOWN).drop(columns="hours")
    people = pytest.approx(44.3, rel=0.005)
    assert present(stays.rename(columns={"finished_at": "finished"})).population == people
    renamed = stays.rename(columns={"started_at": "start_time", "finished_at": "end_time"})
    with pytest.raises(gg.InputError, match="could be visits"):
        present(renamed)
    assert present(renamed, weight="hours").population == people


def test_a_trace_in_the_order_of_time_with_unclear_dates_is_a_question():
    rows = TOWN[TOWN.tracked_at.dt.month == 4].sort_values("tracked_at")
    rows["tracked_at"] = rows.tracked_at.dt.strftime("%d/%m/%Y %H:%M")
    with pytest.raises(gg.InputError, match="date_order='dmy'"):
        present(rows)
    assert present(rows, date_order="dmy").population == pytest.approx(46.5, rel=0.02)
