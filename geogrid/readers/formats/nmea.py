"""NMEA 0183 logs of GPS receivers, through pynmeagps."""

import re
from pathlib import Path

import pandas as pd

from geogrid.base.errors import require
from geogrid.base.summary import Summary
from geogrid.points import TIME
from geogrid.readers.formats import Format
from geogrid.readers.options import Reading
from geogrid.readers.table import Table

_SENTENCE = rb"\$[A-Z]{2}(?:RMC|GGA|GLL|GNS|ZDA),[^$*\r\n]*(?:\*\w\w)?"
# A logger's own field before a sentence. Several would make the file a table.
_STAMP = rb'[^,;|\t"\r\n]{0,40}[,;|\t]?[^,;|\t"\r\n]{0,40}'
_FIELDS = ["lon", "lat", "time", "date", "year", "month", "day", "status", "quality", "posMode"]


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """One row for each moment, although a receiver reports it in several sentences."""
    pynmeagps, records = require("pynmeagps", "nmea", "Reading NMEA"), []
    for sentence in re.findall(_SENTENCE, path.read_bytes()):
        if b"*" not in sentence:
            summary.skip("a sentence with no checksum, which may be damaged", 1)
            continue
        try:
            message = pynmeagps.NMEAReader.parse(sentence, validate=pynmeagps.VALCKSUM)
            records.append([getattr(message, field, "") for field in _FIELDS])
        except (pynmeagps.NMEAParseError, pynmeagps.NMEATypeError, ValueError):
            summary.skip("a damaged sentence", 1)
    fields = pd.DataFrame(records, columns=_FIELDS).astype("str")
    # With no fix, receivers repeat their last position.
    void = (fields.status == "V") | (fields.quality == "0") | fields.posMode.str.fullmatch("N+")
    rows = fields[["lon", "lat"]].apply(pd.to_numeric, errors="coerce").mask(void).astype(float)
    dates = fields.date.mask(fields.date == "", fields.year + "-" + fields.month + "-" + fields.day)
    rows["date"] = pd.to_datetime(dates.mask(void), format="ISO8601", errors="coerce")
    rows["clock"] = pd.to_timedelta(fields.time, errors="coerce")
    rows = _moments(rows)
    date, clock = rows.pop("date"), rows.pop("clock")
    rows[TIME] = _times(date, clock.mask(rows.lon.isna() & date.isna()))
    if len(rows) and rows[TIME].isna().all():
        summary.say("The log has no dates, which are in RMC and ZDA sentences, so it has no times.")
        rows = rows.drop(columns=TIME)
    return Table(rows, "NMEA", utc=True)


def _moments(rows: pd.DataFrame) -> pd.DataFrame:
    """Join the sentences of each moment. One with no time, as in old GLL, goes with the last."""
    clock = rows.clock.ffill()
    run = (clock != clock.shift()).cumsum()
    # A tracker may report at the same time each day.
    other_day = rows.date.groupby(run).ffill().groupby(run).diff().abs() > pd.Timedelta(0)
    return rows.groupby(run + other_day.cumsum()).first().reset_index(drop=True)


def _times(date: pd.Series, clock: pd.Series) -> pd.Series:
    """Count on from the last date. Where the clock goes back by over a minute, a day has begun."""
    minute, day = pd.Timedelta("1min"), pd.Timedelta("1D")
    steps = clock.dropna().diff().fillna(pd.Timedelta(0))
    elapsed = ((steps + minute) % day - minute).cumsum()
    return (date + clock - elapsed).ffill().bfill() + elapsed


FORMAT = Format((".nmea", ".nma"), read, rb"(.*[\r\n])?" + _STAMP + _SENTENCE, memory=20)
