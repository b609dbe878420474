"""Any input of the jobs on trips, as stays: a trace, a table of stays, or a table of rides."""

from dataclasses import replace
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base.arrays import floats
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.dataset.chunks import Dataset
from geogrid.dataset.inputs import Input, Source
from geogrid.earth.clock import MINUTE
from geogrid.earth.crs import from_lonlat, geocentric, ground_distance
from geogrid.habits.stay_arrays import StayArrays, with_valid_times
from geogrid.habits.stays import ONWARD, timeline_of
from geogrid.options.habits import StayRule
from geogrid.options.shared import InputOptions
from geogrid.points import END, END_AT, TIME, Points
from geogrid.readers.table.names import ends_of_rides
from geogrid.readers.table.times import local_to_utc
from geogrid.readers.table.traces import ZONE_TAKEN
from geogrid.traces.stops import USUAL_RULE
from geogrid.traces.timeline import Lines
from geogrid.traces.tracks import Tracks
from geogrid.traces.window import Window


class Movement(NamedTuple):
    """Stays, and for a trace the lines between them. A ride is two stays that last no time."""

    stays: StayArrays
    lines: Lines | None
    window: Window
    summary: Summary

    @classmethod
    def read(cls, source: Source, options: InputOptions) -> "Movement":
        """Read stays or rides as they stand, or find the stays of a trace."""
        given = Input.of(source, options.given())
        rule = options if isinstance(options, StayRule) else USUAL_RULE
        if isinstance(source, pd.DataFrame) and _are_stays(source):
            stays = StayArrays.read(source, given.options, summary := Summary())
        else:
            data = given.for_job(times=True, rides=True)
            summary, columns = data.summary, data.schema.about.columns
            if "end_lon" in columns:
                stays = _rides(_all_rows(data), summary)
            elif columns.get("time") == "started_at" and "end" in columns:
                stays = StayArrays.of(with_valid_times(_all_rows(data), summary), summary)
            else:
                found, lines = timeline_of(data, rule)
                return cls(StayArrays.read(found, {}, Summary()), lines, given.window, summary)
        rule.refuse_changes("is only for a trace, not for stays or rides.")
        return cls(stays, None, given.window, summary)


def _are_stays(rows: pd.DataFrame) -> bool:
    """Whether a frame has the times of stays, whatever other times a user has added."""
    if not {"started_at", END} <= set(rows) or ends_of_rides(list(rows)):
        return False
    return not (isinstance(rows, gpd.GeoDataFrame) and "LineString" in {*rows.geom_type})


def _all_rows(data: Dataset) -> Points:
    def joined(parts: list[Points]) -> Points:
        x, y = np.hstack([(part.x, part.y) for part in parts])
        rows = pd.concat([part.rows for part in parts if len(part)] or [parts[0].rows])
        return Points(rows, x, y, parts[0].crs, about=parts[0].about)

    return data.by_person().reduce(lambda chunk: chunk, joined, "Reading the rows")


def _rides(points: Points, summary: Summary) -> StayArrays:
    """The start of each ride, and then its end. One person's rides may overlap."""
    if "time" not in points.about.columns:
        raise InputError("The rides have no times.", "Name them with {columns:time=NAME,end=NAME}.")
    for name in points.rows.select_dtypes("datetime").columns.intersection([TIME, END]):
        # Publishers of rides give the town's own clock, and a window of time reads it so again.
        summary.say(ZONE_TAKEN.format("local"))
        times = local_to_utc(points.rows[name], "local", points.lonlat, None, summary)
        points = points.changed(rows=points.rows.assign(**{name: times.array}))
    # Tracks keep this order among rides that start alike.
    points = points.take(np.lexsort([points.rows[name].to_numpy() for name in END_AT]))
    tracks = Tracks.of(points)
    summary.skip("no time or no person", len(points) - len(tracks.rows))
    summary.say("Each row is a ride from its start to its end.")
    starts = points.take(tracks.rows)
    lon, lat = (floats(starts.rows[name]) for name in END_AT)
    x, y = np.dstack([(starts.x, starts.y), from_lonlat(lon, lat, points.crs)]).reshape(2, -1)
    xyz = np.hstack([tracks.xyz, geocentric(lon, lat)]).reshape(-1, 3)
    time, n = np.column_stack([tracks.began, tracks.ended]).ravel(), len(x)
    onward = np.full((n, len(ONWARD)), np.nan)
    # Trips from `find_trips` say themselves where the time is not known.
    is_timed = (tracks.ended > tracks.began) & pd.notna(np.asarray(starts.rows.get("minutes", 0)))
    onward[::2, 0] = np.where(is_timed, (tracks.ended - tracks.began) / MINUTE, np.nan)
    onward[::2, 1] = ground_distance(xyz[::2], xyz[1::2])
    ends = replace(points, rows=pd.DataFrame(index=range(n)), x=x, y=y)
    own = tracks.person.repeat(2), time, time, xyz, np.zeros(n), np.arange(n), time, time
    return StayArrays(ends, tracks.people, *own, onward, np.ones(n, bool))
