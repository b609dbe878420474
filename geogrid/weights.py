"""What each row counts for: 1, a column's value, or the time spent there."""

from functools import partial

import numpy as np
import pandas as pd

from geogrid.arrays import Floats, centroids, floats, ranges, sums
from geogrid.crs import ground_distance
from geogrid.dataset import Dataset
from geogrid.errors import InputError
from geogrid.points import END, Points
from geogrid.readers import numbers
from geogrid.readers.names import column_named, is_population
from geogrid.tracks import MAX_GAP, WAKING_RADIUS, Tracks
from geogrid.units import list_text

_LONGEST_STEP = 30 * 60.0
_SILENT_CAP = 12 * 3600.0


def weighed(data: Dataset, weight: str | None, *, by_time: bool) -> Dataset:
    """Give each point its weight, and say which it is."""
    rows, summary = data.head.rows, data.summary
    used = set(summary.facts["columns"].values())
    numeric = [name for name in rows if rows[name].dtype.kind in "iuf" and str(name) not in used]
    if column := _column(weight, rows, numeric, data.head.areas is not None):
        summary.say(f"Rows are weighted by {column}.", weight=str(column))
        return data.map(partial(_from_column, column))
    if by_time and weight == "auto" and "time" in summary.facts["columns"]:
        people = data.by_person()
        visits = summary.facts["columns"].get("end") == END
        if visits or _is_trace(people.reduce(_steps, np.add.reduce, "Looking at the times")):
            note = "The points are a trace, so each is weighted by the hours spent there."
            summary.say(
                f"{note} To count fixes, give --weight none.", weight="hours", weight_from_time=True
            )
            return people.map(_from_time)
    others = f" Numeric columns for --weight: {list_text(numeric)}." if numeric and weight else ""
    summary.say(f"Each row counts 1.{others}", weight=None)
    return data


def amounts(column: pd.Series, what: str) -> Floats:
    """Read a column of amounts, which must all be numbers from zero up."""
    if column.dtype.kind in "Mm":
        raise InputError(f"The {what} column {column.name!r} holds times, not numbers.")
    values = numbers.counts(column, None) if numbers.is_text(column) else column
    values = floats(values.to_numpy(np.float64, na_value=np.nan))
    if (bad := np.flatnonzero(~((values >= 0) & (values < 1e18)))).size:
        found = column.iloc[bad[0]]
        where = f"{'line' if column.index.name == 'line' else 'row'} {column.index[bad[0]]}"
        raise InputError(
            f"The {what} column {column.name!r} has"
            f" {'no value' if pd.isna(found) else repr(str(found)[:60])} in {where}. It must be a"
            " number from zero up in every row."
        )
    return values


def _column(weight: str | None, rows: pd.DataFrame, numeric: list[str], areal: bool) -> str | None:
    if weight != "auto":
        return None if weight is None else column_named(weight, rows.columns, "--weight")
    found = [name for name in rows if is_population(name)]
    if len(found) > 1:
        raise InputError(
            f"Several columns could be the population: {list_text(found)}. Choose with --weight."
        )
    if areal and not found:
        raise InputError(
            "The polygons have no column that is plainly their population. Name it with --weight. "
            f"The numeric columns are: {list_text(numeric, 40) or 'none'}."
        )
    return found[0] if found else None


def _from_column(column: str, points: Points) -> Points:
    return points.weighted(amounts(points.rows[column], "weight"))


def _steps(points: Points) -> Floats:
    """Count the rows, the steps from fix to fix, and those that are quick, jumps, jumps if taken at
    random, and later at all.
    """
    tracks = Tracks.of(points)
    sizes = np.diff(tracks.starts)
    person, place = ranges(sizes)
    middle = centroids(person, tracks.xyz, np.ones(len(person)), len(sizes))
    spread = np.sqrt(
        sums(person, ((tracks.xyz - middle[person]) ** 2).sum(axis=1), len(sizes))
        / np.maximum(sizes, 1)
    )
    step = np.flatnonzero(np.diff(person) == 0)
    jump = np.clip(spread / 5, 50, 1000)[person[step]]
    # A fixed scramble pairs each fix with another of the same person's, from any time.
    other = (
        tracks.starts[person[step]]
        + (place[step] ** 2 % 1_000_003 * 7919 + 17) % sizes[person[step]]
    )
    return np.array(
        [
            len(points),
            len(step),
            np.count_nonzero(np.diff(tracks.began)[step] <= _LONGEST_STEP * 1e6),
            np.count_nonzero(ground_distance(tracks.xyz[step], tracks.xyz[step + 1]) > jump),
            np.count_nonzero(ground_distance(tracks.xyz[step], tracks.xyz[other]) > jump),
            np.count_nonzero(np.diff(tracks.began)[step] > 0),
        ]
    )


def _is_trace(counts: Floats) -> bool:
    """In a trace, fixes follow closely in time, and are far nearer their successors than chance."""
    rows, steps, quick, jumps, jumps_at_random, ticking = counts
    dense = steps > 0.8 * rows and quick > 0.7 * steps and ticking > 0.2 * steps
    return bool(dense and jumps < 0.6 * jumps_at_random)


def _from_time(points: Points) -> Points:
    """A fix counts until the next. A long gap counts only if the next fix is near by."""
    tracks = Tracks.of(points)
    gap = np.append(np.maximum(tracks.began[1:] - tracks.ended[:-1], 0) / 1e6, 0)[
        : len(tracks.rows)
    ]
    gap[tracks.starts[1:][np.diff(tracks.starts) > 0] - 1] = 0
    moved = ground_distance(tracks.xyz, np.roll(tracks.xyz, -1, axis=0))
    moving_cap = np.repeat(
        np.clip(3 * tracks.usual_gaps(), 10, _LONGEST_STEP), np.diff(tracks.starts)
    )
    stayed = (moved <= WAKING_RADIUS) & (gap <= MAX_GAP)
    seconds = (
        np.minimum(gap, np.where(stayed, _SILENT_CAP, moving_cap))
        + (tracks.ended - tracks.began) / 1e6
    )
    hours = np.zeros(len(points))
    hours[tracks.rows] = seconds / 3600
    return points.weighted(hours)
