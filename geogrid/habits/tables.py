"""Tables of habits, from stays and their places."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, centroids, floats, sums
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.earth.clock import Clock
from geogrid.earth.crs import ground_distance
from geogrid.habits.journeys import Journeys, mode_names
from geogrid.habits.roles import homes_and_workplaces
from geogrid.habits.stay_arrays import StayArrays
from geogrid.habits.stays import ONWARD
from geogrid.options.habits import TripOptions
from geogrid.options.public import takes
from geogrid.options.shared import WindowOptions
from geogrid.points import USER, person_key
from geogrid.readers import Source
from geogrid.results.kinds import PLACES, checked_result
from geogrid.results.labels import Labeller
from geogrid.traces.modes import MODES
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
    return Matched.read(stays, places, options).weekly_hours()


@takes(TripOptions)
def trips(stays: Source, places: gpd.GeoDataFrame, options: TripOptions) -> pd.DataFrame:
    """Each person's trips between places, the most frequent first.

    The trips are those of `find_trips`, so a round trip has the same place at both ends. A window
    of time keeps the trips that start in it. With ``each``, they are in order of time.

    Parameters
    ----------
    stays : path or GeoDataFrame
    places : GeoDataFrame
        From `find_places`.

    Returns
    -------
    pandas.DataFrame
        ``user_id``, ``from_place``, ``to_place``, ``from_role``, ``to_role``, ``trips``,
        ``median_minutes``, ``distance_m`` in a straight line, ``median_length_m`` along the way,
        and the commonest ``mode``. For ``each``, ``started_at``, ``finished_at``, ``minutes`` and
        ``length_m`` stand in place of the count and the medians.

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
    return Matched.read(stays, places, options).trips(each=options.each)


@takes(WindowOptions)
def mobility(stays: Source, places: gpd.GeoDataFrame, options: WindowOptions) -> pd.DataFrame:
    """How far each person ranges and travels, and how regular they are.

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
        mean square distance of the stays from their centre, weighted by their hours. ``trips``
        have ``travelled_m`` in all, of which ``walk_m``, ``bike_m`` and ``motor_m`` have a mode.
        ``entropy`` is that of the visits among the places, in bits: 0 for one place, and 1 for two
        that are visited equally often.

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
    return Matched.read(stays, places, options).mobility()


class Matched(NamedTuple):
    """Whole stays, the places as a table, and the row of each stay's place or -1."""

    stays: StayArrays
    places: pd.DataFrame
    row: Ints
    window: Window

    @classmethod
    def read(cls, stays: Source, places: gpd.GeoDataFrame, options: WindowOptions) -> "Matched":
        """Read stays, and look up their places."""
        window = Window.of(options.given())
        window.refuse_lone_timezone()
        return cls.of(StayArrays.read(stays, {}, Summary()), places, window)

    @classmethod
    def of(cls, stays: StayArrays, places: gpd.GeoDataFrame, window: Window) -> "Matched":
        """Look up the places of stays that are already read."""
        places, kind = checked_result(places)
        if kind is not PLACES:
            raise InputError("The places must be a result of find_places.")
        table = pd.DataFrame(places.drop(columns=places.geometry.name))
        table.attrs = {}
        return cls(stays, table, Labeller(places)(stays.points), window)

    def in_window(self) -> tuple[StayArrays, Ints]:
        """The parts of the stays that lie in the window, and the row of each one's place."""
        stays = self.stays
        if not self.window.text:
            return stays, self.row
        part, began, ended = self.window.spans(stays.began, stays.ended, stays.clock(self.window))
        return stays.during(part, began, ended), self.row[part]

    def clock(self, row: Ints) -> Clock:
        """The local clock of some rows of the places."""
        zone, names = pd.factorize(self.places["timezone"])
        return Clock(np.append(zone, -1)[row], list(names))

    def weekly_hours(self) -> pd.DataFrame:
        """The result of `weekly_hours`."""
        stays, row = self.in_window()
        slots = stays.slots(self.clock(row))
        parts = pd.DataFrame({"row": row[slots.row], "weekday": slots.weekday, "hour": slots.hour})
        parts["hours"] = slots.hours
        table = parts[parts.row >= 0].groupby(["row", "weekday", "hour"], as_index=False).sum()
        named = self.places[[USER, "place_id", "role"]].iloc[table.pop("row")]
        return named.reset_index(drop=True).join(table)

    def trips(self, *, each: bool) -> pd.DataFrame:
        """The result of `trips`."""
        stays, found = self.stays, Journeys.of(self.stays, self.window)
        steps = pd.DataFrame({"a": self.row[found.stay], "b": self.row[found.stay + 1]})
        steps["started_at"] = as_utc(stays.left[found.stay])
        steps["finished_at"] = as_utc(stays.arrived[found.stay + 1])
        steps = steps.assign(minutes=found.minutes, distance_m=found.metres, length_m=found.length)
        steps = steps.assign(mode=found.mode).query("a >= 0 and b >= 0")
        if not each:
            pairs = steps.groupby(["a", "b"], as_index=False)
            pair = pairs.ngroup().to_numpy()
            votes = [sums(pair, steps["mode"] == own, pairs.ngroups) for own in range(len(MODES))]
            steps = pairs.minutes.agg(trips="size", median_minutes="median")
            centres = _centres(stays, self.row, len(self.places))
            steps["distance_m"] = ground_distance(centres[steps.a], centres[steps.b])
            steps["median_length_m"] = pairs.length_m.median().length_m
            steps["mode"] = np.where(np.any(votes, axis=0), np.argmax(votes, axis=0), -1)
        steps["mode"] = mode_names(steps["mode"].to_numpy())
        ends = {"from": self.places.iloc[steps.pop("a")], "to": self.places.iloc[steps.pop("b")]}
        table = pd.DataFrame({USER: ends["from"][USER].array})
        for column in ("place_id", "role"):
            for end, places in ends.items():
                table[f"{end}_{column.removesuffix('_id')}"] = places[column].array
        table = table.join(steps.reset_index(drop=True))
        if "name" in self.places:
            table = table.assign(**{f"{end}_name": own["name"].array for end, own in ends.items()})
        if not each:
            table = table.sort_values([USER, "trips"], ascending=[True, False], kind="stable")
        return table.reset_index(drop=True)

    def mobility(self) -> pd.DataFrame:
        """The result of `mobility`."""
        stays, row = self.in_window()
        person, n = stays.person, len(stays.people)
        offsets = stays.xyz - _centres(stays, person, n)[person]
        # Where there are only ends of recordings, each counts alike.
        weight = stays.hours + 1e-6
        squares = sums(person, weight * (offsets**2).sum(axis=1), n)
        visit = np.unique(stays.number * n + person, return_index=True)[1]
        visit = visit[row[visit] >= 0]
        (visitor, _), visits = np.unique([person[visit], row[visit]], axis=1, return_counts=True)
        share = visits / sums(visitor, visits, n)[visitor]
        found = Journeys.of(self.stays, self.window)
        traveller = self.stays.person[found.stay]
        by_mode = pd.DataFrame(found.by_mode, columns=ONWARD[2:]).groupby(traveller)
        columns = {
            USER: stays.people,
            "hours": sums(person, stays.hours, n),
            "places": np.bincount(visitor, minlength=n),
            "commute_m": ground_distance(*(self._latest(stays, row, r) for r in ("home", "work"))),
            "radius_of_gyration_m": np.sqrt(squares / np.maximum(sums(person, weight, n), 1e-300)),
            "entropy": sums(visitor, share * np.log2(1 / share), n),
            "trips": np.bincount(traveller, minlength=n),
            "travelled_m": sums(traveller, found.length, n),
        }
        # Where none of a person's trips shows a mode, the metres of each are unknown and not 0.
        table = pd.DataFrame(columns).join(by_mode.sum(min_count=1))
        return table[np.bincount(np.append(person, traveller), minlength=n) > 0]

    def _latest(self, stays: StayArrays, row: Ints, role: str) -> Floats:
        """For each person, the place of a role at which their typical stay is the latest."""
        has_role = np.append(self.places["role"] == role, False)[row]
        began = pd.Series(stays.began[has_role])
        typical = began.groupby([stays.person[has_role], row[has_role]]).median().sort_values()
        latest = np.full(len(stays.people), -1)
        for who, where in typical.index:
            latest[who] = where
        return floats(np.vstack([_centres(stays, row, len(self.places)), [np.nan] * 3])[latest])

    def monthly_visits(self) -> pd.DataFrame:
        """The days with a visit to each place, by local month."""
        stays, row = self.in_window()
        clock = self.clock(row)
        slots = stays._replace(ended=np.maximum(stays.ended, stays.began + 1)).slots(clock)
        days = pd.DataFrame({"row": row[slots.row], "day": slots.day}).query("row >= 0")
        days = days.drop_duplicates()
        days["month"] = days.day.to_numpy().astype("M8[D]").astype("M8[M]").astype(np.int64)
        table = days.groupby(["row", "month"], as_index=False).agg(days=("day", "size"))
        named = self.places[[USER, "place_id"]].iloc[table.pop("row")]
        return named.reset_index(drop=True).join(table)

    def missing_roles(self) -> dict[str, dict[str, str]]:
        """Why each person has no home or no workplace. A saved result does not hold the reasons."""
        if not (is_placed := self.row >= 0).any():
            return {}
        stays, row = self.stays.take(is_placed), self.row[is_placed]
        clock = self.clock(row)
        _, reasons = homes_and_workplaces(stays, row, clock, stays.slots(clock))
        return {person_key(stays.people[person]): why for person, why in reasons.items()}


def _centres(stays: StayArrays, group: Ints, n: int) -> Floats:
    return centroids(group, stays.xyz, stays.hours + 1e-6, n)
