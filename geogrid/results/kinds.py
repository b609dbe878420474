"""The kinds of result, and how a frame is recognised as one."""

from collections.abc import Callable

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from geogrid.base.arrays import Floats, significant
from geogrid.base.errors import InputError
from geogrid.results import palette
from geogrid.results.kind import Column, Kind, Mark, Paint

STATION_AT = ("station_lon", "station_lat")
_COUNTS = {"n_points": Column("Points"), "weight": Column("Weight"), "n_people": Column("People")}
_AREA = {"area_km2": Column("Area", " km²")}
_DENSITY = {"density_km2": Column("Density", " per km²", short="dens_km2")}


def _zone_columns(*names: str) -> dict[str, Column]:
    return {name: ZONES.columns[name] for name in names}


def _is_site(zones: pd.DataFrame) -> np.ndarray:
    # Compared as text, since a CSV file gives back "False", which is true.
    existing = zones.get("existing", pd.Series(False, zones.index)).astype("str").str.lower()
    return np.asarray(existing.isin(["true", "1", "1.0"]))


def _has_status(status: str) -> Callable[[pd.DataFrame], ArrayLike]:
    return lambda rows: np.broadcast_to(rows.get("status", "new") == status, len(rows))


ZONES = Kind(
    "zones",
    title="Zones of equal population",
    required=("zone_id", "population"),
    columns={
        "zone_id": Column("Zone"),
        "name": Column("Name"),
        "site_name": Column("Site"),
        "parent": Column("Within"),
        "population": Column("Population"),
        "deviation_pct": Column("From the mean", "%", short="dev_pct"),
        "capacity": Column("Capacity"),
        "utilisation_pct": Column("In use", "%", short="util_pct"),
        **_AREA,
        "station_lon": Column(short="stn_lon"),
        "station_lat": Column(short="stn_lat"),
        "mean_distance_m": Column("Mean distance", " m", short="mean_dst_m"),
        "max_distance_m": Column("Farthest", " m", short="max_dst_m"),
        "mean_cost": Column("Mean cost"),
        "max_cost": Column("Highest cost"),
        "out_of_reach": Column("With no cost", short="no_cost"),
        "beyond_range": Column("Beyond range", short="beyond_rng"),
        "peak_people": Column("At the peak", short="peak_ppl"),
        "peak_weekday": Column(short="peak_wday"),
        "compactness": Column("Compactness", short="compact"),
        "n_units": Column("Units"),
        "moved_in": Column("Moved in"),
        "moved_out": Column("Moved out"),
    },
    weight="population",
    paint=Paint(0.55, 1.4, "#ffffff", tile=True),
    colouring=palette.by_adjacency("zone_id"),
    label="""concat('Zone ', "zone_id", '\\n', format_number("population", 0))""",
    marks=(
        Mark("site", "Existing site", "Existing sites", _is_site, STATION_AT),
        Mark("station", "Station", "Stations", lambda zones: ~_is_site(zones), STATION_AT),
    ),
    has_stations=True,
)
UNSERVED = Kind(
    "unserved",
    title="Unserved people",
    required=("unserved_id", "population"),
    columns={"unserved_id": Column(short="unserv_id"), "population": Column("Unserved people")},
    weight="population",
    paint=Paint(0.8, 0, marker_size=2),
    colouring=lambda spots: palette.graduated(spots, "population", "People"),
    geometry="point",
    noun="unserved spot",
)
COVERAGE = Kind(
    "coverage",
    title="Coverage of stations",
    required=("zone_id", "population", "sole_population"),
    columns={
        "zone_id": Column("Station"),
        **_zone_columns("name", "site_name"),
        "status": Column("Status"),
        "population": Column("Serves"),
        "sole_population": Column("Only it reaches", short="sole_pop"),
        "range_m": Column("Range", " m"),
        "cost_range": Column("Range"),
        **_zone_columns("capacity", "utilisation_pct", "mean_cost", "max_cost"),
        **_zone_columns("mean_distance_m", "max_distance_m", "peak_people"),
    },
    weight="population",
    paint=Paint(0.45, 0.8, "#ffffff", tile=True),
    colouring=palette.by_status,
    marks=(
        Mark("site", "Existing site", "Existing sites", _has_status("existing"), STATION_AT),
        Mark("closed", "Closed site", "Closed sites", _has_status("closed"), STATION_AT),
        Mark("station", "New station", "New stations", _has_status("new"), STATION_AT),
    ),
    has_stations=True,
    noun="service area",
    beside=UNSERVED,
)
# The other columns of zones are in no map of coverage, but keep their names in a shapefile.
for _name, _column in ZONES.columns.items():
    COVERAGE.columns.setdefault(_name, _column._replace(label=""))
STATIONS = Kind(
    "stations",
    title="Stations",
    required=("zone_id", "station_lon"),
    columns=ZONES.columns
    | {name: COVERAGE.columns[name] for name in ("status", "sole_population")},
    weight="population",
    paint=Paint(1, 1, "#ffffff", marker="triangle"),
    colouring=palette.by_status,
    label='"zone_id"',
    geometry="point",
)
REGIONS = Kind(
    "regions",
    title="Where activity concentrates",
    required=("region_id", "share"),
    columns={
        "region_id": Column("Region"),
        "name": Column("Name"),
        **_COUNTS,
        "share": Column("Share", "%", 100),
        **_AREA,
        **_DENSITY,
        "level": Column("Level"),
        "cell_size_m": Column(short="cell_m"),
        "rhythm": Column("Busiest"),
        "peak_hour": Column("Peak hour"),
        "peak_weekday": Column(short="peak_wday"),
    },
    weight="weight",
    paint=Paint(0.75, 0.8, palette.INK, least_pixels=(14, 6), most_enlarged=100),
    colouring=palette.by_density,
    label='"region_id"',
    scattered=True,
)
CELLS = Kind(
    "cells",
    title="Density on a grid",
    required=("cell_id", "density_km2"),
    columns={"cell_id": Column("Cell"), **_COUNTS, **_DENSITY},
    weight="weight",
    paint=Paint(0.85, 0, least_pixels=(4, 3)),
    colouring=palette.by_density,
    scattered=True,
)
PLACES = Kind(
    "places",
    title="Places, homes and workplaces",
    required=("place_id", "role"),
    columns={
        "place_id": Column("Place"),
        "user_id": Column("Person"),
        "name": Column("Name"),
        "role": Column("Role"),
        "hours": Column("Time spent", " h"),
        "inferred_hours": Column("Of that, inferred", " h", short="inferred_h"),
        "visits": Column("Visits"),
        "days": Column("Days"),
        "first_visit": Column(short="first_vis"),
        "usual_arrival": Column("Usual arrival", short="arrival", clock=True),
        "usual_departure": Column("Usual departure", short="departure", clock=True),
        "evidence": Column("Evidence"),
    },
    weight="hours",
    paint=Paint(0.5, 2, least_pixels=(10, 10)),
    colouring=palette.by_role,
    label="""if("role" = 'other', NULL, title("role"))""",
    marks=(
        Mark("home", "Home", "Homes", lambda places: places.get("role") == "home"),
        Mark("work", "Work", "Workplaces", lambda places: places.get("role") == "work"),
    ),
    scattered=True,
    per_person=True,
)
STAYS = Kind(
    "stays",
    title="Stays",
    required=("started_at",),
    columns={
        "user_id": Column("Person"),
        "started_at": Column("From"),
        "finished_at": Column("To", short="finished"),
        "hours": Column("Length", " h"),
        "inferred_hours": Column(short="inferred_h"),
        "trip_minutes": Column(short="trip_min"),
    },
    weight="hours",
    paint=Paint(0.7, 1, "#ffffff"),
    colouring=palette.single(palette.BLUE),
    geometry="point",
    scattered=True,
)
# Anyone's polygons. They are never recognised, only named as such.
AREAS = Kind(
    "areas",
    title="Areas",
    required=("area_id",),
    columns={"area_id": Column("Area"), **_zone_columns("peak_people")},
    weight="",
    paint=ZONES.paint,
    colouring=palette.by_adjacency("area_id"),
)
FLOWS = Kind(
    "flows",
    title="Trips between areas",
    required=("from_id", "to_id"),
    columns={
        "from_id": Column("From"),
        "to_id": Column("To"),
        "trips": Column("Trips"),
        "n_people": Column("People"),
        "median_minutes": Column("Median time", " min", short="median_min"),
    },
    weight="trips",
    paint=Paint(0.9, 0),
    colouring=lambda flows: palette.graduated(flows, "trips", "Trips"),
    geometry="line",
    scattered=True,
    beside=AREAS._replace(
        paint=Paint(0.25, 1, "#8a949b", tile=True), colouring=palette.single("#c9d3da")
    ),
)
TRIPS = Kind(
    "trips",
    title="Trips and usual routes",
    required=("trip_id", "started_at"),
    columns={
        "route_id": Column("Route"),
        "user_id": Column("Person"),
        "route_trips": Column("Trips", short="route_trps"),
        "mode": Column("Mode"),
        "length_m": Column("Length", " m"),
        "minutes": Column("Time", " min"),
        "from_place": Column("From place"),
        "to_place": Column("To place"),
        "finished_at": Column(short="finished"),
    },
    weight="route_trips",
    paint=Paint(0.85, 1),
    colouring=palette.by_mode,
    geometry="line",
    scattered=True,
    noun="line",
)
KINDS = (FLOWS, TRIPS, ZONES, COVERAGE, UNSERVED, REGIONS, PLACES, CELLS, STATIONS, STAYS)


def short_names() -> dict[str, str]:
    """The shapefile's name for each result column whose own name is over ten letters."""
    return {name: c.short for kind in KINDS for name, c in kind.columns.items() if c.short}


def checked_result(result: object) -> tuple[gpd.GeoDataFrame, Kind | None]:
    """Validate a result, fresh or read from disk. Return it with full column names, and its kind.

    Users add and drop columns, and added ones come after the geometry. So a kind whose id is before
    that wins; then one that has all its required columns, and the most of them; then the one whose
    columns come first.
    """
    if not isinstance(result, gpd.GeoDataFrame):
        raise InputError(f"The result must be a GeoDataFrame, not {type(result).__name__}.")
    if result.crs is None:
        raise InputError("The result has no CRS. Give it one with set_crs.")
    types, ranked = set(result.geom_type.dropna().unique()), []
    geometry = "line" if types and types <= {"LineString", "MultiLineString"} else "polygon"
    geometry = "point" if types == {"Point"} else geometry
    last_own = result.columns.get_loc(result.geometry.name) or len(result.columns)
    header = pd.DataFrame(columns=result.columns)  # Each step on the result would copy its summary.
    for kind in (kind for kind in KINDS if kind.geometry == geometry or result.empty):
        names = list(kind.restore(header).columns)
        places = [names.index(name) for name in kind.required if name in names]
        complete = len(places) == len(kind.required)
        if complete or (kind.required[0] in names and kind.geometry == "polygon"):
            ranked.append(((places[0] > last_own, not complete, -len(places), max(places)), kind))
    best = min(ranked, key=lambda pair: pair[0])[1] if ranked else None
    return best.restore(result) if best else result, best


def as_int_if_whole(values: Floats) -> np.ndarray:
    """Totals without their rounding errors; as integers, if they are all whole."""
    values = np.where(values % 1 == 0, values, significant(values, 11))
    whole = bool((values % 1 == 0).all() and (values < 2**53).all())
    return values.astype(np.int64) if whole else values
