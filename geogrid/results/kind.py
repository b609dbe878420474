"""What a kind of result is: how it is recognised, written, styled and mapped."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import geopandas as gpd
import pandas as pd
from numpy.typing import ArrayLike

from geogrid.results import palette


class Column(NamedTuple):
    """A column's label, unit and factor in a tooltip, and its name in a shapefile.

    A column with no label is in no map. A ``clock`` holds text such as 08:15.
    """

    label: str = ""
    unit: str = ""
    scale: float = 1.0
    short: str = ""
    clock: bool = False


class Paint(NamedTuple):
    """How shapes are drawn. With no ``outline``, it has the colour of the fill.

    Shapes that are too small to see grow to ``least_pixels``, from the last class to the first,
    in the colour of their fill; but only the first ``most_enlarged``, lest they cover the map.
    Those that ``tile`` the ground have their labels inside, and the input's points on top.
    """

    opacity: float
    width: float
    outline: str | None = None
    least_pixels: tuple[float, float] | None = None
    tile: bool = False
    marker: str = "circle"
    most_enlarged: int | None = None
    marker_size: float = 3.2


class Mark(NamedTuple):
    """A symbol on some rows: ``at`` two columns of degrees, or else at the row's centroid."""

    symbol: str
    label: str
    layer: str
    rows: Callable[[pd.DataFrame], ArrayLike]
    at: tuple[str, ...] = ()


class Kind(NamedTuple):
    """A kind of result.

    It is recognised by its ``required`` columns, of which the first is the id of a polygon.
    ``weight`` is the column that ranks rows, and ``label`` is a QGIS expression. The rows of a
    ``scattered`` result may lie far apart; those of one ``per_person`` overlap between people.
    A fresh result has a layer of another kind ``beside`` it.
    """

    name: str
    required: tuple[str, ...]
    columns: dict[str, Column]
    weight: str
    paint: Paint
    colouring: Callable[[gpd.GeoDataFrame], palette.Colouring]
    label: str = ""
    marks: tuple[Mark, ...] = ()
    geometry: Literal["point", "line", "polygon"] = "polygon"
    scattered: bool = False
    per_person: bool = False
    has_stations: bool = False
    noun: str = ""
    title: str = ""
    beside: "Kind | None" = None

    def restore(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Undo what a file did to the columns: shortened their names, or changed their types."""
        full = {c.short: name for name, c in self.columns.items() if c.short and name not in rows}
        rows = rows.rename(columns=full)
        clocks = [name for name, c in self.columns.items() if c.clock and name in rows]
        return rows.assign(**{name: rows[name].astype("str").str[:5] for name in clocks})
