"""Following the option that a job's error suggests gives the right answer.

The readers' errors and those of outputs have tests of their own.
"""

import ast
import sys
from pathlib import Path
from typing import NamedTuple

import dask.dataframe as dd
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geogrid as gg
from tests.checks import at

# Stands for the value that the message itself offers.
OFFERED = object()
# Four towns in a row, 1 km apart, with a site at each end.
ROW = at([[1000 * i, 0] for i in range(4)], population=10)
SITES = ROW.loc[[0, 3], ["lon", "lat"]]
HALVES = gpd.GeoDataFrame(
    {"name": ["west", "east"], "code": [1, None]},
    geometry=shapely.box([29.75, 29.79], 62.59, [29.79, 29.83], 62.61),
    crs=4326,
)
BLOCKS, FAR = HALVES.assign(ward=["a", "b"], n=20), HALVES.set_geometry(HALVES.translate(1, 0))
# Two hours at one place, in the morning of Finland.
CLOCK = pd.date_range("2024-05-06 06:00", periods=121, freq="min", tz="UTC")
SITTING = at(np.zeros((121, 2)), time=CLOCK)
NAIVE = SITTING.assign(time=CLOCK.tz_localize(None))
WALK = at(np.outer(np.minimum(np.arange(121), 30), [50, 0]), time=CLOCK)
TWO = pd.concat([SITTING.assign(who="a"), SITTING.assign(who="b", lat=63.0)], ignore_index=True)
TWO["time"] += pd.to_timedelta(20 * (TWO.who == "b"), "s")
VISITS = at([[0, 0], [900, 0]], start_time=CLOCK[[0, 60]], end_time=CLOCK[[50, 120]], user_id=1)
SCATTER = at(np.random.default_rng(0).uniform(0, 900, (60, 2)))
ANTIPODES = pd.DataFrame({"lon": [30, 30.1, -150.0], "lat": [60.1, 60.1, -60.1]})


class Case(NamedTuple):
    """A call that fails, the options that follow its advice (None leaves one out), and the answer."""

    job: object
    source: object
    options: dict
    remedy: dict
    answer: object
    limits: dict = {}  # noqa: RUF012


def zones(source, **options):
    return gg.make_zones(source, **options).population.tolist()


def total(source, **options):
    return sum(zones(source, **options))


def served(source, **options):
    return gg.plan_coverage(source, **options).population.sum()


def by_either_job(source, plan_coverage=False, **options):
    return (served if plan_coverage else total)(source, **options)


def scores(source, **options):
    return gg.evaluate(source, **options).population.tolist()


def cells(source, **options):
    return round(float(gg.grid_cells(source, **options).weight.sum()), 6)


def in_regions(source, **options):
    return gg.find_regions(source, **options).weight.sum()


def clusters(source, **options):
    return gg.cluster.ndgc(source, **options).tolist()


def stays(source, **options):
    return gg.find_stays(source, **options).hours.tolist()


def present(source, **options):
    return gg.presence(source, **options).hours.sum()


def ridden(source, **options):
    return gg.flows(source, HALVES, **options).trips.sum()


def named(source, **options):
    return gg.find_places(source, **options)["name"].tolist()


RIDES = pd.DataFrame(
    {"start_lon": 29.76, "end_lon": 29.8, "start_lat": 62.6, "end_lat": 62.6, "rider": range(3)}
)
ONE, KM, STACK = {"n_zones": 1}, {"cell_size": "1km"}, ROW.assign(lon=29.76, lat=62.6)
DRIVE = SITTING.assign(lon=np.linspace(0, 120, 121))
IN_RANGE, FULL = {"range": 1100, "sites": SITES}, {"sites": SITES.assign(capacity=15)}
PLANS = pd.DataFrame({"ward": ["a", "b"], "house": 1, "senate": 0})
NAMED = ROW.assign(id=list("abcd"))
TIMES = pd.DataFrame({"from_id": list("abcd"), "to_id": list("aadd"), "minutes": 1})
BY_TIMES = {"sites": NAMED.loc[[0, 3]], "costs": TIMES}
CASES = [
    Case(ridden, RIDES.assign(left=CLOCK[0].normalize()), {}, {"columns": "time=left"}, 3),
    Case(ridden, RIDES.assign(started_at=CLOCK[0]), {"min_people": 2}, {"columns": "user=rider"}, 3),
    Case(named, gg.find_stays(SITTING), {"names": ROW.assign(a="x", b="y")}, {"name_column": OFFERED}, ["x"]),
    Case(served, NAMED.rename(columns={"id": "code"}), BY_TIMES, {"id_column": "code"}, 40),
    Case(served, NAMED.assign(code=NAMED.id, id=range(4)), BY_TIMES, {"id_column": "code"}, 40),
    Case(served, NAMED, BY_TIMES | {"costs": TIMES.assign(metres=80)}, {"cost_columns": "cost=minutes"}, 40),
    Case(served, NAMED, {"costs": TIMES.assign(to_id="a")}, {"candidates": NAMED[:1]}, 40),
    Case(scores, NAMED, {"areas": HALVES[["geometry"]].assign(zone_id=[0, 1], school=["a", "d"]), "costs": TIMES}, {"id_column": "school"}, [20, 20]),
    Case(by_either_job, NAMED, BY_TIMES | {"capacity": 10}, {"plan_coverage": True}, 20),
    Case(by_either_job, NAMED, BY_TIMES | {"costs": TIMES[:1]}, {"plan_coverage": True}, 10),
    Case(zones, ROW, {}, {"n_zones": 2}, [20, 20]),
    Case(zones, ROW, {"n_zones": 2, "capacity": 10}, {"n_zones": None}, [10] * 4),
    Case(zones, ROW, {"sites": SITES, "previous": HALVES}, {"previous": None}, [20, 20]),
    Case(zones, ROW, {"n_zones": 2, "id_column": "name"}, {"within": HALVES}, [20, 20]),
    Case(zones, ROW, {"n_zones": 2, "site_columns": "capacity=none"}, {"sites": SITES}, [20, 20]),
    Case(zones, ROW, FULL | {"tolerance": "1%"}, {"site_columns": OFFERED}, [20, 20]),
    Case(zones, ROW, {"sites": SITES, "method": "grid"}, {"method": OFFERED}, [20, 20]),
    Case(zones, ROW, FULL, {"capacity": 20}, [10, 10, 20]),
    Case(zones, ROW, {"sites": SITES.assign(capacity=[25, 15])}, {"n_zones": 3}, [10, 10, 20]),
    Case(zones, ROW, {"capacity": 1e-3}, {"capacity": 20}, [20, 20]),
    Case(zones, STACK, {"capacity": 20}, {"spread": OFFERED}, [20, 20]),
    Case(zones, ROW, {"sites": SITES, "within": HALVES[:1]}, {"sites": SITES[:1]}, [20]),
    Case(zones, ROW, ONE | {"boundary": FAR}, {"boundary": HALVES}, [40]),
    Case(zones, ROW.assign(population=0), ONE, {"weight": OFFERED}, [4]),
    Case(zones, ROW.assign(people=3), ONE, {"weight": "people"}, [12]),
    Case(zones, ROW.assign(population=[-99, 5, 5, 5]), ONE, {"missing": OFFERED}, [15]),
    Case(zones, BLOCKS, ONE, {"weight": "n"}, [40]),
    Case(zones, at(np.indices((9, 9)).reshape(2, -1).T * 50, n=2), ONE, {"weight": OFFERED}, [162]),
    Case(zones, ANTIPODES, ONE, {"bbox": "0,0,90,89"}, [2]),
    Case(zones, ROW, {"sites": SITES.set_axis(["a", "b"], axis=1)}, {"site_columns": "lon=a,lat=b"}, [20, 20]),
    Case(zones, ROW, {"sites": SITES.assign(status="ok")}, {"site_columns": OFFERED}, [20, 20]),
    Case(scores, ROW, {"areas": FAR}, {"areas": HALVES}, [20, 20]),
    Case(scores, ROW, {"areas": HALVES, "id_column": "code"}, {"id_column": "name"}, [20, 20]),
    Case(scores, BLOCKS, {"areas": PLANS, "weight": "n"}, {"id_column": "senate"}, [40]),
    Case(served, ROW, {}, {"range": OFFERED}, 40),
    Case(served, ROW, IN_RANGE | {"add": 1, "close": 1}, {"add": None}, 20),
    Case(served, ROW, {"range": 1100, "close": 1}, {"sites": SITES}, 20),
    Case(served, ROW, {"range": 1100, "capacity": 5}, {"capacity": 10}, 40),
    Case(served, ROW, IN_RANGE | {"sites": SITES.assign(range=9)}, {"site_columns": OFFERED}, 40),
    Case(served, ROW, {"sites": SITES.assign(range=9, radius=1100)}, {"site_columns": OFFERED}, 20),
    Case(served, BLOCKS, {"range": 2, "weight": "n"}, {"range": "9km"}, 40),
    Case(cells, ANTIPODES, KM, {"h3": OFFERED, "cell_size": None}, 3),
    Case(zones, ROW.assign(n=[-9999, 5, 5, 5]), ONE | {"sum": "n"}, {"missing": OFFERED}, [40]),
    Case(cells, ROW, {}, {"cell_size": OFFERED}, 40),
    Case(cells, ROW, {"cell_size": 0.01, "grid_crs": 3067}, KM, 40),
    Case(cells, BLOCKS, {"cell_size": 0.1, "weight": "n"}, KM, 40),
    Case(cells, BLOCKS, {"h3": 15, "weight": "n"}, {"h3": 7}, 40),
    Case(cells, pd.DataFrame({"lon": [10, 10, -170], "lat": [52, 53, -52]}), KM | {"grid_crs": 3035}, {"bbox": "0,0,90,89"}, 2),
    Case(cells, TWO, KM | {"weight": None, "min_people": 2}, {"columns": "user=who"}, 0),
    Case(cells, ROW, KM | {"timezone": "UTC"}, {"timezone": None}, 40),
    Case(cells, NAIVE, KM | {"hours": "9-10", "timezone": "Europe/Helsinki", "weight": None}, {"input_timezone": OFFERED}, 60),
    Case(cells, SITTING.assign(time=None, s=CLOCK.asi8 // 10**6 - 10**9), KM | {"hours": "0-24", "weight": None}, {"columns": "time=s"}, 121),
    Case(cells, VISITS, KM, {"weight": OFFERED}, round(110 / 60, 6)),
    Case(cells, SITTING.assign(time=CLOCK[0]), KM | {"weight": "hours"}, {"weight": OFFERED}, 121),
    Case(in_regions, DRIVE, {"share": 1, "weight": "hours"}, {"weight": OFFERED}, 121),
    Case(in_regions, SCATTER, {"area": 9}, {"area": "4km2"}, 60),
    Case(in_regions, STACK, {"area": "1km2", "share": 0.5}, {"share": None}, 40),
    Case(in_regions, STACK, {"area": "1km2", "levels": True}, {"levels": None}, 40),
    Case(in_regions, STACK, {"cell_size": 99, "levels": True}, {"levels": None}, 40),
    Case(in_regions, BLOCKS, {"weight": "n", "min_points": 99}, {"min_points": None, "min_weight": 99}, 0),
    Case(in_regions, STACK, {"method": "grid-growing", "random_state": 1}, {"seeding": OFFERED}, 40),
    Case(in_regions, STACK, {"method": "ndgc-classic", "distance": 1e-3}, {"distance": OFFERED}, 40),
    Case(stays, NAIVE, {}, {"input_timezone": OFFERED}, [2]),
    Case(stays, TWO, {}, {"columns": "user=who"}, [2, 2]),
    Case(stays, SITTING.assign(time=None, s=np.arange(121) * 60), {}, {"columns": "time=s"}, [2]),
    Case(stays, SITTING.assign(time=None, day="2024-05-06", c=CLOCK.strftime("%H.%M")).rename(columns={"day": "date"}), {"input_timezone": "UTC"}, {"columns": "date=date,time=c"}, [2]),
    Case(zones, dd.from_pandas(SCATTER, 2), {"n_zones": 2, "method": "connected"}, {"grid_cells": None, "method": None}, [30, 30], {"model.gathering.GATHERED_LOCATIONS": 9, "model.gathering._STRETCHES": 60}),
    Case(in_regions, ROW, {"method": "ndgc-classic", "divisions": 10_000, "distance": 0.9}, {"divisions": 1, "distance": 2}, 40),
    Case(cells, dd.from_pandas(TWO, 2), KM, {"columns": "user=who"}, 4, {"dataset.partitions.MAX_FIXES_OF_ONE_PERSON": 200}),
    Case(cells, SITTING.assign(user=1, time=CLOCK.strftime("%d/%m/%Y %H:%M")), KM, {"date_order": OFFERED}, 2),
    Case(cells, VISITS.set_axis(["lon", "lat", "started_at", "finished_at", "user"], axis=1).assign(finished_at=CLOCK[0] + pd.Timedelta("9999D")), KM, {"weight": OFFERED}, 2),
    Case(clusters, np.array([[0, 0], [9e9, 9e9]] * 20), {"cell_size": 1e-12}, {"cell_size": 1e8}, [0, 1] * 20),
    Case(cells, SCATTER.assign(user=np.arange(60) % 9, time=CLOCK[:60].strftime("%d/%m/%Y %H:%M")), KM, {"weight": OFFERED}, 60),
    Case(zones, ROW, {"n_zones": 2, "method": "connected"}, {"grid_cells": None, "method": None}, [20, 20], {"model.units.MAX_UNITS": 3}),
    Case(total, ROW[:2], {"sites": SITES[:1].assign(capacity=10), "capacity": 5}, {"spread": OFFERED}, 20),
    Case(present, SITTING, {"areas": FAR}, {"areas": HALVES}, 2),
]  # fmt: skip


def error_of(case, monkeypatch):
    for name, limit in case.limits.items():
        monkeypatch.setattr(f"geogrid.{name}", limit)
    with pytest.raises(gg.InputError) as raised:
        case.job(case.source, **case.options)
    return raised.value


@pytest.mark.filterwarnings("ignore::geogrid.GeogridWarning")
@pytest.mark.parametrize(
    "case", CASES, ids=lambda case: "-".join([case.job.__name__, *case.remedy])
)
def test_following_the_advice(monkeypatch, case):
    offers = {}
    error_of(case, monkeypatch).message.spelled(
        lambda key, value: str(offers.setdefault(key, value))
    )
    assert set(case.remedy) & set(offers)
    remedy = {key: offers[key] if value is OFFERED else value for key, value in case.remedy.items()}
    options = {key: value for key, value in case.options.items() if key not in remedy}
    options |= {key: value for key, value in remedy.items() if value is not None}
    assert case.job(case.source, **options) == pytest.approx(case.answer)


def advising_calls():
    """The file and line of each call in the jobs that makes an error with advice."""
    package = Path(gg.__file__).parent
    elsewhere = ("readers", "export", "cli", "points.py", "earth/crs.py", "base/memory.py")
    # Reaching the limit of smoothing takes gigabytes.
    elsewhere += ("solvers/density/smoothing.py",)
    for path in package.rglob("*.py"):
        if not path.relative_to(package).as_posix().startswith(elsewhere):
            for call in ast.walk(ast.parse(path.read_text("utf-8"))):
                is_error = isinstance(call, ast.Call) and ast.unparse(call.func) == "InputError"
                # Advice that is only passed on has its case where it is first given.
                if is_error and call.args[1:] and getattr(call.args[1], "attr", "") != "advice":
                    yield str(path), call.lineno


def test_every_error_with_advice_has_a_case(monkeypatch):
    create, reached = gg.InputError.__init__, set()

    def remember(error, *arguments, **keywords):
        create(error, *arguments, **keywords)
        reached.add((sys._getframe(1).f_code.co_filename, sys._getframe(1).f_lineno))

    monkeypatch.setattr(gg.InputError, "__init__", remember)
    for case in CASES:
        with monkeypatch.context() as patch:
            error_of(case, patch)
    calls = set(advising_calls())
    assert len(calls) > 40
    assert [f"{Path(path).name}:{line}" for path, line in sorted(calls - reached)] == []
