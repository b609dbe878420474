"""Activity regions, equal-population zones and location habits from points."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from geogrid import cluster
    from geogrid.base.errors import GeogridWarning, InputError, ResultError
    from geogrid.cells import grid_cells
    from geogrid.export import write
    from geogrid.habits.areas import flows, presence
    from geogrid.habits.places import find_places
    from geogrid.habits.stays import find_stays
    from geogrid.habits.tables import mobility, trips, weekly_hours
    from geogrid.maps.report import report
    from geogrid.maps.static import plot
    from geogrid.maps.web import explore
    from geogrid.planning.coverage import coverage_curve, plan_coverage
    from geogrid.planning.evaluation import evaluate
    from geogrid.planning.zones import make_zones
    from geogrid.readers import read_points
    from geogrid.regions import find_regions
    from geogrid.results.labels import assign
    from geogrid.results.stations import stations

__version__ = "0.2.0"

__all__ = [
    "GeogridWarning",
    "InputError",
    "ResultError",
    "assign",
    "cluster",
    "coverage_curve",
    "evaluate",
    "explore",
    "find_places",
    "find_regions",
    "find_stays",
    "flows",
    "grid_cells",
    "make_zones",
    "mobility",
    "plan_coverage",
    "plot",
    "presence",
    "read_points",
    "report",
    "stations",
    "trips",
    "weekly_hours",
    "write",
]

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
    "results.labels": ["assign"],
    "maps.report": ["report"],
    "maps.static": ["plot"],
    "maps.web": ["explore"],
    "readers": ["read_points"],
    "regions": ["find_regions"],
    "results.stations": ["stations"],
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
    return __all__
