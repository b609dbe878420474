"""The kinds of option: the type that a user gives, the type that a job gets, and the parsing."""

from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from geogrid.base.errors import positive_number, whole_number
from geogrid.base.units import fraction, metres, seconds, square_metres
from geogrid.options.record import Option, OptionKind

if TYPE_CHECKING:
    from pyproj import CRS
    from shapely import Geometry

    from geogrid.readers import Source

T = TypeVar("T")
Unparsed = Option[T, T]
Quantity = Option[float | str | None, T]


def up_to(most: int, least: int = 1) -> Callable[[Any, str], int]:
    """The parser of a count with limits."""
    return partial(whole_number, most=most, least=least)


# A kind with a parameter takes the parsed type, which includes None unless there is a default.
Count = Annotated[Unparsed[T], OptionKind("count", "N", "int", up_to(2**31))]
Number = Annotated[Unparsed[T], OptionKind("number", "NUMBER", "float", positive_number)]
Length = Annotated[Quantity[T], OptionKind("distance", "LENGTH", "float (metres) or str", metres)]
Area = Annotated[Quantity[T], OptionKind("km2", "AREA", "float (m²) or str", square_metres)]
Share = Annotated[Quantity[T], OptionKind("percent", "SHARE", "float (0 to 1) or str", fraction)]
_DURATION = "DURATION", "float (seconds), str or timedelta", seconds
Minutes = Annotated[Option[float | str | timedelta, float], OptionKind("minutes", *_DURATION)]
Hours = Annotated[Option[float | str | timedelta, float], OptionKind("hours", *_DURATION)]
Switch = Annotated[Unparsed[bool], OptionKind("switch", "", "bool", lambda v, _: bool(v), False)]
Choice = Annotated[Unparsed[T], OptionKind("choice")]

# These are parsed where they are used, which takes the input or a GIS library.
Text = Annotated[Unparsed[str | None], OptionKind()]
Items = Annotated[Unparsed[T | str | None], OptionKind("text", "LIST", "str or sequence")]
Roles = Annotated[Unparsed[T | Mapping[str, str] | None], OptionKind("text", "LIST", "str or dict")]
Crs = Annotated[Unparsed["CRS | str | int | None"], OptionKind("crs", "CRS", "CRS, str or int")]
Box = Annotated[
    Unparsed[str | Sequence[float] | None], OptionKind("extent", "W,S,E,N", "str or sequence")
]
_Names = Unparsed[str | Sequence[str] | None]
Column = Annotated[Option[str | None, str], OptionKind("number field", "COLUMN", "str or None")]
Columns = Annotated[_Names, OptionKind("number fields", "COLUMN", "str or list", is_list=True)]
AreaColumn = Annotated[Unparsed[str | None], OptionKind("field")]

# Files to read. The command knows them by their metavar, and never writes over one.
FILE = "FILE"
_Source = Unparsed["Source | None"]
PointFile = Annotated[_Source, OptionKind("points", FILE, "path or frame")]
PolygonFile = Annotated[_Source, OptionKind("polygons", FILE, "path or frame")]
LayerFile = Annotated[_Source, OptionKind("any layer", FILE, "path or frame")]
PlanFile = Annotated[_Source, OptionKind("polygons or table", FILE, "path or frame")]
TableFile = Annotated[_Source, OptionKind("table", FILE, "path or DataFrame")]
Outline = Annotated[
    Unparsed["Source | Geometry | None"], OptionKind("polygons", FILE, "path, frame or geometry")
]

# Files to write.
LayerOut = Annotated[Unparsed[Path | None], OptionKind("layer out", FILE)]
LayersOut = Annotated[Unparsed[list[Path] | None], OptionKind("layer out", FILE, is_list=True)]
FileOut = Annotated[Unparsed[Path | None], OptionKind("file out", FILE)]
