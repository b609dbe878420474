"""The columns of a trace: when each row starts and ends, and its device and accuracy."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
import pandas as pd

from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.points import VERTEX_SHARE, Description, Points
from geogrid.readers.options import Reading
from geogrid.readers.table import numbers
from geogrid.readers.table.names import normalise_name
from geogrid.readers.table.time_column import Times, date_for, find_time, unread
from geogrid.readers.table.times import date_order_applies, local_to_utc, zone_agrees

Roles = dict[str, str]
TIME_OPTIONS = ["date_order", "input_timezone"]
ZONE_TAKEN = "Times have no zone, and are taken as {} time."


def trace_columns(
    points: Points,
    roles: Roles,
    keys: tuple[str, ...],
    reading: Reading,
    utc: bool,
    summary: Summary,
) -> tuple[Roles, dict[str, pd.Series], Description, list[str]]:
    """All roles, the values of those found here, what the times are like, and options in use."""
    rows, (start, problem) = points.rows, find_time(points, roles, reading, utc)
    if problem and not start and "time" in roles and reading.times is True:
        raise InputError(problem.text)
    if problem:
        summary.say(problem)
    if start is None:
        return roles, {}, Description(no_time=problem), TIME_OPTIONS * bool(problem)
    if roles.get("date") not in (None, start.date, start.column):
        why = f"{start.column!r} does not hold times of day such as 10:30, 1030 or 103000"
        raise InputError(f"names the date {roles['date']!r}, but {why}.", about="columns")
    roles = {role: name for role, name in roles.items() if role != "date"} | {"time": start.column}
    roles |= {"date": start.date} if start.date else {}
    free = (role for role in ("user", "device") if role not in {*roles, *reading.off})
    roles |= zip(free, (key for key in keys if _overlap(start.values, rows[key])))
    found = {"time": start.values}
    if "end" in roles:
        date = start.date and date_for(roles["end"], rows, roles, reading)
        end = Times.read(rows, roles["end"], date, reading, utc)
        if date and date == start.date and end.values.dtype == start.values.dtype:
            overnight = end.values < start.values
            end = end._replace(values=end.values.mask(overnight, end.values + timedelta(days=1)))
        found |= {"end": end.values} if end.share else {}
        if problem := unread(end, rows):
            summary.say(problem)
    for role, times in found.items():
        if times.dt.tz is None and (zone := reading.input_timezone):
            summary.say(ZONE_TAKEN.format(zone))
            person = rows.get(roles.get("user"))
            found[role] = local_to_utc(times, zone, points.lonlat, person, summary)
    if "end" in found and VERTEX_SHARE in rows:
        found["time"], found["end"] = _along_lines(found["time"], found["end"])
    if "device" in roles:
        found["device"] = rows[roles["device"]]
    if "accuracy" in roles:
        size = rows[roles["accuracy"]]
        size = numbers.numbers_if_safe(size, ".") if numbers.is_text(size) else size
        if size.dtype.kind in "iuf":
            found["accuracy"] = size / 1000 if normalise_name(size.name).endswith("mm") else size
    has_clock = start.has_clock if start.has_clock or len(rows) > 2 else None
    zoned = found["time"].dt.tz is not None if len(rows) else None
    used = [*_options_in_use(start, points, reading)]
    return roles, found, Description(has_clock=has_clock, zoned=zoned), used


def _options_in_use(times: Times, points: Points, reading: Reading) -> Iterator[str]:
    """The options about times that apply, judged by the first row that has a time."""
    if not (times.share and len(points) and (reading.date_order or reading.input_timezone)):
        return
    row = np.array([times.values.notna().argmax()])
    first, time, zone = points.take(row), times.values.iloc[row], reading.input_timezone
    date, clock = (str(first.rows[n].iloc[0]) for n in (times.date or times.column, times.column))
    if reading.date_order and date_order_applies(date, reading.date_order):
        yield "date_order"
    if zone and (time.dt.tz is None or zone_agrees(clock, time, zone, first.lonlat)):
        yield "input_timezone"


def _overlap(times: pd.Series, key: pd.Series) -> bool:
    """Whether groups overlap in time, as people do. One person's days follow each other."""
    spans = times.groupby(key.to_numpy()).agg(["min", "max"])
    return bool((spans["max"] - spans["min"]).sum() > 1.05 * (times.max() - times.min()))


def _along_lines(start: pd.Series, end: pd.Series) -> tuple[pd.Series, pd.Series]:
    """A line with a start and an end is a journey, and not a visit at each of its vertices."""
    line = np.cumsum(np.append(True, start.index[1:] != start.index[:-1]))
    step, last = start.groupby(line).cumcount().to_numpy(), np.bincount(line)[line] - 1
    along = ((end - start) * (step / np.maximum(last, 1))).fillna(pd.Timedelta(0))
    return start + along.array, end.mask(last > 0)
