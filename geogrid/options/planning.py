"""The options of zones, coverage and the evaluation of a plan."""

from dataclasses import replace
from typing import Literal

from geogrid.base.errors import InputError, whole_number
from geogrid.base.limits import MAX_EVEN_DIVISIONS, MAX_ZONES
from geogrid.base.units import fraction
from geogrid.options import kinds
from geogrid.options.kinds import Choice, Columns, Count, Length, Number, Roles, Share, up_to
from geogrid.options.record import Option
from geogrid.options.shared import AREA_ID, WeightedOptions

_CAPACITY: Number[float | None] = Option(
    "Capacity of a station", "The most people that one station serves."
)
_SITES: kinds.PointFile = Option(
    "Existing stations",
    "Existing stations, which stay put and keep their columns. A column named capacity, or range"
    " for coverage, gives each its own.",
)
_SITE_COLUMNS: Roles[str] = Option(
    "Fields of sites by role",
    "The columns of sites by role, as in capacity=Beds,status=none. The roles are capacity, status,"
    " lon, lat and wkt; and range for coverage.",
    is_advanced=True,
)
_BOUNDARY: kinds.Outline = Option(
    "Boundary", "Only the people and the ground inside count. By default, the people's hull."
)
_SPREAD: Length[float | None] = Option(
    "Spread points over a radius",
    "Spread each point's people over this radius, so that a border can divide them.",
    is_advanced=True,
)
_BEYOND: Length[float | None] = Option(
    "Count the people beyond",
    "Count those farther than this from their station, as beyond_range.",
    unitless_with="costs",
)
_SUM: Columns = Option("Other fields to total", "Other columns to total in each polygon.")
_COSTS: kinds.TableFile = Option(
    "Table of costs",
    "A table that replaces the straight line, such as travel times: from_id (a person's or a unit's"
    " id), to_id (a site's id) and a cost in any unit. A pair that is absent is out of reach, and"
    " {range} is a number in that unit.",
)
_COST_COLUMNS: Roles[str] = Option(
    "Fields of the costs by role",
    "The columns of {costs} by role, as in from=home,to=school,cost=minutes.",
    needs=("costs",),
    is_advanced=True,
)
_IDS = "the ids that {costs} refers to, in place of id; or two: the input's, and then the sites'."
_NOT_GRID = "compact", "connected"


def _tolerance(value: float | str, keyword: str) -> float:
    # A bare 1 would be 100%, which nobody means.
    if (share := fraction(value, keyword)) >= 1:
        raise InputError(f"takes a value such as 1% or 0.01, not {value!r}.", about=keyword)
    return share


class ZoneOptions(WeightedOptions):
    """The options of `make_zones`."""

    n_zones: Count[int | None] = Option(
        "Number of zones",
        "The number of zones, those of {sites} included. Or let {capacity} set it.",
        parse=up_to(MAX_ZONES),
        excludes=("capacity",),
    )
    capacity: Number[float | None] = _CAPACITY
    method: Choice[Literal["compact", "connected", "grid"]] = Option(
        "Method",
        "compact zones are convex, with short distances. connected ones are made of whole polygons,"
        " pixels or points, each in one piece. grid is the published grid method.",
        default="compact",
    )
    tolerance: Share[float | None] = Option(
        "Tolerance in %",
        "How far a zone may be from the mean. For connected zones and replans, 1% by default.",
        parse=_tolerance,
        methods=_NOT_GRID,
    )
    sites: kinds.PointFile = replace(_SITES, methods=_NOT_GRID, excludes=("previous",))
    site_columns: Roles[str] = replace(_SITE_COLUMNS, needs=("sites",))
    boundary: kinds.Outline = _BOUNDARY
    within: kinds.PolygonFile = Option(
        "Borders to keep within",
        "Polygons whose borders no zone crosses. They get their zones by population.",
    )
    previous: kinds.PlanFile = Option(
        "Earlier plan",
        "An earlier plan: polygons, or a table of unit ids and zone ids. Its ids and colours are"
        " kept, and as few people as possible change zones.",
        methods=_NOT_GRID,
    )
    costs: kinds.TableFile = replace(
        _COSTS,
        methods=("compact",),
        needs=("sites",),
        excludes=("n_zones", "within", "previous", "spread"),
    )
    cost_columns: Roles[str] = _COST_COLUMNS
    id_column: kinds.Text = Option(
        "Field with the ids",
        "The column that names the polygons of {within}, or else those of {previous}. Or that with "
        + _IDS,
        needs=("within", "previous", "costs"),
        is_advanced=True,
    )
    sum: Columns = _SUM
    spread: Length[float | None] = replace(_SPREAD, methods=("compact", "grid"))
    range: Length[float | None] = replace(_BEYOND, is_advanced=True)
    divisions: Count[int | None] = Option(
        "Divisions",
        "The number of rows and of columns.",
        parse=up_to(MAX_EVEN_DIVISIONS),
        methods=("grid",),
        is_advanced=True,
    )

    def check(self) -> None:
        if self.given().keys().isdisjoint({"n_zones", "capacity", "sites", "previous"}):
            advice = "Give {n_zones}, {capacity} or {sites}."
            raise InputError("The number of zones is missing.", advice)


class EvaluateOptions(WeightedOptions):
    """The options of `evaluate`."""

    costs: kinds.TableFile = _COSTS
    cost_columns: Roles[str] = _COST_COLUMNS
    id_column: kinds.AreaColumn = replace(AREA_ID, help=f"{AREA_ID.help} Also that with {_IDS}")
    range: Length[float | None] = _BEYOND
    sum: Columns = _SUM


class StationOptions(WeightedOptions):
    """What `plan_coverage` and `coverage_curve` share: the stations, and whom they serve."""

    range: Length[float | None] = Option(
        "Range of a station", "How far a station reaches, such as 15km.", unitless_with="costs"
    )
    sites: kinds.PointFile = _SITES
    candidates: kinds.LayerFile = Option(
        "Candidate sites", "Where new stations may stand. By default, wherever people live."
    )
    site_columns: Roles[str] = replace(_SITE_COLUMNS, needs=("sites", "candidates"))
    capacity: Number[float | None] = _CAPACITY
    costs: kinds.TableFile = replace(_COSTS, excludes=("spread",))
    cost_columns: Roles[str] = _COST_COLUMNS
    id_column: kinds.Text = Option(
        "Field with the ids", f"The column with {_IDS}", needs=("costs",), is_advanced=True
    )
    boundary: kinds.Outline = _BOUNDARY
    spread: Length[float | None] = _SPREAD


class CoverageOptions(StationOptions):
    """The options of `plan_coverage`."""

    target: Share[float | None] = Option(
        "Share to serve in %",
        "Find the fewest stations that serve this share, such as 95%. With no share and no number,"
        " everyone is served; but {sites} alone give their coverage as it is.",
        excludes=("add", "close"),
    )
    add: Count[int | None] = Option(
        "Stations to add",
        "Add this many stations, where they serve the most.",
        parse=up_to(MAX_ZONES, 0),
        excludes=("close",),
    )
    close: Count[int | None] = Option(
        "Stations to close",
        "Close this many of {sites}: those that are missed least.",
        parse=up_to(MAX_ZONES, 0),
        needs=("sites",),
        excludes=("candidates",),
    )
    sum: Columns = _SUM

    @property
    def must_add(self) -> bool:
        """Whether the plan needs new stations: there are no sites, or there are candidates."""
        return self.sites is None or self.candidates is not None

    def check(self) -> None:
        if self.add is not None and self.must_add:
            whole_number(self.add, "add", MAX_ZONES)


class CurveOptions(StationOptions):
    """The options of `coverage_curve`."""

    target: Share[float] = Option("Share", "The share at which the curve ends.", default=1.0)
    add: Count[int] = Option(
        "Stations", "The most new stations.", default=MAX_ZONES, parse=up_to(MAX_ZONES)
    )


PlanOptions = ZoneOptions | EvaluateOptions | StationOptions
