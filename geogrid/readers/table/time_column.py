"""Which column holds the time of each row. Values decide, and names are a hint."""

import re
from datetime import UTC
from functools import reduce
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.errors import InputError
from geogrid.base.messages import Message
from geogrid.points import Points
from geogrid.readers.options import Reading
from geogrid.readers.table import names
from geogrid.readers.table.numbers import sample, stripped_text
from geogrid.readers.table.times import holds_dates, is_clock, read_times, with_dates, zone_in_name

_NAT, _DAY = np.iinfo(np.int64).min, 86_400_000_000
TIME_LIKE = re.compile(r"\d\d?[-./]\d\d?[-./]\d|\d:\d\d|^\d{8}|^\d{5,6}\b")


class Times(NamedTuple):
    """A column read as times, with the column of its dates if that is another.

    ``share`` is that of the rows that have a time.
    """

    column: str
    date: str | None
    values: pd.Series
    has_clock: bool
    share: float

    @classmethod
    def read(
        cls, rows: pd.DataFrame, name: str, date: str | None, reading: Reading, utc: bool
    ) -> "Times":
        """Read a column. Its times get the zone that the format or the column's name gives."""
        column = with_dates(rows[name], rows[date], reading) if date else rows[name]
        named = name in reading.named.values() or name in reading.listed
        times = read_times(column, reading, named=named)
        # A few rows settle this for nearly any trace.
        micros = times.array.asi8
        has_clock = any((part[part != _NAT] % _DAY).any() for part in (micros[:1000], micros))
        if times.dt.tz is None and (zone := UTC if utc else zone_in_name(str(name))):
            times = times.dt.tz_localize(zone).dt.tz_convert("UTC")
        share = 1 - np.count_nonzero(times.isna()) / max(len(times), 1)
        return cls(name, date, times, has_clock, share)

    def agrees(self, other: "Times", seconds: float) -> bool:
        """Whether two columns give the same times, if need be on the clocks of different zones."""
        a, b = (times.values.dt.tz_localize(None) for times in (self, other))
        gap = (a - b).dt.total_seconds().abs()
        if self.values.dt.tz != other.values.dt.tz or "local" in f"{self[0]}{other[0]}".lower():
            gap = gap.mask(gap < 15 * 3600, ((gap + 450) % 900 - 450).abs())
        return not gap.median() > seconds


def find_time(
    points: Points, roles: dict[str, str], reading: Reading, utc: bool
) -> tuple[Times | None, Message | None]:
    """The best column of times, if any; and what the user should know of the choice."""
    rows, best, problem = points.rows, None, None
    given = [roles["time"]] if "time" in roles else [*(reading.evidence or {}).get("time", ())]
    free = given or [n for n in rows if n not in roles.values() or n == roles.get("date")]
    for rank, group in groupby(sorted(free, key=names.time_rank), names.time_rank):
        found, is_expected = [], bool(given) or rank < names.WEAK_HINT
        for name in group:
            try:
                date = date_for(name, rows, roles, reading)
                if not (date or is_expected or looks_like_time(rows[name])):
                    continue
                times = Times.read(rows, name, date, reading, utc)
            except InputError as error:
                if is_expected and best is None and _needs_times(points, reading):
                    raise
                problem = problem or error.message
                continue
            is_hinted = given or rank < names.NO_HINT or name == roles.get("date")
            if times.share and (is_hinted or _needs_no_name(times, rows[name])):
                found.append(times)
            elif is_expected or times.share > 0.9:
                problem = problem or unread(times, rows) or _hint(times, rows)
        if best is None or best.share < 0.5:
            found = [times for times in found if best is None or times.share > best.share]
        else:  # Dates give way to a column that has the time of day on those dates.
            found = [times for times in found if times.has_clock and best.agrees(times, 86_400)]
        try:
            best = _only_one(found) if found else best
        except InputError as error:
            if (rank < names.WEAK_HINT and _needs_times(points, reading)) or is_track(points):
                raise
            return best, error.message
        if best and best.share >= 0.5 and best.has_clock:
            break
    if best and len(rows):
        reading.shown("time", {best.column})
    if best is None:
        return None, problem
    hint = None if best.has_clock or given else _clock_hint(best, rows)
    return best, unread(best, rows) or hint


def unread(times: Times, rows: pd.DataFrame) -> Message | None:
    """Say so, if a column holds values that are no time."""
    if times.share == 1:
        return None
    if (left := stripped_text(rows[times.column][times.values.isna().to_numpy()]).dropna()).empty:
        return None
    example = repr(left.iloc[0][:60])
    return Message(f"Column {times.column!r} holds values that are no time, such as {example}.")


def _clock_hint(dates: Times, rows: pd.DataFrame) -> Message | None:
    """With no telling name, 10:30 may be a duration, so it is only pointed out."""
    clocks = (n for n in rows if ":" in str(rows[n].iloc[:1].tolist()) and is_clock(rows[n]))
    name = next(clocks, "")
    values = {"columns": f"date={dates.column},time={name}"}
    text = f"Column {name!r} looks like the time of day."
    return Message(text, "If it is, give {columns}.", values=values) if name else None


def _hint(times: Times, rows: pd.DataFrame) -> Message | None:
    if not times.has_clock and (with_clock := _clock_hint(times, rows)):
        return with_clock
    text, values = f"Column {times.column!r} looks like times.", {"columns": f"time={times.column}"}
    return Message(text, "If it is, give {columns}.", values=values) if times.share else None


def looks_like_time(column: pd.Series) -> bool:
    """A quick look at a few values, before the cost of reading a whole column."""
    texts = sample(column, 20)
    alike = sum(bool(TIME_LIKE.search(text)) for text in texts)
    return 2 * alike > len(texts) and not names.is_identifier(column.name)


def date_for(name: str, rows: pd.DataFrame, roles: dict[str, str], reading: Reading) -> str | None:
    """The column of dates for a time of day: that with the most similar name. A tie is an error."""
    rank, is_end, given = names.time_rank(name), name == roles.get("end"), roles.get("date")
    is_hinted = "time" in roles or rank < names.NO_HINT
    if "date" in reading.off or name == given or not (is_hinted and is_clock(rows[name])):
        return None
    if given and not is_end:
        return given

    def distance(other: str) -> tuple[int, ...]:
        words = names.words(str(other))
        ends = bool(re.search(r"\b(end|finish|stop|until|to\b)", " ".join(words)))
        similar = -names.shared_words(name, other), ends != is_end, other != given
        return *similar, names.time_rank(other), not names.DATE_WORDS.issuperset(words)

    free = [n for n in rows if n != name and n not in roles.values() and not names.is_birth(n)]
    dates: list[str] = [n for n in rows if n == given or (n in free and holds_dates(rows[n]))]
    is_short = all(re.fullmatch(r"\d{1,4}(\.0)?", text) for text in sample(rows[name]))
    if is_short and "time" not in roles and rank >= names.WEAK_HINT:
        dates = [n for n in dates if names.shared_words(name, n)]  # A wait_time of 120 is no 01:20.
    best = min(dates, key=distance, default="")
    for other in dates:
        if distance(other) == distance(best) and not rows[other].equals(rows[best]):
            problem = f"Columns {best!r} and {other!r} could both be the date of {name!r}."
            raise InputError(problem, "Choose, as in {columns}.", columns=f"date={best}")
    return best or None


def _needs_no_name(times: Times, column: pd.Series) -> bool:
    """Text with a time of day is a time. Numbers could be codes, unless recent and in order."""
    is_text = pd.isna(pd.to_numeric(column.dropna().head(1), errors="coerce")).all()
    if is_text or not times.has_clock:
        return times.has_clock
    steps = times.values.dropna().head(1000).diff().dt.total_seconds().dropna()
    in_order = max((steps >= 0).mean(), (steps <= 0).mean()) > 0.9
    return bool(in_order and 2000 <= times.values.median().year < 2040) or column.dtype.kind == "M"


def _only_one(found: list[Times]) -> Times:
    """The fullest of columns with equally good names. Two as full that differ are an error."""
    clock, share = max((times.has_clock and times.share >= 0.5, times.share) for times in found)
    is_one_kind = len(found) > 1 and len({t.values.dtype for t in found}) == 1
    if is_one_kind and (np.sum([t.values.notna() for t in found], axis=0) <= 1).all():
        # Columns that take turns, as where an app changed its format, are one.
        values = reduce(pd.Series.combine_first, (t.values.reset_index(drop=True) for t in found))
        values.index = found[0].values.index
        return found[0]._replace(values=values, share=sum(t.share for t in found))
    tied = [t for t in found if (t.has_clock or not clock) and t.share > share - 0.1]
    first, *others = sorted(tied, key=lambda times: times.values.dt.tz is None)
    if differing := [times.column for times in others if not first.agrees(times, 60)]:
        problem = f"Columns {first.column!r} and {differing[0]!r} both hold times, and differ."
        raise InputError(problem, "Choose, as in {columns}.", columns=f"time={first.column}")
    return first


def _needs_times(points: Points, reading: Reading) -> bool:
    if reading.times is True or "time" in reading.named:
        return True
    return reading.times == "of a trace" and is_track(points)


def is_track(points: Points) -> bool:
    """Whether most rows lie much nearer to the next one than to the rest, so that times matter."""
    xy = (points.x + 1j * points.y)[:1000]
    return len(xy) > 2 and bool(np.median(np.abs(np.diff(xy))) < 0.1 * xy.std())
