"""Tables of habits, from stays and their places."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, centroids, sums
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.earth.clock import Clock, Slots
from geogrid.earth.crs import ground_distance
from geogrid.habits.roles import homes_and_workplaces
from geogrid.habits.stay_arrays import Journeys, StayArrays
from geogrid.options.habits import TripOptions
from geogrid.options.public import takes
from geogrid.options.shared import WindowOptions
from geogrid.points import USER, person_key
from geogrid.readers import Source
from geogrid.results.kinds import PLACES, checked_result
from geogrid.results.labels import Labeller
from geogrid.traces.tracks import as_utc
from geogrid.traces.window import Window


@takes(WindowOptions)
def weekly_hours(stays: Source, places: gpd.GeoDataFrame, options: WindowOptions) -> pd.DataFrame:
    """The hours spent at each place, by local weekday and hour.

    Parameters
    ----------
    stays : path or GeoDataFrame
    places : GeoDataFrame
        From `find_places`. Give the same window of time as there.

    Returns
    -------
    pandas.DataFrame
        ``user_id``, ``place_id``, ``role``, ``weekday`` (0 is Monday), ``hour`` and ``hours``.
        Hours of the week with no stay have no row.

    Examples
    --------
    >>> import geogrid as gg
    >>> times = pd.date_range("2024-06-03 08:30", periods=7, freq="10min", tz="Europe/Helsinki")
    >>> stays = gg.find_stays(pd.DataFrame({"lon": 29.76, "lat": 62.6, "time": times}))
    >>> weekly_hours(stays, gg.find_places(stays))[["weekday", "hour", "hours"]]
       weekday  hour  hours
    0        0     8    0.5
    1        0     9    0.5
    """
    arrays, places, row = _match_places(stays, places, options)
    slots = _local_slots(arrays, places, row)
    parts = pd.DataFrame({"row": row[slots.row], "weekday": slots.weekday, "hour": slots.hour})
    parts["hours"] = slots.hours
    table = parts[parts.row >= 0].groupby(["row", "weekday", "hour"], as_index=False).sum()
    named = places[[USER, "place_id", "role"]].iloc[table.pop("row")]
    return named.reset_index(drop=True).join(table)


@takes(TripOptions)
def trips(stays: Source, places: gpd.GeoDataFrame, options: TripOptions) -> pd.DataFrame:
    """Each person's trips between places, the most frequent first.

    A trip leads from one stay to the next, at another place 200 m or more away, within six hours.
    A window of time keeps the trips that start in it. With ``each``, they are in order of time.

    Parameters
    ----------
    stays : path or GeoDataFrame
    places : GeoDataFrame
        From `find_places`.

    Returns
    -------
    pandas.DataFrame
        ``user_id``, ``from_place``, ``to_place``, ``from_role``, ``to_role``, ``trips``,
        ``median_minutes``, and ``distance_m`` in a straight line. For ``each``, ``started_at``,
        ``finished_at`` and ``minutes`` stand in place of the count and the median.

    Examples
    --------
    >>> import geogrid as gg
    >>> times = pd.date_range("2024-06-03 08:00", periods=7, freq="10min", tz="UTC")
    >>> trace = pd.DataFrame({"lon": 29.76, "lat": [62.6] * 4 + [62.61] * 3, "time": times})
    >>> stays = gg.find_stays(trace)
    >>> trips(stays, gg.find_places(stays))[["trips", "median_minutes", "distance_m"]].round()
       trips  median_minutes  distance_m
    0      1            10.0      1115.0
    """
    arrays, places, row = _match_places(stays, places, WindowOptions())
    stay, minutes, metres = Journeys.of(arrays, _window(options))
    a, b = row[stay], row[stay + 1]
    times = {"started_at": arrays.ended[stay], "finished_at": arrays.arrived[stay + 1]}
    times_in_utc = {name: as_utc(micros) for name, micros in times.items()}
    steps = pd.DataFrame({"a": a, "b": b, **times_in_utc, "minutes": minutes, "distance_m": metres})
    steps = steps[(a != b) & (a >= 0) & (b >= 0)].reset_index(drop=True)
    if not options.each:
        pairs = steps.groupby(["a", "b"], as_index=False)
        steps = pairs.minutes.agg(trips="size", median_minutes="median")
        centres = _centres(arrays, row, len(places))
        steps["distance_m"] = ground_distance(centres[steps.a], centres[steps.b])
    left, reached = places.iloc[steps.pop("a")], places.iloc[steps.pop("b")]
    ends = {
        USER: left[USER].array,
        "from_place": left["place_id"].array,
        "to_place": reached["place_id"].array,
        "from_role": left["role"].array,
        "to_role": reached["role"].array,
    }
    table = pd.DataFrame(ends).join(steps)
    if not options.each:
        table = table.sort_values([USER, "trips"], ascending=[True, False], kind="stable")
    return table.reset_index(drop=True)


@takes(WindowOptions)
def mobility(stays: Source, places: gpd.GeoDataFrame, options: WindowOptions) -> pd.DataFrame:
    """How far each person ranges.

    Parameters
    ----------
    stays : path or GeoDataFrame
    places : GeoDataFrame
        From `find_places`.

    Returns
    -------
    pandas.DataFrame
        ``user_id``, ``hours``, ``places``, ``commute_m`` and ``radius_of_gyration_m``. The commute
        is the straight line from the latest home to the latest workplace. The radius is the root
        mean square distance of the stays from their centre, weighted by their hours.

    Examples
    --------
    >>> import geogrid as gg
    >>> times = pd.date_range("2024-06-03 08:00", periods=8, freq="10min", tz="UTC")
    >>> trace = pd.DataFrame({"lon": 29.76, "lat": [62.6] * 4 + [62.61] * 4, "time": times})
    >>> stays = gg.find_stays(trace)
    >>> mobility(stays, gg.find_places(stays))[["places", "radius_of_gyration_m"]].round()
       places  radius_of_gyration_m
    0       2                 557.0
    """
    arrays, places, row = _match_places(stays, places, options)
    person, n = arrays.person, len(arrays.people)
    hours = sums(person, arrays.hours, n)
    offsets = arrays.xyz - _centres(arrays, person, n)[person]
    squares = sums(person, arrays.hours * (offsets**2).sum(axis=1), n)
    centres = np.vstack([_centres(arrays, row, len(places)), np.full(3, np.nan)])
    ends = []
    for role in ("home", "work"):
        # The place of the role at which a person's typical stay is the latest.
        has_role = np.append(places["role"] == role, False)[row]
        began = pd.Series(arrays.began[has_role])
        typical = began.groupby([person[has_role], row[has_role]]).median().sort_values()
        latest = np.full(n, -1)
        for who, where in typical.index:
            latest[who] = where
        ends.append(centres[latest])
    visitor, _ = np.unique([person[row >= 0], row[row >= 0]], axis=1)
    columns = {
        USER: arrays.people,
        "hours": hours,
        "places": np.bincount(visitor, minlength=n),
        "commute_m": ground_distance(*ends),
        "radius_of_gyration_m": np.sqrt(squares / np.maximum(hours, 1e-300)),
    }
    return pd.DataFrame(columns)[np.bincount(person, minlength=n) > 0]


def missing_roles(stays: Source, places: gpd.GeoDataFrame) -> dict[str, dict[str, str]]:
    """Why each person has no home or no workplace. A saved result does not hold the reasons."""
    arrays, places, row = _match_places(stays, places, WindowOptions())
    if not (row >= 0).any():
        return {}
    arrays, row = arrays.take(row >= 0), row[row >= 0]
    _, reasons = homes_and_workplaces(arrays, row, _local_slots(arrays, places, row))
    return {person_key(arrays.people[person]): why for person, why in reasons.items()}


def inferred_hours(stays: Source, places: gpd.GeoDataFrame, window: WindowOptions) -> Floats:
    """The hours at each place that were inferred from gaps in the trace."""
    arrays, table, row = _match_places(stays, places, window)
    return sums(row, arrays.inferred_hours, len(table))


def _local_slots(arrays: StayArrays, places: pd.DataFrame, row: Ints) -> Slots:
    zone, names = pd.factorize(places["timezone"])
    return arrays.slots(Clock(np.append(zone, -1)[row], list(names)))


def _window(options: WindowOptions) -> Window:
    window = Window.of(options.given())
    window.refuse_lone_timezone()
    return window


def _match_places(
    stays: Source, places: gpd.GeoDataFrame, options: WindowOptions
) -> tuple[StayArrays, pd.DataFrame, Ints]:
    """The stays in a window, the places as a table, and the row of each stay's place or -1."""
    places, kind = checked_result(places)
    if kind is not PLACES:
        raise InputError("The places must be a result of find_places.")
    arrays, window = StayArrays.read(stays, {}, Summary()), _window(options)
    if window.text:
        arrays = arrays.during(*window.spans(arrays.began, arrays.ended, arrays.clock(window)))
    row = Labeller(places)(arrays.points)
    table = pd.DataFrame(places.drop(columns=places.geometry.name))
    table.attrs = {}
    return arrays, table, row


def _centres(arrays: StayArrays, group: Ints, n: int) -> Floats:
    return centroids(group, arrays.xyz, arrays.hours + 1e-6, n)
