"""The options that most jobs take: how to read the input, a window of time, and the weight."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

from geogrid.options.kinds import AreaColumn, Box, Choice, Column, Count, Crs, Items, Roles, Text
from geogrid.options.record import Option, Record

AREA_ID: AreaColumn = Option(
    "Field that names the areas",
    "The column that names the areas. By default, a name or a code that is unique.",
)
MIN_PEOPLE: Count[int | None] = Option(
    "Fewest people", "For privacy, leave out a row if over 95% of it comes from fewer people."
)


class ReadOptions(Record, is_shared=True):
    """How to read an input."""

    crs: Crs = Option("CRS of the input", "The input's CRS, such as EPSG:3067, if it has none.")
    columns: Roles[str | Sequence[str]] = Option(
        "Fields by role",
        "Columns by role, as in lon=X,lat=Y; or with no header, their order, as in lat,lon,time."
        " The roles are lon, lat, wkt, time, date, end, user, device, accuracy and outlier; and"
        " latlon or lonlat for a column with both coordinates. A table of rides has end_lon and"
        " end_lat too. none switches a role off.",
    )
    bbox: Box = Option("Only this extent", "Keep only the rows in this box, in WGS84 degrees.")
    layer: Text = Option(
        "Layer or band",
        "The layer, sheet or band to read. In a folder or a zip, the files' name or a pattern such"
        " as *-street.csv; a lone * pools files that have different columns.",
    )
    encoding: Text = Option(
        "Encoding", "The encoding of text that is not UTF-8, UTF-16 or cp1252, such as cp1251."
    )
    decimal: Choice[Literal[".", ","] | None] = Option(
        "Decimal mark", "The decimal mark, where a count such as 1.234 could be read both ways."
    )
    missing: Items[float | Sequence[float | str]] = Option(
        "Codes for no value",
        "Codes that mean no value, such as -99997,X. Jobs skip rows with one as their weight.",
    )
    date_order: Choice[Literal["dmy", "mdy", "ymd"] | None] = Option(
        "Order of dates", "The order of dates such as 03/04/2021, if the column does not show it."
    )
    input_timezone: Text = Option(
        "Time zone of the input",
        "The zone of times that have none: a name such as UTC, or local for that at each position.",
    )


class WindowOptions(Record, is_shared=True):
    """Which local times to look at."""

    hours: Items[tuple[float, float]] = Option(
        "Only these hours", "Only these local hours, such as 17-19 or 22-6."
    )
    weekdays: Items[Sequence[str | int]] = Option(
        "Only these weekdays", "Only these days, such as mon-fri or sat,sun."
    )
    dates: Items[tuple[str | date, str | date]] = Option(
        "Only these dates", "Only these dates, such as 2024-01-01..2024-06-30."
    )
    timezone: Text = Option(
        "Time zone of local hours",
        "The zone of local hours, such as Europe/Helsinki. By default, that at each position.",
    )


class AssignOptions(ReadOptions):
    """The options of `assign`."""

    id_column: AreaColumn = AREA_ID


class InputOptions(WindowOptions, ReadOptions):
    """The options of every job that opens an input."""


class WeightedOptions(InputOptions, is_shared=True):
    """The options of every job that weighs its input."""

    weight: Column = Option(
        "Weight field",
        "What each row counts for: a column; hours, for the time spent in a trace; or none, to"
        " count rows. auto takes a population column, or else a trace's hours, or else none.",
        default="auto",
        parse=lambda name, _: "none" if name is None else name,
    )
