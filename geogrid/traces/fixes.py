"""The fixes of a trace that do not show where the person was."""

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, Mask
from geogrid.base.units import length_text
from geogrid.grid import bin_points
from geogrid.points import ACCURACY, DEVICE, END, TIME, Points
from geogrid.traces.tracks import RESUME_RADII, Tracks, micros

# In microseconds: how long a device in use may be silent, and what counts as the same time.
_SILENT, _BESIDE = 10 * 3_600_000_000, 300_000_000
_TRAVEL_CELL = 500.0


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
    return tracks, left_out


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
