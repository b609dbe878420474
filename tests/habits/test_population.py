"""Windows of time, presence, flows and min_people, on people with planted routines."""

from collections import Counter
from pathlib import Path

import dask.dataframe as dd
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geogrid as gg
from tests.checks import assert_same, assert_truthful, at, exported, notes

TOWNS = {"Europe/Berlin": (13.4, 52.5), "Asia/Kolkata": (77.2, 28.6)}
SPOTS = {"west": (-3000, 0), "east": (3000, 0), "shop": (3000, 900), "woods": (0, 30_000)}
# Two weeks, with the night on which Berlin's clocks go back.
MONDAY = pd.Timestamp("2024-10-21")


def planted_stays(zone, person):
    """Home in the west. Weekdays at work in the east, and then the shop. Sundays in the woods."""
    changes = [(MONDAY, "west")]
    for day in range(14):
        plan = [(8, "east"), (17, "shop"), (18.5, "west")] if day % 7 < 5 else []
        plan += [(10, "woods"), (15, "west")] if day % 7 == 6 else []
        changes += [(MONDAY + pd.Timedelta(days=day, hours=hour), spot) for hour, spot in plan]
    times = pd.DatetimeIndex([*(time for time, _ in changes), MONDAY + pd.Timedelta("14D")])
    times, spots = times.tz_localize(zone).tz_convert("UTC"), [spot for _, spot in changes]
    travel = pd.to_timedelta([0] + [20] * (len(spots) - 1), "min")
    where = np.array([SPOTS[spot] for spot in spots]) + np.array([person * 300, 0])
    rows = {"started_at": times[:-1] + travel, "finished_at": times[1:], "spot": spots}
    return at(where, TOWNS[zone], **rows, user_id=f"{zone} {person}", zone=zone)


STAYS = pd.concat([planted_stays(z, n) for z in TOWNS for n in range(3)], ignore_index=True)


def trace_of(stays):
    times = [pd.date_range(s.started_at, s.finished_at, freq="10min") for s in stays.itertuples()]
    rows = stays[["lon", "lat", "user_id"]].assign(tracked_at=times).explode("tracked_at")
    return rows.astype({"tracked_at": "datetime64[us, UTC]"}).reset_index(drop=True)


TRACE, BERLIN = trace_of(STAYS), trace_of(STAYS[STAYS.zone == "Europe/Berlin"])
AREAS = gpd.GeoDataFrame(
    {"name": [f"{zone} {side}" for zone in TOWNS for side in ("west", "east")]},
    geometry=[
        shapely.box(lon + west, lat - 0.1, lon + west + 0.2, lat + 0.1)
        for lon, lat in TOWNS.values()
        for west in (-0.2, 0)
    ],
    crs=4326,
)


def minute_by_minute(stays):
    """A row for every ten minutes of every stay, with its local time."""
    parts = []
    for stay in stays.itertuples():
        times = pd.date_range(stay.started_at, stay.finished_at, freq="10min", inclusive="left")
        local = times.tz_convert(stay.zone).tz_localize(None)
        name = f"{stay.zone} {stay.spot.replace('shop', 'east')}"
        parts.append(pd.DataFrame({"name": name, "local": local}))
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("source", [STAYS, TRACE], ids=["stays", "trace"])
def test_presence_is_the_planted_truth(source):
    table = gg.presence(source, AREAS).set_index(["name", "weekday", "hour"]).sort_index()
    steps = minute_by_minute(STAYS[STAYS.spot != "woods"])
    truth = steps.groupby(["name", steps.local.dt.day_of_week, steps.local.dt.hour]).size() / 6
    assert table.index.tolist() == truth.index.tolist()
    assert table.hours.to_numpy() == pytest.approx(truth)
    assert table.loc[("Europe/Berlin west", 6, 2)].tolist() == [9, 3]
    assert table.loc[("Asia/Kolkata east", 0, 8)].tolist() == pytest.approx([4, 2])
    total = (STAYS.finished_at - STAYS.started_at).sum() / pd.Timedelta("1h")
    assert table.hours.sum() + table.attrs["geogrid"]["hours_outside"] == pytest.approx(total)


@pytest.mark.parametrize("source", [STAYS, TRACE], ids=["stays", "trace"])
def test_flows_are_the_planted_truth(source):
    flows = gg.flows(source, AREAS)
    assert Counter(zip(flows.from_id.str[-4:], flows.to_id.str[-4:])) == {
        ("west", "east"): 2,
        ("east", "west"): 2,
    }
    assert flows[["trips", "n_people", "median_minutes"]].to_numpy().tolist() == [[30, 3, 20]] * 4
    facts = flows.attrs["geogrid"]
    assert (facts["trips_within"], facts["trips_outside"]) == (60, 24)
    start = shapely.get_point(exported(flows).geometry.array, 0)
    assert AREAS.set_index("name").geometry[flows.from_id].array.contains(start).all()
    assert set(gg.flows(source, AREAS, hours="7-9").to_id.str[-4:]) == {"east"}


def test_a_flow_across_the_antimeridian_is_cut_there():
    stays = at([[-5000, 0], [5000, 0]], (180, -17), **STAYS[["started_at", "finished_at"]][:2])
    sides = gpd.GeoDataFrame(geometry=shapely.box([179, -180], -18, [180, -179], -16), crs=4326)
    assert exported(gg.flows(stays, sides)).geometry[0].length == pytest.approx(1)


@pytest.mark.parametrize(
    ("window", "holds"),
    [
        ({"hours": "17-19"}, lambda t: t.hour.isin([17, 18])),
        ({"hours": (22, 6), "weekdays": "Sat,SUN"},
         lambda t: ~t.hour.between(6, 21) & (t.day_of_week > 4)),
        ({"hours": "7:30 - 9, 16"},
         lambda t: ((t.hour == 7) & (t.minute >= 30)) | t.hour.isin([8, 16])),
        ({"weekdays": "friday-mon"}, lambda t: t.day_of_week.isin([4, 5, 6, 0])),
        ({"dates": "2024-10-27..2024-10-29"}, lambda t: t.day.between(27, 29)),
        ({"dates": "2024-11"}, lambda t: t.month == 11),
    ],
)  # fmt: skip
def test_windows_cut_stays_and_hours_and_filter_events(window, holds):
    hours = holds(minute_by_minute(STAYS).local.dt).sum() / 6
    assert gg.find_stays(TRACE, **window).hours.sum() == pytest.approx(hours)
    assert gg.find_places(STAYS, **window).hours.sum() == pytest.approx(hours)
    assert gg.grid_cells(STAYS, cell_size="1km", **window).weight.sum() == pytest.approx(hours)
    events = BERLIN.assign(population=2)
    kept = holds(events.tracked_at.dt.tz_convert("Europe/Berlin").dt).sum()
    assert gg.grid_cells(events, cell_size="1km", **window).weight.sum() == 2 * kept


@pytest.mark.parametrize(
    ("window", "message"),
    [
        ({"hours": "5pm"}, "such as 17-19"),
        ({"hours": "9-25"}, "such as 17-19"),
        ({"weekdays": "s"}, "such as mon-fri"),
        ({"dates": "03/04/2024"}, "such as 2024-01-01"),
        ({"dates": "2023"}, "None of the trace"),
        ({"hours": 8, "columns": "time=none"}, "has no times"),
    ],
)
def test_bad_windows(window, message):
    with pytest.raises(gg.InputError, match=message):
        gg.find_regions(BERLIN, **window)


def test_visits_count_for_their_own_hours_in_every_job():
    began = pd.date_range("2024-06-03", periods=20, freq="12h", tz="UTC")
    visits = at(np.zeros((20, 2)), started_at=began, finished_at=began + pd.Timedelta("1h"))
    assert gg.find_regions(visits).weight.tolist() == [20]
    assert gg.grid_cells(visits, cell_size=100).weight.tolist() == [20]
    assert gg.find_stays(visits).hours.tolist() == [1] * 20
    assert gg.find_places(pd.concat([visits, visits])).hours.tolist() == [20]


def test_zones_of_a_trace_hold_the_people_present_on_average():
    sites = at([SPOTS["west"], SPOTS["east"]], TOWNS["Europe/Berlin"])
    plan = gg.plan_coverage(BERLIN, sites=sites, range="2km", hours="9-16", weekdays="mon-fri")
    assert plan.population.tolist() == pytest.approx([0, 3])
    assert plan.loc[1, ["peak_people", "peak_weekday", "peak_hour"]].tolist() == [3, 0, 9]
    zones = gg.make_zones(BERLIN, capacity=1.6)
    assert zones.population.sum() == pytest.approx(3, rel=0.001) and zones.population.max() <= 1.6
    assert (zones.peak_people >= zones.population).all()
    assert "present on average" in notes(zones)
    assert_same(zones, gg.make_zones(dd.from_pandas(BERLIN, npartitions=3), capacity=1.6))


def test_dates_that_are_no_trace_cannot_stop_zones():
    rows = at(np.random.default_rng(0).normal(0, 900, (50, 2)), date="03/04/2021")
    assert gg.make_zones(rows, n_zones=2).population.tolist() == [25, 25]


def test_cells_of_two_runs_line_up():
    day = gg.grid_cells(BERLIN, cell_size=500, hours="9-17")
    night = gg.grid_cells(BERLIN[BERLIN.lon < 13.39], cell_size=500, hours="22-6")
    both = day.merge(night, on="cell_id")
    assert len(both) and shapely.equals_exact(both.geometry_x, both.geometry_y, 1e-9).all()


@pytest.mark.parametrize("job", [gg.find_regions, gg.grid_cells])
def test_what_too_few_people_made_is_left_out(job):
    hermit = trace_of(planted_stays("Europe/Berlin", 60))
    trace = pd.concat([BERLIN, hermit], ignore_index=True)
    every, shared = (job(trace, cell_size="2km", min_people=least) for least in (None, 2))
    joined = trace.user_id.groupby(gg.assign(trace, every)).nunique()
    assert every.n_people.tolist() == joined[every.iloc[:, 0]].tolist()
    assert shared.weight.tolist() == every.weight[every.n_people >= 2].tolist()
    assert shared.attrs["geogrid"]["suppressed"] == len(every) - len(shared) > 0
    assert (gg.assign(hermit, shared) == -1).all() and "peak_lon" not in shared
    assert '"type":"dots"' not in gg.explore(shared, points=trace).get_root().render()
    assert_truthful(job(trace, cell_size="2km", weight=None, min_people=2), trace, all_inside=False)
    with pytest.raises(gg.InputError, match="person's id"):
        job(BERLIN.drop(columns="user_id"), cell_size="2km", min_people=2)


def test_presence_and_flows_of_too_few_people_are_left_out():
    stays = STAYS[STAYS.user_id != "Asia/Kolkata 0"]
    flows = gg.flows(stays, AREAS, min_people=3)
    assert len(flows) == 2 and flows.attrs["geogrid"]["suppressed_weight"] == 40
    assert "Kolkata" not in gg.explore(flows).get_root().render()
    assert set(gg.presence(stays, AREAS, min_people=3).name.str[:6]) == {"Europe"}


def test_the_commands(run):
    BERLIN.to_csv("trace.csv", index=False)
    run("regions", "trace.csv", "--cell-size", "1km", "--weekdays", "mon-fri", "-o", "r.gpkg")
    files = ["-o", "f.gpkg", "--presence", "p.csv", "--map", "f.html"]
    assert "lead from one area" in run("flows", "trace.csv", "--areas", "r.gpkg", *files).stderr
    assert gpd.read_file("f.gpkg", layer="flows").trips.tolist() == [30, 30]
    assert list(pd.read_csv("p.csv")) == ["region_id", "weekday", "hour", "hours", "people"]
    run("habits", "trace.csv", "-o", "places.gpkg", "--stays", "s.shp", "--trips", "t.csv")
    assert len(pd.read_csv("t.csv")) == 102
    run("flows", "s.shp", "--areas", "r.gpkg", "-o", "f.shp", "--map", "f.png")
    assert gpd.read_file("f.shp").trips.tolist() == [30, 30]
    run("cells", "trace.csv", "--cell-size", 500, "--min-people", 2, "--labels", "l.csv", code=2)
    assert not Path("l.csv").exists()
