"""The jobs and their parameters, as plain data. Each is named for an option of the command."""

from __future__ import annotations

from typing import NamedTuple


class Parameter(NamedTuple):
    """``detail`` lists the choices, or names the layer of a field or the formats of a file."""

    flag: str
    kind: str
    label: str
    help: str
    detail: tuple[str, ...] = ()
    is_advanced: bool = False
    is_required: bool = False

    @property
    def name(self) -> str:
        """As Processing spells it."""
        return self.flag.upper().replace("-", "_")


class Job(NamedTuple):
    """A command, and the name of its result's layer."""

    command: str
    layer: str
    label: str
    help: str
    own: tuple[Parameter, ...]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """Its own, and then those that all share."""
        shared = (p for p in _SHARED if p.flag != "labels" or self.command != "flows")
        return (*self.own, *shared)


def _advanced(*parameters: Parameter) -> tuple[Parameter, ...]:
    return tuple(parameter._replace(is_advanced=True) for parameter in parameters)


# fmt: off
_P = Parameter
_TABLES = ("csv", "xlsx", "parquet")
_WEIGHT = (
    _P("weight", "number field", "Weight field", "What each feature counts for. By default it is a field named as the population, or the hours of a trace.", ("INPUT",)),
    _P("count-rows", "switch", "Count each feature as 1", "Ignore any population field, and the hours of a trace.", is_advanced=True),
)
_SUM = _P("sum", "number fields", "Other fields to total", "Each gets its total in every polygon.", ("INPUT",))
_CAPACITY = _P("capacity", "number", "Capacity of a station", "The most people that one station serves.")
_BOUNDARY = _P("boundary", "polygons", "Boundary", "Only the people and the ground inside count.")
_SPREAD = _P("spread", "distance", "Spread points over a radius", "So that a border can divide a heavy point.", is_advanced=True)
_SITES = _P("sites", "points", "Existing stations", "They stay put. A field named capacity or range gives each its own.")
_SITE_COLUMNS = _P("site-columns", "text", "Fields of sites by role", "Where they are not found by name, such as range=R,capacity=none,status=S.", is_advanced=True)
_STATIONS = _P("stations", "layer out", "Stations", "The stations as points.")
_BEYOND = _P("range", "distance", "Count the people beyond", "Those farther than this from their station.")
_AREAS = _P("areas", "polygons or table", "Areas", "Any polygons, or a result of geogrid.", is_required=True)
_AREA_ID = _P("id-column", "field", "Field that names the areas", "By default it is a name or a code that is unique.", ("AREAS",))
_MIN_PEOPLE = _P("min-people", "count", "Fewest people", "Leave out what fewer people made.")
_SHARED = (
    *_advanced(
        _P("hours", "text", "Only these hours", "In local time, such as 17-19 or 22-6."),
        _P("weekdays", "text", "Only these weekdays", "Such as mon-fri or sat,sun."),
        _P("dates", "text", "Only these dates", "Such as 2024-01-01..2024-06-30."),
        _P("timezone", "text", "Time zone of local hours", "Such as Europe/Helsinki. By default it is that at each position."),
        _P("input-timezone", "text", "Time zone of the input", "For times that have none: UTC, local, or a name."),
        _P("columns", "text", "Fields by role", "Where they are not found by name, such as time=when,user=who."),
        _P("layer", "text", "Layer or band", "The layer or sheet of a file that has several, or the band of a raster."),
        _P("encoding", "text", "Encoding", "Of a text file, such as cp1251."),
        _P("decimal", "choice", "Decimal mark", "For a text file in which 1.234 is ambiguous.", (".", ",")),
        _P("missing", "text", "Codes for no value", "Such as -99997, or several with commas between them."),
        _P("date-order", "choice", "Order of dates", "For dates such as 03/04/2021.", ("dmy", "mdy", "ymd")),
        _P("crs", "crs", "CRS of the input", "For a file that does not say."),
        _P("bbox", "extent", "Only this extent", "The input outside is left out."),
        _P("title", "text", "Title", "Of the map and the report."),
        _P("tiles", "text", "Background of the web map", "A name such as OpenTopoMap, a URL, or none."),
        _P("no-points", "switch", "Leave the input out of the map", "The map then shows the result alone."),
    ),
    _P("labels", "layer out", "Labelled input", "The input, with the id of the polygon that holds each feature."),
    _P("map", "file out", "Map", "A web page, or a picture.", ("html", "png", "pdf", "svg")),
    _P("summary", "file out", "Summary", "The facts of the run.", ("json",)),
)

JOBS = (
    Job("regions", "regions", "Activity regions", "Finds where points concentrate, each region at the scale of its own points. No parameter is needed.", (
        _P("cell-size", "distance", "Cell size", "Fixes one scale: 25 m for buildings, 5 km for towns."),
        _P("levels", "switch", "Regions at every level", "From towns to venues, each inside its parent."),
        _P("area", "km2", "Hot spots: area in km²", "Only this much of the densest ground."),
        _P("share", "percent", "Hot spots: share in %", "Only the densest ground that holds this much of the weight."),
        *_WEIGHT,
        _MIN_PEOPLE,
        *_advanced(
            _P("min-points", "count", "Fewest points", "Leave out regions with fewer."),
            _P("min-weight", "number", "Least weight", "Leave out regions with less."),
            _P("method", "choice", "Method", "The other two are as published.", ("ndgc", "ndgc-classic", "grid-growing")),
            _P("divisions", "count", "Divisions", "Published methods: the parts of each axis."),
            _P("distance", "number", "Neighbour distance", "ndgc-classic: as a fraction of the extent."),
            _P("noise-density", "number", "Noise density", "ndgc-classic: lone cells below this are noise."),
            _P("n-seeds", "count", "Seeds", "grid-growing: their number."),
            _P("seeding", "choice", "Seeding", "grid-growing: where the seeds go.", ("densest", "random", "uniform")),
            _P("random-state", "count", "Random state", "grid-growing: the seed of random seeding."),
        ),
    )),
    Job("zones", "zones", "Zones of equal population", "Balanced clustering: cuts points, polygons or a raster into zones of equal size, with a station in each. Give a number of zones, a capacity, existing stations or an earlier plan.", (
        _P("zones", "count", "Number of zones", "Those of existing stations included."),
        _CAPACITY,
        _P("method", "choice", "Method", "compact zones are convex. connected ones are made of whole features, each in one piece.", ("compact", "connected", "grid")),
        _P("tolerance", "percent", "Tolerance in %", "How far a zone may be from the mean. For connected zones it is 1 by default."),
        *_WEIGHT,
        _SITES,
        _SITE_COLUMNS,
        _BOUNDARY,
        _P("within", "polygons", "Borders to keep within", "No zone crosses these polygons' borders."),
        _P("previous", "polygons or table", "Earlier plan", "Polygons, or a table of unit ids and zone ids. Its ids are kept, and as few people as can be change zones."),
        _SUM,
        *_advanced(
            _P("id-column", "text", "Field that names those polygons", "Of the borders to keep within, or else of the earlier plan."),
            _BEYOND,
            _SPREAD,
            _P("divisions", "count", "Divisions", "grid: the number of rows and of columns."),
        ),
        _STATIONS,
    )),
    Job("coverage", "coverage", "Coverage", "Places the fewest stations of a limited range that serve a share of the people, or those that help most. Range is a straight line, with no terrain. Existing stations alone give today's coverage.", (
        _P("range", "distance", "Range of a station", "How far it reaches."),
        _P("target", "percent", "Share to serve in %", "With no share and no number, everyone is served."),
        _P("add", "count", "Stations to add", "Those that serve the most."),
        _P("close", "count", "Stations to close", "The existing ones that are missed least."),
        _SITES,
        _SITE_COLUMNS,
        _P("candidates", "any layer", "Candidate sites", "By default, new stations stand wherever people live."),
        _CAPACITY,
        *_WEIGHT,
        _BOUNDARY,
        _SUM,
        _SPREAD,
        _STATIONS,
        _P("curve", "file out", "Curve", "People served by the number of stations.", ("png", "pdf", *_TABLES)),
    )),
    Job("evaluate", "zones", "Evaluate a plan", "Gives the population, balance, distances, parts and compactness of any polygons.", (
        _AREAS._replace(help="Any polygons, or a table of unit ids and zone ids."), _AREA_ID, *_WEIGHT, _BEYOND, _SUM,
    )),
    Job("habits", "places", "Location habits", "Finds each person's stays and places in a trace, home and work among them. The result shows where people live: guard it as you would addresses.", (
        _P("radius", "distance", "Radius of a stay", "100 m by default."),
        _P("min-duration", "minutes", "Shortest stay in minutes", "5 by default."),
        _P("max-gap", "hours", "Longest silence in hours", "The most that a stay can span: 24 by default."),
        _P("place-radius", "distance", "Radius of a place", "150 m by default."),
        _P("stays", "layer out", "Stays", "The stays as points."),
        _P("trips", "file out", "Trips", "A table with a row for each trip.", _TABLES),
        _P("report", "file out", "Report", "A page with the map and each person's main places.", ("html",)),
    )),
    Job("flows", "flows", "Flows between areas", "Counts the trips of a trace, or of stays, between any areas; and the people in each area by the hour.", (
        _AREAS, _AREA_ID, _MIN_PEOPLE,
        _P("presence", "file out", "Presence", "People in each area by weekday and hour.", _TABLES),
    )),
    Job("cells", "cells", "Grid cells", "Counts the input in square cells or in H3 hexagons. Give a size or a resolution.", (
        _P("cell-size", "distance", "Cell size", "The side of a square."),
        _P("h3", "count", "H3 resolution", "From 0 to 15. At 8, a hexagon has about 0.7 km²."),
        _P("grid-crs", "crs", "CRS of the grid", "Such as a national one. By default the grid is equal-area."),
        *_WEIGHT,
        _MIN_PEOPLE,
    )),
)
