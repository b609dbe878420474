"""The options that all the jobs' commands share, and how the commands spell every option."""

import shlex

from geogrid.options.kinds import FileOut, LayerOut, LayersOut, Switch, Text
from geogrid.options.record import Option, Record

PAGES = ".html", ".htm"
PICTURES = ".png", ".pdf", ".svg", ".jpg", ".jpeg"
_NOT_FLAGS = {
    "n_zones": "--zones",
    "find_regions": "`geogrid regions`",
    "grid_cells": "`geogrid cells`",
    "plan_coverage": "`geogrid coverage`",
}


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
