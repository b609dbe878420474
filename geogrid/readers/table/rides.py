"""Tables with a row for each ride: the columns of its two ends, and where it ended."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.points import END_AT, VERTEX_SHARE, Points
from geogrid.readers.options import Reading
from geogrid.readers.table.coordinates import read_coordinates
from geogrid.readers.table.names import END_WORDS, START_WORDS, ends_of_rides, words
from geogrid.readers.table.skipping import drop_invalid_positions
from geogrid.readers.table.time_column import looks_like_time


def ride_roles(rows: pd.DataFrame, roles: dict[str, str], reading: Reading) -> dict[str, str]:
    """The roles, with the end of each ride and its two times if the rows are rides."""
    pairs = ends_of_rides(list(rows)) if reading.rides else {}
    ends = {role: name for role, name in pairs.items() if role in END_AT}
    # Whoever names the end as the position means that end alone.
    is_unwanted = bool(reading.off & set(END_AT)) or roles.get("lon") == ends.get("end_lon")
    if ends and not re.search(rf"\b({START_WORDS})\b", " ".join(words(str(roles.get("lon"))))):
        # A vehicle's fixes can each name its destination, which then seldom changes.
        head = rows[ends["end_lon"]].head(1000)
        is_unwanted |= (head == head.shift()).mean() > 0.8
    found = roles if is_unwanted else ends | roles
    if not (given := found.keys() & set(END_AT)):
        return roles
    if len(given) == 1 or not reading.rides:
        raise InputError("takes end_lon with end_lat, for trips and flows only.", about="columns")
    for role, hint in (("time", START_WORDS), ("end", END_WORDS)):
        when = r"(date ?)?time(stamp)?|date"
        pattern = rf"\b({hint})( at| on|( \w+)? ?({when}))\b|^(({when}) )?({hint})$"
        timed = [name for name in rows if re.search(pattern, " ".join(words(str(name))))]
        timed = [name for name in timed if len(words(name)) > 1 or looks_like_time(rows[name])]
        if timed and role not in reading.off:
            # A time of day finds its own date.
            found.setdefault(role, min(timed, key=lambda name: "date" in words(str(name))[-1:]))
    return found


def with_ends(points: Points, roles: dict[str, str], reading: Reading, summary: Summary) -> Points:
    """Add where each ride ended, in WGS84. Those with no such position are skipped."""
    own, rows = {"lon": roles["end_lon"], "lat": roles["end_lat"]}, points.rows
    # Beside a geometry, these columns are in its CRS only if they cannot be degrees.
    ends = read_coordinates(rows.reset_index(drop=True), own, reading, summary)
    if points.crs.is_projected and (pd.Series(ends.y).abs() > 90).mean() > 0.5:
        ends = replace(ends, crs=points.crs)
    ends = drop_invalid_positions(ends, reading, own, summary)
    points = points.take(ends.rows.index.to_numpy())
    clashes = {name: f"input_{name}" for name in END_AT if name not in own.values()}
    rows = points.rows.rename(columns=clashes).assign(**dict(zip(END_AT, ends.lonlat)))
    return points.changed(rows=rows)


def lines_as_rides(points: Points, roles: dict[str, str]) -> tuple[Points, dict[str, str]]:
    """Take lines with ``started_at`` and an end, such as trips, by their first and last vertex."""
    rows = points.rows
    if not (VERTEX_SHARE in rows and "started_at" in rows and "end" in roles):
        return points, roles
    if "leg_id" in rows:
        raise InputError("The lines are legs, and not whole trips. Find the trips without legs.")
    is_first = np.append(True, rows.index[1:] != rows.index[:-1])
    ends = dict(zip(END_AT, (axis[np.roll(is_first, -1)] for axis in points.lonlat)))
    points = points.take(is_first)
    rows = points.rows.drop(columns=VERTEX_SHARE).assign(**ends)
    return points.changed(rows=rows), roles | dict.fromkeys(END_AT, "geometry")
