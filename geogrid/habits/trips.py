"""Trips as lines, with their length, mode and route."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base import progress
from geogrid.base.arrays import Ints, ranges, take_rows
from geogrid.base.errors import InputError
from geogrid.base.units import amount_text, count_text
from geogrid.dataset.inputs import Source
from geogrid.earth.clock import MINUTE
from geogrid.earth.crs import geodetic
from geogrid.habits.journeys import Journeys, mode_names
from geogrid.habits.movement import Movement
from geogrid.habits.places import place_ids
from geogrid.habits.routes import same_way
from geogrid.options.habits import TrackOptions
from geogrid.options.public import takes
from geogrid.points import USER
from geogrid.polygons.reproject import lines_through
from geogrid.results.verify import require_sound
from geogrid.traces.modes import MODES
from geogrid.traces.timeline import Lines
from geogrid.traces.tracks import as_utc


@takes(TrackOptions)
def find_trips(source: Source, options: TrackOptions) -> gpd.GeoDataFrame:
    """Find each person's trips, with their length, mode and usual routes.

    A trip leads from a stay or the start of a recording to the next stay or the recording's end.
    The lines reveal where people live. Guard them as you would addresses.

    Parameters
    ----------
    source : path, DataFrame, GeoDataFrame or Dask frame
        A trace. Stays, and a table with a row for each ride, give straight lines.

    Returns
    -------
    geopandas.GeoDataFrame
        Lines with ``trip_id``, ``user_id``, ``started_at`` and ``finished_at`` (UTC), ``minutes``,
        ``length_m``, ``speed_kmh``, ``mode`` (walk, bike or motor), ``from_place`` and ``to_place``
        (as `find_places` numbers them), ``route_id`` and ``route_trips``. What the fixes do not
        show is missing. With ``legs``, ``leg_id`` counts from 0 within each trip.

    Examples
    --------
    >>> times = pd.date_range("2024-06-03 08:00", periods=61, freq="10s", tz="UTC")
    >>> trace = pd.DataFrame({"lon": 29.76, "lat": np.linspace(62.6, 62.625, 61), "time": times})
    >>> find_trips(trace)[["minutes", "length_m", "speed_kmh", "mode"]].round()
       minutes  length_m  speed_kmh  mode
    0     10.0    2786.0       17.0  bike
    """
    movement = Movement.read(source, options)
    movement.window.refuse_lone_timezone()
    if movement.stays.points.about.columns.get("end_lon") == "geometry":
        raise InputError("The input is lines with a start and an end, which are trips already.")
    if options.legs and movement.lines is None:
        raise InputError("needs the fixes of a trace, not stays or rides.", about="legs")
    place = place_ids(movement.stays, movement.window, options.place_radius)
    return movement.summary.attach(trips_of(movement, place, legs=options.legs))


def trips_of(movement: Movement, place: Ints, *, legs: bool = False) -> gpd.GeoDataFrame:
    """`find_trips`, given the id of each stay's place."""
    progress.report("Finding trips")
    stays, journeys = movement.stays, Journeys.of(movement.stays, movement.window)
    stay, lines = journeys.stay, movement.lines
    line = lines.of_stop[stay] if lines else np.full(len(stay), -1)
    table = pd.DataFrame({"trip_id": np.arange(len(stay)), USER: stays.people[stays.person[stay]]})
    table["started_at"], table["finished_at"] = stays.left[stay], stays.arrived[stay + 1]
    table = table.assign(minutes=journeys.minutes, length_m=journeys.length, mode=journeys.mode)
    table = table.assign(from_place=place[stay], to_place=place[stay + 1])
    table["route_id"], table["route_trips"] = _routes(table, stays.person[stay], lines, line)
    _summarise(table, journeys, movement)
    # A trip with no line of its own is drawn from stay to stay, whose positions follow the lines'.
    own = lines.paths.xyz if lines else stays.xyz[:0]
    first, last = len(own) + stay, len(own) + stay + 1
    if lines:
        first[line >= 0] = lines.paths.first[line[line >= 0]]
        last[line >= 0] = lines.paths.last[line[line >= 0]]
    if lines and legs:
        table, first, last = _legs(table, lines, first, last)
    speed = 0.06 * table.length_m / table.minutes.replace(0, np.nan)
    table.insert(table.columns.get_loc("mode"), "speed_kmh", speed)
    times = {name: as_utc(table[name].to_numpy()) for name in ("started_at", "finished_at")}
    table = table.assign(**times, mode=mode_names(table["mode"].to_numpy()))
    row, step = ranges(last - first + 1)
    lonlat = geodetic(take_rows(np.vstack([own, stays.xyz]), first[row] + step))
    shapes = lines_through(np.column_stack(lonlat), row, stays.points.crs)
    trips = gpd.GeoDataFrame(table, geometry=shapes, crs=stays.points.crs)
    require_sound(trips, "length_m", may_be_null=("minutes", "speed_kmh"))
    return trips


def _routes(
    trips: pd.DataFrame, person: Ints, lines: Lines | None, line: Ints
) -> tuple[pd.arrays.IntegerArray, pd.arrays.IntegerArray]:
    """Each trip's route, and that route's trips. Each person's commonest route comes first."""
    route, count = np.zeros((2, len(trips)), np.int64)
    # Fixes that are too sparse to show a mode do not show the way either.
    has_way = (line >= 0) & (trips["mode"].to_numpy() >= 0)
    if lines and (rows := np.flatnonzero(has_way)).size:
        low, high = np.sort(trips[["from_place", "to_place"]].to_numpy()[rows] + 1).T
        group = pd.factorize(low * (high.max() + 1) + high)[0]
        leader = same_way(lines.paths, line[rows], group)
        _, first, own, n = np.unique_all(leader)
        route[rows] = np.argsort(np.lexsort((first, -n, person[rows[first]])))[own]
        count[rows] = n[own]
    return pd.arrays.IntegerArray(route, ~has_way), pd.arrays.IntegerArray(count, ~has_way)


def _legs(
    trips: pd.DataFrame, lines: Lines, first: Ints, last: Ints
) -> tuple[pd.DataFrame, Ints, Ints]:
    """Split trips where their mode changes. Give each leg's first and last vertex too."""
    changes, paths = np.flatnonzero(np.diff(lines.mode)) + 1, lines.paths
    before = changes.searchsorted(first, "right")
    trip, leg = ranges(changes.searchsorted(last) - before + 1)
    legs, is_split = trips.iloc[trip].reset_index(drop=True), np.bincount(trip)[trip] > 1
    legs.insert(1, "leg_id", leg)
    first, last = first[trip], last[trip]
    first[leg > 0] = last[np.roll(leg > 0, -1)] = changes[(before[trip] + leg - 1)[leg > 0]]
    a, b = first[is_split], last[is_split]
    own = {"started_at": paths.time[a], "finished_at": paths.time[b], "mode": lines.mode[a]}
    minutes, metres = (paths.time[b] - paths.time[a]) / MINUTE, paths.along[b] - paths.along[a]
    for name, values in (own | {"minutes": minutes, "length_m": metres}).items():
        legs.loc[is_split, name] = values
    return legs, first, last


def _summarise(trips: pd.DataFrame, journeys: Journeys, movement: Movement) -> None:
    summary, km = movement.summary, np.nansum(journeys.by_mode, axis=0) / 1000
    total = amount_text(journeys.length.sum() / 1000)
    found = f"Found {count_text(len(trips), 'trip')} of {total} km"
    by_mode = ", ".join(f"{amount_text(own)} {mode}" for mode, own in zip(MODES, km) if own)
    summary.say(f"{found}{by_mode and f': {by_mode}'}.", trips=len(trips))
    if len(usual := trips.route_id[trips.route_trips > 1]):
        routes = count_text(usual.nunique(), "route")
        summary.say(f"{len(usual):,} trips follow {routes} that someone took more than once.")
    if n := int(np.sum(journeys.mode < 0)):
        why = "only their ends" if movement.stays.are_rides else "too few fixes"
        note = f"No mode or route for {count_text(n, 'trip')} with {why}, whose way may be longer."
        summary.say(note, trips_without_mode=n)
    if n := int(trips.minutes.isna().sum()):
        why = "no end after their start" if movement.stays.are_rides else "a rest of unknown length"
        summary.say(f"No minutes for {count_text(n, 'trip')} with {why}.")
