"""Each person's fixes in the order of time, and which of them show where the person was."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, Mask, floats, inner_kernel, kernel
from geogrid.base.units import length_text
from geogrid.earth.crs import geocentric, ground_distance
from geogrid.grid import bin_points
from geogrid.points import ACCURACY, DEVICE, END, TIME, USER, Points

# A gap in the data is part of a stay if the next fix is within this many radii of it.
RESUME_RADII = 4.0
# The most steps of one person that are sampled.
_SAMPLE = 1000
# The most seconds that a burst of fixes lasts.
_BURST = 150.0
_NO_TIME = np.iinfo(np.int64).min
# In microseconds: how long a device in use may be silent, and what counts as the same time.
_SILENT, _BESIDE = 10 * 3_600_000_000, 300_000_000
_TRAVEL_CELL = 500.0
# The most fixes that a receiver repeats when it starts.
_MOST_STALE = 10
# In metres per second: nobody travels faster.
FASTEST = 300.0


class Tracks(NamedTuple):
    """The rows that have a time, person by person. A fix ends when it starts; a visit, later."""

    people: pd.Index
    starts: Ints
    rows: Ints
    began: Ints
    ended: Ints
    xyz: Floats

    @classmethod
    def of(cls, points: Points) -> "Tracks":
        """Sort some points. Times are in microseconds."""
        person, people = persons(points.rows)
        timed = {name for name, kind in points.rows.dtypes.items() if kind.kind == "M"}
        began = micros(points.rows[TIME]) if TIME in timed else np.full(len(points), _NO_TIME)
        rows = np.flatnonzero((began != _NO_TIME) & (person >= 0))
        if not _in_order(person[rows], began[rows]):
            rows = rows[np.lexsort((began[rows], person[rows]))]
        ended = np.maximum(micros(points.rows[END]), began) if END in timed else began
        # Fixes with the same time go by their position, so that neither row order nor the CRS
        # decides anything.
        same = (np.diff(began[rows]) == 0) & (np.diff(person[rows]) == 0)
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        some = rows[tied]
        lon, lat = points.lonlat
        keys = lat[some], lon[some], ended[some], lat[some].round(7), lon[some].round(7)
        rows[tied] = some[np.lexsort((*keys, began[some], person[some]))]
        starts = np.searchsorted(person[rows], np.arange(len(people) + 1))
        xyz = geocentric(floats(lon[rows]), floats(lat[rows]))
        return cls(people, starts, rows, began[rows], ended[rows], xyz)

    @property
    def person(self) -> Ints:
        """The person of each fix, as an index into ``people``."""
        return np.repeat(np.arange(len(self.people)), np.diff(self.starts))

    def take(self, which: Mask) -> "Tracks":
        """Some of the fixes."""
        starts = np.append(0, np.cumsum(which))[self.starts]
        return Tracks._make([self.people, starts, *(column[which] for column in self[2:])])

    def sampled_steps(self) -> tuple[Ints, Ints, Floats]:
        """Steps that show how often each logger records: the first fix, the person, the seconds.

        Repeated rows say nothing of that, nor do the fixes within a short burst.
        """
        step, gap = np.empty(len(self.began), np.int64), np.empty(len(self.began))
        sizes = np.zeros(len(self.people), np.int64)
        n = _sample_steps(self.starts, self.began, step, gap, sizes)
        return step[:n], np.repeat(np.arange(len(sizes)), sizes), gap[:n]

    def usual_gaps(self) -> Floats:
        """Each person's median seconds from fix to fix; zero where they have too few to tell."""
        _, who, gap = self.sampled_steps()
        own = pd.Series(gap).groupby(who)
        return floats(own.median()[own.size() >= 8].reindex(range(len(self.people)), fill_value=0))


@kernel
def _sample_steps(starts: Ints, began: Ints, step: Ints, gap: Floats, sizes: Ints) -> int:
    n = 0
    for person in range(len(sizes)):
        first, n_steps = n, 0
        for fix in range(starts[person], starts[person + 1] - 1):
            step[first + n_steps] = fix
            n_steps += began[fix + 1] > began[fix]
        size = min(n_steps, _SAMPLE)
        for i in range(size):
            if size < n_steps:  # An even stride could meet the same fix of every burst.
                step[first + i] = step[first + (i * n_steps + i * i * 7919 % n_steps) // size]
            gap[first + i] = (began[step[first + i] + 1] - began[step[first + i]]) / 1e6
        shortest = _BURST if _are_bursts(gap[first : first + size]) else 0.0
        for i in range(first, first + size):
            step[n], gap[n] = step[i], gap[i]
            n += gap[i] > shortest
        sizes[person] = n - first
    return n


@inner_kernel
def _are_bursts(gaps: Floats) -> bool:
    """Whether a few fixes come within moments, again and again, with long pauses between."""
    n_pauses, paused, active = 0, 0.0, 0.0
    for gap in gaps:
        if gap > _BURST:
            n_pauses, paused = n_pauses + 1, paused + gap
        else:  # Each step counts for at least 5 s, since a run of over 30 fixes is a trip.
            active += max(gap, 5.0)
    return active < min(_BURST * (n_pauses - 3), 0.05 * paused) and n_pauses < 2 / 3 * len(gaps)


def persons(rows: pd.DataFrame) -> tuple[Ints, pd.Index]:
    """Each row's index in the sorted list of people, or -1. With no ids, all are person 0."""
    if USER not in rows:
        return np.zeros(len(rows), np.int64), pd.Index([0])
    column = rows[USER]
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = pd.Series(np.asarray(column))
    person, people = pd.factorize(column, sort=True)
    return person.astype(np.int64), people


def micros(times: pd.Series) -> Ints:
    """Microseconds since 1970; the least integer where there is no time."""
    return np.asarray(pd.DatetimeIndex(times).as_unit("us").asi8)


def as_utc(times: Ints) -> pd.DatetimeIndex:
    """The reverse of `micros`."""
    return pd.to_datetime(times.astype("M8[us]"), utc=True)


def _in_order(person: Ints, began: Ints) -> bool:
    next_person = np.diff(person)
    return bool(((next_person > 0) | ((next_person == 0) & (np.diff(began) >= 0))).all())


def usable_tracks(points: Points, radius: float) -> tuple[Tracks, dict[str, int]]:
    """Each person's usable fixes, for stays of some radius; and the rest, counted by reason."""
    tracks, rows, roles, left_out = Tracks.of(points), points.rows, points.about.columns, {}
    if "end" in roles and END in rows and rows[END].dtype.kind == "M":
        backwards = (micros(rows[END]) < micros(rows[TIME])) & rows[END].notna().to_numpy()
        left_out["an end before its start"] = int(backwards[tracks.rows].sum())
        tracks = tracks.take(~backwards[tracks.rows])
    if "accuracy" in roles and ACCURACY in rows:
        limit = RESUME_RADII * radius
        coarse = rows[ACCURACY].to_numpy(float, na_value=0)[tracks.rows] > limit
        # Someone who has only coarse fixes, as from phone masts, is better seen roughly than not.
        coarse &= (np.bincount(tracks.person, ~coarse, len(tracks.people)) > 0)[tracks.person]
        left_out[f"accuracy worse than {length_text(limit)}"] = int(coarse.sum())
        tracks = tracks.take(~coarse)
    if "device" in roles and DEVICE in rows:
        idle = _left_behind(tracks, pd.factorize(rows[DEVICE], sort=True)[0][tracks.rows])
        left_out["from a device that travels less than the person's other one"] = int(idle.sum())
        tracks = tracks.take(~idle)
    if len(stale := _stale(tracks, radius)):
        left_out["a position that the receiver had kept through a silence"] = len(stale)
        tracks = tracks.take(np.isin(np.arange(len(tracks.rows)), stale, invert=True, kind="table"))
    return tracks, left_out


def _stale(tracks: Tracks, radius: float) -> Ints:
    """The first fixes of recordings, if they repeat any last position and then jump for good."""
    began, xyz, found = tracks.began, tracks.xyz, [np.empty(0, np.int64)]
    first = np.union1d(np.flatnonzero(np.diff(began) > _BESIDE) + 1, tracks.starts[:-1])
    first = first[first < len(began)]
    end = tracks.starts[tracks.starts.searchsorted(first, "right")]
    spot = first - ~np.isin(first, tracks.starts)
    for n in range(_MOST_STALE):
        first, end, spot = np.array([first, end, spot])[:, first + n + 2 < end]
        away = [ground_distance(xyz[spot], xyz[first + n + later]) for later in range(3)]
        seconds = np.maximum(began[first + n + 1] - began[first + n], 1e6) / 1e6
        is_kept = (away[0] <= radius) & (began[first + n] - began[first] < _BURST * 1e6)
        jumps = np.minimum(away[1], away[2]) > RESUME_RADII * radius + FASTEST * seconds
        found.append(np.add.outer(first[is_kept & jumps], np.arange(n + 1)).ravel())
        first, end, spot = first[is_kept], end[is_kept], spot[is_kept]
    return np.concatenate(found)


def _left_behind(tracks: Tracks, device: Ints) -> Mask:
    """The fixes of a device while another of the same person's, which travels more, is in use."""
    idle = np.zeros(len(device), bool)
    for own in map(slice, tracks.starts[:-1], tracks.starts[1:]):
        devices = np.unique(device[own][device[own] >= 0])
        if len(devices) < 2:
            continue
        fixes = [own.start + np.flatnonzero(device[own] == one) for one in devices]
        fixes.sort(key=lambda rows: (_cells_visited(tracks.xyz[rows]), len(rows)), reverse=True)
        kept = tracks.began[fixes[0]]
        for rows in fixes[1:]:
            # At the ends of the other device's time, a fix right beside one of its own counts too.
            offsets = np.array([[-_SILENT], [_BESIDE], [-_BESIDE], [_SILENT]])
            first, before, after, last = np.searchsorted(kept, tracks.began[rows] + offsets)
            idle[rows] = (before > first) & (last > after)
            kept = np.union1d(kept, tracks.began[rows[~idle[rows]]])
    return idle


def _cells_visited(xyz: Floats) -> int:
    # A cell is centred on the usual position, so that noise there does not count as travel.
    origin = np.median(xyz, axis=0) - _TRAVEL_CELL / 2
    return len(bin_points(xyz, origin, np.full(3, _TRAVEL_CELL))[0])
