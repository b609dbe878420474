"""Files and frames to points. Input is validated here, once, and other code relies on that."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, TypeAlias, runtime_checkable

import geopandas as gpd
import pandas as pd

from geogrid.base.errors import InputError
from geogrid.base.memory import collection_paused
from geogrid.base.messages import Message
from geogrid.base.summary import Summary
from geogrid.base.units import count_text
from geogrid.earth.crs import crs_name
from geogrid.options.public import takes
from geogrid.options.shared import ReadOptions
from geogrid.points import USER, Points
from geogrid.readers.files import read_files
from geogrid.readers.folders import PathLike, refuse_unlike_tables
from geogrid.readers.options import Reading
from geogrid.readers.table import Table, to_points
from geogrid.readers.table.times import to_utc

# Marks a frame in which `read_points` blanked codes, so that jobs skip those rows as in the file.
_BLANKED = "missing_as_blank"


@runtime_checkable
class Trajectories(Protocol):
    """A Trajectory or a TrajectoryCollection of movingpandas, recognised without importing it."""

    def to_point_gdf(self, return_orig_tz: bool = ...) -> gpd.GeoDataFrame: ...


Source: TypeAlias = PathLike | Sequence[PathLike] | pd.DataFrame | gpd.GeoSeries | Trajectories


@takes(ReadOptions)
def read_points(source: Source, options: ReadOptions) -> gpd.GeoDataFrame:
    """Read points from a file, several files, a folder or a DataFrame.

    Parameters
    ----------
    source : path, list of paths, DataFrame, GeoDataFrame or movingpandas' trajectories
        docs/input.md lists the formats.

    Returns
    -------
    geopandas.GeoDataFrame
        The input's columns, with the time as ``tracked_at`` and the person as ``user_id`` where it
        has them. Polygons and pixels stay polygons. ``attrs["geogrid"]`` says how it was read.

    Examples
    --------
    >>> rows = pd.DataFrame({"Latitude": ["62,60"], "Longitude": ["29,76"], "time": [1718444200]})
    >>> points = read_points(rows)
    >>> print(points.geometry[0], points.tracked_at[0])
    POINT (29.76 62.6) 2024-06-15 09:36:40+00:00
    """
    return read_frame(source, Reading.of(options.given()))


def read_frame(source: Source, reading: Reading) -> gpd.GeoDataFrame:
    """`read_points`, with checked options."""
    summary = Summary()
    points = read(source, reading, summary)
    rows = points.rows if isinstance(source, pd.DataFrame) else points.rows.reset_index(drop=True)
    with collection_paused():
        shapes = gpd.array.GeometryArray(points.geometry())
    frame = gpd.GeoDataFrame(rows.assign(geometry=shapes), geometry="geometry", crs=points.crs)
    summary.facts |= {_BLANKED: True} if reading.missing else {}
    return summary.attach(frame)


def read(source: Source, reading: Reading, summary: Summary) -> Points:
    """Read any source that fits in memory, and add how it was read to the summary."""
    if isinstance(source, Trajectories):
        source = _points_of(source, summary)
    if isinstance(source, gpd.GeoSeries):
        source = source.to_frame("geometry")
    if isinstance(source, pd.DataFrame):
        if source.attrs.get("geogrid", {}).get(_BLANKED):
            reading = replace(reading, missing=reading.missing or ("NA",))
        points = to_points(Table(source, type(source).__name__), reading, summary)
        if "geogrid" in source.attrs:  # The options may be those that its own input was read with.
            points = points.changed(about=replace(points.about, unused={}))
    else:
        points = read_files(source, reading, summary)
    describe(len(points), points, summary)
    points = points.within(points.about)
    points.rows.attrs = {}
    return points


def _points_of(source: Trajectories, summary: Summary) -> gpd.GeoDataFrame:
    """Each trajectory's points, with its object's id, or else its own, as the person."""
    frames, repeated = [], Summary()
    for one in getattr(source, "trajectories", [source]):
        frame, person = one.to_point_gdf(), one.id if one.obj_id is None else one.obj_id
        if one.df_orig_tz is not None:
            frame = frame.set_axis(to_utc(frame.index, one.df_orig_tz, None, repeated))
        frames.append(frame if USER in frame else frame.assign(**{USER: person}))
    if repeated.notes:
        lost = "movingpandas keeps only clock times, so the hour that the clocks repeat is lost."
        summary.say(f"{lost} Its points count as in the first pass. To keep it, give times in UTC.")
    if not frames:
        raise InputError("The collection has no trajectories.")
    return pd.concat(frames)


def describe(n: int, points: Points, summary: Summary) -> None:
    """Say what was read, of which ``points`` may be a part; refuse an input with no positions."""
    if n == 0:
        why = [*summary.left_out()] or ["It has no rows."]
        raise InputError(" ".join(["The input has no positions.", *why]))
    about, crs = points.about.settled(), crs_name(points.crs)
    if option := next(iter(about.unused), None):
        raise InputError(f"has no effect: {about.unused[option]}. Leave it out.", about=option)
    refuse_unlike_tables(about.tables, summary)
    noun = "point" if points.areas is None else "pixel" if points.areas.ndim == 3 else "polygon"
    how = [" + ".join(about.formats), crs] + [count_text(about.files, "file")] * (about.files > 1)
    used = ", ".join(f"{role}={name}" for role, name in about.columns.items())
    summary.reading = f"Read {count_text(n, noun)} ({', '.join(how)}){used and f', with {used}'}."
    summary.facts |= {"format": how[0], "columns": about.columns, "n_points": n, "crs": crs}
    summary.facts |= {"files": about.files} if about.files else {}
    if (name := points.about.columns.get("user")) and "user" not in about.columns:
        note = f"The values of {name!r} almost never repeat, so they are not taken as people."
        named = {"columns": f"user={name}"}
        summary.say(Message(note, "If they are, give {columns}.", values=named))
    elif "user" not in about.columns and USER in points.rows and not points.rows[USER].count():
        summary.say("The column of user ids is empty, so all rows are one person's.")
