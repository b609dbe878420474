"""Each option of each job, in each of the job's modes, changes the result or is refused."""

import inspect
from functools import cache

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geogrid as gg
from geogrid.options.shared import ReadOptions
from tests.checks import DATA, as_geodataframe, at, country

RANDOM = np.random.default_rng(0)
TIMES = pd.Timestamp("2024-05-06", tz="UTC") + pd.to_timedelta(RANDOM.uniform(0, 14, 400), "D")
TOWNS = RANDOM.uniform(-3000, 3000, (5, 2)).repeat([200, 100, 60, 30, 10], axis=0)
EVENTS = at(TOWNS + RANDOM.normal(0, 250, (400, 2)), time=TIMES, user_id=np.arange(400) // 4)
EVENTS = EVENTS.assign(population=RANDOM.integers(1, 90, 400), jobs=RANDOM.integers(1, 9, 400))
BLOCKS = gg.grid_cells(EVENTS, cell_size=300)[["weight", "n_points", "geometry"]]
BLOCKS = BLOCKS.set_axis(["population", "jobs", "geometry"], axis=1)
SITES = at(TOWNS[[0, 200, 300]] + 200, beds=[9000, 8000, 7000])
# The same with ids, and costs that differ from the straight line.
NAMED, NAMED_SITES = (
    EVENTS.assign(id=range(400), side=range(399, -1, -1)),
    SITES.assign(id=list("abc")),
)
COSTS = pd.DataFrame({"from_id": np.arange(1200) // 3, "to_id": list("abc") * 400})
COSTS = COSTS.assign(travel_time=RANDOM.uniform(0, 30, 1200), fare=RANDOM.uniform(0, 30, 1200))
WEST, SOUTH, EAST, NORTH = as_geodataframe(EVENTS).union_all().buffer(0.01).bounds
EDGES = np.linspace(WEST, EAST, 4)
STRIPS = gpd.GeoDataFrame(
    {"name": ["a", "b", "c"], "side": ["west", "west", "east"]},
    geometry=shapely.box(EDGES[:-1], SOUTH, EDGES[1:], NORTH),
    crs=4326,
)
TRACE = gg.read_points(DATA / "joensuu_trace")
STAYS = gg.find_stays(TRACE)
PLACES = gg.find_places(STAYS)
CELLS = gg.grid_cells(TRACE, cell_size="1km")[["geometry"]]
CELLS = CELLS.assign(name=[f"c{i}" for i in range(len(CELLS))], side=np.arange(len(CELLS)) % 3)
POINTS = pd.concat(
    [at(TOWNS[:1]), STAYS.get_coordinates().set_axis(["lon", "lat"], axis=1)]
).assign(name="a", kind="b")

# A value for each option, unlike its default and unlike any that a mode below has.
WINDOW = {
    "hours": "9-12",
    "weekdays": "tue",
    "dates": f"2024-05-07,{TRACE.tracked_at.min():%Y-%m-%d}",
    "timezone": "Asia/Tokyo",
}
VALUES = WINDOW | {
    "weight": "none", "sum": "jobs", "spread": "400m", "range": "450m", "capacity": 2600,
    "n_zones": 6, "tolerance": "20%", "divisions": 7, "method": "grid", "id_column": "side",
    "boundary": STRIPS[:2], "within": STRIPS, "previous": STRIPS, "sites": SITES[:2],
    "site_columns": "capacity=beds", "candidates": at(TOWNS[[0, 360, 390]] - 300),
    "costs": COSTS, "cost_columns": "cost=fare",
    "target": "40%", "add": 1, "close": 1,
    "cell_size": "900m", "levels": True, "area": "0.3km2", "share": "30%", "min_points": 150,
    "min_weight": 1e5, "min_people": 12, "distance": 0.2, "noise_density": 1e4, "n_seeds": 1,
    "seeding": "uniform", "random_state": 5, "h3": 7, "grid_crs": 3067,
    "radius": "400m", "min_duration": "2h", "max_gap": "20min", "place_radius": "2km", "each": True,
    "legs": True, "names": POINTS, "name_column": "kind",
}  # fmt: skip

# The job, its inputs and its options; and other values to try than the usual.
MODES = {
    "compact zones": (gg.make_zones, [EVENTS], {"n_zones": 4}, {"tolerance": "0.0001%"}),
    "grid zones": (gg.make_zones, [EVENTS], {"n_zones": 4, "method": "grid"}, {"method": "compact"}),
    "connected zones": (gg.make_zones, [BLOCKS], {"n_zones": 2, "method": "connected"}, {}),
    "zones of sites": (gg.make_zones, [BLOCKS], {"sites": SITES}, {}),
    "zones of full sites": (gg.make_zones, [EVENTS], {"sites": SITES.assign(capacity=7000)}, {"capacity": None}),
    "a replan": (gg.make_zones, [EVENTS], {"previous": STRIPS}, {"previous": STRIPS[1:]}),
    "zones within": (gg.make_zones, [BLOCKS], {"within": STRIPS, "n_zones": 4}, {"within": STRIPS[1:]}),
    "scores": (gg.evaluate, [EVENTS, STRIPS], {}, {}),
    "scores of areas": (gg.evaluate, [BLOCKS, STRIPS], {}, {}),
    "new stations": (gg.plan_coverage, [EVENTS], {"range": 700}, {}),
    "sites alone": (gg.plan_coverage, [EVENTS], {"range": 700, "sites": SITES}, {"target": "99%"}),
    "sites with their own": (
        gg.plan_coverage, [BLOCKS], {"sites": SITES.assign(range=900, capacity=3000)}, {"target": "99%"}
    ),
    "zones by costs": (gg.make_zones, [NAMED], {"sites": NAMED_SITES, "costs": COSTS}, {"costs": COSTS[1::2], "range": 9, "sites": NAMED_SITES[:2], "tolerance": "0.0001%"}),
    "scores by costs": (gg.evaluate, [NAMED, STRIPS.assign(id=list("abc"))], {"costs": COSTS}, {"costs": COSTS[1::2], "range": 9}),
    "stations by costs": (
        gg.plan_coverage, [NAMED], {"sites": NAMED_SITES, "costs": COSTS, "range": 12}, {"costs": COSTS[1::2], "range": 9, "sites": NAMED_SITES[:2], "target": None}
    ),
    "the curve": (gg.coverage_curve, [EVENTS], {"range": 700}, {}),
    "regions": (gg.find_regions, [EVENTS], {}, {"method": "grid-growing", "levels": None}),
    "levels": (gg.find_regions, [country()], {}, {"method": "grid-growing", "min_points": 999, "weight": "lon"}),
    "regions of areas": (gg.find_regions, [BLOCKS], {}, {"method": "grid-growing", "levels": None}),
    "regions of a trace": (gg.find_regions, [TRACE], {}, {"method": "grid-growing", "min_points": 2000, "min_people": 2}),
    "home range": (gg.find_regions, [TRACE], {"share": "80%"}, {"method": "grid-growing", "min_points": 10**6, "min_people": 2}),
    "hot spots": (gg.find_regions, [EVENTS], {"share": "80%"}, {"method": "grid-growing"}),
    "classic": (gg.find_regions, [EVENTS], {"method": "ndgc-classic"}, {"method": "ndgc"}),
    "growing": (gg.find_regions, [EVENTS], {"method": "grid-growing"}, {"method": "ndgc"}),
    "squares": (gg.grid_cells, [EVENTS], {"cell_size": 500}, {}),
    "hexagons": (gg.grid_cells, [BLOCKS], {"h3": 8}, {}),
    "stays": (gg.find_stays, [TRACE], {}, {}),
    "places": (gg.find_places, [STAYS], {}, {}),
    "named places": (gg.find_places, [STAYS], {"names": POINTS}, {"names": POINTS[:5]}),
    "tracks": (gg.find_trips, [TRACE], {}, {}),
    "tracks of stays": (gg.find_trips, [STAYS], {}, {}),
    "trips": (gg.trips, [STAYS, PLACES], {}, {}),
    "weekly hours": (gg.weekly_hours, [STAYS, PLACES], {}, {}),
    "mobility": (gg.mobility, [STAYS, PLACES], {}, {}),
    "presence": (gg.presence, [STAYS, CELLS], {}, {}),
    "flows": (gg.flows, [STAYS, CELLS], {"hours": "6-12"}, {}),
    "labels": (gg.assign, [EVENTS, STRIPS], {}, {}),
}  # fmt: skip


def options_of(job):
    """A job's keywords. Those of reading have their own test."""
    parameters = inspect.signature(job).parameters.values()
    own = [one.name for one in parameters if one.kind is one.KEYWORD_ONLY]
    return [name for name in own if name not in ReadOptions.declared]


def table(mode, **more):
    job, inputs, options, _ = MODES[mode]
    result = job(*inputs, **options | more)
    # A tolerance that the plan meets anyway changes only the summary's verdict.
    verdict = result.attrs.get("geogrid", {}).get("within_tolerance")
    result = result.to_wkb() if isinstance(result, gpd.GeoDataFrame) else pd.DataFrame(result)
    return result.assign(verdict=verdict)


@cache
def plain(mode):
    return table(mode)


@pytest.mark.parametrize(
    ("mode", "option"),
    [
        (mode, option)
        for mode, (job, _, _, values) in MODES.items()
        for option in options_of(job)
        # None stands for an option that another mode shows, where this input gives it no scope.
        if values.get(option, True) is not None
    ],
)
def test_an_option_counts(mode, option):
    before = plain(mode)
    try:
        after = table(mode, **{option: (VALUES | MODES[mode][3])[option]})
    except gg.InputError:
        return
    assert not after.equals(before)


def test_every_job_has_a_mode():
    not_jobs = {"cluster", "explore", "plot", "read_points", "report", "stations", "write"}
    jobs = {name for name in gg.__all__ if name.islower()} - not_jobs
    assert jobs == {job.__name__ for job, *_ in MODES.values()}
