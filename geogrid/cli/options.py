"""The options that only the commands have, and how the commands spell every option."""

import shlex

from geogrid.options.habits import FlowOptions, PlaceOptions, StayOptions
from geogrid.options.kinds import FileOut, LayerOut, LayersOut, PlanFile, Switch, Text
from geogrid.options.planning import CoverageOptions, EvaluateOptions, ZoneOptions
from geogrid.options.record import Option, Record
from geogrid.options.shared import ReadOptions

PAGES = ".html", ".htm"
PICTURES = ".png", ".pdf", ".svg", ".jpg", ".jpeg"
_TABLES = ".csv", ".xlsx", ".parquet"
_NOT_FLAGS = {
    "n_zones": "--zones",
    "find_regions": "`geogrid regions`",
    "grid_cells": "`geogrid cells`",
    "plan_coverage": "`geogrid coverage`",
}
_STATIONS: LayerOut = Option("Stations", "Write the stations as points.")


def as_flag(keyword: str, value: object = None) -> str:
    """Spell an option as the command takes it."""
    flag = _NOT_FLAGS.get(keyword, "--" + keyword.replace("_", "-"))
    return flag if value is None else f"{flag} {shlex.quote(str(value))}"


class OutputOptions(Record, is_shared=True):
    """What to write, and how."""

    output: LayersOut = Option(
        "Result",
        "The result: .geojson .gpkg .parquet .fgb .shp .csv .xlsx. By default, to standard output.",
    )
    labels: LayerOut = Option(
        "Labelled input", "Every row of the input, with its polygon's id.", excludes=("min_people",)
    )
    map: FileOut = Option("Map", "A web map, or a picture.", suffixes=PAGES + PICTURES)
    summary: FileOut = Option("Summary", "The facts of the run.", suffixes=(".json",))
    title: Text = Option("Title", "The title of maps and reports.", metavar="TEXT")
    tiles: Text = Option(
        "Background of the web map", "The background: a name such as OpenTopoMap, a URL, or none."
    )
    no_points: Switch = Option("Leave the input out of the map", "Map the result alone.")
    dst_crs: Text = Option("CRS of the outputs", "The CRS of the files written.", metavar="CRS")
    no_style: Switch = Option("No style", "Write no QGIS style.")
    overwrite: Switch = Option("Overwrite", "Replace outputs that exist.")


class RunOptions(Record, is_shared=True):
    """Where the work is done, and how much is printed."""

    dask: Switch = Option("Dask", "Work in partitions, on Parquet or CSV too large for memory.")
    scheduler: Text = Option("Scheduler", "Work on this Dask cluster.", metavar="ADDRESS")
    quiet: Switch = Option("Quiet", "Print no summary and no progress.")


class JobOptions(OutputOptions, RunOptions):
    """What every job's command takes beside the job's own options."""


class ZoneCommand(ZoneOptions):
    stations: LayerOut = _STATIONS


class CoverageCommand(CoverageOptions):
    stations: LayerOut = _STATIONS
    curve: FileOut = Option(
        "Curve",
        "Write the people served by each number of stations.",
        suffixes=PICTURES + _TABLES,
        excludes=("close",),
    )


class EvaluateCommand(EvaluateOptions):
    areas: PlanFile = Option(
        "Areas", "The plan: polygons, or a table of unit ids and zone ids.", is_required=True
    )


class HabitCommand(StayOptions, PlaceOptions):
    stays: LayerOut = Option("Stays", "Write the stays as points.")
    trips: FileOut = Option("Trips", "Write a table with a row for each trip.", suffixes=_TABLES)
    report: FileOut = Option("Report", "Write a page of each person's places.", suffixes=PAGES)


class FlowCommand(FlowOptions):
    areas: PlanFile = Option("Areas", "Regions, zones, cells or other polygons.", is_required=True)
    presence: FileOut = Option(
        "Presence", "Write the people in each area by weekday and hour.", suffixes=_TABLES
    )


class InfoCommand(ReadOptions):
    json: Switch = Option("JSON", "Print the same as JSON.")
