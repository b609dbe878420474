"""What each row counts for: 1, a column's value, or the time spent there."""

from functools import partial

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, floats
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_STAY_DAYS
from geogrid.base.units import amount_text, count_text, list_text
from geogrid.dataset.chunks import Dataset
from geogrid.earth.clock import DAY
from geogrid.earth.crs import geocentric, ground_distance, to_lonlat
from geogrid.options.habits import StayRule
from geogrid.points import END, STANDARD_NAMES, VERTEX_SHARE, Points
from geogrid.readers.table import numbers
from geogrid.readers.table.names import column_named, is_end, is_identifier, is_population
from geogrid.traces.dwell import Steps, Timing, clock_of, rows_in
from geogrid.traces.periods import Periods
from geogrid.traces.window import Window

_LATTICE_SAMPLE = 200


def apply_weights(
    data: Dataset, weight: str | None, window: Window, rule: StayRule, *, as_people: bool
) -> tuple[Dataset, Timing | None]:
    """Give each point its weight within a window, and say which it is.

    A trace counts in hours, or ``as_people`` who are present on average.
    """
    rows = data.schema.rows
    used = {*data.schema.about.columns.values(), *STANDARD_NAMES.values(), VERTEX_SHARE}
    numeric = [name for name in rows if rows[name].dtype.kind in "iuf" and str(name) not in used]
    roles, no_time = data.schema.about.columns, data.schema.about.no_time
    by_hours = weight == "hours" and "hours" not in rows and "time" in roles
    column = None if by_hours else _column(weight, rows, numeric, data.has_areas)
    if window.text:
        _require_times(data.schema, window)
    if not column and weight and "user" in roles and no_time and "date_order" in no_time.advice:
        # The rows may be a trace, which only their times can show.
        raise InputError(no_time.text, no_time.advice + " Or give {weight:none} to count rows.")
    if not column and weight and "time" in roles:
        people = data.by_person()
        steps = people.reduce(Steps.of, Steps.merge, "Looking at the times")
        # Events may have an end too. Visits have it as finished_at alone, or as in a shapefile.
        are_visits = [name for name in rows if is_end(name)] == [END]
        are_visits |= (roles["time"], roles.get("end")) == ("started_at", "finished")
        if by_hours or are_visits or _is_trace(steps, people.schema):
            return _by_time(people, steps, window, rule, as_people)
    data = _by_column(data, column) if column else _by_row(data, weight, numeric)
    return _events_in(data, window) if window.text else data, None


def _is_trace(steps: Steps, points: Points) -> bool:
    about, is_trace = points.about, steps.is_trace
    may_be_visits = not is_trace and "user" in about.columns and steps.are_visits
    if is_trace is None or may_be_visits or (is_trace and about.has_clock is False):
        raise InputError(
            f"The rows could be {'visits' if may_be_visits else 'a sparse trace'}, or events.",
            "Give {weight:hours} to count the time spent, or {weight:none} to count rows.",
        )
    return is_trace


def _require_times(points: Points, window: Window) -> None:
    if "time" not in points.about.columns:
        why = points.about.no_time.text if points.about.no_time else ""
        problem = f"The input has no times, so it has no {window.text}. {why}".strip()
        raise InputError(problem, "If it does have times, name them with {columns:time=NAME}.")
    if points.about.has_clock is False and not window.minutes.all():
        raise InputError("cannot be told from dates that have no time of day.", about="hours")


def _by_time(
    data: Dataset, steps: Steps, window: Window, rule: StayRule, as_people: bool
) -> tuple[Dataset, Timing]:
    if steps.longest > MAX_STAY_DAYS * DAY:
        problem = f"A visit lasts {steps.longest // DAY:,} days, so its start or its end is wrong."
        raise InputError(problem, "Correct it, or give {weight:none} to count rows.")
    pace = steps.pace._replace(rule=rule)
    if (silence := pace.silence) > DAY:
        steps = data.reduce(partial(Steps.of, silence=silence), Steps.merge, "Looking at the times")
    if not (steps.recordings[:, 1] > steps.recordings[:, 0]).any():
        raise InputError("The rows span no time.", "Give {weight:none} to count them.")
    summary, periods = data.summary, None
    note = "The points are a trace, so each is weighted by the hours spent there"
    note += f" in {window.text}, local time." if window.text else "."
    if as_people:
        clock = clock_of(data.schema, window, *np.array(steps.main[2:])[:, None])
        periods = Periods.of(steps.recordings, window, clock.names[clock.zone[0]], silence)
        if not periods.hours:
            raise InputError(f"None of the trace lies in {window.text}.")
        note += f" People are those present on average, over {amount_text(periods.hours)} hours"
        n = len(periods.began)
        note += f" in {n:,} periods. The time between those does not count." if n > 1 else "."
        periods.say_left_out(summary)
    unit = "People present" if as_people else "Hours"
    advice = "To count fixes, give {weight:none}."
    summary.say(note, advice, weight="hours", weight_unit=unit, weight_from_time=True)
    if lost := steps.counts["rows"] - steps.counts["tracked"]:
        summary.say(f"No weight for {count_text(lost, 'row')} with no time or no person.")
    for why, n in (+steps.unusable).items():
        summary.say(f"No weight for {count_text(n, 'row')}: {why}.")
    timing = Timing(window, pace, periods)
    return data.map(timing.weigh), timing


def _events_in(data: Dataset, window: Window) -> Dataset:
    inside = data.map(partial(rows_in, window))
    count = Points.__len__, partial(sum, start=0), "Looking at the times"
    before, after = data.reduce(*count), inside.reduce(*count)
    if not after:
        raise InputError(f"None of the {count_text(before, 'row')} lies in {window.text}.")
    note = f"Kept {after:,} of {count_text(before, 'row')}, in {window.text}, local time."
    data.summary.say(note, outside_window=before - after)
    return inside


def _by_column(data: Dataset, column: str) -> Dataset:
    unit = "People" if is_population(column) else str(column)
    data.summary.say(f"Rows are weighted by {column}.", weight=str(column), weight_unit=unit)
    return data.map(partial(_from_column, column))


def _by_row(data: Dataset, weight: str | None, numeric: list[str]) -> Dataset:
    summary = data.summary
    amounts_given = [name for name in numeric if not is_identifier(name)]
    if weight == "auto" and amounts_given and _is_lattice(data.schema):
        raise InputError(
            "The points lie on a regular grid, so they are cells and not one person each. "
            f"The numeric columns are: {list_text(amounts_given)}.",
            "Name the population, as in {weight}; or give {weight:none} to count the points.",
            weight=amounts_given[-1],
        )
    if numeric and weight:
        note = f"Each row counts 1. The numeric columns are: {list_text(numeric)}."
        summary.say(note, "To weigh by one, name it with {weight}.", weight=None)
    else:
        summary.say("Each row counts 1.", weight=None)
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
        codes = column.iloc[bad].astype("str").fillna("NA").str.removesuffix(".0").unique()
        are_few = len(codes) <= numbers.MAX_CODES and len(bad) < len(column)
        are_codes = what == "weight" and are_few and "," not in "".join(codes)
        raise InputError(
            f"The {what} column {column.name!r} has"
            f" {'no value' if pd.isna(found) else repr(str(found)[:60])} in {where}. It must be a"
            " number from zero up in every row.",
            "If that means no value, give {missing} to skip such rows." * are_codes,
            missing=",".join(sorted(codes)),
        )
    return values


def _column(weight: str | None, rows: pd.DataFrame, numeric: list[str], areal: bool) -> str | None:
    if weight != "auto":
        return None if weight is None else column_named(weight, rows.columns, "weight")
    found = [name for name in rows if is_population(name)]
    if len(found) > 1:
        problem = f"Several columns could be the population: {list_text(found)}."
        raise InputError(problem, "Choose with {weight}.")
    if areal and not found:
        raise InputError(
            "The polygons or pixels have no column that is named as their population. "
            f"The numeric columns are: {list_text(numeric, 40) or 'none'}.",
            "Name one with {weight}.",
        )
    return found[0] if found else None


def _is_lattice(points: Points) -> bool:
    """Whether most points around the middle have one and the same distance to their nearest."""
    if len(points) < _LATTICE_SAMPLE // 10:
        return False
    from_middle = np.hypot(points.x - points.x.mean(), points.y - points.y.mean())
    rows = np.argpartition(from_middle, min(_LATTICE_SAMPLE, len(points) - 1))[:_LATTICE_SAMPLE]
    xyz = geocentric(*to_lonlat(points.x[rows], points.y[rows], points.crs))
    nearest = np.sort(ground_distance(xyz[:, None], xyz), axis=1)[:, 1]
    step, spread = np.median(nearest), np.linalg.svd(xyz - xyz.mean(axis=0), compute_uv=False)
    is_regular = np.mean(np.abs(nearest - step) < 0.02 * step) > 0.7
    return bool(is_regular and nearest.min() > 0 and spread[1] > 0.02 * spread[0])


def _from_column(column: str, points: Points) -> Points:
    if column not in points.rows:
        raise InputError(f"Some of the files have no column {column!r}. Name it alike in all.")
    weight = amounts(points.rows[column], "weight")
    is_shared_already = is_population(column) and not numbers.is_text(points.rows[column])
    if VERTEX_SHARE in points.rows and not is_shared_already:
        weight = weight * points.rows[VERTEX_SHARE].fillna(1).to_numpy()
    return points.changed(weight=weight)
