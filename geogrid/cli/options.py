"""The options that commands share, each defined once."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer


def option(text: str, metavar: str | None = None, *names: str) -> Any:
    """An option with its help. It is named after its parameter unless names are given."""
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


Weight = Annotated[
    str,
    option(
        "A column of weights, or none to count rows. By default, one named as the population.",
        "COLUMN|none",
    ),
]


@dataclass
class Input:
    """What to read, and how."""

    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...", help="Files, folders, or - for standard input.", show_default=False
        ),
    ]
    crs: Annotated[str | None, option("The input's CRS, such as EPSG:3067.", "CRS", "--crs")] = None
    columns: Annotated[
        str | None,
        option(
            "Columns by role, as lon=X,lat=Y,time=T,user=U; with no header, their order.", "LIST"
        ),
    ] = None
    bbox: Annotated[str | None, option("Keep only this box, in WGS84 degrees.", "W,S,E,N")] = None
    layer: Annotated[str | None, option("The layer, sheet or band to read.", "NAME")] = None
    encoding: Annotated[str | None, option("The encoding of text, such as cp1251.", "NAME")] = None
    decimal: Annotated[str | None, option("The decimal mark, where 1.234 is ambiguous.", ".|,")] = (
        None
    )
    date_order: Annotated[
        str | None, option("The order of dates such as 03/04/2021.", "dmy|mdy|ymd")
    ] = None
    input_timezone: Annotated[
        str | None, option("The zone of times that have none, or local.", "NAME")
    ] = None


@dataclass
class Output:
    """What to write, and how."""

    output: Annotated[
        Path | None,
        option(
            "The result: .geojson .gpkg .parquet .fgb .shp or .csv. By default, GeoJSON to stdout.",
            "FILE",
            "-o",
            "--output",
        ),
    ] = None
    map: Annotated[Path | None, option("A map: .html, or a picture: .png .svg .pdf.", "FILE")] = (
        None
    )
    labels: Annotated[
        Path | None, option("The input's rows, each with its polygon's id.", "FILE")
    ] = None
    tiles: Annotated[
        str | None, option("The map's background: an xyzservices name, a URL or none.", "NAME")
    ] = None
    dst_crs: Annotated[str | None, option("The CRS of the files written.", "CRS")] = None
    no_style: Annotated[bool, option("Write no QGIS style.", None, "--no-style")] = False
    overwrite: Annotated[bool, option("Replace outputs that exist.", None, "--overwrite")] = False


@dataclass
class Work:
    """Where the work is done, and how much is said of it."""

    dask: Annotated[
        bool, option("Work in partitions, on Parquet or CSV too large for memory.", None, "--dask")
    ] = False
    scheduler: Annotated[
        str | None, option("Work in partitions on this Dask cluster.", "ADDRESS")
    ] = None
    quiet: Annotated[bool, option("Print no summary and no progress.", None, "-q", "--quiet")] = (
        False
    )
