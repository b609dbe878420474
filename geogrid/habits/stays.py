"""Stays: the times that a person stood still, and where."""

from collections import Counter
from functools import partial
from typing import NamedTuple, Unpack

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, kernel
from geogrid.base.defaults import MAX_GAP, MIN_DURATION, RADIUS
from geogrid.base.errors import InputError
from geogrid.base.messages import Message
from geogrid.base.units import (
    Duration,
    Length,
    amount_text,
    count_text,
    length_text,
    metres,
    seconds,
)
from geogrid.dataset.fixes import usable_tracks
from geogrid.dataset.inputs import Input, Source
from geogrid.dataset.tracks import RESUME_RADII, Tracks
from geogrid.earth.crs import geodetic, ground_distance, invert_exactly, to_lonlat
from geogrid.points import TIME, USER, Points
from geogrid.readers.options import ReadOptions

_SILENCE = 15 * 60.0
_SPIKE = 150.0
_FASTEST = 300.0


class Rule(NamedTuple):
    """What makes a stay, in metres and seconds."""

    radius: float
    min_duration: float
    max_gap: float


def find_stays(
    source: Source,
    *,
    radius: Length = RADIUS,
    min_duration: Duration = MIN_DURATION,
    max_gap: Duration = MAX_GAP,
    **options: Unpack[ReadOptions],
) -> gpd.GeoDataFrame:
    """Find where and when each person stood still.

    Fixes may come in any order. Brief spikes do not end a stay, and neither does a silence that
    ends near where it began.

    Parameters
    ----------
    source : path, DataFrame, GeoDataFrame or Dask frame
        Points with times, and with a person's id where there are several people.
    radius : float or str
        How far a fix may lie from the centre of its stay. After a silence, four times as far.
    min_duration : float, str or timedelta
        The shortest stay: seconds, or text such as ``"10min"``.
    max_gap : float, str or timedelta
        The longest silence that a stay can span.
    **options
        As for `read_points`.

    Returns
    -------
    geopandas.GeoDataFrame
        Points with ``user_id``, ``started_at`` and ``finished_at`` (UTC), ``hours``,
        ``inferred_hours`` (the part that was silence) and ``n_points``.

    Examples
    --------
    >>> times = pd.date_range("2024-06-03 08:00", periods=8, freq="10min", tz="UTC")
    >>> trace = pd.DataFrame({"lon": [29.74] * 4 + [29.78] * 4, "lat": 62.6, "time": times})
    >>> find_stays(trace)[["hours", "n_points"]]
       hours  n_points
    0    0.5         4
    1    0.5         4
    """
    times = seconds(min_duration, "min_duration"), seconds(max_gap, "max_gap")
    rule = Rule(metres(radius, "radius"), *times)
    data = Input.of(source, options).open(times=True).by_person()
    _require_times(data.schema)
    stays, skipped = data.reduce(partial(_stays, rule), _merge, "Finding stays")
    summary = data.summary
    summary.skipped.update(+skipped)
    stays = stays.sort_values([USER, "started_at"], kind="stable", ignore_index=True)
    summary.say(
        f"Found {count_text(len(stays), 'stay')} of {count_text(stays[USER].nunique(), 'person')}:"
        f" {amount_text(stays.hours.sum())} hours, {amount_text(stays.inferred_hours.sum())} of"
        f" them inferred. A stay keeps within {length_text(rule.radius)} for"
        f" {rule.min_duration / 60:.3g} min or more, across silences of up to"
        f" {rule.max_gap / 3600:g} h.",
        **rule._asdict(),
    )
    crs = data.crs
    where = gpd.points_from_xy(
        *invert_exactly(to_lonlat, stays.pop("lon").to_numpy(), stays.pop("lat").to_numpy(), crs)
    )
    return summary.attach(gpd.GeoDataFrame(stays, geometry=where, crs=crs))


def _require_times(points: Points) -> None:
    rows, about = points.rows, points.about
    if "time" not in about.columns or points.areas is not None:
        text, advice, keyword, values = about.no_time or Message("")
        raise InputError(
            f"The input has no times, so it cannot show stays. {text}".strip(),
            advice
            or "If it does have times, name them with {columns:time=NAME}. To see where its points "
            "concentrate, use {find_regions}.",
            about=keyword,
            **values,
        )
    if about.has_clock is False and "end" not in about.columns:
        advice = "If another column has it, give {columns:date=NAME,time=NAME}."
        raise InputError("The dates have no time of day.", advice)
    if TIME in rows and rows[TIME].count():
        require_zone(rows[TIME])


def require_zone(times: pd.Series) -> None:
    """Refuse times with no zone."""
    if times.dt.tz is None:
        raise InputError(
            f"Times such as {times.dropna().iloc[0]} have no zone, so night cannot be told from"
            " day.",
            "Give {input_timezone:UTC}, {input_timezone:local}, or a name such as Europe/Helsinki.",
        )


def _require_one_person(tracks: Tracks) -> None:
    """Several people with no ids would look like one with many spikes."""
    apart = ground_distance(tracks.xyz[1:], tracks.xyz[:-1])
    impossible = apart > 1000 + _FASTEST * np.diff(tracks.began) / 1e6
    if impossible.sum() > max(0.2 * len(apart), 5):
        raise InputError(
            "The fixes are often far apart at the same time, so they are not one person's.",
            "Name the column that tells people apart, with {columns:user=NAME}; or, if each file"
            " is a person, give {columns:user=file}.",
        )


def _stays(rule: Rule, points: Points) -> tuple[pd.DataFrame, Counter[str]]:
    tracks, unusable = usable_tracks(points, rule.radius)
    if USER not in points.rows:
        _require_one_person(tracks)
    # A logger's usual interval, even an hour, does not count as a gap in the data.
    silence = np.clip(2.5 * tracks.usual_gaps(), _SILENCE, 10 * _SILENCE)
    found, centres = _scan(tracks.starts, tracks.began, tracks.ended, tracks.xyz, silence, *rule)
    person, began, ended, silent, n_points = found.T
    lon, lat = geodetic(centres)
    stays = pd.DataFrame(
        {
            USER: tracks.people[person],
            "started_at": pd.to_datetime(began.astype("M8[us]"), utc=True),
            "finished_at": pd.to_datetime(ended.astype("M8[us]"), utc=True),
            "hours": (ended - began) / 3.6e9,
            "inferred_hours": silent / 3.6e9,
            "n_points": n_points,
            "lon": lon,
            "lat": lat,
        }
    )
    no_time = int(points.rows[TIME].isna().sum()) if TIME in points.rows else len(points)
    no_person = len(points) - len(tracks.rows) - sum(unusable.values()) - no_time
    return stays, Counter({"no time": no_time, "no person": no_person} | unusable)


def _merge(parts: list[tuple[pd.DataFrame, Counter[str]]]) -> tuple[pd.DataFrame, Counter[str]]:
    stays, skipped = zip(*parts)
    return pd.concat([*filter(len, stays)] or stays[:1]), sum(skipped, Counter())


@kernel
def _scan(
    starts: Ints,
    began: Ints,
    ended: Ints,
    xyz: Floats,
    silence: Floats,
    radius: float,
    min_duration: float,
    max_gap: float,
) -> tuple[Ints, Floats]:
    """Give rows of person, start, end, silent time and number of fixes; and each stay's centre."""
    found, centres, n = np.empty((len(began), 5), np.int64), np.empty((len(began), 3)), 0
    for person in range(len(starts) - 1):
        first, end = starts[person], starts[person + 1]
        while first < end:
            after, until, silent, fixes = _extend(
                first, end, began, ended, xyz, centres[n], silence[person], radius, max_gap
            )
            if until - began[first] < min_duration * 1e6:
                # Too short. Restart from its middle fix, so that the run time stays linear.
                first += (after - first + 1) // 2
                continue
            until = min(until, began[after]) if after < end else until
            for column, value in enumerate((person, began[first], until, silent, fixes)):
                found[n, column] = value
            n, first = n + (until > began[first]), after
    return found[:n], centres[:n]


@kernel
def _extend(
    first: int,
    end: int,
    began: Ints,
    ended: Ints,
    xyz: Floats,
    centre: Floats,
    silence: float,
    radius: float,
    max_gap: float,
) -> tuple[int, int, int, int]:
    """Add fixes while they keep near the centre, which is weighted by the time spent at each.

    Return the fix after the last, the time that the last ended, the silent time and the count.
    """
    for axis in range(3):
        centre[axis] = xyz[first, axis]
    last, until, silent, fixes, weight, inside = first, ended[first], 0, 1, 0.0, True
    fix = first + 1
    while fix < end and began[fix] - until <= max_gap * 1e6:
        gap = max(began[fix] - until, 0)
        is_silence = gap > silence * 1e6
        away = _distance(xyz, fix, centre)
        if away > radius:
            back = _end_of_spike(
                fix, end, began, ended, xyz, centre, until, silence, radius, until - began[first]
            )
            if back > fix:
                fix = back
                continue
            if not is_silence or away > radius * RESUME_RADII:
                break
        if inside:
            spent = 1 + (min(gap, _SILENCE * 1e6) + ended[last] - began[last]) / 1e6
            weight += spent
            for axis in range(3):
                centre[axis] += (xyz[last, axis] - centre[axis]) * spent / weight
        last, until, fixes, inside = fix, max(until, ended[fix]), fixes + 1, away <= radius
        silent += gap * is_silence
        fix += 1
    return fix, until, silent, fixes


@kernel
def _end_of_spike(
    fix: int,
    end: int,
    began: Ints,
    ended: Ints,
    xyz: Floats,
    centre: Floats,
    until: int,
    silence: float,
    radius: float,
    lasted: int,
) -> int:
    """The fix at which the track is back, if it was only a moment away; or else the same fix."""
    if ended[fix] > began[fix]:
        return fix
    if began[fix] < until:  # A visit that is known to last longer overrides it.
        return fix + 1
    for back in range(fix + 1, min(fix + (200 if lasted > 60e6 else 3), end)):
        if _distance(xyz, back, centre) <= radius:
            # A distant fix with long gaps before and after it is a real trip, not a spike.
            nearest = min(began[fix] - until, began[back] - began[back - 1])
            return back if nearest <= silence * 1e6 else fix
        if began[back] - began[fix] > _SPIKE * 1e6 or ended[back] > began[back]:
            break
    return fix


@kernel
def _distance(xyz: Floats, fix: int, centre: Floats) -> float:
    dx, dy, dz = xyz[fix, 0] - centre[0], xyz[fix, 1] - centre[1], xyz[fix, 2] - centre[2]
    return float(np.sqrt(dx * dx + dy * dy + dz * dz))
