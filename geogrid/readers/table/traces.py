"""The columns of a trace: when each row starts and ends, and its device and accuracy."""

import numpy as np
import pandas as pd

from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.points import VERTEX_SHARE, Description, Points
from geogrid.readers.options import Reading
from geogrid.readers.table import numbers
from geogrid.readers.table.names import normalise_name
from geogrid.readers.table.time_column import Times, find_time, unread
from geogrid.readers.table.times import local_to_utc

Roles = dict[str, str]
ZONE_TAKEN = "Times have no zone, and are taken as {} time."


def trace_columns(
    points: Points,
    roles: Roles,
    keys: tuple[str, ...],
    reading: Reading,
    utc: bool,
    summary: Summary,
) -> tuple[Roles, dict[str, pd.Series], Description]:
    """The roles with those found here, the values of each, and what the times are like."""
    rows, (start, problem) = points.rows, find_time(points, roles, reading, utc)
    if problem and not start and "time" in roles and reading.times is True:
        raise InputError(problem.text)
    if problem:
        summary.say(problem)
    if start is None:
        return roles, {}, Description(no_time=problem)
    roles = {role: name for role, name in roles.items() if role != "date"} | {"time": start.column}
    roles |= {"date": start.date} if start.date else {}
    free = (role for role in ("user", "device") if role not in {*roles, *reading.off})
    roles |= zip(free, (key for key in keys if _overlap(start.values, rows[key])))
    found = {"time": start.values}
    if "end" in roles:
        end = Times.read(rows, roles["end"], start.date, reading, utc)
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
    return roles, found, Description(has_clock=has_clock, zoned=zoned)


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
