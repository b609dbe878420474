"""Places: where each person's stays gather, and which of them are home and work."""

from collections import Counter

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, sums
from geogrid.base.summary import Summary
from geogrid.base.units import count_text, list_text
from geogrid.earth.clock import DAY, MINUTE, Clock, Slots
from geogrid.earth.crs import geodetic
from geogrid.habits.diary import Role
from geogrid.habits.grouping import draw_places, group_stays
from geogrid.habits.journeys import Journeys
from geogrid.habits.roles import homes_and_workplaces
from geogrid.habits.stay_arrays import StayArrays
from geogrid.options.habits import PlaceOptions
from geogrid.options.public import takes
from geogrid.points import USER, person_key
from geogrid.polygons.reproject import from_degrees
from geogrid.readers import Source
from geogrid.results.names import with_names
from geogrid.results.verify import require_sound, require_total
from geogrid.traces.tracks import as_utc
from geogrid.traces.window import Window

_COLUMNS = {
    "place_id": "int64",
    USER: "object",
    "role": "str",
    "evidence": "str",
    "hours": "float64",
    "inferred_hours": "float64",
    "visits": "int64",
    "days": "int64",
    "first_visit": "datetime64[us, UTC]",
    "last_visit": "datetime64[us, UTC]",
    "timezone": "str",
    "usual_arrival": "str",
    "usual_departure": "str",
}


@takes(PlaceOptions)
def find_places(stays: Source, options: PlaceOptions) -> gpd.GeoDataFrame:
    """Group each person's stays into places, and tell their homes and workplaces.

    The result reveals where people live. Guard it as you would their addresses.

    Places and roles are found from all the stays. A window of time then selects what is counted.

    Parameters
    ----------
    stays : path, DataFrame or GeoDataFrame
        From `find_stays`, or any points with ``started_at``, ``finished_at`` and ``user_id``.

    Returns
    -------
    geopandas.GeoDataFrame
        Polygons with ``place_id``, ``user_id``, ``role`` (home, work or other), ``evidence``,
        ``hours``, ``inferred_hours``, ``visits``, ``days``, ``first_visit`` and ``last_visit``
        (UTC), ``timezone``, and ``usual_arrival`` and ``usual_departure`` (local).
        ``names`` adds ``name``.

    Examples
    --------
    >>> evenings = pd.date_range("2024-06-03 18:00", periods=5, tz="Europe/Helsinki")
    >>> stays = pd.DataFrame({"lon": 29.76, "lat": 62.6, "started_at": evenings})
    >>> stays["finished_at"] = evenings + pd.Timedelta("14h")
    >>> find_places(stays)[["role", "hours", "timezone", "usual_departure"]]
       role  hours         timezone usual_departure
    0  home   70.0  Europe/Helsinki           08:00
    """
    summary, window = Summary(), Window.of(options.given())
    read = StayArrays.read(stays, options.given(), summary)
    return summary.attach(places_of(read, summary, window, options))


def places_of(
    stays: StayArrays, summary: Summary, window: Window, options: PlaceOptions
) -> gpd.GeoDataFrame:
    """`find_places`, for stays that are already read."""
    crs, radius = stays.points.crs, options.place_radius
    if len(stays.person) == 0:
        summary.say("There are no stays, and so no places.")
        empty = pd.DataFrame(columns=list(_COLUMNS)).astype(_COLUMNS)
        return with_names(gpd.GeoDataFrame(empty, geometry=[], crs=crs), options, summary)
    progress.report("Finding places")
    place, centres = _number_by_hours(stays, *group_stays(stays, radius))
    parts, row = _counted(stays, place, window)
    if len(row) == 0:
        return places_of(parts, summary, window, options)
    zones = Clock.at(*geodetic(centres), window.timezone)
    slots = stays.slots(clock := zones.take(place))
    roles, reasons = homes_and_workplaces(stays, place, clock, slots)
    polygons = from_degrees(draw_places(stays, place, centres, radius), crs)
    clock = clock.take(row)
    table = _describe(parts, place[row], clock, parts.slots(clock) if window.text else slots)
    table["timezone"] = np.array(zones.names)[zones.zone[table.index]]
    table.update(pd.DataFrame(roles, columns=Role._fields).set_index("place"))
    if window.text:
        summary.say(f"Hours and visits are those in {window.text}, local time.")
        table = table.loc[_in_order_of_hours(parts, place[row])]
    _summarise(table, {stays.people[person]: why for person, why in reasons.items()}, summary)
    summary.facts["place_radius"] = radius
    table = table.assign(place_id=np.arange(len(table)))[list(_COLUMNS)]
    places = gpd.GeoDataFrame(table, geometry=polygons[table.index], crs=crs)
    require_sound(places[["hours", "inferred_hours", "geometry"]], "hours")
    require_total(places["hours"].sum(), parts.hours.sum(), "places' hours")
    return with_names(places.reset_index(drop=True), options, summary)


def place_ids(stays: StayArrays, window: Window, radius: float) -> Ints:
    """The ``place_id`` that `find_places` gives to each stay's place; -1 if it is not listed."""
    if len(stays.person) == 0:
        return stays.person
    place, _ = _number_by_hours(stays, *group_stays(stays, radius))
    parts, row = _counted(stays, place, window)
    return np.asarray(pd.Index(_in_order_of_hours(parts, place[row])).get_indexer(place))


def _counted(stays: StayArrays, place: Ints, window: Window) -> tuple[StayArrays, Ints]:
    """The parts of stays in a window, and the row of each.

    A trip that starts in the window needs its two places. One with no hours gets an empty part.
    """
    if not window.text:
        return stays, np.arange(len(stays.person))
    row, began, ended = window.spans(stays.began, stays.ended, stays.clock(window))
    left = Journeys.of(stays, window).stay
    ends = np.union1d(left, left + 1)
    ends = ends[~np.isin(place[ends], place[row])]
    row, at = np.append(row, ends), stays.began[ends]
    return stays.during(row, np.append(began, at), np.append(ended, at)), row


def _number_by_hours(stays: StayArrays, place: Ints, centres: Floats) -> tuple[Ints, Floats]:
    order = _in_order_of_hours(stays, place)
    return np.argsort(order)[place], centres[order]


def _in_order_of_hours(stays: StayArrays, place: Ints) -> Ints:
    """The places of some stays, person by person: by their hours, and then by their stays."""
    places, first, place, n = np.unique_all(place)
    hours = sums(place, stays.hours, len(places))
    return np.asarray(places[np.lexsort((first, -n, -hours, stays.person[first]))])


def _describe(stays: StayArrays, place: Ints, clock: Clock, slots: Slots) -> pd.DataFrame:
    """A row for each place that has a stay or a part of one, with the place as its index."""
    index, first, place = np.unique(place, return_index=True, return_inverse=True)
    n = len(index)
    visit = np.unique(stays.number * n + place, return_index=True)[1]
    # A recording shows either an arrival or a departure at each of its ends.
    is_start = stays.is_end & (stays.onward[:, 1] >= 0)
    came, went = visit[~is_start[visit]], visit[(is_start | ~stays.is_end)[visit]]
    # An empty part only stands for a place that a trip in the window needs.
    counts = (stays.hours > 0) | (stays.arrived == stays.left)
    by_place = pd.DataFrame({"began": stays.began, "ended": stays.ended}).groupby(place)
    day = np.append(slots.day, clock.local(stays.began)[counts] // DAY)
    days = pd.DataFrame({"place": np.append(place[slots.row], place[counts]), "day": day})
    columns = {
        USER: stays.people[stays.person[first]],
        "role": "other",
        "evidence": "",
        "hours": sums(place, stays.hours, n),
        "inferred_hours": sums(place, stays.inferred_hours, n),
        "visits": np.bincount(place[visit[counts[visit]]], minlength=n),
        "days": np.bincount(days.drop_duplicates().place, minlength=n),
        "first_visit": as_utc(by_place.began.min().to_numpy()),
        "last_visit": as_utc(by_place.ended.max().to_numpy()),
        "usual_arrival": _usual_times(clock.local(stays.arrived)[came], place[came], n),
        "usual_departure": _usual_times(clock.local(stays.left)[went], place[went], n),
    }
    return pd.DataFrame(columns, index)


def _usual_times(local: Ints, place: Ints, n: int) -> list[str | None]:
    """The median time of day within each place's three busiest hours, which may span midnight."""
    minute = local // MINUTE % 1440
    per_hour = np.bincount(place * 24 + minute // 60, minlength=n * 24).reshape(n, 24)
    around = 1.01 * per_hour + np.roll(per_hour, 1, axis=1) + np.roll(per_hour, -1, axis=1)
    first = 60 * (around.argmax(axis=1) - 1)
    since = (minute - first[place]) % 1440
    median = pd.Series(since[since < 180]).groupby(place[since < 180]).median()
    usual = (median.reindex(range(n)).round() + first) % 1440
    return [f"{m // 60:02.0f}:{m % 60:02.0f}" if m >= 0 else None for m in usual]


def _summarise(
    table: pd.DataFrame, reasons: dict[object, dict[str, str]], summary: Summary
) -> None:
    homes, workplaces = (int((table.role == role).sum()) for role in ("home", "work"))
    summary.say(
        f"Found {count_text(len(table), 'place')} of {count_text(table[USER].nunique(), 'person')},"
        f" with {count_text(homes, 'home')} and {count_text(workplaces, 'workplace')}. Local time"
        f" is {list_text(table.timezone.value_counts().index, 4)}.",
        no_role={person_key(person): why for person, why in reasons.items()},
    )
    lacking = Counter(item for found in reasons.values() for item in found.items())
    for (role, why), n in lacking.most_common():
        who = [person for person, found in reasons.items() if found.get(role) == why]
        noun = "workplace" if role == "work" else role
        summary.say(f"No {noun} for {count_text(n, 'person')} ({list_text(who, 5)}): {why}.")
