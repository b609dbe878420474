"""Stays, places and trips are found first, and a window of time is applied last."""

import re
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import geogrid as gg
from tests.checks import country
from tests.habits.test_population import BERLIN, STAYS

OWN = STAYS[STAYS.zone == "Europe/Berlin"].drop(columns="zone")


def test_the_command_keeps_the_trips_that_start_in_the_window(run):
    BERLIN.to_csv("trace.csv", index=False)
    files = ["-o", "p.gpkg", "--trips", "t.csv", "--stays", "s.gpkg", "--report", "r.html"]
    run("habits", "trace.csv", "--hours", "6-7,12-13", *files)
    assert pd.read_csv("t.csv").empty
    assert gpd.read_file("s.gpkg", layer=0).hours.tolist() == [1] * 84
    run("habits", "trace.csv", "--hours", "7-8:10", *files, "--overwrite")
    trips, places = pd.read_csv("t.csv"), gpd.read_file("p.gpkg", layer=0)
    assert (
        trips[["from_role", "to_role", "minutes"]].to_numpy().tolist()
        == [["home", "work", 20]] * 30
    )
    assert places.role[trips.to_place].eq("work").all()
    assert places.hours.tolist() == pytest.approx([14 + 4 / 6, 0] * 3)
    assert places.visits.tolist() == [12, 0] * 3
    assert re.search(r'"trips": ?\[\["0", ?"1", ?10\]\]', Path("r.html").read_text())


def test_places_keep_their_roles_visits_and_usual_times():
    whole, cut = (gg.find_places(OWN, **when) for when in ({}, {"hours": "9-10,12-13"}))
    work = cut[cut.role == "work"]
    assert work[["hours", "visits", "days"]].to_numpy().tolist() == [[20, 10, 10]] * 3
    assert set(work.usual_arrival + work.usual_departure) == {"08:2017:00"}
    assert set(cut.geometry[cut.role == "home"]) == set(whole.geometry[whole.role == "home"])
    hours = gg.weekly_hours(OWN, cut, hours="9-10,12-13").groupby("place_id").hours.sum()
    assert hours.tolist() == cut.hours.tolist()
    assert gg.mobility(OWN, cut, hours="9-10,12-13").hours.sum() == cut.hours.sum()


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".csv"])
@pytest.mark.parametrize(("hours", "n_trips"), [("6-7,12-13", 0), ("7-9,19-20", 30)])
def test_stays_that_were_cut_show_only_real_trips_and_visits(tmp_path, suffix, hours, n_trips):
    gg.write(gg.find_stays(BERLIN, hours=hours), path := tmp_path / f"stays{suffix}")
    places = gg.find_places(path)
    assert gg.trips(path, places, each=True).minutes.tolist() == [20] * n_trips
    assert gg.flows(path, gg.grid_cells(BERLIN, cell_size="1km")).trips.sum() == n_trips
    assert places.visits.sum() == gg.find_places(OWN, hours=hours).visits.sum()


def test_presence_in_a_region_includes_those_within_it():
    regions, spots = gg.find_regions(country(), levels=True), country()[::30]
    began = pd.Timestamp("2024-06-03", tz="UTC")
    stays = spots.assign(
        user_id=np.arange(120), started_at=began, finished_at=began + pd.Timedelta("2h")
    )
    table = gg.presence(stays, regions)
    points = gpd.points_from_xy(stays.lon, stays.lat)
    inside = [points.within(shape).sum() for shape in regions.geometry]
    assert regions.level.max() == 2
    assert (table.groupby("region_id").hours.sum() / 2).tolist() == inside
