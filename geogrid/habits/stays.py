"""Stays: the times that a person stood still, and where."""

from collections import Counter
from functools import partial
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base.arrays import floats
from geogrid.base.errors import InputError
from geogrid.base.messages import Message
from geogrid.base.summary import Summary
from geogrid.base.units import amount_text, count_text, length_text, list_text
from geogrid.dataset.chunks import Dataset
from geogrid.dataset.inputs import Input, Source
from geogrid.earth.clock import HOUR, Clock
from geogrid.earth.crs import geodetic, ground_distance, invert_exactly, to_lonlat
from geogrid.options.habits import StayOptions, StayRule
from geogrid.options.public import takes
from geogrid.points import TIME, TRIP_LENGTH, USER, Points, person_key
from geogrid.results.verify import require, require_sound
from geogrid.traces.masts import without_switches
from geogrid.traces.modes import MODES
from geogrid.traces.timeline import Lines, build_timeline
from geogrid.traces.tracks import FASTEST, Tracks, as_utc, micros, usable_tracks
from geogrid.traces.window import Window

# The measures of the recorded trip that leaves a stay.
ONWARD = ["trip_minutes", TRIP_LENGTH, *(f"{mode}_m" for mode in MODES)]


class _Found(NamedTuple):
    """The stays and lines of a chunk, its rows that were left out, and those moved to a mast."""

    stays: pd.DataFrame
    lines: Lines
    skipped: Counter[str]
    no_stays: list[str]
    switched: int


@takes(StayOptions)
def find_stays(source: Source, options: StayOptions) -> gpd.GeoDataFrame:
    """Find where and when each person stood still.

    Fixes may come in any order. Brief spikes do not end a stay, and neither does a silence that
    ends near where it began. Where a recorded trip starts or ends beside a silence, there is a row
    of no length.

    Parameters
    ----------
    source : path, DataFrame, GeoDataFrame or Dask frame
        Points with times, and with a person's id where there are several people.

    Returns
    -------
    geopandas.GeoDataFrame
        Points with ``user_id``, ``started_at`` and ``finished_at`` (UTC), ``hours``,
        ``inferred_hours`` (the part that was silence) and ``n_points``. The recorded trip that
        leaves a stay is in ``trip_minutes``, ``trip_m``, ``walk_m``, ``bike_m`` and ``motor_m``.
        A window of time cuts the stays, and adds each part's ``stay_id`` and the hours
        ``cut_before`` and ``cut_after`` it.

    Examples
    --------
    >>> times = pd.date_range("2024-06-03 08:00", periods=8, freq="10min", tz="UTC")
    >>> trace = pd.DataFrame({"lon": [29.74] * 4 + [29.78] * 4, "lat": 62.6, "time": times})
    >>> find_stays(trace)[["hours", "n_points"]]
       hours  n_points
    0    0.5         4
    1    0.5         4
    """
    given = Input.of(source, options.given())
    given.window.refuse_lone_timezone()
    stays, _ = timeline_of(data := given.for_job(times=True), options)
    return data.summary.attach(cut_to(stays, given.window, data.summary))


def timeline_of(data: Dataset, rule: StayRule) -> tuple[gpd.GeoDataFrame, Lines]:
    """The whole stays of an input that is already open, and the lines between them."""
    data, summary = data.by_person(), data.summary
    _require_times(data.schema)
    found = data.reduce(partial(_find, rule), _merge, "Finding stays")
    summary.skipped.update(+found.skipped)
    stays = found.stays.sort_values([USER, "started_at"], kind="stable")
    lines = found.lines._replace(of_stop=found.lines.of_stop[stays.index])
    stays = stays.reset_index(drop=True)
    _summarise(found, rule, summary)
    lon, lat = stays.pop("lon").to_numpy(), stays.pop("lat").to_numpy()
    where = gpd.points_from_xy(*invert_exactly(to_lonlat, lon, lat, data.crs))
    stays = gpd.GeoDataFrame(stays, geometry=where, crs=data.crs)
    require_sound(stays, "hours", may_be_null=ONWARD)
    return stays, lines


def _summarise(found: _Found, rule: StayRule, summary: Summary) -> None:
    stays = found.stays[found.stays.hours > 0]
    summary.say(
        f"Found {count_text(len(stays), 'stay')} of {count_text(stays[USER].nunique(), 'person')}:"
        f" {amount_text(stays.hours.sum())} hours, {amount_text(stays.inferred_hours.sum())} of"
        f" them inferred. A stay keeps within {length_text(rule.radius)} for"
        f" {rule.min_duration / 60:.3g} min or more, across silences of up to"
        f" {rule.max_gap / 3600:g} h.",
        **{name: vars(rule)[name] for name in ("radius", "min_duration", "max_gap")},
    )
    if n := len(found.stays) - len(stays):
        summary.say(f"{count_text(n, 'end')} of recordings show where someone was, with no hours.")
    if found.switched:
        rows = count_text(found.switched, "row")
        note = "The positions repeat exactly and take turns, as those of phone masts do"
        summary.say(f"{note}: {rows} count as at a busier one.", switched=found.switched)
    if no_stays := sorted(found.no_stays):
        who = f"{count_text(len(no_stays), 'person')} ({list_text(no_stays, 5)})"
        summary.say(f"No stay for {who}: the fixes never rest for that long.")
    summary.facts["no_stays"] = no_stays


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
    impossible = apart > 1000 + FASTEST * np.diff(tracks.began) / 1e6
    if impossible.sum() > max(0.2 * len(apart), 5):
        raise InputError(
            "The fixes are often far apart at the same time, so they are not one person's.",
            "Name the column that tells people apart, with {columns:user=NAME}; or, if each file"
            " is a person, give {columns:user=file}.",
        )


def cut_to(stays: gpd.GeoDataFrame, window: Window, summary: Summary) -> gpd.GeoDataFrame:
    """The parts of stays that lie in a window."""
    if not window.text:
        return stays
    where = to_lonlat(floats(stays.geometry.x), floats(stays.geometry.y), stays.crs)
    clock = Clock.at(*where, window.timezone)
    row, began, ended = window.spans(micros(stays.started_at), micros(stays.finished_at), clock)
    parts = stays.iloc[row].reset_index(drop=True)
    share = ((ended - began) / HOUR / parts.hours).fillna(1)
    hours = amount_text((ended - began).sum() / HOUR)
    summary.say(f"Stays are cut to {window.text}, local time, which leaves {hours} hours.")
    return parts.assign(
        started_at=as_utc(began),
        finished_at=as_utc(ended),
        hours=(ended - began) / HOUR,
        inferred_hours=parts.inferred_hours * share,
        n_points=np.ceil(parts.n_points * share - 1e-9).astype(np.int64),
        stay_id=row,
        cut_before=(began - micros(parts.started_at)) / HOUR,
        cut_after=(micros(parts.finished_at) - ended) / HOUR,
    )


def _find(rule: StayRule, points: Points) -> _Found:
    tracks, unusable = usable_tracks(points, rule.radius)
    if USER not in points.rows:
        _require_one_person(tracks)
    tracks, switched = without_switches(tracks, rule.radius)
    (person, began, ended, silent, n_points, xyz), lines = build_timeline(tracks, rule)
    require((np.diff(person) > 0) | (began[1:] >= ended[:-1]), "a person's stays overlap")
    columns = {
        USER: tracks.people[person],
        "started_at": as_utc(began),
        "finished_at": as_utc(ended),
        "hours": (ended - began) / HOUR,
        "inferred_hours": silent / HOUR,
        "n_points": n_points,
        **dict(zip(ONWARD, lines.measures().T)),
        **dict(zip(("lon", "lat"), geodetic(xyz))),
    }
    no_time = int(points.rows[TIME].isna().sum()) if TIME in points.rows else len(points)
    no_person = len(points) - len(tracks.rows) - sum(unusable.values()) - no_time
    restless = tracks.people.delete(np.unique(person[ended > began]))
    no_stays = [*map(person_key, restless)] * bool(len(points))
    skipped = Counter({"no time": no_time, "no person": no_person} | unusable)
    return _Found(pd.DataFrame(columns), lines, skipped, no_stays, switched)


def _merge(parts: list[_Found]) -> _Found:
    stays, lines, skipped, no_stays, switched = zip(*parts)
    every = pd.concat([*filter(len, stays)] or stays[:1], ignore_index=True)
    people = [person for own in no_stays for person in own]
    return _Found(every, Lines.join(lines), sum(skipped, Counter()), people, sum(switched))
