import os
from pathlib import Path

import matplotlib
import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

import geogrid as gg
from geogrid.cli import app
from tests.checks import DATA

matplotlib.use("Agg")

# The tests in hunt/ try the same few inputs on every run, or with --hypothesis-profile long many
# new ones.
_UNTIMED = settings(deadline=None, suppress_health_check=list(HealthCheck), database=None)
settings.register_profile("quick", _UNTIMED, max_examples=25, derandomize=True)
settings.register_profile("long", _UNTIMED, max_examples=300, derandomize=False, print_blob=True)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real():
    """The folder of real public data, which is no part of the project."""
    folder = os.environ.get("GEOGRID_REAL_DATA")
    if not folder:
        pytest.skip("GEOGRID_REAL_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def trace():
    return gg.read_points(DATA / "joensuu_trace")


@pytest.fixture(scope="session")
def city():
    return gg.read_points(DATA / "city.csv")


@pytest.fixture(scope="session")
def results(trace, city):
    """One result of each kind, from the samples."""
    stays = gg.find_stays(trace)
    zones = gg.make_zones(city, capacity=150_000, range="5km")
    return {
        "zones": zones,
        "stations": gg.stations(zones),
        "regions": gg.find_regions(trace, bbox=(29.6, 62.55, 29.9, 62.65)),
        "cells": gg.grid_cells(city, cell_size="2km"),
        "stays": stays,
        "coverage": gg.plan_coverage(city, range="4km", sites=DATA / "city_sites.csv", add=3),
        "flows": gg.flows(stays, gg.grid_cells(trace, cell_size="1km")),
        "trips": gg.find_trips(trace),
        "places": gg.find_places(stays),
    }


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the command in an empty folder, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def invoke(*words, code=0, stdin=None):
        outcome = CliRunner().invoke(app, [*map(str, words)], input=stdin, catch_exceptions=False)
        assert outcome.exit_code == code, outcome.stderr
        return outcome

    return invoke
