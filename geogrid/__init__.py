"""Activity regions, equal-population zones and location habits from points."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from geogrid import cluster as cluster
    from geogrid.base.errors import GeogridWarning as GeogridWarning
    from geogrid.base.errors import InputError as InputError
    from geogrid.base.errors import ResultError as ResultError
    from geogrid.cells import grid_cells as grid_cells
    from geogrid.export import write as write
    from geogrid.habits.areas import flows as flows
    from geogrid.habits.areas import presence as presence
    from geogrid.habits.places import find_places as find_places
    from geogrid.habits.stays import find_stays as find_stays
    from geogrid.habits.tables import mobility as mobility
    from geogrid.habits.tables import trips as trips
    from geogrid.habits.tables import weekly_hours as weekly_hours
    from geogrid.habits.trips import find_trips as find_trips
    from geogrid.maps.report import report as report
    from geogrid.maps.static import plot as plot
    from geogrid.maps.web import explore as explore
    from geogrid.planning.coverage import coverage_curve as coverage_curve
    from geogrid.planning.coverage import plan_coverage as plan_coverage
    from geogrid.planning.evaluation import evaluate as evaluate
    from geogrid.planning.zones import make_zones as make_zones
    from geogrid.readers import read_points as read_points
    from geogrid.regions import find_regions as find_regions
    from geogrid.results.attached import stations as stations
    from geogrid.results.labels import assign as assign

__version__ = "0.2.0"

# Names are imported on first use, so that `geogrid --help` waits for no GIS library.
_HOMES = {
    "cells": ["grid_cells"],
    "base.errors": ["GeogridWarning", "InputError", "ResultError"],
    "planning.coverage": ["coverage_curve", "plan_coverage"],
    "export": ["write"],
    "habits.areas": ["flows", "presence"],
    "habits.places": ["find_places"],
    "habits.stays": ["find_stays"],
    "habits.tables": ["mobility", "trips", "weekly_hours"],
    "habits.trips": ["find_trips"],
    "results.labels": ["assign"],
    "maps.report": ["report"],
    "maps.static": ["plot"],
    "maps.web": ["explore"],
    "readers": ["read_points"],
    "regions": ["find_regions"],
    "results.attached": ["stations"],
    "planning.zones": ["make_zones"],
    "planning.evaluation": ["evaluate"],
}


def __getattr__(name: str) -> Any:
    if name == "cluster":
        return importlib.import_module("geogrid.cluster")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"geogrid.{module}"), name)
    raise AttributeError(f"module 'geogrid' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(["cluster", *(name for names in _HOMES.values() for name in names)])


if not TYPE_CHECKING:  # Type checkers cannot read a computed list, and use the imports above.
    __all__ = __dir__()
