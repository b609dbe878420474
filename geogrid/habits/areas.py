"""Stays in shared areas: how many people are in each by the hour, and the trips between them."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes, floats, sums
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.base.units import amount_text, count_text
from geogrid.dataset.inputs import Source
from geogrid.earth.clock import HOUR, HOURS_OF_WEEK, Clock, Slots
from geogrid.earth.crs import WGS84
from geogrid.habits.journeys import Journeys
from geogrid.habits.movement import Movement
from geogrid.habits.stay_arrays import StayArrays
from geogrid.options.habits import FlowOptions
from geogrid.options.public import takes
from geogrid.polygons.reproject import lines_through, to_crs
from geogrid.results.attached import attach
from geogrid.results.kinds import STATION_AT
from geogrid.results.labels import Given, Labeller
from geogrid.results.privacy import Shares, say_left_out
from geogrid.results.verify import require_sound, require_total
from geogrid.traces.periods import Periods, recordings
from geogrid.traces.window import Window

# The areas with the most hours that a map of flows shows.
_MOST_AREAS = 2_000


@takes(FlowOptions)
def presence(stays: Source, areas: Given, options: FlowOptions) -> pd.DataFrame:
    """How many people are in each area, by local weekday and hour.

    Parameters
    ----------
    stays : path, DataFrame, GeoDataFrame or Dask frame
        From `find_stays`; or a trace, whose stays are then found by the default rule.
    areas : path or GeoDataFrame
        Regions, zones or cells; or any other polygons.

    Returns
    -------
    pandas.DataFrame
        The area's id, ``weekday`` (0 is Monday), ``hour``, ``hours``, and ``people``: the hours,
        over how often that hour of the week was observed. Hours of the week with no stay have no
        row. A nested region includes those within it.

    Examples
    --------
    >>> times = pd.date_range("2024-06-03 08:30", periods=10, freq="10min", tz="Europe/Helsinki")
    >>> trace = pd.DataFrame({"lon": 29.76, "lat": 62.6, "time": times})
    >>> shapes = [shapely.box(29, 62, 30, 63)]
    >>> town = gpd.GeoDataFrame({"name": ["Town"]}, geometry=shapes, crs=4326)
    >>> presence(trace, town)
       name  weekday  hour  hours  people
    0  Town        0     8    0.5     0.5
    1  Town        0     9    1.0     1.0
    """
    return Located.of(stays, areas, options).presence()


@takes(FlowOptions)
def flows(stays: Source, areas: Given, options: FlowOptions) -> gpd.GeoDataFrame:
    """The trips between areas, as a line for each ordered pair.

    The trips are those of `find_trips`. A window of time keeps those that start in it.

    Parameters
    ----------
    stays, areas
        As for `presence`. A table with a row for each ride and both its ends is trips as it stands.

    Returns
    -------
    geopandas.GeoDataFrame
        Lines with ``from_id``, ``to_id``, ``trips``, ``n_people`` and ``median_minutes``, the most
        trips first.

    Examples
    --------
    >>> times = pd.date_range("2024-06-03 08:00", periods=8, freq="10min", tz="UTC")
    >>> trace = pd.DataFrame({"lon": [29.7] * 4 + [29.8] * 4, "lat": 62.6, "time": times})
    >>> shapes = shapely.box([29.5, 29.75], 62, [29.75, 30], 63)
    >>> wards = gpd.GeoDataFrame({"name": ["West", "East"]}, geometry=shapes, crs=4326)
    >>> flows(trace, wards).drop(columns="geometry")
      from_id to_id  trips  n_people  median_minutes
    0    West  East      1         1            10.0
    """
    return Located.of(stays, areas, options).flows()


class Located(NamedTuple):
    """Stays, with the row of each one's area or -1."""

    stays: StayArrays
    area: Ints
    clock: Clock
    labeller: Labeller
    window: Window
    least: int
    summary: Summary

    @classmethod
    def of(cls, source: Source, areas: Given, options: FlowOptions) -> "Located":
        """Read stays, or find those of a trace, and look up their areas."""
        least, labeller = options.min_people or 0, Labeller(areas, options.id_column)
        stays, _, window, summary = Movement.read(source, options)
        if least and _are_anonymous(stays):
            advice = "Name the column that tells people apart, with {columns:user=NAME}."
            raise InputError("needs rides with a person's id.", advice, about="min_people")
        area = labeller(stays.points)
        if len(area) and (area < 0).all():
            raise InputError("No stay is inside the areas.", "Check the extent and CRS of {areas}.")
        return cls(stays, area, stays.clock(window), labeller, window, least, summary)

    def presence(self) -> pd.DataFrame:
        """The result of `presence`."""
        if self.stays.are_rides:
            raise InputError("Rides do not show how long anyone stayed, so they have no presence.")
        table = self.hourly(self.summary)
        ids = self.labeller.named(table.pop("area").to_numpy())
        table.insert(0, f"area_{ids.name}" if ids.name in table else ids.name, ids.array)
        require_sound(table, "people")
        return self.summary.attach(table)

    def flows(self) -> gpd.GeoDataFrame:
        """The result of `flows`."""
        table, labeller, crs = self._trips(), self.labeller, self.stays.points.crs
        a, b = (table.pop(end).to_numpy() for end in "ab")
        table.insert(0, "from_id", labeller.named(a).array)
        table.insert(1, "to_id", labeller.named(b).array)
        used, end = np.unique(np.column_stack([a, b]).ravel(), return_inverse=True)
        lines = lines_through(_anchors(labeller, used)[end], np.arange(len(end)) // 2, crs)
        result = gpd.GeoDataFrame(table, geometry=lines, crs=crs)
        require_sound(result, "trips", may_be_null=("n_people", "median_minutes"))
        self.summary.attach(result)
        return attach(result, "areas", _areas_with_weeks(self, used))

    def hourly(self, summary: Summary) -> pd.DataFrame:
        """The hours and people for each row of the areas and each hour of the week."""
        stays, slots = self.stays, self.window.cut(self.stays.slots(self.clock))
        hour, length = slots.hour_of_week, floats(slots.end - slots.start)
        exposure = self._exposure(slots, hour, summary)
        layers = self.labeller.by_level(stays.points)
        area = np.concatenate([own[slots.row] for own in layers])
        slot = np.tile(np.arange(len(hour)), len(layers))[area >= 0]
        key, keys = pd.factorize(area[area >= 0] * HOURS_OF_WEEK + hour[slot], sort=True)
        hours = sums(key, length[slot], len(keys)) / HOUR
        people = sums(key, (length / exposure)[slot], len(keys)) / HOUR
        outside, inside = sums((self.area >= 0)[slots.row].astype(int), length, 2) / HOUR
        if len(layers) == 1:
            require_total(hours.sum(), inside, "areas' hours")
        note = f"{amount_text(inside)} hours of stays are in the areas"
        summary.say(f"{note}, and {amount_text(outside)} outside.", hours_outside=float(outside))
        area, hour = np.divmod(keys, HOURS_OF_WEEK)
        table = pd.DataFrame({"area": area, "weekday": hour // 24, "hour": hour % 24})
        table = table.assign(hours=hours, people=people.round(12))
        if not self.least:
            return table
        shares = Shares.of(key, stays.person[slots.row[slot]], length[slot] / HOUR)
        # Each slot is in one row on each level, and the row before is the parent.
        parent = np.full(len(keys), -1)
        parent[key] = pd.Series(key).groupby(slot).shift(fill_value=-1)
        kept = shares.hide_nested(self.least, hours, parent, shares.hide(self.least, hours))
        say_left_out(hours[~kept], "hourly row", "hours", self.least, summary)
        return table[kept].reset_index(drop=True)

    def _exposure(self, slots: Slots, hour: Ints, summary: Summary) -> Floats:
        """How often each slot's hour was observed for the people of its time zone.

        It is infinite at stray times, which so count for nothing in an average.
        """
        stays, found = self.stays, np.full(len(slots.row), np.inf)
        for zone in np.unique(self.clock.zone):
            own = np.isin(stays.person, stays.person[self.clock.zone == zone])
            parts = recordings(stays.person[own], stays.began[own], stays.ended[own])
            periods = Periods.of(parts, self.window, self.clock.names[zone])
            periods.say_left_out(summary)
            counts = (self.clock.zone[slots.row] == zone) & periods.hold(slots.start)
            found[counts] = periods.exposure[hour[counts]]
        return found

    def _trips(self) -> pd.DataFrame:
        stay, minutes, *_ = Journeys.of(self.stays, self.window)
        a, b, who = self.area[stay], self.area[stay + 1], self.stays.person[stay]
        is_outside = (a < 0) | (b < 0)
        between = ~is_outside & (a != b)
        trips = pd.DataFrame({"a": a, "b": b, "who": who, "minutes": minutes})
        pairs = trips[between].groupby(["a", "b"], as_index=False)
        table = pairs.agg(
            trips=("who", "size"), n_people=("who", "nunique"), median_minutes=("minutes", "median")
        )
        if _are_anonymous(self.stays):
            table["n_people"] = np.nan
        n, outside = int(between.sum()), int(is_outside.sum())
        when = f" that start in {self.window.text}" if self.window.text else ""
        self.summary.say(
            f"Of {count_text(len(stay), 'trip')}{when}, {n:,} lead from one area to another,"
            f" {len(stay) - n - outside:,} keep within one, and {outside:,} start or end outside.",
            trips=len(stay),
            trips_between=n,
            trips_within=len(stay) - n - outside,
            trips_outside=outside,
        )
        require_total(table["trips"].sum(), n, "flows' trips")
        if self.least:
            shares = Shares.of(pairs.ngroup().to_numpy(), who[between], np.ones(n))
            kept = shares.hide(self.least, totals := floats(table.trips))
            say_left_out(totals[~kept], "flow", "trips", self.least, self.summary)
            table = table[kept].assign(min_people=self.least)
        return table.sort_values("trips", ascending=False, kind="stable", ignore_index=True)


def _are_anonymous(stays: StayArrays) -> bool:
    """Rides with no ids are anyone's, while a trace with none is one person's."""
    return stays.are_rides and "user" not in stays.points.about.columns


def _anchors(labeller: Labeller, rows: Ints) -> Floats:
    """Where the lines of some areas meet: at the station or the middle, and never at a stay."""
    if labeller.kind.has_stations and set(STATION_AT) <= set(labeller.result):
        return floats(labeller.result[list(STATION_AT)].to_numpy(float)[rows])
    shapes: Shapes = labeller.polygons[rows]
    middle = shapely.centroid(shapes)
    middle = np.where(shapely.contains(shapes, middle), middle, shapely.point_on_surface(shapes))
    return floats(shapely.get_coordinates(to_crs(middle, labeller.crs, WGS84)))


def _areas_with_weeks(located: Located, with_flows: Ints) -> gpd.GeoDataFrame:
    """The areas that have flows or presence to show, each with its people in each hour."""
    table, labeller = located.hourly(Summary()), located.labeller
    rows = np.union1d(table["area"], with_flows).astype(np.int64)
    week = np.zeros((len(rows), HOURS_OF_WEEK))
    week[np.searchsorted(rows, table.area), 24 * table.weekday + table.hour] = table.people
    kept = np.sort(np.argsort(-week.sum(axis=1), kind="stable")[:_MOST_AREAS])
    ids, peaks = labeller.named(rows[kept]).array, week[kept].max(axis=1, initial=0)
    columns = {"area_id": ids, "peak_people": peaks}
    frame = gpd.GeoDataFrame(columns, geometry=labeller.polygons[rows[kept]], crs=labeller.crs)
    return frame.assign(week=week[kept].round(3).tolist())
