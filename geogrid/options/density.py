"""The options of regions and cells."""

from functools import partial
from typing import Annotated, Any, Literal

from geogrid.base.errors import InputError, positive_number
from geogrid.base.limits import MAX_CELLS
from geogrid.options.habits import NameOptions, StayRule
from geogrid.options.kinds import Area, Choice, Count, Crs, Length, Number, Share, Switch, up_to
from geogrid.options.record import Option, OptionKind
from geogrid.options.shared import MIN_PEOPLE, WeightedOptions

_NDGC, _CLASSIC, _GROWING = ("ndgc",), ("ndgc-classic",), ("grid-growing",)
_zero_or_more = partial(positive_number, or_zero=True)


def _divisions(value: Any, keyword: str) -> Any:
    """Split text. The methods check the numbers."""
    if not isinstance(value, str):
        return value
    parts = [int(part) if part.strip().isdecimal() else part for part in value.split(",")]
    return parts[0] if len(parts) == 1 else parts


_Parts = int | tuple[int, int] | None
_Divisions = Annotated[Option[_Parts, _Parts], OptionKind("count", "N[,N]", "int", _divisions)]


class RegionOptions(StayRule, NameOptions, WeightedOptions):
    """The options of `find_regions`."""

    cell_size: Length[float | None] = Option(
        "Cell size",
        "One fixed scale: 25m for buildings, 5km for towns. By default it follows the points.",
        methods=_NDGC,
    )
    levels: Switch = Option(
        "Regions at every level",
        "Give regions at a series of scales, from provinces to venues, each inside its parent.",
        methods=_NDGC,
        excludes=("cell_size", "area", "share"),
    )
    area: Area[float | None] = Option(
        "Hot spots: area in km²",
        "Hot spots: only this much of the densest ground, such as 4km2. Of a trace: a home range.",
        methods=_NDGC,
        excludes=("share",),
    )
    share: Share[float | None] = Option(
        "Hot spots: share in %",
        "Hot spots: only the densest ground that holds this share of the weight, such as 50%. Of a"
        " trace: the home range that holds about this share of other days.",
        methods=_NDGC,
    )
    min_people: Count[int | None] = MIN_PEOPLE
    min_points: Count[int | None] = Option(
        "Fewest points",
        "Leave out regions with fewer points. By default, a hot spot of events holds 5 or more;"
        " 1 gives single addresses.",
        parse=up_to(2**53, 0),
        is_advanced=True,
    )
    min_weight: Number[float] = Option(
        "Least weight",
        "Leave out regions with less weight.",
        default=0.0,
        parse=_zero_or_more,
        is_advanced=True,
    )
    method: Choice[Literal["ndgc", "ndgc-classic", "grid-growing"]] = Option(
        "Method",
        "ndgc needs no parameter. The other two are as published.",
        "ndgc",
        is_advanced=True,
    )
    divisions: _Divisions = Option(
        "Divisions",
        "The number of equal parts of each axis. grid-growing takes two numbers too.",
        methods=_CLASSIC + _GROWING,
    )
    distance: Number[float | None] = Option(
        "Neighbour distance",
        "Cells nearer than this fraction of the extent are neighbours.",
        methods=_CLASSIC,
    )
    noise_density: Number[float | None] = Option(
        "Noise density", "Lone cells below this are noise.", parse=_zero_or_more, methods=_CLASSIC
    )
    n_seeds: Count[int | None] = Option(
        "Seeds", "The number of seed cells.", parse=up_to(MAX_CELLS), methods=_GROWING
    )
    seeding: Choice[Literal["densest", "random", "uniform"] | None] = Option(
        "Seeding", "Where the seeds go. By default, in the densest cells.", methods=_GROWING
    )
    random_state: Count[int | None] = Option(
        "Random state",
        "The seed of random seeding.",
        parse=up_to(2**53, 0),
        methods=_GROWING,
        needs=("seeding:random",),
    )


class CellOptions(WeightedOptions):
    """The options of `grid_cells`."""

    cell_size: Length[float | None] = Option("Cell size", "The side of a square, such as 250m.")
    h3: Count[int | None] = Option(
        "H3 resolution",
        "H3 hexagons of this resolution, from 0 to 15. At 8, one has about 0.7 km².",
        parse=up_to(15, 0),
        excludes=("cell_size", "grid_crs"),
    )
    grid_crs: Crs = Option(
        "CRS of the grid",
        "A projected CRS, such as a national one, at whose origin the squares start. By default"
        " they lie in a fixed equal-area projection for that part of the world.",
    )
    min_people: Count[int | None] = MIN_PEOPLE

    def check(self) -> None:
        if self.cell_size is None and self.h3 is None:
            advice = "Give {cell_size:250m} or {h3:8}."
            raise InputError("The size of the cells is missing.", advice)
