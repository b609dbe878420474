"""The options that commands share, each defined once."""

import re
import shlex
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

_NOT_FLAGS = {
    "n_zones": "--zones",
    "find_regions": "`geogrid regions`",
    "grid_cells": "`geogrid cells`",
    "plan_coverage": "`geogrid coverage`",
}


def as_flag(keyword: str, value: object) -> str:
    """Spell an option as the command takes it."""
    flag = _NOT_FLAGS.get(keyword, "--" + keyword.replace("_", "-"))
    return flag if value is None else f"{flag} {shlex.quote(str(value))}"


def given(options: Any, *others: str) -> Any:
    """A group's options as keywords. Those that were not given take the library's defaults."""
    return {k: v for k, v in asdict(options).items() if v is not None and k not in others}


def number(text: str, metavar: str, *names: str) -> Any:
    """An option that takes a number, which may have thousands separators, as in 50,000."""
    return typer.Option(*names, help=text, metavar=metavar, show_default=False, parser=_number)


def _number(text: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2}([,'’ \xa0\u202f]\d{3})+(\.\d*)?", text):
        text = re.sub(r"[^\d.]", "", text)
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a number such as 1500, 1,500 or 1.5.") from None


def option(text: str, metavar: str | None = None, *names: str) -> Any:
    """An option with its help. It is named after its parameter unless names are given."""
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


Text = str | None
Weight = Annotated[
    Text,
    option("A column; hours, for a trace; or none to count rows. Default: population.", "COLUMN"),
]


@dataclass
class InputOptions:
    """What to read, and how."""

    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...", help="Files, folders, or - for standard input.", show_default=False
        ),
    ]
    crs: Annotated[Text, option("The input's CRS, such as EPSG:3067.", "CRS", "--crs")]
    columns: Annotated[
        Text,
        option(
            "Columns by role, as lon=X,lat=Y,time=T,accuracy=none; with no header, their order.",
            "LIST",
        ),
    ]
    bbox: Annotated[Text, option("Keep only this box, in WGS84 degrees.", "W,S,E,N")]
    layer: Annotated[Text, option("The layer, sheet or band to read.", "NAME")]
    encoding: Annotated[Text, option("The encoding of text, such as cp1251.", "NAME")]
    decimal: Annotated[Text, option("The decimal mark, where 1.234 is ambiguous.", ".|,")]
    missing: Annotated[Text, option("Codes that mean no value, such as -99997.", "CODE[,CODE]")]
    date_order: Annotated[Text, option("The order of dates such as 03/04/2021.", "dmy|mdy|ymd")]
    input_timezone: Annotated[Text, option("The zone of times that have none, or local.", "NAME")]


@dataclass
class TimeOptions:
    """Which times to look at."""

    hours: Annotated[Text, option("Only these local hours, such as 17-19 or 22-6.", "RANGE")]
    weekdays: Annotated[Text, option("Only these days, such as mon-fri.", "DAYS")]
    dates: Annotated[Text, option("Only these dates, such as 2024-01-01..2024-06-30.", "RANGE")]
    timezone: Annotated[Text, option("The zone for local hours. By default, each place's.", "NAME")]


@dataclass
class OutputOptions:
    """What to write, and how."""

    output: Annotated[
        list[Path] | None,
        option(
            "The result: .geojson .gpkg .parquet .fgb .shp .csv .xlsx. Repeat for more files."
            " By default, to stdout.",
            "FILE",
            "-o",
            "--output",
        ),
    ]
    map: Annotated[Path | None, option("A map: .html, or a picture: .png .svg .pdf.", "FILE")]
    labels: Annotated[Path | None, option("The input's rows, each with its polygon's id.", "FILE")]
    tiles: Annotated[
        Text, option("The map's background: an xyzservices name, a URL or none.", "NAME")
    ]
    summary: Annotated[Path | None, option("The facts of the run, as JSON.", "FILE.json")]
    title: Annotated[Text, option("The title of maps and reports.", "TEXT")]
    no_points: Annotated[bool, option("Leave the input out of the map.", None, "--no-points")]
    dst_crs: Annotated[Text, option("The CRS of the files written.", "CRS")]
    no_style: Annotated[bool, option("Write no QGIS style.", None, "--no-style")]
    overwrite: Annotated[bool, option("Replace outputs that exist.", None, "--overwrite")]


@dataclass
class RunOptions:
    """Where the work is done, and how much is printed."""

    dask: Annotated[
        bool, option("Work in partitions, on Parquet or CSV too large for memory.", None, "--dask")
    ]
    scheduler: Annotated[Text, option("Work in partitions on this Dask cluster.", "ADDRESS")]
    quiet: Annotated[bool, option("Print no summary and no progress.", None, "-q", "--quiet")]
