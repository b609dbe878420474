"""Times as people and devices write them. Those with a zone become UTC; others stay as written."""

import re
import warnings
from datetime import timedelta, timezone, tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geogrid.base.arrays import Floats, Mask
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.earth.clock import timezones_at
from geogrid.earth.crs import Pair
from geogrid.readers.options import Reading
from geogrid.readers.table.names import DATE_WORDS, words
from geogrid.readers.table.numbers import first_cast, is_text, sample, stripped_text

_DATE = r"^(?P<a>\d{1,4})(?P<mark>[./-]) ?(?P<b>\d{1,2})[./-] ?(?P<c>\d{4}|\d{1,2})\.?"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}"
_ANY_DATE = rf"({_DATE}|\d{{8}}T|.*\b{_MONTH}\.? \d\d?\w*,? \d{{4}}|.*\d[ -]?{_MONTH},?[ -]?\d\d).*"
_CLOCK = (
    r"(?:(?:T|,? +(?:KLO |AT )?)(?P<h>\d{1,2})[:.](?P<m>\d\d)(?:[:.](?P<s>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[AP]\.?M\.?)?)?"
)
_ZONE = r" ?(?P<zone>Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?)?$"
_ONLY_CLOCK = r"\d\d?[:.]\d\d([:.][\d.,]+)? ?[A-Za-z.]*([+-][\d:]+)?"
_HHMM = r"(\d|([01]?\d|2[0-4])?[0-5]\d)(\.0)?"
_BASIC_ISO = r"^(\d{4}):?(\d\d):?(\d\d)[T _-](\d\d):?(\d\d):?(\d\d)"
_WORDED = r"[A-Z]{3}.*\d{4}|\d[ -][A-Z]{3}|^\d{8}T"
_HAS_ZONE = r"\d:\d\d.*(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)\b|\dZ$"


def is_clock(column: pd.Series) -> bool:
    """Whether a column holds times of day with no date, as 10:30, 1030 or 103000."""
    if column.dtype.kind == "M":
        return False
    few = pd.Series(sample(column), dtype=object)
    return bool(_mostly(few, _ONLY_CLOCK) or _clock_digits(few))


def _clock_digits(clock: pd.Series) -> int:
    """6 for times of day as HHMMSS, 4 for HHMM, or else 0. Zeros in front may be left out."""
    if _mostly(clock, r"\d{1,6}(\.\d+)?") and _mostly(clock, r"\d{5,6}(\.\d+)?", 0):
        return 6
    return 4 * (_mostly(clock, _HHMM, 0.95) and _mostly(clock, r"\d{3,4}(\.0)?", 0.25))


def holds_dates(column: pd.Series) -> bool:
    """Whether a column holds dates. Bare digits, and full times, must be named as dates too."""
    if DATE_WORDS & set(words(str(column.name))):
        return _mostly(column, _ANY_DATE + r"|\d{5,}(\.0)?")
    return _mostly(column, _ANY_DATE) and not _mostly(column, r".*(:|\dT)(?!00).*", 0.1)


def with_dates(clock: pd.Series, dates: pd.Series, reading: Reading) -> pd.Series:
    """A time of day joined to its date, as text."""
    if width := _clock_digits(clock):
        digits = stripped_text(clock).str.replace(r"\.\d+$", "", regex=True).str.zfill(width)
        clock = digits.str.ljust(6, "0").str.replace(r"(..)(..)(..)", r"\1:\2:\3", regex=True)
    lost_its_zero = reading.date_order and _mostly(dates, r"[1-9](0\d|1[012])\d\d")
    if lost_its_zero or _mostly(dates, r"\d{6}"):
        digits = stripped_text(dates).str.zfill(6)
        dates = digits.str.replace(r"(..)(..)(..)", r"\1-\2-\3", regex=True)
    days = read_times(dates, reading).dt.strftime("%Y-%m-%d")
    return (days + " " + stripped_text(clock)).rename(clock.name)


def read_times(column: pd.Series, reading: Reading, *, named: bool = False) -> pd.Series:
    """Read a column of times. What is no time becomes NaT.

    Small numbers count as epoch seconds only in a column that the user ``named``.
    """
    if column.dtype.kind == "M":
        times = column if isinstance(column.dtype, np.dtype | pd.DatetimeTZDtype) else _iso(column)
    elif not is_text(column):
        times = _from_numbers(column, named)
    elif (times := _iso(column)) is None:
        text = stripped_text(column).str.upper()
        if _mostly(text, r"\d+([.,]\d+)?"):
            times = _from_numbers(pd.to_numeric(text.str.replace(",", "."), errors="coerce"), named)
        else:
            times = _from_text(text, reading)
    assert times is not None
    return (times if times.dt.tz is None else times.dt.tz_convert("UTC")).dt.as_unit("us")


def zone_agrees(written: str, time: pd.Series, zone: str, lonlat: Pair) -> bool:
    """Whether a time is ``written`` with the offset from UTC that a zone has at that time."""
    offset = re.search(r"[T ]\d\d:?\d\d.*?([+-]\d\d?(:?\d\d)?)$", written)
    minutes = _offset_minutes(offset[1] if offset else "")
    clock = time.dt.tz_convert(None) + timedelta(minutes=minutes)
    return bool((local_to_utc(clock, zone, lonlat, None, Summary()) == time).all())


def date_order_applies(date: str, order: str) -> bool:
    """Whether a date, as it is written, could have an order. An epoch time has none."""
    if re.match(r"\s*(\d{4}[./-]|(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?(\D|$))", date):
        return order == "ymd"
    return not re.match(r"\d{9}|\d{5}\.\d\d", date)


def zone_in_name(name: str) -> timezone | None:
    """The offset that a column's name gives, as in "Time (UTC)" or "Time GMT+8"."""
    found = re.search(r"(?i)(?:utc|gmt)\s*([+−-]\s*\d\d?(?::?\d\d)?)?", name)
    offset = (found[1] or "").replace(" ", "").replace("−", "-") if found else ""
    return timezone(timedelta(minutes=_offset_minutes(offset))) if found else None


def local_to_utc(
    times: pd.Series, zone: str, lonlat: Pair, person: pd.Series | None, summary: Summary
) -> pd.Series:
    """Take times with no zone as those of a named zone, or of the "local" one at each position."""
    zones, names = timezones_at(*lonlat) if zone == "local" else (np.zeros(len(times), int), [zone])
    utc = np.empty(len(times), "M8[us]")
    for i, name in enumerate(names):
        part, whose = times[zones == i], None if person is None else person[zones == i]
        utc[zones == i] = to_utc(pd.DatetimeIndex(part), name, whose, summary).tz_convert(None)
    return pd.Series(utc, times.index).dt.tz_localize("UTC")


def to_utc(
    times: pd.DatetimeIndex, zone: str | tzinfo, person: pd.Series | None, summary: Summary
) -> pd.DatetimeIndex:
    """Convert one zone's clock times. The hour that the clocks skip counts as the next."""
    first = np.ones(len(times), bool)
    if (twice := times.tz_localize(zone, "NaT", pd.Timedelta("1h")).isna() & times.notna()).any():
        summary.say("In the hour that the clocks repeat, times are placed by their order.")
        whose = None if person is None else person[twice]
        first[twice] = _is_first_pass(times[twice], whose, np.sign(np.diff(times.asi8)).sum() < 0)
    return times.tz_localize(zone, first, pd.Timedelta("1h")).tz_convert("UTC")


def _is_first_pass(times: pd.DatetimeIndex, person: pd.Series | None, backwards: bool) -> Mask:
    """In the hour that the clocks repeat, rows are in its second pass after their one step back."""
    first, night = np.ones(len(times), bool), (times + pd.Timedelta("12h")).normalize()
    keys = [night, np.zeros(len(times)) if person is None else person.to_numpy()]
    for rows in pd.Series(first).groupby(keys).indices.values():
        rows = rows[::-1] if backwards else rows
        steps = np.diff(times.asi8[rows])
        if len(back := np.flatnonzero((steps < 0) | (len(steps) == 1) & (steps == 0))) == 1:
            first[rows[back[0] + 1 :]] = False
    return first


def _mostly(column: pd.Series, pattern: str, share: float = 0.5) -> bool:
    """Whether over a share of the values, in a sample of all the rows, have some form."""
    texts = sample(column)
    return sum(bool(re.fullmatch(pattern, text)) for text in texts) > len(texts) * share


def _iso(column: pd.Series) -> pd.Series | None:
    """The fast way, for a column of nothing but ISO times and gaps."""
    text = pa.chunked_array(pa.array(column.astype("str")))
    times = first_cast(text, pa.timestamp("us", "UTC"), pa.timestamp("us"))
    return None if times is None else times.to_pandas().set_axis(column.index)


def _from_numbers(column: pd.Series, named: bool) -> pd.Series:
    """Digits such as 20240615103000, a spreadsheet's days, or epoch time from 1989 on."""
    values = pd.Series(column.to_numpy(np.float64, na_value=np.nan), column.index)
    typical = values[values > 0].median()
    for digits, spelling in ((8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")):
        if 1.97 <= typical / 10 ** (digits - 1) < 2.1:
            text = values.map("{:.0f}".format)
            times = pd.to_datetime(text, format=spelling, errors="coerce")
            if times.notna().sum() >= 0.9 * values.notna().sum():
                return times
    # Seconds of the day have this range too, but are round, or farther apart.
    if 25_569 < typical < 60_000 and (
        re.search("(?i)dat[eu]|stamp|_at$", str(column.name))
        or (values.diff().abs().median() < 0.05 and (values.round(3) != values).mean() > 0.5)
    ):
        seconds = (values.where(values.between(1, 1e5)) * 86_400).round()
        return pd.Timestamp("1899-12-30") + pd.to_timedelta(seconds, "s")
    per_second = 1000.0 ** sum(typical >= limit for limit in (1e11, 1e14, 1e17))
    micros = (values * (1e6 / per_second)).round()
    is_recent = typical / per_second >= 6e8 and values > 0
    micros = micros.where((micros.abs() < 1e16) & (named or is_recent))
    stamps = micros.fillna(0).to_numpy(np.int64).view("M8[us]")
    return pd.Series(stamps, column.index).where(micros.notna()).dt.tz_localize("UTC")


def _from_text(text: pd.Series, reading: Reading) -> pd.Series:
    if _mostly(text, _BASIC_ISO + ".*", 0):
        text = text.str.replace(_BASIC_ISO, r"\1-\2-\3T\4:\5:\6", regex=True)
    found = pc.extract_regex(pa.array(text), _DATE + _CLOCK + _ZONE)
    parts = pa.table(pa.chunked_array(found).flatten(), [f.name for f in found.type]).to_pandas()
    parts = parts.set_axis(text.index)
    numeric = parts["a"].notna().to_numpy()
    worded = ~numeric & text.str.contains(_WORDED, na=False).to_numpy()
    zoned = np.where(numeric, parts["zone"] != "", text.str.contains(_HAS_ZONE, na=False))
    if zoned[numeric | worded].any() and not zoned[numeric | worded].all():
        raise InputError(
            f"Column {text.name!r} mixes times with a zone, such as {text[zoned].iloc[0]}, and "
            f"without, such as {text[(numeric | worded) & ~zoned].iloc[0]}. Give them all a zone."
        )
    times = np.full(len(text), "NaT", "M8[us]")
    if numeric.any():
        times[numeric] = _from_parts(parts[numeric], reading, text[numeric])
    if worded.any():
        times[worded] = _from_words(text[worded])
    result = pd.Series(times, text.index)
    return result.dt.tz_localize("UTC") if zoned[numeric | worded].any() else result


def _from_parts(parts: pd.DataFrame, reading: Reading, text: pd.Series) -> np.ndarray:
    a, b, c, hour, minute, second = (
        parts[part].str.replace(",", ".").replace("", "0").astype("double[pyarrow]").to_numpy(float)
        for part in "abchms"
    )
    order = reading.date_order
    year_first = (parts["a"].str.len() > 2).to_numpy() | (order == "ymd")
    if order is None and not year_first.all():
        rest = ~year_first
        order = _date_order(parts[rest], a[rest], b[rest], text[rest], reading)
    day, month = (a, b) if order == "dmy" else (b, a)
    year, month, day = np.where(year_first, [a, b, c], [c, month, day])
    year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
    half = parts["half"].str.slice(0, 1).to_numpy()
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "P"))
    offsets = parts["zone"].map({zone: _offset_minutes(zone) for zone in parts["zone"].unique()})
    dates = pd.to_datetime({"year": year, "month": month, "day": day}, errors="coerce")
    seconds = hour * 3600 + (minute - offsets.to_numpy(float)) * 60 + second
    times = dates.to_numpy("M8[us]") + np.rint(seconds * 1e6).astype("m8[us]")
    return np.where((hour <= 24) & (minute < 60) & (second < 61), times, np.datetime64("NaT", "us"))


def _date_order(
    parts: pd.DataFrame, a: Floats, b: Floats, text: pd.Series, reading: Reading
) -> str:
    orders = {order for order, day in (("dmy", a), ("mdy", b)) if (day > 12).any()}
    orders = reading.shown(f"{text.name}: date order", orders)
    day_first, month_first = "dmy" in orders, "mdy" in orders
    # 24-06-15 may have its year at either end. Dotted dates have the day first everywhere.
    year_unclear = ((parts["c"].str.len() < 4) & (parts["mark"] == "-")).any()
    if not year_unclear and day_first != month_first:
        return "dmy" if day_first else "mdy"
    if not (year_unclear or day_first) and ((parts["mark"] == ".").all() or (a == b).all()):
        return "dmy"
    example = text[a != b].iloc[0] if (a != b).any() else text.iloc[0]
    fits = {
        "dmy": not month_first and a.max() <= 31,
        "mdy": not day_first,
        "ymd": not month_first and (parts["c"].str.len() < 4).all(),
    }
    offers = " or ".join(f"{{date_order:{order}}}" for order in fits if fits[order])
    raise InputError(
        f"Column {text.name!r} does not show whether dates such as {example} have the day, the "
        "month or the year first.",
        f"Give {offers}." if offers else "Rows have different orders: make them alike.",
    )


def _offset_minutes(zone: str) -> int:
    match = re.search(r"([+-])(\d\d?):?(\d\d)?$", zone)
    return int(match[1] + "1") * (60 * int(match[2]) + int(match[3] or 0)) if match else 0


def _from_words(text: pd.Series) -> np.ndarray:
    """Dates with the month's English name."""
    # Left alone, GMT+2 would be read the POSIX way, as two hours behind.
    plain = text.str.replace(r"(GMT|UTC)([+-])", r"\2", regex=True)
    plain = plain.str.replace(r" \(.*\)$", "", regex=True)
    with warnings.catch_warnings(action="ignore"):
        times = pd.to_datetime(plain.str.slice(0, 60), format="mixed", utc=True, errors="coerce")
    return np.asarray(times.dt.tz_convert(None).to_numpy("M8[us]"))
