"""Which columns of sites count, and the options that override them."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import geogrid as gg
from tests.checks import at, notes

# Ten people at each of 500, 1,500, 2,500 and 3,500 m from the first site.
PEOPLE = at([[x, 0] for x in (500, 1500, 2500, 3500)], population=10)
SITE = at([[0, 0]])


def served(sites, **options):
    return gg.plan_coverage(PEOPLE, sites=sites, **options).population.sum()


def test_two_people_north_and_south_of_each_other_are_both_served():
    at_both = gpd.points_from_xy([500_000] * 2, [7_000_000, 7_001_000])
    people = gpd.GeoDataFrame(geometry=at_both, crs=3067)
    for options in ({}, {"sites": people}):
        assert gg.plan_coverage(people, range=200, **options).population.tolist() == [1, 1]


def test_someone_at_the_range_of_two_stations_is_served():
    assert served(PEOPLE[["lon", "lat"]].iloc[[0, 2]], range=1000) == 40


def test_a_blank_range_on_a_shared_mast_is_the_usual_one():
    plan = gg.plan_coverage(PEOPLE, sites=at([[0, 0]] * 2, range=[1000, np.nan]), range=5000)
    assert (plan.range_m.tolist(), plan.population.tolist()) == ([5000], [40])


@pytest.mark.parametrize(
    "column",
    [
        {"price_range": 2},
        {"age_range": "4-11"},
        {"Range (years)": 7},
        {"turning radius": 12},
        {"CAP": 20},
        {"Capacity %": 20},
        {"parking_capacity": 5},
        {"Capacity (MW)": 5},
    ],
    ids=str,
)
def test_only_plain_names_count(column):
    plan = gg.plan_coverage(PEOPLE, sites=SITE.assign(**column), range="3km")
    assert plan.population.sum() == 30 and "capacity" not in plan and set(column) <= set(plan)
    zones = gg.make_zones(PEOPLE, sites=at([[0, 0], [900, 0]], **column))
    assert zones.population.tolist() == [20, 20]


def test_columns_can_be_named_and_switched_off():
    sites = SITE.assign(R=3000, Beds=20, capacity=10, range=1000)
    assert served(sites) == 10
    assert served(sites, site_columns="range=R, capacity=beds") == 20
    assert served(sites, site_columns={"range": "R", "capacity": "none"}) == 30
    assert served(sites, site_columns="range=none,capacity=none", range="4km") == 40
    assert served(SITE.set_axis(["a", "b"], axis=1), site_columns="lon=a,lat=b", range=2000) == 20
    both = {"candidates": at([[3000, 0]], R=600), "range": 600, "site_columns": "range=R"}
    assert served(SITE, **both) == 30
    with pytest.raises(gg.InputError, match="must be in m, km"):
        served(SITE.assign(range_nm=2), site_columns="range=range_nm")
    with pytest.raises(gg.InputError, match="range=Q, but there is no such column"):
        served(sites, site_columns="range=Q")


def test_opencellids_range_is_used_only_when_asked():
    cells = SITE.assign(radio="LTE", mcc=244, net=5, cell=1, range=850_000, samples=4)
    plan = gg.plan_coverage(PEOPLE, sites=cells, range="2km")
    assert plan.population.sum() == 20 and "site_columns='range=range'" in notes(plan)
    assert served(cells, site_columns="range=range") == 40


def test_an_unknown_status_is_asked_about():
    sites = at([[0, 0], [3000, 0]], status=["required", "Candidate"])
    with pytest.raises(gg.InputError, match="candidate, required"):
        served(sites, range=600, add=1)
    assert served(sites.assign(status=["Active ", "CLOSED"]), range=600) == 10


@pytest.mark.parametrize("option", [{"range": "3km"}, {"capacity": 30}], ids=str)
def test_an_option_that_every_site_overrules_is_refused(option):
    with pytest.raises(gg.InputError, match="has no effect"):
        served(SITE.assign(range=2000, capacity=10), **option)


def test_closed_sites_stay_out_of_the_mean():
    sites = at([[1000, 0], [3000, 0], [9000, 0]])
    plan = gg.plan_coverage(PEOPLE, sites=sites, range="1km", close=1)
    assert plan.deviation_pct[:2].tolist() == [0, 0]
    assert plan.loc[2, ["deviation_pct", "mean_distance_m", "max_distance_m"]].isna().all()


def test_the_curve_counts_no_skipped_row_again(run):
    pd.concat([PEOPLE, PEOPLE[:3].assign(lat=np.nan)]).to_csv("people.csv", index=False)
    said = run("coverage", "people.csv", "--range", "1km", "--curve", "curve.csv").stderr
    assert "Skipped 3 rows" in said


def test_masts_in_brittany(real):
    people, cases = real / "cases" / "people_brittany.csv", real / "cases"
    assert (
        gg.plan_coverage(people, sites=cases / "cells_range.csv", range="3km").population.sum()
        == 5433
    )
    with pytest.raises(gg.InputError, match="candidate, required"):
        gg.plan_coverage(people, sites=cases / "sites_status.csv", range="3km", add=1)
    sites = pd.read_csv(cases / "sites_status.csv").rename(columns={"status": "kind"})
    split = {
        "sites": sites[sites.kind == "required"],
        "candidates": sites[sites.kind != "required"],
    }
    assert gg.plan_coverage(people, range="3km", add=1, **split).population.sum() == 3504
